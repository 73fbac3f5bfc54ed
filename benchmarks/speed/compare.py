"""`heldout compare` on a million lines by ten systems, and on as many lines in ten files."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Line, run_process

LINES, SEEDS, SYSTEMS = 1_000_000, 5, [f"system_{i}" for i in range(10)]
MOST_SECONDS, MOST_MEGABYTES = 15, 1000
MOST_TIMES_ONE_FILE = 1.5


def measure():
    rng, item = np.random.default_rng(0), np.arange(LINES) % (LINES // SEEDS)
    table = {name: rng.random(LINES).round(4) for name in SYSTEMS}
    table |= {"item": np.char.add("q", item.astype(str)), "seed": np.arange(LINES) * SEEDS // LINES}
    table["topic"] = np.sqrt(item).astype(int)
    with tempfile.TemporaryDirectory() as folder:
        csv.write_csv(pa.table(table), path := Path(folder) / "scores.csv")
        command = ["compare", path, "--scores", ",".join(SYSTEMS), "--higher-is-better"]
        for flags in ("", "--item item --group topic --seed-column seed"):
            saved = ["-o", Path(folder) / "result"]
            seconds, peak = run_process("-m", "heldout", *command, *flags.split(), *saved)
            met = seconds <= MOST_SECONDS and peak <= MOST_MEGABYTES
            work = f"`heldout compare -o {flags}`, 1M lines, ten systems".replace(" `", "`")
            yield Line(work, f"{seconds:.1f} s", f"{MOST_SECONDS} s, 1 GB", met, peak)
    yield from _several_files()


def _several_files():
    """Two models by five seeds, each in a row order of its own, against those lines in one file."""
    rng, size, files = np.random.default_rng(0), LINES // (2 * SEEDS), {}
    for model in ("a", "b"):
        for seed in range(SEEDS):
            item = rng.permutation(size)
            columns = {"item": np.char.add("q", item.astype(str)), "p": rng.random(size).round(4)}
            columns |= {"model": [model] * size, "seed": np.full(size, seed)}
            files[f"{model}_seed{seed}.csv"] = pa.table(columns)
    with tempfile.TemporaryDirectory() as folder:
        for name, table in (files | {"all.csv": pa.concat_tables(files.values())}).items():
            csv.write_csv(table, Path(folder) / name)
        command = ["-m", "heldout", "compare", "--scores", "p", "--item", "item"]
        command.append("--higher-is-better")
        one, _ = run_process(
            *command, Path(folder) / "all.csv", "--model", "model", "--seed-column", "seed"
        )
        paths = [Path(folder) / name for name in files]
        ten, peak = run_process(*command, *paths, "--name-pattern", "{model}_seed{seed}")
    work, measured = "`heldout compare`, 1M lines in ten files", f"{ten:.1f} s; in one, {one:.1f} s"
    yield Line(
        work,
        measured,
        f"{MOST_TIMES_ONE_FILE} times one file",
        ten <= MOST_TIMES_ONE_FILE * one,
        peak,
    )

"""`heldout compare` on a million lines by ten systems."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Line, run_process

LINES, SEEDS, SYSTEMS = 1_000_000, 5, [f"system_{i}" for i in range(10)]
MOST_SECONDS, MOST_MEGABYTES = 15, 1000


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

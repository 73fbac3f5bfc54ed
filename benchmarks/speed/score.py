"""`heldout score` on a million rows and two models, and how its time grows."""

import math
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv
from sklearn.metrics import roc_auc_score

import heldout as ho
from benchmarks.harness import Line, run_process, timed

ROWS = 1_000_000
MOST_SECONDS, MOST_MEGABYTES = 15, 1000
# Small arrays fit in the processor's cache, so equal work per row is not equal time.
CACHE_ALLOWANCE = 1.5


def predictions(rows):
    rng = np.random.default_rng(0)
    truth = (rng.random(rows) < 0.2).astype(np.int8)
    a, b = (1 / (1 + np.exp(2 - gap * truth - rng.normal(size=rows))) for gap in (2, 1.5))
    return {"truth": truth, "a": a, "b": b, "group": rng.integers(rows // 10, size=rows)}


def everything(table):
    scores = {"a": table["a"], "b": table["b"]}
    run = ho.score(table["truth"], scores, groups=table["group"], costs=ho.Costs(fn=5, fp=1))
    for analysis in (run.roc, run.precision_recall, run.calibration, run.roc_hull, run.worst_rows):
        analysis()
    return run.to_dict()


def measure():
    table = predictions(ROWS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "predictions.csv"
        csv.write_csv(pa.table(table), path)
        for flags in ("--json", "-o FOLDER", "--json --group group --cost fn=5,fp=1"):
            words = [path.with_suffix("") if word == "FOLDER" else word for word in flags.split()]
            command = ["score", path, "--truth", "truth", "--scores", "a,b", *words]
            seconds, peak = run_process("-m", "heldout", *command)
            met = seconds <= MOST_SECONDS and peak <= MOST_MEGABYTES
            work = f"`heldout score {flags}`, 1M rows, two models"
            yield Line(work, f"{seconds:.1f} s", f"{MOST_SECONDS} s, 1 GB", met, peak)

    small = predictions(ROWS // 4)
    short, _ = timed(lambda: everything(small), repeats=2)
    long, found = timed(lambda: everything(table), repeats=1)
    auc = found["models"]["a"]["metrics"]["auc"]["value"]
    assert math.isclose(auc, roc_auc_score(table["truth"], table["a"]), rel_tol=1e-12)
    n_log_n = 4 * math.log(ROWS) / math.log(ROWS // 4)
    yield Line(
        "`score` with groups, costs and every curve, from 250k to 1M rows",
        f"{short:.1f} s to {long:.1f} s: {long / short:.1f}x",
        f"n log n ({n_log_n:.1f}x), and {CACHE_ALLOWANCE}x for the cache",
        long / short <= n_log_n * CACHE_ALLOWANCE,
    )

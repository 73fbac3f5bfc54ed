"""Weak slices of a million scored rows by 20 columns, and how their time grows."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import heldout as ho
from benchmarks.harness import Line, run_process, timed

ROWS, MOST_SECONDS = 1_000_000, 30
# Small arrays fit in the processor's cache, so equal work per row is not equal time.
CACHE_ALLOWANCE = 1.5


def scored_rows(rows):
    """Numbers, gaps, categories and dates, with five slices, so that the search runs in full."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 14)).round(3), columns=[f"x{i}" for i in range(14)])
    X["x13"] = X["x13"].mask(rng.random(rows) < 0.1)
    for levels in (3, 10, 50, 1000):
        X[f"kind{levels}"] = np.char.add("k", np.arange(levels).astype(str))[
            rng.integers(levels, size=rows)
        ]
    X["member"] = rng.random(rows) < 0.4
    X["opened"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1000, size=rows), "D")
    weak = (X["x0"] > 0.85) & X["member"] | (X[["x2", "x3", "x4", "x5"]] > 2).any(axis="columns")
    return X, X["x1"] + rng.normal(size=rows) * np.where(weak, 3, 1)


def search(X, y):
    return ho.score(y, predictions=X["x1"], features=X).slices


def measure(rows=ROWS):
    X, y = scored_rows(rows)
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder) / "scored.parquet", Path(folder) / "run"
        X.assign(truth=y, predicted=X["x1"]).to_parquet(path)
        flags = ["--truth", "truth", "--predictions", "predicted", "--explain", "-o", out]
        seconds, peak = run_process("-m", "heldout", "score", path, *flags)
        assert set(json.loads((out / "run.json").read_text())["slices"][0]["columns"]) == {
            "x0",
            "member",
        }
    work = f"`heldout score --explain -o FOLDER`, {rows:,} rows by 20 columns"
    yield Line(work, f"{seconds:.1f} s", f"{MOST_SECONDS} s", seconds <= MOST_SECONDS, peak)

    short, _ = timed(lambda: search(X[: rows // 4], y[: rows // 4]), repeats=2)
    long, _ = timed(lambda: search(X, y), repeats=1)
    yield Line(
        f"`score(features=)`, 20 columns, from {rows // 4:,} to {rows:,} rows",
        f"{short:.1f} s to {long:.1f} s: {long / short:.1f}x",
        f"linear (4x), and {CACHE_ALLOWANCE}x for the cache",
        long / short <= 4 * CACHE_ALLOWANCE,
    )

"""Splits and naive baselines for a million rows in 1,000 series."""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

import heldout as ho
from benchmarks.harness import Line, run_process
from heldout._data.data import unwrap
from heldout._inference.design import Design
from heldout._inference.naive import NaiveForecast
from heldout._studies.history import check_baseline, with_baseline

SERIES, DAYS = 1_000, 1_000
MOST_SECONDS, MOST_MEGABYTES = 5, 1_000


def work(baseline, series):
    """The seconds from shuffled rows with named series and zoned dates to the forecasts."""
    rng = np.random.default_rng(0)
    day, store = np.divmod(rng.permutation(series * DAYS), series)
    names = np.array([f"store {number}" for number in range(series)], dtype=object)
    X, y = pd.DataFrame({"store": names[store]}), rng.normal(size=len(day))
    time = pd.date_range("2021-01-01", periods=DAYS, tz="Europe/Paris")[day]
    started = perf_counter()
    data = with_baseline(unwrap(ho.Data(X, y, time=time, series="store")), baseline)
    design = Design(data.rows, ho.forward(8, gap="7D", window="365D", horizon="28D").splits(data))
    check_baseline(design, data, None)
    assert len(NaiveForecast(design).outputs().prediction) == 8 * 28 * series
    return perf_counter() - started


def measure(series=SERIES):
    for baseline in ("last", "7D"):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "seconds"
            _, peak = run_process("-m", "benchmarks.speed.backtests", baseline, str(series), path)
            seconds = float(path.read_text())
        yield Line(
            f"`Data`, 8 calendar splits and `baseline={baseline!r}`, {series * DAYS:,} rows in "
            f"{series:,} series",
            f"{seconds:.1f} s",
            f"{MOST_SECONDS} s and 1 GB",
            seconds <= MOST_SECONDS and peak <= MOST_MEGABYTES,
            peak,
        )


if __name__ == "__main__":
    Path(sys.argv[3]).write_text(str(work(sys.argv[1], int(sys.argv[2]))))

"""What `explain` adds to the default run, and how that grows with the rows and the columns."""

import tempfile

import numpy as np
from sklearn.linear_model import Ridge

import heldout as ho
from benchmarks.harness import ONE_THREAD, Line, measure_process, timed
from benchmarks.speed.main_job import tables

# Small arrays fit in the processor's cache, so equal work per cell is not equal time.
CACHE_ALLOWANCE = 1.5


def default_run(arguments, *flags):
    with tempfile.TemporaryDirectory() as out:
        words = ("-m", "heldout", "evaluate", *arguments, "--jobs", 1, "-o", out, *flags)
        return measure_process(*words, environment=ONE_THREAD)


def added_seconds(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y, quick = X[:, 0] + rng.normal(size=rows), {"plan": 5, "n_jobs": 1, "checks": False}
    plain, _ = timed(lambda: ho.evaluate(Ridge(), X, y, **quick), repeats=2)
    explained, _ = timed(lambda: ho.evaluate(Ridge(), X, y, explain=True, **quick), repeats=2)
    return explained - plain


def growth(rows=10_000, columns=50):
    small = added_seconds(rows, columns)
    for more_rows, more_columns in ((4, 1), (1, 4), (1, 16)):
        large, times = (
            added_seconds(rows * more_rows, columns * more_columns),
            more_rows * more_columns,
        )
        yield Line(
            f"What `explain` adds to a ridge, from {rows:,} x {columns} to "
            f"{rows * more_rows:,} x {columns * more_columns}",
            f"{small:.1f} s to {large:.1f} s: {large / small:.1f}x",
            f"linear ({times}x), and {CACHE_ALLOWANCE}x for the cache",
            large / small <= times * CACHE_ALLOWANCE,
        )


def measure():
    for name, arguments in tables().items():
        plain, explained = default_run(arguments), default_run(arguments, "--explain")
        ratio = explained.seconds / plain.seconds
        yield Line(
            f"`heldout evaluate --explain -o`: {name}, one worker",
            f"{explained.seconds:.1f} s against {plain.seconds:.1f} s without: {ratio:.2f} times",
            "2 times, 1 GB",
            ratio <= 2 and explained.megabytes < 1000,
            explained.megabytes,
        )
    yield from growth()

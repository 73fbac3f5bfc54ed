"""A wide table as a data frame and as a file, against the same numbers as an array."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import heldout as ho
from benchmarks.harness import ONE_THREAD, Line, measure_process, timed

ROWS, COLUMNS, TARGET = 200, 20_000, 1.5
# What the two commands do, for an array.
EVALUATE = """
import sys, numpy as np, heldout as ho
table = np.load(sys.argv[1])
print(ho.evaluate("linear", table[:, 1:], table[:, 0], plan=ho.kfold(10), out=sys.argv[2]))
"""
PREDICT = """
import sys, numpy as np, heldout as ho
print(ho.load(sys.argv[2]).model.predict(np.load(sys.argv[1])[:, 1:]))
"""


def evaluate_and_predict(X, y):
    with tempfile.TemporaryDirectory() as out:
        ho.evaluate("linear", X, y, plan=ho.kfold(10), out=out)
        return ho.load(out).model.predict(X)


def commands(*each):
    used = [measure_process(*words, environment=ONE_THREAD) for words in each]
    return sum(one.cpu_seconds for one in used), max(one.megabytes for one in used)


def line(what, seconds, of_array, peak=None):
    return Line(
        f"`linear` on {ROWS} x {COLUMNS:,} as {what}: evaluate, save and predict",
        f"{seconds:.1f} s; as an array {of_array:.1f} s: {seconds / of_array:.2f} times",
        f"{TARGET} times",
        seconds <= TARGET * of_array,
        peak,
    )


def measure():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(ROWS, COLUMNS)).round(4)
    y, frame = X[:, 0] + rng.normal(size=ROWS), pd.DataFrame(X).add_prefix("g")
    mixed = frame.assign(**{f"g{i}": rng.choice(list("abc"), ROWS) for i in (3, 500, 9_000)})
    tables = {"": frame, " with three text columns": mixed}
    evaluate_and_predict(X[:, :5], y)  # Loads the libraries.
    of_array, expected = timed(lambda: evaluate_and_predict(X, y), 1)
    for name, table in tables.items():
        seconds, predicted = timed(lambda table=table: evaluate_and_predict(table, y), 1)
        assert table is mixed or np.array_equal(predicted, expected)
        yield line(f"a data frame{name}", seconds, of_array)
    with tempfile.TemporaryDirectory() as folder:
        array, file, out = (Path(folder, name) for name in ("X.npy", "X.csv", "array"))
        np.save(array, np.column_stack([y, X]))
        of_array, _ = commands(("-c", EVALUATE, array, out), ("-c", PREDICT, array, out))
        for number, (name, table) in enumerate(tables.items()):
            table.assign(y=y).to_csv(file, index=False)
            flags = ("--target", "y", "--models", "linear", "--folds", 10, "--jobs", 1)
            out = Path(folder, str(number))
            seconds, peak = commands(
                ("-m", "heldout", "evaluate", file, *flags, "-o", out),
                ("-m", "heldout", "predict", out, file),
            )
            yield line(f"a CSV file{name}", seconds, of_array, peak)

"""The checks on a million rows by 50 columns, on a tenth of that, and on a small array."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris

import heldout as ho
from benchmarks.harness import Line, extra_megabytes, timed
from heldout._studies.experiment import prepare

ROWS, LIMIT_SECONDS, MOST_GROWTH = 1_000_000, 10, 15
PLANTED = {"target-leak", "id-column", "duplicate-rows", "repeated-groups", "time-order"}


def numbers(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 50))
    return ho.Data(X, X[:, :5].sum(axis=1) + rng.normal(size=rows)), set()


def mixed(rows):
    """Numbers, counts and texts, with a fault of each kind that has to look at the columns."""
    rng = np.random.default_rng(0)
    customer = rng.integers(rows // 5, size=rows)
    y = (rng.normal(size=rows // 5)[customer] + rng.normal(size=rows) > 0).astype(int)
    words = pd.array([f"level {i}" for i in range(30)], dtype="string")
    X = pd.DataFrame(
        {f"number{i}": rng.normal(size=rows) + 0.2 * y for i in range(26)}
        | {f"count{i}": rng.integers(100, size=rows) for i in range(10)}
        | {f"text{i}": words.take(rng.integers(30, size=rows)) for i in range(10)}
        | {
            "paid": np.where(rng.random(rows) < 0.01, 1 - y, y),
            "customer": customer,
            "opened": np.datetime64("2020-01-01") + rng.integers(1000, size=rows),
        }
    )
    taken = np.arange(rows) % (rows * 19 // 20)
    return ho.Data(X.take(taken).assign(row=np.arange(rows)), y[taken]), PLANTED


def seconds_for(data, expected, repeats=1):
    experiment = prepare("tree", data, None, {})
    seconds, findings = timed(experiment.check_data, repeats)
    assert {finding.code for finding in findings} == expected, findings
    return seconds, experiment


def measure():
    for name, make in (("numbers", numbers), ("mixed types with five faults", mixed)):
        tenth, _ = seconds_for(*make(ROWS // 10))
        whole, experiment = seconds_for(*make(ROWS))
        yield Line(
            f"Checks, {ROWS:,} rows by 50 columns, {name}",
            f"{whole:.2f} s; {tenth:.2f} s for a tenth of the rows",
            f"at most {LIMIT_SECONDS} s, and {MOST_GROWTH} times the tenth",
            whole <= LIMIT_SECONDS and whole <= MOST_GROWTH * tenth,
            extra_megabytes(experiment.check_data),
        )
    small, _ = seconds_for(ho.Data(*load_iris(return_X_y=True)), set(), repeats=10)
    yield Line("Checks, iris", f"{small * 1e3:.1f} ms", "at most 5 ms", small <= 0.005)

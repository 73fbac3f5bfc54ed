"""What prediction intervals add to a run on a million rows."""

import numpy as np
from sklearn.linear_model import Ridge

import heldout as ho
from benchmarks.harness import Line, timed
from heldout._run.prediction_intervals.coverage import coverage_of
from heldout._run.prediction_intervals.held_out import table_of

ROWS, MOST_SECONDS = 1_000_000, 3


def measure(rows=ROWS):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2))
    y = np.exp(X[:, 0] / 2 + rng.normal(size=rows) / 3)
    run = ho.evaluate(Ridge(), X, y, plan=ho.kfold(10), checks=False, n_jobs=1)
    setting, table = timed(lambda: table_of(run._estimates))
    checking, _ = timed(lambda: coverage_of(run._estimates, table))
    predicting, _ = timed(lambda: run.model.predict_interval(X))
    yield Line(
        f"Prediction intervals, {rows:,} rows in 10 folds",
        f"{setting:.2f} s to set, {checking:.2f} s to check, {predicting:.2f} s to predict",
        f"{MOST_SECONDS} s",
        setting + checking + predicting <= MOST_SECONDS,
    )

"""Influence values are derivatives with respect to a row's weight."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special

import heldout as ho
from benchmarks.coverage.learners import Discriminant
from benchmarks.coverage.populations import Series
from heldout._data.outputs import Outputs
from heldout._inference import estimating
from heldout.metrics._costs import CostTable
from heldout.metrics._registry import measures_for
from heldout.metrics._sample import Sample

ROWS = 40
COSTS = {"binary": CostTable(np.array([[0.0, 1.0], [5.0, -1.0]]), np.array([0.9, 0.1]))}


def sample_of(task):
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.5, 2, ROWS)
    if task == "regression":
        return Sample(rng.normal(size=ROWS), Outputs(rng.normal(size=ROWS)), None, weights)
    count = 2 if task == "binary" else 3
    rows = ho.Data(np.zeros((ROWS, 1)), np.arange(ROWS) % count)._dataset.rows
    # Rounding makes ties.
    logits = (rng.normal(size=(ROWS, count)) + np.eye(count)[rows.truth]).round()
    p = special.softmax(logits, axis=1)
    outputs = Outputs(p.argmax(axis=1), p[:, 1] if count == 2 else p, True)
    return Sample(rows.truth, outputs, rows.classes, weights)


@pytest.mark.parametrize(
    ("task", "metric"),
    [
        (task, metric)
        for task in ("binary", "multiclass", "regression")
        for metric in measures_for(task, COSTS.get(task))
    ],
)
def test_influence_is_the_numerical_derivative(task, metric):
    measure, sample, step = measures_for(task, COSTS.get(task))[metric], sample_of(task), 1e-5

    def moved(change):
        return measure.value(replace(sample, weights=sample.weights + change))

    slopes = np.array([moved(row) - moved(-row) for row in step * np.eye(ROWS)]) / (2 * step)
    assert measure.influence(sample) == pytest.approx(slopes * sample.total, abs=1e-6)


def test_folds_that_are_the_units_are_compared_by_their_own_aucs():
    """Within a fold the influence values add up to 0, which must not pass for no variance."""
    draw = Series("classification").draw(np.random.default_rng(0), 900)
    models = {"a": Discriminant(), "b": Discriminant(columns=(0, 1))}
    data = ho.Data(draw.X, draw.y, time=draw.time)
    run = ho.evaluate(models, data, select=False, checks=False)
    estimates, by_folds = run._estimates, run.compare("a", "b", interval="fold-t")
    # Before the allowance for refitting, which only widens it.
    samples = map(estimates.sample, "ab")
    default = estimating.compare(estimates.measure("auc"), *samples, estimates.record.design, 0.95)
    assert run.compare("a", "b").low <= default.low < default.high <= run.compare("a", "b").high
    assert default.high - default.low == pytest.approx(1.5**0.5 * (by_folds.high - by_folds.low))

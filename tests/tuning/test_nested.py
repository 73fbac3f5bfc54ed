"""Every study treats a failure alike, because all run the one nested procedure."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._engine.engine import Engine
from heldout._engine.job import together

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")

ROWS = 60
X = np.column_stack([np.arange(ROWS), np.random.default_rng(0).normal(size=ROWS)])
Y = 3 * X[:, 1] + np.random.default_rng(1).normal(size=ROWS)
OPTIONS = {"plan": KFold(3), "tuning_plan": KFold(2), "metric": "mse", "checks": False}


class Fragile(RegressorMixin, BaseEstimator):
    """The best model, but it fails on `rows` training rows that lack the first third."""

    def __init__(self, rows=0):
        self.rows = rows

    def fit(self, X, y):
        if len(X) == self.rows and (len(X) == ROWS or X[:, 0].min() >= ROWS / 3):
            raise ValueError("planted")
        self.model_ = LinearRegression().fit(X[:, 1:], y)
        return self

    def predict(self, X):
        return self.model_.predict(X[:, 1:])


def error_of(model):
    return np.mean((cross_val_predict(model, X, Y, cv=KFold(3)) - Y) ** 2)


@pytest.mark.parametrize(
    ("rows", "stands"), [(0, Fragile()), (20, DummyRegressor()), (40, DummyRegressor())]
)
def test_a_model_that_fails_in_one_fold_is_dropped_from_all(rows, stands):
    """20 rows are an inner fit and 40 a refit. With 0 it never fails, and wins every fold."""
    models = {"fragile": Fragile(rows), "mean": DummyRegressor()}
    run = ho.evaluate(models, X, Y, **OPTIONS)
    test = ho.permutation_test(models, X, Y, permutations=1, **OPTIONS)
    assert run.estimate().value == pytest.approx(error_of(stands))
    assert test.value == pytest.approx(error_of(stands))
    for result in (run, test):
        failures = [f.message for f in result.findings if f.code == "model-failed"]
        assert ["planted (in fold 0)" in text for text in failures] == [True] * bool(rows)


def test_a_curve_has_no_value_for_such_a_model():
    models = {"fragile": Fragile(40), "mean": DummyRegressor()}
    fragile, mean = ho.learning_curve(models, X, Y, at=[1], **OPTIONS).points
    assert (fragile.value, fragile.reason) == (None, "ValueError: planted (in fold 0)")
    assert mean.value == pytest.approx(error_of(DummyRegressor()))


def test_when_the_final_fit_fails_the_next_best_is_delivered_and_judged():
    run = ho.evaluate({"fragile": Fragile(ROWS), "mean": DummyRegressor()}, X, Y, **OPTIONS)
    assert run.models["fragile"].error == "ValueError: planted (on all rows)"
    assert run.delivered.model == "mean"
    assert run.estimate().value == pytest.approx(error_of(DummyRegressor()))


def test_a_failure_in_the_extra_fits_does_not_change_what_they_select():
    """The plan's folds train on 48 rows, and those of `bates` on 36."""
    models = {"fragile": Fragile(36), "mean": DummyRegressor()}
    options = OPTIONS | {"plan": KFold(5), "interval": "bates"}
    run = ho.evaluate(models, X, Y, **options)
    assert run.delivered.model == "fragile"
    assert (run.estimate().low, run.estimate(model="fragile").low) == (None, None)
    assert run.estimate(model="mean").low is not None


def test_a_copy_of_a_run_still_knows_its_candidates():
    model = ho.Tuned(Ridge(), {"alpha": [0.1, 1, 3, 10]})
    run = ho.evaluate({"ridge": model}, X, Y, **OPTIONS)
    str(run)
    for twin in (copy.deepcopy(run), pickle.loads(pickle.dumps(run))):
        result = twin._estimates.record.results["ridge"]
        assert result.scores(result.final) == result.final.tuning.scores
        assert str(twin) == str(run)


def test_procedures_give_their_results_by_key_and_start_depth_first():
    started = []

    def leaf(*path):
        started.append(path)
        return (yield []) or path

    def branch(name):
        started.append(name)
        return (yield from together({number: leaf(name, number) for number in (1, 2)}))

    with Engine(Dataset(X, Y)) as engine:
        found = engine.run(together({name: branch(name) for name in "ab"}))
    assert found == {name: {number: (name, number) for number in (1, 2)} for name in "ab"}
    assert started == ["a", ("a", 1), ("a", 2), "b", ("b", 1), ("b", 2)]

"""A metric that is undefined for some candidates or models only."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import root_mean_squared_log_error

import heldout as ho

ROW = np.arange(120)
# The rows 60 to 79 are far harder than the others.
Y = np.where((ROW >= 60) & (ROW < 80), 100.0, 10.0)
DATA = ho.Data(ROW[:, None], Y, time=ROW, task="regression")
OPTIONS = {"metric": "rmsle", "plan": ho.forward(1, horizon=20), "checks": False, "n_jobs": 1}


def unscored(run):
    return {f.evidence["model"]: f for f in run.findings if f.code == "search-unscored"}


def constant(value):
    return DummyRegressor(strategy="constant", constant=value)


def test_a_candidate_that_is_passed_over_is_named():
    run = ho.evaluate({"m": ho.Tuned(constant(0), {"constant": [-2, 50]})}, DATA, **OPTIONS)
    assert run.delivered.params == {"constant": 50}
    assert unscored(run)["m"].severity == "warning"
    assert "passed over 1 candidate (constant=-2)" in unscored(run)["m"].message


def test_a_model_gains_nothing_from_having_no_value_in_a_hard_fold():
    def patchy(X, y):
        return lambda new: np.where(Y[new[:, 0].astype(int)] > 10, -2.0, 12.0)

    run = ho.evaluate({"patchy": patchy, "steady": constant(10)}, DATA, **OPTIONS)
    assert run.delivered.model == "steady"
    assert run.estimate().value == root_mean_squared_log_error(Y[100:], [10] * 20)
    assert list(unscored(run)) == ["patchy"]


@pytest.mark.parametrize("select", [True, False])
def test_a_classifier_without_a_precision_is_a_note_if_it_competes(select):
    models = {"linear": LogisticRegression(), "never": DummyClassifier()}
    options = {"metric": "precision", "plan": 3, "checks": False, "n_jobs": 1}
    run = ho.evaluate(models, ROW[:, None], ROW >= 80, select=select, **options)
    assert [(n, f.severity) for n, f in unscored(run).items()] == [("never", "note")] * select

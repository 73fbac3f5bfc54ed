"""Grids that `GridSearchCV` accepts, and what a user gives `Tuned` beside them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

import heldout as ho
from tests.support.conformance import GROUPS, LABELS, SIGNAL, WEIGHTS, X

Y = LABELS["numbers"]
QUICK = {"plan": ho.kfold(2), "tuning_plan": ho.kfold(2), "checks": False, "n_jobs": 1}
SLOT = Pipeline([("m", "passthrough")])


def test_the_candidates_say_what_a_placeholder_is():
    tuned = ho.Tuned(SLOT, {"m": [LogisticRegression()], "m__C": [0.1, 1]})
    assert hasattr(tuned, "predict_proba")
    run = ho.evaluate(tuned, ho.Data(X, Y, weights=WEIGHTS), threshold="youden", **QUICK)
    assert run.metric == "auc"
    assert run.model.threshold is not None
    assert ho.evaluate(ho.Tuned(SLOT, {"m": [Ridge()]}), X, Y, **QUICK).task == "regression"


def test_a_candidate_that_lacks_what_the_metric_needs_is_passed_over():
    tuned = ho.Tuned(SGDClassifier(alpha=1), {"loss": ["hinge", "log_loss"]})
    run = ho.evaluate(tuned, X, Y, metric="log_loss", **QUICK)
    assert run.model.estimator.loss == "log_loss"
    with pytest.raises(ho.InputError, match="needs probabilities"):
        ho.evaluate(ho.Tuned(SLOT, {"m": [LinearSVC()]}), X, Y, metric="log_loss", **QUICK)


def test_a_booster_takes_names_that_it_does_not_list_but_no_misspelled_one():
    booster = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=2)
    model = Pipeline([("m", booster)])
    grid = {"m__max_bin": [7], "m__colsample_bynode": [0.5]}
    assert ho.Tuned(model, grid).fit(X, Y).best_estimator_[-1].get_params()["max_bin"] == 7
    for name, meant in (("m__num_leafs", "m__num_lea"), ("max_bin", "m__max_bin")):
        with pytest.raises(ho.InputError, match=f"Did you mean '{meant}"):
            ho.Tuned(model, {name: [7]}).fit(X, Y)


def test_a_mistyped_name_within_a_candidates_own_step_gets_its_suggestion():
    with pytest.raises(ho.InputError, match="Did you mean 'm__alpha'"):
        ho.Tuned(SLOT, {"m": [Ridge()], "m__alpa": [1]}).fit(X, SIGNAL)


def test_what_is_given_beside_a_data_is_used_or_refused():
    tuned = ho.Tuned(Ridge(), {"alpha": [1, 30]})
    roles = {"groups": GROUPS, "sample_weight": WEIGHTS}
    expected = tuned.fit(X, SIGNAL, **roles).predict(X)
    np.testing.assert_array_equal(tuned.fit(ho.Data(X, SIGNAL), **roles).predict(X), expected)
    with pytest.raises(ho.InputError, match="1 distinct time"):
        tuned.fit(ho.Data(X, SIGNAL), time=np.zeros(len(X)))
    with pytest.raises(ho.InputError, match="its own groups"):
        tuned.fit(ho.Data(X, SIGNAL, groups=GROUPS), groups=GROUPS)
    with pytest.raises(ho.InputError, match="its own target"):
        tuned.fit(ho.Data(X, SIGNAL), -SIGNAL)


def test_a_subclass_of_tuned_is_judged_by_its_own_methods():
    class Clipped(ho.Tuned):
        def predict(self, X):
            return np.maximum(super().predict(X), 0)

    run = ho.evaluate({"m": Clipped(Ridge(), {"alpha": [1, 30]})}, X, SIGNAL, **QUICK)
    assert run.predictions.query("model == 'm'").prediction.min() == 0
    assert run.model.predict(X).min() == 0
    assert list(run.delivered.params) == ["alpha"]


def test_an_estimator_without_tags_or_set_params():
    class Mean:
        def __init__(self, random_state=None):
            self.random_state = random_state

        def get_params(self, deep=True):
            return {"random_state": self.random_state}

        def fit(self, X, y, sample_weight=None):
            self.mean = np.average(y, weights=sample_weight)

        def predict(self, X):
            return np.full(len(X), self.mean)

    run = ho.evaluate(Mean(), ho.Data(X, SIGNAL, weights=WEIGHTS, groups=GROUPS), **QUICK)
    np.testing.assert_allclose(run.model.predict(X), np.average(SIGNAL, weights=WEIGHTS))


def test_a_step_that_needs_its_target_as_a_series_gets_one():
    class GroupMeans(BaseEstimator):
        def fit(self, X, y):
            self.means_ = y.groupby(X.g).mean()
            return self

        def transform(self, X):
            return X.g.map(self.means_).fillna(0).to_frame()

    frame = pd.DataFrame({"g": GROUPS}, index=np.arange(len(X)) + 100)
    y = pd.Series(SIGNAL, index=frame.index)
    model = make_pipeline(GroupMeans(), Ridge())
    run = ho.evaluate(model, frame, y, **QUICK)
    np.testing.assert_allclose(run.model.predict(frame), model.fit(frame, y).predict(frame))

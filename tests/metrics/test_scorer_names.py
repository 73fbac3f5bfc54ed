"""Every scorer name of the installed scikit-learn, so that a new one cannot be missed."""

import inspect
import warnings
from functools import cache

import numpy as np
import pytest
from sklearn.linear_model import GammaRegressor
from sklearn.metrics import get_scorer, get_scorer_names, max_error
from sklearn.naive_bayes import GaussianNB

import heldout as ho

TASKS, ROWS = ("binary", "multiclass", "regression"), 60
# scikit-learn gives these a number where they mean nothing: with two classes the best two always
# hold the true one, and the others compare measurements as if they were labels, or the reverse.
OF_PARTITIONS = [
    name for name in get_scorer_names() if "cluster" in get_scorer(name)._score_func.__module__
]
OF_NUMBERS = [
    name for name in get_scorer_names() if "regression" in get_scorer(name)._score_func.__module__
]
MEANINGLESS = {
    "binary": ["top_k_accuracy", *OF_NUMBERS],
    "multiclass": OF_NUMBERS,
    "regression": OF_PARTITIONS,
}


@cache
def evaluated(task, weighted):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(2 * ROWS, 2))
    y = np.exp((X[:, 0] + rng.normal(size=len(X))) / 2)
    model = GammaRegressor() if task == "regression" else GaussianNB()
    y = y if task == "regression" else np.digitize(y, [1.1] if task == "binary" else [0.8, 1.3])
    # Whole numbers with a mean of 1, so that copies of the rows can stand in for them.
    weights = rng.permutation(np.resize([0, 1, 2], ROWS)) if weighted else None
    test = ho.Data(X[ROWS:], y[ROWS:], weights=weights)
    run = ho.evaluate(model, X[:ROWS], y[:ROWS], test=test, checks=False)
    return run, model.fit(X[:ROWS], y[:ROWS]), X[ROWS:], y[ROWS:], weights


def theirs(name, task, weighted):
    _, model, X, y, weights = evaluated(task, weighted)
    scorer = get_scorer(name)
    takes_weights = "sample_weight" in inspect.signature(scorer._score_func).parameters
    if weighted and takes_weights and "ovo" not in name and "median" not in name:
        return scorer(model, X, y, sample_weight=weights)
    rows = np.repeat(np.arange(ROWS), 1 if weights is None else weights)
    return scorer(model, X[rows], y[rows])


@pytest.mark.parametrize("name", get_scorer_names())
def test_a_scorer_name_gives_its_value_a_baseline_and_an_interval(name):
    applied = False
    for task in (task for task in TASKS if name not in MEANINGLESS[task]):
        for weighted in (False, True) if task != "multiclass" else (True,):
            try:
                with warnings.catch_warnings(action="ignore"):
                    expected = theirs(name, task, weighted)
            except (ValueError, AttributeError):
                continue
            run, applied = evaluated(task, weighted)[0], True
            found = run.estimate(name)
            assert found.value == pytest.approx(-expected if name.startswith("neg_") else expected)
            assert found.low < found.value < found.high
            baseline = run.estimate(name, model="baseline")
            # A constant leaves the other classes without a precision.
            assert baseline.value is not None or name.startswith("precision")
    if not applied:
        with pytest.raises(ho.HeldoutError, match="several labels"):
            evaluated("binary", False)[0].estimate(name)


def test_a_users_metric_keeps_a_name_that_became_built_in(tmp_path):
    _, model, X, y, _ = evaluated("regression", False)
    own = ho.Metric("max_error", score=lambda y, p: -max_error(y, p))
    run = ho.evaluate(model, X, y, plan=ho.kfold(2), metric=own, checks=False, out=tmp_path / "r")
    assert run.estimate("max_error").value == -run.estimate("neg_max_error").value
    assert ho.load(tmp_path / "r").estimate() == run.estimate()


def test_a_likelihood_ratio_of_zero_has_an_upper_bound():
    truth, labels = [1] * 20 + [0] * 40, [1] * 30 + [0] * 30
    found = ho.score(truth, labels, metric="neg_negative_likelihood_ratio").estimate()
    # No miss in 20 leaves up to 16% by Wilson's bound, and the specificity is 0.75.
    assert (found.value, found.low) == (0, 0)
    assert 0.161 / 0.75 < found.high < 0.161 / 0.6

"""What heldout adds to the fits themselves, and how that grows with the rows and the folds."""

import numpy as np
from sklearn import clone
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout
from benchmarks.harness import Line, extra_megabytes, timed, version

SIX_METRICS = ["accuracy", "precision", "recall", "f1", "roc_auc", "neg_log_loss"]
MOST_GROWTH = 12


def plain():
    X, y = make_classification(5000, 50, n_informative=10, random_state=0)
    model, folds = make_pipeline(StandardScaler(), LogisticRegression()), StratifiedKFold(10)

    def ours():
        run = heldout.evaluate(model, X, y, plan=folds)
        run.to_dict()
        return run

    def bare_loop():
        for train, test in folds.split(X, y):
            fitted = clone(model).fit(X[train], y[train])
            fitted.predict(X[test]), fitted.predict_proba(X[test])

    seconds, run = timed(ours, 7)
    peer, scores = timed(lambda: cross_validate(model, X, y, cv=folds, scoring=SIX_METRICS), 7)
    bare, _ = timed(bare_loop, 7)
    for name, theirs in (("accuracy", "test_accuracy"), ("auc", "test_roc_auc")):
        np.testing.assert_allclose(run.estimate(name).value, scores[theirs].mean())
    return Line(
        "Plain 10-fold, scaler + logistic, 5,000 x 50, all metrics and intervals",
        f"{seconds:.3f} s; {version('scikit-learn')} `cross_validate` with six metrics "
        f"{peer:.3f} s; {seconds / bare:.2f} times a bare loop's {bare:.3f} s",
        "ahead of `cross_validate`; aim for 1.5 times a bare loop",
        seconds < peer,
        extra_megabytes(ours),
    )


class FirstColumn(ClassifierMixin, BaseEstimator):
    """It learns nothing, so that all the time is heldout's own."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X):
        positive = 1 / (1 + np.exp(-X[:, 0]))
        return np.column_stack([1 - positive, positive])

    def predict(self, X):
        return (X[:, 0] > 0).astype(int)


def own_cost(rows, folds):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 10))
    y = (X[:, 0] + rng.normal(size=rows) > 0).astype(int)

    def work():
        run = heldout.evaluate(FirstColumn(), X, y, plan=heldout.kfold(folds))
        run.to_dict()
        return run

    seconds, run = timed(work)
    np.testing.assert_allclose(run.estimate("accuracy").value, np.mean((X[:, 0] > 0) == y))
    return seconds, extra_megabytes(work)


def growth(work, small, large):
    time, memory = np.divide(large, small)
    return Line(
        work,
        f"{small[0]:.2f} s to {large[0]:.2f} s: {time:.1f} times the time, {memory:.1f} the memory",
        f"at most {MOST_GROWTH} times",
        max(time, memory) <= MOST_GROWTH,
        large[1],
    )


def measure():
    yield plain()
    small = own_cost(50_000, 10)
    yield growth("Ten times the rows, 50,000 to 500,000", small, own_cost(500_000, 10))
    yield growth("Ten times the folds, 10 to 100", small, own_cost(50_000, 100))

"""Nested cross-validation against GridSearchCV inside cross_val_predict, on the same folds.

heldout's time is that of the whole `evaluate` call: it includes the checks and the tuned final
model, which the peer does not make.
"""

import numpy as np
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout
from benchmarks.harness import Line, extra_megabytes, timed, version

OUTER = KFold(10)
SCORERS = {"rmse": "neg_root_mean_squared_error", "accuracy": "accuracy"}


def compare(work, model, grid, X, y, *, inner, metric, least, aim=None, repeats=1):
    """The peer runs the first outer fold, which is a tenth of its work."""
    tuned = heldout.Tuned(model, grid, plan=KFold(inner))

    def ours():
        return heldout.evaluate(tuned, X, y, plan=OUTER, metric=metric)

    train, test = next(OUTER.split(X))
    search = GridSearchCV(model, grid, cv=KFold(inner), scoring=SCORERS[metric])
    peer, expected = timed(lambda: search.fit(X[train], y[train]).predict(X[test]), repeats=1)
    peer *= OUTER.n_splits
    seconds, run = timed(ours, repeats)
    check_equal(run, search, expected)
    return Line(
        work,
        f"{seconds:.2f} s; {version('scikit-learn')} {peer:.1f} s, extrapolated from one outer "
        f"fold of {OUTER.n_splits}: {peer / seconds:.1f} times",
        f"{least} times" + (f"; aim for {aim}" if aim else ""),
        peer / seconds >= least,
        extra_megabytes(ours),
    )


def check_equal(run, search, expected):
    record = run._estimates.record
    result = record.results[record.own_models[0]]
    assert result.fits[0].tuning.best == search.best_index_
    scores = np.abs(search.cv_results_["mean_test_score"])
    np.testing.assert_allclose(result.fits[0].tuning.scores, scores, rtol=1e-10)
    np.testing.assert_allclose(result.outputs.prediction[: len(expected)], expected, rtol=1e-10)


def ridge():
    X, y = make_regression(5000, 50, noise=50, random_state=0)
    model = make_pipeline(StandardScaler(), Ridge())
    grid = {"ridge__alpha": np.logspace(-4, 4, 41)}
    work = "Nested scaler + ridge, 10 x 10 x 41, 5,000 x 50"
    yield compare(work, model, grid, X, y, inner=10, metric="rmse", least=100, aim=300, repeats=3)


def neighbours():
    X, y = make_classification(3000, 10, n_informative=6, random_state=0)
    model, grid = KNeighborsClassifier(), {"n_neighbors": range(1, 31)}
    settings = {"inner": 5, "metric": "accuracy"}
    work = "Nested kNN, 10 x 5, k = 1..30, 3,000 x 10"
    yield compare(work, model, grid, X, y, least=12, aim=20, repeats=2, **settings)
    X, y = np.round(X[:1000, :4]), y[:1000]
    work = "The same with tied distances, 1,000 x 4 whole numbers"
    yield compare(work, model, grid, X, y, least=1, **settings)


def ensembles():
    grid = {"n_estimators": range(5, 51, 5)}
    X, y = make_classification(500, 10, random_state=0)
    model = RandomForestClassifier(random_state=0)
    work = "Nested forest, 10 x 5, 10 sizes, 500 x 10"
    yield compare(work, model, grid, X, y, inner=5, metric="accuracy", least=3.5)
    X, y = make_regression(500, 10, noise=20, random_state=0)
    model = GradientBoostingRegressor(random_state=0)
    work = "Nested boosting, 10 x 5, 10 sizes, 500 x 10"
    yield compare(work, model, grid, X, y, inner=5, metric="rmse", least=3.5)


def measure():
    yield from ridge()
    yield from neighbours()
    yield from ensembles()

"""Nested cross-validation against scikit-learn's grid search, nested and flat.

heldout's time is that of the whole `evaluate` call: it includes the checks and the tuned final
model, which the nested peer does not make.
"""

import functools
import warnings
from unittest import mock

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.datasets import load_breast_cancer, make_classification, make_regression
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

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
    yield compare(work, model, grid, X, y, inner=10, metric="rmse", least=150, aim=300, repeats=3)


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


def counted(kind, work):
    """The seconds that the work takes, and how often it fits this class."""
    fit, fits = kind.fit, []

    @functools.wraps(fit)
    def counting(*arguments, **named):
        fits.append(1)
        return fit(*arguments, **named)

    with mock.patch.object(kind, "fit", counting), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return timed(work, repeats=1)[0], len(fits)


def shared(work, kind, model, grid, X, y):
    """The default inner plan. The nested peer runs two of its outer folds, before and after."""
    tuned, outer = heldout.Tuned(model, grid), list(StratifiedKFold(10).split(X, y))

    def search(folds):
        return GridSearchCV(model, grid, cv=folds, scoring="accuracy")

    def peer(split):
        return 5 * counted(kind, lambda: cross_val_score(search(3), X, y, cv=[split]))[0]

    def ours():
        return heldout.evaluate(tuned, X, y, plan=heldout.kfold(10), metric="accuracy")

    nested = peer(outer[0])
    seconds, fits = counted(kind, ours)
    nested += peer(outer[5])
    flat, flat_fits = counted(kind, lambda: search(10).fit(X, y))
    return Line(
        f"Nested {work}, 10 folds, 20 candidates",
        f"{seconds:.1f} s, {fits} fits; {version('scikit-learn')} flat {flat:.1f} s, {flat_fits} "
        f"fits; nested 10 x 3 {nested:.1f} s, extrapolated from two outer folds: "
        f"{nested / seconds:.2f} times",
        "no more fits or time than flat; 3 times nested",
        fits <= flat_fits and seconds <= flat and nested / seconds >= 3,
    )


def any_estimator():
    cancer = load_breast_cancer(return_X_y=True)
    table = functools.partial(make_classification, n_features=20, n_informative=10, random_state=0)
    model = make_pipeline(StandardScaler(), SVC())
    grid = {"svc__C": [0.1, 1, 10, 100, 1000], "svc__gamma": [1e-4, 1e-3, 1e-2, 0.1]}
    yield shared("scaler + SVM, breast cancer", SVC, model, grid, *cancer)
    yield shared("scaler + SVM, 2,000 x 20", SVC, model, grid, *table(2000))
    model = make_pipeline(StandardScaler(), MLPClassifier(max_iter=100, random_state=0))
    grid = {
        "mlpclassifier__hidden_layer_sizes": [(8,), (16,), (32,), (64,)],
        "mlpclassifier__alpha": [1e-4, 1e-3, 1e-2, 0.1, 1],
    }
    yield shared("scaler + MLP, breast cancer", MLPClassifier, model, grid, *cancer)
    model = LGBMClassifier(n_jobs=1, verbose=-1, random_state=0)
    grid = {"num_leaves": [4, 8, 16, 31], "learning_rate": [0.01, 0.03, 0.05, 0.1, 0.2]}
    yield shared("LightGBM, 1,000 x 20", LGBMClassifier, model, grid, *table(1000))


def measure():
    yield from ridge()
    yield from neighbours()
    yield from ensembles()
    yield from any_estimator()

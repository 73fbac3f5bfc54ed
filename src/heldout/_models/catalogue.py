"""The built-in models. Grids are small, and list the simpler setting first so that it wins ties."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn import ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from heldout._data.dataset import Dataset
from heldout._models.preprocessing import Steps, for_distances, for_trees, layout_of
from heldout._util.errors import InputError
from heldout._util.types import Estimator

_Grid = dict[str, list[Any]]
_Recipe = tuple[Steps, Estimator, _Grid]


@dataclass(frozen=True)
class _DataShape:
    layout: str
    classify: bool
    rows: int
    needs_probabilities: bool

    @property
    def sparse(self) -> bool:
        return self.layout in ("texts", "sparse")


def _linear(data: _DataShape) -> _Recipe:
    if data.classify:
        learner = linear_model.LogisticRegression(max_iter=2000)
        return for_distances(data.layout), learner, {"C": [0.01, 0.1, 1.0, 10.0, 100.0]}
    alphas = [1000.0, 100.0, 10.0, 1.0, 0.01]
    return for_distances(data.layout), linear_model.Ridge(), {"alpha": alphas}


def _tree(data: _DataShape) -> _Recipe:
    kind = tree.DecisionTreeClassifier if data.classify else tree.DecisionTreeRegressor
    return for_trees(data.layout), kind(), {"min_samples_leaf": [50, 20, 5, 1]}


def _knn(data: _DataShape) -> _Recipe:
    kind = neighbors.KNeighborsClassifier if data.classify else neighbors.KNeighborsRegressor
    # An inner fold may train on a small part of the rows.
    counts = [k for k in (51, 25, 11, 5, 3, 1) if k == 1 or k <= data.rows // 5]
    return for_distances(data.layout), kind(), {"n_neighbors": counts}


def _naive_bayes(data: _DataShape) -> _Recipe:
    if not data.classify:
        raise InputError("naive_bayes only classifies, and the task is regression. Leave it out.")
    if data.sparse:
        kind = naive_bayes.MultinomialNB if data.layout == "texts" else naive_bayes.BernoulliNB
        return for_trees(data.layout), kind(), {"alpha": [1.0, 0.1]}
    # A category that one class never shows has no variance there, and needs much smoothing.
    return (
        for_distances(data.layout),
        naive_bayes.GaussianNB(),
        {"var_smoothing": [0.1, 1e-3, 1e-9]},
    )


def _svm(data: _DataShape) -> _Recipe:
    steps, costs = for_distances(data.layout), [0.1, 1.0, 10.0]
    if not data.classify:
        # Its margin is in the target's units.
        scaled = TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler())
        return steps, scaled, {"regressor__C": costs}
    if data.needs_probabilities:
        calibrated = CalibratedClassifierCV(svm.SVC(), cv=3, ensemble=False)
        return steps, calibrated, {"estimator__C": costs}
    return steps, svm.SVC(), {"C": costs}


def _forest(data: _DataShape) -> _Recipe:
    learner = (
        ensemble.RandomForestClassifier()
        if data.classify
        else ensemble.RandomForestRegressor(max_features=1 / 3)
    )
    # Fully grown trees on many rows take gigabytes.
    least = max(data.rows // 20_000, 1)
    return for_trees(data.layout), learner, {"min_samples_leaf": [5 * least, least]}


def _boosting(data: _DataShape) -> _Recipe:
    if data.sparse:
        kind = (
            ensemble.GradientBoostingClassifier
            if data.classify
            else ensemble.GradientBoostingRegressor
        )
        return for_trees(data.layout), kind(max_features="sqrt"), {"max_depth": [2, 4]}
    kind = (
        ensemble.HistGradientBoostingClassifier
        if data.classify
        else ensemble.HistGradientBoostingRegressor
    )
    # Its own early stopping would cut a random tuning set, blind to groups and time.
    learner = kind(early_stopping=False, min_samples_leaf=min(max(data.rows // 20, 2), 20))
    return (
        for_trees(data.layout),
        learner,
        {"max_leaf_nodes": [4, 16 if data.rows < 10_000 else 31]},
    )


CATALOGUE: dict[str, Callable[[_DataShape], _Recipe]] = {
    "linear": _linear,
    "tree": _tree,
    "knn": _knn,
    "naive_bayes": _naive_bayes,
    "svm": _svm,
    "forest": _forest,
    "boosting": _boosting,
}


def build_from_catalogue(
    name: str, data: Dataset, *, needs_probabilities: bool
) -> tuple[Pipeline, _Grid]:
    """A pipeline whose last step is "model", and its grid. Only types and sizes shape them."""
    classify = data.task != "regression"
    problem = _DataShape(layout_of(data.X), classify, len(data), needs_probabilities)
    steps, learner, grid = CATALOGUE[name](problem)
    pipeline = Pipeline([*steps, ("model", learner)])
    return pipeline, {f"model__{key}": values for key, values in grid.items()}

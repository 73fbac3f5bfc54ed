"""The built-in models. Each small grid lists the simpler candidate first, so that it wins ties."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn import ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from heldout._data.dataset import Dataset
from heldout._models.boosters.registry import LIBRARIES
from heldout._models.catalogue.boosters import booster_recipe
from heldout._models.logistic import logistic_regression
from heldout._models.tables.preprocessing import (
    Layout,
    Steps,
    for_counts,
    for_distances,
    for_native_categories,
    for_trees,
    layout_of,
    text_weight_grid,
)
from heldout._models.transform_output import pin_output
from heldout._util.errors import InputError
from heldout._util.types import Estimator

_Grid = dict[str, list[Any]]
_Recipe = tuple[Steps, Estimator, _Grid]
_ROWS_PER_NEIGHBOUR = 5  # An inner fold may train on a small part of the rows.
_MAX_FOREST_LEAVES = 20_000  # Fully grown trees on many rows take gigabytes.
_BY_DISTANCE = ("knn", "svm")  # They cannot learn how much each column matters.
_MIN_ROWS_FOR_LARGE_TREES = 10_000  # Fewer rows leave too few for each of 31 leaves.


@dataclass(frozen=True)
class _DataShape:
    """The facts about the data that shape a model. None depends on the target's values."""

    layout: Layout
    classify: bool
    rows: int
    needs_probabilities: bool
    stops_early: bool

    @property
    def sparse(self) -> bool:
        return self.layout.kind in ("texts", "sparse")


def _linear(data: _DataShape) -> _Recipe:
    if data.classify:
        learner = logistic_regression()
        return for_distances(data.layout), learner, {"C": [0.01, 0.1, 1.0, 10.0, 100.0]}
    alphas = [1000.0, 100.0, 10.0, 1.0, 0.01]
    return for_distances(data.layout), linear_model.Ridge(), {"alpha": alphas}


def _tree(data: _DataShape) -> _Recipe:
    kind = tree.DecisionTreeClassifier if data.classify else tree.DecisionTreeRegressor
    return for_trees(data.layout), kind(), {"min_samples_leaf": [50, 20, 5, 1]}


def _knn(data: _DataShape) -> _Recipe:
    kind = neighbors.KNeighborsClassifier if data.classify else neighbors.KNeighborsRegressor
    counts = [k for k in (51, 25, 11, 5, 3, 1) if k == 1 or k <= data.rows // _ROWS_PER_NEIGHBOUR]
    return for_distances(data.layout), kind(), {"n_neighbors": counts}


def _naive_bayes(data: _DataShape) -> _Recipe:
    if not data.classify:
        raise InputError("naive_bayes only classifies, and the task is regression. Leave it out.")
    if data.sparse or data.layout.free_text:
        of_words = data.layout.kind != "sparse"
        kind = naive_bayes.MultinomialNB if of_words else naive_bayes.BernoulliNB
        return for_counts(data.layout), kind(), {"alpha": [1.0, 0.1]}
    # A category that one class never shows has no variance there, and needs much smoothing.
    grid = {"var_smoothing": [0.1, 1e-3, 1e-9]}
    return for_distances(data.layout), naive_bayes.GaussianNB(), grid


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
    leaf_size = max(data.rows // _MAX_FOREST_LEAVES, 1)
    return for_trees(data.layout), learner, {"min_samples_leaf": [5 * leaf_size, leaf_size]}


def _boosting(data: _DataShape) -> _Recipe:
    exact, binned = ensemble.GradientBoostingRegressor, ensemble.HistGradientBoostingRegressor
    if data.classify:
        exact, binned = ensemble.GradientBoostingClassifier, ensemble.HistGradientBoostingClassifier
    if data.sparse:
        return for_trees(data.layout), exact(max_features="sqrt"), {"max_depth": [2, 4]}
    # Its own early stopping would cut a random validation set, blind to groups and time.
    learner = binned(early_stopping=False, min_samples_leaf=min(max(data.rows // 20, 2), 20))
    leaves = 16 if data.rows < _MIN_ROWS_FOR_LARGE_TREES else 31
    return for_trees(data.layout), learner, {"max_leaf_nodes": [4, leaves]}


def _booster(name: str, data: _DataShape) -> _Recipe:
    learner, grid = booster_recipe(
        name,
        classify=data.classify,
        rows=data.rows,
        sparse=data.sparse,
        stops_early=data.stops_early,
    )
    return for_native_categories(data.layout), learner, grid


CATALOGUE: dict[str, Callable[[_DataShape], _Recipe]] = {
    "linear": _linear,
    "tree": _tree,
    "knn": _knn,
    "naive_bayes": _naive_bayes,
    "svm": _svm,
    "forest": _forest,
    "boosting": _boosting,
    **{name: functools.partial(_booster, name) for name in LIBRARIES},
}


def build_from_catalogue(
    name: str, data: Dataset, *, needs_probabilities: bool, stops_early: bool = False
) -> tuple[Pipeline, _Grid]:
    """A pipeline whose last step is "model", and its grid. Only types and sizes shape them."""
    classify = data.task != "regression"
    layout = layout_of(data.X, classify=classify)
    shape = _DataShape(layout, classify, len(data), needs_probabilities, stops_early)
    steps, learner, grid = CATALOGUE[name](shape)
    pipeline = pin_output(Pipeline([*steps, ("model", learner)]), "default")
    whole = {f"model__{key}": values for key, values in grid.items()}
    return pipeline, whole | (text_weight_grid(pipeline) if name in _BY_DISTANCE else {})

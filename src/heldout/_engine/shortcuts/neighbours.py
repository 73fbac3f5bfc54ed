"""One query for the most neighbours holds the answer for every smaller number.

Which of two equally distant rows counts as the nearer depends on the number asked for. Wherever
that could matter, the real estimator is asked.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from sklearn.utils.extmath import row_norms, weighted_mode

from heldout._data.features import take_rows
from heldout._engine.fitting import labels_for_fitting
from heldout._engine.job import CandidateResult
from heldout._engine.shortcuts.preprocessing import Features
from heldout._engine.shortcuts.shortcut import CandidateFamily, Shortcut, as_float64, is_count
from heldout._util.types import Array, Estimator

# From this version scikit-learn adds up weighted targets in another order, and so rounds otherwise.
_SUMS_BY_EINSUM = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 10)
_METRICS = ("minkowski", "euclidean", "l2", "manhattan", "cityblock", "l1", "chebyshev")
# Neighbours beyond the most that are wanted, to see where a run of ties ends.
_SPARE = 4
# Squared distances this close, relative to their size, might swap places under other rounding.
_CLOSE = 1e-11
# With this many columns and no more than these rows, brute force beats a search tree.
_MANY_COLUMNS, _FEW_ROWS = 7, 20_000


def _one_query(family: CandidateFamily) -> dict[int, CandidateResult]:
    fold = family.fold
    # From half of the rows on, scikit-learn searches by another method, which rounds otherwise.
    counts = {k for k in family.values if k < len(fold.train) // 2}
    if len(counts) < 2 or not _is_known(family.learner()):
        return {}
    if any(_in_double_precision(X) is None for X in fold.prepared):
        return {}
    model = family.fit(max(counts))
    classes, y = getattr(model, "classes_", None), labels_for_fitting(fold.train)
    targets = y if classes is None else np.unique(y, return_inverse=True)[1]
    results = {}
    for k, distances, nearest in _neighbourhoods(model, fold.prepared, counts, targets):
        weights = None if model.weights == "uniform" else _inverse(distances)
        if classes is None:
            results[k] = family.score(_average(targets[nearest], weights))
        else:
            winners, shares = _vote(targets[nearest], weights, len(classes))
            results[k] = family.score(classes[winners], shares, classes)
    return results


def _neighbourhoods(
    model: Estimator, features: Features, counts: set[int], targets: Array
) -> Iterator[tuple[int, Array, Array]]:
    """Each count with the distances and positions that the estimator would use, where known."""
    X, searcher = features.test, _quickest_searcher(model, features.train)
    distances, nearest = searcher.kneighbors(X, min(max(counts) + _SPARE, len(targets)))
    lengths = row_norms(_in_double_precision(X), squared=True)
    doubts = _depends_on_ties(distances, targets[nearest], lengths)
    if type(model) is KNeighborsRegressor or model.weights == "distance":
        # Sums of fractions round by their order, so a tie among the first k counts too.
        doubts = np.logical_or.accumulate(doubts, axis=1)
    for k in counts:
        own_distances, own_nearest = distances[:, :k].copy(), nearest[:, :k].copy()
        if len(rows := np.flatnonzero(doubts[:, k - 1])):
            if not _answers_row_by_row(model):
                continue
            own_distances[rows], own_nearest[rows] = model.kneighbors(take_rows(X, rows), k)
        yield k, own_distances, own_nearest


def _quickest_searcher(model: Estimator, X: Any) -> Estimator:
    """Where only the neighbours' order counts, any method of search will do."""
    rows, columns = np.shape(X)
    slow_tree = _answers_row_by_row(model) and columns >= _MANY_COLUMNS and rows <= _FEW_ROWS
    if slow_tree and model.weights == "uniform":
        return NearestNeighbors(algorithm="brute", metric=model.metric, p=model.p).fit(X)
    return model


def _is_known(learner: Estimator) -> bool:
    usual = learner.weights in ("uniform", "distance") and not learner.metric_params
    return usual and learner.metric in _METRICS and learner.p >= 1


def _in_double_precision(X: Any) -> Any:
    if sparse.issparse(X):
        return X if X.dtype == np.float64 else None
    return as_float64(X)


def _inverse(distances: Array) -> Array:
    """Rows at distance zero share all the weight."""
    with np.errstate(divide="ignore"):
        weights = 1 / distances
    return np.where(np.isinf(weights[:, :1]), np.isinf(weights), weights)


def _depends_on_ties(distances: Array, targets: Array, squared_lengths: Array) -> Array:
    """Column k - 1 marks the rows whose k-th and next neighbour tie, among unlike targets."""
    squares = distances**2
    tied = np.diff(squares) <= _CLOSE * (squares[:, 1:] + squared_lengths[:, None])
    # Number the runs of ties. A row's last run may go on, among targets unknown.
    starts = np.column_stack([np.ones(len(tied), dtype=bool), ~tied])
    run = np.cumsum(starts).reshape(starts.shape)
    mixed = np.zeros(run[-1, -1] + 1, dtype=bool)
    mixed[run[:, 1:][tied & (targets[:, 1:] != targets[:, :-1])]] = True
    mixed[run[:, -1]] = True
    return np.asarray(tied & mixed[run[:, 1:]])


def _average(targets: Array, weights: Array | None) -> Array:
    if weights is None:
        return np.asarray(targets.mean(axis=1))
    if _SUMS_BY_EINSUM:
        sums = np.einsum("ijk,ij->ik", targets[:, :, None], weights)[:, 0]
        return np.asarray(sums / weights.sum(axis=1))
    return np.asarray((targets * weights).sum(axis=1) / weights.sum(axis=1))


def _vote(codes: Array, weights: Array | None, class_count: int) -> tuple[Array, Array]:
    """Each row's winning class, and each class's share of its votes."""
    cells = codes + class_count * np.arange(len(codes))[:, None]
    flat_weights = None if weights is None else weights.ravel()
    votes = np.bincount(cells.ravel(), flat_weights, len(codes) * class_count)
    votes = votes.reshape(len(codes), class_count)
    # The estimator adds up weights a second time for its label, in another order.
    winners = votes.argmax(axis=1) if weights is None else weighted_mode(codes, weights, axis=1)[0]
    return winners.ravel().astype(np.intp), votes / votes.sum(axis=1, keepdims=True)


def _answers_row_by_row(model: Estimator) -> bool:
    """A search tree does. Brute force rounds a row's distances by its place among the others."""
    return getattr(model, "_fit_method", None) in ("kd_tree", "ball_tree")


ONE_QUERY = Shortcut(
    (KNeighborsClassifier, KNeighborsRegressor), "n_neighbors", is_count, _one_query
)

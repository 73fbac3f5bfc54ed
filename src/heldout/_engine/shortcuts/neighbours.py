"""One query for the most neighbours holds the answer for every smaller number.

Which of two equally distant rows counts as the nearer depends on the number asked for. Wherever
that could matter, the real estimator is asked.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.extmath import row_norms

from heldout._core.features import take_rows
from heldout._core.types import Array, Estimator
from heldout._engine.fitting import labels_for_fitting
from heldout._engine.job import Attempt
from heldout._engine.shortcuts.shortcut import Family, Shortcut, as_float64, is_count

_METRICS = ("minkowski", "euclidean", "l2", "manhattan", "cityblock", "l1", "chebyshev")
# Neighbours beyond the most that are wanted, to see where a run of ties ends.
_SPARE = 4
# Numbers this close, relative to their size, might swap places under other rounding.
_CLOSE = 1e-11


def _one_query(family: Family) -> dict[int, Attempt]:
    fold = family.fold
    # From half of the rows on, scikit-learn searches by another method, which rounds otherwise.
    counts = {k for k in family.values if k < len(fold.train) // 2}
    if len(counts) < 2 or not _is_known(family.learner()):
        return {}
    queries = _in_double_precision(fold.prepared.test)
    if queries is None or _in_double_precision(fold.prepared.train) is None:
        return {}
    model = family.fit(max(counts))
    distances, nearest = model.kneighbors(
        fold.prepared.test, min(max(counts) + _SPARE, len(fold.train))
    )
    classes = getattr(model, "classes_", None)
    y = labels_for_fitting(fold.train)
    targets = (y if classes is None else np.unique(y, return_inverse=True)[1])[nearest]
    weights = None if model.weights == "uniform" else _inverse(distances)
    doubts = _depends_on_ties(distances, targets, row_norms(queries, squared=True))
    if classes is None or weights is not None:
        # Sums of fractions round by their order, so a tie among the first k counts too.
        doubts = np.logical_or.accumulate(doubts, axis=1)
    if classes is None:
        return _averages(family, model, counts, targets, weights, doubts)
    return _elections(family, model, _votes(counts, targets, weights, len(classes)), doubts)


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


def _averages(
    family: Family,
    model: Estimator,
    counts: set[int],
    targets: Array,
    weights: Array | None,
    doubts: Array,
) -> dict[int, Attempt]:
    attempts = {}
    for k in counts:
        doubted = np.flatnonzero(doubts[:, k - 1])
        if len(doubted) and not _answers_row_by_row(model):
            continue
        if weights is None:
            prediction = targets[:, :k].mean(axis=1)
        else:
            prediction = (targets[:, :k] * weights[:, :k]).sum(axis=1) / weights[:, :k].sum(axis=1)
        if len(doubted):
            model.n_neighbors = k
            prediction[doubted] = model.predict(take_rows(family.fold.prepared.test, doubted))
        attempts[k] = family.judge(prediction)
    return attempts


def _votes(
    counts: set[int], targets: Array, weights: Array | None, class_count: int
) -> Iterator[tuple[int, Array]]:
    """Each class's share of the first k votes."""
    rows = np.arange(len(targets))
    votes = np.zeros((len(targets), class_count))
    for k in range(1, max(counts) + 1):
        votes[rows, targets[:, k - 1]] += 1 if weights is None else weights[:, k - 1]
        if k in counts:
            yield k, votes / votes.sum(axis=1, keepdims=True)


def _elections(
    family: Family, model: Estimator, votes: Iterator[tuple[int, Array]], doubts: Array
) -> dict[int, Attempt]:
    attempts = {}
    needs = family.fold.job.needs
    for k, shares in votes:
        doubt = doubts[:, k - 1]
        if model.weights == "distance" and "prediction" in needs:
            doubt = doubt | ((shares >= shares.max(axis=1, keepdims=True) - _CLOSE).sum(axis=1) > 1)
        prediction = model.classes_[shares.argmax(axis=1)]
        if len(doubted := np.flatnonzero(doubt)):
            if not _answers_row_by_row(model):
                continue
            model.n_neighbors = k
            X = take_rows(family.fold.prepared.test, doubted)
            if "prediction" in needs:
                prediction[doubted] = model.predict(X)
            if "score" in needs:
                shares[doubted] = model.predict_proba(X)
        attempts[k] = family.judge(prediction, shares, model.classes_)
    return attempts


def _answers_row_by_row(model: Estimator) -> bool:
    """A search tree does. Brute force rounds a row's distances by its place among the others."""
    return getattr(model, "_fit_method", None) in ("kd_tree", "ball_tree")


ONE_QUERY = Shortcut(
    (KNeighborsClassifier, KNeighborsRegressor), "n_neighbors", is_count, _one_query
)

"""A support vector classifier's margins by matrix products, where libsvm takes pair after pair.

They differ from the estimator's by rounding. The estimator is asked about every row for which that
could change a predicted label or the order of the rows, so the scores are exactly its own.
"""

import contextlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.svm import SVC

from heldout._data.features import take_rows
from heldout._engine.accounting import accounted
from heldout._engine.job import CandidateResult, Job
from heldout._engine.shortcuts.shortcut import CandidateFamily, Shortcut, as_float64
from heldout._util.types import Array, Estimator

# A rounding error, with room for the estimator's rounding as well as ours.
_ROUNDING = 16 * float(np.finfo(np.float64).eps)
# Kernel values at a time. So many stay in the processor's cache.
_BLOCK = 2**16
# Each row has a margin for each pair of classes, and more would fill the memory.
_MAX_CLASSES = 12


def _margins_at_once(family: CandidateFamily) -> dict[float, CandidateResult]:
    if not (_reads_only_signs_and_order(family.fold.job) and _is_known(family.learner())):
        return {}
    train, test = map(as_float64, family.fold.prepared)
    if train is None or test is None:
        return {}
    results = {}
    for cost in family.values:
        with contextlib.suppress(Exception):
            results[cost] = accounted(_fit_and_score, family, cost, train, test)
    return results


def _reads_only_signs_and_order(job: Job) -> bool:
    if not job.measures or job.decision.uses_scores:
        return False
    return all(measure.needs == "prediction" or measure.of_ranks for measure in job.measures)


def _is_known(learner: Estimator) -> bool:
    plain = not (learner.break_ties or hasattr(learner, "predict_proba"))
    return plain and learner.kernel in ("rbf", "linear")


def _fit_and_score(
    family: CandidateFamily, cost: float, train: Array, test: Array
) -> CandidateResult:
    fold, model = family.fold, family.fit(cost)
    ranked, classes = "score" in fold.job.needs, model.classes_
    if len(classes) > (2 if ranked else _MAX_CLASSES):
        return fold.score(model)
    model.decision_function_shape = "ovo"
    with np.errstate(all="ignore"):
        margins, doubt = _margins(model, _gamma(model, train), test)
        unsure = ~(np.abs(margins) > doubt[:, None]).all(axis=1)
        if ranked:
            unsure |= _might_swap(margins[:, 0], doubt.max())
    if len(rows := np.flatnonzero(unsure)):
        own = model.decision_function(take_rows(fold.prepared.test, rows))
        margins[rows] = own.reshape(len(rows), -1)
    labels = classes[_vote(margins, len(classes))]
    return fold.score_on(_Margins(labels, margins[:, 0], classes), fold.job.test)


def _gamma(model: Estimator, train: Array) -> float:
    if model.gamma == "scale":
        variance = float(np.ascontiguousarray(train).var())
        return 1 / (train.shape[1] * variance) if variance else 1.0
    return float(1 / train.shape[1] if model.gamma == "auto" else model.gamma)


def _margins(model: Estimator, gamma: float, X: Array) -> tuple[Array, Array]:
    """Rows by pairs of classes, as `decision_function` has them, and each row's error bound."""
    vectors, weights = model.support_vectors_, model.dual_coef_.T
    lengths, own_lengths = (np.einsum("ij,ij->i", rows, rows) for rows in (X, vectors))
    first, second = np.triu_indices(len(model.classes_), 1)
    ends = np.cumsum(model.n_support_)
    by_class = [slice(*edges) for edges in zip(ends - model.n_support_, ends, strict=True)]
    margins, step = np.empty((len(X), len(first))), _BLOCK // len(vectors) + 1
    for start in range(0, len(X), step):
        block = slice(start, start + step)
        kernel = X[block] @ vectors.T
        if model.kernel == "rbf":
            kernel -= lengths[block, None] / 2
            kernel -= own_lengths / 2
            kernel *= 2 * gamma
            np.exp(np.minimum(kernel, 0, out=kernel), out=kernel)
        # A class's vectors have a weight against each of the other classes.
        sums = np.stack([kernel[:, own] @ weights[own] for own in by_class], axis=1)
        margins[block] = sums[:, first, second - 1] + sums[:, second, first] + model.intercept_
    size = lengths + own_lengths.max()
    largest, moved = (1, gamma * size) if model.kernel == "rbf" else (size, size)
    each = moved * (X.shape[1] + 4) + largest * (len(vectors) + 4)
    return margins, _ROUNDING * (np.abs(weights).sum() * each + np.abs(model.intercept_).max())


def _might_swap(margins: Array, doubt: float) -> Array:
    order = np.argsort(margins)
    close = ~(np.diff(margins[order]) > 2 * doubt)
    unsure = np.zeros(len(margins), dtype=bool)
    unsure[order[1:][close]] = unsure[order[:-1][close]] = True
    return unsure


def _vote(margins: Array, class_count: int) -> Array:
    """The class that wins the most pairs; ties go to the first."""
    if class_count == 2:
        return (margins[:, 0] >= 0).astype(np.intp)  # Of two classes, the sign is reversed.
    cells = np.where(margins > 0, *np.triu_indices(class_count, 1))
    cells += class_count * np.arange(len(margins))[:, None]
    votes = np.bincount(cells.ravel(), minlength=len(margins) * class_count)
    return np.asarray(votes.reshape(-1, class_count).argmax(axis=1))


@dataclass(frozen=True, eq=False)
class _Margins:
    """Stands in for a fitted classifier whose labels and margins are known."""

    labels: Array
    margins: Array
    classes_: Array

    def predict(self, X: Any) -> Array:
        return self.labels

    def decision_function(self, X: Any) -> Array:
        return self.margins


def _is_cost(value: Any) -> bool:
    return type(value) in (int, float, np.float64) and 0 < value < math.inf


MARGINS = Shortcut((SVC,), "C", _is_cost, _margins_at_once)

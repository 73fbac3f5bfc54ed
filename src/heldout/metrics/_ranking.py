"""Measures of how scores order the rows: AUC and average precision."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from heldout._core.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._sweep import Sweep, sweep


def _both_classes(positive: Array, score: Array, weights: Array | None) -> Sweep:
    counts = sweep(positive, score, weights)
    if not len(counts.tp) or not counts.tp[-1] or not counts.fp[-1]:
        raise Undefined("only one class is present")
    return counts


def _steps(cumulative: Array) -> Array:
    return np.asarray(np.diff(cumulative, prepend=0.0))


def _at_or_above(counts: Sweep, score: Array) -> Array:
    """The last threshold that is not below each score. Rows without weight may have none."""
    return np.maximum(np.searchsorted(-counts.thresholds, -score, side="right") - 1, 0)


def binary_auc(positive: Array, score: Array, weights: Array | None = None) -> float:
    """The chance that a positive row outscores a negative one; a tie counts half."""
    _, tp, fp = _both_classes(positive, score, weights)
    return min(float(_steps(fp) @ (tp - _steps(tp) / 2) / (tp[-1] * fp[-1])), 1.0)


def placements(positive: Array, score: Array, weights: Array | None = None) -> Array:
    """For each row, the share of the other class that it is rightly ordered against (DeLong)."""
    counts = _both_classes(positive, score, weights)
    _, tp, fp = counts
    at = _at_or_above(counts, score)
    below, above = 1 - (fp - _steps(fp) / 2) / fp[-1], (tp - _steps(tp) / 2) / tp[-1]
    return np.asarray(np.where(positive, below[at], above[at]))


def _auc_influence(positive: Array, score: Array, weights: Array | None) -> Array:
    placed = placements(positive, score, weights)
    share = np.average(positive, weights=weights)
    auc = np.average(placed * positive, weights=weights) / share
    return np.asarray((placed - auc) / np.where(positive, share, 1 - share))


def binary_average_precision(positive: Array, score: Array, weights: Array | None = None) -> float:
    """Step-wise: precision at each threshold, weighted by the recall gained there."""
    _, tp, fp = _both_classes(positive, score, weights)
    return min(float(_steps(tp) @ (tp / (tp + fp)) / tp[-1]), 1.0)


def _average_precision_influence(positive: Array, score: Array, weights: Array | None) -> Array:
    counts = _both_classes(positive, score, weights)
    _, tp, fp = counts
    called, gained = tp + fp, _steps(tp)
    precision = tp / called
    # A row changes the precision at its own threshold and at every lower one.
    raises = np.cumsum((gained * (1 - precision) / called)[::-1])[::-1]
    lowers = np.cumsum((gained * precision / called)[::-1])[::-1]
    own = precision - gained @ precision / tp[-1]
    at = _at_or_above(counts, score)
    return np.asarray(np.where(positive, (own + raises)[at], -lowers[at]) * called[-1] / tp[-1])


@dataclass(frozen=True)
class _OneVsRest:
    """A binary measure; with more classes, its mean over the classes that are present."""

    binary_value: Callable[[Array, Array, Array | None], float]
    binary_influence: Callable[[Array, Array, Array | None], Array]

    def value(self, sample: Sample) -> float:
        values = [self.binary_value(*problem) for problem in _problems(sample)]
        return sum(values) / len(values)

    def influence(self, sample: Sample) -> Array:
        total, count = np.zeros(len(sample)), 0
        for problem in _problems(sample):
            total += self.binary_influence(*problem)
            count += 1
        return total / count


def _problems(sample: Sample) -> Iterator[tuple[Array, Array, Array | None]]:
    score = sample.score
    if score.ndim == 1:
        yield sample.truth == sample.positive, score, sample.weights
        return
    present = np.flatnonzero(np.bincount(sample.truth, sample.weights))
    if len(present) < 2:
        raise Undefined("only one class is present")
    for code in present:
        yield sample.truth == code, score[:, code], sample.weights


def _measure(name: str, core: _OneVsRest, family: str) -> Measure:
    return Measure(
        name, core.value, True, "score", influence=core.influence, by_fold=True, family=family
    )


AUC = _measure("auc", _OneVsRest(binary_auc, _auc_influence), "auc")
AVERAGE_PRECISION = _measure(
    "average_precision",
    _OneVsRest(binary_average_precision, _average_precision_influence),
    "bounded",
)

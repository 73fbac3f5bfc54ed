"""Measures of how scores order the rows: AUC and average precision."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._ordering import by_class, shares_outranked, steps, sweep_rows
from heldout.metrics._packed import twice_ordered_pairs, worth_packing
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._sweep import sweep


def _class_sizes(positive: Array, weights: Array | None) -> tuple[float, float]:
    """The weight of the positive rows and of the negative ones. Both must have some."""
    if weights is None:
        count = int(np.count_nonzero(positive))
        sizes: tuple[float, float] = count, len(positive) - count
    else:
        sizes = float(weights @ positive), float(weights @ ~positive)
    if not all(sizes):
        raise Undefined("only one class is present")
    return sizes


def binary_auc(positive: Array, score: Array, weights: Array | None = None) -> float:
    """The chance that a positive row outscores a negative one; a tie counts half."""
    positives, negatives = _class_sizes(positive, weights)
    if weights is not None:
        _, tp, fp = sweep(positive, score, weights)
        return min(float(steps(fp / fp[-1]) @ (tp - steps(tp) / 2) / tp[-1]), 1.0)
    if worth_packing(score):
        return twice_ordered_pairs(positive, score) / (2 * positives * negatives)
    high, low = score[positive], score[~positive]
    high.sort()
    low.sort()
    twice = int((low.searchsorted(high) + low.searchsorted(high, side="right")).sum())
    return twice / (2 * positives * negatives)


def placements(positive: Array, score: Array, weights: Array | None = None) -> Array:
    """For each row, the share of the other class that it is rightly ordered against (DeLong)."""
    _class_sizes(positive, weights)
    return shares_outranked(positive, score, weights)


def _auc_influence(positive: Array, score: Array, weights: Array | None) -> Array:
    positives, negatives = _class_sizes(positive, weights)
    placed = shares_outranked(positive, score, weights)
    placed -= placed @ (positive if weights is None else positive * weights) / positives
    placed *= (positives + negatives) / np.where(positive, positives, negatives)
    return placed


def binary_average_precision(positive: Array, score: Array, weights: Array | None = None) -> float:
    """Step-wise: precision at each threshold, weighted by the recall gained there."""
    _class_sizes(positive, weights)
    _, tp, fp = sweep(positive, score, weights)
    return min(float(steps(tp) @ (tp / (tp + fp)) / tp[-1]), 1.0)


def _average_precision_influence(positive: Array, score: Array, weights: Array | None) -> Array:
    positives, negatives = _class_sizes(positive, weights)
    (_, tp, fp), place = sweep_rows(positive, score, weights)
    called, gained = tp + fp, steps(tp)
    # The highest scores may belong to rows without weight, and then nothing is called there.
    called[called == 0] = 1
    precision, pull = tp / called, gained / called
    # A row changes the precision at its own threshold and at every lower one.
    raises = (pull * (1 - precision))[::-1].cumsum()[::-1]
    lowers = (pull * precision)[::-1].cumsum()[::-1]
    own = precision - gained @ precision / positives
    return by_class(positive, place, own + raises, -lowers) * (1 + negatives / positives)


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


def _measure(name: str, core: _OneVsRest, family: str, *, by_fold: bool) -> Measure:
    return Measure(
        name, core.value, True, "score", influence=core.influence, by_fold=by_fold, family=family
    )


AUC = _measure("auc", _OneVsRest(binary_auc, _auc_influence), "auc", by_fold=True)
# The fewer the positive rows, the more it is inflated, so small folds are pooled.
AVERAGE_PRECISION = _measure(
    "average_precision",
    _OneVsRest(binary_average_precision, _average_precision_influence),
    "average_precision",
    by_fold=False,
)

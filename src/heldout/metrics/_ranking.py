"""Metrics of how scores order the rows: AUC, its multiclass averages, and average precision."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from heldout._data.classes import Classes
from heldout._util.types import Array
from heldout.metrics import _small_classes
from heldout.metrics._measure import Measure
from heldout.metrics._sample import OneClass, Sample
from heldout.metrics._small_classes import BinnedMetric, Bins, has_small_classes
from heldout.metrics._sweep import (
    by_class,
    steps,
    sweep,
    sweep_rows,
    twice_ordered_pairs,
    worth_packing,
)

# The classes of a problem that sets one class against the rest.
TWO_CLASSES = Classes(np.arange(2), positive=1)


def _class_sizes(positive: Array, weights: Array | None) -> tuple[float, float]:
    """The weight of the positive rows and of the negative ones. Both must have some."""
    if weights is None:
        count = int(np.count_nonzero(positive))
        sizes: tuple[float, float] = count, len(positive) - count
    else:
        sizes = float(weights @ positive), float(weights @ ~positive)
    if not all(sizes):
        raise OneClass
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
    """For each row, the proportion of the other class that it is correctly ranked against."""
    _class_sizes(positive, weights)
    (_, tp, fp), place = sweep_rows(positive, score, weights)
    above, below = (tp - steps(tp) / 2) / tp[-1], 1 - (fp - steps(fp) / 2) / fp[-1]
    return by_class(positive, place, below, above)


def _auc_influence(positive: Array, score: Array, weights: Array | None) -> Array:
    positives, negatives = _class_sizes(positive, weights)
    placement = placements(positive, score, weights)
    placement -= placement @ (positive if weights is None else positive * weights) / positives
    placement *= (positives + negatives) / np.where(positive, positives, negatives)
    return placement


def binary_average_precision(positive: Array, score: Array, weights: Array | None = None) -> float:
    """Step-wise: precision at each threshold, weighted by the recall gained there."""
    _class_sizes(positive, weights)
    _, tp, fp = sweep(positive, score, weights)
    return min(float(steps(tp) @ (tp / (tp + fp)) / tp[-1]), 1.0)


def _average_precision_influence(positive: Array, score: Array, weights: Array | None) -> Array:
    positives, negatives = _class_sizes(positive, weights)
    (_, tp, fp), place = sweep_rows(positive, score, weights)
    predicted, gained = tp + fp, steps(tp)
    # The highest scores may belong to rows without weight, and then nothing is predicted there.
    predicted[predicted == 0] = 1
    precision, contribution = tp / predicted, gained / predicted
    # A row changes the precision at its own threshold and at every lower one.
    raises = (contribution * (1 - precision))[::-1].cumsum()[::-1]
    lowers = (contribution * precision)[::-1].cumsum()[::-1]
    own = precision - gained @ precision / positives
    return by_class(positive, place, own + raises, -lowers) * (1 + negatives / positives)


@dataclass(frozen=True)
class _OneVsRest:
    """A binary metric; with more classes, its mean over the classes that are present."""

    binary_value: Callable[[Array, Array, Array | None], float]
    binary_influence: Callable[[Array, Array, Array | None], Array]
    binned: Callable[[Bins], BinnedMetric]

    def value(self, sample: Sample) -> float:
        if has_small_classes(sample):
            return _small_classes.mean_value(sample, self.binned)
        values = [self.binary_value(*problem) for problem in _problems(sample)]
        return sum(values) / len(values)

    def influence(self, sample: Sample) -> Array:
        if has_small_classes(sample):
            return _small_classes.mean_influence(sample, self.binned)
        total, count = np.zeros(len(sample)), 0
        for problem in _problems(sample):
            total += self.binary_influence(*problem)
            count += 1
        return total / count

    def measure(self, name: str, *, by_fold: bool) -> Measure:
        return Measure(
            name, self.value, True, "score", influence=self.influence, by_fold=by_fold, family=name
        )


def _problems(sample: Sample) -> Iterator[tuple[Array, Array, Array | None]]:
    score = sample.score
    if score.ndim == 1:
        yield sample.truth == sample.positive, score, sample.weights
        return
    present = np.flatnonzero(sample.class_sizes)
    if len(present) < 2:
        raise OneClass
    for code in present:
        yield sample.truth == code, score[:, code], sample.weights


AUC = _OneVsRest(binary_auc, _auc_influence, _small_classes.binned_auc).measure("auc", by_fold=True)
# The fewer the positive rows, the more it is inflated, so small folds are pooled.
AVERAGE_PRECISION = _OneVsRest(
    binary_average_precision, _average_precision_influence, _small_classes.binned_average_precision
).measure("average_precision", by_fold=False)


@dataclass(frozen=True)
class _MulticlassAuc:
    """Each class has the mean AUC of its binary problems. Classes count equally or by size."""

    pairwise: bool
    by_size: bool

    def _binary_problems(self, sample: Sample, present: Array) -> Iterator[tuple[list[int], Array]]:
        """The classes that each problem counts for, its positive one first, and its rows."""
        if not self.pairwise:
            yield from (([code], np.arange(len(sample))) for code in present)
            return
        rows = {code: np.flatnonzero(sample.truth == code) for code in present}
        for a, b in permutations(present, 2):
            yield [a, b], np.concatenate([rows[a], rows[b]])

    def _solve(self, sample: Sample, *, influence: bool) -> tuple[float, Array]:
        sizes = sample.class_sizes
        present = np.flatnonzero(sizes)
        if len(present) < 2:
            raise OneClass
        class_weights = sizes / sizes.sum() if self.by_size else (sizes > 0) / len(present)
        problems_per_class = 2 * (len(present) - 1) if self.pairwise else 1
        aucs, contributions = np.zeros(len(sizes)), np.zeros(len(sample))
        for codes, rows in self._binary_problems(sample, present):
            weights = None if sample.weights is None else sample.weights[rows]
            problem = sample.truth[rows] == codes[0], sample.score[rows, codes[0]], weights
            aucs[codes] += binary_auc(*problem) / problems_per_class
            if influence:
                part = class_weights[codes].sum() / problems_per_class
                total = float(len(rows) if weights is None else weights.sum())
                contributions[rows] += _auc_influence(*problem) * part * sample.total / total
        value = float(class_weights @ aucs)
        if self.by_size:
            # The sizes are estimates too.
            contributions += aucs[sample.truth] - value
        return value, contributions

    def value(self, sample: Sample) -> float:
        if sample.score.ndim == 1:
            return AUC.value(sample)
        return self._solve(sample, influence=False)[0]

    def influence(self, sample: Sample) -> Array:
        return self._solve(sample, influence=True)[1]

    def measure(self, name: str) -> Measure:
        return Measure(name, self.value, True, "score", influence=self.influence, by_fold=True)


WEIGHTED_ONE_VS_REST = _MulticlassAuc(pairwise=False, by_size=True).measure("auc_weighted")
HAND_TILL = _MulticlassAuc(pairwise=True, by_size=False).measure("auc_hand_till")
WEIGHTED_ONE_VS_ONE = _MulticlassAuc(pairwise=True, by_size=True).measure("auc_ovo_weighted")

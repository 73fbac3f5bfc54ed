"""AUC and average precision of many small classes, each against the rest, without sorting.

Both depend only on where each other row's score falls among those of the class's own few rows. So
the rows are counted in bins: at each of those scores, and between them. The bins of many classes
form one table, a row for each class.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from heldout._util.types import Array
from heldout.metrics._sample import Sample

# With fewer classes, or with more rows in each, a sort for each class is as fast.
_MIN_CLASSES, _MAX_MEAN_ROWS = 32, 50
# Scores worked on at a time: few enough for the processor's cache.
_BLOCK = 1 << 17
# Comparing every score with so many beats a binary search, whose branches cannot be predicted.
_MAX_COMPARED = 64


def has_small_classes(sample: Sample) -> bool:
    if sample.score.ndim == 1 or sample.score.shape[1] < _MIN_CLASSES:
        return False
    classes = np.count_nonzero(sample.class_sizes)
    return bool(classes >= _MIN_CLASSES and len(sample) <= _MAX_MEAN_ROWS * classes)


class BinnedMetric(NamedTuple):
    """Each class's value, and in each bin the influence value of its own rows and of the others."""

    values: Array
    if_positive: Array
    if_negative: Array


@dataclass(frozen=True, eq=False)
class Bins:
    """Some classes' bins, from the lowest score up."""

    # The weight of the class's own rows in each bin, and of the others.
    positives: Array
    negatives: Array
    # Classes by rows: each score's position in the flattened table.
    cell: Array
    # The index in `cell` of the scores that rows have for their own class.
    own: tuple[Array, Array]

    def influence(self, metric: BinnedMetric) -> Array:
        """For each row, the sum over these classes."""
        values = metric.if_negative.take(self.cell)
        values[self.own] = metric.if_positive.take(self.cell[self.own])
        return np.asarray(values.sum(axis=0))


def bins_of(sample: Sample) -> Iterator[Bins]:
    """For the classes that are present, in their order."""
    score, truth, present = sample.score, sample.truth, np.flatnonzero(sample.class_sizes)
    order = np.lexsort((score[np.arange(len(score)), truth], truth))
    members = np.split(order, truth[order].searchsorted(np.arange(1, score.shape[1])))
    step = max(_BLOCK // len(score), 1)
    for start in range(0, len(present), step):
        codes = present[start : start + step]
        yield _bins(
            np.ascontiguousarray(score.T[codes]), [members[c] for c in codes], sample.weight
        )


def _bins(scores: Array, members: list[Array], weight: Array) -> Bins:
    """`scores` is classes by rows. `members` has each class's rows, from the lowest score up."""
    sizes = [len(rows) for rows in members]
    count, width = len(sizes), 2 * max(sizes) + 1
    places = [_places(score, score[rows]) for score, rows in zip(scores, members, strict=True)]
    cell = np.array(places) + np.arange(count)[:, None] * width
    own = np.repeat(np.arange(count), sizes), np.concatenate(members)
    others = np.tile(weight, (count, 1))
    others[own] = 0
    positives = np.bincount(cell[own], weight[own[1]], count * width)
    negatives = np.bincount(cell.ravel(), others.ravel(), count * width)
    return Bins(positives.reshape(count, width), negatives.reshape(count, width), cell, own)


def _places(score: Array, levels: Array) -> Array:
    """Each score's bin: the number of levels below it, plus that of those not above it."""
    if levels[0] == levels[-1]:
        # As for the baseline. Equal levels have no bin between them.
        levels = levels[:1]
    if len(levels) > _MAX_COMPARED:
        return np.asarray(levels.searchsorted(score) + levels.searchsorted(score, "right"))
    above, reached = score > levels[:, None], score >= levels[:, None]
    return np.asarray((above.view(np.uint8) + reached.view(np.uint8)).sum(axis=0, dtype=np.uint8))


def _at_least(weights: Array) -> Array:
    """The weight in each bin and in all the higher ones."""
    return np.asarray(weights[:, ::-1].cumsum(axis=1)[:, ::-1])


def binned_auc(bins: Bins) -> BinnedMetric:
    tp, fp = _at_least(bins.positives), _at_least(bins.negatives)
    positives, negatives = tp[:, :1], fp[:, :1]
    outscoring = tp - bins.positives / 2
    auc = (bins.negatives * outscoring).sum(axis=1, keepdims=True) / (positives * negatives)
    outscored = 1 - (fp - bins.negatives / 2) / negatives
    return BinnedMetric(
        np.minimum(auc[:, 0], 1),
        (outscored - auc) * (1 + negatives / positives),
        (outscoring / positives - auc) * (1 + positives / negatives),
    )


def binned_average_precision(bins: Bins) -> BinnedMetric:
    tp, fp = _at_least(bins.positives), _at_least(bins.negatives)
    predicted = np.where(tp + fp > 0, tp + fp, 1)
    precision, contribution = tp / predicted, bins.positives / predicted
    value = (bins.positives * precision).sum(axis=1, keepdims=True) / tp[:, :1]
    # A row changes the precision in its own bin and in every lower one.
    raises = (contribution * (1 - precision)).cumsum(axis=1)
    lowers = (contribution * precision).cumsum(axis=1)
    scale = 1 + fp[:, :1] / tp[:, :1]
    return BinnedMetric(
        np.minimum(value[:, 0], 1), (precision - value + raises) * scale, -lowers * scale
    )


def binned_roc_rates(sample: Sample) -> Iterator[tuple[Array, Array]]:
    """Each class's false and true positive rates, at every corner of its ROC curve."""
    for bins in bins_of(sample):
        sides = bins.negatives, bins.positives
        fp, tp = (np.pad(_at_least(side)[:, ::-1], ((0, 0), (1, 0))) for side in sides)
        yield from zip(fp / fp[:, -1:], tp / tp[:, -1:], strict=True)


def mean_value(sample: Sample, metric: Callable[[Bins], BinnedMetric]) -> float:
    values = np.concatenate([metric(bins).values for bins in bins_of(sample)]).tolist()
    return float(sum(values) / len(values))


def mean_influence(sample: Sample, metric: Callable[[Bins], BinnedMetric]) -> Array:
    total = sum(bins.influence(metric(bins)) for bins in bins_of(sample))
    return np.asarray(total / np.count_nonzero(sample.class_sizes))

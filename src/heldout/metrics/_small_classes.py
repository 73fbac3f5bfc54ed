"""AUC and average precision of many small classes, each against the rest, without sorting.

Both depend only on where each other row's score falls among those of the class's own few rows. So
the rows are counted in bins: at each of those scores, and between them. Most rows score below all
of them, and take no search. The bins of many classes form one table, a row for each class.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from heldout._util.types import Array
from heldout.metrics._sample import Sample

# With fewer classes, or with more rows in each, a sort for each class is as fast.
_MIN_CLASSES, _MAX_MEAN_ROWS = 16, 200
# Scores worked on at a time, which bounds the memory.
_BLOCK = 1 << 19
# From the lowest bin up: below all of the class's own scores, and tied with the lowest of them.
_BELOW, _AT_LOWEST = 0, 1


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
    # Rows by classes: the other rows in the two lowest bins.
    below: Array
    at_lowest: Array
    # All further scores: each one's row, whether that is of the class, and its cell in the table.
    row: Array
    own: Array
    cell: Array

    def influence(self, metric: BinnedMetric) -> Array:
        """For each row, the sum over these classes."""
        positive, negative = metric.if_positive, metric.if_negative
        listed = np.where(self.own, positive.take(self.cell), negative.take(self.cell))
        lowest = self.below @ negative[:, _BELOW] + self.at_lowest @ negative[:, _AT_LOWEST]
        return np.asarray(lowest + np.bincount(self.row, listed, len(lowest)))


def bins_of(sample: Sample) -> Iterator[Bins]:
    """For the classes that are present, in their order."""
    score, truth, present = sample.score, sample.truth, np.flatnonzero(sample.class_sizes)
    own = score[np.arange(len(score)), truth]
    order = np.lexsort((own, truth))
    own, ends = own[order], truth[order].searchsorted(np.arange(score.shape[1] + 1)).tolist()
    step = max(_BLOCK // len(score), 1)
    for start in range(0, len(present), step):
        codes = present[start : start + step]
        adjacent = codes[-1] - codes[0] < len(codes)
        columns = score[:, codes[0] : codes[-1] + 1] if adjacent else score[:, codes]
        yield _bins(sample, codes, columns, [own[ends[code] : ends[code + 1]] for code in codes])


def _bins(sample: Sample, codes: Array, columns: Array, own_scores: list[Array]) -> Bins:
    lowest = np.array([scores[0] for scores in own_scores])
    below, at_lowest, listed = columns < lowest, columns == lowest, columns > lowest
    members = np.flatnonzero(np.isin(sample.truth, codes))
    own_cells = members, codes.searchsorted(sample.truth[members])
    at_lowest[own_cells], listed[own_cells] = False, True
    column, row = np.divmod(np.flatnonzero(listed.T), len(columns))
    values, place = columns[row, column], np.empty(len(row), dtype=np.intp)
    ends = column.searchsorted(np.arange(len(codes) + 1)).tolist()
    for scores, start, stop in zip(own_scores, ends, ends[1:], strict=False):
        part = values[start:stop]
        place[start:stop] = scores.searchsorted(part) + scores.searchsorted(part, "right")
    place[values == lowest[column]] = _AT_LOWEST
    width, own = 2 * max(map(len, own_scores)) + 1, sample.truth[row] == codes[column]
    cell, weight = column * width + place, sample.weight[row]
    positives, negatives = (
        np.bincount(cell, weight * among, len(codes) * width).reshape(-1, width)
        for among in (own, ~own)
    )
    negatives[:, _BELOW], negatives[:, _AT_LOWEST] = (
        sample.weight @ below,
        sample.weight @ at_lowest,
    )
    return Bins(positives, negatives, below, at_lowest, row, own, cell)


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

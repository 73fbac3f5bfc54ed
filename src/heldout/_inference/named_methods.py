"""Intervals and tests from the literature, each as its authors give it."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from heldout import stats
from heldout._inference import paired
from heldout._inference.design import Design
from heldout._inference.point_estimate import ExtraPredictions, Interval, PointEstimate, StudentT
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._ranking import placements
from heldout.metrics._sample import Sample, Undefined
from heldout.stats._delong import delong_variance
from heldout.stats._mcnemar import exact_test


def _hits(point: PointEstimate) -> tuple[Array, Array]:
    assert point.measure.shares is not None
    ((hits, among),) = point.measure.shares(point.sample)
    return hits & among, among


def clopper_pearson(point: PointEstimate) -> Interval:
    hits, among = _hits(point)
    found = stats.clopper_pearson(int(hits.sum()), int(among.sum()), level=point.level)
    assert found.low is not None
    assert found.high is not None
    return Interval(found.low, found.high, found.method)


def mcnemar(a: PointEstimate, b: PointEstimate) -> Interval:
    """McNemar's exact p-value, where both count the same independent rows of one test set."""
    (first, among), (second, others), design = _hits(a), _hits(b), a.design
    test = paired.default(a, b)
    one_model = design.fixed or len(design.splits) == 1
    if not one_model or design.clustered or design.weighted or (among != others).any():
        return test
    only = int(np.sum(first & ~second)), int(np.sum(second & ~first))
    return test._replace(p_value=exact_test(*only)[1], method="mcnemar")


def _placements(point: PointEstimate) -> Array:
    return placements(point.sample.truth == point.sample.positive, point.sample.score)


def _delong_error(point: PointEstimate, placement: Array) -> float:
    positive = point.sample.truth == point.sample.positive
    if min(positive.sum(), (~positive).sum()) < 2:
        raise Undefined("DeLong's variance needs two rows of each class")
    return math.sqrt(delong_variance(positive, placement))


def delong(point: PointEstimate) -> Interval:
    error = _delong_error(point, _placements(point))
    return StudentT(point.value, error).bounds(point.level, "delong")


def delong_test(a: PointEstimate, b: PointEstimate) -> Interval:
    error = _delong_error(a, _placements(a) - _placements(b))
    return StudentT(a.value - b.value, error).test(a.level, "delong")


def _contrast(points: Sequence[PointEstimate], of: Callable[[PointEstimate], Array]) -> Array:
    """One model's values for its interval, or the difference of two models' for their test."""
    return of(points[0]) if len(points) == 1 else np.asarray(of(points[0]) - of(points[1]))


def _extra(point: PointEstimate) -> ExtraPredictions:
    if point.extra is None:
        raise Undefined("the further fits that this method needs failed or were not made")
    return point.extra


def _by_fold(measure: Measure, sample: Sample, design: Design) -> Array:
    return np.array([measure.value_or_nan(sample.take(fold)) for fold in design.folds])


def _fold_scores(points: Sequence[PointEstimate]) -> Array:
    scores = _contrast(points, lambda point: _by_fold(point.measure, point.sample, point.design))
    scores = scores[~np.isnan(scores)]
    if len(scores) < 2:
        raise Undefined("fewer than two folds have a value")
    return np.asarray(scores)


def fold_t(points: Sequence[PointEstimate]) -> StudentT:
    """The t on the fold scores. Repeats steady the spread, and do not count as more folds."""
    scores = _fold_scores(points)
    folds = len(scores) / points[0].design.times_tested
    return StudentT(scores.mean(), scores.std(ddof=1) / math.sqrt(folds), max(folds - 1, 1))


def corrected_t(points: Sequence[PointEstimate]) -> StudentT:
    """The corrected resampled t (Nadeau and Bengio 2003)."""
    scores, design = _fold_scores(points), points[0].design
    ratio = len(design.row) / sum(split.train_size for split in design.splits)
    variance = (1 / len(scores) + ratio) * scores.var(ddof=1)
    return StudentT(scores.mean(), math.sqrt(variance), len(scores) - 1)


def conservative_z(points: Sequence[PointEstimate]) -> StudentT:
    """Nadeau and Bengio (2003): the variance is that of the same estimate on half the rows.

    The extra splits come half by half, and consecutive halves are disjoint.
    """

    def of_halves(point: PointEstimate) -> Array:
        extra = _extra(point)
        scores = _by_fold(point.measure, extra.sample, extra.design)
        return scores.reshape(-1, 2, len(point.design.splits))

    scores = np.ma.masked_invalid(_contrast(points, of_halves)).mean(axis=2)
    gaps = np.ma.compressed(scores[:, 0] - scores[:, 1])
    if len(gaps) < 2:
        raise Undefined("the metric has no value on most halves of the rows")
    return StudentT(_fold_scores(points).mean(), math.sqrt(np.mean(gaps**2) / 2))


def _row_values(point: PointEstimate, sample: Sample) -> Array:
    """Each row's loss on the metric's own scale: to first order, their mean is the value."""
    measure = point.measure
    assert measure.loss is not None
    losses = measure.loss(sample)
    if measure.family == "root_loss":
        return np.asarray(point.value + (losses - point.value**2) / (2 * point.value or 1))
    return 1 - losses if measure.family == "share" and measure.higher_is_better else losses


def wald(points: Sequence[PointEstimate]) -> StudentT:
    """Bayle, Bayle, Janson and Mackey (2020), with the variance over all the rows."""
    values = _contrast(points, lambda point: _row_values(point, point.sample))
    return StudentT(values.mean(), math.sqrt(values.var() / points[0].design.size()))


def fold_pairs(design: Design) -> list[tuple[int, int]]:
    """The positions of every two splits of one repeat."""
    pairs = combinations(range(len(design.splits)), 2)
    return [(i, j) for i, j in pairs if design.splits[i].repeat == design.splits[j].repeat]


def bates(points: Sequence[PointEstimate]) -> StudentT:
    """The nested cross-validation of Bates, Hastie and Tibshirani (2024).

    Each extra split leaves out one of `fold_pairs`, and tests the first fold, then the second.
    """
    design = points[0].design
    outer = _contrast(points, lambda point: _row_values(point, point.sample))
    inner = _contrast(points, lambda point: _row_values(point, _extra(point).sample))
    sizes = np.array([len(split.test) for split in design.splits])
    k, n = len(sizes) / design.repeats, len(design.rows)
    # For each fold, the cross-validation of the other folds.
    totals = np.zeros(len(sizes))
    for (i, j), part in zip(fold_pairs(design), _extra(points[0]).design.folds, strict=True):
        totals[j] += inner[part][: sizes[i]].sum()
        totals[i] += inner[part][sizes[i] :].sum()
    misses = totals / (n - sizes) - [outer[fold].mean() for fold in design.folds]
    noise = [outer[fold].var(ddof=1) for fold in design.folds] / sizes
    squared_error = (k - 1) / k * np.mean(misses**2 - noise)
    naive = inner.var(ddof=1) / n
    # The paper's factor, which is exact for an error of a + b / rows. The authors' R package
    # raises the fraction to the power 1.5, and so corrects a little less.
    bias = (1 + (k - 2) / k) * (inner.mean() - outer.mean())
    return StudentT(inner.mean() - bias, math.sqrt(np.clip(squared_error, naive, k * naive)))

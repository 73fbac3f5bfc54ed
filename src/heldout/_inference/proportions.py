"""Default confidence intervals for proportions, and for metrics that are bounded like one."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import optimize

from heldout._data.outputs import Outputs
from heldout._inference.design import MAX_INFLATION, NO_VARIANCE, TOLERANCE
from heldout._inference.item_scores import unseen_units_variance
from heldout._inference.point_estimate import Interval, PointEstimate
from heldout._util.types import Array
from heldout.metrics._costs import CostMeasure
from heldout.stats._proportions import critical_value, wilson_bounds

# Three mistakes, with room for rounding.
_FEW_WRONG = 3.001
# The search for an AUC's bounds starts this far inside 0 and 1, where the variance is positive.
_INSIDE = 1e-13
# A proportion, its lower bound and its upper bound.
_Proportion: TypeAlias = tuple[float, float, float]


def _proportion(
    point: PointEstimate, hits: Array, among: Array, inflation: float, *, refitted: bool = True
) -> _Proportion:
    """A proportion and its Wilson bounds, on its own denominator."""
    design = point.design
    part = point.sample.mean(among)
    rate = point.sample.mean(hits & among) / part
    size = design.size(among)
    if design.sums_repeats and 0 < rate < 1:
        return _of_averaged(point, among * (hits - rate) / part, among, rate, inflation)
    if design.clustered or design.weighted:
        # Errors that bunch in some groups, or in the heavy rows, tell less than their number says.
        spread = design.variance if design.clustered else design.row_variance
        variance = spread(among * (hits - rate) / part) if 0 < rate < 1 else 0
        size = min(size, rate * (1 - rate) / variance if variance else design.unit_count(among))
    low, high = wilson_bounds(rate, size / inflation, point.z)
    if refitted and not design.fixed and size > 1:
        # The refitted model has learned from the rows that the folds' models got wrong, and may
        # get none wrong. Wilson's interval rules that out once it has seen a single one.
        if point.measure.higher_is_better and 1 - rate <= _FEW_WRONG / size:
            high = wilson_bounds(min(rate + 1 / size, 1), size / inflation, point.z)[1]
        elif point.measure.name == "error" and rate <= _FEW_WRONG / size:
            low = wilson_bounds(max(rate - 1 / size, 0), size / inflation, point.z)[0]
    return rate, low, high


def _of_averaged(
    point: PointEstimate, influence: Array, among: Array, rate: float, inflation: float
) -> _Proportion:
    """A row's samples or seeds tell more than one does, as far as they disagree."""
    design, binomial = point.design, rate * (1 - rate)
    variance = design.variance(influence)
    if design.clustered and variance <= NO_VARIANCE:
        variance = binomial / design.unit_count(among)
    variance = max(variance, binomial / (design.size(among) * design.times_tested))
    # Rare misses bunch in a few hard units, which a sample tends to lack.
    unseen = unseen_units_variance(design.contributions(influence), min(rate, 1 - rate))
    near, far = (
        wilson_bounds(rate, binomial / own / inflation, point.z)
        for own in (variance, variance + unseen)
    )
    return (rate, near[0], far[1]) if rate < 0.5 else (rate, far[0], near[1])


def _mover(point: PointEstimate, terms: Iterable[tuple[float, _Proportion]]) -> Interval:
    """MOVER, for a sum of proportions times factors: distances to bounds add in squares."""
    below = above = 0.0
    for factor, (rate, low, high) in terms:
        down, up = sorted((factor * (low - rate), factor * (high - rate)))
        below, above = below + down**2, above + up**2
    return Interval(point.value - math.sqrt(below), point.value + math.sqrt(above), "mover")


def wilson(point: PointEstimate) -> Interval:
    """One proportion, or a mean of several."""
    assert point.measure.shares is not None
    inflation = point.variance_inflation
    shares = [_proportion(point, *rows, inflation) for rows in point.measure.shares(point.sample)]
    if len(shares) == 1:
        return Interval(*shares[0][1:], "wilson")
    return _mover(point, [(1 / len(shares), share) for share in shares])


def f1(point: PointEstimate) -> Interval:
    low, high, method, *_ = wilson(point)
    return Interval(2 * low / (1 + low), 2 * high / (1 + high), method)


def ratio(point: PointEstimate) -> Interval:
    """MOVER for a ratio of two proportions (Donner and Zou 2012), which may have no hit."""
    assert point.measure.shares is not None
    (a, a_low, a_high), (b, b_low, b_high) = (
        _proportion(point, *rows, point.variance_inflation, refitted=False)
        for rows in point.measure.shares(point.sample)
    )

    def upper(top: float, top_high: float, bottom: float, bottom_low: float) -> float:
        """The larger ratio r at which the bound on top - r * bottom is zero."""
        square, product = bottom_low * (2 * bottom - bottom_low), top * bottom
        root = math.sqrt(max(product**2 - square * top_high * (2 * top - top_high), 0))
        return (product + root) / square

    low = 1 / upper(b, b_high, a, a_low) if a else 0.0
    return Interval(low, upper(a, a_high, b, b_low), "mover-ratio")


def cost(point: PointEstimate) -> Interval:
    assert isinstance(point.measure, CostMeasure)
    table, sample = point.measure.table, point.sample
    costs, everyone = table.matrix.ravel()[sample.cell], np.ones(len(sample), dtype=bool)
    if table.shares is None:
        strata = [(1.0, everyone, table.matrix.ravel())]
    else:
        strata = [(s, sample.truth == i, table.matrix[i]) for i, s in enumerate(table.shares)]
    # A learned threshold moves the labels much and the cost little, so instability says nothing.
    terms, inflation = [], point.design.variance_inflation
    for factor, among, possible in strata:
        # Cells of equal cost are one proportion. These add up to 1, so the commonest is implied.
        levels = np.unique(possible)
        usual = max(levels, key=lambda cost: sample.mean(among & (costs == cost)))
        terms += [
            (factor * (cost - usual), _proportion(point, costs == cost, among, inflation))
            for cost in levels
        ]
    return _mover(point, terms)


def _shows_variance(proportion: float, variance: float) -> bool:
    return TOLERANCE < proportion < 1 - TOLERANCE and variance > NO_VARIANCE


def bounded(point: PointEstimate) -> Interval:
    """Wilson, at the size that a proportion with this variance would have."""
    design, (least, most) = point.design, point.measure.bounds
    span = most - least
    rate = (point.value - least) / span
    variance = design.variance(point.influence) / span**2
    if _shows_variance(rate, variance):
        size = rate * (1 - rate) / variance
    else:
        sample = point.sample
        present = np.flatnonzero(sample.class_sizes)
        size = min(design.unit_count(sample.truth == code) for code in present) * len(present)
    low, high = wilson_bounds(rate, size / point.variance_inflation, point.z)
    return Interval(least + span * low, least + span * high, "wilson-influence")


def agreement(point: PointEstimate) -> Interval:
    """For MCC and kappa. An empty cell, such as no true positive, shows no variance of its own.

    So the interval also reaches as far as the Wilson bounds of the two classes' recalls take it.
    """
    bounds, sample = bounded(point), point.sample
    _, sizes, _ = sample.margins
    if len(sizes) != 2 or not sizes.all():
        return bounds
    correct, inflation = sample.truth == sample.prediction, point.variance_inflation
    recalls = np.array([_proportion(point, correct, sample.truth == c, inflation) for c in (0, 1)])
    cells = replace(sample, truth=np.array([0, 0, 1, 1]), outputs=Outputs(np.array([0, 1, 1, 0])))

    def reach(end: int) -> float:
        steps = []
        for moved in np.where(np.eye(2), recalls[:, end], recalls[:, 0]):
            weights = np.column_stack([moved, 1 - moved]) * sizes[:, None]
            steps.append(point.measure.value_or_nan(replace(cells, weights=weights.ravel())))
        return math.sqrt(np.nansum((np.array(steps) - point.value) ** 2))

    low, high = min(bounds.low, point.value - reach(1)), max(bounds.high, point.value + reach(2))
    return bounds._replace(low=low, high=high)


def _newcombe_variance(
    point: PointEstimate, size: Callable[[Array], float]
) -> Callable[[float], float]:
    """The variance that an AUC of each value has, were the scores of a usual shape."""
    sample = point.sample
    present = np.flatnonzero(sample.class_sizes)
    # With more than two classes, the AUC is the mean of each one's against the rest.
    sides = (sample.truth == code for code in (present[:1] if len(present) == 2 else present))
    own, rest = np.array([(size(side), size(~side)) for side in sides]).T
    pairs = float(np.mean(1 / (own * rest)))
    rows = float(np.mean(((own + rest) / 2 - 1) / (own * rest)))

    def variance(auc: float) -> float:
        return auc * (1 - auc) * (pairs + rows * ((1 - auc) / (2 - auc) + auc / (1 + auc)))

    return variance


def auc(point: PointEstimate) -> Interval:
    """Newcombe's score interval (2006, method 5), with its variance scaled to that of the data."""
    design, value = point.design, point.value
    observed = design.variance(point.influence)
    if not _shows_variance(value, observed):
        # Constant or perfect scores show no variance, so Newcombe's stands alone.
        variance = _newcombe_variance(point, design.unit_count)
        scale = point.z**2 * (1 if design.fixed else MAX_INFLATION)
        return Interval(*_score_bounds(value, variance, scale), "newcombe")
    variance = _newcombe_variance(point, design.size)
    # Newcombe's counts as one more unit, which matters where a few rows make all the variance.
    prior = max(observed / design.row_variance(point.influence), 1) if design.clustered else 1
    units = design.informative_units(point.influence)
    ratio = (units * observed / variance(value) + prior) / (units + 1)
    z = critical_value(point.level, point.degrees_of_freedom)
    scale = z**2 * point.variance_inflation * ratio
    return Interval(*_score_bounds(value, variance, scale), "newcombe-delong")


def _score_bounds(
    value: float, variance: Callable[[float], float], scale: float
) -> tuple[float, float]:
    def excess(theta: float) -> float:
        return (value - theta) ** 2 - scale * variance(theta)

    def root(end: float) -> float:
        inside = min(max(value, _INSIDE), 1 - _INSIDE)
        bracketed = excess(inside) < 0 < excess(end) and abs(end - value) > TOLERANCE
        return float(optimize.brentq(excess, end, inside)) if bracketed else end

    return root(0.0), root(1.0)


def average_precision(point: PointEstimate) -> Interval:
    """Its variance hangs on a few highly ranked positive rows, which a sample may lack.

    So that of a proportion of the positive rows counts as one more unit, where it is larger.
    """
    design, sample, value = point.design, point.sample, point.value
    observed = design.variance(point.influence)
    if not _shows_variance(value, observed):
        return bounded(point)
    positives = design.size(sample.truth == sample.positive if sample.score.ndim == 1 else None)
    units, binomial = design.informative_units(point.influence), value * (1 - value)
    variance = max(observed, (units * observed + binomial / positives) / (units + 1))
    z = critical_value(point.level, point.degrees_of_freedom)
    size = binomial / variance / point.variance_inflation
    return Interval(*wilson_bounds(value, size, z), "wilson-influence")

"""Default intervals for metrics that are made of shares, or bounded like one."""

import math
from dataclasses import replace

import numpy as np

from heldout._data.outputs import Outputs
from heldout._inference.point_estimate import Interval, PointEstimate
from heldout._util.types import Array
from heldout.metrics._costs import CostMeasure
from heldout.stats._proportions import wilson_bounds

# Three mistakes, with room for rounding.
_FEW_WRONG = 3.001


def _proportion(
    point: PointEstimate, hits: Array, among: Array, variance_inflation: float
) -> tuple[float, float, float]:
    """A share and its Wilson bounds, on its own denominator."""
    design = point.design
    part = point.sample.mean(among)
    rate = point.sample.mean(hits & among) / part
    size = design.size(among)
    if design.clustered or design.weighted:
        # Errors that bunch in some groups, or in the heavy rows, tell less than their number says.
        spread = design.variance if design.clustered else design.row_variance
        variance = spread(among * (hits - rate) / part) if 0 < rate < 1 else 0
        size = min(size, rate * (1 - rate) / variance if variance else design.unit_count(among))
    low, high = wilson_bounds(rate, size / variance_inflation, point.z)
    if not design.fixed and size > 1:
        # The refitted model has learned from the rows that the folds' models got wrong, and may
        # get none wrong. Wilson's interval rules that out once it has seen a single one.
        if point.measure.higher_is_better and 1 - rate <= _FEW_WRONG / size:
            high = wilson_bounds(min(rate + 1 / size, 1), size / variance_inflation, point.z)[1]
        elif point.measure.name == "error" and rate <= _FEW_WRONG / size:
            low = wilson_bounds(max(rate - 1 / size, 0), size / variance_inflation, point.z)[0]
    return rate, low, high


def _mover(
    point: PointEstimate, terms: list[tuple[float, Array, Array]], variance_inflation: float
) -> Interval:
    """For a sum of shares, each (factor, hits, among): the distances to bounds add in squares."""
    below = above = 0.0
    for factor, hits, among in terms:
        rate, low, high = _proportion(point, hits, among, variance_inflation)
        down, up = sorted((factor * (low - rate), factor * (high - rate)))
        below, above = below + down**2, above + up**2
    return Interval(point.value - math.sqrt(below), point.value + math.sqrt(above), "mover")


def wilson(point: PointEstimate) -> Interval:
    """One share, or a mean of several."""
    assert point.measure.shares is not None
    shares = point.measure.shares(point.sample)
    if len(shares) == 1:
        return Interval(*_proportion(point, *shares[0], point.variance_inflation)[1:], "wilson")
    return _mover(point, [(1 / len(shares), *rate) for rate in shares], point.variance_inflation)


def f1(point: PointEstimate) -> Interval:
    low, high, method, _ = wilson(point)
    return Interval(2 * low / (1 + low), 2 * high / (1 + high), method)


def cost(point: PointEstimate) -> Interval:
    assert isinstance(point.measure, CostMeasure)
    table, sample = point.measure.table, point.sample
    costs, everyone = table.matrix.ravel()[sample.cell], np.ones(len(sample), dtype=bool)
    if table.shares is None:
        strata = [(1.0, everyone, table.matrix.ravel())]
    else:
        strata = [(s, sample.truth == i, table.matrix[i]) for i, s in enumerate(table.shares)]
    terms = []
    for factor, among, possible in strata:
        # Cells of equal cost are one share. The shares add up to 1, so the commonest is implied.
        levels = np.unique(possible)
        usual = max(levels, key=lambda cost: sample.mean(among & (costs == cost)))
        terms += [(factor * (cost - usual), costs == cost, among) for cost in levels]
    # A learned threshold moves the calls much and the cost little, so instability says nothing.
    return _mover(point, terms, point.design.variance_inflation)


def bounded(point: PointEstimate) -> Interval:
    """Wilson, at the size that a share with this variance would have."""
    design, (least, most) = point.design, point.measure.bounds
    span = most - least
    rate = (point.value - least) / span
    variance = design.variance(point.influence) / span**2
    if 1e-12 < rate < 1 - 1e-12 and variance > 1e-24:
        size = rate * (1 - rate) / variance
    else:
        sample = point.sample
        present = np.flatnonzero(np.bincount(sample.truth, sample.weights))
        size = min(design.unit_count(sample.truth == code) for code in present) * len(present)
    low, high = wilson_bounds(rate, size / point.variance_inflation, point.z)
    return Interval(least + span * low, least + span * high, "wilson-influence")


def agreement(point: PointEstimate) -> Interval:
    """For MCC and kappa. An empty cell, such as no true positive, shows no variance of its own.

    So the interval also reaches as far as the Wilson bounds of the two classes' recalls take it.
    """
    bounds, sample = bounded(point), point.sample
    sizes = sample.confusion.sum(axis=1)
    if len(sizes) != 2 or not sizes.all():
        return bounds
    right = sample.truth == sample.prediction
    recalls = np.array(
        [
            _proportion(point, right, sample.truth == code, point.variance_inflation)
            for code in (0, 1)
        ]
    )
    cells = replace(sample, truth=np.array([0, 0, 1, 1]), outputs=Outputs(np.array([0, 1, 1, 0])))

    def reach(end: int) -> float:
        steps = []
        for moved in np.where(np.eye(2), recalls[:, end], recalls[:, 0]):
            weights = np.column_stack([moved, 1 - moved]) * sizes[:, None]
            steps.append(point.measure.value_or_nan(replace(cells, weights=weights.ravel())))
        return math.sqrt(np.nansum((np.array(steps) - point.value) ** 2))

    low, high = min(bounds.low, point.value - reach(1)), max(bounds.high, point.value + reach(2))
    return bounds._replace(low=low, high=high)

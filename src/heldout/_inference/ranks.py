"""Default intervals for AUC and average precision."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from heldout._inference import proportions
from heldout._inference.point_estimate import Interval, PointEstimate
from heldout._util.types import Array
from heldout.stats._proportions import critical_value, wilson_bounds

_NO_VARIANCE = 1e-24


def _newcombe_variance(
    point: PointEstimate, size: Callable[[Array], float]
) -> Callable[[float], float]:
    """The variance that an AUC of each value has, were the scores of a usual shape."""
    sample = point.sample
    present = np.flatnonzero(np.bincount(sample.truth, sample.weights))
    # With more than two classes, the AUC is the mean of each one's against the rest.
    sides = [sample.truth == code for code in (present[:1] if len(present) == 2 else present)]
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
    if observed <= _NO_VARIANCE or not 1e-12 < value < 1 - 1e-12:
        # Constant or perfect scores show no variance, so Newcombe's stands alone.
        variance = _newcombe_variance(point, design.unit_count)
        scale = point.z**2 * (1 if design.fixed else 2)
        return Interval(*_score_bounds(value, variance, scale), "newcombe")
    variance = _newcombe_variance(point, design.size)
    # Newcombe's counts as one more unit, which matters where a few rows make all the variance.
    prior = max(observed / design.row_variance(point.influence), 1) if design.clustered else 1
    units = design.informative_units(point.influence)
    ratio = (units * observed / variance(value) + prior) / (units + 1)
    scale = (
        critical_value(point.level, point.degrees_of_freedom) ** 2
        * point.variance_inflation
        * ratio
    )
    return Interval(*_score_bounds(value, variance, scale), "newcombe-delong")


def _score_bounds(
    value: float, variance: Callable[[float], float], scale: float
) -> tuple[float, float]:
    def excess(theta: float) -> float:
        return (value - theta) ** 2 - scale * variance(theta)

    def root(end: float) -> float:
        inside = min(max(value, 1e-13), 1 - 1e-13)
        bracketed = excess(inside) < 0 < excess(end) and abs(end - value) > 1e-12
        return float(optimize.brentq(excess, end, inside)) if bracketed else end

    return root(0.0), root(1.0)


def average_precision(point: PointEstimate) -> Interval:
    """Its variance hangs on a few highly ranked positive rows, which a sample may lack.

    So that of a proportion of the positive rows counts as one more unit, where it is larger.
    """
    design, sample, value = point.design, point.sample, point.value
    observed = design.variance(point.influence)
    if observed <= _NO_VARIANCE or not 1e-12 < value < 1 - 1e-12:
        return proportions.bounded(point)
    positives = design.size(sample.truth == sample.positive if sample.score.ndim == 1 else None)
    units, binomial = design.informative_units(point.influence), value * (1 - value)
    variance = max(observed, (units * observed + binomial / positives) / (units + 1))
    z = critical_value(point.level, point.degrees_of_freedom)
    return Interval(
        *wilson_bounds(value, binomial / variance / point.variance_inflation, z), "wilson-influence"
    )

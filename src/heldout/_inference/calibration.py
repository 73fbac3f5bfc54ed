"""Confidence intervals for the measures of calibration."""

import math
import statistics
from collections.abc import Callable

import numpy as np
from scipy import special

from heldout._inference.design import Design
from heldout._inference.point_estimate import Interval, PointEstimate
from heldout._util.types import Array
from heldout.metrics._calibration import Forecasts
from heldout.stats._proportions import critical_value

# A bin's true gap is taken to be at least its observed one less so many standard errors.
_MARGIN = 2.0
_MIN_DIVISOR = 1e-9


def _variance(design: Design, influence: Array) -> float:
    """Few groups or blocks can by chance seem to vary less than independent rows would."""
    variance = design.variance(influence)
    return max(variance, design.row_variance(influence)) if design.clustered else variance


def _bin_errors(point: PointEstimate, forecasts: Forecasts) -> Array:
    """The standard error of each bin's gap."""
    design, p = point.design, forecasts.predicted
    # A bin without events shows no variance, though its probabilities say that it has some.
    least = np.bincount(forecasts.bin, forecasts.share**2 * p * (1 - p)) * design.times_tested
    residual = forecasts.outcome - p
    seen = [
        design.variance(residual * (forecasts.bin == own) - gap)
        for own, gap in enumerate(forecasts.gaps)
    ]
    return np.asarray(np.sqrt(point.variance_inflation * np.maximum(seen, least)))


def _bias(gaps: Array, errors: Array) -> float:
    """What noise adds to the absolute gaps, were each as small as is plausible."""
    gaps, errors = gaps[errors > 0], errors[errors > 0]
    t = np.maximum(np.abs(gaps) / errors - _MARGIN, 0)
    # The mean of a folded normal distribution, less its centre.
    return float(errors @ (math.sqrt(2 / math.pi) * np.exp(-t * t / 2) - 2 * t * special.ndtr(-t)))


def bias_of_ece(point: PointEstimate) -> float:
    forecasts = Forecasts(point.sample)
    return _bias(forecasts.gaps, _bin_errors(point, forecasts))


def ece(point: PointEstimate) -> Interval:
    """Noise only ever adds to an absolute gap, so the lower bound reaches further by that bias."""
    design, forecasts = point.design, Forecasts(point.sample)
    errors, residual = _bin_errors(point, forecasts), forecasts.outcome - forecasts.predicted
    # The gaps' true signs are unknown: they may be those that were seen, or all alike.
    alike = residual - (forecasts.observed - forecasts.expected)
    variance = max(_variance(design, influence) for influence in (point.influence, alike))
    reach = point.z * math.sqrt(max(point.variance_inflation * variance, float(errors @ errors)))
    unseen = _unseen(point, forecasts)
    low = point.value - _bias(forecasts.gaps, errors) - reach
    return Interval(low, point.value + unseen + math.hypot(reach, unseen), "t-with-bias")


def _unseen(point: PointEstimate, forecasts: Forecasts) -> float:
    """The term of Wilson's interval that keeps it wide where an outcome was hardly seen."""
    design, varies = point.design, np.ptp(forecasts.outcome[forecasts.weight > 0])
    size = design.size() if varies else design.effective_units
    return point.variance_inflation * critical_value(point.level) ** 2 / (2 * size)


def _reach(point: PointEstimate) -> float:
    """Student's t, with fewer degrees of freedom where a few rows carry the variance."""
    design, influence = point.design, point.influence
    units = design.informative_units(influence)
    df = min(design.degrees_of_freedom, 2 * units / max(1 - units / design.units, _MIN_DIVISOR))
    error = math.sqrt(point.variance_inflation * _variance(design, influence))
    return critical_value(point.level, max(df, 1)) * error


def coefficient(point: PointEstimate) -> Interval:
    """Of a logistic regression, with the sandwich variance."""
    reach = _reach(point)
    return Interval(point.value - reach, point.value + reach, "sandwich-t")


def slope(point: PointEstimate) -> Interval:
    """It reaches further towards 1 where the folds trained on fewer rows than the final fit.

    What overfitting adds to the inverse of a slope falls as one over the rows.
    """
    design, bounds = point.design, coefficient(point)
    if design.fixed or design.pooled or point.value <= 0:
        return bounds
    rows = statistics.harmonic_mean([split.distinct_train_size for split in design.splits])
    shift = 1 / (1 + (1 / point.value - 1) * rows / len(design.rows)) - point.value
    # Noise in training multiplies a model's log-odds, and so divides its slope: that errs upward.
    reach = bounds.high - point.value
    high = point.value + reach * (1 + min(reach / point.value, 1))
    return bounds._replace(low=bounds.low + min(shift, 0), high=high + max(shift, 0))


def observed_over_expected(point: PointEstimate) -> Interval:
    """Wilson's interval for the observed proportion, at the variance of the ratio."""
    forecasts = Forecasts(point.sample)
    unseen = _unseen(point, forecasts) / forecasts.expected
    centre = point.value + unseen * (1 - 2 * forecasts.observed)
    variance = point.variance_inflation * _variance(point.design, point.influence)
    reach = math.hypot(point.z * math.sqrt(variance), unseen)
    return Interval(centre - reach, centre + reach, "wilson-influence")


FAMILIES: dict[str, Callable[[PointEstimate], Interval]] = {
    "ece": ece,
    "slope": slope,
    "intercept": coefficient,
    "observed_over_expected": observed_over_expected,
}

"""Default confidence intervals for the mean of a loss, and for the metrics that follow from one."""

import math

from heldout._inference.design import NO_VARIANCE, TOLERANCE
from heldout._inference.point_estimate import Interval, PointEstimate, StudentT
from heldout._util.types import Array
from heldout.metrics._sample import Undefined
from heldout.stats._proportions import critical_value, wilson_bounds

# The variance of the squares of normal errors, over their squared mean.
NORMAL_DISPERSION = 2.0
# Samples of wages that lack the few extreme rows, and so look tame, still pass both of these.
_SKEWED_TARGET, _MIN_EXCESS_KURTOSIS = 0.9, 0.3
# On a skewed target the upper bound reaches so many times as far on the logarithmic scale, though
# this alone takes it to no more than twice the value.
_SKEWED_STRETCH, _MAX_SKEWED_REACH = 2.2, math.log(2)
_SKEWED_R2_STRETCH = 1.4
# Errors count as heavy-tailed once their kurtosis is this many standard errors above the normal's.
_KURTOSIS_ERRORS = 1.5
# Heavy tails stretch the upper bound in proportion to the skewness, by about half at the most.
_STRETCH_PER_SKEWNESS, _MAX_SKEWNESS = 1.5, 0.35
# These keep a quotient, an exponential and the logarithm of 1 - R² finite.
_MIN_DIVISOR, _MAX_EXPONENT, _MIN_UNEXPLAINED = 1e-9, 50, 1e-14
_OF_SQUARED_ERRORS = ("mse", "rmse", "r2", "explained_variance")


def unseen_loss(point: PointEstimate, mean: float, chance_value: float) -> Interval:
    """For a loss that never varied: Wilson's bound on the proportion of new rows where it may.

    Such a row is taken to lose anything from nothing up to a random output's loss more.
    """
    design = point.design
    share = wilson_bounds(0, design.effective_units / design.variance_inflation, point.z)[1]
    if not (reach := max(abs(chance_value - mean), abs(mean))):
        raise Undefined("every row's loss is zero whatever is predicted, so nothing gives a scale")
    return Interval(mean - share * abs(mean), mean + share * reach, "wilson-unseen")


def dispersion(point: PointEstimate, mean: float, influence: Array) -> float:
    return point.sample.mean((influence / mean) ** 2)


def target_skewness(point: PointEstimate) -> float | None:
    """The target's, if it is so skewed that squared errors hang on rows that a sample may lack."""
    sample = point.sample
    if point.measure.name not in _OF_SQUARED_ERRORS:
        return None
    centred = sample.truth - sample.mean(sample.truth)
    squares = (sample.truth - sample.prediction) ** 2
    if not (spread := math.sqrt(sample.mean(centred**2))) or not (mean := sample.mean(squares)):
        return None
    skewness = sample.mean((centred / spread) ** 3)
    # Errors of a normal shape show that the model accounts for the skew.
    chance = max(_KURTOSIS_ERRORS * math.sqrt(24 / point.design.size()), _MIN_EXCESS_KURTOSIS)
    heavy = dispersion(point, mean, squares - mean) > NORMAL_DISPERSION + chance
    return skewness if heavy and abs(skewness) > _SKEWED_TARGET else None


def _tail_stretch(point: PointEstimate, mean: float, influence: Array) -> float:
    """A sample from a heavy tail usually lacks the worst rows, so its upper bound is too low."""
    excess = min(max(dispersion(point, mean, influence) / NORMAL_DISPERSION - 1, 0), 1)
    contributions = point.design.contributions(influence / mean)
    if not excess or not (variance := float(contributions @ contributions)):
        return 1.0
    skewness = float(contributions @ contributions**2) / variance**1.5
    skewness *= math.sqrt(point.design.copies)
    return 1 + _STRETCH_PER_SKEWNESS * excess * min(abs(skewness), _MAX_SKEWNESS)


def _log_t(point: PointEstimate, mean: float, influence: Array) -> Interval:
    """Bounds for a positive mean, with fewer degrees of freedom where the tails are heavy."""
    design, relative = point.design, influence / mean
    kurtosis = point.sample.mean((relative**2 / dispersion(point, mean, influence)) ** 2)
    df = min(design.degrees_of_freedom, 2 * design.size() / max(kurtosis - 1, _MIN_DIVISOR))
    if design.clustered:
        units = design.informative_units(relative)
        df = min(df, 2 * units / max(1 - units / design.units, _MIN_DIVISOR))
    error = math.sqrt(point.variance_inflation * design.variance(relative))
    reach = critical_value(point.level, df) * error
    stretch = _tail_stretch(point, mean, influence) if point.sample.classes is None else 1
    up = reach * stretch
    if target_skewness(point) is not None:
        up = max(up, min(reach * _SKEWED_STRETCH, _MAX_SKEWED_REACH))
        # An extreme row moves R² either way, since it counts in the target's variance too.
        reach *= _SKEWED_R2_STRETCH if point.measure.family == "r2" else 1
    return Interval(mean * math.exp(-reach), mean * math.exp(min(up, _MAX_EXPONENT)), "log-t")


def _varies(point: PointEstimate, mean: float, influence: Array) -> bool:
    return mean > 0 and point.design.variance(influence / mean) > NO_VARIANCE


def loss(point: PointEstimate) -> Interval:
    assert point.measure.loss is not None
    design, losses = point.design, point.measure.loss(point.sample)
    if losses.min() >= 0 and _varies(point, point.value, point.influence):
        return _log_t(point, point.value, point.influence)
    error = math.sqrt(point.variance_inflation * design.variance(point.influence))
    if error <= TOLERANCE * abs(point.value):
        return unseen_loss(point, point.value, point.chance_value)
    return StudentT(point.value, error, design.degrees_of_freedom).bounds(point.level, "t")


def relative(point: PointEstimate) -> Interval:
    """For a ratio of two means that cannot be negative."""
    if _varies(point, point.value, point.influence):
        return _log_t(point, point.value, point.influence)
    return unseen_loss(point, point.value, point.chance_value)


def root_loss(point: PointEstimate) -> Interval:
    mean, influence = point.value**2, 2 * point.value * point.influence
    if _varies(point, mean, influence):
        found = _log_t(point, mean, influence)
    else:
        found = unseen_loss(point, mean, point.chance_value**2)
    return found._replace(low=math.sqrt(found.low), high=math.sqrt(found.high))


def r2(point: PointEstimate) -> Interval:
    """By way of 1 - R², a ratio of two mean squares."""
    ratio = 1 - point.value
    varies = ratio > _MIN_UNEXPLAINED and _varies(point, ratio, point.influence)
    found = _log_t(point, ratio, point.influence) if varies else unseen_loss(point, ratio, 1)
    return found._replace(low=1 - found.high, high=1 - found.low)

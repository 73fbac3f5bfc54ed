"""The gap between the folds' models and the delivered one, which has learned from more rows."""

import math

import numpy as np

from heldout._inference.design import Design
from heldout._inference.point_estimate import Interval, PointEstimate
from heldout._inference.values import value_of
from heldout.metrics._sample import Undefined

# The part of an interval's reach that the factor `c` already sets aside for this gap.
_ALLOWED_GAIN = 0.25
# The gap is itself an estimate.
_GAIN_MARGIN = 1.3
# A steeper slope means that the smaller fits broke down, not that the curve goes on like this.
_MAX_SLOPE = 4.0
_EXTRAPOLATION_REMARK = (
    "more rows still help the model, so the interval reaches further on the good side"
)


def log_size_ratio(design: Design) -> float:
    """The logarithm of the delivered model's training rows over the folds'."""
    sizes = np.array([split.distinct_train_size for split in design.splits])
    return float(np.mean(np.log(len(design.rows) / sizes)))


def shortfall(point: PointEstimate, value: float) -> float | None:
    """How far a value is from perfect, if that is known."""
    measure = point.measure
    best = measure.bounds[measure.higher_is_better]
    if math.isfinite(best):
        return abs(value - best)
    is_loss = measure.loss is not None and not measure.higher_is_better
    return value if is_loss and value >= 0 else None


def _expected_gain(point: PointEstimate) -> float:
    """What the remaining rows would gain, if the shortfall goes on falling as a power of them.

    The extra splits are the plan's first ones, with fewer training rows.
    """
    assert point.extra is not None
    measure, smaller = point.measure, point.extra.design
    same = Design(point.design.rows, point.design.splits[: len(smaller.splits)])
    try:
        after = value_of(measure, point.sample.take(slice(len(smaller.row))), same).value
        before = value_of(measure, point.extra.sample, smaller).value
    except Undefined:
        return 0.0
    step, ahead = log_size_ratio(smaller) - log_size_ratio(same), log_size_ratio(point.design)
    if measure.sign * (after - before) <= 0 or step <= 0:
        return 0.0
    then, now, left = (shortfall(point, value) for value in (before, after, point.value))
    if then is None or now is None or left is None:
        return abs(after - before) * ahead / step
    slope = min(math.log(then / now) / step, _MAX_SLOPE) if now else _MAX_SLOPE
    return left * (1 - math.exp(-slope * ahead))


def allow_for_more_rows(point: PointEstimate, bounds: Interval) -> Interval:
    """Only the good end moves: more rows are not taken to harm, nor to be sure to help."""
    if point.extra is None or not point.extra.smaller:
        return bounds
    higher = point.measure.higher_is_better
    reach = abs((bounds.high if higher else bounds.low) - point.value)
    further = _GAIN_MARGIN * _expected_gain(point) - _ALLOWED_GAIN * reach
    if further <= 0:
        return bounds
    low, high = bounds.low - further * (not higher), bounds.high + further * higher
    return Interval(
        low, high, f"{bounds.method}+slope", _EXTRAPOLATION_REMARK if further > reach / 2 else None
    )

"""The default confidence interval: the metric's own, widened for the model fitted on all rows."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from heldout._inference import calibration, means, proportions, row_costs
from heldout._inference.design import MIN_ORIGINS, TOLERANCE, Design
from heldout._inference.extremes import largest_error
from heldout._inference.point_estimate import Interval, PointEstimate
from heldout._inference.refit import ALLOWED_SHIFT
from heldout._inference.values import bootstrap_values, value_of
from heldout.metrics._sample import Undefined
from heldout.stats._proportions import critical_value

# An interval that refitting widens by this factor says so.
_MUCH_WIDER = 1.5
_REFIT_REMARK = "the model fitted on {} differs from the folds' models, so the interval is wider"
# The part of a half-width that the variance inflation already allows for the gain from more rows.
_ALLOWED_GAIN = 0.25
# That gain is itself an estimate.
GAIN_MARGIN = 1.3
# Training sets that differ by less than this factor show too little of a learning curve.
_MIN_GROWTH = 2
# A steeper learning curve means that the smaller fits broke down, not that it goes on like this.
_MAX_SLOPE = 4.0
_GAIN_REMARK = "more rows still help the model, so the interval reaches further on the good side"


def bootstrap(point: PointEstimate) -> Interval:
    """Percentiles about the value, widened for overlapping training sets and for few units."""
    draws = bootstrap_values(point.bootstrap_draws)[:, 0]
    low, middle, high = np.quantile(draws, [(1 - point.level) / 2, 0.5, (1 + point.level) / 2])
    if high - low <= TOLERANCE * abs(middle):
        return _without_spread(point)
    widen = math.sqrt(point.design.variance_inflation) * point.z / critical_value(point.level)
    low, high = point.value - widen * (middle - low), point.value + widen * (high - middle)
    return Interval(low, high, "bootstrap")


def _without_spread(point: PointEstimate) -> Interval:
    """Every draw agrees, as when no row is wrong. New rows need not."""
    if point.measure.family != "bootstrap":
        return _for_folds(point)
    sign = -point.measure.sign
    found = means.unseen_loss(point, sign * point.value, sign * point.chance_value)
    low, high = sorted((sign * found.low, sign * found.high))
    return Interval(low, high, found.method)


def _extreme(point: PointEstimate) -> Interval:
    resampled = replace(point, measure=replace(point.measure, family="bootstrap"))
    return largest_error(point) or bootstrap(resampled)


_FAMILIES: dict[str, Callable[[PointEstimate], Interval]] = {
    "share": proportions.wilson,
    "f1": proportions.f1,
    "ratio": proportions.ratio,
    "cost": proportions.cost,
    "row_cost": row_costs.interval,
    "bounded": proportions.bounded,
    "agreement": proportions.agreement,
    "loss": means.loss,
    "relative": means.relative,
    "root_loss": means.root_loss,
    "r2": means.r2,
    "auc": proportions.auc,
    "average_precision": proportions.average_precision,
    "extreme": _extreme,
    "bootstrap": bootstrap,
    **calibration.FAMILIES,
}


def _for_folds(point: PointEstimate) -> Interval:
    """For models trained on as many rows as those that made the predictions."""
    return _FAMILIES[point.measure.family](point)


def _allow_for_refit(point: PointEstimate, bounds: Interval) -> Interval:
    """Reach over the interval of every value that the model refitted on all the rows may have."""
    low, high, about = bounds.low, bounds.high, {point.sample: (point.value, bounds)}
    for refit in point.refit_values:
        if refit.sample not in about and point.measure.family != "bootstrap":
            moved = replace(point, sample=refit.sample, value=refit.value)
            about[refit.sample] = refit.value, _for_folds(moved)
        value, own = about.get(refit.sample, about[point.sample])
        below, above = ALLOWED_SHIFT * (own.low - value), ALLOWED_SHIFT * (own.high - value)
        step, shift = refit.value - value, refit.shift - float(np.clip(refit.shift, below, above))
        low = min(low, own.low + step + min(shift, 0))
        high = max(high, own.high + step + max(shift, 0))
    if spread := point.z * math.sqrt(point.variance_between_fits):
        low = point.value - math.hypot(point.value - low, spread)
        high = point.value + math.hypot(high - point.value, spread)
    much_wider = high - low > _MUCH_WIDER * (bounds.high - bounds.low)
    if unseen := point.z * math.sqrt(point.unseen_variance):
        high = point.value + math.hypot(high - point.value, unseen)
    remark = _REFIT_REMARK.format(point.design.final_rows_words) if much_wider else bounds.remark
    return Interval(low, high, bounds.method, remark)


def default(point: PointEstimate) -> Interval:
    return _allow_for_more_rows(point, _allow_for_refit(point, _for_folds(point)))


def log_size_ratio(design: Design) -> float:
    """The logarithm of the delivered model's training rows over the folds'."""
    sizes = np.array([split.distinct_train_size for split in design.splits])
    return float(np.mean(np.log(design.final_size / sizes)))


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


def gain_over_splits(point: PointEstimate) -> float:
    """The gain from more rows that a panel's splits show, by a line in one over their sizes.

    Many series make the interval narrow, while the first splits have only days to learn each from.
    """
    design, refit = point.design, point.refit
    if design.rows.series is None or design.rows.time is None or point.measure.influence is None:
        return 0.0
    if refit is None or refit.constant or design.fixed or len(design.splits) < MIN_ORIGINS:
        return 0.0
    if not np.ptp(design.rows.series.codes[design.row]):
        return 0.0  # In one series, the line would be mostly noise.
    sizes = np.array([split.distinct_train_size for split in (design.part_of or design).splits])
    if len(sizes) != len(design.splits) or sizes.max() < _MIN_GROWTH * sizes.min():
        return 0.0
    lack = (1 / sizes - 1 / design.final_size)[design.fold]
    mean = np.average(lack, weights=design.weight)
    centred = design.weight * (lack - mean)
    if not (spread := centred @ (lack - mean)):
        return 0.0
    return float(-point.measure.sign * mean * (centred @ point.influence) / spread)


def _allow_for_more_rows(point: PointEstimate, bounds: Interval) -> Interval:
    """Only the good end moves: more rows are not taken to harm, nor to be sure to help."""
    smaller = point.extra is not None and point.extra.smaller
    gain = _expected_gain(point) if smaller else gain_over_splits(point)
    higher = point.measure.higher_is_better
    reach = abs((bounds.high if higher else bounds.low) - point.value)
    further = GAIN_MARGIN * gain - _ALLOWED_GAIN * reach
    if gain <= 0 or further <= 0:
        return bounds
    low, high = bounds.low - further * (not higher), bounds.high + further * higher
    remark = _GAIN_REMARK if further > reach / 2 else None
    return Interval(low, high, bounds.method + "+slope" * smaller, remark)

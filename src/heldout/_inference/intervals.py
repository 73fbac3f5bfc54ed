"""The default interval of each family of metrics."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from heldout._inference import means, proportions, ranks
from heldout._inference.extrapolation import allow_for_more_rows
from heldout._inference.point_estimate import Interval, PointEstimate
from heldout._inference.refit import ALLOWED_SHIFT
from heldout._inference.values import bootstrap_values
from heldout.stats._proportions import critical_value

_MUCH_WIDER = 1.5
_REMARK = (
    "the model fitted on all the rows differs from the folds' models, so the interval is wider"
)


def bootstrap(point: PointEstimate) -> Interval:
    """Percentiles about the value, widened for overlap and for few units."""
    draws = bootstrap_values(point.measure, [point.sample], point.design)[:, 0]
    low, middle, high = np.quantile(draws, [(1 - point.level) / 2, 0.5, (1 + point.level) / 2])
    if high - low <= 1e-12 * abs(middle):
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


_FAMILIES: dict[str, Callable[[PointEstimate], Interval]] = {
    "share": proportions.wilson,
    "f1": proportions.f1,
    "cost": proportions.cost,
    "bounded": proportions.bounded,
    "agreement": proportions.agreement,
    "loss": means.loss,
    "root_loss": means.root_loss,
    "r2": means.r2,
    "auc": ranks.auc,
    "average_precision": ranks.average_precision,
    "bootstrap": bootstrap,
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
        allowed = np.clip(
            refit.shift, ALLOWED_SHIFT * (own.low - value), ALLOWED_SHIFT * (own.high - value)
        )
        step, shift = refit.value - value, refit.shift - float(allowed)
        low = min(low, own.low + step + min(shift, 0))
        high = max(high, own.high + step + max(shift, 0))
    if spread := point.z * math.sqrt(point.variance_between_fits):
        low = point.value - math.hypot(point.value - low, spread)
        high = point.value + math.hypot(high - point.value, spread)
    much_wider = high - low > _MUCH_WIDER * (bounds.high - bounds.low)
    if unseen := point.z * math.sqrt(point.unseen_variance):
        high = point.value + math.hypot(high - point.value, unseen)
    return Interval(low, high, bounds.method, _REMARK if much_wider else bounds.remark)


def default(point: PointEstimate) -> Interval:
    return allow_for_more_rows(point, _allow_for_refit(point, _for_folds(point)))

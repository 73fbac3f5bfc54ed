"""The default interval of each family of metrics."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from heldout._inference import means, proportions, ranks
from heldout._inference.extrapolation import allow_for_gap
from heldout._inference.point_estimate import Bounds, Case
from heldout._inference.refit import ALLOWED
from heldout._inference.values import bootstrap_values
from heldout.stats._proportions import critical_value

_MUCH_WIDER = 1.5
_REMARK = (
    "the model fitted on all the rows differs from the folds' models, so the interval is wider"
)


def bootstrap(case: Case) -> Bounds:
    """Percentiles about the value, widened for overlap and for few units."""
    draws = bootstrap_values(case.measure, [case.sample], case.design)[:, 0]
    low, middle, high = np.quantile(draws, [(1 - case.level) / 2, 0.5, (1 + case.level) / 2])
    if high - low <= 1e-12 * abs(middle):
        return _without_spread(case)
    widen = math.sqrt(case.design.variance_inflation) * case.z / critical_value(case.level)
    low, high = case.value - widen * (middle - low), case.value + widen * (high - middle)
    return Bounds(low, high, "bootstrap")


def _without_spread(case: Case) -> Bounds:
    """Every draw agrees, as when no row is wrong. New rows need not."""
    if case.measure.family != "bootstrap":
        return _for_folds(case)
    sign = -case.measure.sign
    found = means.unseen(case, sign * case.value, sign * case.unskilled)
    low, high = sorted((sign * found.low, sign * found.high))
    return Bounds(low, high, found.method)


_FAMILIES: dict[str, Callable[[Case], Bounds]] = {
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


def _for_folds(case: Case) -> Bounds:
    """For models trained on as many rows as those that made the predictions."""
    return _FAMILIES[case.measure.family](case)


def _allow_for_refit(case: Case, bounds: Bounds) -> Bounds:
    """Reach over the interval of every value that the model refitted on all the rows may have."""
    low, high, about = bounds.low, bounds.high, {case.sample: (case.value, bounds)}
    for centre in case.centres:
        if centre.sample not in about and case.measure.family != "bootstrap":
            moved = replace(case, sample=centre.sample, value=centre.value)
            about[centre.sample] = centre.value, _for_folds(moved)
        value, own = about.get(centre.sample, about[case.sample])
        allowed = np.clip(centre.shift, ALLOWED * (own.low - value), ALLOWED * (own.high - value))
        step, shift = centre.value - value, centre.shift - float(allowed)
        low = min(low, own.low + step + min(shift, 0))
        high = max(high, own.high + step + max(shift, 0))
    if spread := case.z * math.sqrt(case.variance_between_fits):
        low = case.value - math.hypot(case.value - low, spread)
        high = case.value + math.hypot(high - case.value, spread)
    much_wider = high - low > _MUCH_WIDER * (bounds.high - bounds.low)
    if unseen := case.z * math.sqrt(case.unseen_variance):
        high = case.value + math.hypot(high - case.value, unseen)
    return Bounds(low, high, bounds.method, _REMARK if much_wider else bounds.remark)


def default(case: Case) -> Bounds:
    return allow_for_gap(case, _allow_for_refit(case, _for_folds(case)))

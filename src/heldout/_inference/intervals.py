"""The default interval of each family of metrics."""

import math
from collections.abc import Callable

import numpy as np

from heldout._inference import means, ranks, shares
from heldout._inference.bootstrap import bootstrap_values
from heldout._inference.case import Bounds, Case
from heldout._inference.gap import allow_for_gap
from heldout.stats._proportions import critical_value


def bootstrap(case: Case) -> Bounds:
    """Percentiles about the value, widened for overlap and for few units."""
    draws = bootstrap_values(case.measure, [case.sample], case.design)[:, 0]
    low, middle, high = np.quantile(draws, [(1 - case.level) / 2, 0.5, (1 + case.level) / 2])
    if high - low <= 1e-12 * abs(middle):
        return _without_spread(case)
    widen = math.sqrt(case.design.overlap) * case.z / critical_value(case.level)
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
    "share": shares.wilson,
    "f1": shares.f1,
    "cost": shares.cost,
    "bounded": shares.bounded,
    "loss": means.loss,
    "root_loss": means.root_loss,
    "r2": means.r2,
    "auc": ranks.auc,
    "bootstrap": bootstrap,
}


def _for_folds(case: Case) -> Bounds:
    """For models trained on as many rows as those that made the predictions."""
    if case.measure.by_fold and case.measure.family == "bounded":
        return ranks.average_precision(case)
    return _FAMILIES[case.measure.family](case)


def default(case: Case) -> Bounds:
    return allow_for_gap(case, _for_folds(case))

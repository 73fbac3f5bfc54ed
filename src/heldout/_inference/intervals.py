"""The default interval of each family of metrics."""

import math
from collections.abc import Callable

import numpy as np
from scipy import optimize

from heldout._core.types import Array
from heldout._inference.bootstrap import bootstrap_values
from heldout._inference.case import Bounds, Case
from heldout.metrics._costs import CostMeasure
from heldout.stats._proportions import critical_value, wilson_bounds


def _share(case: Case, hits: Array, among: Array) -> tuple[float, float, float]:
    """A share and its Wilson bounds, on its own denominator."""
    design = case.design
    part = case.sample.mean(among)
    share = case.sample.mean(hits & among) / part
    size = design.size(among)
    if design.clustered:
        variance = design.variance(among * (hits - share) / part)
        informative = 0 < share < 1 and variance > 0
        size = min(
            size, share * (1 - share) / variance if informative else design.unit_count(among)
        )
    return share, *wilson_bounds(share, size / design.overlap, case.z)


def _sum_of_shares(case: Case, terms: list[tuple[float, Array, Array]]) -> tuple[float, float]:
    """MOVER: the distances to the bounds of each (factor, hits, among) add in squares."""
    below = above = 0.0
    for factor, hits, among in terms:
        share, low, high = _share(case, hits, among)
        down, up = sorted((factor * (low - share), factor * (high - share)))
        below, above = below + down**2, above + up**2
    return case.value - math.sqrt(below), case.value + math.sqrt(above)


def _shares(case: Case) -> tuple[float, float, str]:
    assert case.measure.shares is not None
    shares = case.measure.shares(case.sample)
    if len(shares) == 1:
        return *_share(case, *shares[0])[1:], "wilson"
    return *_sum_of_shares(case, [(1 / len(shares), *share) for share in shares]), "mover"


def _f1(case: Case) -> tuple[float, float, str]:
    low, high, method = _shares(case)
    return 2 * low / (1 + low), 2 * high / (1 + high), method


def _cost(case: Case) -> tuple[float, float, str]:
    assert isinstance(case.measure, CostMeasure)
    table, sample = case.measure.table, case.sample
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
    return *_sum_of_shares(case, terms), "mover"


def _log_t(case: Case, mean: float, influence: Array) -> tuple[float, float]:
    """Bounds for a positive mean, with fewer degrees of freedom where the tails are heavy."""
    design = case.design
    second = case.sample.mean(influence**2)
    if not mean or not second:
        return mean, mean
    kurtosis = case.sample.mean((influence**2 / second) ** 2)
    df = min(design.degrees_of_freedom, 2 * design.size() / max(kurtosis - 1, 1e-9))
    error = math.sqrt(design.overlap * design.variance(influence))
    factor = math.exp(min(critical_value(case.level, df) * error / mean, 50))
    return mean / factor, mean * factor


def _loss(case: Case) -> tuple[float, float, str]:
    assert case.measure.loss is not None
    losses = case.measure.loss(case.sample)
    if losses.min() >= 0:
        return *_log_t(case, case.value, losses - case.value), "log-t"
    design = case.design
    error = math.sqrt(design.overlap * design.variance(losses - case.value))
    half = critical_value(case.level, design.degrees_of_freedom) * error
    return case.value - half, case.value + half, "t"


def _root_loss(case: Case) -> tuple[float, float, str]:
    low, high = _log_t(case, case.value**2, 2 * case.value * case.influence)
    return math.sqrt(low), math.sqrt(high), "log-t"


def _r2(case: Case) -> tuple[float, float, str]:
    low, high = _log_t(case, 1 - case.value, case.influence)
    return 1 - high, 1 - low, "log-t"


def _bounded(case: Case) -> tuple[float, float, str]:
    """Wilson, at the size that a share with this variance would have."""
    design, (least, most) = case.design, case.measure.bounds
    span = most - least
    share = (case.value - least) / span
    variance = design.variance(case.influence) / span**2
    if 1e-12 < share < 1 - 1e-12 and variance > 1e-24:
        size = share * (1 - share) / variance
    else:
        sample = case.sample
        present = np.flatnonzero(np.bincount(sample.truth, sample.weights))
        size = min(design.unit_count(sample.truth == code) for code in present) * len(present)
    low, high = wilson_bounds(share, size / design.overlap, case.z)
    return least + span * low, least + span * high, "wilson-influence"


def _auc(case: Case) -> tuple[float, float, str]:
    """Newcombe's score interval (2006, method 5), widened for overlap and for units."""
    if case.sample.score.ndim == 2:
        return _bounded(case)
    design, auc = case.design, case.value
    positive = case.sample.truth == case.sample.positive
    sizes, inflation = (design.size(positive), design.size(~positive)), 1.0 if design.fixed else 2.0
    if design.clustered:
        influence = case.influence
        if (by_row := design.variance(influence, by_unit=False)) > 1e-24:
            inflation *= max(design.variance(influence) / by_row, 1)
        else:
            sizes = design.unit_count(positive), design.unit_count(~positive)
    scale = inflation * case.z**2 / (sizes[0] * sizes[1])

    def excess(theta: float) -> float:
        shape = (1 - theta) / (2 - theta) + theta / (1 + theta)
        return (auc - theta) ** 2 - scale * theta * (1 - theta) * (1 + (sum(sizes) / 2 - 1) * shape)

    inside = min(max(auc, 1e-13), 1 - 1e-13)
    low = optimize.brentq(excess, 0, inside) if auc > 1e-12 else 0.0
    high = optimize.brentq(excess, inside, 1) if auc < 1 - 1e-12 else 1.0
    return low, high, "newcombe"


def _bootstrap(case: Case) -> tuple[float, float, str]:
    draws = bootstrap_values(case.measure, [case.sample], case.design)[:, 0]
    low, middle, high = np.quantile(draws, [(1 - case.level) / 2, 0.5, (1 + case.level) / 2])
    widen = math.sqrt(case.design.overlap) * case.z / critical_value(case.level)
    return case.value - widen * (middle - low), case.value + widen * (high - middle), "bootstrap"


DEFAULTS: dict[str, Callable[[Case], tuple[float, float, str]]] = {
    "share": _shares,
    "f1": _f1,
    "cost": _cost,
    "loss": _loss,
    "root_loss": _root_loss,
    "r2": _r2,
    "bounded": _bounded,
    "auc": _auc,
    "bootstrap": _bootstrap,
}


def default(case: Case) -> Bounds:
    return Bounds(*DEFAULTS[case.measure.family](case))


def wilson(case: Case) -> Bounds:
    return Bounds(*_shares(case))


def bootstrap(case: Case) -> Bounds:
    return Bounds(*_bootstrap(case))

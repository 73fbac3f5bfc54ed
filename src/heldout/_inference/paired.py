"""The default test of one model against another on the same rows."""

import math
from dataclasses import replace

import numpy as np

from heldout._inference import intervals
from heldout._inference.bootstrap import bootstrap_values
from heldout._inference.case import Case, Spread, Test
from heldout.stats._proportions import critical_value

# A standard error this small beside its difference is rounding.
_NO_SPREAD = 1e-9


def default(a: Case, b: Case) -> Test:
    """A paired t on the differences of the rows' influence values."""
    if a.measure.influence is None:
        return bootstrap(a, b)
    design = a.design
    variance = design.variance(a.influence - b.influence)
    if variance > (_NO_SPREAD * (a.value - b.value)) ** 2 and not design.fixed:
        # Nearly identical models differ mostly by what they made of their training rows, which
        # the test rows do not show. Two more fitted parameters are worth about this much.
        own = min(design.variance(a.influence), design.variance(b.influence))
        variance = max(variance, 2 * own / design.effective_units)
    return _t_test(a, b, a.overlap_against(b) * variance, "paired-t")


def bootstrap(a: Case, b: Case) -> Test:
    draws = bootstrap_values(a.measure, [a.sample, b.sample], a.design)
    variance = float(np.var(draws[:, 0] - draws[:, 1], ddof=1))
    return _t_test(a, b, a.design.overlap * variance, "paired-bootstrap")


def _t_test(a: Case, b: Case, variance: float, method: str) -> Test:
    difference, error, df = a.value - b.value, math.sqrt(variance), a.degrees_of_freedom
    if error < _NO_SPREAD * abs(difference):
        # The same difference in every unit is no proof that it is the same in all new ones.
        error, method = _unpaired_reach(a, b) / critical_value(a.level, df), "unpaired"
    return Spread(difference, error, df).test(a.level, method)


def _unpaired_reach(a: Case, b: Case) -> float:
    """How far the two models' own intervals reach towards each other, added in squares."""
    lower, upper = sorted((replace(a, extra=None), replace(b, extra=None)), key=lambda c: c.value)
    up, down = intervals.default(lower).high, intervals.default(upper).low
    return math.hypot(up - lower.value, upper.value - down)

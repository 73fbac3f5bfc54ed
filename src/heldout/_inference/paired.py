"""The default test of one model against another on the same rows."""

import math
from dataclasses import replace

import numpy as np

from heldout._inference import calibration, intervals, over_seeds, row_costs
from heldout._inference.point_estimate import Interval, PointEstimate, StudentT
from heldout._inference.refit import ALLOWED_SHIFT
from heldout._inference.seeds import Uncertainty
from heldout._inference.values import bootstrap_values
from heldout.stats._proportions import critical_value

# A standard error this small beside its difference is rounding.
_NO_SPREAD = 1e-9
# Not the level's own, since a p-value must not depend on the level.
_USUAL_Z = 2.0


def default(a: PointEstimate, b: PointEstimate) -> Interval:
    """A paired t on the rows' influence values, about the models refitted on all the rows."""
    if a.measure.influence is None:
        distribution, method = _distribution(a, b, _bootstrap_variance(a, b), "paired-bootstrap")
    else:
        distribution, method = _distribution(a, b, _influence_variance(a, b), "paired-t")
    if not distribution.error and _same_scores(a, b):
        return _test(a, b, distribution, method)
    further = sum(point.variance_between_fits + point.unseen_variance for point in (a, b))
    error = math.sqrt(distribution.error**2 + further + row_costs.unseen_variance(a, b))
    # The interval reaches over every difference that the refitted models may have, and the p-value
    # is that of the one nearest to 0.
    differences = [x - y for x in _refitted(a) for y in _refitted(b)]
    allowed = ALLOWED_SHIFT * _USUAL_Z * distribution.error
    least = min(min(differences) + allowed, distribution.centre)
    most = max(max(differences) - allowed, distribution.centre)
    low, high, nearest = (
        _test(a, b, StudentT(centre, error, distribution.df), method)
        for centre in (least, most, min(max(least, 0), most))
    )
    return nearest._replace(low=low.low, high=high.high)


def _test(a: PointEstimate, b: PointEstimate, of_units: StudentT, method: str) -> Interval:
    if not (seeds := over_seeds.of_pair(a, b)).between:
        return of_units.test(a.level, method)
    uncertainty = Uncertainty(of_units.error**2, of_units.df, a.design.units, seeds)
    return uncertainty.test(of_units.centre, a.level, method)


def _same_scores(a: PointEstimate, b: PointEstimate) -> bool:
    """Learners that agree so far are one learner, and will agree when they are refitted."""
    first, second = a.sample.outputs.score, b.sample.outputs.score
    return first is second if first is None or second is None else np.array_equal(first, second)


def _refitted(point: PointEstimate) -> list[float]:
    values = [refit.value + refit.shift for refit in point.refit_values] or [point.value]
    if (gain := intervals.gain_over_splits(point)) > 0:
        values.append(point.value + point.measure.sign * intervals.GAIN_MARGIN * gain)
    if point.measure.family == "ece":
        # Two models' biases differ, as a constant has one bin where another model has ten.
        values.append(min(values) - calibration.bias_of_ece(point))
    return values


def _influence_variance(a: PointEstimate, b: PointEstimate) -> float:
    design = a.design
    # Where their seeds differ, either model's design could hold the differences.
    variance = max(
        x.design.variance(x.influence - x.design.aligned(y.influence, y.design))
        for x, y in ([(a, b)] if design is b.design else [(a, b), (b, a)])
    )
    if variance > (_NO_SPREAD * (a.value - b.value)) ** 2 and not design.fixed:
        # Nearly identical models differ mostly by what they made of their training rows, which
        # the test rows do not show. Two more fitted parameters are worth about this much.
        own = min(design.variance(a.influence), b.design.variance(b.influence))
        variance = max(variance, 2 * own / design.effective_units)
    return a.inflation_against(b) * variance


def bootstrap(a: PointEstimate, b: PointEstimate) -> Interval:
    distribution, method = _distribution(a, b, _bootstrap_variance(a, b), "paired-bootstrap")
    return _test(a, b, distribution, method)


def _bootstrap_variance(a: PointEstimate, b: PointEstimate) -> float:
    each = [point.bootstrap_draws for point in (a, b)]
    if a.design.seeds:
        # The two models may have different seeds, so each is averaged over its own.
        each = [np.ma.masked_invalid(own).mean(axis=1).filled(np.nan)[:, None] for own in each]
    draws = bootstrap_values(*each)
    return a.design.variance_inflation * float(np.var(draws[:, 0] - draws[:, 1], ddof=1))


def _distribution(
    a: PointEstimate, b: PointEstimate, variance: float, method: str
) -> tuple[StudentT, str]:
    difference, error, df = a.value - b.value, math.sqrt(variance), a.degrees_of_freedom
    if error < _NO_SPREAD * abs(difference):
        # The same difference in every unit is no proof that it is the same in all new ones.
        error, method = _unpaired_reach(a, b) / critical_value(a.level, df), "unpaired"
    return StudentT(difference, error, df), method


def _unpaired_reach(a: PointEstimate, b: PointEstimate) -> float:
    """How far the two models' own intervals reach towards each other, added in squares."""
    plain = (replace(point, extra=None, refit=None) for point in (a, b))
    lower, upper = sorted(plain, key=lambda point: point.value)
    up, down = intervals.default(lower).high, intervals.default(upper).low
    return math.hypot(up - lower.value, upper.value - down)

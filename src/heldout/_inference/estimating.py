"""The two questions that every result asks: how good is it, and which is better?"""

import math
from collections.abc import Sequence
from dataclasses import replace

from heldout._inference import over_seeds
from heldout._inference.design import Design
from heldout._inference.methods import DEFAULT, METHODS, check_method, method_name
from heldout._inference.point_estimate import ExtraPredictions, PointEstimate
from heldout._inference.refit import Refit
from heldout._inference.values import value_of
from heldout.metrics._confusion import MCC_OR_ZERO
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined
from heldout.stats import Comparison, Estimate, holm

__all__ = ["DEFAULT", "Points", "check_method", "compare", "estimate", "method_name", "with_holm"]


class Points:
    """Keeps point estimates, so that a model's influence values serve every pair that it is in."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], PointEstimate] = {}

    def get(
        self,
        measure: Measure,
        sample: Sample,
        design: Design,
        level: float,
        extra: ExtraPredictions | None,
        refit: Refit | None,
    ) -> PointEstimate:
        """Raises `Undefined` if the sample has no value."""
        if (key := (measure, sample, design, level, extra, refit)) not in self._known:
            found = value_of(measure, sample, design)
            self._known[key] = PointEstimate(
                measure, sample, design, found.value, level, extra, refit, found.remark
            )
        return self._known[key]


def _check_units(design: Design) -> None:
    if design.units < 2:
        raise Undefined(f"one {design.unit_name} is too few for a confidence interval")


def _for_constants(measure: Measure, *refits: Refit | None) -> Measure:
    constant = any(refit and refit.constant for refit in refits)
    return MCC_OR_ZERO if constant and measure.name == MCC_OR_ZERO.name else measure


def estimate(
    measure: Measure,
    sample: Sample,
    design: Design,
    level: float,
    method: str = DEFAULT,
    extra: ExtraPredictions | None = None,
    refit: Refit | None = None,
    points: Points | None = None,
) -> Estimate:
    """The value is the same under every method, and the interval always holds it."""
    measure = _for_constants(measure, refit)
    try:
        point = (points or Points()).get(measure, sample, design, level, extra, refit)
    except Undefined as reason:
        return Estimate(None, None, None, level, "none", str(reason))
    value = point.value
    if point.is_exact:
        return Estimate(value, value, value, level, "exact")
    try:
        _check_units(design)
        bounds = over_seeds.widened(point, METHODS[method].interval(point))
    except Undefined as reason:
        return Estimate(value, None, None, level, "none", str(reason))
    least, most = point.limits
    low, high = min(max(bounds.low, least), value), max(min(bounds.high, most), value)
    remark = "; ".join(filter(None, (point.remark, bounds.remark))) or None
    return Estimate(value, float(low), float(high), level, bounds.method, remark)


def compare(
    measure: Measure,
    a: Sample,
    b: Sample,
    design: Design,
    level: float,
    method: str = DEFAULT,
    extras: tuple[ExtraPredictions | None, ExtraPredictions | None] = (None, None),
    refits: tuple[Refit | None, Refit | None] = (None, None),
    points: Points | None = None,
    design_of_b: Design | None = None,
) -> Comparison:
    """A paired test of a minus b, whose design is another only where its seeds are."""
    difference, measure, points = None, _for_constants(measure, *refits), points or Points()
    try:
        first = points.get(measure, a, design, level, extras[0], refits[0])
        second = points.get(measure, b, design_of_b or design, level, extras[1], refits[1])
        difference = first.value - second.value
        _check_units(design)
        test = METHODS[method].test(first, second)
    except Undefined as reason:
        return Comparison(
            difference, None, None, None, "none", level, metric=measure.name, reason=str(reason)
        )
    (least_a, most_a), (least_b, most_b) = first.limits, second.limits
    low = min(max(test.low, least_a - most_b), difference)
    high = max(min(test.high, most_a - least_b), difference)
    return Comparison(
        difference, float(low), float(high), test.p_value, test.method, level, metric=measure.name
    )


def with_holm(family: Sequence[Comparison]) -> tuple[Comparison, ...]:
    adjusted = holm([math.nan if c.p_value is None else c.p_value for c in family])
    return tuple(
        replace(comparison, p_adjusted=None if math.isnan(p) else float(p))
        for comparison, p in zip(family, adjusted, strict=True)
    )

"""The two questions that every result asks: how good is it, and which is better?"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from heldout._core.errors import InputError, suggest
from heldout._inference.bootstrap import bootstrap_values
from heldout._inference.design import Design
from heldout._inference.intervals import DEFAULTS, Case
from heldout._inference.values import influence_of, value_of
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined
from heldout.stats import Comparison, Estimate, holm
from heldout.stats._proportions import critical_value

DEFAULT = "default"


def check_method(method: str | None, measure: Measure, design: Design) -> str:
    """The method's name, provided that it fits the metric and the design."""
    if method not in (None, DEFAULT):
        raise InputError(f"unknown interval method {method!r}. {suggest(method, [DEFAULT])}")
    return DEFAULT


def _check_units(design: Design) -> None:
    if design.units < 2:
        raise Undefined(f"one {design.unit_name} is too few for an interval")


def estimate(
    measure: Measure, sample: Sample, design: Design, level: float, method: str = DEFAULT
) -> Estimate:
    try:
        found = value_of(measure, sample, design)
    except Undefined as reason:
        return Estimate(None, None, None, level, "none", str(reason))
    value = found.value
    try:
        _check_units(design)
        low, high, name = DEFAULTS[measure.family](Case(measure, sample, design, value, level))
    except Undefined as reason:
        return Estimate(value, None, None, level, "none", str(reason))
    least, most = measure.bounds
    low, high = float(min(max(low, least), value)), float(max(min(high, most), value))
    return Estimate(value, low, high, level, name, found.remark)


def compare(
    measure: Measure, a: Sample, b: Sample, design: Design, level: float, method: str = DEFAULT
) -> Comparison:
    """A paired t on the differences of the rows' influence values."""
    difference = None
    try:
        difference = value_of(measure, a, design).value - value_of(measure, b, design).value
        _check_units(design)
        if measure.influence is None:
            draws = bootstrap_values(measure, [a, b], design)
            variance, name = float(np.var(draws[:, 0] - draws[:, 1], ddof=1)), "paired-bootstrap"
        else:
            paired = influence_of(measure, a, design) - influence_of(measure, b, design)
            variance, name = design.variance(paired), "paired-t"
    except Undefined as reason:
        return Comparison(
            difference, None, None, None, "none", level, metric=measure.name, reason=str(reason)
        )
    error, df = math.sqrt(design.overlap * variance), design.degrees_of_freedom
    p = 2 * float(special.stdtr(df, -abs(difference) / error)) if error else float(not difference)
    half = critical_value(level, df) * error
    return Comparison(
        difference, difference - half, difference + half, p, name, level, metric=measure.name
    )


def with_holm(family: Sequence[Comparison]) -> tuple[Comparison, ...]:
    adjusted = holm([math.nan if c.p_value is None else c.p_value for c in family])
    return tuple(
        replace(comparison, p_adjusted=None if math.isnan(p) else float(p))
        for comparison, p in zip(family, adjusted, strict=True)
    )

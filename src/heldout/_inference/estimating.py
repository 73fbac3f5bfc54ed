"""The two questions that every result asks: how good is it, and which is better?"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from heldout._data.outputs import Outputs
from heldout._inference.design import TOLERANCE, Design
from heldout._inference.methods import DEFAULT, METHODS, check_method, method_name
from heldout._inference.point_estimate import ExtraPredictions, PointEstimate
from heldout._inference.refit import Refit
from heldout._inference.values import value_of
from heldout._util.types import Array
from heldout.metrics._confusion import MCC_OR_ZERO
from heldout.metrics._constant import EXACT
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined
from heldout.stats import Comparison, Estimate, holm

__all__ = ["DEFAULT", "check_method", "compare", "estimate", "method_name", "with_holm"]
# A value that depends on the rows changes in almost any bootstrap sample, so a few are enough.
_DRAWS = 4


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
) -> Estimate:
    """The value is the same under every method, and the interval always holds it."""
    measure = _for_constants(measure, refit)
    try:
        found = value_of(measure, sample, design)
    except Undefined as reason:
        return Estimate(None, None, None, level, "none", str(reason))
    value = found.value
    point = PointEstimate(measure, sample, design, value, level, extra, refit)
    if _is_exact(point):
        return Estimate(value, value, value, level, "exact")
    try:
        _check_units(design)
        bounds = METHODS[method].interval(point)
    except Undefined as reason:
        return Estimate(value, None, None, level, "none", str(reason))
    least, most = _limits(point)
    low, high = min(max(bounds.low, least), value), max(min(bounds.high, most), value)
    remark = "; ".join(filter(None, (found.remark, bounds.remark))) or None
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
) -> Comparison:
    """A paired test of a minus b."""
    difference, measure = None, _for_constants(measure, *refits)
    try:
        x, y = (value_of(measure, sample, design).value for sample in (a, b))
        first = PointEstimate(measure, a, design, x, level, extras[0], refits[0])
        second = PointEstimate(measure, b, design, y, level, extras[1], refits[1])
        difference = x - y
        _check_units(design)
        test = METHODS[method].test(first, second)
    except Undefined as reason:
        return Comparison(
            difference, None, None, None, "none", level, metric=measure.name, reason=str(reason)
        )
    (least_a, most_a), (least_b, most_b) = _limits(first), _limits(second)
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


def _is_exact(point: PointEstimate) -> bool:
    """A constant's AUC is 0.5 on any rows, and its recall 0 or 1."""
    if point.refit is None or not point.refit.constant or point.measure.name not in EXACT:
        return False
    if point.measure.custom:
        return False
    return point.measure.of_ranks or not np.ptp(point.sample.prediction)


def _limits(point: PointEstimate) -> tuple[float, float]:
    """The values that the metric can have at all. No bound is reported beyond them."""
    if _is_exact(point):
        return point.value, point.value
    if point.measure.bounds != (-math.inf, math.inf):
        return point.measure.bounds
    # A user's metric states no range, but perfect and perfectly wrong outputs show it, unless
    # others go beyond them, as they do for a signed error or a ratio.
    measure, sign = point.measure, point.measure.sign
    perfect, wrong, others = _extreme_outputs(point.sample)
    with warnings.catch_warnings(action="ignore"):
        best, worst = (sign * _on_any_rows(measure, sample) for sample in (perfect, wrong))
        seen = sign * np.array([point.value, *map(measure.value_or_nan, others)])
    best = best if best >= np.nanmax(seen) else math.inf
    worst = worst if worst <= np.nanmin(seen) else -math.inf
    if best == worst:
        return measure.bounds
    return (worst, best) if sign > 0 else (-best, -worst)


def _extreme_outputs(sample: Sample) -> tuple[Sample, Sample | None, list[Sample]]:
    """Perfect outputs, perfectly wrong ones if there are such, and some that err to one side."""
    truth, classes = sample.truth, sample.classes
    if classes is None:
        step = float(np.std(truth)) / 10
        perfect, *others = (replace(sample, outputs=Outputs(truth + s)) for s in (0, step, -step))
        return perfect, None, others
    scale = 0.0
    if sample.outputs.score is not None and not sample.outputs.probabilistic:
        scale = float(np.abs(sample.score[np.isfinite(sample.score)]).max(initial=1))

    def certain_of(labels: Array) -> Sample:
        score = (labels[:, None] == np.arange(len(classes))).astype(np.float64)
        score = score if classes.positive is None else score[:, classes.positive]
        outputs = Outputs(labels, (2 * score - 1) * scale if scale else score, not scale)
        return replace(sample, outputs=outputs)

    others = [certain_of(np.full_like(truth, code)) for code in (0, len(classes) - 1)]
    return certain_of(truth), certain_of(1 - truth) if len(classes) == 2 else None, others


def _on_any_rows(measure: Measure, sample: Sample | None) -> float:
    """NaN where the value depends on the rows, as a profit does: new rows could go beyond it."""
    if sample is None:
        return math.nan
    draws = np.random.default_rng(0).integers(len(sample), size=(_DRAWS, len(sample)))
    values = [measure.value_or_nan(sample.take(rows)) for rows in draws]
    whole = measure.value_or_nan(sample)
    return whole if np.allclose(values, whole, rtol=TOLERANCE, atol=TOLERANCE) else math.nan

"""The values that a metric can have at all. No bound is reported beyond them."""

import math
import warnings
from dataclasses import replace

import numpy as np

from heldout._data.outputs import Outputs
from heldout._inference.design import TOLERANCE
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample

# A value that depends on the rows changes in almost any bootstrap sample, so a few are enough.
_DRAWS = 4


def limits_of(measure: Measure, sample: Sample, value: float) -> tuple[float, float]:
    """The least and the most. `value` is the sample's own."""
    if measure.bounds != (-math.inf, math.inf):
        return measure.bounds
    # A user's metric states no range, but perfect and perfectly wrong outputs show it, unless
    # others go beyond them, as they do for a signed error or a ratio.
    sign = measure.sign
    perfect, wrong, others = _extreme_outputs(sample)
    with warnings.catch_warnings(action="ignore"):
        best, worst = (sign * _on_any_rows(measure, one) for one in (perfect, wrong))
        seen = sign * np.array([value, *map(measure.value_or_nan, others)])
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

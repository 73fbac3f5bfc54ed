"""The values that a metric can have at all. No bound is reported beyond them."""

import math
import warnings
from dataclasses import replace

import numpy as np

from heldout._data.outputs import Outputs
from heldout._inference.point_estimate import PointEstimate
from heldout._util.types import Array
from heldout.metrics._constant import EXACT
from heldout.metrics._sample import Sample


def is_exact(point: PointEstimate) -> bool:
    """A constant's AUC is 0.5 on any rows, and its recall 0 or 1."""
    if point.refit is None or not point.refit.constant or point.measure.name not in EXACT:
        return False
    return point.measure.of_ranks or not np.ptp(point.sample.prediction)


def limits(point: PointEstimate) -> tuple[float, float]:
    if is_exact(point):
        return point.value, point.value
    if point.measure.bounds != (-math.inf, math.inf):
        return point.measure.bounds
    # A user's metric states no range, but perfect and perfectly wrong outputs show it, unless
    # others go beyond them, as they do for a signed error or a ratio.
    measure, sign = point.measure, point.measure.sign
    perfect, wrong, others = _extreme_outputs(point.sample)
    with warnings.catch_warnings(action="ignore"):
        best, worst = (sign * _on_any_rows(point, sample) for sample in (perfect, wrong))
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


def _on_any_rows(point: PointEstimate, sample: Sample | None) -> float:
    """NaN where the value depends on the rows, as a profit does: new rows could go beyond it."""
    if sample is None:
        return math.nan
    draws = np.random.default_rng(0).integers(len(sample), size=(4, len(sample)))
    values = [point.measure.value_or_nan(sample.take(rows)) for rows in draws]
    whole = point.measure.value_or_nan(sample)
    return whole if np.allclose(values, whole, rtol=1e-12, atol=1e-12) else math.nan

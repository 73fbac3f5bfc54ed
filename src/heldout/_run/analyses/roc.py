"""A run's ROC curve and its confidence band."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from heldout._inference.design import Design
from heldout._inference.values import influence_of
from heldout._render.blocks import Block
from heldout._render.style import Colour, add_legend
from heldout._run.analyses.curves import (
    MeanCurve,
    OneVsRest,
    WeightedCurves,
    effective_size,
    line_style,
    lower_median,
    printed_points,
    thinned,
    unit_square,
    wilson_distances,
)
from heldout._util.text import format_level
from heldout._util.types import Array, Axes
from heldout.metrics import _curves
from heldout.metrics._curves import RocPoints, height_at
from heldout.metrics._ranking import AUC
from heldout.metrics._sample import Sample, Undefined
from heldout.stats import Estimate
from heldout.stats._proportions import critical_value
from heldout.stats._results import format_estimate, format_value

# Each curve is read off at the rates of all, which is quadratic, so more are added up in halves.
_MAX_CURVES_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Roc(MeanCurve):
    """True against false positive rates. The area under it is `auc`.

    `low` and `high` bound `tpr` at each `fpr`, one point at a time. A curve that is averaged over
    folds has the folds' median threshold at each point. One that is averaged over classes has no
    `label`, and NaN for its thresholds and bounds. With no curve at all, `reason` says why.
    """

    _title = "ROC curve"
    auc: Estimate
    fpr: Array
    tpr: Array
    thresholds: Array
    low: Array
    high: Array

    def partial_auc(self, max_fpr: float, *, mcclish: bool = False) -> float | None:
        """The area up to `max_fpr`. With `mcclish`, rescaled so that chance is 0.5 and best 1."""
        limit = _curves.check_max_fpr(max_fpr)
        if self.reason is not None:
            return None
        return _curves.partial_area(self.fpr, self.tpr, limit, mcclish=mcclish)

    def to_frame(self) -> pd.DataFrame:
        rates = {name: getattr(self, name) for name in ("fpr", "tpr", "low", "high")}
        return pd.DataFrame({"threshold": self.thresholds, **rates})

    def plot(
        self,
        ax: Axes | None = None,
        *,
        band: bool = True,
        color: Colour | None = None,
        label: str | None = None,
    ) -> Axes:
        """Pass the axes of another model's curve to draw both together."""
        ax = roc_axes(ax)
        if self.reason is not None:
            return self._write_reason(ax)
        fpr, tpr, low, high = thinned(self.fpr, self.tpr, self.low, self.high)
        style = line_style(
            self.model, self._models, f"AUC {format_value(self.auc)}", color=color, label=label
        )
        ax.plot(fpr, tpr, **style)
        if band:
            ax.fill_between(fpr, low, high, color=style["color"], alpha=0.14, lw=0)
        return add_legend(ax, "lower right")

    def _point_blocks(self) -> list[Block]:
        points = self.to_frame().iloc[printed_points(len(self.fpr))].to_numpy()
        rows = [
            [f"{t:.4g}", f"{x:.3f}", f"{y:.3f}", f"{low:.3f} to {high:.3f}"]
            for t, x, y, low, high in points
        ]
        header = ["threshold", "fpr", "tpr", f"{format_level(self.auc.level)} band"]
        return self._table(f"AUC {format_estimate(self.auc)}", header, rows, len(self.fpr))


def roc_axes(ax: Axes | None) -> Axes:
    return unit_square(ax, "False positive rate", "True positive rate")


def roc_of(one_vs_rest: OneVsRest, *, corners: bool) -> Roc:
    record, label, auc = one_vs_rest.estimates.record, one_vs_rest.label, one_vs_rest.estimate(AUC)
    roc = Roc(one_vs_rest.model, label, auc, *[np.empty(0)] * 5, _models=one_vs_rest.models)
    try:
        curves = one_vs_rest.curves(_curves.roc_points)
    except Undefined as reason:
        return replace(roc, reason=str(reason))
    curve = mean_roc(curves, with_thresholds=label is not None)
    if corners:
        curve = _curves.corners_of(curve)
    low = high = np.full(len(curve.fpr), np.nan)
    if label is not None and record.design.units > 1:
        low, high = roc_band(curve, one_vs_rest.sample, one_vs_rest.design, record.level)
    folds = {"folds": curves.folds, "undefined_folds": curves.undefined_folds}
    folds["_of_seeds"] = record.design.has_seeds
    return replace(roc, **vars(curve), low=low, high=high, **folds)  # type: ignore[arg-type]


def mean_roc(curves: WeightedCurves[RocPoints], *, with_thresholds: bool = True) -> RocPoints:
    """The mean height at every rate where any curve has a point, so its area is the mean AUC."""
    if len(curves.each) == 1:
        return curves.each[0]
    grid, tpr = _weighted_sum(curves.each, curves.weights)
    thresholds = np.full(tpr.shape, np.nan)
    for side, top in enumerate((False, True) if with_thresholds else ()):
        thresholds[:, side] = lower_median([_threshold_at(c, grid, top) for c in curves.each])
    # The weights add up to 1 only to within rounding.
    return _as_curve(grid, tpr / tpr[-1, 1], thresholds)


def _weighted_sum(curves: list[RocPoints], weights: list[float]) -> tuple[Array, Array]:
    """Every curve's false positive rates, and at each the foot and the top of any vertical rise."""
    if len(curves) > _MAX_CURVES_AT_ONCE:
        halves = slice(len(curves) // 2), slice(len(curves) // 2, None)
        sums = (_weighted_sum(curves[half], weights[half]) for half in halves)
        curves = [_as_curve(grid, tpr, np.full(tpr.shape, np.nan)) for grid, tpr in sums]
        weights = [1.0, 1.0]
    grid = np.unique(np.concatenate([curve.fpr for curve in curves]))
    tpr = np.zeros((len(grid), 2))
    for side, top in enumerate((False, True)):
        for curve, weight in zip(curves, weights, strict=True):
            tpr[:, side] += weight * height_at(curve.fpr, curve.tpr, grid, top=top)
    return grid, tpr


def _as_curve(grid: Array, tpr: Array, thresholds: Array) -> RocPoints:
    kept = np.column_stack([np.ones(len(grid), dtype=bool), tpr[:, 1] > tpr[:, 0]])
    return RocPoints(np.repeat(grid, 2)[kept.ravel()], tpr[kept], thresholds[kept])


def _threshold_at(curve: RocPoints, fpr: Array, top: bool) -> Array:
    last = np.searchsorted(curve.fpr, fpr, side="right") - 1
    point = last if top else np.minimum(last, np.searchsorted(curve.fpr, fpr))
    return np.asarray(curve.thresholds[point])


def roc_band(curve: RocPoints, sample: Sample, design: Design, level: float) -> tuple[Array, Array]:
    """Both rates are uncertain. The error in fpr counts through the curve's rise across it.

    Each has a Wilson interval, and the two distances add in squares (MOVER).
    """
    fpr, tpr, positive = curve.fpr, curve.tpr, sample.truth == sample.positive
    z = critical_value(level, design.degrees_of_freedom if design.clustered else np.inf)
    contributions = influence_of(AUC, sample, design) if design.clustered else None
    down, up = wilson_distances(tpr, effective_size(design, positive, contributions), z)
    left, right = wilson_distances(fpr, effective_size(design, ~positive, contributions), z)
    if not design.pooled and len(design.splits) > 1:
        # A fold's curve cannot resolve rates finer than one of its negative rows.
        step = len(design.splits) / np.count_nonzero(~positive)
        left, right = np.hypot(left, step), np.hypot(right, step)
    fall = tpr - height_at(fpr, tpr, np.maximum(fpr - left, 0), top=False)
    rise = height_at(fpr, tpr, np.minimum(fpr + right, 1), top=True) - tpr
    low, high = np.maximum(tpr - np.hypot(down, fall), 0), np.minimum(tpr + np.hypot(up, rise), 1)
    # The true curve never falls, so neither need its bounds. This only ever widens them.
    return np.minimum.accumulate(low[::-1])[::-1], np.maximum.accumulate(high)

"""A calibration curve: predicted probabilities against observed proportions."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from heldout._data.outputs import Outputs
from heldout._inference import estimating
from heldout._inference.over_seeds import pooled_over_seeds
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.style import Colour, add_legend, plain_label
from heldout._run.analyses.calibration_statistics import STATISTICS, statistic
from heldout._run.analyses.curves import Curve, OneVsRest, line_style, unit_square
from heldout._util.arguments import whole_number
from heldout._util.text import format_level
from heldout._util.types import Array, Axes
from heldout.metrics._calibration import Forecasts
from heldout.metrics._confusion import PRECISION
from heldout.metrics._ranking import TWO_CLASSES
from heldout.metrics._sample import Sample, Undefined
from heldout.stats import Estimate
from heldout.stats._results import format_estimate

_COLUMNS = ("predicted", "observed", "low", "high", "rows")
# The part of the weight that each local line is fitted to, and that the curve leaves at each end.
_SPAN, _TRIMMED = 0.5, 0.01
_FINE_BINS, _CURVE_POINTS, _MIN_TO_SMOOTH = 1000, 100, 20


@dataclass(frozen=True, eq=False)
class Calibration(Curve):
    """Bins of about equal weight: the mean predicted probability and the observed proportion.

    With no `label`, the probability is that of each row's likeliest class. `error` is the mean
    gap between the two. Chance alone keeps it above 0, so judge a gap by its bin's bounds.

    `slope` is below 1 where the probabilities are too extreme, and above 1 where they are too
    timid. Where they are too high on the whole, `intercept` (with the slope fixed at 1) is below 0
    and `observed_over_expected` is below 1.
    """

    _title = "calibration curve"
    label: str | None
    level: float
    predicted: Array
    observed: Array
    low: Array
    high: Array
    rows: Array
    error: float | None = field(default=None, kw_only=True)
    slope: Estimate = field(kw_only=True)
    intercept: Estimate = field(kw_only=True)
    observed_over_expected: Estimate = field(kw_only=True)
    _smooth: tuple[Array, Array] | None = field(default=None, kw_only=True)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: getattr(self, name) for name in _COLUMNS})

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """Pass the axes of another model's curve to draw both together."""
        of = "the likeliest class" if self.label is None else f"'{plain_label(self.label)}'"
        ax = unit_square(ax, f"Predicted probability of {of}", "Observed proportion")
        if self.reason is not None:
            return self._write_reason(ax)
        style = line_style(self.model, self._models, marker=True, color=color, label=label)
        ax.vlines(self.predicted, self.low, self.high, color=style["color"], alpha=0.5, linewidth=1)
        if self._smooth is None:
            ax.plot(self.predicted, self.observed, **style, markersize=4)
        else:
            dots: dict[str, Any] = style | {"linestyle": "none", "label": None}
            line: dict[str, Any] = style | {"marker": None}
            ax.plot(self.predicted, self.observed, **dots, markersize=4)
            ax.plot(*self._smooth, **line)
        return add_legend(ax, "upper left")

    def _point_blocks(self) -> list[Block]:
        of = "its likeliest class" if self.label is None else repr(self.label)
        rows = [
            [f"{x:.3f}", f"{y:.3f}", f"{low:.3f} to {high:.3f}", f"{count:,.0f}"]
            for x, y, low, high, count in self.to_frame().to_numpy()
        ]
        header = ["predicted", "observed", f"{format_level(self.level)} interval", "rows"]
        return [
            Paragraph(f"Calibration of {self.model} for {of}: the mean gap is {self.error:.3f}."),
            TextTable(header, rows, text_columns=0),
            [Paragraph(self._line(name)) for name in STATISTICS],
        ]

    def _line(self, name: str) -> str:
        estimate = getattr(self, name)
        remark = f"; {estimate.reason}" if estimate.reason and estimate.low is not None else ""
        return f"{name.replace('_', ' ').capitalize()}: {format_estimate(estimate)}{remark}."


def calibration_of(one_vs_rest: OneVsRest, bins: int) -> Calibration:
    bins, record = whole_number(bins, "the number of bins", least=1), one_vs_rest.estimates.record
    model, label, empty = one_vs_rest.model, one_vs_rest.label, [np.empty(0)] * len(_COLUMNS)
    statistics: dict[str, Any] = {name: statistic(one_vs_rest, name) for name in STATISTICS}
    result = Calibration(
        model, label, record.level, *empty, **statistics, _models=one_vs_rest.models
    )
    sample, design = one_vs_rest.sample, pooled_over_seeds(one_vs_rest.design)
    try:
        forecasts = Forecasts(sample)
    except Undefined as reason:
        return replace(result, reason=str(reason))
    predicted, outcome, weight = forecasts.predicted, forecasts.outcome, sample.weight
    bin_of = forecasts.bins(bins)
    sizes, lines = np.bincount(bin_of, weight), []
    for i in np.flatnonzero(sizes):
        # A bin's observed proportion is the precision of predicting its rows positive.
        inside = bin_of == i
        in_bin = Sample(outcome, Outputs(inside.astype(np.intp)), TWO_CLASSES, sample.weights)
        seen = estimating.estimate(PRECISION, in_bin, design, record.level)
        mean = np.average(predicted[inside], weights=weight[inside])
        lines.append((mean, seen.value, seen.low, seen.high, design.once @ (inside & (weight > 0))))
    columns = dict(zip(_COLUMNS, np.array(lines, dtype=float).T, strict=True))
    gaps = np.abs(columns["predicted"] - columns["observed"])
    error = float(np.average(gaps, weights=sizes[sizes > 0]))
    return replace(result, **columns, error=error, _smooth=_smooth_curve(forecasts))


def _smooth_curve(forecasts: Forecasts) -> tuple[Array, Array] | None:
    """Loess: local lines with tricube weights. None for too few distinct probabilities."""
    # Fine bins stand for their rows, so that a million rows cost no more than a thousand.
    fine = forecasts.bins(_FINE_BINS)
    share = np.bincount(fine, forecasts.share)
    x, y = (
        np.bincount(fine, forecasts.share * values)[share > 0] / share[share > 0]
        for values in (forecasts.predicted, forecasts.outcome)
    )
    share = share[share > 0]
    if len(x) < _MIN_TO_SMOOTH:
        return None
    ends = x[np.searchsorted(np.cumsum(share), [_TRIMMED, 1 - _TRIMMED])]
    grid = np.linspace(ends[0], ends[1], _CURVE_POINTS)
    return grid, np.clip([_local_line(x - at, y, share) for at in grid], 0, 1)


def _local_line(x: Array, y: Array, share: Array) -> float:
    """Its height at 0."""
    distance = np.abs(x)
    order = np.argsort(distance)
    # Many tied rows can fill the span alone, and a line needs more than one point.
    last = max(int(np.searchsorted(np.cumsum(share[order]), _SPAN)), _MIN_TO_SMOOTH // 2)
    weight = share * (1 - np.minimum(distance / distance[order[last]], 1) ** 3) ** 3
    centre, height = np.average(x, weights=weight), np.average(y, weights=weight)
    spread = weight @ (x - centre) ** 2
    return float(height - centre * (weight @ ((x - centre) * y)) / spread if spread else height)

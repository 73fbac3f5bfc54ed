"""A calibration curve: predicted probabilities against observed proportions."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from heldout._data.outputs import Outputs
from heldout._inference import estimating
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.style import add_legend, plain_label
from heldout._run.analyses.curves import Curve, OneVsRest, line_style, unit_square
from heldout._util.arguments import whole_number
from heldout._util.text import format_level
from heldout._util.types import Array, Axes
from heldout.metrics._confusion import PRECISION
from heldout.metrics._ranking import TWO_CLASSES
from heldout.metrics._sample import Sample, Undefined

_COLUMNS = ("predicted", "observed", "low", "high", "rows")


@dataclass(frozen=True, eq=False)
class Calibration(Curve):
    """Bins of about equal weight: the mean predicted probability and the observed proportion.

    With no `label`, the probability is that of each row's likeliest class. `error` is the mean
    gap between the two. Chance alone keeps it above 0, so judge a gap by its bin's bounds.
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

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: getattr(self, name) for name in _COLUMNS})

    def plot(self, ax: Axes | None = None) -> Axes:
        """Pass the axes of another model's curve to draw both together."""
        of = "the likeliest class" if self.label is None else f"'{plain_label(self.label)}'"
        ax = unit_square(ax, f"Predicted probability of {of}", "Observed proportion")
        if self.reason is not None:
            return self._write_reason(ax)
        style = line_style(self.model, self._models, marker=True)
        ax.vlines(self.predicted, self.low, self.high, color=style["color"], alpha=0.5, linewidth=1)
        ax.plot(self.predicted, self.observed, **style, markersize=4)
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
        ]


def calibration_of(one_vs_rest: OneVsRest, bins: int) -> Calibration:
    bins, record = whole_number(bins, "the number of bins", least=1), one_vs_rest.estimates.record
    model, label, empty = one_vs_rest.model, one_vs_rest.label, [np.empty(0)] * len(_COLUMNS)
    result = Calibration(model, label, record.level, *empty, _models=one_vs_rest.models)
    sample, design = one_vs_rest.sample, one_vs_rest.design
    try:
        predicted, outcome = _probability_and_outcome(sample)
    except Undefined as reason:
        return replace(result, reason=str(reason))
    weight = sample.weight
    bin_of = _bins(predicted, weight, bins)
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
    return replace(result, **columns, error=float(np.average(gaps, weights=sizes[sizes > 0])))


def _probability_and_outcome(sample: Sample) -> tuple[Array, Array]:
    p = sample.probability
    if p.ndim == 1:
        return p, (sample.truth == sample.positive).astype(np.intp)
    return p.max(axis=1), (p.argmax(axis=1) == sample.truth).astype(np.intp)


def _bins(predicted: Array, weight: Array, count: int) -> Array:
    """Equal probabilities share a bin, so the order of the rows never matters."""
    inverse = np.unique(predicted, return_inverse=True)[1]
    sizes = np.bincount(inverse, weight)
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    return np.asarray(np.minimum(middles * count + 1e-9, count - 1).astype(np.intp)[inverse])

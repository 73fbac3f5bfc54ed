"""The cumulative gains curve and the lift: what the rows with the highest scores hold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from heldout._inference.design import Design
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.style import Colour, add_legend
from heldout._run.analyses.curves import (
    Curve,
    OneVsRest,
    effective_size,
    line_style,
    unit_square,
    wilson_distances,
)
from heldout._run.analyses.roc import mean_roc, roc_band
from heldout._util.text import format_level
from heldout._util.types import Array, Axes
from heldout.metrics._curves import RocPoints, roc_points
from heldout.metrics._ranking import AVERAGE_PRECISION
from heldout.metrics._sample import Sample, Undefined
from heldout.stats._proportions import critical_value

_PRINTED_SHARES = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5])
# Closer where the curve is steep.
_DRAWN_SHARES = np.linspace(0, 1, 201) ** 2


@dataclass(frozen=True, eq=False)
class Gains(Curve):
    """What is found by taking each `share` of the rows, from the highest score down.

    `lift` is the precision over that of a random choice, which is also `recall` over `share`.
    `low` and `high` bound the recall one share at a time. Tied rows are taken together.
    """

    _title = "gains curve"
    label: str
    level: float
    share: Array
    recall: Array
    precision: Array
    lift: Array
    low: Array
    high: Array

    def to_frame(self) -> pd.DataFrame:
        names = ("share", "recall", "low", "high", "precision", "lift")
        return pd.DataFrame({name: getattr(self, name) for name in names})

    def plot(
        self,
        ax: Axes | None = None,
        *,
        band: bool = True,
        color: Colour | None = None,
        label: str | None = None,
    ) -> Axes:
        """Pass the axes of another model's curve to draw both together."""
        ax = unit_square(ax, "Share of rows, from the highest score down", "Recall")
        if self.reason is not None:
            return self._write_reason(ax)
        share = _DRAWN_SHARES
        recall, low, high = _at(self, share)
        style = line_style(self.model, self._models, color=color, label=label)
        ax.plot(share, recall, **style)
        if band:
            ax.fill_between(share, low, high, color=style["color"], alpha=0.14, lw=0)
        return add_legend(ax, "lower right")

    def _point_blocks(self) -> list[Block]:
        text = f"The {self.label!r} rows that {self.model} finds among its highest scores:"
        return [Paragraph(text), gains_table(self)]


def _at(gains: Gains, shares: Array) -> list[Array]:
    """The recall and its bounds. Between two points, tied rows count as if taken at random."""
    own, *curves = (np.append(0, v) for v in (gains.share, gains.recall, gains.low, gains.high))
    return [np.interp(shares, own, curve) for curve in curves]


def gains_table(gains: Gains) -> TextTable:
    rows, level = [], format_level(gains.level)
    for share, recall, low, high in zip(_PRINTED_SHARES, *_at(gains, _PRINTED_SHARES), strict=True):
        bands = [f"{low:.3f} to {high:.3f}", f"{low / share:.2f} to {high / share:.2f}"]
        bands = ["n/a"] * 2 if np.isnan(low) else bands
        precision, lift = recall / share * gains.precision[-1], f"{recall / share:.2f}"
        rows.append([f"{share:.0%}", f"{recall:.3f}", bands[0], f"{precision:.3f}", lift, bands[1]])
    header = ["top", "recall", f"{level} band", "precision", "lift", f"{level} band"]
    return TextTable(header, rows, text_columns=0)


def gains_of(one_vs_rest: OneVsRest, *, band: bool = True) -> Gains:
    """It is the ROC curve with both classes' rows along its x axis."""
    label, sample, design = (
        one_vs_rest.one_label("gains curve"),
        one_vs_rest.sample,
        one_vs_rest.design,
    )
    level, models = one_vs_rest.estimates.record.level, one_vs_rest.models
    try:
        # The rows of all folds compete for the top, as they do in average precision.
        roc = mean_roc(one_vs_rest.curves(roc_points, AVERAGE_PRECISION), with_thresholds=False)
    except Undefined as reason:
        nothing = [np.empty(0)] * 6
        return Gains(one_vs_rest.model, label, level, *nothing, reason=str(reason), _models=models)
    prevalence = sample.mean(sample.truth == sample.positive)
    share, recall = _share(roc.fpr, roc.tpr, prevalence), roc.tpr
    low = high = np.full(len(share), np.nan)
    if band and design.units > 1:
        low, high = _band(roc, sample, design, level)
    share, recall, low, high = (values[share > 0] for values in (share, recall, low, high))
    lift = recall / share
    curves = share, recall, np.minimum(lift * prevalence, 1), lift, low, high
    return Gains(one_vs_rest.model, label, level, *curves, _models=models)


def _share(fpr: Array, tpr: Array, prevalence: float) -> Array:
    return np.asarray(fpr + prevalence * (tpr - fpr))


def _band(roc: RocPoints, sample: Sample, design: Design, level: float) -> tuple[Array, Array]:
    """The ROC curve's band and the prevalence's interval, whose distances add in squares."""
    positive = sample.truth == sample.positive
    prevalence = sample.mean(positive)
    share = _share(roc.fpr, roc.tpr, prevalence)

    def moved(tpr: Array, prevalence: float) -> Array:
        """How the recall at each share would change, were this the truth."""
        fpr, tpr = np.concatenate([[0], roc.fpr, [1]]), np.concatenate([[0], tpr, [1]])
        return np.asarray(np.interp(share, _share(fpr, tpr, prevalence), tpr) - roc.tpr)

    low, high = roc_band(roc, sample, design.as_pooled, level)
    z = critical_value(level, design.degrees_of_freedom if design.clustered else np.inf)
    influence = positive - prevalence if design.clustered else None
    size = effective_size(design, np.ones(len(sample), dtype=bool), influence)
    less, more = wilson_distances(np.array(prevalence), size, z)
    either = [moved(roc.tpr, float(one)) for one in (prevalence - less, prevalence + more)]
    down = np.hypot(moved(low, prevalence), np.minimum(np.minimum(*either), 0))
    up = np.hypot(moved(high, prevalence), np.maximum(np.maximum(*either), 0))
    return np.maximum(roc.tpr - down, 0), np.minimum(roc.tpr + up, 1)

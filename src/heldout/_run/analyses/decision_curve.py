"""Decision curve analysis (Vickers and Elkin 2006): net benefit at each threshold probability."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from heldout._inference.design import NO_VARIANCE, Design
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.style import GREY, Colour, add_legend, label_once, new_axes
from heldout._run.analyses.curves import (
    REFERENCE_LINE,
    Curve,
    OneVsRest,
    line_style,
    printed_points,
    wilson_distances,
)
from heldout._util.errors import InputError
from heldout._util.text import format_level
from heldout._util.types import Array, Axes
from heldout.metrics._sample import Sample
from heldout.stats._proportions import critical_value

_THRESHOLDS = np.arange(1, 100) / 100
# The plot shows this much of the highest net benefit below zero, where no curve is of use.
_BELOW_ZERO = 0.25
# Training rows understate how two models differ on new ones.
_SHIFT_MARGIN = 1.3
# A probability of 0.7 reaches that threshold, though it be a float32 or the threshold 7 * 0.1.
_REACHED = 1 - float(np.finfo(np.float32).eps)


@dataclass(frozen=True, eq=False)
class DecisionCurve(Curve):
    """The net benefit of treating the rows whose probability is at least each threshold.

    It is in true positives per row, less the false positives times the threshold's odds. `low` and
    `high` bound it one threshold at a time. Treating no row has a net benefit of 0.
    """

    _title = "decision curve"
    label: str
    level: float
    thresholds: Array
    net_benefit: Array
    low: Array
    high: Array
    treat_all: Array

    def to_frame(self) -> pd.DataFrame:
        names = ("net_benefit", "low", "high", "treat_all")
        return pd.DataFrame({"threshold": self.thresholds, **{n: getattr(self, n) for n in names}})

    def plot(
        self,
        ax: Axes | None = None,
        *,
        band: bool = True,
        color: Colour | None = None,
        label: str | None = None,
    ) -> Axes:
        """Pass the axes of another model's curve to draw both together."""
        ax = new_axes(ax, (6.4, 4.6))
        points = self.to_frame().sort_values("threshold")
        top = max(points[["net_benefit", "high", "treat_all"]].max().max(), 1e-3) * 1.05
        top = max(top, ax.get_ylim()[1]) if ax.lines else top
        x, is_point = points["threshold"], len(points) == 1
        style = line_style(self.model, self._models, marker=is_point, color=color, label=label)
        ax.plot(x, points["net_benefit"], **style, zorder=3)
        if band:
            ax.fill_between(x, points.low, points.high, color=style["color"], alpha=0.14, lw=0)
        ax.plot(x, points["treat_all"], "--", color=GREY, lw=1.2, label=label_once(ax, "treat all"))
        ax.axhline(0, **REFERENCE_LINE, label=label_once(ax, "treat none"))
        ax.set(xlabel="Threshold probability", ylabel="Net benefit", ylim=(-_BELOW_ZERO * top, top))
        return add_legend(ax, "upper right")

    def _point_blocks(self) -> list[Block]:
        points = self.to_frame().iloc[printed_points(len(self.thresholds))].to_numpy()
        rows = [
            [f"{t:.4g}", f"{own:.4f}", f"{low:.4f} to {high:.4f}", f"{everyone:.4f}"]
            for t, own, low, high, everyone in points
        ]
        header = ["threshold", "net benefit", f"{format_level(self.level)} band", "treat all"]
        lines = [
            f"The net benefit of {self.model}, in true {self.label!r} rows per row. It is of use "
            "at a threshold where it is above both 0 and treating all."
        ]
        if len(rows) < len(self.thresholds):
            lines.append(f"{len(rows)} of its {len(self.thresholds):,} points:")
        return [[Paragraph(line) for line in lines], TextTable(header, rows, text_columns=0)]


def decision_curve_of(
    one_vs_rest: OneVsRest, thresholds: Any = None, *, band: bool = True
) -> DecisionCurve:
    label, sample = one_vs_rest.one_label("decision curve"), one_vs_rest.sample
    if sample.outputs.score is None or not sample.outputs.probabilistic:
        fix = "Use a model that has predict_proba, or `calibrate`"
        fix = fix if one_vs_rest.estimates.record.fitted_here else "Give scores from 0 to 1"
        raise InputError(
            f"a decision curve needs probabilities, and {one_vs_rest.model} gives none. {fix}, "
            "or see run.cost_curve()."
        )
    at = _THRESHOLDS if thresholds is None else _checked(thresholds)
    odds, (tp, fp) = at / (1 - at), _rates(sample, at)
    benefit, prevalence = tp - odds * fp, sample.mean(sample.truth == sample.positive)
    design, level = one_vs_rest.design, one_vs_rest.estimates.record.level
    down = up = np.full(len(at), np.nan)
    if band and design.units > 1:
        down, up = _distances(sample, design, level, at, tp, fp)
        shifts = _refit_shifts(one_vs_rest, at, benefit)
        down, up = down - np.min(shifts, axis=0), up + np.max(shifts, axis=0)
    curves = benefit, benefit - down, benefit + up, prevalence - odds * (1 - prevalence)
    return DecisionCurve(one_vs_rest.model, label, level, at, *curves, _models=one_vs_rest.models)


def _checked(thresholds: Any) -> Array:
    try:
        values = np.array(thresholds, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim > 1 or not values.size or not ((values >= 0) & (values < 1)).all():
        raise InputError(
            "thresholds must be probabilities of at least 0 and below 1, such as [0.05, 0.1, 0.2]."
        )
    return values


def _rates(sample: Sample, thresholds: Array) -> list[Array]:
    """The true and the false positives, as proportions of all rows."""
    positive = sample.truth == sample.positive
    return [_share_at_least(sample, among, thresholds) for among in (positive, ~positive)]


def _share_at_least(sample: Sample, among: Array, thresholds: Array) -> Array:
    """The proportion of all rows that are among these, and reach each threshold."""
    order = np.argsort(thresholds)
    reached = np.searchsorted(_REACHED * thresholds[order], sample.score[among], side="right")
    counts = np.bincount(reached, sample.weight[among], len(thresholds) + 1)
    return np.asarray(np.cumsum(counts[::-1])[::-1][1:][np.argsort(order)] / sample.total)


def _refit_shifts(one_vs_rest: OneVsRest, thresholds: Array, benefit: Array) -> list[Array]:
    """A leaf of the final model may lie on the other side of a threshold than the folds' did.

    The rows that it adds or drops may be worth what they are on the training rows, or what the
    treated held-out rows are on average.
    """
    samples, none = one_vs_rest.on_training_rows, np.zeros(len(thresholds))
    if samples is None or not all(
        one.outputs.probabilistic and one.weight.any() for one in samples
    ):
        return [none]
    (tp, fp), (final_tp, final_fp) = (_rates(sample, thresholds) for sample in samples)
    in_sample = final_tp - tp - thresholds / (1 - thresholds) * (final_fp - fp)
    treated, final = tp + fp, final_tp + final_fp
    change = (final - treated) / np.maximum(np.maximum(treated, final), NO_VARIANCE)
    return [none, _SHIFT_MARGIN * in_sample, change * benefit]


def _distances(
    sample: Sample, design: Design, level: float, thresholds: Array, tp: Array, fp: Array
) -> tuple[Array, Array]:
    """MOVER, for a difference of two proportions of the same rows (Newcombe 1998)."""
    odds = thresholds / (1 - thresholds)
    z = critical_value(level, design.degrees_of_freedom if design.clustered else np.inf)
    size = _effective_sizes(sample, design, thresholds) / design.variance_inflation
    (tp_down, tp_up), (fp_down, fp_up) = (wilson_distances(rate, size, z) for rate in (tp, fp))
    # No row is both a true and a false positive, so the two are negatively correlated.
    neither = np.maximum((1 - tp) * (1 - fp), NO_VARIANCE)
    opposed = np.minimum(np.sqrt(tp * fp / neither), 1)

    def joined(a: Array, b: Array) -> Array:
        return np.asarray(np.sqrt(a * a + b * b + 2 * opposed * a * b))

    return joined(tp_down, odds * fp_up), joined(tp_up, odds * fp_down)


def _effective_sizes(sample: Sample, design: Design, thresholds: Array) -> Array:
    """The number of independent rows that would give each net benefit the variance that it has."""
    sizes = np.full(len(thresholds), design.size())
    if not design.clustered and not design.weighted:
        return sizes
    positive, score = sample.truth == sample.positive, sample.score.astype(np.float64)
    for i, threshold in enumerate(thresholds):
        benefit = (score >= _REACHED * threshold) * np.where(
            positive, 1, -threshold / (1 - threshold)
        )
        influence = benefit - sample.mean(benefit)
        variance = design.variance(influence)
        shown = variance > NO_VARIANCE
        own = sample.mean(influence**2) / variance if shown else design.effective_units
        sizes[i] = min(sizes[i], own)
    return sizes

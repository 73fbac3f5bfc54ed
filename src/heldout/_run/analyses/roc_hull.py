"""The ROC convex hull of several models: which is cheapest at which costs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.result import Result
from heldout._render.style import INK, Colour, add_legend, label_once, model_styles, series_styles
from heldout._run.analyses.curves import OneVsRest, thinned
from heldout._run.analyses.roc import mean_roc, roc_axes
from heldout._run.estimates import RunEstimates
from heldout._run.record import BASELINE
from heldout._util.arguments import check_proportion
from heldout._util.errors import InputError
from heldout._util.text import format_number, join_words
from heldout._util.types import Array, Axes
from heldout.metrics._curves import RocPoints, corners_of, roc_points, take_points, upper_hull
from heldout.metrics._sample import Undefined


@dataclass(frozen=True)
class CostRange(Result):
    """The model is cheapest while a false negative costs `low` to `high` false positives."""

    model: str
    low: float
    high: float

    def _text(self) -> str:
        if math.isinf(self.high):
            return f"above {format_number(self.low)}" if self.low else "any"
        high = format_number(self.high)
        return f"{format_number(self.low)} to {high}" if self.low else f"below {high}"

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(f"{self.model}: {self._text()}")]


@dataclass(frozen=True, eq=False)
class RocHull(Result):
    """The hull's vertices from (0, 0) to (1, 1), each with its model and threshold.

    The two ends are the baseline's constant labels. The hull is chosen on the rows that it is
    measured on, so it is optimistically biased.
    """

    fpr: Array
    tpr: Array
    thresholds: Array
    models: tuple[str, ...]
    prevalence: float
    ranges: tuple[CostRange, ...]
    _curves: Mapping[str, RocPoints]
    _all_models: tuple[str, ...]

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """Each model's curve, and the hull over them."""
        ax = roc_axes(ax)
        usual, chosen = (
            model_styles(self._all_models),
            series_styles([*self._curves], color, label, 22),
        )
        for model, curve in self._curves.items():
            own = np.array(self.models) == model
            style = chosen[model] | (usual[model] if color is None else {})
            marker = style.pop("marker")
            ax.plot(*thinned(curve.fpr, curve.tpr), **style, alpha=1 if own.any() else 0.4, lw=1.2)
            ax.plot(self.fpr[own], self.tpr[own], marker, color=style["color"], ms=4.5, zorder=4)
        hull = label_once(ax, "convex hull")
        ax.plot(self.fpr, self.tpr, "--", color=INK, linewidth=1, label=hull, zorder=3)
        return add_legend(ax, "lower right")

    def _blocks(self) -> Sequence[Block]:
        return cost_ranges(self)


def cost_ranges(hull: RocHull) -> list[Block]:
    rows = [[cost_range.model, cost_range._text()] for cost_range in hull.ranges]
    never = [model for model in hull._curves if all(model != row[0] for row in rows)]
    text = f"Never cheapest: {join_words(never)}. " if never else ""
    text += f"The ranges are for a prevalence of {hull.prevalence:.3g}, and for these rows."
    header = ["cheapest model", "cost of a false negative, in false positives"]
    return [TextTable(header, rows), Paragraph(text)]


def roc_hull_of(estimates: RunEstimates, prevalence: float | None) -> RocHull:
    if estimates.record.task != "binary":
        raise InputError("a ROC convex hull needs two classes. See run.summary().")
    prevalence = _prevalence(estimates, prevalence)
    try:
        curves = {
            name: _curve(OneVsRest.of(estimates, name)) for name in estimates.record.own_models
        }
    except Undefined as reason:
        raise InputError(f"there is no ROC convex hull: {reason}.") from None
    ends = RocPoints(np.array([0.0, 1.0]), np.array([0.0, 1.0]), np.array([np.inf, -np.inf]))
    every = {BASELINE: ends, **curves}
    points = RocPoints(*np.hstack([[c.fpr, c.tpr, c.thresholds] for c in every.values()]))
    owner = np.repeat(np.arange(len(every)), [len(curve.fpr) for curve in every.values()])
    vertices = list(dict.fromkeys([0, *upper_hull(points.fpr, points.tpr).tolist(), 1]))
    hull, names = take_points(points, np.array(vertices)), tuple(estimates.record.results)
    models = tuple(list(every)[i] for i in owner[vertices])
    ranges = _ranges(hull, models, prevalence)
    return RocHull(hull.fpr, hull.tpr, hull.thresholds, models, prevalence, ranges, curves, names)


def _prevalence(estimates: RunEstimates, given: float | None) -> float:
    if given is not None:
        return check_proportion(given, "the prevalence", example=0.05)
    sample, costs = estimates.sample(BASELINE), estimates.record.costs
    if costs is not None and costs.shares is not None:
        return float(costs.shares[sample.positive])
    return sample.mean(sample.truth == sample.positive)


def _curve(one_vs_rest: OneVsRest) -> RocPoints:
    sample = one_vs_rest.sample
    if sample.outputs.score is not None:
        return corners_of(mean_roc(one_vs_rest.curves(roc_points)))
    # A model that gives only labels is one point, with no threshold.
    labels = (sample.prediction == sample.positive).astype(np.float64)
    point = roc_points(sample.truth == sample.positive, labels, sample.weights)
    return RocPoints(point.fpr, point.tpr, np.full(len(point.fpr), np.nan))


def _ranges(hull: RocPoints, models: Sequence[str], prevalence: float) -> tuple[CostRange, ...]:
    """Two neighbours cost the same when the false negatives saved pay for the false positives."""
    with np.errstate(divide="ignore"):
        break_even = (1 - prevalence) * np.diff(hull.fpr) / (prevalence * np.diff(hull.tpr))
    limits = [0.0, *break_even.tolist(), math.inf]
    useful = [i for i in range(len(models)) if limits[i] < limits[i + 1]]
    runs = [(model, list(run)) for model, run in groupby(useful, key=models.__getitem__)]
    return tuple(CostRange(model, limits[run[0]], limits[run[-1] + 1]) for model, run in runs)

"""The ROC convex hull of several models: which is cheapest at which costs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.result import Result
from heldout._run.analyses.one_vs_rest import OneVsRest
from heldout._run.analyses.roc import mean_roc
from heldout._run.estimates import RunEstimates
from heldout._run.plots import classifier_curves
from heldout._run.record import BASELINE
from heldout._util.arguments import check_proportion
from heldout._util.errors import InputError
from heldout._util.text import format_number, join_words
from heldout._util.types import Array
from heldout.metrics._curves import RocPoints, corners_of, roc_points, take_points, upper_hull
from heldout.metrics._sample import Undefined

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class CostRange(Result):
    """The model is cheapest while a miss costs from `low` to `high` times a false alarm."""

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

    The two ends are the baseline's constant calls. The hull is chosen on the rows that judge it,
    so it looks somewhat better than it is.
    """

    fpr: Array
    tpr: Array
    thresholds: Array
    models: tuple[str, ...]
    prevalence: float
    ranges: tuple[CostRange, ...]
    _lines: tuple[classifier_curves.Line, ...] = ()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return classifier_curves.draw_hull(ax, self._lines, self.fpr, self.tpr, self.models)

    def _blocks(self) -> Sequence[Block]:
        best = {span.model for span in self.ranges}
        never = [line.model for line in self._lines if line.model not in best]
        text = f"Never cheapest: {join_words(never)}. " if never else ""
        text += f"At a prevalence of {self.prevalence:.3g}, and as it appears on these rows."
        rows = [[span.model, span._text()] for span in self.ranges]
        return [TextTable(["cheapest", "cost of a miss, in false alarms"], rows), Paragraph(text)]


def roc_hull_of(estimates: RunEstimates, prevalence: float | None) -> RocHull:
    if estimates.record.design.rows.task != "binary":
        raise InputError("a ROC convex hull needs two classes. See run.summary().")
    share = _prevalence(estimates, prevalence)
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
    lines = tuple(classifier_curves.Line(name, names, c.fpr, c.tpr) for name, c in curves.items())
    ranges = _ranges(hull, models, share)
    return RocHull(hull.fpr, hull.tpr, hull.thresholds, models, share, ranges, lines)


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
        curve = mean_roc(one_vs_rest.curves(roc_points))
        return corners_of(curve)
    # A model that gives only calls is one point, with no threshold.
    calls = (sample.prediction == sample.positive).astype(np.float64)
    point = roc_points(sample.truth == sample.positive, calls, sample.weights)
    return RocPoints(point.fpr, point.tpr, np.full(len(point.fpr), np.nan))


def _ranges(hull: RocPoints, models: Sequence[str], share: float) -> tuple[CostRange, ...]:
    """Two neighbours cost the same when the misses saved pay for the false alarms added."""
    with np.errstate(divide="ignore"):
        even = (1 - share) * np.diff(hull.fpr) / (share * np.diff(hull.tpr))
    limits = [0.0, *even.tolist(), math.inf]
    useful = [i for i in range(len(models)) if limits[i] < limits[i + 1]]
    runs = [(model, list(run)) for model, run in groupby(useful, key=models.__getitem__)]
    return tuple(CostRange(model, limits[run[0]], limits[run[-1] + 1]) for model, run in runs)

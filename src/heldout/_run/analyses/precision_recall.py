"""A run's precision-recall curve."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from heldout._render.blocks import Block
from heldout._render.style import Colour, add_legend
from heldout._run.analyses.curves import (
    REFERENCE_LINE,
    MeanCurve,
    OneVsRest,
    WeightedCurves,
    line_style,
    lower_median,
    printed_points,
    thinned,
    unit_square,
)
from heldout._util.types import Array, Axes
from heldout.metrics._curves import PrecisionRecallPoints, precision_recall_points
from heldout.metrics._ranking import AVERAGE_PRECISION
from heldout.metrics._sample import Undefined
from heldout.stats import Estimate
from heldout.stats._results import format_estimate, format_value


@dataclass(frozen=True, eq=False)
class PrecisionRecall(MeanCurve):
    """Precision against recall, as steps whose area is `average_precision`.

    Each precision holds back to the previous recall. `chance` is the precision of predicting
    every row positive. The other fields are as in a ROC curve.
    """

    _title = "precision-recall curve"
    average_precision: Estimate
    precision: Array
    recall: Array
    thresholds: Array
    chance: float | None = None

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"threshold": self.thresholds, "recall": self.recall, "precision": self.precision}
        )

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """Pass the axes of another model's curve to draw both together."""
        ax = unit_square(ax, "Recall", "Precision", diagonal=False)
        if self.chance is None:
            return self._write_reason(ax)
        ax.axhline(self.chance, **REFERENCE_LINE)
        style = line_style(
            self.model,
            self._models,
            f"AP {format_value(self.average_precision)}",
            color=color,
            label=label,
        )
        x, y = thinned(np.append(0, self.recall), np.append(self.precision[0], self.precision))
        ax.step(x, y, where="pre", **style)
        return add_legend(ax)

    def _point_blocks(self) -> list[Block]:
        points = self.to_frame().iloc[printed_points(len(self.recall))].to_numpy()
        rows = [[f"{t:.4g}", f"{x:.3f}", f"{y:.3f}"] for t, x, y in points]
        area = f"average precision {format_estimate(self.average_precision)}"
        return self._table(area, ["threshold", "recall", "precision"], rows, len(self.recall))


def precision_recall_of(one_vs_rest: OneVsRest) -> PrecisionRecall:
    measure = one_vs_rest.estimates.measures[AVERAGE_PRECISION.name]
    model, label, empty = one_vs_rest.model, one_vs_rest.label, np.empty(0)
    estimate, models = one_vs_rest.estimate(measure), one_vs_rest.models
    result = PrecisionRecall(model, label, estimate, empty, empty, empty, _models=models)
    try:
        curves = one_vs_rest.curves(precision_recall_points, measure)
    except Undefined as reason:
        return replace(result, reason=str(reason))
    return replace(
        result,
        **vars(_mean_curve(curves, with_thresholds=label is not None)),
        chance=float(np.dot(curves.weights, [curve.precision[-1] for curve in curves.each])),
        folds=curves.folds,
        undefined_folds=curves.undefined_folds,
        _of_seeds=one_vs_rest.design.has_seeds,
    )


def _mean_curve(
    curves: WeightedCurves[PrecisionRecallPoints], *, with_thresholds: bool
) -> PrecisionRecallPoints:
    if len(curves.each) == 1:
        return curves.each[0]
    recall = np.unique(np.concatenate([curve.recall[curve.recall > 0] for curve in curves.each]))
    precision, thresholds = np.zeros(len(recall)), []
    for curve, weight in zip(curves.each, curves.weights, strict=True):
        first = np.searchsorted(curve.recall, recall)
        precision += weight * curve.precision[first]
        if with_thresholds:
            thresholds.append(curve.thresholds[first])
    middle = lower_median(thresholds) if thresholds else np.full(len(recall), np.nan)
    return PrecisionRecallPoints(np.minimum(precision, 1), recall, middle)

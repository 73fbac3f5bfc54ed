"""The cost per row at every threshold."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.style import Colour, add_legend, new_axes
from heldout._run.analyses.curves import (
    REFERENCE_LINE,
    Curve,
    OneVsRest,
    line_style,
    printed_points,
    thinned,
)
from heldout._run.estimates import RunEstimates
from heldout._run.record import Record
from heldout._util.errors import InputError
from heldout._util.text import format_number
from heldout._util.types import Array, Axes
from heldout.metrics._costs import Costs, CostTable, resolve_costs
from heldout.metrics._curves import roc_points
from heldout.metrics._sample import Sample, Undefined


@dataclass(frozen=True, eq=False)
class CostCurve(Curve):
    """What each threshold would have cost on the held-out rows, from the highest to the lowest.

    Its lowest point is chosen on the same rows, so it is optimistically biased.
    """

    _title = "cost curve"
    thresholds: Array
    costs: Array

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"threshold": self.thresholds, "cost": self.costs})

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """Pass the axes of another model's curve to draw both together."""
        ax = new_axes(ax, (6.4, 4.4))
        ax.set(xlabel="Threshold", ylabel="Cost per row, on these rows")
        if self.reason is not None:
            return self._write_reason(ax)
        if not ax.lines:
            ax.axhline(self.costs[[0, -1]].min(), **REFERENCE_LINE, label="best constant label")
        finite = np.isfinite(self.thresholds)
        style = line_style(self.model, self._models, color=color, label=label)
        # Thresholds fall, and a cost holds down to the next of them.
        ax.step(*thinned(self.thresholds[finite], self.costs[finite]), where="post", **style)
        if finite[best := int(self.costs.argmin())]:
            ax.plot(self.thresholds[best], self.costs[best], "o", color=style["color"], ms=5)
        return add_legend(ax)

    def _point_blocks(self) -> list[Block]:
        best = int(self.costs.argmin())
        shown = sorted({best, *printed_points(len(self.costs))})
        rows = [[f"{self.thresholds[i]:.4g}", format_number(self.costs[i])] for i in shown]
        text = (
            f"On these rows {self.model} costs least, {format_number(self.costs[best])} per row, "
            f"at a threshold of {self.thresholds[best]:.4g}. On new rows expect that to cost more."
        )
        return [Paragraph(text), TextTable(["threshold", "cost"], rows, text_columns=0)]


def cost_curve_of(
    estimates: RunEstimates, model: str | None, costs: Costs | None, prevalence: float | None
) -> CostCurve:
    table = _cost_table(estimates.record, costs, prevalence)
    one_vs_rest = OneVsRest.of(estimates, model)
    model, sample, names = one_vs_rest.model, one_vs_rest.sample, one_vs_rest.models
    try:
        curve = roc_points(sample.truth == sample.positive, sample.score, sample.weights)
    except Undefined as reason:
        return CostCurve(model, np.empty(0), np.empty(0), reason=str(reason), _models=names)
    if table.by_row is not None:
        per_row = _under_row_costs(table, sample, curve.thresholds)
        return CostCurve(model, curve.thresholds, per_row, _models=names)
    p, n = sample.positive, 1 - sample.positive
    prevalence = sample.mean(sample.truth == p) if table.shares is None else table.shares[p]
    of_positives = table.matrix[p, p] * curve.tpr + table.matrix[p, n] * (1 - curve.tpr)
    of_negatives = table.matrix[n, p] * curve.fpr + table.matrix[n, n] * (1 - curve.fpr)
    per_row = prevalence * of_positives + (1 - prevalence) * of_negatives
    return CostCurve(model, curve.thresholds, per_row, _models=names)


def _under_row_costs(table: CostTable, sample: Sample, thresholds: Array) -> Array:
    """Each threshold holds for all the rows alike, and each row is charged its own costs."""
    assert table.by_row is not None
    saved, wasted = table.by_row.stakes(sample.cost_columns)
    saving = sample.weight * np.where(sample.truth == sample.positive, saved, -wasted)
    order = np.argsort(-sample.score, kind="stable")
    flagged = np.searchsorted(-sample.score[order], -thresholds, side="right")
    flagged[0] = 0  # Even an infinite score is not flagged at the first.
    none_flagged = table.of_constant_labels(sample)[1 - sample.positive]
    return np.asarray(none_flagged - np.append(0, saving[order].cumsum())[flagged] / sample.total)


def _cost_table(record: Record, costs: Costs | None, prevalence: float | None) -> CostTable:
    if (classes := record.classes) is None or classes.positive is None:
        raise InputError("a threshold needs two classes, so this run has no cost curve.")
    table = record.costs
    if costs is not None or prevalence is not None:
        own, table = table, resolve_costs(costs, prevalence, classes)
        if table is not None and own is not None and prevalence is None and not table.by_row:
            table = replace(table, shares=own.shares)
    if table is None:
        raise InputError("this run has no costs. Pass some, such as costs=Costs(fn=5, fp=1).")
    for name in table.by_row.columns if table.by_row else ():
        if name not in (record.design.rows.cost_columns or ()):
            raise InputError(
                f"this run does not keep the column {name!r}, since its own costs do not name it. "
                "Give these costs to evaluate or score."
            )
    return table

"""How often the prediction intervals hold rows that did not set them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from heldout._inference.design import Design
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.result import Result
from heldout._render.style import (
    INK,
    Colour,
    chosen_colour,
    chosen_label,
    legend_below,
    new_axes,
    plain_numbers,
)
from heldout._results import split_text
from heldout._run.analyses.curves import effective_size
from heldout._run.estimates import RunEstimates
from heldout._run.prediction_intervals.held_out import at_most, cross_fitting, held_out
from heldout._run.prediction_intervals.quantiles import HeldOut, interval_table, target_limits
from heldout._run.prediction_intervals.table import IntervalTable, rows_needed
from heldout._run.record import Record
from heldout._util.errors import InputError
from heldout._util.text import count_of, format_level, format_number
from heldout._util.types import Array, Axes
from heldout.stats import Estimate
from heldout.stats._proportions import critical_value, wilson_bounds
from heldout.stats._results import format_estimate, format_interval, format_value

LEVEL = 0.9
# More rows would hardly move the bounds at this level.
_MAX_SETTING_ROWS = 50_000
_MAX_DOTS, _CURVE_POINTS = 3000, 400


@dataclass(frozen=True)
class BandCoverage(Result):
    """The coverage among the predictions from `start` to `stop`."""

    start: float
    stop: float
    coverage: Estimate
    mean_width: float

    def _blocks(self) -> Sequence[Block]:
        return [bands_table([self])]


@dataclass(frozen=True, eq=False, repr=False)
class PredictionIntervals(Result):
    """The coverage and mean width of the delivered model's intervals, on rows that set none.

    `bands` are the thirds of the predictions, or fewer where predictions are tied.
    """

    level: float
    coverage: Estimate
    mean_width: float | None
    rows: int
    bands: tuple[BandCoverage, ...]
    assumption: str
    _table: IntervalTable | None = None
    _dots: HeldOut | None = None

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """The delivered model's intervals, over the held-out rows."""
        if self._table is None or self._dots is None:
            raise InputError(f"there are no intervals to draw, because {self.coverage.reason}.")
        ax, colour, dots = new_axes(ax), chosen_colour(color), self._dots
        x = np.linspace(dots.prediction.min(), dots.prediction.max(), _CURVE_POINTS)
        low, high = self._table.around(x, self.level).T
        name = f"{format_level(self.level)} interval" if label is None else chosen_label(label)
        ax.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0, label=name)
        if x[0] < x[-1]:
            ax.plot(x, low, x, high, color=colour, linewidth=1.2)
        else:
            ax.vlines(x[0], low[0], high[0], color=colour, alpha=0.3, linewidth=14)
        faint = 0.5 if len(dots.row) < 500 else 0.25
        look = {"color": INK, "alpha": faint, "linewidths": 0, "rasterized": True}
        ax.scatter(dots.prediction, dots.truth, 8, label="held-out row", **look)  # type: ignore[arg-type]
        ax.set(xlabel="Prediction", ylabel="True value")
        plain_numbers(ax.xaxis, ax.yaxis)
        return legend_below(ax)

    def _blocks(self) -> Sequence[Block]:
        return blocks(self)

    def __repr__(self) -> str:
        return str(self)


def falls_short(found: PredictionIntervals) -> bool:
    return found.coverage.high is not None and found.coverage.high < found.level


def can_plot(found: PredictionIntervals) -> bool:
    return found._table is not None


def blocks(found: PredictionIntervals) -> list[Block]:
    name = f"{format_level(found.level)} prediction intervals"
    if found.coverage.value is None:
        return [Paragraph(f"The coverage of {name} is unknown, because {found.coverage.reason}.")]
    text = (
        f"On {count_of(found.rows, 'row')} that did not set them, {name} have a coverage of "
        f"{format_estimate(found.coverage)} and a mean width of {format_number(found.mean_width)}."
    )
    if falls_short(found):
        text += " That is too low, so expect more misses than the level says."
    table = [bands_table(found.bands)] if found.bands[1:] else []
    return [Paragraph(text), *table, Paragraph(found.assumption)]


def bands_table(bands: Sequence[BandCoverage]) -> TextTable:
    rows = []
    for band in bands:
        ends = (
            format_number(end, (band.stop - band.start) / 10) for end in (band.start, band.stop)
        )
        cells = format_value(band.coverage), format_interval(band.coverage)
        rows.append([" to ".join(ends), *cells, format_number(band.mean_width)])
    interval = f"{format_level(bands[0].coverage.level)} confidence interval"
    return TextTable(["predictions", "coverage", interval, "mean width"], rows)


def with_picture(
    found: PredictionIntervals, estimates: RunEstimates, table: IntervalTable | str
) -> PredictionIntervals:
    if isinstance(table, str) or table.shortage(LEVEL):
        return found
    rows = held_out(estimates)
    rows = at_most(rows.take(rows.weight > 0), _MAX_DOTS)
    return replace(found, _table=table, _dots=rows.take(np.unique(rows.row, return_index=True)[1]))


def coverage_of(estimates: RunEstimates, table: IntervalTable | str) -> PredictionIntervals:
    record, design = estimates.record, estimates.record.design
    assumed = _assumption(record)

    def unknown(reason: str) -> PredictionIntervals:
        nothing = Estimate(None, None, None, record.level, "none", reason)
        return PredictionIntervals(LEVEL, nothing, None, 0, (), assumed)

    if isinstance(table, str):
        return unknown(table)
    if shortage := table.shortage(LEVEL):
        return unknown(shortage)
    rows = held_out(estimates)
    low, high = _cross_fitted(rows, design).T
    if not (checked := ~np.isnan(low)).any():
        others = "other rows" if design.rows.groups is None else "rows of other groups"
        others = others if design.rows.time is None else "earlier rows"
        return unknown(f"no tested row has {rows_needed(LEVEL)} {others} to set its interval")
    hits = (low <= rows.truth) & (rows.truth <= high)

    def measured(among: Array) -> tuple[Estimate, float]:
        width = np.average((high - low)[among], weights=design.weight[among])
        return _proportion(hits, among, design, record.level), float(width)

    bands = tuple(
        BandCoverage(float(own.min()), float(own.max()), *measured(among))
        for among in _thirds(rows, checked, table)
        for own in [rows.prediction[among]]
    )
    count = int(np.count_nonzero(np.bincount(rows.row[checked])))
    return PredictionIntervals(LEVEL, *measured(checked), count, bands, assumed)


def _cross_fitted(rows: HeldOut, design: Design) -> Array:
    """Each observation's bounds from other rows' errors alone. NaN where those are too few."""
    bounds, counted = np.full((len(rows.row), 2), np.nan), rows.weight > 0
    for setting, checking in cross_fitting(design):
        own = at_most(rows.take(np.flatnonzero(setting & counted)), _MAX_SETTING_ROWS)
        if own.size + 1e-6 >= rows_needed(LEVEL):
            table, which = interval_table(own, target_limits(own.truth), LEVEL), checking & counted
            bounds[which] = table.around(rows.prediction[which], LEVEL)
    return bounds


def _thirds(rows: HeldOut, checked: Array, table: IntervalTable) -> list[Array]:
    """With one knot, the predictions may differ only by fold, and their thirds mean nothing."""
    if len(table.knots) == 1:
        return [checked]
    cuts = np.quantile(rows.prediction[checked], [1 / 3, 2 / 3])
    third = np.searchsorted(cuts, rows.prediction)
    return [among for i in range(3) if (among := checked & (third == i)).any()]


def _proportion(hits: Array, among: Array, design: Design, level: float) -> Estimate:
    """Wilson's interval, on as many independent rows as these count as."""
    rate = float(np.average(hits[among], weights=design.weight[among]))
    if (units := int(np.count_nonzero(np.bincount(design.unit[among])))) < 2:
        reason = f"one {design.unit_name} is too few for a confidence interval"
        return Estimate(rate, None, None, level, "none", reason)
    size = effective_size(design, among, hits - rate if design.clustered else None)
    df = min(design.degrees_of_freedom, units - 1) if design.clustered else math.inf
    return Estimate(rate, *wilson_bounds(rate, size, critical_value(level, df)), level, "wilson")


def _assumption(record: Record) -> str:
    design = record.design
    text = "The level holds on average over new rows like the tested ones, not for each row."
    if design.weighted:
        text += " Rows count by their weights."
    if design.rows.groups is not None:
        whose = "the same groups" if split_text.splits_sharing_groups(design) else "new groups"
        # Nothing says whether a separate test set's groups are new.
        whose = "groups like the tested ones" if record.has_test_set else whose
        text += (
            f" It is an average over rows of {whose}: the rows of one group may be missed together."
        )
    if design.rows.time is not None:
        text += (
            " It assumes that future errors are like past ones, at the horizon that was tested. "
            "Drift breaks that, so each period was checked with earlier errors only."
        )
    if record.delivers_trained:
        text += " The trained model must not have seen the tested rows."
    return text

"""With a time, the run's metric in each period, beside the baseline's."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from heldout._data.spans import format_times
from heldout._inference.design import TIME_BLOCKS, Design
from heldout._render.blocks import TextTable
from heldout._render.description import Folded, Plot, Section
from heldout._render.page import MAX_TABLE_ROWS
from heldout._render.style import legend_below, new_axes, plain_label, plain_numbers, series_styles
from heldout._results.metric_words import spoken
from heldout._run.record import BASELINE, DELIVERED
from heldout._run.state import RunState
from heldout._run.views.time_axis import time_axis
from heldout._util.text import count_of, format_number, shorten
from heldout._util.types import Array, Axes

_TITLE = "Period by period"
# Fewer folds show no course, so their rows are cut into blocks instead.
_MIN_FOLDS = 3
_MAX_MODELS, _MAX_MARKED = 4, 40


@dataclass(frozen=True, eq=False)
class Periods:
    """The tested rows in periods that follow each other."""

    are_folds: bool
    # The codes of each one's first and last time, and its number of rows.
    first: Array
    last: Array
    rows: list[int]
    # By model; NaN where the metric has no value.
    values: dict[str, Array]


def periods_of(run: RunState) -> Periods | None:
    design, measure = run.record.design, run.record.measure
    if design.rows.time is None:
        return None
    time = design.rows.time.codes[design.row]
    parts = [np.arange(fold.start, fold.stop) for fold in design.folds]
    if not (are_folds := _follow_each_other(design, time)):
        block = design.time_blocks(TIME_BLOCKS)
        parts = [np.flatnonzero(block == own) for own in np.unique(block)]
    values = {}
    for name in _names(run):
        if are_folds:
            values[name] = np.array(run.estimates.fold_values(name), dtype=float)
        else:
            sample = run.estimates.sample(name)
            values[name] = np.array([measure.value_or_nan(sample.take(part)) for part in parts])
    if len(parts) < 2 or not np.isfinite(values[run.main_predictions]).any():
        return None
    first, last = (np.array([end(time[part]) for part in parts]) for end in (np.min, np.max))
    rows = [len(np.unique(design.row[part])) for part in parts]
    return Periods(are_folds, first, last, rows, values)


def _follow_each_other(design: Design, time: Array) -> bool:
    starts = [fold.start for fold in design.folds]
    if not _MIN_FOLDS <= len(starts) <= MAX_TABLE_ROWS:
        return False
    first, last = np.minimum.reduceat(time, starts), np.maximum.reduceat(time, starts)
    return bool(np.all(last[:-1] <= first[1:]) and np.all(first[:-1] < last[1:]))


def _names(run: RunState) -> list[str]:
    whole = [DELIVERED] * (run.main_predictions == DELIVERED)
    return [*whole, *run.best_models(_MAX_MODELS), BASELINE]


def section(run: RunState) -> Section:
    if (periods := periods_of(run)) is None:
        return Section(_TITLE, [])
    measure, time = run.record.measure, run.record.design.rows.time
    assert time is not None
    part = "a fold's test period" if periods.are_folds else "a block of the tested rows"
    caption = (
        f"Each point is {part}, drawn at its middle. "
        f"{'Higher' if measure.higher_is_better else 'Lower'} is better. {_wins(run, periods)} "
        "A single period is noisy, but a trend is a sign of drift."
    )
    ends = format_times(time, periods.first), format_times(time, periods.last)
    columns = [map(format_number, own.tolist()) for own in periods.values.values()]
    table = TextTable(
        ["from", "to", "rows", *(shorten(name, 28) for name in periods.values)],
        list(zip(*ends, (f"{count:,}" for count in periods.rows), *columns, strict=True)),
        text_columns=2,
    )
    plot = Plot(f"The {spoken(run.metric)} in each period", caption, partial(_draw, run, periods))
    return Section(_TITLE, [plot, Folded("As a table", [table])])


def _wins(run: RunState, periods: Periods) -> str:
    name = run.main_predictions
    own, baseline = periods.values[name], periods.values[BASELINE]
    known = np.isfinite(own) & np.isfinite(baseline)
    better = run.record.measure.sign * (own[known] - baseline[known]) > 0
    wins = np.count_nonzero(better & ~np.isclose(own[known], baseline[known], 1e-9, 0))
    subject = "The delivered model" if name == DELIVERED else f"The model {shorten(name, 40)}"
    among = count_of(int(known.sum()), "period") + " in which both have a value" * (not known.all())
    return f"{subject} did better than the baseline in {wins} of the {among}."


def _draw(run: RunState, periods: Periods, given: Axes) -> None:
    ax, time = new_axes(given, (7.0, 3.6)), run.record.design.rows.time
    assert time is not None
    moments = time_axis(time, ax)
    begins, ends = moments[periods.first], moments[periods.last]
    styles = series_styles([DELIVERED, *run.record.results], None, None)
    size = 5 if len(begins) <= _MAX_MARKED else 2
    for name, values in periods.values.items():
        finite = np.where(np.isfinite(values), values, np.nan)
        # The whole procedure often equals one model, and must not hide under it.
        layer = 3 if name == DELIVERED else 2
        ax.plot((begins + ends) / 2, finite, **styles[name], ms=size, lw=1.4, zorder=layer)
    margin = 0.02 * (ends[-1] - begins[0])
    ax.set_xlim(begins[0] - margin, ends[-1] + margin)
    ax.set_ylabel(plain_label(spoken(run.metric)))
    plain_numbers(ax.yaxis)
    legend_below(ax)

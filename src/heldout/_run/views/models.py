"""A run's models with their confidence intervals, and their paired differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.description import Folded, Part, Plot, Section
from heldout._render.style import (
    GREY,
    INK,
    distinct_labels,
    model_styles,
    new_axes,
    plain_label,
    plain_numbers,
)
from heldout._results.metric_words import direction, spoken
from heldout._results.verdict import is_better
from heldout._run.record import BASELINE
from heldout._run.state import RunState
from heldout._util.text import count_of, format_level, format_p, shorten
from heldout._util.types import Axes
from heldout.stats import Comparison, Estimate
from heldout.stats._results import format_interval, format_value

# Five models make ten pairs, which is as long as a table should be before it folds away.
_MAX_PAIRS_UNFOLDED = 10
# More columns of values with their intervals do not fit across the page.
_MAX_MODEL_COLUMNS = 5
# A plot with a row for more models than this does not fit on a screen.
_MAX_MODELS_PLOTTED = 25
# The baseline may stretch the axis to this many times what the models need.
_MAX_STRETCH = 4
_SCOPE = (
    "A difference is between the fitted models. The same algorithms, trained on other rows or "
    "with other seeds, may differ otherwise."
)


@dataclass(frozen=True)
class IntervalRow:
    """A value and its confidence interval, as one row of a plot."""

    value: float | None
    low: float | None
    high: float | None
    # The value as it is written.
    text: str
    filled: bool = True


def left_out_of_plots(run: RunState) -> tuple[set[str], str]:
    """The models that get no row in a plot, and what its caption says of that."""
    if len(own := run.record.own_models) <= _MAX_MODELS_PLOTTED:
        return set(), ""
    rest = set(own).difference(run.best_models(_MAX_MODELS_PLOTTED))
    return (
        rest,
        f" The plot leaves out the {count_of(len(rest), 'model')} with the worst estimates.",
    )


def estimates(run: RunState, tables: Sequence[Block]) -> Section:
    record, level = run.record, format_level(run.record.level)
    left_out, remark = left_out_of_plots(run)
    found = {name: run.estimate(name) for name in record.names if name not in left_out}
    rows = {name: IntervalRow(e.value, e.low, e.high, format_value(e)) for name, e in found.items()}
    caption = (
        f"A dot is the estimate on held-out rows, and its line is the {level} confidence interval. "
        f"The baseline ignores the features, and predicts {run.models[BASELINE].description}."
    )
    if not record.first_release:
        caption += " In every other metric, it is the best constant for that metric."
    if record.selected and not record.delivers_trained:
        caption += " 'delivered' is the whole procedure, including the selection of a model."
    label = direction(spoken(run.metric), record.measure.higher_is_better)
    plot = Plot(
        "How good each model is", caption + remark, partial(draw_intervals, rows=rows, label=label)
    )
    metrics = Folded(f"Every metric, with its {level} confidence interval", [_metrics(run)])
    described = [[name, model.description] for name, model in run.models.items()]
    descriptions = Folded("What each model is", [TextTable(["model", "description"], described, 2)])
    return Section("Models", [plot, *tables, metrics, descriptions])


def _metrics(run: RunState) -> TextTable:
    def cell(estimate: Estimate) -> str:
        bounds = "" if estimate.low is None else f" ({format_interval(estimate)})"
        return format_value(estimate) + bounds

    metrics, names = list(run.estimates.measures), run.record.names
    cells = [[cell(run.estimate(name, metric)) for metric in metrics] for name in names]
    # The longer list runs down the page.
    if len(names) <= _MAX_MODEL_COLUMNS:
        rows = [list(row) for row in zip(metrics, *cells, strict=True)]
        return TextTable(["metric", *(shorten(name, 24) for name in names)], rows)
    rows = [[name, *own] for name, own in zip(names, cells, strict=True)]
    return TextTable(["model", *(shorten(metric, 24) for metric in metrics)], rows)


def differences(run: RunState) -> Section:
    pairs, main = [pair for pair in run.comparisons if pair.difference is not None], run.main_model
    if not (own := [c if c.a == main else _reversed(c) for c in pairs if main in (c.a, c.b)]):
        return Section("Paired differences", [])
    higher, name, rows = run.record.measure.higher_is_better, shorten(main, 24), {}
    left_out, remark = left_out_of_plots(run)
    for pair in (pair for pair in own if pair.b not in left_out):
        significant, text = is_better(pair, higher) is not None, format_value(pair)
        rows[pair.b] = IntervalRow(pair.difference, pair.low, pair.high, text, significant)
    caption = (
        f"{'Right' if higher else 'Left'} of zero, {name} is better. A filled dot is a significant "
        "difference, and a hollow one could be chance. Both models are tested on the same rows, so "
        "a difference can be significant even where their own confidence intervals overlap."
    )
    label = f"{shorten(spoken(run.metric), 24)}: {name} minus the other"
    draw = partial(draw_intervals, rows=rows, label=label, zero=True)
    parts: list[Part] = [Plot(f"{name} against each other model", caption + remark, draw)]
    others = [pair for pair in pairs if main not in (pair.a, pair.b)]
    if len(pairs) <= _MAX_PAIRS_UNFOLDED:
        parts.append(_pair_table(run, own + others))
    else:
        table = _pair_table(run, own)
        parts.append(Folded(f"{name} against every other model", [table]) if left_out else table)
        parts.append(Folded("The other pairs", [_pair_table(run, others)]))
    tested = sum(pair.p_value is not None for pair in pairs)
    holm = f"'Holm p' is the p-value adjusted for {tested} tests; the intervals are not adjusted. "
    parts.append(Paragraph(holm * (tested > 1) + _SCOPE))
    return Section("Paired differences", parts)


def _reversed(pair: Comparison) -> Comparison:
    difference, low, high = (v and -v for v in (pair.difference, pair.high, pair.low))
    return replace(pair, a=pair.b, b=pair.a, difference=difference, low=low, high=high)


def _pair_table(run: RunState, pairs: Sequence[Comparison]) -> TextTable:
    words = {True: "better", False: "worse", None: "unclear"}
    rows = [
        [
            *(pair.a, pair.b, format_value(pair), format_interval(pair), format_p(pair.p_adjusted)),
            words[is_better(pair, run.record.measure.higher_is_better)],
        ]
        for pair in pairs
    ]
    interval = f"{format_level(run.record.level)} interval"
    header = ["model", "against", "difference", interval, "Holm p", "the model is"]
    return TextTable(header, rows, 2)


def draw_intervals(
    ax: Axes | None, rows: Mapping[str, IntervalRow], label: str, *, zero: bool = False
) -> Axes:
    """A baseline so far off that it would squeeze the models together is an arrow at the edge."""
    ax = new_axes(ax, (5.7, 1.1 + len(rows) * (0.36 if len(rows) < 10 else 0.26)))
    styles, side = model_styles(rows), _far_side(rows, zero)
    if zero:
        ax.axvline(0, color=INK, linewidth=0.9)
    for y, (model, row) in enumerate(rows.items()):
        colour, edge = styles[model]["color"], ax.get_yaxis_transform()
        ax.text(1.02, y, row.text, transform=edge, va="center", color=INK)
        if model == BASELINE and side:
            x, arrow, align = (0.01, "← {}", "left") if side < 0 else (0.99, "{} →", "right")
            text = arrow.format("off the scale")
            ax.text(x, y, text, transform=edge, ha=align, va="center", color=GREY, size="small")
        elif row.value is not None:
            ax.plot(np.array([row.low, row.high], dtype=float), [y, y], color=colour, lw=2.2)
            marker = "o" if model == BASELINE else styles[model]["marker"]
            ax.plot(row.value, y, marker, color=colour, mfc=colour if row.filled else "white")
    ax.set_yticks(range(len(rows)), distinct_labels(list(rows), 24))
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel=plain_label(label, 80))
    plain_numbers(ax.xaxis)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(False, axis="y")
    return ax


def _far_side(rows: Mapping[str, IntervalRow], zero: bool) -> int:
    """-1 or 1 if the baseline is far to the left or the right of the models, else 0."""
    others = [row for model, row in rows.items() if model != BASELINE]
    ends = [end for row in others for end in (row.value, row.low, row.high) if end is not None]
    value = rows[BASELINE].value if BASELINE in rows else None
    if value is None or not ends:
        return 0
    ends += [0.0] * zero
    far = 0 < _MAX_STRETCH * np.ptp(ends) < np.ptp([*ends, value])
    return int(np.sign(value - ends[0])) if far else 0

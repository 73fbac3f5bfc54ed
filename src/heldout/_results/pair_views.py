"""Estimates and paired differences, as plots and tables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from heldout._render.blocks import Paragraph, TextTable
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
from heldout._results.verdict import is_better
from heldout._util.text import format_level, format_p, shorten
from heldout._util.types import Axes
from heldout.stats import Comparison
from heldout.stats._results import format_interval, format_value, reversed_pair

# Five models make ten pairs, which is as long as a table should be before it folds away.
_MAX_PAIRS_UNFOLDED = 10
# The baseline may stretch the axis to this many times what the models need.
_BASELINE, _MAX_STRETCH = "baseline", 4


@dataclass(frozen=True)
class IntervalRow:
    """A value and its confidence interval, as one row of a plot."""

    value: float | None
    low: float | None
    high: float | None
    # The value as it is written.
    text: str
    filled: bool = True


@dataclass(frozen=True)
class Pairs:
    """The comparisons of every two models."""

    all: Sequence[Comparison]
    higher_is_better: bool
    level: float

    def of(self, main: str) -> list[Comparison]:
        """Those that have a difference and this model, which comes first in each."""
        own = (c for c in self.all if c.difference is not None and main in (c.a, c.b))
        return [pair if pair.a == main else reversed_pair(pair) for pair in own]

    def without(self, main: str) -> list[Comparison]:
        return [c for c in self.all if c.difference is not None and main not in (c.a, c.b)]

    def table(self, pairs: Sequence[Comparison]) -> TextTable:
        words = {True: "better", False: "worse", None: "unclear"}
        rows = [
            [
                *(
                    pair.a,
                    pair.b,
                    format_value(pair),
                    format_interval(pair),
                    format_p(pair.p_adjusted),
                ),
                words[is_better(pair, self.higher_is_better)],
            ]
            for pair in pairs
        ]
        interval = f"{format_level(self.level)} interval"
        header = ["model", "against", "difference", interval, "Holm p", "the model is"]
        return TextTable(header, rows, 2)

    def section(
        self, main: str, metric: str, left_out: Collection[str], remark: str, scope: str
    ) -> Section:
        """`left_out` get no row in the plot, as `remark` says. `scope` is what a test is about."""
        if not (own := self.of(main)):
            return Section("Paired differences", [])
        higher, name, rows = self.higher_is_better, shorten(main, 24), {}
        for pair in (pair for pair in own if pair.b not in left_out):
            significant, text = is_better(pair, higher) is not None, format_value(pair)
            rows[pair.b] = IntervalRow(pair.difference, pair.low, pair.high, text, significant)
        caption = (
            f"{'Right' if higher else 'Left'} of zero, {name} is better. A filled dot is a "
            "significant difference, and a hollow one could be chance. Both models are tested on "
            "the same rows, so a difference can be significant even where their own confidence "
            "intervals overlap."
        )
        label = f"{shorten(metric, 24)}: {name} minus the other"
        draw = partial(draw_intervals, rows=rows, label=label, zero=True)
        parts: list[Part] = [Plot(f"{name} against each other model", caption + remark, draw)]
        others = self.without(main)
        if len(own + others) <= _MAX_PAIRS_UNFOLDED:
            parts.append(self.table(own + others))
        else:
            table = self.table(own)
            parts.append(
                Folded(f"{name} against every other model", [table]) if left_out else table
            )
            parts.append(Folded("The other pairs", [self.table(others)]))
        tested = sum(pair.p_value is not None for pair in self.all)
        holm = (
            f"'Holm p' is the p-value adjusted for {tested} tests; the intervals are not adjusted. "
        )
        return Section("Paired differences", [*parts, Paragraph(holm * (tested > 1) + scope)])


def draw_intervals(
    ax: Axes | None,
    rows: Mapping[str, IntervalRow],
    label: str,
    *,
    zero: bool = False,
    styles: Mapping[str, Mapping[str, Any]] | None = None,
) -> Axes:
    """A baseline so far off that it would squeeze the models together is an arrow at the edge."""
    ax = new_axes(ax, (5.7, 1.1 + len(rows) * (0.36 if len(rows) < 10 else 0.26)))
    styles, side = styles or model_styles(rows), _far_side(rows, zero)
    if zero:
        ax.axvline(0, color=INK, linewidth=0.9)
    for y, (model, row) in enumerate(rows.items()):
        colour, edge = styles[model]["color"], ax.get_yaxis_transform()
        ax.text(1.02, y, row.text, transform=edge, va="center", color=INK)
        if model == _BASELINE and side:
            x, arrow, align = (0.01, "← {}", "left") if side < 0 else (0.99, "{} →", "right")
            text = arrow.format("off the scale")
            ax.text(x, y, text, transform=edge, ha=align, va="center", color=GREY, size="small")
        elif row.value is not None:
            ax.plot(np.array([row.low, row.high], dtype=float), [y, y], color=colour, lw=2.2)
            marker = "o" if model == _BASELINE else styles[model]["marker"]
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
    others = [row for model, row in rows.items() if model != _BASELINE]
    ends = [end for row in others for end in (row.value, row.low, row.high) if end is not None]
    value = rows[_BASELINE].value if _BASELINE in rows else None
    if value is None or not ends:
        return 0
    ends += [0.0] * zero
    far = 0 < _MAX_STRETCH * np.ptp(ends) < np.ptp([*ends, value])
    return int(np.sign(value - ends[0])) if far else 0

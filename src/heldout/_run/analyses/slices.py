"""The weak slices of a run, as they print and plot."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import overload

import numpy as np
import pandas as pd

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.printable import printable
from heldout._render.result import Result
from heldout._render.style import (
    GREY,
    Colour,
    chosen_colour,
    chosen_label,
    label_once,
    legend_below,
    new_axes,
    plain_label,
    plain_numbers,
)
from heldout._results.metric_words import spoken
from heldout._run.record import DELIVERED
from heldout._util.text import count_of, format_level, format_number, format_p, p_text, shorten
from heldout._util.types import Axes

# A longer condition is shortened in a plot.
_MAX_CONDITION = 34


@dataclass(frozen=True, eq=False, repr=False)
class Slice(Result):
    """The rows that meet a rule, on which the model's loss is clearly higher than on the rest.

    `rows` counts all that meet it. The other numbers come from the half that confirmed it.
    """

    where: str
    columns: tuple[str, ...]
    rows: int
    # The loss that the next four are in. Higher is worse.
    metric: str
    value: float
    low: float | None
    high: float | None
    rest: float
    p_adjusted: float

    def _blocks(self) -> Sequence[Block]:
        value, interval, rest = _numbers(self)
        text = (
            f"{self.where} ({count_of(self.rows, 'row')}): {spoken(self.metric)} {value} "
            f"({interval}), against {rest} elsewhere, {p_text(self.p_adjusted)}"
        )
        return [Paragraph(text)]

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, eq=False, repr=False)
class Slices(Result, Sequence[Slice]):
    """A sequence of weak slices, strongest first. If no search was possible, `reason` says why."""

    entries: tuple[Slice, ...]
    # "delivered", or the first of the models that were scored.
    model: str
    # The loss that was searched in.
    metric: str | None
    level: float
    reason: str | None = None

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Slice]:
        return iter(self.entries)

    @overload
    def __getitem__(self, index: int) -> Slice: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Slice, ...]: ...
    def __getitem__(self, index: int | slice) -> Slice | tuple[Slice, ...]:
        return self.entries[index]

    def to_frame(self) -> pd.DataFrame:
        """A row for each slice."""
        names = [field.name for field in fields(Slice)]
        lines = [[getattr(entry, name) for name in names] for entry in self]
        return printable(pd.DataFrame(lines, columns=names))

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """Each slice's loss with its confidence interval, beside the loss of the other rows."""
        colour, ax = chosen_colour(color), new_axes(ax, (6.4, 1.5 + 0.55 * len(self)), (2.6, 0.8))
        if not self:
            ax.text(0.5, 0.5, "No weak slice", ha="center", color=GREY, transform=ax.transAxes)
            ax.set(xticks=[], yticks=[])
            return ax
        numbers = [(entry.value, entry.low, entry.high, entry.rest) for entry in self]
        (value, low, high, rest), y = np.array(numbers, dtype=float).T, np.arange(len(self))
        ax.hlines(y, low, high, color=colour, linewidth=1.4)
        name = "in the slice" if label is None else chosen_label(label)
        ax.plot(value, y, "o", color=colour, ms=5, label=name)
        ax.plot(rest, y, "x", color=GREY, ms=6, label=label_once(ax, "in the other rows"))
        ax.set_yticks(y, [_tick(entry) for entry in self])
        ax.set(xlabel=plain_label(spoken(self[0].metric), 40), ylim=(len(self) - 0.5, -0.5))
        if rest.min() >= 0:
            ax.set_xlim(left=0)
        ax.grid(False, axis="y")
        plain_numbers(ax.xaxis)
        return legend_below(ax)

    def _blocks(self) -> Sequence[Block]:
        return [slices_table(self), Paragraph(how_to_read(self))] if self else [why_none(self)]

    def __repr__(self) -> str:
        return str(self)


def _numbers(entry: Slice) -> tuple[str, str, str]:
    """The value, its interval and the rest, with the digits that the interval supports."""
    if entry.low is None or entry.high is None:
        return format_number(entry.value), "n/a", format_number(entry.rest)
    # A heavy tail puts the upper bound far off, which must not cost the others their digits.
    width = min(entry.high - entry.low, 2 * (entry.value - entry.low) or math.inf)
    value, low, high = (format_number(x, width) for x in (entry.value, entry.low, entry.high))
    # The other rows' loss may be too small to show in those digits.
    return (
        value,
        f"{low} to {high}",
        format_number(entry.rest, min(width, abs(entry.rest) or width)),
    )


def _tick(entry: Slice) -> str:
    """A line for each half of a long rule."""
    text, lines = f"{entry.where} ({entry.rows:,})", [""]
    for word in text.split(" "):
        if len(lines) < 2 and lines[-1] and len(lines[-1]) + len(word) >= _MAX_CONDITION:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return "\n".join(plain_label(line, _MAX_CONDITION + 6) for line in lines)


def _of_model(found: Slices) -> str:
    unnamed = found.model in (DELIVERED, "model")
    return "" if unnamed else f" of model {shorten(found.model, 24)}"


def slices_table(found: Slices, most: int | None = None) -> TextTable:
    shown = found[:most]
    title = f"weak slice{_of_model(found)}"
    title += f" ({most} of {len(found)})" * (len(shown) < len(found))
    header = [title, "rows", shorten(found[0].metric, 16), f"{format_level(found.level)} interval"]
    rows = [[e.where, f"{e.rows:,}", *_numbers(e), format_p(e.p_adjusted)] for e in shown]
    return TextTable([*header, "rest", "p"], rows)


def how_to_read(found: Slices) -> str:
    return (
        f"The loss ({spoken(found[0].metric)}) is higher in each slice than in the rest. "
        "The rules were found on one half of the held-out rows. The losses and the p-values, with "
        "Holm's correction, are from the other half."
    )


def why_none(found: Slices) -> Paragraph:
    if found.reason is not None:
        return Paragraph(f"No search for weak slices: {found.reason}.")
    return Paragraph(
        f"No weak slice{_of_model(found)}: no rule on one or two columns has a clearly higher "
        f"{spoken(found.metric or 'loss')}. A small or mild one could have been missed."
    )

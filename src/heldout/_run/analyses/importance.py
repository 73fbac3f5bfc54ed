"""How much worse the delivered model gets when each column is shuffled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np
import pandas as pd

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.printable import printable
from heldout._render.result import Result
from heldout._render.style import (
    GREY,
    Colour,
    add_legend,
    chosen_colour,
    chosen_label,
    distinct_labels,
    new_axes,
    plain_label,
    plain_numbers,
)
from heldout._results.metric_words import spoken
from heldout._util.text import count_of, format_level, format_number, join_words, shorten
from heldout._util.types import Array, Axes

MAX_SHOWN = 20
_MAX_NAMED_SETS, _MAX_NAMED_COLUMNS = 3, 4


@dataclass(frozen=True, repr=False)
class FeatureImportance(Result):
    """How much worse the metric gets when one feature is shuffled, with a confidence interval."""

    feature: str
    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None

    def _blocks(self) -> Sequence[Block]:
        value, interval = _numbers(self)
        return [Paragraph(f"{self.feature}: {value} ({self.reason or interval})")]

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Result, Sequence[FeatureImportance]):
    """A sequence of the features, strongest first. If it is empty, `reason` says why."""

    entries: tuple[FeatureImportance, ...]
    metric: str
    level: float
    # How many held-out rows were shuffled.
    rows: int = 0
    # The features whose importance is above zero after Holm's correction for all of them.
    clear: tuple[str, ...] = ()
    # Sets of columns that can stand in for each other.
    correlated: tuple[tuple[str, ...], ...] = ()
    reason: str | None = None

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[FeatureImportance]:
        return iter(self.entries)

    @overload
    def __getitem__(self, index: int) -> FeatureImportance: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[FeatureImportance, ...]: ...
    def __getitem__(self, index: int | slice) -> FeatureImportance | tuple[FeatureImportance, ...]:
        return self.entries[index]

    def to_frame(self) -> pd.DataFrame:
        """A row for each feature."""
        numbers = ["value", "low", "high"]
        lines = [(entry.feature, entry.value, entry.low, entry.high) for entry in self]
        frame = pd.DataFrame(lines, columns=["feature", *numbers])
        return printable(frame.astype(dict.fromkeys(numbers, float)))

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """The 20 strongest features with their intervals. A filled dot is clearly above zero."""
        shown, colour = self[:MAX_SHOWN], chosen_colour(color)
        ax = new_axes(ax, (6.0, max(1.2 + 0.24 * len(shown), 2.0)), (2.0, 0.8))
        y = _places(ax, [entry.feature for entry in shown])
        numbers = [(entry.value, entry.low, entry.high) for entry in shown]
        value, low, high = np.array(numbers, dtype=float).reshape(-1, 3).T
        clear = np.array([entry.feature in self.clear for entry in shown], dtype=bool)
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.hlines(y, low, high, color=colour, linewidth=1.4)
        name = None if label is None else chosen_label(label)
        ax.plot(value[clear], y[clear], "o", color=colour, ms=5, label=name)
        ax.plot(value[~clear], y[~clear], "o", color=colour, mfc="white", ms=5)
        ax.set_xlabel(f"how much worse the {plain_label(spoken(self.metric), 30)} gets")
        ax.grid(False, axis="y")
        plain_numbers(ax.xaxis)
        return add_legend(ax, "lower right")

    def _blocks(self) -> Sequence[Block]:
        if not self:
            return [why_none(self)]
        return [importance_table(self, MAX_SHOWN), [how_to_read(self), *correlation_notes(self)]]

    def __repr__(self) -> str:
        return str(self)


def _places(ax: Axes, features: list[str]) -> Array:
    """On axes that show another run's importance, a feature keeps its line."""
    drawn = [tick.get_text() for tick in ax.get_yticklabels()] if ax.has_data() else []
    labels = distinct_labels(features)
    lines = list(dict.fromkeys([*drawn, *labels]))
    ax.set_yticks(range(len(lines)), lines)
    ax.set_ylim(max(len(lines), 1) - 0.5, -0.5)
    return np.array([lines.index(text) + 0.2 * (len(ax.collections) % 3) for text in labels])


def _numbers(entry: FeatureImportance) -> tuple[str, str]:
    if entry.low is None or entry.high is None:
        return format_number(entry.value), "n/a"
    value, low, high = (
        format_number(x, entry.high - entry.low) for x in (entry.value, entry.low, entry.high)
    )
    return value, f"{low} to {high}"


def importance_table(found: Importance, most: int) -> TextTable:
    shown = found[:most]
    first = f"feature ({len(shown)} of {len(found):,})" if len(shown) < len(found) else "feature"
    header = [
        first,
        f"{shorten(found.metric, 20)} worse by",
        f"{format_level(found.level)} interval",
    ]
    return TextTable(header, [[shorten(entry.feature, 40), *_numbers(entry)] for entry in shown])


def why_none(found: Importance) -> Paragraph:
    return Paragraph(f"There is no feature importance, because {found.reason}.")


def how_many_matter(found: Importance) -> str:
    total = count_of(len(found), "feature")
    if not found.clear:
        return f"After Holm's correction for {total}, none is shown to matter."
    verb = "matters" if len(found.clear) == 1 else "matter"
    return f"After Holm's correction for {total}, {len(found.clear):,} clearly {verb}."


def how_to_read(found: Importance) -> Paragraph:
    reasons = dict.fromkeys(entry.reason for entry in found if entry.reason)
    return Paragraph(
        f"Each feature was shuffled among {count_of(found.rows, 'held-out row')}, with no new fit. "
        f"{how_many_matter(found)}" + "".join(f" Where a figure is missing, {r}." for r in reasons)
    )


def correlation_notes(found: Importance, most: int = _MAX_NAMED_SETS) -> list[Paragraph]:
    """The sets that hold the strongest features come first."""
    rank = {entry.feature: place for place, entry in enumerate(found)}
    ordered = (sorted(names, key=rank.__getitem__) for names in found.correlated)
    if not (sets := sorted(ordered, key=lambda names: rank[names[0]])):
        return []
    texts = [_listed(names) for names in sets[:most]]
    texts += [f"and {count_of(len(sets) - most, 'more set')}"] * (len(sets) > most)
    text = (
        f"Strongly correlated: {'; '.join(texts)}. Shuffling one leaves the others to stand in for "
        "it, which can hide them all. Use lesion to refit without them together."
    )
    return [Paragraph(text)]


def _listed(names: list[str]) -> str:
    shown = [repr(shorten(name, 30)) for name in names[:_MAX_NAMED_COLUMNS]]
    return join_words(shown + [f"{len(names) - len(shown):,} more"] * (len(names) > len(shown)))

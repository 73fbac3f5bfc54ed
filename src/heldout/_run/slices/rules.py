"""Conditions on a column, and rules made of them. Each selects exactly the rows that it states."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from heldout._run.slices.columns import Column
from heldout._util.types import Array


class Bound(NamedTuple):
    """One end of a range."""

    value: float
    inclusive: bool


@dataclass(frozen=True)
class Range:
    """The numbers or dates between two bounds, of which one may be open. No missing value is."""

    column: Column
    low: Bound | None
    high: Bound | None

    def selects(self, rows: Array) -> Array:
        values = self.column.values[rows]
        inside, as_stored = ~np.isnan(values), values.dtype.type
        if self.low is not None:
            cut = as_stored(self.low.value)
            inside &= values >= cut if self.low.inclusive else values > cut
        if self.high is not None:
            cut = as_stored(self.high.value)
            inside &= values <= cut if self.high.inclusive else values < cut
        return np.asarray(inside)

    @property
    def choices(self) -> int:
        return (self.low is not None) + (self.high is not None)

    def __str__(self) -> str:
        column, low, high = self.column, self.low, self.high
        if low is None and high is None:
            return f"{column.name} is not missing"
        inside = column.values[self.selects(np.arange(len(column.values)))]
        if len(inside) and inside.min() == inside.max():
            return f"{column.name} = {column.spell(inside[0])}"
        if high is None:
            assert low is not None
            return f"{column.name} >{'=' * low.inclusive} {column.spell(low.value)}"
        below = f"{column.name} <{'=' * high.inclusive} {column.spell(high.value)}"
        return f"{column.spell(low.value)} <{'=' * low.inclusive} {below}" if low else below


@dataclass(frozen=True)
class OneOf:
    """Some of a column's categories."""

    column: Column
    codes: tuple[int, ...]

    def selects(self, rows: Array) -> Array:
        return np.isin(self.column.values[rows], self.codes)

    @property
    def choices(self) -> int:
        return len(self.codes)

    def __str__(self) -> str:
        labels = sorted(self.column.spell(code) for code in self.codes)
        if len(labels) == 1:
            return f"{self.column.name} = {labels[0]}"
        return f"{self.column.name} in {{{', '.join(labels)}}}"


@dataclass(frozen=True)
class Missing:
    """The rows that have no value in a column."""

    column: Column

    def selects(self, rows: Array) -> Array:
        return np.asarray(np.isnan(self.column.values[rows]))

    @property
    def choices(self) -> int:
        return 1

    def __str__(self) -> str:
        return f"{self.column.name} is missing"


# Each counts its `choices`, the cut points or categories that the search was free to pick.
Condition: TypeAlias = Range | OneOf | Missing
# All of its conditions hold. Each is on another column.
Rule: TypeAlias = tuple[Condition, ...]

# Slices repeat each other if they share more than this part of the smaller one's rows.
_MAX_OVERLAP = 2 / 3


def selected(rule: Rule, rows: Array) -> Array:
    """Whether each of these rows meets the rule."""
    member = np.ones(len(rows), dtype=bool)
    for condition in rule:
        member &= condition.selects(rows)
    return member


def are_alike(first: Array, second: Array) -> bool:
    """Of two slices, each given as whether a row is in it."""
    smaller = min(np.count_nonzero(first), np.count_nonzero(second))
    return bool(np.count_nonzero(first & second) > _MAX_OVERLAP * smaller)

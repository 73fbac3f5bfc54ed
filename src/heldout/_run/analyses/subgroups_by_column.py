"""The subgroups of several columns, each apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from heldout._render.blocks import Block
from heldout._render.printable import printable
from heldout._render.result import Result
from heldout._render.style import Colour
from heldout._run.analyses.subgroups import (
    Subgroups,
    naive_baseline,
    plot_subgroups,
    subgroups_blocks,
)
from heldout._util.errors import suggest
from heldout._util.text import shorten
from heldout._util.types import Axes, Json


@dataclass(frozen=True, eq=False)
class SubgroupsByColumn(Result, Mapping[str, Subgroups]):
    """The `Subgroups` of each column of `by`, under its name."""

    _columns: tuple[Subgroups, ...]

    def __getitem__(self, name: str) -> Subgroups:
        for column in self._columns:
            if column.by == name:
                return column
        raise KeyError(f"by had no column {name!r}. {suggest(name, list(self))}")

    def __iter__(self) -> Iterator[str]:
        return (column.by for column in self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def to_dict(self) -> Json:
        return {name: column.to_dict() for name, column in self.items()}

    def to_frame(self) -> pd.DataFrame:
        """A row for each column, subgroup, model and metric."""
        frames = {name: pd.DataFrame(column.to_frame()) for name, column in self.items()}
        return printable(pd.concat(frames, names=["by"]).reset_index(0).reset_index(drop=True))

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """The run's metric with its confidence interval, column after column."""
        named = [(f"{shorten(c.by, 14)}: {e.value}", e) for c in self._columns for e in c.entries]
        metric, naive = self._columns[0].metric, naive_baseline(self._columns[0])
        return plot_subgroups(named, "subgroup", metric, ax, color, label, naive)

    def _blocks(self) -> Sequence[Block]:
        return [block for column in self._columns for block in subgroups_blocks(column)]


def as_reported(columns: Sequence[Subgroups]) -> Subgroups | SubgroupsByColumn | None:
    return SubgroupsByColumn(tuple(columns)) if columns[1:] else next(iter(columns), None)

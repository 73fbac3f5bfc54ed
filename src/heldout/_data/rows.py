"""Everything known about the rows except their features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from heldout._data.classes import Classes
from heldout._util.types import Array, Task

# The values of the columns that costs name.
CostColumns: TypeAlias = Mapping[str, Array]


def take_costs(columns: CostColumns | None, rows: Array | slice) -> CostColumns | None:
    return columns and {name: values[rows] for name, values in columns.items()}


def is_fixed_within(values: Array, codes: Array) -> bool:
    """Whether rows with the same code always have the same value."""
    last = np.zeros(int(codes.max()) + 1, dtype=values.dtype)
    last[codes] = values
    return np.array_equal(last[codes], values, equal_nan=True)


@dataclass(frozen=True, eq=False)
class CodedColumn:
    """A column as positions among its distinct values: sorted, or for subgroups in their order."""

    codes: Array
    values: Array
    name: str | None = None
    # For times that came with a zone: `values`, which are in UTC, as the local clock showed them.
    local: Array | None = None
    # The zone itself, if the column named one. It is not stored.
    zone: object = None

    def take(self, rows: Array) -> "CodedColumn":
        return CodedColumn(self.codes[rows], self.values, self.name, self.local, self.zone)

    def decode(self) -> Array:
        return np.asarray(self.values[self.codes])


@dataclass(frozen=True, eq=False)
class Rows:
    """The target of each row, with any weight, group, time, series, subgroup and costs."""

    # Class codes, or the numbers of a regression.
    truth: Array
    classes: Classes | None
    # Where each row stood in the user's data, before rows without a target were left out.
    position: Array
    weights: Array | None = None
    groups: CodedColumn | None = None
    time: CodedColumn | None = None
    # Columns of subgroups to report on. They take no part in splitting or fitting.
    by: tuple[CodedColumn, ...] = ()
    # Kept apart from the features, so that a study which changes those leaves the costs true.
    cost_columns: CostColumns | None = None
    # Stores or sensors that recur in the future. Unlike groups, they lie on both sides of a split.
    series: CodedColumn | None = None
    # A naive baseline: "last", or a season such as "7D", which is also that of MASE's scale.
    baseline: str | None = None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def task(self) -> Task:
        if self.classes is None:
            return "regression"
        return "binary" if len(self.classes) <= 2 else "multiclass"

    def take(self, rows: Array) -> "Rows":
        return Rows(
            self.truth[rows],
            self.classes,
            self.position[rows],
            None if self.weights is None else self.weights[rows],
            self.groups and self.groups.take(rows),
            self.time and self.time.take(rows),
            tuple(column.take(rows) for column in self.by),
            cost_columns=take_costs(self.cost_columns, rows),
            series=self.series and self.series.take(rows),
            baseline=self.baseline,
        )

    def decode(self, values: Array) -> Array:
        """Truths or predictions as the user's own labels."""
        return values if self.classes is None else np.asarray(self.classes.values[values])

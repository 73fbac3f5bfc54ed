"""A labelled table, validated once. Users hold it as a `Data`."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from heldout._data import columns, subgroups
from heldout._data.categories import ordered_levels, with_level_order
from heldout._data.classes import Classes
from heldout._data.columns import encode_target
from heldout._data.cost_columns import as_costs, named_columns
from heldout._data.features import (
    accept_features,
    column_names,
    count_rows,
    refuse_infinite,
    take_rows,
)
from heldout._data.indexes import check_index_order, indexes_of
from heldout._data.origin import Origin
from heldout._data.rows import Rows, is_fixed_within
from heldout._data.schema import find_column
from heldout._data.zones import with_local_clock
from heldout._util.errors import InputError, warn
from heldout._util.text import count_of
from heldout._util.types import Array, Task


class Dataset:
    """Features, and everything else that is known about their rows."""

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        time: Any = None,
        series: Any = None,
        weights: Any = None,
        positive: object = None,
        task: str | None = None,
        origin: Origin | None = None,
    ) -> None:
        self.origin = origin = origin or Origin()
        X = accept_features(X)
        size = count_rows(X)
        labels = columns.as_column(y, "y", size)
        kept = np.flatnonzero(~columns.is_missing(labels))
        if not len(kept):
            raise InputError(f"{origin.column('y')} holds no values. Some rows need a target.")
        refuse_infinite(X, origin)

        self.labels = labels[kept]
        self._levels = ordered_levels(y)
        self.given_task, self.given_positive = task, positive
        self.source_size = size
        # Rows are cut from the features only when someone asks for them.
        self._features: tuple[Any, Array | None] = (X, None if len(kept) == size else kept)
        if isinstance(series, str):
            series = X[find_column(series, column_names(X) or [], "X")]
        roles = {"weights": weights, "groups": groups, "time": time, "series": series}
        self.rows = Rows(
            *self._target(task, kept), position=kept, **_roles(roles, size, kept, origin)
        )
        _refuse_series_as_groups(self.rows, origin)
        given = {"X": X, "y": y, "groups": groups, "time": time, "weights": weights}
        indexes = indexes_of(given | {"series": series})
        # The first is kept for subgroups that come later.
        self._index = dict(list(indexes.items())[:1])
        # What was guessed or left out on the way in. A run keeps these.
        self.notes = check_index_order(indexes)
        if len(kept) < size:
            self.notes += (f"Left out {count_of(size - len(kept), 'row')} with no target.",)
            warn(self.notes[-1])

    def _target(self, task: str | None, position: Array) -> tuple[Array, Classes | None]:
        truth, classes = encode_target(
            self.labels,
            task=task,
            positive=self.given_positive,
            origin=self.origin,
            position=position,
        )
        return truth, with_level_order(classes, self._levels)

    @property
    def X(self) -> Any:
        features, rows = self._features
        if rows is not None:
            features = take_rows(features, rows)
            self._features = (features, None)
        return features

    @property
    def y(self) -> Array:
        return self.rows.decode(self.rows.truth)

    @property
    def groups(self) -> Array | None:
        return None if self.rows.groups is None else self.rows.groups.decode()

    @property
    def time(self) -> Array | None:
        return None if self.rows.time is None else self.rows.time.decode()

    @property
    def series(self) -> Array | None:
        return None if self.rows.series is None else self.rows.series.decode()

    @property
    def weights(self) -> Array | None:
        return self.rows.weights

    @property
    def task(self) -> Task:
        return self.rows.task

    @property
    def classes(self) -> tuple[Any, ...] | None:
        classes = self.rows.classes
        return None if classes is None else tuple(classes.values[classes.shown_codes].tolist())

    @property
    def positive(self) -> Any:
        classes = self.rows.classes
        if classes is None or classes.positive is None:
            return None
        return classes.values[classes.positive].item()

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Array) -> "Dataset":
        part = self.replace(rows=self.rows.take(rows))
        features, pending = self._features
        part._features = (features, rows if pending is None else pending[rows])
        return part

    def replace(self, *, X: Any = None, rows: Rows | None = None) -> "Dataset":
        """A copy with other features or other row facts."""
        changed = copy.copy(self)
        if X is not None:
            changed._features = (X, None)
        if rows is not None:
            changed.rows = rows
        return changed

    def with_subgroups(self, by: Any) -> "Dataset":
        """`by` is a column or several: a name in X, or a value for each original or kept row."""
        found, notes = [], self.notes
        for name, values in subgroups.columns_of(by, (self.source_size, len(self))):
            if values is None:
                name = find_column(name, column_names(self.X) or [], "X")
                column = columns.as_column(values := self.X[name], name)
            else:
                column, indexes = self._of_kept_rows(columns.as_column(values, "by"))
                notes += check_index_order(indexes | indexes_of({"by": values}))
            levels = subgroups.category_levels(values)
            units = self.rows.groups, self.rows.series
            found.append(subgroups.subgroup_column(column, str(name), levels, *units))
        changed = self.replace(rows=replace(self.rows, by=subgroups.distinct_columns(found)))
        changed.notes = tuple(dict.fromkeys(notes))
        return changed

    def _of_kept_rows(self, column: Array) -> tuple[Array, dict[str, Any]]:
        """A column of `by`, with the index that its own ought to match."""
        if len(column) == self.source_size:
            return column[self.rows.position], self._index
        if len(column) == len(self):
            return column, {key: index[self.rows.position] for key, index in self._index.items()}
        kept = f", or for each of the {len(self):,} that have a target"
        raise InputError(
            f"by has {count_of(len(column), 'row')}. Rows pair by position, so pass a "
            f"value for each of the {self.source_size:,} rows of the data"
            f"{kept if len(self) < self.source_size else ''}."
        )

    def with_roles(self, *, groups: Any, time: Any, weights: Any) -> "Dataset":
        """With those that are not None. Each has a value for each original row."""
        given = {"groups": groups, "time": time, "weights": weights}
        given = {name: values for name, values in given.items() if values is not None}
        for name in given:
            if getattr(self.rows, name) is not None:
                raise InputError(f"X is a Data, which has its own {name}. Give them in one place.")
        found = _roles(given, self.source_size, self.rows.position, self.origin)
        return self.replace(rows=replace(self.rows, **found))

    def with_cost_columns(self, names: Sequence[str]) -> "Dataset":
        """With these columns of X as each row's costs."""
        if not names:
            return self
        origin = self.origin
        named = named_columns(
            self.X, names, f"the features of {origin.name}" if origin.name else "X"
        )
        costs = as_costs(named, origin, self.rows.position)
        return self.replace(rows=replace(self.rows, cost_columns=costs))

    def with_task(self, task: str | None) -> "Dataset":
        """The same data for an estimator's task, unless the user named one."""
        if self.given_task or task is None or (task == "regression") == (self.task == "regression"):
            return self
        truth, classes = self._target(task, self.rows.position)
        return self.replace(rows=replace(self.rows, truth=truth, classes=classes))

    def __getstate__(self) -> dict[str, Any]:
        # Workers do not need the file behind the line numbers, nor the index.
        return self.__dict__ | {"origin": replace(self.origin, locate=None), "_index": {}}

    def __copy__(self) -> "Dataset":
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin


def _refuse_series_as_groups(rows: Rows, origin: Origin) -> None:
    if rows.series is None or rows.groups is None:
        return
    if not is_fixed_within(rows.groups.codes, rows.series.codes):
        return
    series, groups = origin.option("--series", "series="), origin.option("--group", "groups=")
    raise InputError(
        "each series lies within one group, but groups are kept out of training, and series "
        f"recur in it. To predict the future of known ones, give only {series}; to predict new "
        f"ones, give only {groups}."
    )


def _roles(given: dict[str, Any], size: int, kept: Array, origin: Origin) -> dict[str, Any]:
    """The weights, groups, time and series of the kept rows, as `Rows` holds them."""
    readers: dict[str, Callable[..., Any]] = {
        "weights": columns.as_weights,
        "groups": columns.as_groups,
        "series": columns.as_series,
        "time": lambda values, *where: with_local_clock(
            columns.as_time(values, origin, kept, ordered_levels(given["time"])),
            given["time"],
            kept,
        ),
    }
    return {
        name: readers[name](columns.as_column(values, name, size)[kept], origin, kept)
        for name, values in given.items()
        if values is not None
    }

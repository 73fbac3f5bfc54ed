"""A labelled table, validated once."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np

from heldout._data import columns
from heldout._data.categories import ordered_levels, with_level_order
from heldout._data.classes import Classes
from heldout._data.features import (
    accept_features,
    column_names,
    count_rows,
    refuse_infinite,
    take_rows,
)
from heldout._data.indexes import check_index_order, indexes_of
from heldout._data.origin import Origin
from heldout._data.rows import Rows
from heldout._data.schema import find_column
from heldout._data.target import settle_target
from heldout._util.errors import InputError, warn
from heldout._util.text import count_of
from heldout._util.types import Array, Task


class Data:
    """Features and a target, with any groups, times and weights.

    Rows pair by position. pandas inputs whose indexes are in different orders get a warning.

    Args:
        X: An array, a sparse matrix, a pandas or polars frame, or a list of texts.
        y: Labels or numbers. Rows without one are left out, with a warning.
        groups: Rows of one group (a patient, a speaker) are never split across a fold's sides.
        time: Numbers, dates or ordered categories. Models then train on earlier rows than they
            are tested on.
        weights: Relative importance, for fitting and scoring. They are scaled to mean 1.
        positive: The positive class of two.
        task: "classification" or "regression". By default the estimator's kind decides, and
            failing that the target: text, two values or at most 20 whole numbers are classes.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        time: Any = None,
        weights: Any = None,
        positive: object = None,
        task: str | None = None,
        _origin: Origin | None = None,
    ) -> None:
        origin = _origin or Origin()
        X = accept_features(X)
        size = count_rows(X)
        labels = columns.as_column(y, "y", size)
        kept = np.flatnonzero(~columns.is_missing(labels))
        if not len(kept):
            raise InputError(f"{origin.column('y')} holds no values. Some rows need a target.")
        refuse_infinite(X, origin)

        def kept_rows(values: Any, name: str) -> tuple[Array, Origin, Array]:
            return columns.as_column(values, name, size)[kept], origin, kept

        self._y = labels[kept]
        self._levels = ordered_levels(y)
        self._asked = (task, positive)
        self._origin = origin
        self._source_size = size
        # Rows are cut from the features only when someone asks for them.
        self._features: tuple[Any, Array | None] = (X, None if len(kept) == size else kept)
        self._rows = Rows(
            *self._target(task, kept),
            position=kept,
            weights=None if weights is None else columns.as_weights(*kept_rows(weights, "weights")),
            groups=None if groups is None else columns.as_groups(*kept_rows(groups, "groups")),
            time=None
            if time is None
            else columns.as_time(*kept_rows(time, "time"), ordered_levels(time)),
        )
        indexes = indexes_of({"X": X, "y": y, "groups": groups, "time": time, "weights": weights})
        # The first is kept for subgroups that come later.
        self._index = dict(list(indexes.items())[:1])
        # What was guessed or left out on the way in. A run keeps these.
        self._notes = check_index_order(indexes)
        if len(kept) < size:
            self._notes += (f"Left out {count_of(size - len(kept), 'row')} with no target.",)
            warn(self._notes[-1])

    def _target(self, task: str | None, position: Array) -> tuple[Array, Classes | None]:
        truth, classes = settle_target(
            self._y, task=task, positive=self._asked[1], origin=self._origin, position=position
        )
        return truth, with_level_order(classes, self._levels)

    @property
    def X(self) -> Any:
        """The features of the rows that have a target."""
        features, rows = self._features
        if rows is not None:
            features = take_rows(features, rows)
            self._features = (features, None)
        return features

    @property
    def y(self) -> Array:
        return self._rows.decode(self._rows.truth)

    @property
    def groups(self) -> Array | None:
        return None if self._rows.groups is None else self._rows.groups.decode()

    @property
    def time(self) -> Array | None:
        return None if self._rows.time is None else self._rows.time.decode()

    @property
    def weights(self) -> Array | None:
        return self._rows.weights

    @property
    def task(self) -> Task:
        """One of "binary", "multiclass" and "regression"."""
        return self._rows.task

    @property
    def classes(self) -> tuple[Any, ...] | None:
        """Sorted, or in the order of an ordered categorical."""
        classes = self._rows.classes
        return None if classes is None else tuple(classes.values[classes.shown_codes].tolist())

    @property
    def positive(self) -> Any:
        classes = self._rows.classes
        if classes is None or classes.positive is None:
            return None
        return classes.values[classes.positive].item()

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        positive = "" if self.positive is None else f", positive={self.positive!r}"
        return f"<Data: {count_of(len(self), 'row')}, {self.task}{positive}>"

    def _take(self, rows: Array) -> "Data":
        part = self._with(rows=self._rows.take(rows))
        features, pending = self._features
        part._features = (features, rows if pending is None else pending[rows])
        return part

    def _with(self, *, X: Any = None, rows: Rows | None = None) -> "Data":
        """A copy with other features or other row facts."""
        changed = copy.copy(self)
        if X is not None:
            changed._features = (X, None)
        if rows is not None:
            changed._rows = rows
        return changed

    def _with_subgroups(self, by: Any, name: str = "by") -> "Data":
        """`by` has a value for each of the user's rows, or names a column of X."""
        if isinstance(by, str):
            name = find_column(by, column_names(self.X) or [], "X")
            by = self.X[name]
            column, notes = columns.as_column(by, name), self._notes
        else:
            name = str(getattr(by, "name", None) or name)
            column = columns.as_column(by, "by", self._source_size)[self._rows.position]
            notes = self._notes + check_index_order(self._index | indexes_of({"by": by}))
        subgroups = columns.as_subgroups(column, name, ordered_levels(by))
        changed = self._with(rows=replace(self._rows, by=subgroups))
        changed._notes = notes
        return changed

    def _as_kind(self, kind: str | None) -> "Data":
        """The same data under an estimator's kind, unless the user named the task."""
        if self._asked[0] or kind is None or (kind == "regression") == (self.task == "regression"):
            return self
        truth, classes = self._target(kind, self._rows.position)
        return self._with(rows=replace(self._rows, truth=truth, classes=classes))

    def __getstate__(self) -> dict[str, Any]:
        # Workers do not need the file behind the line numbers, nor the index.
        return self.__dict__ | {"_origin": replace(self._origin, locate=None), "_index": {}}

    def __copy__(self) -> "Data":
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

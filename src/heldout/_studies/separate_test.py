"""A separate test set, as further rows of the data and one split."""

from dataclasses import replace
from typing import Any

import numpy as np

from heldout._data.classes import distinct_labels, label_text
from heldout._data.columns import as_column, as_series, as_subgroups
from heldout._data.data import unwrap
from heldout._data.dataset import Dataset
from heldout._data.features import StackedFeatures, column_names
from heldout._data.history import LAST, season_of
from heldout._data.rows import CodedColumn, CostColumns, Rows
from heldout._data.spans import local_times
from heldout._data.split import Split
from heldout._data.zones import in_zone, share_an_offset
from heldout._run.feature_schema import FeatureSchema
from heldout._util.errors import InputError, listing
from heldout._util.types import Array


def as_test_data(test: Any, data: Dataset) -> Dataset:
    """The test set with the data's columns, task and classes."""
    if isinstance(test, tuple | list) and len(test) == 2:
        test = Dataset(*test, task="regression" if data.task == "regression" else None)
    if not isinstance(test := unwrap(test), Dataset):
        raise InputError("test must be a Data, or a pair (X, y).")
    classes, own = data.rows.classes, test.rows
    if test.given_positive is not None and label_text(test.positive) != label_text(data.positive):
        raise InputError(
            f"the test set's positive class is {test.positive!r}, but the data's is "
            f"{data.positive!r}. Name the same one for both."
        )
    if classes is None:
        truth = Dataset(np.empty((len(test), 0)), test.labels, task="regression").rows.truth
    elif ((truth := classes.codes(test.labels)) < 0).any():
        raise _unknown_labels(test, truth < 0, classes.names)
    X = FeatureSchema.of(data.X).conform(test.X, test.origin)
    own = replace(own, truth=truth, classes=classes, series=_series_of(test, X, data))
    own_set: Dataset = test.replace(X=X, rows=own)
    try:
        return own_set.with_cost_columns(list(data.rows.cost_columns or ()))
    except InputError as error:
        raise InputError(f"in the test set, {error}") from None


def _series_of(test: Dataset, X: Any, data: Dataset) -> CodedColumn | None:
    """Its own, or else its column of the feature that holds the data's series."""
    if data.rows.series is None and test.rows.series is not None:
        raise InputError("the test set has series, but the data has none. Give both their series.")
    if data.rows.series is None or test.rows.series is not None:
        return test.rows.series
    known = data.rows.series.decode()
    for name in column_names(data.X) or ():
        if np.array_equal(as_column(data.X[name], name), known):
            origin = replace(test.origin, columns={"series": name})
            return as_series(as_column(X[name], name), origin, test.rows.position)
    raise InputError(
        "the data has series, but the test set has none. Pass it as Data(X, y, series=...)."
    )


def _unknown_labels(test: Dataset, unknown: Array, known: tuple[str, ...]) -> InputError:
    first = int(np.argmax(unknown))
    where = test.origin.row(test.rows.position[first])
    if unknown.all():
        spelled = listing(map(label_text, distinct_labels(test.labels)[0].tolist()), most=6)
        return InputError(
            f"the test set's labels are {spelled} (from {where}), but the training rows' are "
            f"{listing(known, most=6)}. Spell them the same way in both."
        )
    return InputError(
        f"the test set has the class {str(test.labels[first])!r} at {where}, which the "
        f"training rows lack: theirs are {listing(known, most=6)}. Correct the label, "
        "or leave such rows out."
    )


def stack(data: Dataset, test: Dataset) -> tuple[Dataset, Split]:
    first, second = data.rows, test.rows
    weights = None
    if first.weights is not None or second.weights is not None:
        sides = (np.ones(len(r)) if r.weights is None else r.weights for r in (first, second))
        weights = np.concatenate(list(sides))
    rows = Rows(
        np.concatenate([first.truth, second.truth]),
        first.classes,
        np.concatenate([first.position, second.position]),
        weights,
        _join_units(first, second, "groups"),
        _join_times(first, second),
        tuple(map(_join_labels, first.by, second.by)),
        cost_columns=_join_costs(first.cost_columns, second.cost_columns),
        series=_join_series(first.series, second.series),
        baseline=first.baseline,
    )
    split = Split(0, 0, len(rows), np.arange(len(first), len(rows)))
    return data.replace(X=StackedFeatures(data.X, test.X), rows=rows), split


def _join_series(first: CodedColumn | None, second: CodedColumn | None) -> CodedColumn | None:
    """They are matched by name, though one set may hold 7 and the other "7"."""
    if first is None or second is None:
        return None
    names = [label_text(value) for side in (first, second) for value in side.values.tolist()]
    values, codes = distinct_labels(np.array(names, dtype=object))
    return CodedColumn(codes[np.append(first.codes, second.codes + len(first.values))], values)


def _join_costs(first: CostColumns | None, second: CostColumns | None) -> CostColumns | None:
    return first and second and {n: np.concatenate([first[n], second[n]]) for n in first}


def _join_units(first: Rows, second: Rows, name: str) -> CodedColumn | None:
    """Groups or times. Nothing is ever split across the two sets, so each keeps its own."""
    sides = [getattr(rows, name) for rows in (first, second)]
    if not any(sides):
        return None
    own: list[Array] = [
        np.arange(len(rows)) if side is None else side.codes
        for side, rows in zip(sides, (first, second), strict=True)
    ]
    codes = np.concatenate([own[0], own[1] + own[0].max() + 1])
    return CodedColumn(codes, np.arange(codes.max() + 1))


def _join_times(first: Rows, second: Rows) -> CodedColumn | None:
    """On one clock, if they have one. Spans are counted on it, and a naive baseline needs it."""
    sides = [side for side in (first.time, second.time) if side is not None]
    kinds = {side.values.dtype.kind if side.values.dtype.kind in "Mm" else "f" for side in sides}
    if len(sides) < 2 or len(kinds) > 1:
        by_order = second.time is None and first.baseline == LAST
        if first.time is None or not first.baseline or by_order:
            return _join_units(first, second, "time")
        raise InputError(
            "a naive baseline needs the test set's times, of the same kind as the data's. Pass "
            "it as Data(X, y, time=...)."
        )
    joined = np.concatenate([side.values for side in sides])
    values, place, codes = np.unique(joined, return_index=True, return_inverse=True)
    codes = codes[np.append(sides[0].codes, sides[1].codes + len(sides[0].values))]
    if all(side.zone is not None for side in sides):
        return in_zone(CodedColumn(codes, values), sides[0].zone)
    if all(side.local is None for side in sides):
        return CodedColumn(codes, values)
    if season_of(first) and not share_an_offset(*sides):
        raise InputError(
            "the test set's times have another offset from UTC than the data's, so it is unclear "
            "which times lie a whole season apart. Give both sets' times in one time zone, or "
            "both as local times without an offset."
        )
    return CodedColumn(codes, values, local=np.concatenate(list(map(local_times, sides)))[place])


def _join_labels(first: CodedColumn, second: CodedColumn) -> CodedColumn:
    joined = np.concatenate([first.decode().astype(object), second.decode().astype(object)])
    if all(np.array_equal(own.values, np.sort(own.values)) for own in (first, second)):
        return as_subgroups(joined, str(first.name))
    # Only the test rows are reported, and numbers are banded in each set by itself.
    order = first if set(second.values.tolist()) <= set(first.values.tolist()) else second
    return as_subgroups(joined, str(first.name), tuple(order.values))

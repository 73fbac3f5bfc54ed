"""Validation of the one-column inputs: target, groups, time, series and weights."""

from typing import Any

import numpy as np

from heldout._data.categories import Levels, level_order, level_ranks
from heldout._data.classes import MAX_CLASSES, Classes, distinct_labels
from heldout._data.origin import Origin
from heldout._data.rows import CodedColumn
from heldout._util.errors import InputError, suggest
from heldout._util.types import Array

_TASKS = ("classification", "regression", "binary", "multiclass")
MAX_WHOLE_NUMBER_CLASSES = 20  # A target with more distinct whole numbers is taken for a count.
_MAX_WEIGHT = 1e290  # The sum of larger weights could overflow.


def as_column(values: Any, name: str, length: int | None = None) -> Array:
    """A one-dimensional array. Rows pair by position, so an index is ignored."""
    if getattr(getattr(values, "dtype", None), "tz", None) is not None:
        values = getattr(values, "dt", values).tz_convert(None)
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        masked, values = values.mask, values.data.astype(object)
        values[masked] = None
    try:
        column = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must hold one value per row, not lists of values.") from None
    if column.dtype.kind in "US" and not isinstance(values, np.ndarray):
        # NumPy has turned any NaN in a list of texts into the text "nan".
        column = np.asarray(values, dtype=object)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        found = f"shape {column.shape}" if column.ndim else repr(values)
        raise InputError(f"{name} must hold one value per row, but is {found}. Pass one column.")
    if length is not None and len(column) != length:
        raise InputError(
            f"{name} has {len(column):,} rows where {length:,} are needed. "
            "Rows pair by position, so the lengths must be equal."
        )
    return column


def as_identifiers(values: Any, name: str, length: int) -> Array:
    """A column in which a tuple, such as (task, number), is one value."""
    if isinstance(values, list) and values and all(isinstance(one, tuple) for one in values):
        values = np.fromiter(values, dtype=object, count=len(values))
    return as_column(values, name, length)


def is_missing(column: Array) -> Array:
    if column.dtype.kind in "fMm":
        return np.asarray(np.isnan(column))
    if column.dtype.kind == "O":
        import pandas as pd

        return np.asarray(pd.isna(column))
    return np.zeros(len(column), dtype=bool)


def refuse_first(bad: Array, what: str, fix: str, origin: Origin, position: Array | None) -> None:
    """Raise for the first bad row, if there is one."""
    if bad.any():
        first = int(np.argmax(bad))
        row = origin.row(first if position is None else position[first])
        raise InputError(f"{what} at {row}. {fix}")


def as_numbers(column: Array, name: str, origin: Origin, position: Array | None = None) -> Array:
    """Float64, with NaN for a missing value."""
    if column.dtype.kind in "biuf":
        return column.astype(np.float64, copy=False)
    if column.dtype.kind in "Mmc":
        raise InputError(f"{name} must hold real numbers, not {column.dtype}. Convert it first.")
    numbers = np.full(len(column), np.nan)
    for i in np.flatnonzero(~is_missing(column)).tolist():
        try:
            numbers[i] = float(column[i])
        except (TypeError, ValueError):
            row = origin.row(i if position is None else position[i])
            raise InputError(
                f"{name} must hold numbers, but has {str(column[i])!r} at {row}. Correct it."
            ) from None
    return numbers


def as_weights(column: Array, origin: Origin, position: Array | None = None) -> Array:
    """Relative importance, scaled to mean 1."""
    name, fix = origin.column("weights"), "Every weight must be a finite number, 0 or more."
    weights = as_numbers(column, name, origin, position)
    refuse_first(~np.isfinite(weights), f"{name} is missing or infinite", fix, origin, position)
    refuse_first(weights < 0, f"{name} is negative", fix, origin, position)
    if not weights.any():
        raise InputError(f"{name} is 0 in every row. Some rows need a positive weight.")
    weights = weights / weights.max() if weights.max() > _MAX_WEIGHT else weights
    return np.asarray(weights / weights.mean())


def as_groups(column: Array, origin: Origin, position: Array | None = None) -> CodedColumn:
    what = f"{origin.column('groups')} is missing"
    refuse_first(is_missing(column), what, "Give every row a group.", origin, position)
    values, codes = distinct_labels(column)
    return CodedColumn(codes, values)


def as_series(column: Array, origin: Origin, position: Array | None = None) -> CodedColumn:
    what = f"{origin.column('series')} is missing"
    refuse_first(is_missing(column), what, "Give every row its series.", origin, position)
    values, codes = distinct_labels(column)
    return CodedColumn(codes, values)


def as_subgroups(column: Array, name: str, levels: Levels | None = None) -> CodedColumn:
    """In the order of any `levels`. Rows without a value form a subgroup of their own."""
    missing = is_missing(column)
    if missing.any():
        column = np.where(missing, "(missing)", column.astype(object))
    values, codes = distinct_labels(column)
    if levels is None:
        return CodedColumn(codes, values, name)
    order = level_order(values, levels)
    return CodedColumn(np.argsort(order)[codes], values[order], name)


def as_time(
    column: Array, origin: Origin, position: Array | None = None, levels: Levels | None = None
) -> CodedColumn:
    """Ordered categories, such as the names of months, count by their place among the `levels`."""
    name = origin.column("time")
    refuse_first(is_missing(column), f"{name} is missing", "Give every row one.", origin, position)
    if levels is not None and not _are_rising_times(levels):
        column = level_ranks(column, levels)
    if column.dtype.kind in "OUS":
        column = _parse_time(column, name, origin, position)
    values, codes = np.unique(column, return_inverse=True)
    return CodedColumn(codes, values)


def _are_rising_times(levels: Levels) -> bool:
    try:
        return bool(np.all(np.diff(as_time(as_column(levels, "time"), Origin()).codes) > 0))
    except InputError:
        return False


def _parse_time(column: Array, name: str, origin: Origin, position: Array | None) -> Array:
    import pandas as pd

    from heldout._data.schema import as_days, is_duration, period_starts

    if isinstance(column[0], int | float | np.number):
        return as_numbers(column, name, origin, position)
    if isinstance(column[0], pd.Period):
        return period_starts(pd.PeriodIndex(column))
    if is_duration(values := pd.Series(column)):
        return np.rint(as_days(values) * 86_400e6).astype("m8[us]")
    # Text sorts by spelling, which is not the order of time.
    parsed = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    fix = "Use numbers, or dates such as 2024-03-31."
    refuse_first(np.asarray(parsed.isna()), f"{name} is not a time", fix, origin, position)
    return np.asarray(parsed.tz_convert(None))


def encode_target(
    y: Array, *, task: str | None, positive: object, origin: Origin, position: Array
) -> tuple[Array, Classes | None]:
    """The truth (class codes or numbers) and the classes of a column with no missing value."""
    if task is not None and task not in _TASKS:
        raise InputError(f"unknown task {task!r}. {suggest(task, _TASKS[:2])}")
    name = origin.column("y")
    if y.dtype.kind in "Mmc":
        raise InputError(f"{name} holds {y.dtype} values. A target is labels or real numbers.")
    if task != "regression":
        values, codes = distinct_labels(y)
        if values.dtype.kind == "f":
            _refuse_infinite(values[codes], origin, position)
        if task is not None or _looks_like_classes(values):
            _check_class_count(len(values), task, name)
            return codes, Classes(values).with_positive(positive, codes)
    if positive is not None:
        raise InputError(
            f"a positive class was named, but {name} is taken as a regression target. "
            "Leave it out, or set the task to classification."
        )
    numbers = as_numbers(y, name, origin, position)
    _refuse_infinite(numbers, origin, position)
    return numbers, None


def _looks_like_classes(values: Array) -> bool:
    if values.dtype.kind not in "iuf" or len(values) <= 2:
        return True
    return len(values) <= MAX_WHOLE_NUMBER_CLASSES and not np.any(values % 1)


def _check_class_count(count: int, task: str | None, name: str) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"{name} has {count:,} different labels, and the limit is {MAX_CLASSES:,} classes. "
            "Check that it is the target, or set the task to regression if it is a quantity."
        )
    if task == "binary" and count > 2:
        raise InputError(f"the task is binary, but {name} has {count} classes. Leave the task out.")


def _refuse_infinite(numbers: Array, origin: Origin, position: Array) -> None:
    what = f"{origin.column('y')} is infinite"
    refuse_first(np.isinf(numbers), what, "Correct it, or leave it missing.", origin, position)

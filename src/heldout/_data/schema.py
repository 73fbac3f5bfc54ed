"""The columns that a model was fitted on, and how new rows are matched to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types

from heldout._data.dtypes import describe_levels, dtype_name, library_of, native_dtypes
from heldout._data.features import as_pandas, column_names, is_frame, select_columns
from heldout._data.frames import plain_dtypes
from heldout._util.errors import InputError, listing, suggest
from heldout._util.types import Array, Json

ColumnKind: TypeAlias = Literal["number", "text", "date", "boolean"]
MISSING_MARKERS = frozenset(
    {"NA", "N/A", "n/a", "N/a", "na", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "NaT", "?"}
    | {"NULL", "null", "Null", "\\N"}
    | {"#N/A", "#NA", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"}
)
MAX_SPELLINGS = 200  # A column with more distinct texts holds identifiers or prose.
_DURATIONS = ("timedelta64", "timedelta", "time")


@dataclass(frozen=True)
class Column:
    """A feature column as it was in training, so that new rows can be read alike."""

    name: str | int
    kind: ColumnKind
    # The levels of a pandas categorical, whose codes some learners rely on.
    categories: tuple[Any, ...] | None = None
    # Values of a text column that a file could also use for a missing cell, such as "NA".
    literal: tuple[str, ...] = ()
    # A number that is a length of time, so a file spells it as one. None if not recorded.
    duration: bool | None = None
    # Of dates: a file's two-digit years fall in the hundred years from this one.
    first_year: int = 1969
    # The values of a text column that has few, to tell a new one from another spelling.
    spellings: tuple[str, ...] = ()
    # In pandas. None if not recorded.
    dtype: str | None = None
    # Of a categorical: whether it is ordered, and its levels if `categories` cannot hold them.
    ordered: bool | None = None
    levels: Json | None = None
    # Among objects, a missing cell was None and not NaN. Encoders tell the two apart.
    missing_is_none: bool = False
    # In polars or Arrow, if X was a frame of theirs.
    native_dtype: Json | None = None

    @property
    def first_release(self) -> bool:
        """That release knew no periods in Parquet, and no dates such as 24-01-31."""
        return self.duration is None


def column_kind(values: pd.Series) -> ColumnKind:
    """A categorical counts as text, whatever its levels are."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "text"
    found = types.infer_dtype(values, skipna=True)
    if found == "boolean":
        return "boolean"
    if found in ("datetime64", "datetime", "date", "period"):
        return "date"
    numeric = ("integer", "floating", "mixed-integer-float", "decimal", *_DURATIONS)
    return "number" if found in numeric else "text"


def is_duration(values: pd.Series) -> bool:
    """A time of day counts, as the time since midnight."""
    return types.infer_dtype(values, skipna=True) in _DURATIONS


def as_days(values: pd.Series) -> Array:
    """Durations in days, and dates or the starts of periods in days since 1970. NaN if missing."""
    found = types.infer_dtype(values, skipna=True)
    if found == "period":
        values = pd.Series(period_starts(pd.PeriodIndex(values)))
    elif isinstance(values.dtype, pd.DatetimeTZDtype):
        values = values.dt.tz_convert(None)
    # Nanoseconds, which pandas may choose, reach only from 1677 to 2262.
    unit, present = "m8[us]" if found in _DURATIONS else "M8[us]", values.notna().to_numpy()
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "Mm":
        moments = values.to_numpy()[present].astype(unit)
    else:
        moments = np.array([_plain(value) for value in values[present]], dtype=unit)
    days = np.full(len(values), np.nan)
    days[present] = moments.view(np.int64) / 86_400e6
    return days


def period_starts(periods: pd.PeriodIndex) -> Array:
    return np.asarray(periods.asfreq("us", how="start").asi8.view("M8[us]"))


def _plain(value: Any) -> Any:
    """What NumPy takes: a moment without a zone, or a length of time."""
    if isinstance(value, time):
        return datetime.combine(date.min, value, None) - datetime.min
    if isinstance(value, datetime) and (offset := value.utcoffset()) is not None:
        return value.replace(tzinfo=None) - offset
    return value


def describe_columns(X: Any) -> tuple[Column, ...] | None:
    """None when X is not a frame."""
    if not is_frame(X):
        return None
    frame, columns = as_pandas(X), []
    plain = plain_dtypes(frame)
    for position, label in enumerate(frame.columns.tolist()):
        name = label if isinstance(label, int) else str(label)
        if (dtype := plain.get(position)) is None:
            columns.append(_describe(name, frame.iloc[:, position]))
        else:
            kind: ColumnKind = "boolean" if dtype == "bool" else "number"
            columns.append(Column(name, kind, duration=False, dtype=dtype))
    if library_of(X) is None:
        return tuple(columns)
    pairs = zip(columns, native_dtypes(X), strict=True)
    return tuple(replace(column, native_dtype=dtype) for column, dtype in pairs)


def _describe(name: str | int, values: pd.Series) -> Column:
    kind = column_kind(values)
    cells = values.dropna().astype(str).unique() if kind == "text" else ()
    literal = tuple(sorted(MISSING_MARKERS.intersection(cells)))
    few = tuple(sorted(cell[:200] for cell in cells)) if len(cells) <= MAX_SPELLINGS else ()
    column = Column(name, kind, _levels(values), literal, is_duration(values), spellings=few)
    column = replace(column, dtype=dtype_name(values))
    if isinstance(dtype := values.dtype, pd.CategoricalDtype):
        return replace(
            column, ordered=bool(dtype.ordered), levels=describe_levels(dtype.categories)
        )
    if types.is_object_dtype(dtype) and len(gaps := values[values.isna()]):
        column = replace(column, missing_is_none=all(gap is None for gap in gaps))
    return replace(column, first_year=_first_year(values)) if kind == "date" else column


def _first_year(values: pd.Series) -> int:
    """Of the hundred years around these dates. Some, such as 9999-12-31, may be far from all."""
    days = np.floor(as_days(values.dropna())).astype(np.int64)
    years = 1970 + days.astype("M8[D]").astype("M8[Y]").astype(np.int64)
    if not len(years):
        return Column.first_year
    middle = (years.min() + years.max()) / 2 if np.ptp(years) < 100 else np.median(years)
    return int(middle) - 49


def _levels(values: pd.Series) -> tuple[Any, ...] | None:
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return None
    levels = tuple(values.dtype.categories.tolist())
    return levels if all(isinstance(level, str | int | float) for level in levels) else None


def match_name(name: object, present: Sequence[Any]) -> Any | None:
    """The exact name, or else the only one that differs just in case and outer spaces."""
    if name in present:
        return name
    wanted = str(name).strip().casefold()
    alike = [other for other in present if str(other).strip().casefold() == wanted]
    return alike[0] if len(alike) == 1 else None


def find_column(name: object, present: Sequence[Any], where: str) -> Any:
    found = match_name(name, present)
    if found is None:
        raise InputError(f"column {name!r} is not in {where}. {suggest(name, present)}")
    return found


def match_columns(X: Any, names: Sequence[Any], where: str) -> Any:
    """The named columns of a frame, in that order and under those names."""
    present = column_names(X) or []
    if present == list(names):
        return X
    # A column that carries one wanted name exactly cannot stand in for another.
    exact, wanted = set(present), set(names)
    spare = [name for name in present if name not in wanted]
    found = [name if name in exact else match_name(name, spare) for name in names]
    if lacking := [name for name, match in zip(names, found, strict=True) if match is None]:
        raise InputError(
            f"{where} lacks the column{'s' * (len(lacking) > 1)} {listing(lacking, most=30)}, "
            "which the model was fitted on. Add each missing column. Its cells may be empty, "
            "unless a cost names it."
        )
    if found == list(names):
        return select_columns(X, found)
    return as_pandas(X)[found].set_axis(list(names), axis="columns")

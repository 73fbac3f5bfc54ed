"""Giving new rows the columns and the dtypes of the training rows."""

import importlib.util
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from heldout._data import dtypes
from heldout._data.classes import label_text
from heldout._data.features import (
    accept_features,
    as_pandas,
    column_names,
    is_frame,
    is_texts,
    refuse_infinite,
)
from heldout._data.frames import plain_dtypes
from heldout._data.origin import Origin, ReadSettings
from heldout._data.row_sketch import RowSketch
from heldout._data.schema import Column, column_kind, describe_columns, match_columns
from heldout._util.errors import InputError, warn


@dataclass(frozen=True)
class FeatureSchema:
    """The X that a model was fitted on: a frame's columns, or else texts or an array's width."""

    columns: tuple[Column, ...] | None = None
    texts: bool = False
    width: int | None = None
    # Of the file that X came from.
    reading: ReadSettings = field(default_factory=ReadSettings)
    # Of a frame that was not pandas'.
    library: str | None = None
    # Of an array of floats.
    dtype: str | None = None
    # Of the training rows, where those are known.
    sketch: RowSketch | None = None

    @classmethod
    def of(cls, X: Any, origin: Origin | None = None) -> "FeatureSchema":
        if is_frame(X):
            reading = (origin or Origin()).reading
            return cls(describe_columns(X), reading=reading, library=dtypes.library_of(X))
        width = X.shape[1] if getattr(X, "ndim", 0) == 2 else None
        return cls(texts=is_texts(X), width=width, dtype=X.dtype.name if _holds(X, "f") else None)

    def conform(self, X: Any, origin: Origin) -> Any:
        """New rows with the columns and types of the training rows."""
        X, where = accept_features(X), origin.name or "X"
        if self.columns is not None:
            X = self._conform_frame(X, self.columns, origin)
        elif is_frame(X):
            _check_width(X, 1 if self.texts else self.width, where)
            frame = as_pandas(X)
            X = frame.iloc[:, 0].fillna("").tolist() if self.texts else frame.to_numpy()
        elif self.width is not None:
            _check_width(X, self.width, where)
        if self.dtype is not None and _holds(X, "biuf"):
            X = X.astype(self.dtype, copy=False)
        refuse_infinite(X, origin)
        return X

    def made_up_rows(self, count: int) -> Any:
        """Rows of the right types, where no training rows are at hand. None for an unknown X."""
        rng = np.random.default_rng(0)
        if self.columns is not None:
            cells = {column.name: _made_up(column, count, rng) for column in self.columns}
            return self.conform(pd.DataFrame(cells), Origin("made-up rows"))
        if self.texts:
            return ["some words", "the other text", ""]
        return self.width and self.conform(rng.exponential(size=(count, self.width)), Origin())

    def _conform_frame(self, X: Any, columns: tuple[Column, ...], origin: Origin) -> Any:
        names, where = [column.name for column in columns], origin.name or "X"
        if isinstance(X, list) and X and isinstance(X[0], dict):
            X = pd.DataFrame(X)
        if not is_frame(X):
            _check_width(X, len(names), where)
            X = as_pandas(X).set_axis(names, axis="columns")
        # A name that is neither text nor a whole number, such as a tuple, is known by its text.
        labels = {str(n): n for n in column_names(X) or [] if not isinstance(n, str | int)}
        names = [labels.get(name, name) if isinstance(name, str) else name for name in names]
        X = match_columns(X, names, where)
        native = [column.native_dtype for column in columns]
        if (library := dtypes.library_of(X)) is not None:
            # Without recorded dtypes, the model may well have been fitted on such a frame.
            unrecorded = all(column.dtype is None for column in columns)
            if unrecorded or (library == self.library and dtypes.native_dtypes(X) == native):
                return X
        elif not isinstance(X, pd.DataFrame):
            return X
        X = as_pandas(X).copy(deep=False)
        ready = plain_dtypes(X)
        for i, (name, column) in enumerate(zip(names, columns, strict=True)):
            if i not in ready or ready[i] != column.dtype:
                X[name] = _conform_column(X[name], column, origin)
        if self.library in dtypes.LIBRARIES and importlib.util.find_spec(self.library):
            return dtypes.as_native(X, self.library, native)
        return X


def _holds(X: Any, kinds: str) -> bool:
    return (isinstance(X, np.ndarray) or sparse.issparse(X)) and X.dtype.kind in kinds


def _made_up(column: Column, count: int, rng: np.random.Generator) -> Any:
    if column.kind == "text":
        levels = known_levels(column)
        choices = pd.Series(column.spellings or ("text",) if levels is None else levels)
        return choices.take(rng.integers(len(choices), size=count)).reset_index(drop=True)
    if column.kind == "boolean":
        return rng.random(count) < 0.5
    numbers = np.ceil(rng.lognormal(1, 1, count))
    if column.kind == "date":
        return np.datetime64(f"{column.first_year + 49:04}-01-01", "s") + numbers.astype("m8[D]")
    return pd.to_timedelta(numbers, "h") if column.duration else numbers


def known_levels(column: Column) -> pd.Index | None:
    """Of a categorical, in the order of its codes."""
    if column.levels is not None:
        return dtypes.restore_levels(column.levels)
    return None if column.categories is None else pd.Index(column.categories)


def _check_width(X: Any, wanted: int | None, where: str) -> None:
    found = X.shape[1] if is_frame(X) or getattr(X, "ndim", 0) == 2 else 1
    if wanted is not None and found != wanted:
        raise InputError(
            f"the model takes {wanted} columns by position, but {where} has {found}. "
            "Pass rows with the same columns, in the same order, as it was fitted on."
        )


def _conform_column(values: pd.Series, column: Column, origin: Origin) -> pd.Series:
    if (levels := known_levels(column)) is not None:
        return _as_categorical(values, levels, column.ordered)
    if column.dtype is None:
        return _conform_kind(values, column, origin)
    if isinstance(values.dtype, pd.CategoricalDtype) and column.dtype != "category":
        values = pd.Series(np.asarray(values), values.index)
    values = _conform_kind(values, column, origin)
    if column.kind == "date" and values.dtype.kind == "M":
        values = _in_time_zone(values, column, origin)
    values = dtypes.with_dtype(values, column.dtype)
    if column.missing_is_none:
        return values.astype(object).where(values.notna(), None)
    return values


def _as_categorical(values: pd.Series, levels: pd.Index, ordered: bool | None) -> pd.Series:
    """Known levels keep their codes, however they are typed or spelled. Unseen ones follow."""
    if ordered is None:
        ordered = bool(getattr(values.dtype, "ordered", False))
    codes, distinct = pd.factorize(values)
    known = {label_text(level): code for code, level in enumerate(levels)}
    if isinstance(levels, pd.DatetimeIndex):
        known |= {text: code for code, text in enumerate(levels.astype(str))}
    known_values: dict[Any, int] = {level: code for code, level in enumerate(levels)}
    found = [known_values.get(v, known.get(label_text(v), -1)) for v in distinct.tolist()]
    recoded = np.array([*found, -1])
    if len(unseen := np.flatnonzero(recoded[:-1] < 0)):
        recoded[unseen] = len(levels) + np.arange(len(unseen))
        levels = pd.Index([*levels, *distinct[unseen].tolist()])
    return pd.Series(pd.Categorical.from_codes(recoded[codes], levels, ordered), values.index)


def _in_time_zone(values: pd.Series, column: Column, origin: Origin) -> pd.Series:
    """Dates in the training column's zone, or in UTC with no zone if that had none."""
    zone = dtypes.time_zone(column.dtype)
    if values.dt.tz is not None:
        return values.dt.tz_convert(zone)
    if zone is None:
        return values
    # The readers have put a file's dates in UTC.
    if origin.name or str(zone) == "UTC" or values.isna().all():
        return values.dt.tz_localize("UTC").dt.tz_convert(zone)
    warn(
        f"Column {column.name!r} has no time zone, so it is taken to be in {zone}, as in "
        "training. If it is not, give it its zone."
    )
    # An hour that the clocks repeat counts as the first, and one that they skip as the next.
    first = np.ones(len(values), bool)
    return values.dt.tz_localize(zone, ambiguous=first, nonexistent="shift_forward")


def zoned_as_written(values: pd.Series, texts: pd.Series, column: Column) -> pd.Series:
    """A file's dates in the training column's zone. Only those written with a zone are in UTC."""
    if values.dtype.kind != "M" or values.dt.tz is not None:
        return values
    zoned = dtypes.has_zone(texts)
    local = _in_time_zone(values.mask(zoned), column, Origin())
    return local.mask(zoned, values.dt.tz_localize("UTC").dt.tz_convert(local.dt.tz))


def _conform_kind(values: pd.Series, column: Column, origin: Origin) -> pd.Series:
    if column.kind == column_kind(values):
        return values
    if column.kind == "text":
        if values.dtype.kind in "Mm" and values.notna().any():
            return _as_known_text(values, column)
        return values if isinstance(values.dtype, pd.PeriodDtype) else values.astype(object)
    if column.kind == "date":
        zoned = dtypes.has_zone(values).any()
        converted = pd.to_datetime(values, format="ISO8601", errors="coerce", utc=zoned)
    elif column.duration and column.dtype and column_kind(values) == "text":
        converted = pd.to_timedelta(values, errors="coerce")
    else:
        converted = pd.to_numeric(values.astype(object), errors="coerce").astype(float)
    if (lost := (converted.isna() & values.notna()).to_numpy()).any():
        first = int(np.argmax(lost))
        raise InputError(
            f"column {column.name!r} has {values.iloc[first]!r} at {origin.row(first)}, but the "
            f"model knows it as a {column.kind}. Correct the value, or leave it missing."
        )
    return converted


def _as_known_text(values: pd.Series, column: Column) -> pd.Series:
    """As they are, dates and durations would all be categories that the model has not seen."""
    from heldout._readers.column_types.text import as_categories

    if (text := as_categories(values, column.spellings)) is None:
        raise InputError(
            f"column {column.name!r} holds {'dates' if values.dtype.kind == 'M' else 'durations'}, "
            "but the model knows it as text. Pass it as it was spelled in training, as with "
            f"read_data(..., text=[{column.name!r}])."
        )
    return text

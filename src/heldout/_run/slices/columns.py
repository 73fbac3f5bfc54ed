"""The columns that a rule may name, each as numbers, and how their values are written."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from heldout._checks.evidence import names
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.identifiers import why_identifier
from heldout._data.classes import label_text
from heldout._data.free_text import is_free_text
from heldout._data.rows import Rows
from heldout._data.schema import as_days, column_kind, is_duration
from heldout._util.types import Array

# A column that is named like an identifier, such as store_id, is a category up to so many values.
_MAX_NAMED_IDS = 50
# Enough cells to tell prose from categories, and dates from other text.
_EXAMPLES = 5_000
_MICROSECONDS_A_DAY = 86_400e6
# From years to microseconds, as NumPy names them.
_DATE_UNITS = ("Y", "M", "D", "h", "m", "s", "ms", "us")
# The digits that a float64 holds.
_MAX_DIGITS, _MAX_EXACT_INTEGER = 17, 2**53
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?")
# A category that would read as a part of the rule, or as nothing, is put in quotes.
_AMBIGUOUS = re.compile(r"^$|^\s|\s$|[,{}]| and |^['\"]")


@dataclass(frozen=True, eq=False)
class Column:
    """A feature with a float for each row, which is NaN where it has no value."""

    name: str
    kind: Literal["number", "date", "duration", "category"]
    # Dates and durations are in days, and categories are positions among the labels.
    values: Array
    labels: tuple[str, ...] = ()

    def spell(self, value: Any) -> str:
        """A value with every digit that it has, so that a rule can be applied as it reads."""
        if self.kind == "category":
            label = self.labels[int(value)]
            return repr(label) if _AMBIGUOUS.search(label) else label
        if self.kind == "date":
            return str(np.datetime_as_string(_moment(value), "auto")).replace("T", " ")
        number = str(value + 0).removesuffix(".0")
        return f"{number} days" if self.kind == "duration" else number

    def roundings(self, value: float) -> Iterator[list[float]]:
        """The round values on either side of one, from the roundest to the most exact."""
        if self.kind == "date":
            for unit in _DATE_UNITS:
                start = _moment(value).astype(f"M8[{unit}]")
                ends = (start + np.arange(2).astype(f"m8[{unit}]")).astype("M8[us]")
                yield (ends.view(np.int64) / _MICROSECONDS_A_DAY).tolist()
            return
        yield [0.0]
        if math.isinf(value):
            return
        largest = math.floor(math.log10(abs(value))) + 1 if value else 0
        for power in range(largest, largest - _MAX_DIGITS, -1):
            for digit, exponent in ((1, power), (5, power - 1)):
                if step := float(f"{digit}e{exponent}"):
                    below = math.floor(value / step)
                    yield [float(f"{digit * n}e{exponent}") for n in (below, below + 1)]


def _moment(days: float) -> np.datetime64:
    return np.datetime64(round(days * _MICROSECONDS_A_DAY), "us")


def usable_columns(frame: pd.DataFrame, rows: Rows) -> list[Column]:
    """All but identifiers, free text, and what has one value only."""
    columns = (_column(str(name), values, rows) for name, values in frame.items())
    return [column for column in columns if column is not None and _varies(column.values)]


def _varies(values: Array) -> bool:
    missing = np.isnan(values)
    return not missing.all() and bool(missing.any() or values.min() < values.max())


def _column(name: str, values: pd.Series, rows: Rows) -> Column | None:
    kind = column_kind(values)
    if kind == "text" and (dates := _written_dates(values)) is not None:
        kind, values = "date", dates
    if kind == "date":
        # The clock's own time, as pandas takes a date that is compared with the column.
        local = values.dt.tz_localize(None) if getattr(values.dtype, "tz", None) else values
        return Column(name, "date", as_days(local))
    if kind != "number":
        return _categories(name, values)
    if is_duration(values):
        return Column(name, "duration", as_days(values))
    # Widened, a single-precision 0.1 would be above 0.1.
    single = getattr(values.dtype, "numpy_dtype", values.dtype) == np.float32
    numbers = values.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
    if np.isinf(numbers).any():
        return Column(name, "number", numbers)
    if values.dtype.kind in "iu" and (np.abs(numbers) > _MAX_EXACT_INTEGER).any():
        return _categories(name, values)
    feature = Feature(name, "number", numbers)
    if feature.is_discrete and names.has_identifier_name(feature) and _are_codes(feature):
        return _categories(name, values)
    return None if why_identifier(feature, rows) else Column(name, "number", numbers)


def _are_codes(feature: Feature) -> bool:
    """A column such as "family" or "child" may as well count something."""
    return names.has_id_name(feature) or len(feature.sizes) > _MAX_NAMED_IDS


def _written_dates(values: pd.Series) -> pd.Series | None:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return None
    first = values.iloc[:_EXAMPLES].dropna().tolist()
    if not first or not all(isinstance(cell, str) and _ISO_DATE.fullmatch(cell) for cell in first):
        return None
    dates = pd.to_datetime(values, format="ISO8601", errors="coerce", utc=True)
    return dates if dates.count() == values.count() else None


def _categories(name: str, values: pd.Series) -> Column | None:
    if is_free_text(values.iloc[:: max(len(values) // _EXAMPLES, 1)]):
        return None
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        # Its cells are lists or the like.
        return None
    feature = Feature(name, "text", np.where(codes < 0, np.nan, codes))
    many = len(distinct) > _MAX_NAMED_IDS and names.has_identifier_name(feature)
    if many or len(distinct) > len(values) / 2:
        return None
    # The number 1 and the text "1" read alike, so they are one category.
    labels, merged = np.unique([label_text(label) for label in distinct], return_inverse=True)
    codes = np.append(merged, np.nan)[codes]
    return Column(name, "category", codes.astype(np.float32), tuple(labels.tolist()))

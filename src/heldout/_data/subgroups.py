"""The columns of `by`: telling several from one, and banding numbers of many values."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from heldout._data.categories import Levels, ordered_levels
from heldout._data.columns import as_subgroups, is_missing
from heldout._data.features import column_names
from heldout._data.identifier_words import GROUP_WORDS, ID_WORDS, words_of
from heldout._data.rows import CodedColumn
from heldout._data.schema import match_name
from heldout._util.errors import InputError
from heldout._util.types import Array

# Numbers with more distinct values than this are cut at their quartiles.
MAX_UNBANDED, BANDS = 20, 4
_CODE_WORDS = ID_WORDS | GROUP_WORDS | {"code", "no", "nr", "zip", "zipcode", "postcode", "group"}
# A cut is rounded if that moves no more than this share of the rows to another band.
_ROUNDING_SHARE = 0.02
UNNAMED = "by"


def columns_of(by: Any, row_counts: Collection[int]) -> list[tuple[str, Any]]:
    """Each column's name and its values, which are None where only the name was given."""
    if isinstance(by, str):
        return [(by, None)]
    found: list[tuple[str, Any]]
    if isinstance(by, Mapping):
        found = [(str(name), values) for name, values in by.items()]
    elif len(names := column_names(by) or []) > 1:
        found = [(str(name), by[name]) for name in names]
    elif not isinstance(by, list | tuple) or (len(by) in row_counts and not np.ndim(by[0])):
        found = [(_name_of(by, UNNAMED), by)]
    elif _is_list_of_columns(by, row_counts):
        found = [
            (one, None) if isinstance(one, str) else (_name_of(one, f"by {i}"), one)
            for i, one in enumerate(by, 1)
        ]
    else:
        # A column of the wrong length, which is refused as such.
        found = [(UNNAMED, by)]
    if not found:
        raise InputError("by holds no column. Name at least one, or leave it out.")
    return found


def _name_of(values: Any, default: str) -> str:
    return str(getattr(values, "name", None) or default)


def _is_list_of_columns(by: Sequence[Any], row_counts: Collection[int]) -> bool:
    """Not a tuple for each row, nor labels, which repeat as names hardly do."""
    if len(by) in row_counts and len(by[0]) not in row_counts:
        return False
    texts = [one for one in by if isinstance(one, str)]
    columns = all(isinstance(one, str) or np.ndim(one) == 1 for one in by)
    return columns and len(texts) <= 2 * len(set(texts))


def names_in(text: str, present: Sequence[Any]) -> list[str]:
    """The names that commas part. A column whose own name holds a comma is kept whole."""
    parts, names = text.split(","), []
    while parts:
        joined = (",".join(parts[:end]) for end in range(len(parts), 0, -1))
        name = next((one for one in joined if match_name(one, present) is not None), parts[0])
        names.append(name)
        parts = parts[name.count(",") + 1 :]
    return names


def possible_names(text: str | None) -> list[str]:
    """All that `names_in` may find, before the columns are known."""
    parts = [] if text is None else text.split(",")
    return [",".join(parts[i:j]) for j in range(len(parts) + 1) for i in range(j)]


def distinct_columns(columns: Sequence[CodedColumn]) -> tuple[CodedColumn, ...]:
    names = [column.name for column in columns]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"by has the column {twice[0]!r} twice. Name each column once.")
    return tuple(columns)


def category_levels(values: Any) -> Levels | None:
    """The order of any categorical: its numbers are labels, so they are never banded."""
    is_categorical = str(getattr(values, "dtype", "")) == "category"
    return ordered_levels(values) or (() if is_categorical else None)


def subgroup_column(
    column: Array, name: str, levels: Levels | None, *units: CodedColumn | None
) -> CodedColumn:
    if levels is None and (numbers := as_quantity(column, name, *units)) is not None:
        column, levels = _banded(numbers)
    return as_subgroups(column, name, levels)


def as_quantity(column: Array, name: str, *units: CodedColumn | None) -> Array | None:
    """The column as floats, if it has many numbers that are not the codes of sites or the like.

    `units` are any declared groups and series.
    """
    present = ~is_missing(column)
    if column.dtype.kind not in "iuf" and not (
        column.dtype.kind == "O"
        and all(isinstance(value, int | float | Decimal | np.number) for value in column[present])
    ):
        return None
    # Widened, a single-precision 0.7 would be under 0.7.
    numbers = np.full(len(column), np.nan, np.float32 if column.dtype == np.float32 else np.float64)
    numbers[present] = column[present]
    values, codes = np.unique(numbers, return_inverse=True)
    finite = values[np.isfinite(values)]
    if len(finite) <= MAX_UNBANDED:
        return None
    counted = name == UNNAMED and finite[0] in (0, 1) and bool(np.all(np.diff(finite) == 1))
    named = not _CODE_WORDS.isdisjoint(words_of(name)[-1:])
    grouping = not np.any(finite % 1) and any(
        np.array_equal(codes, np.unique(own.codes, return_inverse=True)[1]) for own in units if own
    )
    return None if counted or named or grouping else numbers


def _banded(numbers: Array) -> tuple[Array, Levels]:
    """Each row's label, and the labels in order."""
    rest, cuts = np.sort(numbers[np.isfinite(numbers)]), list[float]()
    # Each band takes an even part of the rows that are left, since ties may have filled the last.
    for bands in range(BANDS, 1, -1):
        # A value that fills such a part, as zero often does, ends its band.
        if (start := rest.searchsorted(rest[0], "right")) < len(rest):
            cuts.append(_rounded(rest[max(len(rest) // bands, start)], rest))
            rest = rest[rest >= rest.dtype.type(cuts[-1])]
    texts = [f"{cut:,.0f}" if cut % 1 == 0 and abs(cut) >= 1e4 else f"{cut:.15g}" for cut in cuts]
    inner = (f"{low} to under {high}" for low, high in pairwise(texts))
    labels = (f"under {texts[0]}", *inner, f"{texts[-1]} or more")
    band = np.array(cuts, numbers.dtype).searchsorted(numbers, "right")
    column = np.array(labels, dtype=object)[band]
    return np.where(np.isnan(numbers), None, column), labels  # type: ignore[call-overload]


def _rounded(cut: float, ordered: Array) -> float:
    """With the fewest digits that part the rows nearly alike, and leave some on each side."""
    for digits in range(2, 16):
        short = float(f"{cut:.{digits}g}")
        below = ordered.searchsorted(ordered.dtype.type(short))
        moved = abs(below - ordered.searchsorted(cut))
        if 0 < below < len(ordered) and moved <= _ROUNDING_SHARE * len(ordered):
            return short
    return float(cut)

"""The columns that a model was fitted on, and how new rows are matched to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import pandas as pd
from pandas.api import types

from heldout._core.errors import InputError, listing, suggest
from heldout._core.features import as_pandas, column_names, is_frame, select_columns

Kind: TypeAlias = Literal["number", "text", "date", "boolean"]
MISSING_MARKS = frozenset(
    {"NA", "N/A", "n/a", "N/a", "na", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "NaT", "?"}
    | {"NULL", "null", "Null", "\\N"}
    | {"#N/A", "#NA", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"}
)


@dataclass(frozen=True)
class Column:
    name: str | int
    kind: Kind
    # The levels of a pandas categorical, whose codes some learners rely on.
    categories: tuple[Any, ...] | None = None
    # Values of a text column that a file could also use for a missing cell, such as "NA".
    literal: tuple[str, ...] = ()


def kind_of(values: pd.Series) -> Kind:
    """A categorical counts as text, whatever its levels are."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "text"
    found = types.infer_dtype(values, skipna=True)
    if found == "boolean":
        return "boolean"
    if found in ("datetime64", "datetime", "date"):
        return "date"
    numeric = ("integer", "floating", "mixed-integer-float", "decimal", "timedelta64")
    return "number" if found in numeric else "text"


def describe_columns(X: Any) -> tuple[Column, ...] | None:
    """None when X is not a frame."""
    if not is_frame(X):
        return None
    return tuple(_describe(name, values) for name, values in as_pandas(X).items())


def _describe(name: object, values: pd.Series) -> Column:
    kind = kind_of(values)
    cells = values.dropna().astype(str).unique() if kind == "text" else ()
    literal = tuple(sorted(MISSING_MARKS.intersection(cells)))
    return Column(name if isinstance(name, int) else str(name), kind, _levels(values), literal)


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
            "which the model was fitted on. Add what is lacking; its cells may be empty."
        )
    if found == list(names):
        return select_columns(X, found)
    return as_pandas(X)[found].set_axis(list(names), axis="columns")

"""Checks of the arrays that intervals and tests are given."""

from typing import Any

import numpy as np

from heldout._data.categories import level_ranks, rating_levels
from heldout._data.classes import Classes, distinct_labels
from heldout._data.columns import as_column, as_groups, as_numbers, is_missing, refuse_first
from heldout._data.indexes import check_index_order, indexes_of
from heldout._data.origin import Origin
from heldout._util.arguments import check_proportion
from heldout._util.errors import InputError, listing
from heldout._util.types import Array

# Two scores closer than this, for their size, differ only by the rounding of floats.
ROUNDING = 1e-13


def as_level(level: float) -> float:
    return check_proportion(level, "the level", example=0.95)


def check_pairing(**columns: Any) -> None:
    check_index_order(indexes_of(columns))


def complete_column(values: Any, name: str, length: int | None = None) -> Array:
    column = as_column(values, name, length)
    if not len(column):
        raise InputError(f"{name} is empty. Pass at least one value.")
    refuse_first(is_missing(column), f"{name} is missing", "Every row needs one.", Origin(), None)
    return column


def row_scores(values: Any, name: str, length: int) -> Array:
    """Numbers stay in their own type: converting large integers could tie them."""
    column = complete_column(values, name, length)
    if levels := rating_levels(values):
        return level_ranks(column, levels)
    if column.dtype.kind in "biuf":
        return column
    return complete_column(as_numbers(column, name, Origin()), name)


def positive_rows(truth: Any, positive: object) -> Array:
    values, codes = distinct_labels(complete_column(truth, "truth"))
    classes = Classes(values)
    if len(classes) != 2:
        raise InputError(f"an AUC needs two classes, but truth holds {listing(classes.names)}.")
    classes = classes.with_positive(positive, codes)
    if classes.guessed:
        raise InputError(
            f"which of {listing(classes.names)} do higher scores mean? Name it with positive=."
        )
    return np.asarray(codes == classes.positive)


def group_codes(groups: Any, length: int) -> Array | None:
    if groups is None:
        return None
    codes = as_groups(as_column(groups, "groups", length), Origin()).codes
    if not codes.any():
        raise InputError("groups holds one group only, and a variance needs at least two.")
    return codes


def as_decimals(column: Array, name: str, origin: Origin) -> Array:
    """Float64. A float32 is read as it prints, since widening would turn its rounding to digits."""
    if column.dtype.kind == "f" and column.itemsize < np.dtype(np.float64).itemsize:
        return column.astype(str).astype(np.float64)
    return as_numbers(column, name, origin)


def paired_differences(a: Any, b: Any) -> tuple[Array, Array]:
    """a minus b, and how far rounding may have moved each. What is only rounding becomes 0."""
    first = _finite_scores(a, "a", None)
    second = _finite_scores(b, "b", len(first))
    check_pairing(a=a, b=b)
    noise = ROUNDING * np.maximum(np.abs(first), np.abs(second))
    differences = first - second
    return np.where(np.abs(differences) > noise, differences, 0.0), noise


def _finite_scores(values: Any, name: str, length: int | None) -> Array:
    scores = as_decimals(complete_column(values, name, length), name, Origin())
    fix = "Leave that pair out of both."
    refuse_first(~np.isfinite(scores), f"{name} is not finite", fix, Origin(), None)
    return scores

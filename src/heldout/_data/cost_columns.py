"""Reading the columns that costs name."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from heldout._data.columns import as_column, as_numbers, is_missing, refuse_first
from heldout._data.features import as_pandas, column_names, select_columns
from heldout._data.origin import Origin
from heldout._data.rows import CostColumns
from heldout._data.schema import match_name
from heldout._util.errors import InputError, suggest
from heldout._util.types import Array


def named_columns(X: Any, names: Iterable[str], where: str) -> dict[str, Array]:
    """As they are in the frame, under the names that the costs have for them."""
    present, found = column_names(X), {}
    for name in names:
        if present is None:
            raise InputError(
                f"a cost names the column {name!r}, but {where} has no column names. "
                "Pass a data frame, or give the cost as a number."
            )
        if (own := match_name(name, present)) is None:
            raise InputError(
                f"a cost must be a number or name a column of {where}, and {name!r} is neither. "
                f"{suggest(name, present)}"
            )
        found[name] = as_column(as_pandas(select_columns(X, [own])).iloc[:, 0], name)
    return found


def as_costs(columns: CostColumns, origin: Origin, position: Array | None = None) -> CostColumns:
    """Finite numbers. A gap is never filled in, since it would decide its row."""
    costs = {}
    for name, column in columns.items():
        what = f"the cost column {name!r}"
        fix = "Give every row its cost, or leave such rows out."
        refuse_first(is_missing(column), f"{what} has no value", fix, origin, position)
        costs[name] = numbers = as_numbers(column, what, origin, position).copy()
        fix = "Give every row a finite cost."
        refuse_first(~np.isfinite(numbers), f"{what} is not finite", fix, origin, position)
        if column.dtype.kind in "OUST":
            text = np.array([isinstance(cell, str | bytes) for cell in column.tolist()])
            refuse_first(text, f"{what} holds text", "Convert it to numbers.", origin, position)
    return costs

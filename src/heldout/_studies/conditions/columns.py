"""Changing the cells or the columns of X, whatever container it is in."""

from collections.abc import Callable, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from heldout._data.features import StackedFeatures, as_pandas, count_rows, is_frame, is_texts


def has_cells(X: Any) -> bool:
    """Whether X is a frame or a dense array, as `edit_columns` needs."""
    return is_frame(X) or (isinstance(X, np.ndarray) and not is_texts(X))


def as_table(X: Any) -> pd.DataFrame:
    """A frame or a dense array as a pandas frame. Each pixel of an image is a column."""
    if isinstance(X, StackedFeatures):
        return pd.concat([as_table(X.first), as_table(X.second)])
    return as_pandas(X.reshape(len(X), -1) if isinstance(X, np.ndarray) else X)


def edit_columns(
    X: Any, edit: Callable[[int, pd.Series], pd.Series], only: Sequence[int] | None = None
) -> Any:
    """A copy of X in its own kind of container, with columns passed through `edit`."""
    table = as_table(X)
    edited = table.reset_index(drop=True)
    if only is None:
        edited = pd.DataFrame({i: edit(i, v) for i, (_, v) in enumerate(edited.items())})
    for position in only or ():
        edited.isetitem(position, edit(position, edited.iloc[:, position]))
    return _like(X, edited.set_axis(table.columns, axis="columns").set_axis(table.index))


def _like(X: Any, table: pd.DataFrame) -> Any:
    if isinstance(X, StackedFeatures):
        end = count_rows(X.first)
        return StackedFeatures(_like(X.first, table.iloc[:end]), _like(X.second, table.iloc[end:]))
    if isinstance(X, np.ndarray):
        return table.to_numpy(dtype=X.dtype if X.dtype.kind in "fO" else None).reshape(X.shape)
    if isinstance(X, pd.DataFrame):
        return table
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    backend = nw.from_native(X, eager_only=True).implementation
    return nw.from_arrow(arrow, backend=backend).to_native()

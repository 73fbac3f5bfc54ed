"""The containers that X may come in, and how rows are taken from each."""

from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from heldout._data.coded_table import CodedTable
from heldout._data.frames import as_floats, columns_except, gathered_columns
from heldout._data.origin import Origin
from heldout._util.errors import InputError
from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class StackedFeatures:
    """Training features followed by a separate test set's. Joining them could change dtypes."""

    first: Any
    second: Any


def accept_features(X: Any) -> Any:
    """X in a container whose rows can be taken. Frames pass through untouched."""
    if sparse.issparse(X):
        return X if X.format in ("csr", "csc") else X.tocsr()
    if isinstance(X, list | tuple):
        tabular = (list, tuple, np.ndarray, int, float, np.number)
        if not X or is_texts(list(X)) or not isinstance(X[0], tabular):
            return list(X)
        try:
            table = np.asarray(X)
        except ValueError:
            return list(X)
        # One text cell would otherwise turn every number into text.
        return np.asarray(X, dtype=object) if table.dtype.kind in "US" else table
    if isinstance(X, pd.DataFrame) and not X.columns.is_unique:
        repeated = X.columns[X.columns.duplicated()][0]
        raise InputError(f"X has two columns named {repeated!r}. Rename one.")
    if isinstance(X, pd.DataFrame | pd.Series) or is_frame(X):
        return X
    if hasattr(X, "__array__") and np.ndim(X) > 0:
        return np.asarray(X)
    hint = " Read a file with read_data(path, target=...)." if isinstance(X, str) else ""
    raise InputError(
        "X must be an array, a sparse matrix, a data frame or a list of texts, "
        f"not {type(X).__name__}.{hint}"
    )


def is_frame(X: Any) -> bool:
    if isinstance(X, np.ndarray | list):
        return False
    return isinstance(X, pd.DataFrame) or bool(nw.dependencies.is_into_dataframe(X))


def is_texts(X: Any) -> bool:
    """One document per row."""
    if isinstance(X, list) or getattr(X, "ndim", None) == 1:
        present = (x for x in X if not (pd.api.types.is_scalar(x) and pd.isna(x)))
        return isinstance(next(present, None), str)
    return False


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: Array) -> Any:
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return X[rows]
    if isinstance(X, pd.DataFrame | pd.Series | CodedTable):
        return X.take(rows)
    if isinstance(X, list):
        return [X[row] for row in rows]
    if isinstance(X, StackedFeatures):
        boundary = count_rows(X.first)
        if len(rows) and rows.min() >= boundary:
            return take_rows(X.second, rows - boundary)
        return take_rows(X.first, rows)
    return nw.from_native(X, eager_only=True)[rows].to_native()


def take_columns(X: Any, columns: Array) -> Any:
    """By position, and without their names, which would differ from one fit to the next."""
    return (as_pandas(X).to_numpy() if is_frame(X) else X)[:, columns]


def as_pandas(X: Any) -> pd.DataFrame:
    """A frame or a dense array as a pandas frame. An array's columns are named 0, 1, ..."""
    if isinstance(X, pd.DataFrame):
        return X
    if is_frame(X):
        return nw.from_native(X, eager_only=True).to_pandas()
    return pd.DataFrame(X, copy=False).infer_objects()


def column_names(X: Any) -> list[Any] | None:
    if isinstance(X, pd.DataFrame):
        return list(X.columns.tolist())
    return list(nw.from_native(X, eager_only=True).columns) if is_frame(X) else None


def select_columns(X: Any, names: list[Any]) -> Any:
    if isinstance(X, pd.DataFrame):
        return X[names]
    return nw.from_native(X, eager_only=True).select(names).to_native()


def refuse_infinite(X: Any, origin: Origin) -> None:
    if found := _first_infinite(X):
        row, column = found
        raise InputError(
            f"column {column!r} is infinite at {origin.row(row)}. "
            "Replace the value with a number, or leave it missing."
        )


def _first_infinite(X: Any) -> tuple[int, object] | None:
    if sparse.issparse(X):
        if X.dtype.kind == "f" and np.isinf(X.data).any():
            cells = X.tocoo()
            first = np.argmax(np.isinf(cells.data))
            return int(cells.row[first]), int(cells.col[first])
    elif isinstance(X, np.ndarray) and X.dtype.kind == "f":
        if (infinite := np.isinf(X)).any():
            row, column = np.argwhere(infinite.reshape(len(X), -1))[0]
            return int(row), int(column)
    elif is_frame(X) or (isinstance(X, np.ndarray) and X.dtype.kind == "O" and X.ndim == 2):
        frame = as_pandas(X)
        gathered = gathered_columns(frame)
        finite = gathered[~np.isinf(as_floats(frame, gathered)).any(axis=0)]
        for position, values in columns_except(frame, finite):
            if values.dtype.kind == "f":
                infinite = np.isinf(values.to_numpy(dtype=float, na_value=np.nan))
                if infinite.any():
                    return int(np.argmax(infinite)), frame.columns.tolist()[position]
    return None

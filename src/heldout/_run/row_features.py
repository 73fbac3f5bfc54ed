"""The features of a run's rows, which only `explain` keeps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from heldout._data.features import as_pandas, is_frame, is_texts
from heldout._util.types import Array

# A sparse matrix with more cells, or more columns, holds words or codes, and would fill the memory.
_MAX_SPARSE_CELLS, _MAX_SPARSE_COLUMNS = 20_000_000, 500


@dataclass(frozen=True, eq=False)
class RowFeatures:
    """A line of features for each of some rows of a design."""

    frame: pd.DataFrame
    # In rising order.
    rows: Array

    @classmethod
    def of(cls, X: Any, first_row: int = 0) -> "RowFeatures | None":
        """None if X is no table. A separate test set's rows come after the training rows."""
        if (frame := as_feature_table(X)) is None:
            return None
        return cls(frame, first_row + np.arange(len(frame)))

    def lines(self, rows: Array) -> Array:
        """Where these rows stand in the frame, which must hold them."""
        return np.asarray(self.rows.searchsorted(rows))

    def holds(self, rows: Array) -> bool:
        return bool(np.isin(rows, self.rows).all())

    def values(self, rows: Array) -> pd.DataFrame:
        """A categorical's other levels are left out, since they may be other people's names."""
        part = self.frame.take(self.lines(rows)).reset_index(drop=True)
        for name, dtype in part.dtypes.items():
            if isinstance(dtype, pd.CategoricalDtype):
                part[name] = pd.Series(part[name].tolist())
        return part

    def to_table(self, rows: Array) -> pa.Table:
        """Some rows, with their numbers as the first column. Unusual objects become text."""
        part = self.values(rows)
        for name, column in part.items():
            if not _is_storable(column):
                part[name] = column.astype(object).map(str, na_action="ignore")
        part.insert(0, free_name("index", part.columns), rows)
        return pa.Table.from_pandas(part, preserve_index=False)

    @classmethod
    def from_table(cls, table: pa.Table) -> "RowFeatures":
        frame = table.to_pandas()
        return cls(frame.iloc[:, 1:], frame.iloc[:, 0].to_numpy())


def _is_storable(column: pd.Series) -> bool:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufMm":
        return True
    try:
        kind = pa.array(column, from_pandas=True).type
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return False
    return not (pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType))


def free_name(name: str, taken: Any) -> str:
    """The name, marked as a feature's if another column has it."""
    while name in taken:
        name += " (feature)"
    return name


def as_feature_table(X: Any) -> pd.DataFrame | None:
    """X with a distinct text as each column's name. Later edits to X do not reach it."""
    if sparse.issparse(X):
        rows, columns = X.shape
        if columns > _MAX_SPARSE_COLUMNS or rows * columns > _MAX_SPARSE_CELLS:
            return None
        X = X.toarray()
    if is_frame(X):
        frame = as_pandas(X)
    elif isinstance(X, pd.Series) and X.name is not None:
        frame = X.to_frame()
    elif is_texts(X):
        frame = pd.DataFrame({"text": list(X)})
    elif isinstance(X, pd.Series | np.ndarray) and X.ndim <= 2:
        frame = as_pandas(np.asarray(X))
    elif isinstance(X, list) and all(isinstance(record, dict) for record in X):
        frame = pd.DataFrame(X)
    else:
        return None
    names: dict[str, None] = {}
    for label in frame.columns.tolist():
        # A bare number would read as a value in a rule.
        names[free_name(f"column {label}" if isinstance(label, int) else str(label), names)] = None
    # From pandas 3 on, a frame is copied when either holder writes to it.
    own = frame.copy(deep=frame is not X or int(pd.__version__.split(".")[0]) < 3)
    own.columns, own.index = pd.Index(list(names)), pd.RangeIndex(len(own))
    for name, dtype in own.dtypes.items():
        if isinstance(dtype, pd.SparseDtype):
            own[name] = own[name].sparse.to_dense()
    return own

"""Rows of any X in which some columns hold the values of other rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from heldout._data.features import as_pandas, is_frame, take_rows
from heldout._util.types import Array


class Donation(NamedTuple):
    """In these columns, each of the rows takes its donor's values. All are positions."""

    columns: Array
    rows: Array
    donors: Array


def count_columns(X: Any) -> int:
    """Texts, or any other one object a row, are one column."""
    return int(X.shape[1]) if _has_columns(X) else 1


def _has_columns(X: Any) -> bool:
    return len(getattr(X, "shape", ())) > 1


def value_codes(X: Any, columns: Array) -> Array:
    """A code for each row. Rows with the same code are sure to be equal in these columns."""
    apart = np.arange(X.shape[0] if _has_columns(X) else len(X))
    if sparse.issparse(X):
        return np.where(np.asarray((X[:, columns] != 0).sum(axis=1)).ravel(), apart, -1)
    if not _has_columns(X) or len(columns) > 1 or len(X.shape) > 2:
        return apart
    (position,) = columns.tolist()
    if isinstance(X, np.ndarray):
        values = X[:, position]
    elif isinstance(X, pd.DataFrame):
        values = X.iloc[:, position]
    else:
        values = as_pandas(nw.from_native(X, eager_only=True)[:, [position]].to_native()).iloc[:, 0]
    try:
        return np.asarray(pd.factorize(values)[0])
    except (TypeError, NotImplementedError):
        return apart


def with_donations(X: Any, donations: Sequence[Donation]) -> Any:
    """The rows of one donation after another, in X's own container and types."""
    if not _has_columns(X):
        return take_rows(X, np.concatenate([one.donors for one in donations]))
    if sparse.issparse(X):
        return sparse.vstack([_of_sparse(X, one) for one in donations], format=X.format)
    rows = np.concatenate([one.rows for one in donations])
    batch, start = take_rows(X, rows), 0
    # For each column that changes, the row that each of its values comes from.
    sources: dict[int, Array] = {}
    for columns, _, donors in donations:
        place, start = slice(start, start + len(donors)), start + len(donors)
        if not is_frame(X):
            batch[place, columns] = X[np.ix_(donors, columns)]
            continue
        source = sources.get(int(columns[0]))
        source = rows.copy() if source is None else source
        source[place] = donors
        sources |= dict.fromkeys(columns.tolist(), source)
    return _of_frame(X, batch, sources) if sources else batch


def _of_frame(X: Any, batch: Any, sources: dict[int, Array]) -> Any:
    if not isinstance(X, pd.DataFrame):
        frame = nw.from_native(X, eager_only=True)
        names = frame.columns
        changed = (frame.get_column(names[i])[source] for i, source in sources.items())
        return nw.from_native(batch, eager_only=True).with_columns(*changed).to_native()
    for position, source in sources.items():
        batch.isetitem(position, X.iloc[:, position].take(source).set_axis(batch.index))
    return batch


def _of_sparse(X: Any, donation: Donation) -> Any:
    own, given = X[donation.rows].tocsr(), X[donation.donors].tocsr()
    own.data[np.isin(own.indices, donation.columns)] = 0
    given.data[~np.isin(given.indices, donation.columns)] = 0
    return own + given

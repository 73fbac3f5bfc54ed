"""Which training row stands behind each row that a sampler returns."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import pairwise_distances_argmin

from heldout._data.features import as_pandas, take_rows
from heldout._util.errors import ModelError
from heldout._util.types import Array, Estimator


def source_rows(sampler: Estimator, X: Any, y: Any, new_X: Any, new_y: Any) -> Array:
    """Positions in X. An invented row gets that of the nearest row of its class."""
    y, new_y = np.ravel(y), np.ravel(new_y)
    kept = getattr(sampler, "sample_indices_", None)
    if kept is not None and np.array_equal(y[kept], new_y):
        return np.asarray(kept)
    X, new_X = _table(X), _table(new_X)
    sources = _equal_rows(_keys(X, y), _keys(new_X, new_y))
    for label in pd.unique(new_y[sources < 0]):
        invented = np.flatnonzero((sources < 0) & (new_y == label))
        # A regression's invented target may equal none.
        alike = np.flatnonzero(y == label if label in y else np.ones(len(y)))
        sources[invented] = alike[_nearest(take_rows(new_X, invented), take_rows(X, alike))]
    return sources


def _table(X: Any) -> Any:
    return sparse.csr_matrix(X).sorted_indices() if sparse.issparse(X) else as_pandas(X)


def _keys(X: Any, y: Array) -> list[Hashable]:
    """Equal for rows with equal features and labels."""
    if sparse.issparse(X):
        columns, values = (np.split(part, X.indptr[1:-1]) for part in (X.indices, X.data))
        cells = [(*c.tolist(), *v.tolist()) for c, v in zip(columns, values, strict=True)]
    else:
        # A sampler may turn whole numbers into floats.
        floats = X.astype(dict.fromkeys(X.select_dtypes("number").columns, np.float64))
        cells = pd.util.hash_pandas_object(floats, index=False).tolist()
    return list(zip(cells, y.tolist(), strict=True))


def _equal_rows(old: Sequence[Hashable], new: Sequence[Hashable]) -> Array:
    """-1 where there is none. Copies of one row take their turns, so that each keeps its weight."""
    positions = defaultdict(list)
    for position, key in enumerate(old):
        positions[key].append(position)
    sources, seen = np.full(len(new), -1), Counter[Hashable]()
    for position, key in enumerate(new):
        if equal := positions.get(key):
            sources[position] = equal[seen[key] % len(equal)]
            seen[key] += 1
    return sources


def _nearest(rows: Any, among: Any) -> Array:
    if rows.shape[1] != among.shape[1]:
        raise ModelError("its sampler changed the columns, so its rows cannot be traced")
    if not sparse.issparse(rows):
        both = pd.DataFrame(np.vstack([rows, among])).infer_objects()
        numbers = np.nan_to_num(pd.get_dummies(both).to_numpy(np.float64, na_value=np.nan))
        rows, among = np.split(numbers, [len(rows)])
    return np.asarray(pairwise_distances_argmin(rows, among))

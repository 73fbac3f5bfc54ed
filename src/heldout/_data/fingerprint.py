"""A digest of the data, to tell whether two runs saw the same rows."""

import functools
import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from heldout._data.dataset import Dataset
from heldout._data.features import StackedFeatures, as_pandas, is_frame
from heldout._data.frames import arrays_by_position


def fingerprint(data: Dataset) -> str:
    rows = data.rows
    digest = hashlib.sha256()
    classes = rows.classes and [*rows.classes.values.tolist(), rows.classes.positive]
    coded = [column and column.codes for column in (rows.groups, rows.time)]
    for part in (data.X, rows.truth, classes, rows.weights, *coded):
        for chunk in _chunks(part):
            digest.update(len(chunk).to_bytes(8, "big"))
            digest.update(chunk)
    return digest.hexdigest()


def _chunks(value: Any) -> Iterator[Any]:
    if isinstance(value, StackedFeatures):
        yield from _chunks(value.first)
        yield from _chunks(value.second)
    elif sparse.issparse(value):
        yield f"{value.format}{value.shape}".encode()
        for part in (value.data, value.indices, value.indptr):
            yield from _chunks(part)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        if value.dtype.kind in "OT":
            yield from _chunks(value.ravel().tolist())
        else:
            yield np.ascontiguousarray(value).reshape(-1).view(np.uint8)
    elif isinstance(value, pd.Series):
        yield f"{value.name!r}:{value.dtype}".encode()
        if isinstance(value.dtype, pd.CategoricalDtype):
            yield from _chunks([value.dtype.ordered, *value.dtype.categories])
            value = value.cat.codes
        yield from _chunks(value.to_numpy())
    elif isinstance(value, list) and any(isinstance(item, np.ndarray) for item in value):
        # The repr of a long array leaves out its middle.
        for item in value:
            yield from _chunks(item)
    elif is_frame(value):
        yield from _frame_chunks(as_pandas(value))
    else:
        yield repr(value).encode(errors="backslashreplace")


def _frame_chunks(frame: pd.DataFrame) -> Iterator[Any]:
    """Those of each column as a Series, without making one for plain numbers."""
    arrays, spell = arrays_by_position(frame), functools.cache(str)
    for position, name in enumerate(frame.columns):
        if (values := arrays.get(position)) is None:
            yield from _chunks(frame.iloc[:, position].rename(name))
        else:
            yield f"{name!r}:{spell(values.dtype)}".encode()
            yield f"{spell(values.dtype)}{values.shape}".encode()
            yield values.tobytes()

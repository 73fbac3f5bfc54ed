"""A data frame's columns of plain numbers, taken together.

pandas takes longer to make a Series than NumPy takes to sum a thousand numbers, so going through a
wide frame column by column costs many times the work itself.
"""

import functools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from heldout._util.types import Array

# In a longer table a Series for each column costs next to nothing, and spares a copy of them all.
MAX_GATHERED_ROWS = 20_000


def plain_numbers(frame: pd.DataFrame) -> Array:
    """The positions of the columns that hold NumPy's own numbers or booleans."""
    plain = [isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes.array]
    return np.flatnonzero(plain)


def plain_dtypes(frame: pd.DataFrame) -> dict[int, str]:
    """The name of each such column's dtype, by position."""
    dtypes, spell = frame.dtypes.tolist(), functools.cache(str)
    return {position: spell(dtypes[position]) for position in plain_numbers(frame).tolist()}


def gathered_columns(frame: pd.DataFrame) -> Array:
    """The plain numbers that are better taken as one array."""
    return plain_numbers(frame) if len(frame) <= MAX_GATHERED_ROWS else np.empty(0, np.intp)


def as_floats(frame: pd.DataFrame, positions: Array) -> Array:
    """Some columns of plain numbers, in the frame's order. It may be a view, so only read it."""
    some = frame if len(positions) == frame.shape[1] else frame.iloc[:, positions]
    return np.asarray(some.to_numpy(np.float64))


def columns_except(frame: pd.DataFrame, positions: Array) -> Iterator[tuple[int, pd.Series]]:
    """Every other column, with its position."""
    others = np.setdiff1d(np.arange(frame.shape[1]), positions, assume_unique=True)
    return ((position, frame.iloc[:, position]) for position in others.tolist())


def arrays_by_position(frame: pd.DataFrame) -> dict[int, Array]:
    """Each gathered column's values, in its own dtype."""
    by_dtype: dict[object, list[int]] = {}
    dtypes, arrays = frame.dtypes.tolist(), dict[int, Array]()
    for position in gathered_columns(frame).tolist():
        by_dtype.setdefault(dtypes[position], []).append(position)
    for positions in by_dtype.values():
        arrays.update(zip(positions, frame.iloc[:, positions].to_numpy().T, strict=True))
    return arrays

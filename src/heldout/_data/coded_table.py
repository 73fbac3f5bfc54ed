"""A data frame that is converted once, however many fits take rows of it."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from heldout._data.classes import label_text
from heldout._data.frames import as_floats, gathered_columns
from heldout._util.types import Array


class CodedTable:
    """Some rows of a frame, with its numbers in one array and its texts as codes.

    Each cell is converted by itself, and a code only says which cells are equal. So nothing is
    learned here, and what a fit learns from its rows does not depend on any others.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        # None stands for all.
        self._rows: Array | None = None
        self.number_positions = gathered_columns(frame)
        self._numbers = as_floats(frame, self.number_positions)
        self.is_boolean = np.array([dtype.kind == "b" for dtype in frame.dtypes.array], bool)
        # By position. It is filled on demand, and shared with every part that is taken.
        self._texts: dict[int, tuple[Array, list[str]] | None] = {}

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._frame if self._rows is None else self._rows), self._frame.shape[1]

    def take(self, rows: Array) -> Self:
        part = copy.copy(self)
        part._rows = rows if self._rows is None else self._rows[rows]
        return part

    def numbers(self) -> Array:
        """The columns at `number_positions`. It may be a view, so only read it."""
        return self._numbers if self._rows is None else self._numbers[self._rows]

    def texts(self, position: int) -> tuple[Array, list[str]] | None:
        """Each row's code, -1 if it is missing, and each code's text. None for other columns."""
        if position not in self._texts:
            self._texts[position] = _coded(self._frame.iloc[:, position])
        if (found := self._texts[position]) is None or self._rows is None:
            return found
        return found[0][self._rows], found[1]

    def column(self, position: int) -> pd.Series:
        """As it is in the frame."""
        values = self._frame.iloc[:, position]
        return values if self._rows is None else values.take(self._rows)

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # Nothing writes into it.


def is_always_text(values: pd.Series) -> bool:
    """Among mixed objects, the rows at hand decide whether they are text and how 1 is spelled."""
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    return is_categorical or types.infer_dtype(values, skipna=True) == "string"


def _coded(values: pd.Series) -> tuple[Array, list[str]] | None:
    if not is_always_text(values):
        return None
    codes, distinct = pd.factorize(values)
    return codes.astype(np.int32), [label_text(level) for level in distinct.tolist()]

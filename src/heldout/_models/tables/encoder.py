"""The first step of the catalogue's pipelines: any table as numbers. It is stored as JSON."""

from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from heldout._data.coded_table import CodedTable
from heldout._data.features import as_pandas
from heldout._models.tables.columns import (
    FREE_TEXT,
    MISSING,
    category_dtype,
    encode_column,
    encode_levels,
    learn_column,
    learn_free_text,
    learn_levels,
)
from heldout._models.tables.portable import portable_encoder
from heldout._models.wrapper import Wrapper
from heldout._util.types import Array, Estimator, Json

Typed: TypeAlias = bool | Literal["categories"]
_NUMBERS = ("number", "boolean")


class TableEncoder(Wrapper, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Numbers, dates, durations and booleans become float64; text becomes int32 codes.

    With `typed` the result is a frame, whose dtypes let later steps tell the two apart.
    Otherwise it is an array of floats. With `typed="categories"` the codes are categoricals.
    `free_text` has the settings of `learn_free_text` for each such column, by its position.
    """

    stored_as = "table encoder"

    def __init__(self, typed: Typed = False, free_text: dict[int, Json] | None = None) -> None:
        self.typed = typed
        self.free_text = free_text

    def fit(self, X: Any, y: Any = None) -> Self:
        if isinstance(X, np.ndarray) and X.dtype.kind in "iuf":
            empty = np.atleast_1d(np.isnan(X).all(axis=0))
            self.columns_ = [{"kind": "empty" if none else "number"} for none in empty]
            return self
        table, texts = _as_coded(X), self.free_text or {}
        learned: dict[int, Json] = {
            i: learn_free_text(table.column(i), y, settings) for i, settings in texts.items()
        }
        empty, boolean = np.atleast_1d(np.isnan(table.numbers()).all(axis=0)), table.is_boolean
        for i, none in zip(table.number_positions.tolist(), empty.tolist(), strict=True):
            kind = "empty" if none else "boolean" if boolean[i] else "number"
            learned.setdefault(i, {"kind": kind})
        self.columns_ = [learned.get(i) or _learn(table, i) for i in range(table.shape[1])]
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        X = X if isinstance(X, np.ndarray) else _as_coded(X)
        return self.fit(X, y).transform(X)

    def transform(self, X: Any) -> Any:
        if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and self._is_plain(X):
            return X.astype(np.float64)
        table = _as_coded(X)
        if table.shape[1] != len(self.columns_):
            raise ValueError(f"X has {table.shape[1]} columns, not {len(self.columns_)}")
        is_number = np.array([column["kind"] in _NUMBERS for column in self.columns_], bool)
        usable = is_number[table.number_positions]
        plain = table.number_positions[usable]
        numbers = table.numbers() if usable.all() else table.numbers()[:, usable]
        # Where each column starts in the result, since a free text has one for each word.
        widths = [len(column["words"]) if "words" in column else 1 for column in self.columns_]
        starts, others = np.cumsum([0, *widths]), dict[int, Any]()
        for i in np.setdiff1d(np.arange(len(widths)), plain, assume_unique=True).tolist():
            block = self._encode(table, i)
            others.update(enumerate(block.T if block.ndim == 2 else [block], int(starts[i])))
        return (_as_frame if self.typed else _as_array)(numbers, starts[plain], others)

    def _encode(self, table: CodedTable, position: int) -> Any:
        column = self.columns_[position]
        if column["kind"] == "empty":
            return np.zeros(table.shape[0])
        coded = table.texts(position) if column["kind"] == "text" else None
        block = (
            encode_levels(*coded, column)
            if coded
            else encode_column(table.column(position), column)
        )
        if self.typed == "categories" and column["kind"] == "text":
            return pd.Categorical.from_codes(block - MISSING, dtype=category_dtype(column))
        return block

    def _is_plain(self, X: Array) -> bool:
        numbers = all(column["kind"] == "number" for column in self.columns_)
        return numbers and not self.typed and X.shape[1:] == (len(self.columns_),)

    def __setstate__(self, state: Json) -> None:
        # The first release pickled no `free_text`.
        super().__setstate__({"free_text": None, **state})

    @classmethod
    def restore(cls, typed: Typed, columns: list[Json]) -> "TableEncoder":
        texts = {i: c["settings"] for i, c in enumerate(columns) if c["kind"] == FREE_TEXT}
        encoder = cls(typed, texts or None)
        encoder.columns_ = columns
        return encoder

    def to_sklearn(self) -> Estimator:
        """For a whole pipeline, `portable_pipeline` also keeps the table's column names."""
        return portable_encoder(self.columns_, self.typed)


def starts_with_encoder(model: Estimator) -> bool:
    """Whether it is a pipeline like the catalogue's, whose X goes to a table encoder alone."""
    if type(model) is not Pipeline or model.memory is not None:
        return False
    return type(model.steps[0][1]) is TableEncoder


def _as_coded(X: Any) -> CodedTable:
    return X if isinstance(X, CodedTable) else CodedTable(as_pandas(X))


def _learn(table: CodedTable, position: int) -> Json:
    coded = table.texts(position)
    # Objects that are all missing may count as numbers.
    if coded is None or (coded[0] < 0).all():
        return learn_column(table.column(position))
    return learn_levels(*coded)


def _as_array(numbers: Array, places: Array, others: dict[int, Any]) -> Array:
    """Row by row in memory, as always: the layout decides how later sums are rounded."""
    if not others:
        return np.array(numbers, order="C")
    encoded = np.empty((len(numbers), len(places) + len(others)))
    encoded[:, places] = numbers
    for place, values in others.items():
        encoded[:, place] = values
    return encoded


def _as_frame(numbers: Array, places: Array, others: dict[int, Any]) -> pd.DataFrame:
    """Column by column in memory, for the same reason."""
    parts = [pd.DataFrame(others)] if others else []
    if len(places):
        parts.append(pd.DataFrame(np.array(numbers, order="F"), columns=places, copy=False))
    frame = pd.concat(parts, axis="columns").sort_index(axis="columns")
    frame.columns = pd.Index([f"x{i}" for i in range(frame.shape[1])])
    return frame

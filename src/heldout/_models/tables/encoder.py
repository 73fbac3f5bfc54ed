"""The first step of the catalogue's pipelines: any table as numbers. It is stored as JSON."""

from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from heldout._data.features import as_pandas
from heldout._models.tables.columns import (
    FREE_TEXT,
    MISSING,
    category_dtype,
    encode_column,
    learn_column,
    learn_free_text,
)
from heldout._models.tables.portable import portable_encoder
from heldout._models.wrapper import Wrapper
from heldout._util.types import Array, Estimator, Json

Typed: TypeAlias = bool | Literal["categories"]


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
        texts = self.free_text or {}
        self.columns_ = [
            learn_free_text(values, y, texts[i]) if i in texts else learn_column(values)
            for i, (_, values) in enumerate(as_pandas(X).items())
        ]
        return self

    def transform(self, X: Any) -> Any:
        if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and self._is_plain(X):
            return X.astype(np.float64)
        frame = as_pandas(X)
        if frame.shape[1] != len(self.columns_):
            raise ValueError(f"X has {frame.shape[1]} columns, not {len(self.columns_)}")
        blocks = [
            encode_column(values, column)
            for (_, values), column in zip(frame.items(), self.columns_, strict=True)
        ]
        if not self.typed:
            return np.column_stack(blocks).astype(np.float64, copy=False)
        encoded: list[Any] = []
        for block, column in zip(blocks, self.columns_, strict=True):
            if self.typed == "categories" and column["kind"] == "text":
                block = pd.Categorical.from_codes(block - MISSING, dtype=category_dtype(column))
            encoded.extend(block.T if block.ndim == 2 else [block])
        return pd.DataFrame({f"x{i}": values for i, values in enumerate(encoded)})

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

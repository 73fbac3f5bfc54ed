"""The first step of the catalogue's pipelines: any table as numbers. It is stored as JSON."""

from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from heldout._data.classes import label_text
from heldout._data.features import as_pandas
from heldout._data.schema import as_days, column_kind, is_duration
from heldout._util.types import Array, Json

# Beyond the most frequent levels, a text column is mostly identifiers.
MAX_LEVELS = 200
UNSEEN, MISSING = -1, -2
Typed: TypeAlias = bool | Literal["categories"]


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Numbers, dates, durations and booleans become float64; text becomes int32 codes.

    With `typed` the result is a frame, whose dtypes let later steps tell the two apart.
    Otherwise it is an array of floats. With `typed="categories"` the codes are categoricals.
    """

    def __init__(self, typed: Typed = False) -> None:
        self.typed = typed

    def fit(self, X: Any, y: Any = None) -> Self:
        if isinstance(X, np.ndarray) and X.dtype.kind in "iuf":
            empty = np.atleast_1d(np.isnan(X).all(axis=0))
            self.columns_ = [{"kind": "empty" if none else "number"} for none in empty]
        else:
            self.columns_ = [_learn(values) for _, values in as_pandas(X).items()]
        return self

    def transform(self, X: Any) -> Any:
        if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and self._is_plain(X):
            return X.astype(np.float64)
        frame = as_pandas(X)
        if frame.shape[1] != len(self.columns_):
            raise ValueError(f"X has {frame.shape[1]} columns, not {len(self.columns_)}")
        encoded = [
            _encode(values, column)
            for (_, values), column in zip(frame.items(), self.columns_, strict=True)
        ]
        if not self.typed:
            return np.column_stack(encoded).astype(np.float64, copy=False)
        if self.typed == "categories":
            encoded = list(map(_as_category, encoded, self.columns_))
        return pd.DataFrame({f"x{i}": values for i, values in enumerate(encoded)})

    def _is_plain(self, X: Array) -> bool:
        numbers = all(column["kind"] == "number" for column in self.columns_)
        return numbers and not self.typed and X.shape[1:] == (len(self.columns_),)

    @classmethod
    def restore(cls, typed: Typed, columns: list[Json]) -> "TableEncoder":
        encoder = cls(typed)
        encoder.columns_ = columns
        return encoder


def _learn(values: pd.Series) -> Json:
    if (kind := column_kind(values)) != "text":
        # Some learners refuse a column with no value at all.
        return {"kind": kind if values.notna().any() else "empty"}
    codes, distinct = pd.factorize(values)
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    frequent = distinct.take(np.argsort(-counts, kind="stable")[:MAX_LEVELS])
    return {"kind": kind, "levels": sorted({label_text(level) for level in frequent.tolist()})}


def _encode(values: pd.Series, column: Json) -> Array:
    if column["kind"] == "empty":
        return np.zeros(len(values))
    if column["kind"] == "text":
        code_of = {level: code for code, level in enumerate(column["levels"])}
        codes, distinct = pd.factorize(values)
        known = [code_of.get(label_text(level), UNSEEN) for level in distinct.tolist()]
        # factorize marks a missing cell -1, which picks the last entry.
        return np.asarray(np.array([*known, MISSING], dtype=np.int32)[codes])
    if column["kind"] == "date" or is_duration(values):
        return as_days(values)
    return np.asarray(values.to_numpy(dtype=np.float64, na_value=np.nan))


def _as_category(codes: Array, column: Json) -> Any:
    """Missing and unseen values are levels too, since CatBoost takes no gap in a category."""
    if column["kind"] != "text":
        return codes
    return pd.Categorical.from_codes(codes - MISSING, np.arange(len(column["levels"]) - MISSING))

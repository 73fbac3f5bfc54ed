"""A step that turns a table into one that a booster takes. Its fitted state is plain JSON."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from heldout._data.classes import label_text
from heldout._data.features import as_pandas
from heldout._data.schema import as_days, column_kind, is_duration
from heldout._util.types import Array, Json


class BoosterColumns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Every column keeps its position, since a booster's hyperparameters may refer to it.

    Args:
        names: The names of the result's columns.
        kinds: For each, "number", "date" (as days), "category" (a categorical of whole numbers, in
            which an unseen level is missing), "string" (a gap is ""), "empty" or "as it is".
    """

    def __init__(self, names: list[str], kinds: list[str]) -> None:
        self.names = names
        self.kinds = kinds

    def fit(self, X: Any, y: Any = None) -> Self:
        columns = zip(as_pandas(X).items(), self.kinds, strict=True)
        self.columns_ = [_learn(values, kind) for (_, values), kind in columns]
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        frame = as_pandas(X)
        if frame.shape[1] != len(self.names):
            raise ValueError(f"X has {frame.shape[1]} columns, not {len(self.names)}")
        columns = zip(self.names, frame.items(), self.columns_, strict=True)
        return pd.DataFrame({name: _convert(values, own) for name, (_, values), own in columns})

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(self.names, dtype=object)


def kind_for_booster(values: pd.Series, category: str) -> str:
    """`category` is the kind that the library wants for categories."""
    if not values.notna().any():
        return "empty"
    kind = "date" if is_duration(values) else column_kind(values)
    return {"text": category, "date": "date"}.get(kind, "number")


def _learn(values: pd.Series, kind: str) -> Json:
    if kind != "category":
        return {"kind": kind}
    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = list(dict.fromkeys(map(label_text, values.cat.categories)))
        return {"kind": kind, "levels": levels, "ordered": bool(values.cat.ordered)}
    levels = sorted(set(map(label_text, values.dropna().unique())))
    return {"kind": kind, "levels": levels, "ordered": False}


def _convert(values: pd.Series, column: Json) -> Any:
    kind = column["kind"]
    if kind == "number":
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    if kind == "date":
        return as_days(values)
    if kind == "empty":
        return np.zeros(len(values))
    if kind == "as it is":
        return values.to_numpy()
    # factorize marks a missing cell -1, which picks the last entry.
    codes, distinct = pd.factorize(values)
    texts = [label_text(level) for level in distinct]
    if kind == "string":
        return np.array([*texts, ""], dtype=object)[codes]
    code_of = {level: code for code, level in enumerate(column["levels"])}
    known = np.array([*(code_of.get(text, -1) for text in texts), -1])
    return pd.Categorical.from_codes(known[codes], np.arange(len(code_of)), column["ordered"])

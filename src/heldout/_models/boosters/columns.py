"""A step that turns a table into one that a booster takes. Its state is plain JSON."""

import re
from operator import itemgetter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from heldout._data.classes import label_text
from heldout._data.features import as_pandas
from heldout._models.plain_steps import by_column, composed
from heldout._models.tables.columns import factorize, learn_column, learn_free_text
from heldout._models.tables.encoder import TableEncoder
from heldout._models.wrapper import Wrapper
from heldout._util.types import Array, Estimator, Json


class BoosterColumns(Wrapper, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Encodes as `TableEncoder` does, but keeps every level, and each column's name and position.

    A booster's hyperparameters may refer to either. So of a free text's word counts, the first
    takes its place and the others go to the end.

    Args:
        names: The columns' names in the result.
        categories: The positions of columns that are categories, whatever they hold.
        free_text: For each column, None or the settings of `learn_free_text`.
    """

    stored_as = "booster columns"

    def __init__(
        self, names: list[str], categories: list[int], free_text: list[Json | None]
    ) -> None:
        self.names = names
        self.categories = categories
        self.free_text = free_text

    def fit(self, X: Any, y: Any = None) -> Self:
        self.columns_ = []
        for i, (_, values) in enumerate(as_pandas(X).items()):
            settings = self.free_text[i]
            column = learn_free_text(values, y, settings) if settings else learn_column(values)
            if i in self.categories or column["kind"] == "text":
                levels = sorted(set(map(label_text, factorize(values)[1].tolist())))
                column = {"kind": "text", "levels": levels}
            self.columns_.append(column)
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        sources = self._sources()
        encoded = TableEncoder.restore("categories", self.columns_).transform(X)
        return encoded[list(sources.values())].set_axis(list(sources), axis="columns")

    def _sources(self) -> dict[str, str]:
        """For each column of the result, the table encoder's name for it."""
        first, others, start = {}, dict[str, str](), 0
        for name, column in zip(self.names, self.columns_, strict=True):
            words = [re.sub(r"\W", "_", word) for word in column.get("words", [""])]
            first[name] = f"x{start}"
            others |= {f"{name}_{i}_{word}": f"x{start + i}" for i, word in enumerate(words) if i}
            start += len(words)
        return first | others

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(list(self._sources()), dtype=object)

    def to_sklearn(self) -> Estimator:
        encoder = TableEncoder.restore("categories", self.columns_).to_sklearn()
        sources = self._sources()
        naming = by_column(list(sources), [None] * len(sources))
        naming.func = composed([itemgetter(list(sources.values())), naming.func])
        return Pipeline([("encode", encoder), ("names", naming)])

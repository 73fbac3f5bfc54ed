"""Taking columns away from a model, by dropping them or by holding them constant."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer

from heldout._data.dataset import Dataset
from heldout._data.features import StackedFeatures, column_names, is_frame, select_columns
from heldout._data.schema import column_kind
from heldout._studies.conditions.columns import edit_columns
from heldout._tuning.spec import ModelSpec
from heldout._util.libraries import is_library

# Parameters that speak of columns by their place.
_BY_COLUMN = frozenset(
    {"categorical_features", "categorical_feature", "cat_features", "feature_types", "categories"}
    | {"monotonic_cst", "monotone_constraints", "interaction_cst", "interaction_constraints"}
    | {"free_text"}
)


@dataclass(frozen=True)
class DropColumns:
    """The data without some columns."""

    positions: tuple[int, ...]

    def apply(self, data: Dataset) -> Dataset:
        return data.replace(X=self._from(data.X))

    def _from(self, X: Any) -> Any:
        if isinstance(X, StackedFeatures):
            return StackedFeatures(self._from(X.first), self._from(X.second))
        kept = np.delete(np.arange(X.shape[1]), self.positions)
        names = column_names(X)
        return X[:, kept] if names is None else select_columns(X, [names[i] for i in kept])


@dataclass(frozen=True)
class HoldConstant:
    """Every row gets the same value: the columns keep their place and say nothing."""

    positions: tuple[int, ...]

    def apply(self, data: Dataset) -> Dataset:
        return data.replace(X=self._in(data.X))

    def _in(self, X: Any) -> Any:
        first = X.first if isinstance(X, StackedFeatures) else X
        if not sparse.issparse(first):
            return edit_columns(X, lambda _, values: _constant(values), self.positions)
        if isinstance(X, StackedFeatures):
            return StackedFeatures(self._in(X.first), self._in(X.second))
        emptied = X.tocsr(copy=True)
        emptied.data[np.isin(emptied.indices, self.positions)] = 0
        emptied.eliminate_zeros()
        return emptied.asformat(X.format)


def _constant(values: pd.Series) -> pd.Series:
    """The median or the commonest value, in the column's own dtype."""
    present = values.dropna()
    if present.empty:
        return values
    if column_kind(values) == "number":
        row = present.sort_values().index[len(present) // 2]
    else:
        codes = pd.factorize(present.astype(str))[0]
        row = present.index[np.argmax(codes == np.bincount(codes).argmax())]
    return values.take(np.full(len(values), row)).reset_index(drop=True)


def picks_columns(spec: ModelSpec, X: Any) -> bool:
    """Whether dropping a column could break the model, or slide another into its place."""
    for name, part in _parts(spec):
        if isinstance(part, ColumnTransformer):
            if not all(callable(columns) for _, _, columns in part.transformers):
                return True
        elif isinstance(part, FunctionTransformer):
            if part.func is not None and not isinstance(part.func, np.ufunc):
                return True
        elif hasattr(part, "get_params"):
            # In an array, a user's own code has only positions to go by.
            if not (is_frame(X) or is_library(type(part).__module__)):
                return True
        elif name.rsplit("__", 1)[-1] in _BY_COLUMN and not isinstance(part, str | None):
            return True
    return False


def _parts(spec: ModelSpec) -> Iterator[tuple[str, Any]]:
    for params in ({"": spec.estimator}, *spec.first_candidates):
        for name, value in params.items():
            yield name, value
            if hasattr(value, "get_params") and not isinstance(value, type):
                yield from value.get_params().items()

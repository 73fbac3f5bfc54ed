"""The preprocessing in front of each catalogue model."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler

from heldout._data.columns import refuse_first
from heldout._data.features import StackedFeatures, as_pandas, is_frame, is_texts
from heldout._data.origin import Origin
from heldout._data.schema import column_kind
from heldout._models.table_encoder import TableEncoder
from heldout._util.errors import InputError

Steps = list[tuple[str, Any]]
MAX_ONE_HOT_LEVELS = 50  # Rarer categories share a column, which bounds the width.


def layout_of(X: Any) -> str:
    """One of "texts", "sparse", "numbers" and "mixed"."""
    X = X.first if isinstance(X, StackedFeatures) else X
    if is_texts(X):
        missing = np.array([not isinstance(text, str) for text in X])
        refuse_first(missing, "X has no text", "Use '' for an empty one.", Origin(), None)
        return "texts"
    if sparse.issparse(X):
        return "sparse"
    if not is_frame(X) and getattr(X, "ndim", None) != 2:
        raise InputError(
            "the catalogue's models take a table or a list of texts. "
            "Reshape X to rows by columns, or bring your own pipeline."
        )
    has_text = any(column_kind(values) == "text" for _, values in as_pandas(X).items())
    return "mixed" if has_text else "numbers"


def for_trees(layout: str) -> Steps:
    """Trees take missing values, any scale, and categories as ordinal codes."""
    if layout == "texts":
        return [("words", TfidfVectorizer(sublinear_tf=True, max_features=50_000))]
    return [] if layout == "sparse" else [("columns", TableEncoder())]


def for_native_categories(layout: str) -> Steps:
    """For learners that split on categories themselves, such as the boosting libraries.

    A table with categories becomes a frame with plain column names, of floats and of categoricals
    whose levels are the same whole numbers for any rows. Only its dtypes tell which are which.
    Anything else comes as an array or a sparse matrix.
    """
    if layout == "mixed":
        return [("columns", TableEncoder(typed="categories"))]
    return for_trees(layout)


def for_distances(layout: str) -> Steps:
    """Imputed, standardised and one-hot encoded."""
    if layout == "texts":
        return for_trees(layout)
    if layout == "sparse":
        return [("scale", MaxAbsScaler())]
    numbers: Steps = [
        ("impute", SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)),
        ("scale", StandardScaler()),
    ]
    if layout == "numbers":
        return [("columns", TableEncoder()), *numbers]
    levels = OneHotEncoder(
        handle_unknown="ignore", max_categories=MAX_ONE_HOT_LEVELS, sparse_output=False
    )
    by_type = [
        ("numbers", Pipeline(numbers), make_column_selector(dtype_include="float64")),
        ("levels", levels, make_column_selector(dtype_include="int32")),
    ]
    return [("columns", TableEncoder(typed=True)), ("prepare", ColumnTransformer(by_type))]

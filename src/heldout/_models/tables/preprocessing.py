"""The preprocessing in front of each catalogue model."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, SplineTransformer, StandardScaler

from heldout._data.coded_table import is_always_text
from heldout._data.columns import refuse_first
from heldout._data.features import StackedFeatures, as_pandas, count_rows, is_frame, is_texts
from heldout._data.frames import columns_except, plain_numbers
from heldout._data.free_text import is_free_text, is_unspaced
from heldout._data.origin import Origin
from heldout._data.schema import column_kind
from heldout._models.tables.encoder import TableEncoder, Typed, starts_with_encoder
from heldout._models.tables.words import MAX_WORDS, all_words
from heldout._util.errors import InputError
from heldout._util.types import Estimator

Steps = list[tuple[str, Any]]
# scikit-learn checks, looks up and stores a frame's columns one by one, and is slowest with
# categories. A table with more of either goes to it as an array, which gives the same numbers.
MAX_FRAME_COLUMNS, MAX_FRAME_TEXTS = 1_000, 10
MAX_ONE_HOT_LEVELS = 50  # Rarer categories share a column, which bounds the width.
# Among thousands of words a tree would seldom try the other columns, so it gets the best few.
# Their counts are dense, so a long table has fewer.
MAX_COUNTED_WORDS, MIN_COUNTED_WORDS, MAX_WORD_CELLS = 300, 20, 20_000_000
# Any two texts are nearly as far apart as any other two, so unweighted they hardly count.
TEXT_WEIGHTS = (2.0, 8.0)


@dataclass(frozen=True)
class TextColumn:
    """A column of free text."""

    position: int
    name: Any
    unspaced: bool


@dataclass(frozen=True)
class Layout:
    """What X holds, as far as it decides the preprocessing. The target's values play no part."""

    # "texts" are a list of them, or a table of free text alone. "mixed" has other text too.
    kind: Literal["texts", "sparse", "numbers", "mixed"]
    free_text: tuple[TextColumn, ...] = ()
    # Of a list of texts.
    unspaced: bool = False
    rows: int = 0
    classify: bool = False
    # Of a wide table, whether each column is text. Empty if that could depend on the rows.
    is_text: tuple[bool, ...] = ()


def layout_of(X: Any, *, classify: bool = False) -> Layout:
    X = X.first if isinstance(X, StackedFeatures) else X
    if is_texts(X):
        missing = np.array([not isinstance(text, str) for text in X])
        refuse_first(missing, "X has no text", "Use '' for an empty one.", Origin(), None)
        return Layout("texts", unspaced=is_unspaced(list(X)))
    if sparse.issparse(X):
        return Layout("sparse")
    if not is_frame(X) and getattr(X, "ndim", None) != 2:
        raise InputError(
            "the catalogue's models take a table or a list of texts. "
            "Reshape X to rows by columns, or bring your own pipeline."
        )
    frame = as_pandas(X)
    columns = list(columns_except(frame, plain_numbers(frame)))
    if not any(column_kind(values) == "text" for _, values in columns):
        return Layout("numbers")
    names = frame.columns.tolist()
    texts = tuple(
        TextColumn(position, names[position], is_unspaced(values.tolist()))
        for position, values in columns
        if is_free_text(values)
    )
    alone = len(texts) == len(names)
    is_text = () if texts else _which_are_text(columns, len(names))
    return Layout(
        "texts" if alone else "mixed", texts, rows=count_rows(X), classify=classify, is_text=is_text
    )


def _which_are_text(columns: list[tuple[int, pd.Series]], width: int) -> tuple[bool, ...]:
    texts = {position: values for position, values in columns if column_kind(values) == "text"}
    is_wide = width > MAX_FRAME_COLUMNS or len(texts) > MAX_FRAME_TEXTS
    if is_wide and all(map(is_always_text, texts.values())):
        return tuple(position in texts for position in range(width))
    return ()


def for_trees(layout: Layout) -> Steps:
    """Trees take missing values, any scale, and categories as ordinal codes."""
    if layout.kind == "texts":
        return _by_type(layout, []) if layout.free_text else [("words", _words_of_list(layout))]
    return [] if layout.kind == "sparse" else _counting_words(layout, typed=False)


def for_native_categories(layout: Layout) -> Steps:
    """For learners that split on categories themselves, such as the boosting libraries.

    A table with categories becomes a frame with plain column names, of floats and of categoricals
    whose levels are the same whole numbers for any rows. Only its dtypes tell which are which.
    Anything else comes as an array or a sparse matrix.
    """
    if layout.kind == "mixed":
        return _counting_words(layout, typed="categories")
    return for_trees(layout)


def for_distances(layout: Layout) -> Steps:
    """Imputed, standardised and one-hot encoded."""
    if layout.kind == "texts":
        return for_trees(layout)
    if layout.kind == "sparse":
        return [("scale", MaxAbsScaler())]
    numbers = [("impute", _imputer()), ("scale", StandardScaler())]
    if layout.kind == "numbers":
        return [("columns", TableEncoder()), *numbers]
    return _by_type(layout, numbers)


def for_counts(layout: Layout) -> Steps:
    """Nothing negative, for naive Bayes on words: each number is shared between two bins."""
    if layout.kind != "mixed":
        return for_trees(layout)
    return _by_type(layout, [("impute", _imputer()), ("bins", SplineTransformer(8, degree=1))])


def text_weight_grid(pipeline: Pipeline) -> dict[str, list[Any]]:
    """How much free text counts in a distance, where it stands beside other columns."""
    parts = getattr(pipeline.named_steps.get("prepare"), "transformers", [])
    texts = [title for title, part, _ in parts if isinstance(part, TfidfVectorizer)]
    if len(texts) in (0, len(parts)):
        return {}
    return {"prepare__transformer_weights": [dict.fromkeys(texts, w) for w in TEXT_WEIGHTS]}


def for_any_columns(model: Estimator) -> Estimator:
    """A catalogue model for a wide table as one that finds its columns by type, not by place."""
    prepare = model.named_steps.get("prepare") if starts_with_encoder(model) else None
    if not isinstance(prepare, ColumnTransformer) or model[0].typed:
        return model
    parts = [(name, part, _of_dtype(name)) for name, part, _ in clone(prepare).transformers]
    return clone(model).set_params(columns__typed=True, prepare__transformers=parts)


def _of_dtype(part: str) -> make_column_selector:
    return make_column_selector(dtype_include={"numbers": "float64", "levels": "int32"}[part])


def _imputer() -> SimpleImputer:
    return SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)


def _words_of_list(layout: Layout) -> TfidfVectorizer:
    if layout.unspaced:
        return all_words(unspaced=True)
    return TfidfVectorizer(sublinear_tf=True, max_features=MAX_WORDS)


def _counting_words(layout: Layout, typed: Typed) -> Steps:
    return [("columns", TableEncoder(typed, word_settings(layout) or None))]


def word_settings(layout: Layout) -> dict[int, dict[str, Any]]:
    """By position, how the words of each free text are counted for trees."""
    texts = {}
    for text in layout.free_text:
        affordable = min(MAX_COUNTED_WORDS, MAX_WORD_CELLS // layout.rows)
        most = max(affordable // len(layout.free_text), MIN_COUNTED_WORDS)
        texts[text.position] = {
            "unspaced": text.unspaced,
            "most": most,
            "classify": layout.classify,
        }
    return texts


def _by_type(layout: Layout, numbers: Steps) -> Steps:
    """Each type of column has steps of its own. With free text, the result is sparse."""
    texts = layout.free_text
    parts: list[tuple[str, Any, Any]] = []
    if numbers:
        levels = OneHotEncoder(
            handle_unknown="ignore", max_categories=MAX_ONE_HOT_LEVELS, sparse_output=bool(texts)
        )
        if layout.is_text:
            is_text = np.array(layout.is_text)
            parts = [("numbers", Pipeline(numbers), ~is_text), ("levels", levels, is_text)]
            return [("columns", TableEncoder()), ("prepare", ColumnTransformer(parts))]
        parts = [
            ("numbers", Pipeline(numbers), _of_dtype("numbers")),
            ("levels", levels, _of_dtype("levels")),
        ]
    for text in texts:
        # A step's name may not hold two underscores in a row, nor be that of another.
        title = "_".join(filter(None, f"words of {text.name}".split("_")))
        title += f" ({text.position})" * any(title == part[0] for part in parts)
        parts.append((title, all_words(unspaced=text.unspaced), f"x{text.position}"))
    encoder = TableEncoder(True, {t.position: {"unspaced": t.unspaced} for t in texts} or None)
    prepare = ColumnTransformer(parts, sparse_threshold=1.0) if texts else ColumnTransformer(parts)
    return [("columns", encoder), ("prepare", prepare)]

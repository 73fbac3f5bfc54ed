"""Any X as columns of plain numbers, which is all that the checks need."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from heldout._data.features import as_pandas, is_frame
from heldout._data.frames import arrays_by_position
from heldout._data.free_text import is_free_text
from heldout._data.identifier_words import words_of
from heldout._data.rows import Rows
from heldout._data.schema import as_days, column_kind, is_duration
from heldout._util.text import shorten
from heldout._util.types import Array

# Of a wider matrix, only the columns that follow the target most closely are looked at singly.
MAX_DENSE_COLUMNS, MAX_SPARSE_COLUMNS = 500, 60
MAX_UNSCREENED_NUMBERS = 2_000  # So many columns of a frame are scored in a fraction of a second.
SCREENED_DENSE_ROWS, SCREENED_SPARSE_ROWS = 2_000, 20_000  # Enough to pick those columns.
MAX_EXAMPLES = 200  # Enough to see what a column holds.
DOCUMENT_WORDS = 5  # Texts of this many words are documents, not labels.
RUNS_PER_VALUE = 1.1  # Values that stand in blocks may still have a few stray rows.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_WRITTEN_DATE = re.compile(
    r"(\d\d?([/.-])(\d\d?|[A-Z][a-z]{2})\2(19|20)\d\d|\d{4}/\d\d?/\d\d?)( .*)?"
)


@dataclass(frozen=True, eq=False)
class Feature:
    """One column, with its values as numbers."""

    # A frame's label, or an array's position.
    label: Any
    kind: Literal["number", "date", "text"]
    # NaN where missing. Texts are numbered in order of appearance, which carries no meaning.
    values: Array
    # Some of the distinct texts.
    examples: tuple[str, ...] = ()
    is_free_text: bool = False

    @property
    def name(self) -> str:
        return str(self.label)

    @property
    def title(self) -> str:
        return f"Column {shorten(repr(self.label), 60)}"

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.name)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it holds texts or whole numbers, as identifiers do."""
        if self.kind != "number":
            return self.kind == "text"
        return not any((part % 1 > 0).any() for part in (self.values[:MAX_EXAMPLES], self.values))

    @cached_property
    def sizes(self) -> Array:
        """How many rows hold each distinct value."""
        codes = pd.factorize(self.values)[0]
        return np.bincount(codes[codes >= 0])

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(np.isnan(self.values)))

    @cached_property
    def is_sorted(self) -> bool:
        return self.kind != "text" and is_sorted(self.values)

    @cached_property
    def in_blocks(self) -> bool:
        """Whether the rows of each value stand together in the table."""
        return bool(np.count_nonzero(np.diff(self.values)) < RUNS_PER_VALUE * len(self.sizes))

    @cached_property
    def holds_written_dates(self) -> bool:
        """Whether it holds texts such as 31/01/2024, whose order is not known."""
        return bool(self.examples) and all(_WRITTEN_DATE.fullmatch(text) for text in self.examples)

    @property
    def codes(self) -> Array:
        """Numbers from 0 for its values. A row without a value gets one of its own."""
        codes = pd.factorize(self.values)[0]
        return np.asarray(np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes))

    @property
    def words_per_text(self) -> float:
        return sum(len(text.split()) for text in self.examples) / max(len(self.examples), 1)

    @property
    def holds_documents(self) -> bool:
        return self.is_free_text or self.words_per_text >= DOCUMENT_WORDS


def is_sorted(values: Array) -> bool:
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def read_columns(X: Any, rows: Rows) -> list[Feature]:
    X = as_table(X)
    if isinstance(X, pd.DataFrame):
        arrays = arrays_by_position(X)
        return [
            Feature(label, "number", arrays[i].astype(float, copy=False))
            if i in arrays
            else _from_series(label, X.iloc[:, i])
            for i, label in enumerate(X.columns.tolist())
        ]
    if sparse.issparse(X):
        kept = _screen_columns(X, rows, MAX_SPARSE_COLUMNS)
        block = X[:, kept].astype(float).toarray(order="F")
        return [Feature(label, "number", block[:, i]) for i, label in enumerate(kept)]
    kept = _screen_columns(X, rows, MAX_DENSE_COLUMNS)
    return [Feature(i, "number", X[:, i].astype(float, copy=False)) for i in kept]


def likely_predictors(columns: list[Feature], rows: Rows) -> list[Feature]:
    """Of very many numbers, those whose values or gaps follow the target, and some whole ones."""
    numbers = [column for column in columns if column.kind == "number"]
    if len(numbers) <= MAX_UNSCREENED_NUMBERS:
        return columns
    some = np.random.default_rng(0).permutation(len(rows))[:SCREENED_DENSE_ROWS]
    X, rows = np.array([column.values[some] for column in numbers]).T, rows.take(some)
    kept = set(_screen_columns(X, rows, MAX_DENSE_COLUMNS))
    if (gaps := np.isnan(X)).any():
        kept.update(_screen_columns(gaps, rows, MAX_DENSE_COLUMNS))
    # These may be the codes of categories, whose mean says nothing.
    kept.update([i for i, column in enumerate(numbers) if column.is_discrete][:MAX_DENSE_COLUMNS])
    passed_over = {column for i, column in enumerate(numbers) if i not in kept}
    return [column for column in columns if column not in passed_over]


def as_table(X: Any) -> Any:
    """A pandas frame, a CSR matrix or a matrix of numbers."""
    if sparse.issparse(X):
        return sparse.csr_array(X)
    if is_frame(X):
        return as_pandas(X)
    if isinstance(X, pd.Series):
        return X.to_frame()
    if isinstance(X, list):
        records = all(isinstance(row, dict) for row in X)
        return pd.DataFrame(X) if records else pd.Series(X, dtype=object).to_frame()
    if nw.dependencies.is_into_series(X):
        return nw.from_native(X, series_only=True).to_pandas().to_frame()
    X = np.asarray(X).reshape(len(X), -1)
    return X if X.dtype.kind in "biuf" else as_pandas(X)


def stack_tables(first: Any, second: Any) -> Any:
    first, second = as_table(first), as_table(second)
    if sparse.issparse(first) or sparse.issparse(second):
        return sparse.vstack([sparse.csr_array(first), sparse.csr_array(second)], format="csr")
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.concatenate([first, second])
    first = as_pandas(first)
    return pd.concat([first, as_pandas(second).set_axis(first.columns, axis=1)], ignore_index=True)


def _from_series(label: Any, values: pd.Series) -> Feature:
    kind = "number" if values.dtype.kind in "biuf" else column_kind(values)
    if kind == "date":
        return Feature(label, "date", as_days(values))
    if kind == "number" and is_duration(values):
        return Feature(label, "number", as_days(values))
    if kind != "text":
        try:
            return Feature(label, "number", values.to_numpy(dtype=float, na_value=np.nan))
        except (TypeError, ValueError):
            pass
    return _from_texts(label, values)


def _from_texts(label: Any, values: pd.Series) -> Feature:
    try:
        codes, distinct = pd.factorize(values)
    except (TypeError, NotImplementedError):
        codes, distinct = pd.factorize(np.array([_as_text(cell) for cell in values], dtype=object))
    examples = tuple(str(text) for text in distinct[:MAX_EXAMPLES].tolist())
    if examples and all(_ISO_DATE.fullmatch(text) for text in examples):
        dates = pd.to_datetime(values.astype(object), utc=True, format="ISO8601", errors="coerce")
        return Feature(label, "date", as_days(dates))
    return Feature(
        label, "text", np.where(codes < 0, np.nan, codes), examples, is_free_text(values)
    )


def _as_text(cell: object) -> str:
    """A cell that cannot be hashed, in full: the repr of a long array leaves out its middle."""
    return repr(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def _screen_columns(X: Any, rows: Rows, most: int) -> list[int]:
    """The columns whose variance the target explains best, and the first, where ids stand."""
    size, width = X.shape
    if width <= most:
        return list(range(width))
    screened = SCREENED_SPARSE_ROWS if sparse.issparse(X) else SCREENED_DENSE_ROWS
    picked = np.random.default_rng(0).permutation(size)[:screened]
    part, truth = X[picked].astype(float), rows.truth[picked]
    if not sparse.issparse(part):
        part = np.nan_to_num(part)
    if rows.classes is None:
        truth = np.searchsorted(np.quantile(truth, np.linspace(0, 1, 11)[1:-1]), truth)
    counts = np.bincount(truth)
    members = sparse.csr_array((counts[truth] ** -0.5, (truth, np.arange(len(truth)))))
    sums, centre = members @ part, part.sum(axis=0) ** 2 / len(truth)
    explained = ((sums * sums).sum(axis=0) - centre) / ((part * part).sum(axis=0) - centre + 1e-9)
    return sorted({0, *np.argsort(-np.nan_to_num(explained), kind="stable")[: most - 1].tolist()})

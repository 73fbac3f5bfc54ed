"""Free text as numbers: every word for learners that take a sparse matrix, or the best few."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from heldout._data.free_text import MARKS, UNSPACED
from heldout._util.types import Array, Json

MAX_WORDS = 50_000  # Rarer words cost memory, and occur too seldom to learn from.
MAX_SCREENED_ROWS = 50_000  # Enough to find the words that follow the target.
# A text without a word counts as one, so that a gap is a feature and no vocabulary is empty.
SPACED_TOKENS = rf"[\w{MARKS}]{{2,}}|^\W*$"
UNSPACED_TOKENS = rf"[{UNSPACED}]|(?:(?![{UNSPACED}])[\w{MARKS}]){{2,}}|^\W*$"


def _tokens(unspaced: bool) -> Json:
    """Where nothing marks the end of a word, characters and their pairs stand in for words."""
    if unspaced:
        return {"token_pattern": UNSPACED_TOKENS, "ngram_range": (1, 2)}
    return {"token_pattern": SPACED_TOKENS}


def all_words(*, unspaced: bool) -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, max_features=MAX_WORDS, **_tokens(unspaced))


def word_counter(words: Sequence[str], *, unspaced: bool) -> CountVectorizer:
    return CountVectorizer(vocabulary=list(words), dtype=np.float64, **_tokens(unspaced))


def best_words(texts: Array, y: Any, *, most: int, unspaced: bool, classify: bool) -> list[str]:
    """The words whose presence is most correlated with the target, or with any one class."""
    rows = np.linspace(0, len(texts) - 1, min(len(texts), MAX_SCREENED_ROWS)).astype(int)
    counter = CountVectorizer(binary=True, max_features=MAX_WORDS, **_tokens(unspaced))
    # The empty text keeps the vocabulary from being empty, whatever these rows hold.
    present = counter.fit_transform([*texts[rows], ""])[:-1].astype(np.float64)
    size, counts = len(rows), np.asarray(present.sum(axis=0)).ravel()
    target = np.asarray(y).ravel()[rows]
    strength = np.zeros(len(counts))
    for column in _one_vs_rest(target) if classify else [target.astype(np.float64)]:
        centred = column - column.mean()
        strength = np.maximum(strength, (present.T @ centred) ** 2 / (centred @ centred or 1))
    # One row proves nothing, however extreme its target is.
    strength *= np.maximum(counts - 1, 0) / np.maximum(counts**2 * (size - counts), 1)
    best = np.argsort(-strength, kind="stable")[:most]
    return sorted(counter.get_feature_names_out()[best].tolist())


def _one_vs_rest(labels: Array) -> Iterator[Array]:
    codes, distinct = pd.factorize(labels)
    return ((codes == code).astype(np.float64) for code in range(len(distinct)))

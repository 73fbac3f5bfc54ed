"""Telling free text from categories, identifiers, names, codes and URLs, in any script."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

# Scripts that put no space between words: Chinese and Japanese; Thai, Lao, Tibetan, Burmese, Khmer.
_IDEOGRAPHS = r"\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f"
_SYLLABIC = r"\u0e00-\u109f\u1780-\u17ff"
UNSPACED = _IDEOGRAPHS + _SYLLABIC
# Accents, and the vowel signs of Hebrew, Arabic and the Indic scripts, which `\w` does not match.
MARKS = r"\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff"

MAX_EXAMPLES, MAX_CHARACTERS = 1_000, 2_000  # Enough texts, and enough of each, to judge by.
MIN_DISTINCT = 10  # Fewer texts are categories, however long they are.
# Texts that recur are the answers to a question, unless there are too many to be listed.
MIN_DISTINCT_SHARE, MANY_DISTINCT, MANY_SENTENCES = 0.5, 200, 50
# Mean words a text. Names of people, firms and places have up to four, and are capitalised.
SENTENCE_WORDS, PHRASE_WORDS, LOWER_CASE_WORDS = 8, 5, 3
MIN_SHARED = 0.1  # Where fewer words occur in another text too, they are codes.
MIN_UNSPACED = 0.2  # This proportion of words is worth reading the rest in pairs for.

# About one word's worth of each kind of script.
_WORD = re.compile(rf"[{_IDEOGRAPHS}]{{2}}|[{_SYLLABIC}]{{4}}|[^\s{UNSPACED}]{{2,}}")
_ADDRESS = re.compile(r"\w://\S+", re.ASCII)
_LETTER, _UNSPACED, _IDEOGRAPH = map(re.compile, (r"[^\W\d_]", f"[{UNSPACED}]", f"[{_IDEOGRAPHS}]"))


def is_free_text(values: pd.Series) -> bool:
    """A pandas categorical never is: its owner has said what it holds."""
    return not isinstance(values.dtype, pd.CategoricalDtype) and reads_as_text(values)


def reads_as_text(values: pd.Series) -> bool:
    if values.dtype.kind not in "OUT":
        return False
    counts = Counter(cell for cell in values.tolist() if isinstance(cell, str))
    # A marker such as "none" may stand in most rows.
    filled = counts.total() - max(counts.values(), default=1) + 1
    if len(counts) < MIN_DISTINCT or counts.total() < values.count() / 2:
        return False
    texts = _words_of(list(counts))
    words = [word for text in texts for word in text]
    if (length := len(words) / len(texts)) < LOWER_CASE_WORDS:
        return False
    many = MANY_SENTENCES if length >= SENTENCE_WORDS else MANY_DISTINCT
    if len(counts) <= many and len(counts) < MIN_DISTINCT_SHARE * filled:
        return False
    lower = sum(word.islower() or bool(_IDEOGRAPH.match(word)) for word in words)
    if length < PHRASE_WORDS and lower < len(words) / 2:
        return False
    texts_with = Counter(word for text in texts for word in set(map(str.lower, text)))
    return sum(n for n in texts_with.values() if n > 1) >= MIN_SHARED * texts_with.total()


def is_unspaced(texts: Sequence[object]) -> bool:
    """Whether much of it is in a script that puts no space between words."""
    examples = _words_of([text for text in texts if isinstance(text, str)])
    found = [bool(_UNSPACED.match(word)) for text in examples for word in text]
    return sum(found) > MIN_UNSPACED * len(found)


def _words_of(texts: Sequence[str]) -> list[list[str]]:
    """The words of some texts, taken evenly from all. A number or a URL is no word."""
    picks = np.linspace(0, len(texts) - 1, min(len(texts), MAX_EXAMPLES)).astype(int)
    plain = (_ADDRESS.sub("", texts[i][:MAX_CHARACTERS]) for i in picks)
    return [list(filter(_LETTER.search, _WORD.findall(text))) for text in plain]

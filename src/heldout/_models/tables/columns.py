"""What the table encoder learns of one column, as JSON, and the values that it makes of it."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from heldout._data.classes import label_text
from heldout._data.schema import as_days, column_kind, is_duration
from heldout._models.tables.words import best_words, word_counter
from heldout._util.types import Array, Json

# Beyond the most frequent levels, a text column is mostly identifiers.
MAX_LEVELS = 200
UNSEEN, MISSING = -1, -2
FREE_TEXT = "free text"
# What an export cannot tell from the kind, by pandas' name for the values.
_FORMS = {"period": "period", "time": "time", "timedelta": "duration", "timedelta64": "duration"}


def learn_column(values: pd.Series) -> Json:
    if (kind := column_kind(values)) != "text":
        if not values.notna().any():
            # Some learners refuse a column with no value at all.
            return {"kind": "empty"}
        form = _FORMS.get(types.infer_dtype(values, skipna=True))
        return {"kind": kind} | ({"form": form} if form else {})
    return learn_levels(*_as_texts(values))


def learn_levels(codes: Array, texts: list[str]) -> Json:
    """`codes` are positions in `texts`, or -1. A text that no code points to plays no part."""
    # Of equally frequent levels, the first to appear is kept.
    own, seen = pd.factorize(codes[codes >= 0])
    frequent = seen[np.argsort(-np.bincount(own), kind="stable")[:MAX_LEVELS]]
    return {"kind": "text", "levels": sorted({texts[code] for code in frequent.tolist()})}


def learn_free_text(values: pd.Series, y: Any, settings: Json) -> Json:
    """`settings` are those of `best_words`. Without "most", the texts are left to a later step."""
    words = {"words": best_words(_texts(values), y, **settings)} if "most" in settings else {}
    return {"kind": FREE_TEXT, "settings": settings, **words}


def encode_column(values: pd.Series, column: Json) -> Array:
    """One column of values, or one for each word."""
    if column["kind"] == "empty":
        return np.zeros(len(values))
    if "words" in column:
        counter = word_counter(column["words"], unspaced=column["settings"]["unspaced"])
        return np.asarray(counter.transform(_texts(values)).toarray())
    if column["kind"] == FREE_TEXT:
        return _texts(values)
    if column["kind"] == "text":
        return encode_levels(*_as_texts(values), column)
    if column["kind"] == "date" or is_duration(values):
        return as_days(values)
    return np.asarray(values.to_numpy(dtype=np.float64, na_value=np.nan))


def encode_levels(codes: Array, texts: list[str], column: Json) -> Array:
    code_of = {level: code for code, level in enumerate(column["levels"])}
    known = [code_of.get(text, UNSEEN) for text in texts]
    # A missing cell is -1, which picks the last entry.
    return np.asarray(np.array([*known, MISSING], dtype=np.int32)[codes])


def category_dtype(column: Json) -> pd.CategoricalDtype:
    """Missing and unseen values are its first two levels, since CatBoost takes no gap."""
    return pd.CategoricalDtype(np.arange(len(column["levels"]) - MISSING))


def factorize(values: pd.Series) -> tuple[Array, pd.Index]:
    """Cells that cannot be hashed, such as lists, count by how they are written."""
    try:
        codes, distinct = pd.factorize(values)
    except (TypeError, NotImplementedError):
        codes, distinct = pd.factorize(values.astype(object).map(label_text, na_action="ignore"))
    return codes, distinct


def _as_texts(values: pd.Series) -> tuple[Array, list[str]]:
    codes, distinct = factorize(values)
    return codes, [label_text(level) for level in distinct.tolist()]


def _texts(values: pd.Series) -> Array:
    texts = values.astype(object).map(str, na_action="ignore").astype(object)
    return np.asarray(texts.to_numpy(na_value=""))

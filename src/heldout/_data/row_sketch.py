"""Hashes of some of a model's training rows, to tell later whether it has seen other rows.

The smallest hashes are a random sample, and the same rows are sampled from any other table. They
keep no secret: whoever can guess a row can confirm the guess.
"""

import base64
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from heldout._data.features import as_pandas, is_frame, is_texts
from heldout._data.schema import as_days, column_kind, is_duration
from heldout._util.types import Array

MAX_HASHES = 2_000  # About 20 kB, and a tenth of the training rows still shows in 200 of them.
MAX_COLUMNS = 64  # Enough to tell rows apart, where any number of columns would be.
# Matches count only if chance would give as many this rarely.
_CHANCE_P = 0.001
# New rows match by chance about as often as training rows match each other. This allows for more.
_CHANCE_MARGIN = 1.5
# With fewer sampled rows, or more chance matches, finding no overlap says little.
_MIN_ROWS, _MAX_CHANCE = 20, 0.5
# Where only some rows can be looked up, so many show an overlap of 2% in 19 cases of 20.
_MIN_SAMPLED = 150
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class RowSketch:
    """All plain values, so that it is stored as JSON."""

    # The smallest distinct hashes, in base 64, and whether they are all that there were.
    hashes: str
    complete: bool
    # The sum of every row's hash, which is equal for the same rows in any order.
    total: str
    # The proportion of new rows that would equal a training row by chance.
    chance: float

    @classmethod
    def of(cls, X: Any) -> "RowSketch | None":
        if (hashes := _row_hashes(X)) is None:
            return None
        distinct, counts = np.unique(hashes, return_counts=True)
        kept = base64.b64encode(distinct[:MAX_HASHES].astype("<u8").tobytes()).decode()
        # By the rule of three, a rate of 3 in n can hide behind no repeat at all.
        chance = (_CHANCE_MARGIN * counts[counts > 1].sum() + 3) / len(hashes)
        return cls(kept, len(distinct) <= MAX_HASHES, str(hashes.sum()), min(float(chance), 1.0))

    def proportion_seen(self, X: Any) -> float | None:
        """About what proportion of these rows were training rows. None if it cannot tell."""
        if (hashes := _row_hashes(X)) is None:
            return None
        if str(hashes.sum()) == self.total:
            return 1.0
        kept, sampled = np.frombuffer(base64.b64decode(self.hashes), "<u8"), np.unique(hashes)
        sampled = sampled if self.complete else sampled[sampled <= kept[-1]]
        matches = int(np.isin(sampled, kept).sum())
        if matches and special.bdtrc(matches - 1, len(sampled), self.chance) < _CHANCE_P:
            return matches / len(sampled)
        enough = _MIN_ROWS if self.complete else _MIN_SAMPLED
        return 0.0 if len(sampled) >= enough and self.chance < _MAX_CHANCE else None


def _row_hashes(X: Any) -> Array | None:
    if sparse.issparse(X):
        table = pd.DataFrame(X @ np.sqrt(np.arange(2, X.shape[1] + 2)))
    elif is_frame(X):
        table = as_pandas(X)
    elif is_texts(X):
        table = pd.DataFrame({0: np.asarray(X, dtype=object)})
    elif isinstance(X, np.ndarray):
        table = as_pandas(X.reshape(len(X), -1))
    else:
        return None
    hashes = np.zeros(len(table), np.uint64)
    for column in _column_hashes(table.iloc[:, :: table.shape[1] // MAX_COLUMNS + 1]):
        hashes *= _MIXER
        hashes += column
    return np.asarray(pd.util.hash_array(hashes))


def _column_hashes(table: pd.DataFrame) -> Iterator[Array]:
    if all(kind == np.float64 for kind in table.dtypes):
        yield from map(_number_hashes, table.to_numpy().T)  # Without a Series for each.
        return
    for _, values in table.items():
        # If its cells are lists or the like, the other columns must do.
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            yield _cell_hashes(values)


def _cell_hashes(values: pd.Series) -> Array:
    kind = column_kind(values)
    if kind == "text":
        codes, levels = pd.factorize(values)
        texts = np.array([*map(str, levels), ""], dtype=object)
        return np.asarray(pd.util.hash_array(texts, categorize=False)[codes])
    if kind == "date" or is_duration(values):
        return _hashes(as_days(values))
    return _number_hashes(values.to_numpy(dtype=np.float64, na_value=np.nan))


def _number_hashes(numbers: Array) -> Array:
    # Single precision survives a trip through a CSV file.
    with np.errstate(over="ignore"):
        return _hashes(numbers.astype(np.float32))


def _hashes(numbers: Array) -> Array:
    numbers = numbers + 0
    plain = numbers if np.isfinite(numbers).all() else np.nan_to_num(numbers, nan=-np.pi)
    return np.asarray(pd.util.hash_array(plain))

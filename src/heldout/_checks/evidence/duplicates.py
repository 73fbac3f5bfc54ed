"""Rows that are equal, and whether chance explains it.

A table of a few categories is full of equal rows that are different people. Equal rows count as
copies only if their values are too rare to meet by chance, and if few of them have a row that
differs in just one column. Chance makes near duplicates more often than exact ones; copying, none.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from heldout._checks.evidence.columns import MAX_DENSE_COLUMNS, Feature
from heldout._checks.evidence.measures import MIN_SAMPLE, SIGMAS
from heldout._util.types import Array

MAX_CHANCE_MATCHES = 0.05  # A row is unlikely to recur if chance gives it fewer matches than this.
TIMES_CHANCE = 3  # Columns are seldom independent, so repeats must be this many times the expected.
MAX_NEAR_DUPLICATES = 0.4  # If more of the repeated rows have a near duplicate, chance made them.
MAX_COMMON_EXCESS = 0.3  # The proportion of repeats by which common rows may exceed their due.
PHRASE_WORDS, MIN_DENSITY = 3, 0.001  # Phrases fill next to none of their possible values.
MAX_COLUMNS, MAX_LEVELS, MAX_ROWS = 20, 12, 1_000  # Bounds on the search for near duplicates.


def find_duplicates(X: Any, columns: Sequence[Feature], truth: Array) -> Array:
    """For each row, the first with the same target and values in these columns, or else itself."""
    every = np.arange(len(truth))
    wide = isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and X[0].size > MAX_DENSE_COLUMNS
    cells = _sparse_cells(X) if sparse.issparse(X) else None
    probed = [] if cells is not None or wide else [column.values for column in columns]
    keys = row_keys(X.reshape(len(X), -1).T if wide else probed, truth)
    if cells is not None:
        keys += _row_sums(*cells)
    codes, distinct = pd.factorize(keys)
    if len(distinct) == len(keys):
        return every
    firsts = np.unique(codes, return_index=True)[1]
    # Beyond this surprisal no row can recur by chance, so further columns need not be read.
    enough = 3 * np.log(len(keys)) + 10
    if cells is not None:
        surprisal = _sparse_surprisal(*cells, firsts, codes)
    else:
        surprisal = _dense_surprisal(columns, firsts, enough)
    chance_matches = len(keys) * np.exp(-surprisal)
    unlikely = chance_matches < MAX_CHANCE_MATCHES
    unlikely &= ~_common_rows(surprisal, unlikely & (np.bincount(codes) > 1), enough)
    repeated, by_chance = unlikely & (np.bincount(codes) > 1), chance_matches[unlikely].sum() / 2
    if repeated.sum() <= TIMES_CHANCE * by_chance + SIGMAS * by_chance**0.5:
        return every
    if _has_near_duplicate([truth, *probed], keys, firsts)[repeated].mean() > MAX_NEAR_DUPLICATES:
        return every
    return np.where(unlikely[codes], firsts[codes], every)


def _common_rows(surprisal: Array, repeated: Array, enough: float) -> Array:
    """The quarter of rows with the commonest values, if that is where the repeats are.

    Columns that depend on each other, such as counts that are all 0 for an idle customer, make
    common rows commoner than they seem. Copying takes any row alike.
    """
    common = (surprisal <= np.quantile(surprisal, 0.25)) & (surprisal < enough)
    count, proportion = int(repeated.sum()), float(common.mean())
    excess = common[repeated].sum() - proportion * count
    error = (count * proportion * (1 - proportion)) ** 0.5
    return np.asarray(common & (excess > max(MAX_COMMON_EXCESS * count, SIGMAS * error)))


def row_keys(columns: Iterable[Array], truth: Array) -> Array:
    """Equal for equal rows, whether or not chance made them so."""
    keys = _hash(truth, 0)
    for position, values in enumerate(columns, 1):
        keys += _hash(values, position)
    return keys


def _hash(values: Array, salt: Any) -> Array:
    """A 64-bit hash of each value in its column. A row's key is the sum of its cells' hashes."""
    # Adding 0 turns -0.0 into 0.0, and NaN comes in many bit patterns.
    plain = np.add(values, 0.0, dtype=float)
    plain[np.isnan(plain)] = np.nan
    bits = plain.view(np.uint64)
    bits += np.asarray(salt, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(31)
        bits *= np.uint64(factor)
    return np.asarray(bits ^ (bits >> np.uint64(31)))


def _sparse_cells(X: Any) -> tuple[Array, Array]:
    """The hashes of the cells that are not zero, and where each row's begin."""
    X = sparse.csr_array(X, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    return _hash(X.data, X.indices + 1), X.indptr


def _row_sums(cells: Array, starts: Array) -> Array:
    return np.diff(np.concatenate([np.zeros(1, cells.dtype), np.cumsum(cells)])[starts])


def _sparse_surprisal(cells: Array, starts: Array, firsts: Array, codes: Array) -> Array:
    cell_codes = pd.factorize(cells)[0]
    row_weights = np.repeat(1 / np.bincount(codes)[codes], np.diff(starts))
    holders = np.bincount(cell_codes, row_weights)
    return np.asarray(_row_sums(np.log(len(firsts) / holders)[cell_codes], starts)[firsts])


def _dense_surprisal(columns: Sequence[Feature], firsts: Array, enough: float) -> Array:
    """Minus the log of each distinct row's chance, were its columns independent."""
    surprisal = np.zeros(len(firsts))
    for column in columns:
        codes, distinct = pd.factorize(column.values[firsts], use_na_sentinel=False)
        others = np.bincount(codes) - 1 + _density(column, distinct)
        # Columns of two values are seldom independent: they are often one category, spread out.
        weight = 0.5 if len(distinct) <= 2 else 1.0
        surprisal += weight * np.log(len(firsts) / others)[codes]
        if surprisal.min() > enough:
            break
    return surprisal


def _density(column: Feature, distinct: Array) -> float:
    """About what proportion of the values that a column could hold it does hold."""
    if column.kind == "text":
        return MIN_DENSITY if column.words_per_text >= PHRASE_WORDS else 1.0
    gaps = np.diff(np.sort(distinct[np.isfinite(distinct)]))
    return max(float(gaps.min() / np.median(gaps)), MIN_DENSITY) if len(gaps) > MIN_SAMPLE else 1.0


def _has_near_duplicate(parts: Sequence[Array], keys: Array, firsts: Array) -> Array:
    """Whether another row differs from each distinct one only in its target or in one category."""
    coarse = [i for i, part in enumerate(parts) if len(pd.unique(part[:MAX_ROWS])) <= MAX_LEVELS]
    found = np.zeros(len(firsts), dtype=bool)
    for position in {0, *coarse[:: len(coarse) // MAX_COLUMNS + 1]}:
        rest = keys[firsts] - _hash(parts[position][firsts], position)
        found |= pd.Index(rest).duplicated(keep=False)
    return found

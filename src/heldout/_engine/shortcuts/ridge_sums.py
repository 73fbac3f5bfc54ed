"""The inner splits of one outer fold share their rows, so the sums over them are taken once.

A split's training sums are those less its test rows'. The result is the same whether the total
was remembered or computed afresh, so the order of the jobs does not matter.
"""

import functools
import math
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from heldout._data.dataset import Dataset
from heldout._engine.shortcuts.preprocessing import PreprocessedFold
from heldout._engine.shortcuts.ridge_algebra import Product, RidgeProblem, varies
from heldout._engine.shortcuts.shortcut import as_float64
from heldout._util.types import Array

# Outside these sizes nothing is gained, or the remembered sums grow large.
MIN_CELLS, MAX_COLUMNS = 20_000, 500
# A subtraction that leaves less than this proportion of a column's squares has lost digits.
_MIN_LEFT = 0.25
# Subtracting the test rows' sums only pays when they are few beside the training rows.
_MIN_TRAIN_TO_TEST = 3
_REMEMBERED_TOTALS = 4
# Rows that are summed at a time, so that they stay in the processor's cache.
_BLOCK = 512


@dataclass(frozen=True, eq=False)
class _Sums:
    """Products of the columns of [X, y, 1], with `origin` taken from X and y."""

    origin: Array
    weighted: Array
    plain: Array


# Each run has its own Dataset, and what is remembered goes when that does.
_totals: weakref.WeakKeyDictionary[Dataset, Callable[[bytes], _Sums | None]]
_totals = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def by_subtraction(fold: PreprocessedFold, *, scale: bool) -> RidgeProblem | None:
    """The centred problem on the untransformed features; None where this way is slow or unsafe."""
    if fold.job.parts:
        return None  # The rounding of the total would carry each part's targets to the others.
    size, test = len(fold.job.train), as_float64(fold.test.X)
    if test is None or size < _MIN_TRAIN_TO_TEST * len(test) or size * test.shape[1] < MIN_CELLS:
        return None
    if test.shape[1] > min(size, MAX_COLUMNS) or (total := _total_for(fold)) is None:
        return None
    table = _table(test, fold.test.rows.truth, total.origin)
    tested = _sums(table, fold.test.weights, total.origin)
    products, shift = _about_means(total.weighted - tested.weighted)
    plain, checked = products, [(products, total.weighted)]
    if fold.test.weights is not None:
        plain, _ = _about_means(total.plain - tested.plain)
        checked.append((plain, total.plain))
    for left, whole in checked:
        if not (left.diagonal() >= _MIN_LEFT * whole.diagonal()[:-1]).all():
            return None
    means = total.origin + shift
    spread = np.sqrt(plain.diagonal()[:-1] / size) if scale else np.ones(test.shape[1])
    if scale and not varies(spread, means[:-1]):
        return None
    # It centres and scales the table's features.
    factor = np.eye(len(means) + 1, len(spread)) / spread
    factor[-1] = -shift[:-1] / spread
    return RidgeProblem(
        gram=products[:-1, :-1] / (spread[:, None] * spread),
        target=products[:-1, -1] / spread,
        cross=Product(table, factor, tested.plain),
        offset=means[-1],
        y_length=math.sqrt(products[-1, -1]),
        centre_length=float(np.linalg.norm((np.abs(means) + np.abs(shift))[:-1] / spread)),
        rows=size,
        wide=False,
        cancellation=1 / _MIN_LEFT,
    )


def _about_means(sums: Array) -> tuple[Array, Array]:
    """The products of the centred columns, and their means."""
    means = sums[-1, :-1] / sums[-1, -1]
    return sums[:-1, :-1] - means[:, None] * sums[-1, :-1], means


def _total_for(fold: PreprocessedFold) -> _Sums | None:
    used = np.zeros(len(fold.data), dtype=bool)
    used[fold.job.train] = used[fold.job.test] = True
    if np.count_nonzero(used) != len(fold.job.train) + len(fold.job.test):
        return None  # Some row is there twice.
    with _lock:
        if (total := _totals.get(fold.data)) is None:
            compute = functools.partial(_total, weakref.proxy(fold.data))
            total = _totals[fold.data] = functools.lru_cache(_REMEMBERED_TOTALS)(compute)
    return total(np.packbits(used).tobytes())


def _total(data: Dataset, used: bytes) -> _Sums | None:
    part = data.take(np.flatnonzero(np.unpackbits(np.frombuffer(used, dtype=np.uint8))))
    if (X := as_float64(part.X)) is None:
        return None
    y, weights = part.rows.truth, part.weights
    origin = np.append(np.ones(len(X)) @ X / len(X), y.mean())
    weighted, plain = np.zeros((2, len(origin) + 1, len(origin) + 1))
    for start in range(0, len(X), _BLOCK):
        rows = slice(start, start + _BLOCK)
        table = _table(X[rows], y[rows], origin)
        block = _sums(table, None if weights is None else weights[rows], origin)
        weighted += block.weighted
        plain += block.plain
    return _Sums(origin, weighted, plain)


def _table(X: Array, y: Array, origin: Array) -> Array:
    table = np.empty((len(X), len(origin) + 1))
    np.subtract(X, origin[:-1], out=table[:, :-2])
    table[:, -2], table[:, -1] = y - origin[-1], 1
    return table


def _sums(table: Array, weights: Array | None, origin: Array) -> _Sums:
    plain = table.T @ table
    if weights is None:
        return _Sums(origin, plain, plain)
    weighted = table * np.sqrt(weights)[:, None]
    return _Sums(origin, weighted.T @ weighted, plain)

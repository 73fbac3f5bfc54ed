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
from heldout._engine.shortcuts.ridge_algebra import RidgeProblem, varies
from heldout._engine.shortcuts.shortcut import as_float64
from heldout._util.types import Array

# Outside these sizes nothing is gained, or the remembered sums grow large.
MIN_CELLS, MAX_COLUMNS = 20_000, 500
# A subtraction that leaves less than this proportion of a column's squares has lost digits.
_MIN_LEFT = 0.25
# Subtracting the test rows' sums only pays when they are few beside the training rows.
_MIN_TRAIN_TO_TEST = 3
_REMEMBERED_TOTALS = 4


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
    size, test = len(fold.train), as_float64(fold.test.X)
    if test is None or size < _MIN_TRAIN_TO_TEST * len(test) or size * test.shape[1] < MIN_CELLS:
        return None
    if test.shape[1] > min(size, MAX_COLUMNS) or (total := _total_for(fold)) is None:
        return None
    tested = _sums(fold.test, test, total.origin)
    products, shift = _about_means(total.weighted - tested.weighted)
    plain, _ = _about_means(total.plain - tested.plain)
    for left, whole in ((products, total.weighted), (plain, total.plain)):
        if not (left.diagonal() >= _MIN_LEFT * whole.diagonal()[:-1]).all():
            return None
    means = total.origin + shift
    spread = np.sqrt(plain.diagonal()[:-1] / size) if scale else np.ones(test.shape[1])
    if scale and not varies(spread, means[:-1]):
        return None
    return RidgeProblem(
        gram=products[:-1, :-1] / np.outer(spread, spread),
        target=products[:-1, -1] / spread,
        cross=(test - means[:-1]) / spread,
        offset=means[-1],
        y_length=math.sqrt(products[-1, -1]),
        centre_length=float(np.linalg.norm(means[:-1] / spread)),
        rows=size,
        wide=False,
        cancellation=1 / _MIN_LEFT,
    )


def _about_means(sums: Array) -> tuple[Array, Array]:
    """The products of the centred columns, and their means."""
    means = sums[-1, :-1] / sums[-1, -1]
    return sums[:-1, :-1] - np.outer(means, sums[-1, :-1]), means


def _total_for(fold: PreprocessedFold) -> _Sums | None:
    used = np.zeros(len(fold.data), dtype=bool)
    used[fold.job.train] = used[fold.job.test] = True
    if np.count_nonzero(used) != len(fold.train) + len(fold.test):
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
    return _sums(part, X, np.append(X.mean(axis=0), part.rows.truth.mean()))


def _sums(part: Dataset, X: Array, origin: Array) -> _Sums:
    table = np.column_stack([X, part.rows.truth, np.ones(len(X))])
    table -= np.append(origin, 0)
    plain = table.T @ table
    if part.weights is None:
        return _Sums(origin, plain, plain)
    table *= np.sqrt(part.weights)[:, None]
    return _Sums(origin, table.T @ table, plain)

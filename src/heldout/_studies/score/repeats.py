"""Which repeat of a cross-validation each prediction is from, where no column says so."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from heldout._util.types import Array

# As in caret's Fold1.Rep2, or Repeat2_Fold1.
_NAMED_REPEAT = re.compile(r"rep(?:eat|etition)?[ _.-]?(\d+)", re.IGNORECASE)


def count_named_repeats(labels: Sequence[str]) -> int:
    return len({found[1] for label in labels if (found := _NAMED_REPEAT.search(label))})


def times_seen(keys: Array) -> Array:
    """How many earlier entries equal each."""
    order = np.argsort(keys, kind="stable")
    seen = np.empty(len(keys), dtype=np.intp)
    seen[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return seen


def infer_repeats(row: Array, fold: Array, labels: Sequence[str]) -> Array | None:
    """Each line's repeat, or None if neither the fold labels nor the order of the lines tell.

    A label that holds no row twice is one fold, in any order of the lines. Only labels that
    every repeat uses again leave the order of the lines to decide.
    """
    by_line = times_seen(row)
    if not by_line.any():
        return by_line
    stacked = bool(np.all(np.diff(by_line) >= 0))
    if not labels:
        row_by_row = np.count_nonzero(np.diff(row)) == row.max()
        return by_line if stacked or row_by_row else None
    if times_seen(row * len(labels) + fold).any():
        return by_line if stacked or _has_even_folds(by_line, fold) else None
    repeat = _repeat_of_folds(row, fold, labels)[fold]
    # With few rows, labels can be used again though no row happens to have one twice.
    return by_line if stacked and repeat.max() > by_line.max() else repeat


def assign_repeats(row: Array, fold: Array, group: Array | None, ties: Sequence[Array]) -> Array:
    """Arbitrary repeats, which hold each row once and do not depend on the order of the lines."""
    order = np.lexsort((*ties, fold, row))
    seen = np.empty(len(row), dtype=np.intp)
    seen[order] = times_seen(row[order])
    # Without the rotation, the first repeat would get every row's lowest fold or score.
    unit, count = row if group is None else group, seen.max() + 1
    rotation = np.random.default_rng(0).integers(count, size=unit.max() + 1)
    return np.asarray((seen + rotation[unit]) % count)


def _has_even_folds(repeat: Array, fold: Array) -> bool:
    """Real folds differ by one row at most; those of shuffled or sorted lines differ by more."""
    count = fold.max() + 1
    sizes = np.bincount(repeat * count + fold, minlength=(repeat.max() + 1) * count)
    return bool(np.ptp(sizes) <= 1)


def _repeat_of_folds(row: Array, fold: Array, labels: Sequence[str]) -> Array:
    """Whole folds, gathered into few repeats that each hold a row at most once."""
    fewest = np.bincount(row).max()
    for repeat in _numbers_in(labels):
        if repeat.max() + 1 == fewest and not times_seen(row * fewest + repeat[fold]).any():
            return repeat
    rows_of = np.split(row[np.argsort(fold, kind="stable")], np.cumsum(np.bincount(fold))[:-1])
    order = sorted(range(len(labels)), key=lambda code: _natural_key(labels[code]))
    packings = (_pack(rows_of, order, reopen=reopen) for reopen in (False, True))
    return min(packings, key=np.max)


def _numbers_in(labels: Sequence[str]) -> Iterator[Array]:
    """The first number in every label, then the second, and so on, each coded from 0."""
    for numbers in zip(*(re.findall(r"\d+", label) for label in labels), strict=False):
        yield np.unique([float(number) for number in numbers], return_inverse=True)[1]


def _natural_key(label: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", label))]


def _pack(rows_of: Sequence[Array], order: Sequence[int], *, reopen: bool) -> Array:
    """Each fold joins the latest repeat that has none of its rows, or with `reopen` the first."""
    repeat = np.empty(len(rows_of), dtype=np.intp)
    held: list[set[int]] = []
    for code in order:
        rows = set(rows_of[code].tolist())
        start = 0 if reopen else max(len(held) - 1, 0)
        free = (i for i in range(start, len(held)) if rows.isdisjoint(held[i]))
        repeat[code] = next(free, len(held))
        if repeat[code] == len(held):
            held.append(set())
        held[repeat[code]] |= rows
    return repeat

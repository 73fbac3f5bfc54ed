"""Counts at every threshold: the one pass behind curves, ranking metrics and threshold rules."""

from typing import NamedTuple

import numpy as np

from heldout._util.types import Array


class Sweep(NamedTuple):
    """For each distinct score, highest first: the weight of each class scoring at least that."""

    thresholds: Array
    tp: Array
    fp: Array


def steps(cumulative: Array) -> Array:
    """What each entry of a running sum added."""
    added = cumulative.copy()
    added[1:] -= cumulative[:-1]
    return added


def ends_of_ties(ranked: Array) -> Array:
    """Marks the last of each run of equal values."""
    last = np.ones(len(ranked), dtype=bool)
    np.not_equal(ranked[1:], ranked[:-1], out=last[:-1])
    return last


def sweep_in_order(positive: Array, score: Array, weights: Array | None, order: Array) -> Sweep:
    """`order` lists the rows that count, highest score first."""
    ranked, hits = score[order], positive[order]
    ends = ends_of_ties(ranked).nonzero()[0]
    if weights is None:
        tp = hits.cumsum(dtype=np.float64)[ends]
        return Sweep(ranked[ends], tp, ends + 1 - tp)
    weight = weights[order].astype(np.float64, copy=False)
    return Sweep(ranked[ends], (weight * hits).cumsum()[ends], (weight * ~hits).cumsum()[ends])


def sweep_rows(positive: Array, score: Array, weights: Array | None = None) -> tuple[Sweep, Array]:
    """The sweep, and each row's place in it. Here even a row without weight has its threshold."""
    order = score.argsort()[::-1]
    last = ends_of_ties(score[order])
    place = np.empty(len(order), dtype=np.intp)
    place[order] = last.cumsum() - last
    return sweep_in_order(positive, score, weights, order), place


def by_class(positive: Array, place: Array, if_positive: Array, if_negative: Array) -> Array:
    """For each row, the entry at its place in the table of its class."""
    return np.asarray(
        np.concatenate((if_negative, if_positive))[place + len(if_negative) * positive]
    )


def sweep(positive: Array, score: Array, weights: Array | None = None) -> Sweep:
    """Tied scores move together, and only exactly equal scores are tied."""
    if weights is None and worth_packing(score):
        return packed_sweep(positive, score)
    order = score.argsort()[::-1]
    if weights is not None and not weights.all():
        order = order[weights[order] > 0]
    return sweep_in_order(positive, score, weights, order)


# Sorting scores together with their classes is several times faster than `argsort`. Floats of one
# sign order as their bits do, and shifting out the sign frees the lowest bit for the class. So one
# sort of plain integers orders both, with the negative rows of a tie first.

# Rows worked on at a time: few enough for the processor's cache.
_BLOCK = 1 << 15
# Below this, packing costs more than it saves.
_MIN_ROWS = 2000


def worth_packing(score: Array) -> bool:
    return len(score) >= _MIN_ROWS and score.dtype in (np.float32, np.float64)


def _sorted_keys(positive: Array, score: Array) -> tuple[Array, int]:
    """The keys from the lowest score to the highest, and how many of the scores are below zero."""
    bits = score.view(f"u{score.itemsize}")
    keys = np.empty(len(score), dtype=bits.dtype)
    front, back = 0, len(keys)
    for start in range(0, len(keys), _BLOCK):
        rows = slice(start, start + _BLOCK)
        # -0.0 is not below zero, and loses its sign in the shift: it ties with 0.0.
        below = score[rows] < 0
        count = int(np.count_nonzero(below))
        rest = keys[back - (len(below) - count) : back]
        block = np.left_shift(bits[rows], 1, out=None if count else rest)
        block |= positive[rows]
        if count:
            # Below zero, larger bits are lower scores: flip all but the class.
            flip = ~bits.dtype.type(1)
            np.bitwise_xor(block.compress(below), flip, out=keys[front : front + count])
            rest[:] = block.compress(~below)
        front, back = front + count, back - len(rest)
    keys[:front].sort()
    keys[front:].sort()
    return keys, front


def twice_ordered_pairs(positive: Array, score: Array) -> int:
    """Twice the pairs in which the positive row outscores the negative, plus the tied pairs."""
    keys, below_zero = _sorted_keys(positive, score)
    count = int(np.count_nonzero(positive))
    not_outscored = _sum_of_positive_places(keys) - count * (count - 1) // 2
    return 2 * not_outscored - _tied_pairs(keys[:below_zero]) - _tied_pairs(keys[below_zero:])


def _sum_of_positive_places(keys: Array) -> int:
    total = 0
    for start in range(0, len(keys), _BLOCK):
        places = (keys[start : start + _BLOCK].astype(np.uint8) & 1).view(bool).nonzero()[0]
        total += int(places.sum()) + start * len(places)
    return total


def _tied_pairs(keys: Array) -> int:
    total = 0
    for start in range(0, len(keys), _BLOCK):
        block = keys[start : start + _BLOCK + 1]
        # Where only the class changes, a tie's negative rows end and its positive rows begin.
        before = ((block[1:] ^ block[:-1]) == 1).nonzero()[0]
        if len(before):
            # Searching only the keys that can match keeps the search in the cache.
            first = keys.searchsorted(block[0])
            near = keys[first : keys.searchsorted(block[-1], side="right")]
            border = before + (start + 1 - first)
            negatives = border - near.searchsorted(block[before])
            positives = near.searchsorted(block[before + 1], side="right") - border
            total += int(negatives @ positives)
    return total


def packed_sweep(positive: Array, score: Array) -> Sweep:
    keys, below_zero = _sorted_keys(positive, score)
    tp = (keys.astype(np.uint8) & 1)[::-1].astype(np.float64)
    np.cumsum(tp, out=tp)
    keys >>= 1
    np.invert(keys[:below_zero], out=keys[:below_zero])
    ranked = keys.view(score.dtype)[::-1]
    last = ends_of_ties(ranked)
    if last.all():
        predicted = np.arange(1.0, len(ranked) + 1)
    else:
        ends = last.nonzero()[0]
        ranked, tp, predicted = ranked[ends], tp[ends], ends + 1.0
    return Sweep(ranked, tp, np.subtract(predicted, tp, out=predicted))

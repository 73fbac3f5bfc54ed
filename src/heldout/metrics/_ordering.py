"""Rows in the order of their scores: what rank metrics and DeLong's method are both built on."""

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


def shares_outranked(positive: Array, score: Array, weights: Array | None = None) -> Array:
    """DeLong's placements: for each row, the share of the other class that it is rightly ordered
    against, a tie counting half. Both classes must have some weight.
    """
    (_, tp, fp), place = sweep_rows(positive, score, weights)
    above, below = (tp - steps(tp) / 2) / tp[-1], 1 - (fp - steps(fp) / 2) / fp[-1]
    return by_class(positive, place, below, above)


def by_class(positive: Array, place: Array, if_positive: Array, if_negative: Array) -> Array:
    """For each row, the entry at its place in the table of its class."""
    return np.asarray(
        np.concatenate((if_negative, if_positive))[place + len(if_negative) * positive]
    )

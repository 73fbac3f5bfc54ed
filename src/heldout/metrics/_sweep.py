"""Counts at every threshold: the one pass behind ROC, precision-recall and threshold rules."""

from typing import NamedTuple

import numpy as np

from heldout._core.types import Array


class Sweep(NamedTuple):
    """For each distinct score, highest first: the weight of each class scoring at least that."""

    thresholds: Array
    tp: Array
    fp: Array


def sweep(positive: Array, score: Array, weights: Array | None = None) -> Sweep:
    """Tied scores move together, and only exactly equal scores are tied."""
    if weights is not None and not weights.all():
        counted = weights > 0
        positive, score, weights = positive[counted], score[counted], weights[counted]
    order = np.argsort(score)[::-1]
    ranked, hits = score[order], positive[order]
    ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True)[: len(ranked)])
    if weights is None:
        tp = np.cumsum(hits, dtype=np.float64)[ends]
        return Sweep(ranked[ends], tp, ends + 1 - tp)
    weight = weights[order]
    return Sweep(ranked[ends], np.cumsum(weight * hits)[ends], np.cumsum(weight * ~hits)[ends])

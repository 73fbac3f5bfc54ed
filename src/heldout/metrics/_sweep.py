"""Counts at every threshold: the one pass behind ROC, precision-recall and threshold rules."""

from heldout._util.types import Array
from heldout.metrics._ordering import Sweep, sweep_in_order
from heldout.metrics._packed import packed_sweep, worth_packing

__all__ = ["Sweep", "sweep"]


def sweep(positive: Array, score: Array, weights: Array | None = None) -> Sweep:
    """Tied scores move together, and only exactly equal scores are tied."""
    if weights is None and worth_packing(score):
        return packed_sweep(positive, score)
    order = score.argsort()[::-1]
    if weights is not None and not weights.all():
        order = order[weights[order] > 0]
    return sweep_in_order(positive, score, weights, order)

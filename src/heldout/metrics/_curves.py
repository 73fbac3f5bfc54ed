"""ROC and precision-recall curves as arrays, and their geometry."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from heldout._util.errors import InputError
from heldout._util.types import Array
from heldout.metrics._sample import OneClass
from heldout.metrics._sweep import Sweep, sweep

# Rates are rounded quotients, so slopes that are equal can differ by this factor.
_SLOPE_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class RocPoints:
    """The rates when rows scoring at least each threshold are predicted positive.

    The first point has no positives. Its threshold is infinity, or NaN if a score is that high.
    """

    fpr: Array
    tpr: Array
    thresholds: Array


@dataclass(frozen=True, eq=False)
class PrecisionRecallPoints:
    """The precision and recall at each threshold. No point is made up for a recall of 0."""

    precision: Array
    recall: Array
    thresholds: Array


def _counts(positive: Array, score: Array, weights: Array | None) -> Sweep:
    counts = sweep(positive, score, weights)
    if not len(counts.tp) or not counts.tp[-1] or not counts.fp[-1]:
        raise OneClass
    return counts


def _rates_from_zero(counts: Array) -> Array:
    rates = np.zeros(len(counts) + 1)
    np.divide(counts, counts[-1], out=rates[1:])
    return rates


def roc_points(positive: Array, score: Array, weights: Array | None = None) -> RocPoints:
    # Each array is dropped as soon as its successor exists, which keeps the peak low.
    thresholds, tp, fp = _counts(positive, score, weights)
    thresholds = np.concatenate([[np.nan if thresholds[0] == np.inf else np.inf], thresholds])
    tp = _rates_from_zero(tp)
    return RocPoints(_rates_from_zero(fp), tp, thresholds)


def precision_recall_points(
    positive: Array, score: Array, weights: Array | None = None
) -> PrecisionRecallPoints:
    thresholds, tp, fp = _counts(positive, score, weights)
    return PrecisionRecallPoints(tp / (tp + fp), tp / tp[-1], thresholds)


def take_points(curve: RocPoints, points: Array) -> RocPoints:
    return RocPoints(curve.fpr[points], curve.tpr[points], curve.thresholds[points])


def corners_of(curve: RocPoints) -> RocPoints:
    """The ends of a curve, and the points where it changes direction."""
    across, up = np.diff(curve.fpr), np.diff(curve.tpr)
    before, after = up[:-1] * across[1:], up[1:] * across[:-1]
    bends = np.abs(before - after) > _SLOPE_TOLERANCE * (before + after)
    return take_points(curve, np.concatenate([[True], bends, [True]]))


def height_at(fpr: Array, tpr: Array, at: Array, *, top: bool) -> Array:
    """A curve's height. Where it rises vertically, the top or the foot of the rise."""
    end = np.searchsorted(fpr, at, side="right" if top else "left")
    left, right = np.maximum(end - 1, 0), np.minimum(end, len(fpr) - 1)
    width = fpr[right] - fpr[left]
    along = np.divide(at - fpr[left], width, out=np.zeros(len(at)), where=width > 0)
    return np.asarray(
        np.where(along == 1, tpr[right], tpr[left] + along * (tpr[right] - tpr[left]))
    )


def check_max_fpr(max_fpr: object) -> float:
    if isinstance(max_fpr, bool) or not isinstance(max_fpr, Real) or not 0 < float(max_fpr) <= 1:
        raise InputError(f"max_fpr must be above 0 and at most 1, such as 0.1, not {max_fpr!r}.")
    return float(max_fpr)


def partial_area(fpr: Array, tpr: Array, limit: float, *, mcclish: bool) -> float:
    """McClish's (1989) rescaling maps the diagonal's area to 0.5 and the largest to 1."""
    inside = fpr < limit
    x = np.append(fpr[inside], limit)
    y = np.append(tpr[inside], height_at(fpr, tpr, x[-1:], top=False))
    area, chance = float(np.diff(x) @ (y[1:] + y[:-1]) / 2), limit**2 / 2
    return (1 + (area - chance) / (limit - chance)) / 2 if mcclish else area


def upper_hull(fpr: Array, tpr: Array) -> Array:
    """The vertices of the upper convex hull, from left to right. Of equal points, the first."""
    order = np.lexsort((-tpr, fpr))
    # A point that is no higher than one to its left can never be the cheapest.
    order = order[tpr[order] > np.append(-1, np.maximum.accumulate(tpr[order])[:-1])]
    hull: list[tuple[float, float, int]] = []
    for x, y, point in zip(fpr[order].tolist(), tpr[order].tolist(), order.tolist(), strict=True):
        while len(hull) > 1:
            (x0, y0, _), (x1, y1, _) = hull[-2:]
            if (y1 - y0) * (x - x1) > (y - y1) * (x1 - x0) * (1 + _SLOPE_TOLERANCE):
                break
            hull.pop()
        hull.append((x, y, point))
    return np.array([point for _, _, point in hull])

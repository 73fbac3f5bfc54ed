"""From held-out errors to a table of their quantiles, in overlapping bands of the prediction.

Narrow bands give the errors' centre and scale. The quantiles of the standardised errors then come
from bands that are as wide as each level needs, so a high level still follows the scale.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._run.prediction_intervals.table import IntervalTable, highest_level
from heldout._util.types import Array

_LEVELS = np.array([
    0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95, 0.965, 0.98, 0.99,
    0.995, 0.998, 0.999, 0.9995, 0.9998, 0.9999, 0.99995,
])  # fmt: skip
_MAX_BANDS, _MIN_ROWS_PER_BAND, _MIN_GROUPS_PER_BAND = 32, 50, 15
# A band that gives a quantile has about this many rows beyond it.
_ROWS_IN_TAIL = 10
_SHARES_BELOW = np.array([0.5, 0.2, 0.8])
# In typical errors. Predictions that differ by less may do so only because each fold's model
# lacked its own test rows, and then they give away those rows' errors, as a new row's would not.
_MIN_KNOT_DISTANCE = 0.2
# The scale is the mean of these quantiles of the distance from the centre, so no outlier sets it.
_SCALE_QUANTILES = np.array([0.5, 0.7, 0.8, 0.9, 0.95])
_MIN_RELATIVE_SCALE, _MAX_SCALE_GROWTH = 0.01, 4.0
# An end of the target's range is a limit if so many rows, and such a proportion, lie on it.
_MIN_ROWS_AT_LIMIT, _MIN_PROPORTION_AT_LIMIT = 5, 0.02


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Held-out predictions. The repeats of a row share its weight."""

    prediction: Array
    truth: Array
    weight: Array
    row: Array
    group: Array | None = None

    def take(self, which: Array) -> "HeldOut":
        columns = (self.prediction, self.truth, self.weight, self.row)
        group = None if self.group is None else self.group[which]
        prediction, truth, weight, row = (column[which] for column in columns)
        return HeldOut(prediction, truth, weight, row, group)

    @cached_property
    def size(self) -> float:
        """The effective number of distinct rows."""
        return _kish(np.bincount(self.row, self.weight))


def _kish(weight: Array) -> float:
    total = float(weight.sum())
    return 1 / float(np.sum((weight / total) ** 2)) if total else 0.0


def target_limits(truth: Array) -> tuple[float, float]:
    """Zero where the target never crosses it, or an end of its range where rows pile up."""
    return _lower_limit(truth), 0.0 - _lower_limit(-truth)


def _lower_limit(truth: Array) -> float:
    least = float(truth.min())
    others = truth[truth > least]
    count = len(truth) - len(others)
    piled = count >= max(_MIN_ROWS_AT_LIMIT, _MIN_PROPORTION_AT_LIMIT * len(truth))
    # Counts that merely thin out towards their end may well go further.
    if piled and (not len(others) or 2 * count >= np.count_nonzero(others == others.min())):
        return least + 0.0
    return 0.0 if least >= 0 else -math.inf


class _Bands:
    """Each row counts towards the two knots around its prediction, and more towards the nearer."""

    def __init__(self, rows: HeldOut, count: int) -> None:
        """The rows are sorted by their predictions."""
        self.knots = _knots(rows, count)
        ends = np.concatenate([[-math.inf], self.knots, [math.inf]])
        starts = np.searchsorted(rows.prediction, ends[:-2], side="right")
        stops = np.searchsorted(rows.prediction, ends[2:], side="left")
        self._parts = [slice(*pair) for pair in zip(starts, stops, strict=True)]
        self._weights = [
            rows.weight[part] * np.interp(rows.prediction[part], self.knots, peak)
            for part, peak in zip(self._parts, np.eye(len(self.knots)), strict=True)
        ]
        self._distinct = rows.size / _kish(rows.weight)

    def means(self, values: Array) -> Array:
        pairs = zip(self._parts, self._weights, strict=True)
        return np.array([np.average(values[part], weights=weight) for part, weight in pairs])

    def quantiles(self, values: Array, chances: Array) -> Array:
        """For each chance and each knot, what a new value falls below with that chance."""
        found = []
        for part, weight in zip(self._parts, self._weights, strict=True):
            order, size = np.argsort(values[part]), _kish(weight) * self._distinct
            shares = weight[order] / weight.sum()
            # A new value falls below the k-th of n with the chance k / (n + 1), as in conformal
            # prediction. The plain k / n would cover too rarely.
            below = ((np.cumsum(shares) - shares / 2) * size + 0.5) / (size + 1)
            found.append(np.interp(chances, below, values[part][order]))
        return np.array(found).T


def _knots(rows: HeldOut, count: int) -> Array:
    """The middles of equally heavy bands, less those that are too close to the one before."""
    cumulative = np.cumsum(rows.weight)
    marks = np.searchsorted(cumulative, np.arange(2 * count) / (2 * count) * cumulative[-1])
    distance, knots = np.abs(rows.truth - rows.prediction), [rows.prediction[marks[1]]]
    for before, middle in zip(marks[1:-2:2], marks[3::2], strict=True):
        typical = np.median(distance[before : middle + 1])
        if rows.prediction[middle] - knots[-1] > _MIN_KNOT_DISTANCE * typical:
            knots.append(rows.prediction[middle])
    return np.array(knots)


def _band_count(rows: HeldOut) -> int:
    count = min(_MAX_BANDS, rows.size / _MIN_ROWS_PER_BAND, math.sqrt(rows.size) / 4)
    if rows.group is not None:
        # Where a group's rows err together, a band of a few groups would learn only their errors.
        errors = rows.truth - rows.prediction
        signs = rows.weight * np.sign(errors - np.median(errors))
        by_row, by_group = (np.sum(np.bincount(by, signs) ** 2) for by in (rows.row, rows.group))
        if by_group > by_row:
            count = min(count, rows.size * by_row / by_group / _MIN_GROUPS_PER_BAND)
    return max(int(count), 1)


def _centre_and_scale(rows: HeldOut, bands: _Bands) -> tuple[Array, Array, Array]:
    """Knots that span the predictions, and the errors' centre and scale at each."""
    errors, inner = rows.truth - rows.prediction, bands.knots
    centre = bands.quantiles(errors, np.array([0.5]))[0]
    distance = np.abs(errors - np.interp(rows.prediction, inner, centre))
    scale = bands.quantiles(distance, _SCALE_QUANTILES).mean(axis=0)
    scale = np.maximum(scale, _MIN_RELATIVE_SCALE * scale.mean() or 1.0)
    if len(inner) == 1:
        return inner, centre, scale
    knots = np.unique([rows.prediction[0], *inner, rows.prediction[-1]])
    extended = np.interp(knots, inner, scale)
    # A scale that grows towards an end goes on growing. One that shrinks is not trusted to.
    for end, neighbour in ((0, 1), (-1, -2)):
        slope = (scale[end] - scale[neighbour]) / (inner[end] - inner[neighbour])
        reached = scale[end] + slope * (knots[end] - inner[end])
        extended[end] = np.clip(reached, scale[end], _MAX_SCALE_GROWTH * scale[end])
    return knots, np.interp(knots, inner, centre), extended


def _share_below(rows: HeldOut, errors: Array) -> float:
    """Of the misses: half, unless skewed errors make another share clearly narrower at 90%."""
    chances = np.concatenate([0.1 * _SHARES_BELOW, 0.9 + 0.1 * _SHARES_BELOW])
    low, high = _Bands(rows, 1).quantiles(errors, chances).reshape(2, -1)
    widths = high - low
    # The narrowest of several is narrower by chance too, and would then cover too rarely.
    widths[1:] *= 1.01 + 1 / math.sqrt(rows.size)
    return float(_SHARES_BELOW[np.argmin(widths)])


def interval_table(rows: HeldOut, limits: tuple[float, float], up_to: float = 1.0) -> IntervalTable:
    """For every level that the rows support. `up_to` spares the work for those above it."""
    span = float(rows.prediction.min()), float(rows.prediction.max())
    clipped = np.clip(rows.prediction, *limits)
    rows = HeldOut(clipped, rows.truth, rows.weight, rows.row, rows.group)
    rows = rows.take(np.argsort(clipped))
    size, most = max(int(rows.size + 1e-6), 1), _band_count(rows)
    top = min(highest_level(size), up_to)
    levels = np.append(_LEVELS[top > _LEVELS], top)
    misses, narrow = 1 - levels, _Bands(rows, most)

    knots, centre, scale = _centre_and_scale(rows, narrow)
    errors = rows.truth - rows.prediction - np.interp(rows.prediction, knots, centre)
    errors /= np.interp(rows.prediction, knots, scale)
    # No tail is thinner than the one beyond the most extreme row.
    thinnest = np.minimum(1 / (size + 1), misses / 2)
    below = np.clip(_share_below(rows, errors) * misses, thinnest, misses - thinnest)
    tails = below, misses - below
    # Each bound twice: with its own share of the misses beyond it, and with all of them.
    chances = np.array([tails[0], misses, 1 - tails[1], 1 - misses])
    affordable = np.maximum(size * misses / 2 / _ROWS_IN_TAIL, 1)
    counts = np.where(affordable >= most, most, 2 ** np.floor(np.log2(affordable))).astype(int)
    offsets = np.empty((*chances.shape, len(knots)))
    for count in np.unique(counts):
        bands = narrow if count == most else _Bands(rows, count)
        found = bands.quantiles(errors, chances[:, counts == count].ravel())
        at_knots = np.array([np.interp(knots, bands.knots, line) for line in found])
        offsets[:, counts == count] = centre + scale * at_knots.reshape(4, -1, len(knots))

    # Where a limit itself holds a tail's worth of rows, as zero does of counts, the interval
    # includes it. Nothing is missed on that side, so the other side takes all the misses.
    at_least, at_most = (
        np.interp(knots, narrow.knots, narrow.means(rows.truth == limit)) >= tail[:, None]
        for limit, tail in zip(limits, tails, strict=True)
    )
    low = np.where(at_least, limits[0] - knots, np.where(at_most, offsets[1], offsets[0]))
    high = np.where(at_most, limits[1] - knots, np.where(at_least, offsets[3], offsets[2]))
    # An interval holds those of every lower level.
    low, high = np.sort([low, high], axis=0)
    low, high = np.minimum.accumulate(low), np.maximum.accumulate(high)
    return IntervalTable(levels, knots, low, high, limits, size, span)

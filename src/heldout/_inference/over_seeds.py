"""Any metric under each training seed, and what the seeds add to its interval."""

import math
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from heldout._inference.design import Design
from heldout._inference.item_scores import bounds_of_rare
from heldout._inference.point_estimate import Interval, PointEstimate
from heldout._inference.seeds import BySeed, SeedVariance, of_difference, seed_variance
from heldout._inference.values import parts_of
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats._proportions import critical_value

# These intervals lie about a proportion of all the predictions, not about the seeds' mean.
_ABOUT_POOLED = ("wilson", "mover-ratio")
# A model's lines serve every pair that it is in.
_KNOWN: WeakKeyDictionary[PointEstimate, tuple[BySeed, SeedVariance]] = WeakKeyDictionary()


def values_by_seed(measure: Measure, sample: Sample, design: Design) -> dict[str, float]:
    """NaN for a seed that has no value."""
    values = (measure.value_or_nan(sample.take(part)) for part in parts_of(measure, design))
    return dict(zip(design.seed_labels, values, strict=True))


def _by_seed(point: PointEstimate) -> tuple[BySeed, SeedVariance]:
    if point not in _KNOWN:
        values = values_by_seed(point.measure, point.sample, point.design)
        if point.measure.influence is None:
            found = _from_draws(values, point.bootstrap_draws)
        else:
            found = _from_influence(values, point.influence, point.design)
        _KNOWN[point] = found, seed_variance(found)
    return _KNOWN[point]


def of_point(point: PointEstimate) -> SeedVariance:
    return _by_seed(point)[1] if point.design.has_seeds else SeedVariance()


def of_pair(a: PointEstimate, b: PointEstimate) -> SeedVariance:
    own = of_point(a), of_point(b)
    if not (own[0].between and own[1].between):
        return max(own, key=lambda one: one.between)
    return of_difference(_by_seed(a)[0], _by_seed(b)[0], own)


def widened(point: PointEstimate, bounds: Interval) -> Interval:
    """The seeds' reach adds in squares, on each side of an interval for the units alone."""
    if not (seeds := of_point(point)).between:
        return bounds
    reach = math.sqrt(seeds.reach_squared(1 - point.level, point.degrees_of_freedom))
    centre = point.measure.value(point.sample) if bounds.method in _ABOUT_POOLED else point.value
    if bounds.method == "wilson" and point.measure.family == "share" and 0 < point.value < 1:
        return _at_effective_size(point, bounds, centre, reach)
    below, above = (math.hypot(end - centre, reach) for end in (bounds.low, bounds.high))
    return bounds._replace(low=point.value - below, high=point.value + above)


def _at_effective_size(
    point: PointEstimate, bounds: Interval, centre: float, reach: float
) -> Interval:
    """Wilson's interval again, with the seeds' variance added to that behind each of its ends."""
    rate, level = point.value, point.level

    def moved(end: float) -> tuple[float, float]:
        own = (end - centre) ** 2 / (end * (1 - end)) if 0 < end < 1 else math.inf
        total = own + reach**2 / (rate * (1 - rate))
        if not 0 < total < math.inf:
            return end, end
        low, high = bounds_of_rare(min(rate, 1 - rate), critical_value(level) ** 2 / total, level)
        return (low, high) if rate < 0.5 else (1 - high, 1 - low)

    return bounds._replace(low=moved(bounds.low)[0], high=moved(bounds.high)[1])


def _from_influence(values: dict[str, float], influence: Array, design: Design) -> BySeed:
    """A seed's line holds the rows' pseudo-values, which for accuracy are their 0/1 scores."""
    lines = np.zeros((design.repeats, len(design.rows)))
    lines[design.repeat, design.row] = influence
    labels, own, defined = _defined(values)
    one = design.of_repeats((design.splits[0].repeat,))
    # `influence_of` shares all the weight among the seeds that have a value.
    lines = lines[defined][:, design.distinct_rows] * defined.mean() + own[:, None]
    order = design.distinct_rows.searchsorted(one.row)

    def variance(line: Array) -> float:
        return one.variance(line[order] - np.average(line[order], weights=one.weight))

    return BySeed(labels, own, lines, variance)


def _from_draws(values: dict[str, float], draws: Array) -> BySeed:
    """A seed's line holds its bootstrap values. Every seed saw the same draws of the units."""
    labels, own, defined = _defined(values)
    lines = draws.T[defined]
    lines = np.where(np.isnan(lines), own[:, None], lines)
    return BySeed(labels, own, lines, lambda line: float(line.var(ddof=1)))


def _defined(values: dict[str, float]) -> tuple[tuple[str, ...], Array, Array]:
    every = np.array(list(values.values()))
    labels = tuple(label for label, value in values.items() if math.isfinite(value))
    return labels, every[np.isfinite(every)], np.isfinite(every)


def pooled_over_seeds(design: Design) -> Design:
    """For a proportion of all the predictions, in which a row still counts once."""
    return replace(design, seeds=()) if design.seeds else design

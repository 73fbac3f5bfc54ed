"""Intervals and paired tests for means of per-item scores, with clusters and seeds."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from heldout._inference.clusters import Clusters
from heldout._inference.design import TOLERANCE
from heldout._inference.point_estimate import Interval
from heldout._inference.seeds import (
    BySeed,
    SeedVariance,
    Uncertainty,
    of_difference,
    seed_variance,
)
from heldout._util.types import Array
from heldout.metrics._sample import Undefined
from heldout.stats._proportions import critical_value, wilson_bounds

# Up to this many misses or hits, Wilson's bound is too near (Brown, Cai and DasGupta 2001).
_FEW = 3.001
# Where few items differ, their variance is often too low. It is then at least this part of itself
# plus that of so many differing items, which has no effect once 16 differ.
_KEPT_VARIANCE, _UNSEEN_ITEMS = 0.75, 4
# Misses count as rare below this rate, and then stand for up to so many unseen units.
_RARE, _UNSEEN_UNITS = 0.2, 2
_COCHRAN = 25


@dataclass(frozen=True, eq=False)
class ItemScores:
    """One system's mean score for each seed (a row) and each item (a column)."""

    table: Array
    seeds: tuple[str, ...]
    clusters: Clusters
    # How many scores the table was averaged from, and the least and the most of them.
    count: int
    limits: tuple[float, float]
    # Whether they lie between the two ends of `scale`, and mostly on those.
    is_proportion: bool
    scale: tuple[float, float]

    @property
    def span(self) -> float:
        return self.scale[1] - self.scale[0]

    @property
    def rate(self) -> float:
        """Of a proportion: its mean on a scale from 0 to 1."""
        return (self.mean - self.scale[0]) / self.span

    @property
    def is_plain(self) -> bool:
        """Whether each independent unit has one score."""
        return self.count == len(self.clusters)

    @cached_property
    def by_item(self) -> Array:
        return np.asarray(self.table[0] if len(self.table) == 1 else self.table.mean(axis=0))

    @cached_property
    def mean(self) -> float:
        return float(self.by_item.mean())

    @property
    def rarer_rate(self) -> float:
        """Of a proportion: that of its misses, or of its hits if those are rarer."""
        return min(self.rate, 1 - self.rate)

    @cached_property
    def by_seed(self) -> BySeed:
        def variance(line: Array) -> float:
            return self.clusters.variance(line)[0] if len(self.clusters) > 1 else 0.0

        return BySeed(self.seeds, self.table.mean(axis=1), self.table, variance)

    @cached_property
    def seed_variance(self) -> SeedVariance:
        return seed_variance(self.by_seed)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return _uncertainty(self.by_item, self.clusters, self.seed_variance, self.limits)


def _uncertainty(
    by_item: Array, clusters: Clusters, seeds: SeedVariance, limits: tuple[float, float]
) -> Uncertainty:
    """With a single item, which stands for a whole test set, only the seeds count."""
    if len(clusters) < 2:
        if len(by_item) > 1 or not seeds.between:
            unit = "group" if len(by_item) > 1 else "item"
            raise Undefined(f"one {unit} is too few for a confidence interval")
        return Uncertainty(0.0, math.inf, 1, seeds)
    variance, df = clusters.variance(by_item)
    is_rounding = math.sqrt(variance * len(by_item)) <= TOLERANCE * max(map(abs, limits))
    return Uncertainty(0.0 if is_rounding else variance, df, len(clusters), seeds)


def _check_seeds_vary(*systems: ItemScores) -> None:
    only_seeds = len(systems[0].by_item) == 1 and any(len(one.seeds) > 1 for one in systems)
    if only_seeds and not any(one.seed_variance.between for one in systems):
        raise Undefined("there is one score for each seed, and those do not vary")


def interval(scores: ItemScores, level: float) -> Interval:
    """Raises `Undefined` where there is none."""
    _check_seeds_vary(scores)
    uncertainty = scores.uncertainty
    if scores.is_proportion and uncertainty.units > 1:
        return _proportion(scores, level)
    if not uncertainty.variance and not uncertainty.seeds.between:
        raise Undefined("the scores do not vary, so nothing shows how far new ones could")
    return uncertainty.test(scores.mean, level, "t")._replace(p_value=None)


def _effective_size(scores: ItemScores, level: float) -> float:
    """The independent scores that would give a proportion its variance (Korn and Graubard 1998)."""
    if scores.is_plain:
        return scores.count
    rate, reach = scores.rate, scores.uncertainty.reach(1 - level) / scores.span
    if not reach or not scores.rarer_rate:
        return scores.clusters.effective_count
    return min(rate * (1 - rate) * (critical_value(level) / reach) ** 2, scores.count)


def bounds_of_rare(rate: float, size: float, level: float) -> tuple[float, float]:
    """Wilson's, for a rate up to 0.5, with Poisson's lower bound where there are few events."""
    low, high = wilson_bounds(rate, size, critical_value(level))
    if 0 < rate * size <= _FEW:
        low = min(low, float(special.gammaincinv(rate * size, 1 - level)) / size)
    return low, high


def _proportion(scores: ItemScores, level: float) -> Interval:
    rare, size, z = scores.rarer_rate, _effective_size(scores, level), critical_value(level)
    low, high = bounds_of_rare(rare, size, level)
    if unseen := _unseen_variance(scores.by_item, scores) / scores.span**2:
        high = wilson_bounds(rare, 1 / (1 / size + unseen / (rare * (1 - rare))), z)[1]
    low, high = (low, high) if scores.rate < 0.5 else (1 - high, 1 - low)
    least, span = scores.scale[0], scores.span
    return Interval(least + span * low, least + span * high, "wilson")


def _may_bunch(*systems: ItemScores) -> bool:
    """Rare misses bunch in a few hard units, which a sample tends to lack."""
    rare = all(one.is_proportion and one.rarer_rate < _RARE for one in systems)
    return rare and len(systems[0].clusters) > 1 and not all(one.is_plain for one in systems)


def _unseen_variance(by_item: Array, *systems: ItemScores) -> float:
    """That of more units like the worst one seen. The rarer the misses, the more they count."""
    if not _may_bunch(*systems):
        return 0.0
    rate = max(one.rarer_rate for one in systems)
    return unseen_units_variance(systems[0].clusters.contributions(by_item), rate)


def unseen_units_variance(contributions: Array, rarer_rate: float) -> float:
    return _UNSEEN_UNITS * max(1 - rarer_rate / _RARE, 0) * float(np.max(contributions**2))


def paired_test(a: ItemScores, b: ItemScores, uncertainty: Uncertainty, level: float) -> Interval:
    """Of a minus b. Units that were not seen move no end across 0, and so do not change p."""
    difference = a.mean - b.mean
    low, high, method, _, p = uncertainty.test(difference, level, "paired-t")
    if _may_bunch(a, b):
        unseen = _unseen_variance(a.by_item - b.by_item, a, b)
        reach = uncertainty._replace(variance=uncertainty.variance + unseen).reach(1 - level)
        worse = a if a.rarer_rate > b.rarer_rate else b
        if worse.rarer_rate * _effective_size(worse, level) <= _FEW:
            # So few misses cannot show that the two systems make theirs on the same items.
            own = _proportion(worse, level)
            reach = max(reach, worse.mean - own.low, own.high - worse.mean)
        low = difference - reach if low <= 0 else low
        high = difference + reach if high >= 0 else high
    most = a.span if a.is_proportion and b.is_proportion else math.inf
    return Interval(max(low, -most), min(high, most), method, p_value=p)


def of_pair(a: ItemScores, b: ItemScores) -> Uncertainty:
    """Of a minus b. Raises `Undefined` where nothing shows it."""
    _check_seeds_vary(a, b)
    differences, clusters = a.by_item - b.by_item, a.clusters
    limits = min(a.limits[0], b.limits[0]), max(a.limits[1], b.limits[1])
    limits = a.scale if a.is_proportion and b.is_proportion else limits
    seeds = of_difference(a.by_seed, b.by_seed, (a.seed_variance, b.seed_variance))
    found = _uncertainty(differences, clusters, seeds, limits)
    if found.units < 2:
        return found
    differing = differences[np.abs(differences) > TOLERANCE * max(map(abs, limits))]
    is_binary = a.is_proportion and b.is_proportion
    if found.variance and not is_binary and 2 * len(differing) > len(differences):
        return found
    if len(differing):
        step = math.sqrt(differing @ differing / len(differing)) / len(differences)
    elif not (step := (limits[1] - limits[0]) / len(differences)):
        raise Undefined("the scores do not vary, so nothing shows how far new ones could")
    return found._replace(variance=least_variance(found.variance, step))


def least_variance(variance: float, step: float) -> float:
    """Of a paired difference, which one more differing item would move by `step`."""
    return max(variance, _KEPT_VARIANCE * variance + _UNSEEN_ITEMS * step**2)


def is_too_skewed(scores: ItemScores) -> bool:
    """For a t interval, by Cochran's (1977) rule that it needs 25 times the squared skewness."""
    if scores.is_proportion or len(scores.clusters) < 2:
        return False
    parts = scores.clusters.contributions(scores.by_item)
    if not scores.uncertainty.variance:
        return False
    return bool(_COCHRAN * np.sum((parts / np.linalg.norm(parts)) ** 3) ** 2 > 1)

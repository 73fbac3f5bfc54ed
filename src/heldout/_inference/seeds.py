"""What training seeds add to the uncertainty that comes from the test items.

A mean over seeds and items varies with the items, with the seeds, and with their interaction. The
variance between items and that between seeds each hold the interaction, so it is taken off once.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from heldout._inference.point_estimate import Interval, StudentT
from heldout._util.types import Array

# Two methods' seeds count as paired if they correlate at this one-sided p-value. It is small
# because a chance correlation makes the paired variance too low.
_PAIRED_P = 0.01
_LEAST_P = 1e-30


@dataclass(frozen=True, eq=False)
class BySeed:
    """One method's value under each of its seeds."""

    labels: tuple[str, ...]
    values: Array
    # Seeds by whatever `variance` takes, such as the items' scores or the rows' influence values.
    lines: Array
    # The variance that the choice of test items gives the mean of one such line.
    variance: Callable[[Array], float]

    def minus(self, other: "BySeed") -> "BySeed":
        return BySeed(
            self.labels, self.values - other.values, self.lines - other.lines, self.variance
        )


class SeedVariance(NamedTuple):
    """The variance of a mean over seeds on fixed items, and the part that is interaction."""

    between: float = 0.0
    interaction: float = 0.0
    df: float = math.inf

    @property
    def own(self) -> float:
        """What would remain with endless items."""
        return max(self.between - self.interaction, 0)

    def reach_squared(self, alpha: float, unit_df: float) -> float:
        """What to add to the square of the half-width that allows for the items alone.

        Each variance keeps its own t quantile, as in Banerjee's (1961) interval. One pooled number
        of degrees of freedom would reject too often when two or three seeds agree by chance.
        """
        seeds, units = _quantile(alpha, self.df), _quantile(alpha, unit_df)
        return seeds * max(seeds * self.between - units * self.interaction, 0)


class Uncertainty(NamedTuple):
    """Of a mean or a difference: its variance over the independent units, and over the seeds."""

    variance: float
    df: float
    units: int
    seeds: SeedVariance = SeedVariance()

    def reach(self, alpha: float) -> float:
        """The half-width of the interval whose level is 1 - alpha."""
        own = _quantile(alpha, self.df) ** 2 * self.variance
        return math.sqrt(own + self.seeds.reach_squared(alpha, self.df))

    def is_limited_by_seeds(self, level: float) -> bool:
        """Whether the seeds account for more of the interval than the items do."""
        return 2 * self.seeds.reach_squared(1 - level, self.df) > self.reach(1 - level) ** 2

    def test(self, centre: float, level: float, method: str) -> Interval:
        """The p-value is the alpha at which the interval just reaches 0."""
        if not self.seeds.between:
            return StudentT(centre, math.sqrt(self.variance), self.df).test(level, method)
        half = self.reach(alpha := 1 - level)

        def excess(log_p: float) -> float:
            return self.reach(math.exp(log_p)) - abs(centre)

        ends = math.log(_LEAST_P) if half < abs(centre) else 0.0, math.log(alpha)
        crosses = excess(ends[0]) * excess(ends[1]) < 0
        p = math.exp(optimize.brentq(excess, *ends) if crosses else ends[half == abs(centre)])
        return Interval(centre - half, centre + half, method, p_value=p)


def _quantile(alpha: float, df: float) -> float:
    """From the tail, so that a tiny alpha keeps its digits. At 1, SciPy may miss 0 either way."""
    tail = alpha / 2
    return abs(float(special.ndtri(tail) if math.isinf(df) else special.stdtrit(df, tail)))


def seed_variance(method: BySeed) -> SeedVariance:
    if (count := len(method.values)) < 2 or not (method.lines != method.lines[0]).any():
        return SeedVariance()
    mean = method.lines.mean(axis=0)
    interaction = sum(method.variance(line - mean) for line in method.lines) / (count - 1)
    return SeedVariance(float(method.values.var(ddof=1)) / count, interaction / count, count - 1)


def are_paired(a: BySeed, b: BySeed) -> bool:
    """A seed of the same name may mean the same start and order of batches, or nothing at all."""
    count = len(a.labels)
    if a.labels != b.labels or not (np.ptp(a.values) and np.ptp(b.values)):
        return False
    if np.array_equal(a.lines, b.lines):
        return True
    if count < 3:
        return False
    # Under independence, (1 + r) / 2 follows a beta distribution.
    r, shape = np.corrcoef(a.values, b.values)[0, 1], count / 2 - 1
    return bool(special.betainc(shape, shape, max(1 - r, 0) / 2) < _PAIRED_P)


def of_difference(a: BySeed, b: BySeed, own: Sequence[SeedVariance]) -> SeedVariance:
    """`own` are the two methods' `seed_variance`s."""
    if are_paired(a, b):
        return seed_variance(a.minus(b))
    interaction = sum(one.interaction for one in own)
    if not (own := [one for one in own if one.between]):
        return SeedVariance()
    between = sum(one.between for one in own)
    # Welch's (1947) degrees of freedom, which are less biased than Satterthwaite's for few seeds.
    df = 1 / sum((one.between / between) ** 2 / (one.df + 2) for one in own) - 2
    return SeedVariance(between, interaction, min(df, sum(one.df for one in own)))

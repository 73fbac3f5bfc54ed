"""Intervals for a share."""

import math

from scipy import special

from heldout._core.arguments import open_share
from heldout._core.errors import InputError
from heldout.stats._results import Estimate


def critical_value(level: float, df: float = math.inf) -> float:
    """The two-sided quantile of Student's t, or of the normal distribution."""
    tail = (1 + level) / 2
    return float(special.ndtri(tail) if math.isinf(df) else special.stdtrit(df, tail))


def wilson_bounds(share: float, size: float, z: float) -> tuple[float, float]:
    pull = z * z / size
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * max(share * (1 - share), 0) + pull * pull / 4) / (1 + pull)
    return (0.0 if share <= 0 else centre - half), (1.0 if share >= 1 else centre + half)


def wilson(successes: float, size: float, *, level: float = 0.95) -> Estimate:
    """Score interval for `successes` out of `size` (Wilson 1927). It keeps a width at 0 and 1."""
    level = open_share(level, "the level", example=0.95)
    if not (0 <= successes <= size and 0 < size < math.inf):
        raise InputError(f"{successes} successes out of {size} is no share. Check their order.")
    share = successes / size
    return Estimate(share, *wilson_bounds(share, size, critical_value(level)), level, "wilson")

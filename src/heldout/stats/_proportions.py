"""Intervals for a share."""

import math
from numbers import Real

from scipy import special

from heldout._util.errors import InputError
from heldout.stats._inputs import as_level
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


def _share(successes: float, size: float) -> float:
    if not isinstance(successes, Real) or not isinstance(size, Real):
        raise InputError("a share needs two numbers: how many successes, out of how many.")
    if not (0 <= successes <= size and 0 < size < math.inf):
        raise InputError(f"{successes} successes out of {size} is no share. Check their order.")
    return float(successes) / float(size)


def wilson(successes: float, size: float, *, level: float = 0.95) -> Estimate:
    """Score interval for `successes` out of `size` (Wilson 1927). It keeps a width at 0 and 1."""
    level, share = as_level(level), _share(successes, size)
    bounds = wilson_bounds(share, float(size), critical_value(level))
    return Estimate(share, *bounds, level, "wilson")


def clopper_pearson(successes: float, size: float, *, level: float = 0.95) -> Estimate:
    """Exact interval for `successes` out of `size`: it never covers less often than `level`."""
    level, share = as_level(level), _share(successes, size)
    hits, misses, tail = float(successes), float(size - successes), (1 - level) / 2
    low = float(special.betaincinv(hits, misses + 1, tail)) if hits else 0.0
    high = float(special.betainccinv(hits + 1, misses, tail)) if misses else 1.0
    return Estimate(share, low, high, level, "clopper-pearson")

"""Confidence intervals for a proportion."""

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


def wilson_bounds(proportion: float, size: float, z: float) -> tuple[float, float]:
    shrinkage = z * z / size
    centre = (proportion + shrinkage / 2) / (1 + shrinkage)
    half = math.sqrt(
        shrinkage * max(proportion * (1 - proportion), 0) + shrinkage * shrinkage / 4
    ) / (1 + shrinkage)
    return (0.0 if proportion <= 0 else centre - half), (1.0 if proportion >= 1 else centre + half)


def _proportion(successes: float, size: float) -> float:
    if not isinstance(successes, Real) or not isinstance(size, Real):
        raise InputError("a proportion needs two numbers: how many successes, out of how many.")
    if not (0 <= successes <= size and 0 < size < math.inf):
        raise InputError(
            f"{successes} successes out of {size} is not a proportion. Check their order."
        )
    return float(successes) / float(size)


def wilson(successes: float, size: float, *, level: float = 0.95) -> Estimate:
    """Score interval for `successes` out of `size` (Wilson 1927). It keeps a width at 0 and 1."""
    level, proportion = as_level(level), _proportion(successes, size)
    bounds = wilson_bounds(proportion, float(size), critical_value(level))
    return Estimate(proportion, *bounds, level, "wilson")


def clopper_pearson(successes: float, size: float, *, level: float = 0.95) -> Estimate:
    """Exact interval for `successes` out of `size`: it never covers less often than `level`."""
    level, proportion = as_level(level), _proportion(successes, size)
    hits, misses, tail = float(successes), float(size - successes), (1 - level) / 2
    low = float(special.betaincinv(hits, misses + 1, tail)) if hits else 0.0
    high = float(special.betainccinv(hits + 1, misses, tail)) if misses else 1.0
    return Estimate(proportion, low, high, level, "clopper-pearson")

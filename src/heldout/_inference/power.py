"""How many independent units a paired test needs."""

import bisect
import math
from numbers import Real

from scipy import special

from heldout._inference.seeds import SeedVariance, Uncertainty
from heldout._util.arguments import check_proportion
from heldout._util.errors import InputError
from heldout.stats import Comparison, Estimate
from heldout.stats._proportions import critical_value

_MAX_UNITS = 10**15
# Beyond this noncentrality the power is 1, and SciPy's noncentral t may give NaN.
_CERTAIN = 1e3


def from_interval(
    found: Comparison | Estimate, units: int, df: float, seeds: SeedVariance
) -> Uncertainty | None:
    """The units' variance that an interval implies, with all but the seeds that widened it."""
    if found.low is None or found.high is None:
        return None
    squared = ((found.high - found.low) / 2) ** 2 - seeds.reach_squared(1 - found.level, df)
    return Uncertainty(max(squared, 0) / critical_value(found.level, df) ** 2, df, units, seeds)


def power_at(now: Uncertainty, units: int, difference: float, level: float) -> float:
    """With as many seeds as now, and new units that are like those seen."""
    ratio, seeds = now.units / units, now.seeds
    variance, df = now.variance * ratio, max(now.df * (units - 1) / (now.units - 1), 1)
    total = variance + seeds.own
    if seeds.between:
        between = seeds.own + seeds.interaction * ratio
        seeds = seeds._replace(between=between, interaction=seeds.interaction * ratio)
    reach = Uncertainty(variance, df, units, seeds).reach(1 - level) / math.sqrt(total)
    # The half-width varies as a t whose quantile it is.
    if seeds.between:
        df = (
            float(special.stdtridf((1 + level) / 2, reach)) if reach > critical_value(level) else df
        )
    shift = abs(difference) / math.sqrt(total)
    missed = float(special.nctdtr(df, shift, reach)) if shift < _CERTAIN else 0.0
    return 1.0 if math.isnan(missed) else 1 - missed


def units_for(now: Uncertainty, difference: float, power: float, level: float) -> int | None:
    """None if no number of units is enough, because the seeds vary too much."""
    sizes = range(2, _MAX_UNITS)
    if power_at(now, sizes[-1], difference, level) < power:
        return None
    return sizes[bisect.bisect(sizes, power, key=lambda n: power_at(now, n, difference, level))]


def needed(
    comparison: Comparison, now: Uncertainty | None, difference: object, power: object
) -> int:
    """`units_for` with a user's arguments. A difference of None is the one that was seen."""
    power, level = check_proportion(power, "power", example=0.8), comparison.level
    pair = f"{comparison.a} and {comparison.b}"
    if now is None or now.units < 2 or not now.variance:
        why = comparison.reason or "nothing shows how their difference varies from unit to unit"
        raise InputError(f"no sample size can be given for {pair}, because {why}.")
    difference = comparison.difference if difference is None else difference
    if isinstance(difference, bool) or not isinstance(difference, Real):
        raise InputError(f"difference must be a number, such as 0.01, not {difference!r}.")
    if not 0 < abs(size := float(difference)) < math.inf:
        raise InputError(
            f"no test can show a difference of {size:g}. Give the least that would matter, as in "
            "difference=0.01."
        )
    if power <= 1 - level:
        raise InputError(f"power must be above the test's own {1 - level:.3g}, such as 0.8.")
    if (units := units_for(now, size, power, level)) is not None:
        return units
    if not now.seeds.own:
        raise InputError(f"a difference of {size:g} is too small for any number of units to show.")
    raise InputError(
        f"the seeds of {pair} vary so much that no number of test items would show a difference of "
        f"{abs(size):g} with a power of {power:g}. Train more seeds."
    )

"""The test of a gap between subgroups, from each one's own confidence interval.

Two intervals reach towards each other, and the reaches add in squares (Zou and Donner's MOVER). So
the test holds in any metric, and wherever the intervals do: a small subgroup without a mistake has
no variance, but it has a wide interval. Bonferroni's correction allows for all the pairs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from heldout._inference.design import Design
from heldout._inference.point_estimate import StudentT
from heldout._inference.values import influence_of
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats import Comparison, Estimate
from heldout.stats._proportions import critical_value

METHOD = "mover-bonferroni"
# A smaller subgroup could show next to nothing, and would only add to the pairs.
MIN_ROWS = 10
# Not the run's own, since a p-value must not depend on the level.
_USUAL_ERROR = 0.05
# The bootstrap has too few draws for more.
_MAX_BOOTSTRAP_LEVEL = 0.99
# A positive correlation narrows the interval, so it counts only where many units show it.
_MANY_UNITS, _MAX_CORRELATION = 30, 0.7


@dataclass(frozen=True, eq=False)
class Side:
    """One subgroup in the test. Its estimate has an interval at `level_for` all of them."""

    name: str
    estimate: Estimate
    df: float
    # What each group or block of time adds to its error, scaled to length 1.
    by_unit: Array | None = None


def level_for(subgroups: int, measure: Measure) -> float:
    """Where the test decides, so that skewed intervals need not be extrapolated."""
    level = 1 - _USUAL_ERROR / max(math.comb(subgroups, 2), 1)
    return level if measure.influence else min(level, _MAX_BOOTSTRAP_LEVEL)


def errors_by_unit(measure: Measure, sample: Sample, part: Design, whole: Design) -> Array | None:
    """Subgroups that share groups or periods err together, or against each other."""
    if not whole.clustered or measure.influence is None:
        return None
    unit = np.zeros(len(whole.rows), dtype=np.intp)
    unit[whole.row] = whole.unit
    influence = part.weight * influence_of(measure, sample, part)
    totals = np.bincount(unit[part.row], influence, int(whole.unit.max()) + 1)
    length = float(np.linalg.norm(totals))
    return totals / length if length and np.count_nonzero(totals) > 1 else None


def clearest_gap(sides: Sequence[Side], metric: str, level: float) -> Comparison:
    """The pair with the strongest evidence, with the higher value first."""
    if len(sides) < 2:
        why = f"fewer than two subgroups have {MIN_ROWS} rows and a confidence interval"
        return Comparison(None, None, None, None, "none", level, metric=metric, reason=why)
    pairs = list(combinations(sorted(sides, key=lambda side: -(side.estimate.value or 0)), 2))
    tests = {pair: _difference(*pair, towards=True) for pair in pairs}
    p_values = {pair: test.test(level, METHOD).p_value or 0.0 for pair, test in tests.items()}
    a, b = best = min(pairs, key=p_values.__getitem__)
    each = 1 - (1 - level) / len(pairs)
    low = tests[best].bounds(each, METHOD).low
    high = _difference(a, b, towards=False).bounds(each, METHOD).high
    p = min(p_values[best] * len(pairs), 1.0)
    return Comparison(tests[best].centre, low, high, p, METHOD, level, a.name, b.name, metric)


def _difference(a: Side, b: Side, *, towards: bool) -> StudentT:
    first, second, df = _reach(a, up=not towards), _reach(b, up=towards), min(a.df, b.df)
    reach = math.sqrt(first**2 + second**2 - 2 * _correlation(a, b) * first * second)
    centre = (a.estimate.value or 0) - (b.estimate.value or 0)
    return StudentT(centre, reach / critical_value(a.estimate.level, df), df)


def _reach(side: Side, *, up: bool) -> float:
    own = side.estimate
    return abs(((own.high if up else own.low) or 0) - (own.value or 0))


def _correlation(a: Side, b: Side) -> float:
    if a.by_unit is None or b.by_unit is None:
        return 0.0
    most = _MAX_CORRELATION if min(a.df, b.df) >= _MANY_UNITS else 0.0
    return min(float(a.by_unit @ b.by_unit), most)

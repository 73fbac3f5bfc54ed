"""The chance that a random draw of noise in the training rows adds to an estimate.

A draw moves all of a fold's predictions together, so the test rows cannot show it. Each split has
a draw of its own, and the splits then differ by more than their test rows explain.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from heldout._checks.finding import Finding
from heldout._inference.design import Design
from heldout._inference.diagnostics import UNRELIABLE_INTERVAL
from heldout._inference.values import influence_of
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats import Comparison, Estimate
from heldout.stats._proportions import critical_value

# These methods rest on the spread of the folds' values, which has the draws in it already.
METHODS_WITH_DRAWS = ("fold-t", "corrected-t")
DRAWS_NOTE = (
    "Each split's training rows are corrupted by a random draw of their own. The intervals and "
    "tests allow for the variance between the draws."
)
_SMALLEST_P = 1e-12


@dataclass(frozen=True)
class DrawVariance:
    """The variance that the draws add to an estimate, with its degrees of freedom."""

    variance: float = 0.0
    df: float = math.inf

    @classmethod
    def of(cls, measure: Measure, samples: Sequence[Sample], design: Design) -> "DrawVariance":
        """For one sample's value, or for the first of two minus the second."""
        count = len(design.splits)
        if count < 2:
            return cls()
        if measure.influence is None:
            return cls._of_fold_values(measure, samples, design)
        first, *second = (influence_of(measure, sample, design) for sample in samples)
        influence = first - sum(second)
        shares = design.weight * influence / design.weight.sum()
        between = count * np.var([shares[fold].sum() for fold in design.folds], ddof=1)
        within = design.variance(influence) / design.times_tested
        return cls(max(float(between) - within, 0), count - 1)

    @classmethod
    def _of_fold_values(
        cls, measure: Measure, samples: Sequence[Sample], design: Design
    ) -> "DrawVariance":
        """Without influence values the test rows' part is unknown, and is left in."""
        first, *second = (
            np.array([measure.value_or_nan(sample.take(fold)) for fold in design.folds])
            for sample in samples
        )
        values = first - sum(second)
        count = len(values := values[np.isfinite(values)])
        return cls(float(values.var(ddof=1)) / count, count - 1) if count > 1 else cls()

    def _reach(self, reach: float, level: float) -> float:
        """Each part has the critical value of its own degrees of freedom."""
        return math.hypot(reach, critical_value(level, self.df) * math.sqrt(self.variance))

    def _bounds(
        self, value: float, low: float, high: float, level: float, limits: tuple[float, float]
    ) -> tuple[float, float]:
        low, high = (
            value - self._reach(value - low, level),
            value + self._reach(high - value, level),
        )
        return max(low, limits[0]), min(high, limits[1])

    def widen(self, found: Estimate, measure: Measure) -> Estimate:
        if not self.variance or found.value is None or found.low is None or found.high is None:
            return found
        low, high = self._bounds(found.value, found.low, found.high, found.level, measure.bounds)
        return replace(found, low=low, high=high)

    def widen_test(self, test: Comparison, measure: Measure) -> Comparison:
        difference, level = test.difference, test.level
        if not self.variance or difference is None or test.low is None or test.high is None:
            return test
        span = measure.bounds[1] - measure.bounds[0]
        low, high = self._bounds(difference, test.low, test.high, level, (-span, span))
        towards_zero = difference - test.low if difference > 0 else test.high - difference
        p_value = self._p_value(abs(difference), towards_zero / critical_value(level))
        return replace(test, low=low, high=high, p_value=max(p_value, test.p_value or 0))

    def _p_value(self, distance: float, error: float) -> float:
        """One minus the level at which the widened interval just reaches 0."""

        def overshoot(log_p: float) -> float:
            level = -math.expm1(log_p)
            return self._reach(critical_value(level) * error, level) - distance

        least = math.log(_SMALLEST_P)
        if overshoot(least) <= 0:
            return _SMALLEST_P
        return 1.0 if overshoot(0) >= 0 else math.exp(optimize.brentq(overshoot, least, 0))


def one_draw_finding(measure: Measure) -> Finding:
    message = (
        f"The {measure.name} intervals and tests may be too narrow: with one split the training "
        "rows are corrupted once, so they hold for that draw alone, and another could give another "
        "curve. Use folds, each of which has a draw of its own."
    )
    evidence = {"cause": "one-draw"}
    return Finding(UNRELIABLE_INTERVAL, "warning", message, evidence=evidence, cure="--folds 5")

"""What an interval or a test is computed from, and what it comes to."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from heldout._inference import refit as refitting
from heldout._inference.design import FEW_ROWS, MAX_INFLATION, Design
from heldout._inference.limits import limits_of
from heldout._inference.refit import Disagreement, Refit, RefitValue
from heldout._inference.values import bootstrap_draws, influence_of
from heldout._util.types import Array
from heldout.metrics._constant import EXACT
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats._proportions import critical_value

# The variance inflation is a line in the learner's instability, fitted to coverage in simulations.
_BASE, _CLASSIFIER_BASE, _FEW_ROWS_EXTRA = 1.25, 1.15, 0.2
# Predicted labels flip at the boundary even for a stable learner, so their changes count for less.
_SLOPE, _LABEL_SLOPE = 0.5, 0.25


@dataclass(frozen=True, eq=False)
class ExtraPredictions:
    """The predictions of fits beyond the plan's own. They inform the interval, never the value."""

    design: Design
    sample: Sample
    # Whether they are the plan's first splits with fewer training rows, or a method's own.
    smaller: bool = True


@dataclass(frozen=True, eq=False)
class PointEstimate:
    """One model's value in one metric, with everything that its interval is computed from."""

    measure: Measure
    sample: Sample
    design: Design
    value: float
    level: float
    extra: ExtraPredictions | None = None
    refit: Refit | None = None
    # Said when some folds had no value.
    remark: str | None = None

    @cached_property
    def is_exact(self) -> bool:
        """A constant's AUC is 0.5 on any rows, and its recall 0 or 1."""
        measure = self.measure
        if self.refit is None or not self.refit.constant or measure.custom:
            return False
        return measure.name in EXACT and (measure.of_ranks or not np.ptp(self.sample.prediction))

    @cached_property
    def limits(self) -> tuple[float, float]:
        if self.is_exact:
            return self.value, self.value
        return limits_of(self.measure, self.sample, self.value)

    @property
    def z(self) -> float:
        """Normal for rows; Student's t when the units are groups or blocks."""
        df = self.design.degrees_of_freedom if self.design.clustered else math.inf
        return critical_value(self.level, df)

    @cached_property
    def influence(self) -> Array:
        return influence_of(self.measure, self.sample, self.design)

    @cached_property
    def bootstrap_draws(self) -> Array:
        return bootstrap_draws(self.measure, self.sample, self.design)

    @cached_property
    def _comparable_influence(self) -> Array:
        """Influence values that do not depend on which other rows shared a fold."""
        if not self.measure.by_fold or self.design.pooled:
            return self.influence
        return influence_of(self.measure, self.sample, self.design.as_pooled)

    @cached_property
    def variance_inflation(self) -> float:
        return self.inflation_against(None)

    def inflation_against(self, other: "PointEstimate | None") -> float:
        """The factor on the variance of the value, or of its difference from another's.

        It is less for a stable learner and more for an unstable one, as far as repeats or the
        predictions of training rows show which.
        """
        design = self.design
        if design.fixed or self.measure.influence is None:
            return design.variance_inflation
        if not design.shows_instability:
            factor = _BASE + _SLOPE * self._instability_in_sample(other)
            return min(max(factor, design.variance_inflation), MAX_INFLATION)
        influence = self._comparable_influence - (other._comparable_influence if other else 0)
        if (instability := design.instability(influence)) is None:
            return design.variance_inflation
        base = _BASE if self.sample.classes is None else _CLASSIFIER_BASE
        slope = _LABEL_SLOPE if self.measure.needs == "prediction" else _SLOPE
        factor = min(base + slope * instability, MAX_INFLATION)
        factor += _FEW_ROWS_EXTRA if len(design.rows) < FEW_ROWS else 0
        return max(factor, design.variance_inflation) if design.clustered else factor

    def _instability_in_sample(self, other: "PointEstimate | None") -> float:
        design, share = self.design, self._disagreement.share
        if other is not None and (share or other._disagreement.share):
            both = self, other
            changing = sum(one._disagreement.share * design.variance(one.influence) for one in both)
            variance = design.variance(self.influence - other.influence)
            share = changing / variance if variance else 0.0
        return share * design.training_ratio

    @cached_property
    def degrees_of_freedom(self) -> float:
        """The variance of a rank metric is known no better than its rarest class shows it."""
        design, sample = self.design, self.sample
        if not self.measure.of_ranks or sample.classes is None:
            return design.degrees_of_freedom
        rarest = sample.truth == sample.rarest_class
        return min(design.degrees_of_freedom, max(design.size(rarest) - 1, 1))

    @cached_property
    def refit_values(self) -> list[RefitValue]:
        if self.refit is None or self.refit.constant:
            return []
        error = math.sqrt(self.design.variance(self.influence)) if self.measure.influence else 0.0
        return refitting.refit_values(
            self.measure, self.design, self.refit, error, {self.sample: self.value}
        )

    @cached_property
    def _disagreement(self) -> Disagreement:
        return refitting.disagreement(self.measure, self.refit) if self.refit else Disagreement()

    @property
    def variance_between_fits(self) -> float:
        """A model that was not refitted could be like any of the folds'."""
        seen = self.refit and self.refit.in_sample
        return self._disagreement.variance if seen and seen.final is None else 0.0

    @cached_property
    def unseen_variance(self) -> float:
        seen = self.refit and self.refit.in_sample
        samples = [self.sample, *([seen.final or seen.folds] if seen else [])]
        variance = refitting.unseen_variance(self.measure, samples, self.design.size())
        return self.design.variance_inflation * variance

    @cached_property
    def chance_value(self) -> float:
        """The value that the same outputs would have, were they shuffled among the rows."""
        sample = self.sample
        shuffled = sample.outputs.take(np.random.default_rng(0).permutation(len(sample)))
        return self.measure.value(replace(sample, outputs=shuffled))


class Interval(NamedTuple):
    """A confidence interval, with the method that made it."""

    low: float
    high: float
    method: str
    remark: str | None = None
    # Two-sided, for the interval of a difference.
    p_value: float | None = None


class StudentT(NamedTuple):
    """An estimate whose error follows Student's t, with this standard error."""

    centre: float
    error: float
    df: float = math.inf

    def bounds(self, level: float, method: str) -> Interval:
        half = critical_value(level, self.df) * self.error
        return Interval(self.centre - half, self.centre + half, method)

    def test(self, level: float, method: str) -> Interval:
        p = float(not self.centre)
        if self.error:
            p = 2 * float(special.stdtr(self.df, -abs(self.centre) / self.error))
        return self.bounds(level, method)._replace(p_value=p)

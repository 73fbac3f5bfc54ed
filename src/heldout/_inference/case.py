"""What an interval or a test is computed from, and what it comes to."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scipy import special

from heldout._core.types import Array
from heldout._inference.design import Design
from heldout._inference.values import influence_of
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats._proportions import critical_value


@dataclass(frozen=True, eq=False)
class Extra:
    """The predictions of fits beyond the plan's own. They inform the interval, never the value."""

    design: Design
    sample: Sample


@dataclass(frozen=True, eq=False)
class Case:
    """One model in one metric."""

    measure: Measure
    sample: Sample
    design: Design
    value: float
    level: float
    extra: Extra | None = None

    @property
    def z(self) -> float:
        """Normal for rows; Student's t when the units are groups or blocks."""
        df = self.design.degrees_of_freedom if self.design.clustered else math.inf
        return critical_value(self.level, df)

    @cached_property
    def influence(self) -> Array:
        return influence_of(self.measure, self.sample, self.design)


class Bounds(NamedTuple):
    low: float
    high: float
    method: str
    remark: str | None = None


class Test(NamedTuple):
    """The interval of a difference, and its two-sided p-value."""

    low: float
    high: float
    p_value: float
    method: str


class Spread(NamedTuple):
    """An estimate that errs like Student's t."""

    centre: float
    error: float
    df: float = math.inf

    def bounds(self, level: float, method: str) -> Bounds:
        half = critical_value(level, self.df) * self.error
        return Bounds(self.centre - half, self.centre + half, method)

    def test(self, level: float, method: str) -> Test:
        low, high, *_ = self.bounds(level, method)
        if not self.error:
            return Test(low, high, float(not self.centre), method)
        return Test(
            low, high, 2 * float(special.stdtr(self.df, -abs(self.centre) / self.error)), method
        )

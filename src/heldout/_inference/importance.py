"""How much worse a metric gets when a feature is shuffled, and how well that is known.

A shuffled row is a pair: its own unit, and that of the donor of its new value. Pairs that share a
unit are dependent, so the variance is the dyadic one (Aronow, Samii and Assenova 2015).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._inference.design import Design
from heldout._inference.point_estimate import Interval, StudentT
from heldout._inference.values import influence_of, parts_of, value_of
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined

# A metric without influence values is computed again without each of so many sets of units.
_JACKKNIFE_SETS = 20
_MAX_STRETCH = 0.5
# Fewer rows show too little of a column, and two units make only one pair.
_MIN_ROWS, _MIN_UNITS = 10, 3


@dataclass(frozen=True, eq=False)
class Shuffled:
    """What all the features share: the rows as they are, and who gives to whom."""

    measure: Measure
    design: Design
    plain: Sample
    # By shuffle and observation: the observation whose value it takes.
    donors: Array

    @cached_property
    def _value(self) -> float:
        return value_of(self.measure, self.plain, self.design).value

    def harm(self, samples: Sequence[Sample]) -> float:
        """The mean over a feature's shuffles. Raises `Undefined` if the metric has no value."""
        values = [value_of(self.measure, sample, self.design).value for sample in samples]
        return self.measure.sign * float(np.mean(self._value - np.array(values))) + 0.0

    def interval(self, samples: Sequence[Sample], harm: float, level: float) -> Interval:
        design, df = self.design, self._degrees_of_freedom
        if design.size() < _MIN_ROWS:
            raise Undefined(f"a confidence interval needs {_MIN_ROWS} test rows")
        if design.units < _MIN_UNITS:
            raise Undefined(f"a confidence interval needs {_MIN_UNITS} {design.unit_name}s")
        if self.measure.influence is None:
            ways = [design, *(design.crossed or ())[:1]]
            variance = max(self._jackknife_variance(samples, way) for way in ways)
            df = min(df, _JACKKNIFE_SETS - 1)
        else:
            variance = self._influence_variance(samples)
        found = StudentT(harm, math.sqrt(design.variance_inflation * variance), df).test(level, "t")
        # Like a variance, it tends to come out low together with its standard error. So where it is
        # poorly known, the upper bound reaches further, as it would on the logarithmic scale.
        reach = found.high - harm
        stretch = 1 + _MAX_STRETCH * (reach / harm if harm > reach else 1)
        return found._replace(high=harm + stretch * reach)

    @cached_property
    def _degrees_of_freedom(self) -> float:
        design, sample = self.design, self.plain
        if not self.measure.of_ranks:
            return design.degrees_of_freedom
        rarest = design.size(sample.truth == sample.rarest_class)
        return min(design.degrees_of_freedom, max(rarest - 1, 1))

    @cached_property
    def _influence(self) -> Array:
        return influence_of(self.measure, self.plain, self.design)

    def _influence_variance(self, samples: Sequence[Sample]) -> float:
        design = self.design
        shuffled = np.array([influence_of(self.measure, sample, design) for sample in samples])
        changes = shuffled - self._influence
        variance = design.variance(changes.mean(axis=0)) * self._dyadic_factor(changes)
        if self.measure.needs == "prediction" and self.plain.classes is not None:
            # A weak feature may have changed no label yet. One more row could have.
            variance += (max(np.ptp(shuffled), np.ptp(self._influence)) / design.size()) ** 2
        return max(variance, self._least_variance)

    @cached_property
    def _least_variance(self) -> float:
        """What a model makes of a weak feature depends on its training rows."""
        design = self.design
        return 0.0 if design.fixed else 2 * design.variance(self._influence) / design.size()

    @cached_property
    def _pairs(self) -> tuple[Array, Array, Array]:
        """Each shuffled row's own unit and its donor's, within its repeat, and their pair."""
        design, count = self.design, int(self.design.unit.max()) + 1
        own = np.broadcast_to(design.repeat * count + design.unit, self.donors.shape).ravel()
        other = (design.repeat * count + design.unit[self.donors]).ravel()
        pair = np.minimum(own, other) * count + np.maximum(own, other) % count
        return own, other, np.unique(pair, return_inverse=True)[1]

    def _dyadic_factor(self, changes: Array) -> float:
        """How many times larger the variance is for the rows' being donors too."""
        (own, other, pair), terms = self._pairs, (changes * self.design.weight).ravel()
        between, size = terms * (own != other), int(max(own.max(), other.max())) + 1
        received = np.bincount(own, terms, size)
        both, pairs = received + np.bincount(other, between, size), np.bincount(pair, between)
        alone = float(received @ received)
        return max(float(both @ both - pairs @ pairs) / alone, 1.0) if alone else 1.0

    def _jackknife_variance(self, samples: Sequence[Sample], way: Design) -> float:
        """A set of units is left out as rows and as donors."""
        count = min(_JACKKNIFE_SETS, int(way.unit.max()) + 1)
        sets, everything = way.unit % count, np.arange(len(way.unit))
        parts = [everything[part] for part in parts_of(self.measure, self.design)]
        value, harms = self.measure.value_or_nan, []
        for left_out in range(count):
            differences = [
                value(self.plain.take(kept)) - value(sample.take(kept))
                for sample, donors in zip(samples, self.donors, strict=True)
                for part in parts
                if len(kept := part[(sets[part] != left_out) & (sets[donors[part]] != left_out)])
            ]
            if not (defined := [one for one in differences if not math.isnan(one)]):
                raise Undefined("too few rows have a value in this metric for an interval")
            harms.append(np.mean(defined))
        return (count - 1) * float(np.var(harms))

"""The default confidence interval for a cost that depends on the row."""

import math

import numpy as np

from heldout._inference.point_estimate import Interval, PointEstimate
from heldout._util.types import Array
from heldout.metrics._costs import CostMeasure
from heldout.metrics._sample import Undefined
from heldout.stats._proportions import critical_value


def interval(point: PointEstimate) -> Interval:
    """A t interval, in which each bound allows for one more row that is costly, or that gains.

    Amounts are skewed and mistakes are rare, so a sample often lacks the large ones. But every
    row shows what it would have cost in the other class. Fay and Feuer (1997) likewise add one
    event to the upper bound of a weighted sum of counts.
    """
    assert isinstance(point.measure, CostMeasure)
    costs, sample, design = point.measure.table.by_row, point.sample, point.design
    assert costs is not None
    possible = [
        costs.charged(np.full(len(sample), code), sample.prediction, sample.cost_columns)
        for code in (0, 1)
    ]
    usual = np.median(point.measure.table.losses(sample)[sample.weight > 0])
    share = sample.weight * design.times_tested / sample.total
    up = _one_more(share * (np.maximum(*possible) - usual))
    down = _one_more(share * (usual - np.minimum(*possible)))
    variance = point.variance_inflation * design.variance(point.influence)
    if not (variance or up or down):
        raise Undefined("every row costs the same whatever its class, so nothing gives a scale")
    t = critical_value(point.level, design.degrees_of_freedom)
    below, above = (step + t * math.sqrt(variance + step**2) for step in (down, up))
    return Interval(point.value - below, point.value + above, "t-unseen")


def _one_more(steps: Array) -> float:
    """The size of a step that is drawn in proportion to its size, as large ones make the sum."""
    steps = steps[steps > 0]
    return float(steps @ steps / steps.sum()) if len(steps) else 0.0

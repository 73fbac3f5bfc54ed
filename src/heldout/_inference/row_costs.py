"""Confidence intervals and tests for a cost that depends on the row."""

import math
from dataclasses import replace

import numpy as np

from heldout._inference.point_estimate import Interval, PointEstimate
from heldout._util.types import Array
from heldout.metrics._sample import Undefined
from heldout.stats._proportions import critical_value


def interval(point: PointEstimate) -> Interval:
    """A t interval, in which each bound allows for one more row that is costly, or that gains.

    Amounts are skewed and mistakes are rare, so a sample often lacks the large ones. But every
    row shows what it would have cost in the other class. Fay and Feuer (1997) likewise add one
    event to the upper bound of a weighted sum of counts.
    """
    assert point.measure.loss is not None
    sample, design, possible = point.sample, point.design, _in_either_class(point)
    usual = np.median(point.measure.loss(sample)[sample.weight > 0])
    up, down = _one_more(point, possible - usual), _one_more(point, usual - possible)
    variance = point.variance_inflation * design.variance(point.influence)
    if not (variance or up or down):
        raise Undefined("every row costs the same whatever its class, so nothing gives a scale")
    t = critical_value(point.level, design.degrees_of_freedom)
    below, above = (step + t * math.sqrt(variance + step**2) for step in (down, up))
    return Interval(point.value - below, point.value + above, "t-unseen")


def unseen_variance(a: PointEstimate, b: PointEstimate) -> float:
    """What one more row adds to a paired test, were it to go against the model that leads."""
    if a.measure.family != "row_cost":
        return 0.0
    ahead, behind = sorted((a, b), key=lambda point: point.value)
    theirs = [ahead.design.aligned(costs, behind.design) for costs in _in_either_class(behind)]
    return _one_more(ahead, _in_either_class(ahead) - np.array(theirs)) ** 2


def _in_either_class(point: PointEstimate) -> Array:
    """Classes by rows: what each prediction would have cost."""
    assert point.measure.loss is not None
    truths = (np.full(len(point.sample), code) for code in (0, 1))
    return np.array([point.measure.loss(replace(point.sample, truth=truth)) for truth in truths])


def _one_more(point: PointEstimate, excess: Array) -> float:
    """What one row adds to the mean. It is drawn by its size, since large ones make the sum."""
    sample, design = point.sample, point.design
    steps = np.maximum(excess.max(axis=0), 0) * sample.weight
    steps *= design.times_tested / sample.total
    if design.clustered and (of_rows := design.row_variance(point.influence)):
        # Rows that go together count as fewer, so each stands for more.
        steps *= max(design.variance(point.influence) / of_rows, 1)
    return float(steps @ steps / steps.sum()) if steps.any() else 0.0

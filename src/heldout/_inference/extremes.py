"""The default interval for the largest error, which no bootstrap sample can exceed."""

import math

import numpy as np

from heldout._inference.point_estimate import Interval, PointEstimate

# The tail's shape is judged by this many of the largest errors, or by this part of a small sample.
MAX_TAIL_ROWS, TAIL_SHARE = 20, 0.25


def largest_error(point: PointEstimate) -> Interval | None:
    """Bounds on the largest error among as many new rows. None if the errors show no tail.

    If the logarithms of the errors have an exponential tail, two such maxima differ by a logistic
    variable, whose scale is the mean excess of the largest ones (Hill 1975).
    """
    sample, design = point.sample, point.design
    errors = np.abs(sample.truth - sample.prediction) * (sample.weight > 0)
    # A row that several repeats tested counts once.
    worst = np.zeros(len(design.rows))
    np.maximum.at(worst, design.row, errors)
    ordered = np.sort(worst[worst > 0])
    count = min(MAX_TAIL_ROWS, int(TAIL_SHARE * len(ordered)))
    if count < 2 or not (scale := np.log(ordered[-count:] / ordered[-count - 1]).mean()):
        return None
    # The logistic quantile, as it is for a scale that was estimated from `count` values.
    odds = (1 + point.level) / (1 - point.level)
    factor = math.exp(min(scale * count * (odds ** (1 / count) - 1), 50))
    return Interval(point.value / factor, point.value * factor, "pareto-tail")

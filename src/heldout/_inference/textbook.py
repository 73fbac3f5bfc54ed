"""Classical intervals and tests for one test set of independent rows."""

import math

import numpy as np

from heldout import stats
from heldout._inference import paired
from heldout._inference.case import Bounds, Case, Spread, Test
from heldout._util.types import Array
from heldout.metrics._ranking import placements
from heldout.metrics._sample import Undefined
from heldout.stats._delong import delong_variance


def _hits(case: Case) -> tuple[Array, Array]:
    assert case.measure.shares is not None
    ((hits, among),) = case.measure.shares(case.sample)
    return hits & among, among


def clopper_pearson(case: Case) -> Bounds:
    hits, among = _hits(case)
    found = stats.clopper_pearson(int(hits.sum()), int(among.sum()), level=case.level)
    assert found.low is not None
    assert found.high is not None
    return Bounds(found.low, found.high, found.method)


def mcnemar(a: Case, b: Case) -> Test:
    """McNemar's exact p-value, where both shares count the same independent rows of one model."""
    (first, among), (second, others), design = _hits(a), _hits(b), a.design
    test = paired.default(a, b)
    one_model = design.fixed or len(design.splits) == 1
    if not one_model or design.clustered or design.weighted or (among != others).any():
        return test
    only = int(np.sum(first & ~second)), int(np.sum(second & ~first))
    p = stats.mcnemar_counts(*only, rows=int(among.sum())).p_value
    assert p is not None
    return test._replace(p_value=p, method="mcnemar")


def _placements(case: Case) -> Array:
    return placements(case.sample.truth == case.sample.positive, case.sample.score)


def _delong_error(case: Case, placed: Array) -> float:
    positive = case.sample.truth == case.sample.positive
    if min(positive.sum(), (~positive).sum()) < 2:
        raise Undefined("DeLong's variance needs two rows of each class")
    return math.sqrt(delong_variance(positive, placed))


def delong(case: Case) -> Bounds:
    return Spread(case.value, _delong_error(case, _placements(case))).bounds(case.level, "delong")


def delong_test(a: Case, b: Case) -> Test:
    error = _delong_error(a, _placements(a) - _placements(b))
    return Spread(a.value - b.value, error).test(a.level, "delong")

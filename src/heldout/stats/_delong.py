"""The variance of an AUC, and of a difference of two (DeLong, DeLong and Clarke-Pearson 1988)."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from heldout._util.errors import InputError
from heldout._util.types import Array
from heldout.metrics._ranking import placements
from heldout.stats._inputs import as_level, check_pairing, group_codes, positive_rows, row_scores
from heldout.stats._proportions import critical_value
from heldout.stats._results import PairedTest, SampledEstimate
from heldout.stats._t_tests import studentized

# Placements lie between 0 and 1, so a variance this small is rounding.
_NO_VARIANCE = 1e-28


@dataclass(frozen=True, kw_only=True)
class DeLongTest(PairedTest):
    """DeLong's paired test, with the two AUCs and their covariance."""

    auc_a: float
    auc_b: float
    covariance: float


def delong_variance(positive: Array, placement: Array, group: Array | None = None) -> float:
    """The variance of the AUC with these placements; given a difference of placements, that of
    the difference. With groups it is Obuchowski's (1997), of which DeLong's is a special case.
    """
    centred = placement - placement[positive].mean()
    variance, sums = 0.0, []
    for rows in (positive, ~positive):
        contributions = centred[rows] / np.count_nonzero(rows)
        units = len(contributions)
        if group is not None:
            contributions = np.bincount(group[rows], contributions, int(group.max()) + 1)
            units = int(np.count_nonzero(np.bincount(group[rows])))
        if units < 2:
            unit = "rows" if group is None else "groups with rows"
            raise InputError(f"DeLong's method needs at least 2 {unit} of each class.")
        variance += float(contributions @ contributions) * units / (units - 1)
        sums.append(contributions)
    if group is not None:
        variance += 2 * float(sums[0] @ sums[1]) * len(sums[0]) / (len(sums[0]) - 1)
    return variance if variance > _NO_VARIANCE else 0.0


def _degrees_of_freedom(group: Array | None) -> int | None:
    return None if group is None else int(group.max())


def delong(
    truth: ArrayLike,
    scores: ArrayLike,
    *,
    positive: object = None,
    groups: ArrayLike | None = None,
    level: float = 0.95,
) -> SampledEstimate:
    """The AUC with DeLong's interval, cut off at 0 and 1. A higher score means `positive`.

    With `groups`, they are the independent units, and Student's t replaces the normal.
    """
    level, hits = as_level(level), positive_rows(truth, positive)
    group = group_codes(groups, len(hits))
    placement = placements(hits, row_scores(scores, "scores", len(hits)))
    check_pairing(truth=truth, scores=scores, groups=groups)
    auc, variance = float(placement[hits].mean()), delong_variance(hits, placement, group)
    half = critical_value(level, _degrees_of_freedom(group) or math.inf) * math.sqrt(variance)
    reason = None if variance else "DeLong's variance is 0 here, so the interval is too narrow"
    low, high = max(auc - half, 0.0), min(auc + half, 1.0)
    return SampledEstimate(auc, low, high, level, "delong", reason, variance=variance)


def delong_test(
    truth: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    *,
    positive: object = None,
    groups: ArrayLike | None = None,
    level: float = 0.95,
) -> DeLongTest:
    """DeLong's test of the AUC of scores `a` minus that of scores `b`, on the same rows."""
    level, hits = as_level(level), positive_rows(truth, positive)
    group = group_codes(groups, len(hits))
    first = placements(hits, row_scores(a, "a", len(hits)))
    second = placements(hits, row_scores(b, "b", len(hits)))
    check_pairing(truth=truth, a=a, b=b, groups=groups)
    of_a, of_b, variance = (
        delong_variance(hits, p, group) for p in (first, second, first - second)
    )
    auc_a, auc_b = float(first[hits].mean()), float(second[hits].mean())
    df = _degrees_of_freedom(group)
    test = replace(
        studentized(auc_a - auc_b, math.sqrt(variance), df, "delong", level), metric="auc"
    )
    return DeLongTest(
        **vars(test), auc_a=auc_a, auc_b=auc_b, covariance=(of_a + of_b - variance) / 2
    )

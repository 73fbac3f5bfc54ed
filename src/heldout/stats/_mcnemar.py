"""Whether two classifiers are right equally often on the same rows (McNemar 1947)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from heldout._data.classes import Classes, distinct_labels
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError, listing, warn
from heldout._util.types import Array
from heldout.stats._inputs import as_level, check_pairing, complete_column
from heldout.stats._proportions import critical_value
from heldout.stats._results import PairedTest


@dataclass(frozen=True, kw_only=True)
class McNemarTest(PairedTest):
    """The difference is in accuracy. The exact test's statistic is the smaller of the counts."""

    only_a_right: int
    only_b_right: int

    def _details(self) -> list[str]:
        counts = f"only a is right on {self.only_a_right:,}, only b on {self.only_b_right:,}"
        return [counts, *(super()._details() if self.df else [])]


def mcnemar(
    truth: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    *,
    exact: bool = True,
    continuity: bool = True,
    level: float = 0.95,
) -> McNemarTest:
    """McNemar's test of the predicted labels `a` and `b`, with any number of classes.

    `exact=False` takes the chi-square form, to which alone `continuity` applies.
    """
    values, codes = distinct_labels(complete_column(truth, "truth"))
    classes = Classes(values)
    first, second = _right(a, "a", classes, codes), _right(b, "b", classes, codes)
    check_pairing(truth=truth, a=a, b=b)
    counts = int(np.count_nonzero(first & ~second)), int(np.count_nonzero(second & ~first))
    return mcnemar_counts(*counts, rows=len(codes), exact=exact, continuity=continuity, level=level)


def _right(predictions: ArrayLike, name: str, classes: Classes, truth: Array) -> Array:
    labels = complete_column(predictions, name, len(truth))
    codes = classes.codes(labels)
    unknown = labels[codes < 0]
    are_scores = labels.dtype.kind == "f" and bool(np.any(unknown != np.floor(unknown)))
    if are_scores or (len(unknown) == len(labels) and len(classes) > 1):
        raise InputError(
            f"{name} holds {str(unknown[0])!r}, where truth holds {listing(classes.names)}. "
            "Pass predicted labels, spelled as in truth."
        )
    if len(unknown) and len(classes) > 1:
        warn(f"{name} holds {str(unknown[0])!r}, which truth never does. Such rows count as wrong.")
    return np.asarray(codes == truth)


def mcnemar_counts(
    only_a_right: int,
    only_b_right: int,
    *,
    rows: int | None = None,
    exact: bool = True,
    continuity: bool = True,
    level: float = 0.95,
) -> McNemarTest:
    """McNemar's test from the two counts. The difference and its interval need all the `rows`."""
    wins = whole_number(only_a_right, "only_a_right", least=0)
    losses = whole_number(only_b_right, "only_b_right", least=0)
    level = as_level(level)
    statistic, p, method = exact_test(wins, losses) if exact else _chi2(wins, losses, continuity)
    difference = low = high = None
    if rows is not None:
        rows = whole_number(rows, "rows", least=max(wins + losses, 1))
        difference, low, high = (wins - losses) / rows, *_bounds(wins, losses, rows, level)
    return McNemarTest(
        *(difference, low, high, p, method, level),
        metric="accuracy",
        reason=None if rows else "the difference needs rows=",
        statistic=statistic,
        df=None if exact else 1,
        only_a_right=wins,
        only_b_right=losses,
    )


def exact_test(wins: int, losses: int) -> tuple[float, float, str]:
    fewer, more = sorted((wins, losses))
    # Unless the counts differ by 2 or more, the two binomial tails hold every outcome.
    p = 2 * float(special.betainc(more, fewer + 1, 0.5)) if more - fewer > 1 else 1.0
    return float(fewer), p, "mcnemar-exact"


def _chi2(wins: int, losses: int, continuity: bool) -> tuple[float, float, str]:
    # The correction moves the gap towards 0, and never past it.
    gap = max(abs(wins - losses) - bool(continuity), 0)
    statistic = gap**2 / (wins + losses) if gap else 0.0
    method = "mcnemar-chi2-corrected" if continuity else "mcnemar-chi2"
    return statistic, float(special.chdtrc(1, statistic)), method


def _bounds(wins: int, losses: int, rows: int, level: float) -> tuple[float, float]:
    """Wald's interval after adding one row to each count (Bonett and Price 2012)."""
    size = rows + 2
    centre = (wins - losses) / size
    half = critical_value(level) * math.sqrt(((wins + losses + 2) / size - centre**2) / size)
    return max(centre - half, -1.0), min(centre + half, 1.0)

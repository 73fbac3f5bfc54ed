"""Tests of two models' scores on the same splits."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from heldout._util.errors import InputError
from heldout._util.types import Array
from heldout.stats._inputs import as_level, check_pairing, paired_differences
from heldout.stats._proportions import critical_value
from heldout.stats._results import PairedTest

_NO_SPREAD = "the difference never varies, so its uncertainty is unknown"


def studentized(
    difference: float, error: float, df: int | None, method: str, level: float
) -> PairedTest:
    """The test of a difference over its standard error: Student's t, or normal without `df`."""
    if difference and not error:
        return PairedTest(
            difference, None, None, None, method, level, reason=_NO_SPREAD, statistic=None, df=df
        )
    statistic = difference / error if error else 0.0
    tail = special.stdtr(df, -abs(statistic)) if df else special.ndtr(-abs(statistic))
    half = critical_value(level, df or math.inf) * error
    found = (difference, difference - half, difference + half, 2 * float(tail))
    return PairedTest(*found, method, level, statistic=statistic, df=df, standard_error=error)


def _mean_test(a: ArrayLike, b: ArrayLike, overlap: float, method: str, level: float) -> PairedTest:
    differences, noise = paired_differences(a, b)
    count = len(differences)
    if count < 2:
        raise InputError("a t test needs at least 2 pairs of scores, but there is 1.")
    constant = np.max(differences - noise) <= np.min(differences + noise)
    error = 0.0 if constant else float(differences.std(ddof=1)) * math.sqrt(1 / count + overlap)
    return studentized(float(differences.mean()), error, count - 1, method, as_level(level))


def paired_t(a: ArrayLike, b: ArrayLike, *, level: float = 0.95) -> PairedTest:
    """Student's paired t, for independent pairs such as two fixed models' losses on test rows.

    Folds share training rows, so on folds its type I error is too high: use `corrected_t`.
    """
    return _mean_test(a, b, 0.0, "paired-t", level)


def corrected_t(
    a: ArrayLike, b: ArrayLike, *, n_train: float, n_test: float, level: float = 0.95
) -> PairedTest:
    """The corrected resampled t (Nadeau and Bengio 2003), on one score a split of each model.

    `n_train` and `n_test` are the rows of one split. Only their ratio counts: k - 1 to 1 for
    k folds, however often they are repeated.
    """
    for name, size in (("n_train", n_train), ("n_test", n_test)):
        if not isinstance(size, Real) or not 0 < float(size) < math.inf:
            raise InputError(f"{name} must be a number of rows above 0, not {size!r}.")
    return _mean_test(a, b, float(n_test / n_train), "corrected-t", level)


def _in_order(scores: Any, name: str) -> Array:
    table = np.asarray(scores, dtype=None if hasattr(scores, "shape") else object)
    if table.shape not in ((5, 2), (10,)):
        raise InputError(
            f"{name} has shape {table.shape}, but 5x2cv needs 5 repeats by 2 folds: "
            "shape (5, 2), or 10 scores with each repeat's two together."
        )
    return table.ravel()


def _five_by_two(a: ArrayLike, b: ArrayLike) -> tuple[Array, float]:
    """The ten differences, and the mean of their variance within each repeat."""
    differences, noise = paired_differences(_in_order(a, "a"), _in_order(b, "b"))
    check_pairing(a=a, b=b)
    gaps = differences[::2] - differences[1::2]
    gaps[np.abs(gaps) <= noise[::2] + noise[1::2]] = 0
    return differences, float(np.mean(gaps**2) / 2)


def five_by_two_t(a: ArrayLike, b: ArrayLike, *, level: float = 0.95) -> PairedTest:
    """The 5x2cv paired t (Dietterich 1998), on scores of 5 repeats by 2 folds.

    It judges the first split's difference alone; the others only give the variance.
    """
    differences, variance = _five_by_two(a, b)
    test = studentized(float(differences[0]), math.sqrt(variance), 5, "5x2cv-t", as_level(level))
    return replace(test, reason=test.reason or "the difference is that of the first split")


def five_by_two_f(a: ArrayLike, b: ArrayLike) -> PairedTest:
    """The combined 5x2cv F (Alpaydin 1999), which uses all ten differences. It has no interval."""
    differences, variance = _five_by_two(a, b)
    statistic = p = None
    reason = _NO_SPREAD
    if variance or not differences.any():
        statistic = float(np.mean(differences**2) / variance) if variance else 0.0
        p, reason = float(special.fdtrc(10, 5, statistic)), "this test gives no interval"
    mean = float(differences.mean())
    return PairedTest(
        mean, None, None, p, "5x2cv-f", reason=reason, statistic=statistic, df=(10, 5)
    )

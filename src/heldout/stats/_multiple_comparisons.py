"""Comparing many things at once: Holm's correction, and Demšar's (2006) tests of mean ranks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from heldout._data.columns import as_column, as_numbers
from heldout._data.origin import Origin
from heldout._render.blocks import Block, Paragraph
from heldout._render.result import Result
from heldout._util.errors import InputError
from heldout._util.text import format_number, format_p
from heldout._util.types import Array
from heldout.stats._inputs import ROUNDING
from heldout.stats._wilcoxon import midranks


def holm(p_values: ArrayLike) -> Array:
    """Holm's step-down adjusted p-values, in the order given. A NaN is no test, and stays NaN."""
    p = as_numbers(as_column(p_values, "p_values"), "p_values", Origin())
    if np.any((p < 0) | (p > 1)):
        raise InputError("p-values must be a flat list of numbers between 0 and 1.")
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


@dataclass(frozen=True)
class OmnibusTest(Result):
    """A test that all models rank alike. `statistic` and `p_value` are corrected for tied ranks."""

    df: int | tuple[int, int]
    statistic: float
    p_value: float
    uncorrected_statistic: float
    uncorrected_p_value: float

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(f"statistic {format_number(self.statistic)}, p {format_p(self.p_value)}")]


def ranks_within_rows(scores: Array, *, higher_is_better: bool) -> Array:
    """1 is best. Scores that are equal but for rounding share their mean rank."""
    losses = -scores if higher_is_better else scores
    return np.array([midranks(row, ROUNDING * np.abs(row)) for row in losses])


def friedman_tests(ranks: Array) -> tuple[OmnibusTest, OmnibusTest]:
    """Friedman's chi-square, and Iman and Davenport's F. `ranks` is data sets by models."""
    sets, models = ranks.shape
    centred = ranks - (models + 1) / 2
    # Ranks are halves, so these sums of squares (times the data sets) are exact.
    between = float(np.sum(centred.sum(axis=0) ** 2))
    tied_total = sets * float(np.sum(centred**2))
    untied_total = sets**2 * models * (models**2 - 1) / 12
    df = (models - 1, (models - 1) * (sets - 1))

    def chi_square(total: float) -> tuple[float, float]:
        statistic = sets * df[0] * between / total if between else 0.0
        return statistic, float(special.chdtrc(df[0], statistic))

    def f(total: float) -> tuple[float, float]:
        if between and between == total:
            return math.inf, _chance_of_unanimity(ranks)
        statistic = (sets - 1) * between / (total - between) if between else 0.0
        return statistic, float(special.fdtrc(*df, statistic))

    return (
        OmnibusTest(df[0], *chi_square(tied_total), *chi_square(untied_total)),
        OmnibusTest(df, *f(tied_total), *f(untied_total)),
    )


def _chance_of_unanimity(ranks: Array) -> float:
    """Where all data sets agree, F is infinite and its tail would claim p = 0, even for two."""
    ties = np.unique(ranks[0], return_counts=True)[1]
    log_orders = special.gammaln(ranks.shape[1] + 1) - special.gammaln(ties + 1).sum()
    return math.exp(-(len(ranks) - 1) * log_orders)


def _rank_error(models: int, sets: int) -> float:
    """The standard error of a difference of two mean ranks."""
    return math.sqrt(models * (models + 1) / (6 * sets))


def nemenyi_p(differences: Array, models: int, sets: int) -> Array:
    """The p-value of each difference of mean ranks, allowing for all the pairs."""
    from scipy.stats import studentized_range

    ranges = np.abs(differences) * math.sqrt(2) / _rank_error(models, sets)
    return np.asarray(studentized_range.sf(ranges, models, math.inf)).clip(0, 1)


def nemenyi_difference(models: int, sets: int, level: float) -> float:
    """The least difference of mean ranks that counts, when every pair is compared."""
    from scipy.stats import studentized_range

    quantile = float(studentized_range.ppf(level, models, math.inf)) / math.sqrt(2)
    return quantile * _rank_error(models, sets)


def bonferroni_dunn_difference(models: int, sets: int, level: float) -> float:
    """The same, when one model named in advance is compared with each of the others."""
    return -float(special.ndtri((1 - level) / (2 * (models - 1)))) * _rank_error(models, sets)

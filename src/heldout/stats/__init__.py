"""Confidence intervals and tests. Differences are a minus b, and p-values are two-sided."""

from heldout.stats._bootstrap import bootstrap
from heldout.stats._delong import delong, delong_test
from heldout.stats._mcnemar import mcnemar, mcnemar_counts
from heldout.stats._multiple_comparisons import holm
from heldout.stats._proportions import clopper_pearson, wilson
from heldout.stats._results import Comparison, Estimate
from heldout.stats._t_tests import corrected_t, five_by_two_f, five_by_two_t, paired_t
from heldout.stats._wilcoxon import wilcoxon

__all__ = [
    "Comparison",
    "Estimate",
    "bootstrap",
    "clopper_pearson",
    "corrected_t",
    "delong",
    "delong_test",
    "five_by_two_f",
    "five_by_two_t",
    "holm",
    "mcnemar",
    "mcnemar_counts",
    "paired_t",
    "wilcoxon",
    "wilson",
]

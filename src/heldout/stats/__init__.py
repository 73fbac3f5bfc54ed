"""Intervals and tests on plain numbers."""

from heldout.stats._multiplicity import holm
from heldout.stats._proportions import wilson
from heldout.stats._results import Comparison, Estimate

__all__ = ["Comparison", "Estimate", "holm", "wilson"]

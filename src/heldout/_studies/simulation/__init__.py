"""Measuring the ways of estimating risk on data whose truth is known."""

from heldout._studies.simulation.study import simulate

__all__ = ["simulate"]

"""A test of whether a whole procedure has any skill."""

from heldout._studies.permutation.study import permutation_test

__all__ = ["permutation_test"]

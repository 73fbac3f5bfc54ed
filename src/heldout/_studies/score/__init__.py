"""Judging predictions that were made elsewhere."""

from heldout._studies.score.study import score

__all__ = ["score"]

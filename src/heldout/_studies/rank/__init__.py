"""Models ranked over several data sets."""

from heldout._studies.rank.study import rank

__all__ = ["rank"]

"""A metric reduced to counts, so that a bootstrap redraws the counts and never sorts again."""

from collections.abc import Callable
from dataclasses import dataclass

from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class Tally:
    """Rows that the metric cannot tell apart share a cell.

    A function offers this to `stats.bootstrap` by an attribute `_tally`, which takes the
    function's own arguments and returns a Tally, or None where it has none.
    """

    # Each row's cell, below `cells`.
    cell: Array
    cells: int
    weights: Array | None
    # The metric, given each cell's total weight. NaN where it is undefined.
    value: Callable[[Array], float]

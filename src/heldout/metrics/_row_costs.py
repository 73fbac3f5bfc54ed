"""Costs that depend on the row, because some of them name a column."""

from dataclasses import dataclass

import numpy as np

from heldout._data.rows import CostColumns
from heldout._util.types import Array


@dataclass(frozen=True)
class RowCosts:
    """The costs of two classes, each a number or a column's name.

    Its fields are plain values, and part of the stored format.
    """

    # The code of the positive class.
    positive: int
    fn: float | str
    fp: float | str
    tp: float | str
    tn: float | str

    @property
    def cells(self) -> tuple[float | str, ...]:
        return self.fn, self.fp, self.tp, self.tn

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cost for cost in self.cells if isinstance(cost, str)))

    def _values(self, columns: CostColumns | None) -> list[Array | float]:
        assert columns is not None, "these rows have lost their costs"
        return [columns[cost] if isinstance(cost, str) else cost for cost in self.cells]

    def charged(self, truth: Array, prediction: Array, columns: CostColumns | None) -> Array:
        """What each row costs, with these class codes."""
        fn, fp, tp, tn = self._values(columns)
        flagged = prediction == self.positive
        return np.where(
            truth == self.positive, np.where(flagged, tp, fn), np.where(flagged, fp, tn)
        )

    def stakes(self, columns: CostColumns | None) -> tuple[Array, Array]:
        """What flagging each row saves if it is positive, and what it wastes if it is not."""
        fn, fp, tp, tn = self._values(columns)
        saved, wasted = np.broadcast_arrays(np.subtract(fn, tp), np.subtract(fp, tn))
        return saved, wasted

    def expected_saving(self, probability: Array | float, columns: CostColumns | None) -> Array:
        """Of flagging each row, if it is positive with this probability."""
        saved, wasted = self.stakes(columns)
        return np.asarray(probability * saved - (1 - probability) * wasted)

    def cheapest(self, probability: Array | float, columns: CostColumns | None) -> Array:
        """Each row's class of least expected cost. A tie is positive, as at a threshold."""
        flagged = self.expected_saving(probability, columns) >= 0
        return np.where(flagged, self.positive, 1 - self.positive)

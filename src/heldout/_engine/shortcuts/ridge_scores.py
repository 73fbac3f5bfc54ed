"""The scores of all the penalties at once, and the most that rounding could have moved them."""

import math

import numpy as np

from heldout._data.rows import Rows
from heldout._util.types import Array
from heldout.metrics._losses import MAE, MSE, R2, RMSE
from heldout.metrics._measure import Measure


def is_smooth(measure: Measure) -> bool:
    """A user's own metric may jump at the least change of a prediction."""
    # By module-level functions, which unlike closures are still the same objects in a worker.
    return any((measure.loss or measure.value) is (m.loss or m.value) for m in (MSE, RMSE, MAE, R2))


class PathErrors:
    """The errors of some rows' predictions, with a column for each penalty."""

    def __init__(self, predictions: Array, doubt: Array, rows: Rows) -> None:
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        self._truth, self._share = rows.truth, weights / weights.sum()
        self._errors = predictions - rows.truth[:, None]
        self._mse = self._share @ self._errors**2
        self.rmse = np.sqrt(self._mse)
        # The doubt is a plain root mean square, and heavy rows may hold most of it.
        self._moved = doubt * math.sqrt(len(rows) * self._share.max()) + 1e-14 * self.rmse

    def scores(self, measures: tuple[Measure, ...]) -> tuple[Array, Array]:
        """Penalties by measures, and the first measure's error bounds.

        A score that is not finite has an infinite bound, which leaves it to the estimator.
        """
        scores, bounds = zip(*map(self._score, measures), strict=True)
        known = np.isfinite(scores[0] + bounds[0])
        return np.array(scores).T, np.where(known, bounds[0], np.inf)

    def _score(self, measure: Measure) -> tuple[Array, Array]:
        if measure.name == RMSE.name:
            return self.rmse, self._moved
        share, truth, mse = self._share, self._truth, self._mse
        if measure.name == MAE.name:
            return share @ np.abs(self._errors), self._moved
        squares_moved = self._moved * (2 * self.rmse + self._moved)
        if measure.name == MSE.name:
            return mse, squares_moved
        counted = truth[share > 0]
        if not (len(counted) and np.ptp(counted)):
            return mse * np.nan, squares_moved
        spread = share @ (truth - share @ truth) ** 2
        # The mean that the spread is taken around has its own rounding.
        spread_moved = 1e-14 + (1e-15 * np.abs(counted).max()) ** 2 / spread
        return 1 - mse / spread, (squares_moved + mse * spread_moved) / spread + 1e-15

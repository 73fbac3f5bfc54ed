"""What blocks of time miss of a panel's variance: a series' spells that outlast a block.

The same series recur in the future, so one that is always harder than another adds no variance.
Clustering by series would count that difference, and leave three airports two degrees of freedom.
What does add variance is a series' departure from its own level. Blocks of time hold that while it
is short. Where it lasts, many series show by how much, as one series' few blocks cannot.
"""

import functools

import numpy as np

from heldout._util.types import Array

# Beyond the last, a few blocks cannot tell a spell from a series' own level.
_CORRELATIONS = np.linspace(0, 0.85, 18)
_MIN_BLOCKS = 4


def lasting_variance(sums: Array, weights: Array) -> float:
    """Both are series by blocks: what each cell adds to the estimate's error, and its weight."""
    series, blocks = sums.shape
    if series < 2 or blocks < _MIN_BLOCKS:
        return 0.0
    for axis in (1, 0):
        totals = weights.sum(axis, keepdims=True)
        sums = sums - weights * sums.sum(axis, keepdims=True) / np.where(totals > 0, totals, 1)
    if not (squares := float(np.sum(sums**2))):
        return 0.0
    seen = float(np.sum(sums[:, 1:] * sums[:, :-1])) / squares
    counted = squares * blocks / (blocks - 1) * series / (series - 1)
    return float(counted * (np.interp(seen, *_autoregressions(blocks)) - 1))


@functools.cache
def _autoregressions(blocks: int) -> tuple[Array, Array]:
    """For first-order autoregressions of each strength, once their own mean is taken off.

    The correlation that neighbours then seem to have, and the true variance of the mean over the
    one that independent blocks would suggest.
    """
    lags = np.abs(np.subtract.outer(np.arange(blocks), np.arange(blocks)))
    true, centring = _CORRELATIONS[:, None, None] ** lags, np.eye(blocks) - 1 / blocks
    seen = centring @ true @ centring
    squares, products = (np.trace(seen, lag, axis1=1, axis2=2) for lag in (0, 1))
    return products / squares, true.sum(axis=(1, 2)) / (squares * blocks / (blocks - 1))

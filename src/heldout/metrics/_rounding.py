"""How far the rounding in a file can have moved a row of probabilities from a sum of 1."""

import numpy as np

from heldout._util.types import Array

# Allowed even where the digits show no rounding.
_SUM_TOLERANCE = 0.0201
_MAX_DECIMALS = 6


def decimals_of(probabilities: Array) -> int | None:
    """The fewest decimals that write them all, if those are few."""
    for decimals in range(_MAX_DECIMALS + 1):
        # The first rows rule out most counts at little cost.
        if all(_are_rounded(part, 10.0**-decimals) for part in (probabilities[:50], probabilities)):
            return decimals
    return None


def wrong_sums(probabilities: Array) -> Array:
    """Which rows are further from a sum of 1 than rounding can explain."""
    excess = probabilities.sum(axis=1) - 1
    wrong = np.abs(excess) > _SUM_TOLERANCE
    if not wrong.any():
        return np.asarray(wrong)
    half_step = np.broadcast_to(_steps(probabilities) / 2, probabilities.shape)
    # A 0 may have been rounded down, but not up. Halves are never all rounded down.
    above, below = (half_step * (probabilities > 0)).sum(axis=1), half_step.sum(axis=1)
    return np.asarray(wrong & ((excess > above + 1e-6) | (-excess > below - 1e-6)))


def _steps(probabilities: Array) -> Array | float:
    """The unit of the last digit, of a fixed number of decimals or of two significant digits."""
    if (decimals := decimals_of(probabilities)) == 0:
        return 0.0
    magnitudes = np.floor(np.log10(np.where(probabilities > 0, probabilities, 1)) + 1e-6)
    significant = np.where(probabilities % 1 > 0, 10.0 ** (magnitudes - 1), 0)
    fixed = 0.0 if decimals is None else 10.0**-decimals
    # Three significant digits move a sum by less than the tolerance.
    return np.maximum(significant, fixed) if _are_rounded(probabilities, significant) else fixed


def _are_rounded(values: Array, step: Array | float) -> bool:
    nearest = np.round(values / np.where(step, step, 1)) * np.where(step, step, 1)
    # A float32 holds seven digits.
    return bool(np.all(np.abs(values - nearest) <= 1e-7 * values))

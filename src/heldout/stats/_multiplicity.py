"""Correction for testing several things at once."""

import numpy as np
from numpy.typing import ArrayLike

from heldout._data.columns import as_column, as_numbers
from heldout._data.origin import Origin
from heldout._util.errors import InputError
from heldout._util.types import Array


def holm(p_values: ArrayLike) -> Array:
    """Holm's step-down adjusted p-values, in the order given. A NaN is no test, and stays NaN."""
    p = as_numbers(as_column(p_values, "p_values"), "p_values", Origin())
    if np.any((p < 0) | (p > 1)):
        raise InputError("p-values must be a flat list of numbers between 0 and 1.")
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted

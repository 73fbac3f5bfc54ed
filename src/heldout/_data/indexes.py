"""Rows pair by position. A pandas index that suggests another pairing gets a warning."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from heldout._util.errors import warn


def indexes_of(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """The index of each input that is a pandas Series or frame."""
    return {name: values.index for name, values in inputs.items() if hasattr(values, "iloc")}


def check_index_order(indexes: Mapping[str, Any]) -> tuple[str, ...]:
    """Warn of the inputs whose index has another's labels in a different order.

    They are not aligned by it, since an index can be stale: `pd.Series(model.predict(X))` is
    numbered from 0 whatever the order of X. Returns the warnings, for a result to keep.
    """
    messages: dict[str, str] = {}
    for (first, ours), (second, theirs) in combinations(indexes.items(), 2):
        if {first, second} & messages.keys() or not _conflict(ours, theirs):
            continue
        row = int(np.argmax(ours.to_numpy() != theirs.to_numpy()))
        messages[second] = (
            f"The index of {second} has the labels of the index of {first} in another order: "
            f"row {row} is {theirs[row : row + 1].tolist()[0]!r} in one and "
            f"{ours[row : row + 1].tolist()[0]!r} in the other. Rows are paired by position, so "
            "the result is wrong if the index identifies them. Put both in one order with "
            ".reindex() or .sort_index(). If the positions are right, use .reset_index(drop=True)."
        )
        warn(messages[second])
    return tuple(messages.values())


def _conflict(first: Any, second: Any) -> bool:
    size = len(first)
    if size != len(second) or first.equals(second):
        return False
    numbered = _is_default(first) or _is_default(second)
    # The usual case, a test set beside predictions numbered afresh, is settled without hashing.
    if numbered and first.dtype.kind == second.dtype.kind == "i" and first.max() != second.max():
        return False
    both = first.to_flat_index().append(second.to_flat_index())
    ours, theirs = np.split(both.factorize(use_na_sentinel=False)[0], 2)
    if np.array_equal(np.sort(ours), np.sort(theirs)):
        return not np.array_equal(ours, theirs)
    if numbered or not (first.is_unique and second.is_unique):
        return False
    # Codes are given in order of appearance, so a shared label's code is its row in the first.
    shared = np.flatnonzero(theirs < size)
    # One offset for all is a deliberate lag, as of features behind their target.
    return 2 * len(shared) > size and bool(np.ptp(theirs[shared] - shared))


def _is_default(index: Any) -> bool:
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))

"""Whether a copy of a model gives the same outputs as the model."""

import copy
import warnings
from typing import Any

import numpy as np

from heldout._data.features import count_rows, take_rows
from heldout._util.errors import describe_error
from heldout._util.types import Array

# Enough to meet all but the rarest categories, and quick even for nearest neighbours.
_MAX_ROWS, _MIN_ROWS = 1000, 50
_MAX_CELLS = 2_000_000  # The sample stays in memory with the model.
# Of the outputs' spread. Threads and memory layout change the order of a sum, in float32 too.
_TOLERANCE = 1e-5
_METHODS = {"predict": "predictions", "predict_proba": "scores", "decision_function": "scores"}


class CannotCompare(Exception):
    """The model itself fails on the rows, or answers differently each time."""


def sample_rows(X: Any) -> Any:
    """Rows from all through X."""
    rows, width = count_rows(X), int(np.prod(getattr(X, "shape", ())[1:]))
    size = min(rows, _MAX_ROWS, max(_MAX_CELLS // max(width, 1), _MIN_ROWS))
    return take_rows(X, np.linspace(0, rows - 1, size).astype(np.intp))


def difference(model: Any, twin: Any, X: Any) -> str | None:
    """How the twin's outputs differ on these rows, as the end of a sentence. None if they don't."""
    if X is None:
        raise CannotCompare("no rows are at hand")
    for method, what in _METHODS.items():
        if not hasattr(model, method) or (
            method == "decision_function" and not hasattr(twin, method)
        ):
            continue
        try:
            expected = _ask(model, method, X)
        except Exception as error:
            if method != "predict":
                continue
            raise CannotCompare(f"it fails on the sample rows ({describe_error(error)})") from error
        try:
            found = _ask(twin, method, X)
        except Exception as error:
            return f"fails ({describe_error(error)})"
        exact = method == "predict" and hasattr(model, "classes_")
        if wrong := _count_differences(expected, found, exact):
            if _count_differences(expected, _ask(model, method, X), exact):
                raise CannotCompare("it gives other outputs each time it is asked")
            return f"gives other {what} for {wrong} of {len(expected)} rows"
    return None


def _ask(model: Any, method: str, X: Any) -> Array:
    """Both models get the rows untouched, and the same global random numbers."""
    state = np.random.get_state()
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(getattr(model, method)(copy.deepcopy(X)))
    finally:
        np.random.set_state(state)


def _count_differences(expected: Array, found: Array, exact: bool) -> int:
    if expected.shape != found.shape:
        return len(expected)
    if exact:
        same = expected.astype(object) == found.astype(object)
    else:
        spread = np.std(np.nan_to_num(expected, posinf=0, neginf=0), dtype=np.float64)
        same = np.isclose(found, expected, rtol=1e-12, atol=_TOLERANCE * spread, equal_nan=True)
    return int(np.count_nonzero(~same.reshape(len(same), -1).all(axis=1)))

"""Reading what a training function's model gives. Whatever could be misread is refused."""

from typing import Any

import numpy as np
import pandas as pd

from heldout._data.classes import Classes, label_text
from heldout._util.errors import ModelError
from heldout._util.text import count_of
from heldout._util.types import Array

# Half-precision probabilities have two or three digits, so their sum can miss 1 by this much.
_SUM_TOLERANCE = 0.02
_ROUNDING = 1e-6  # Single-precision probabilities can lie just outside 0 to 1.
IF_REGRESSION = (
    'If the target is a quantity, say so with Data(X, y, task="regression") or --task regression.'
)


def as_array(raw: Any) -> Array:
    """Lists and tensors too, on any device and with or without gradients."""
    if isinstance(raw, list | tuple) and raw and hasattr(raw[0], "detach"):
        return np.array([as_array(row) for row in raw])
    if hasattr(raw, "detach"):
        raw = raw.detach()
        raw = raw.cpu() if hasattr(raw, "cpu") else raw
        # NumPy has no such type.
        raw = raw.float() if "bfloat16" in str(getattr(raw, "dtype", "")) else raw
        raw = raw.numpy() if hasattr(raw, "numpy") else raw
    return np.asarray(raw)


def read_labels(raw: Any, classes: Classes) -> Array:
    """What `predict` gave. Probabilities and a regression's values are common in its place."""
    labels = as_array(raw)
    if labels.ndim == 2 and labels.shape[1] > 1:
        found = f"{labels.shape[1]} columns"
    elif labels.dtype.kind == "f" and (unknown := classes.codes(labels.ravel()) < 0).any():
        found = f"{labels.ravel()[unknown][0]:.4g}, which is not a class"
    else:
        return labels
    raise ModelError(
        f"its model's predict gave {found}. If it gives probabilities, return model.predict "
        f"itself from the training function. {IF_REGRESSION}"
    )


def read_probabilities(raw: Any, seen: Array, classes: Classes) -> Array:
    """One column for each label of the data, in sorted order.

    The columns that come in stand for those, or for the labels that were `seen` in training.
    """
    every = np.unique(classes.for_fitting)
    table = as_array(_in_sorted_order(raw, seen, every))
    if table.dtype.kind not in "biuf" or table.ndim not in (1, 2):
        what = "labels" if table.ndim == 1 else f"{table.dtype} values of shape {table.shape}"
        raise _not_probabilities(what, classes)
    if table.ndim == 1 or table.shape[1] == 1 < len(seen):
        table = _from_one_column(table.ravel(), every, classes)
    table = table.astype(np.float64)
    if table.shape[1] not in (len(seen), len(every)):
        raise _not_probabilities(count_of(table.shape[1], "column"), classes)
    _check_range(table, "a softmax")
    sums = table.sum(axis=1)
    if abs((worst := sums[np.argmax(abs(sums - 1))]) - 1) > _SUM_TOLERANCE:
        raise ModelError(
            f"its model gave a row of probabilities that sum to {worst:.3g}, and not to 1. "
            "If they are logits, apply a softmax across the classes."
        )
    if table.shape[1] == len(every):
        return table
    full = np.zeros((len(table), len(every)))
    full[:, np.searchsorted(every, seen)] = table
    return full


def _in_sorted_order(raw: Any, *label_sets: Array) -> Any:
    """A frame whose columns are named after the labels says for itself which is which."""
    if isinstance(raw, pd.DataFrame):
        columns = {label_text(name): name for name in raw.columns}
        for labels in label_sets:
            if sorted(columns) == sorted(names := [label_text(label) for label in labels]):
                return raw[[columns[name] for name in names]]
    return raw


def _from_one_column(column: Array, every: Array, classes: Classes) -> Array:
    """A sigmoid's output, which by convention is for the second of two labels."""
    if classes.positive is None:
        raise _not_probabilities("one number a row", classes)
    if column.dtype.kind != "f":
        raise _not_probabilities("labels", classes)
    is_numeric = classes.values.dtype.kind in "iuf"
    _check_range(column, "a sigmoid", f" {IF_REGRESSION}" * is_numeric)
    first, second = map(label_text, every)
    if second != classes.names[classes.positive]:
        raise ModelError(
            f"its model gave one probability a row, which could be that of {first!r} (the positive "
            f"class) or of {second!r} (the second label). Give two columns, for {first!r} and "
            f"{second!r} in that order."
        )
    return np.column_stack([1 - column.astype(np.float64), column])


def _check_range(values: Array, fix: str, advice: str = "") -> None:
    if np.isnan(values).any():
        raise ModelError("its model gave a missing value as a probability")
    if values.min() < -_ROUNDING or values.max() > 1 + _ROUNDING:
        raise ModelError(
            f"its model gave values from {values.min():.3g} to {values.max():.3g}, which are not "
            f"probabilities. If they are logits or log-probabilities, apply {fix}.{advice}"
        )


def _not_probabilities(found: str, classes: Classes) -> ModelError:
    numeric = classes.values.dtype.kind in "iuf" and len(classes) > 2
    return ModelError(
        f"its model gave {found}, where one probability for each of the {len(classes)} classes "
        "is needed, in sorted order of the labels. To give labels, return an object with a "
        f"predict method.{f' {IF_REGRESSION}' if numeric else ''}"
    )

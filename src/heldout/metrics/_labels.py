"""The classes of predictions made elsewhere, some of which the truth may lack."""

from collections.abc import Iterable, Sequence

import numpy as np

from heldout._data.classes import CONVENTIONAL_PAIRS, Classes, distinct_labels
from heldout._util.errors import InputError
from heldout._util.types import Array

# How heldout, common habit, mlr3 and tidymodels head the column of a class's probability.
_PREFIXES = ("p_", "prob_", "proba_", "prob.", ".pred_")


def code_of(classes: Classes, label: object) -> int:
    """The class that a label means, in any spelling, or -1."""
    try:
        return classes.find(label, what="the label")
    except InputError:
        return -1


def codes_of(classes: Classes, labels: Array) -> Array:
    distinct, inverse = distinct_labels(labels)
    codes = classes.codes(distinct)
    for i in np.flatnonzero(codes < 0):
        codes[i] = code_of(classes, distinct[i])
    return np.asarray(codes[inverse])


def column_labels(classes: Classes, names: Sequence[str]) -> Sequence[str]:
    """The labels that columns are named after: `cat`, or with a prefix, as in `p_cat`."""
    for prefix in _PREFIXES:
        if all(name.startswith(prefix) and code_of(classes, name) < 0 for name in names):
            return [name.removeprefix(prefix) for name in names]
    return names


def widened(classes: Classes, labels: Iterable[object]) -> Classes:
    new = [_like(classes, label) for label in labels if code_of(classes, label) < 0]
    if not new:
        return classes
    return Classes(distinct_labels(np.array([*classes.values.tolist(), *new], dtype=object))[0])


def _like(classes: Classes, label: object) -> object:
    """A typed label in the type of the others, so that the classes keep their order."""
    if not isinstance(label, str):
        return label
    kind = classes.values.dtype.kind
    if kind == "b" and label.casefold() in ("true", "false", "1", "0"):
        return label.casefold() in ("true", "1")
    return int(label) if kind in "iuf" and label.removeprefix("-").isdecimal() else label


def completed(classes: Classes, positive: object) -> Classes:
    """A lone class with its opposite, so that a confusion matrix never shrinks to one cell."""
    if len(classes) > 1:
        return classes
    if positive is not None and code_of(classes, positive) < 0:
        return widened(classes, [positive])
    name = classes.names[0]
    for pair in CONVENTIONAL_PAIRS:
        if name.casefold() in pair:
            return widened(classes, [pair[1 - pair.index(name.casefold())]])
    return widened(classes, [f"not {name}"])

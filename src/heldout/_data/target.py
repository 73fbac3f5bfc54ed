"""From a column of targets to a task and its truth."""

import numpy as np

from heldout._data.classes import MAX_CLASSES, Classes, distinct_labels
from heldout._data.columns import as_numbers, refuse_first
from heldout._data.origin import Origin
from heldout._util.errors import InputError, suggest
from heldout._util.types import Array

TASKS = ("classification", "regression", "binary", "multiclass")
MAX_WHOLE_NUMBER_CLASSES = 20


def settle_target(
    y: Array, *, task: str | None, positive: object, origin: Origin, position: Array
) -> tuple[Array, Classes | None]:
    """The truth (class codes or numbers) and the classes of a column with no missing value."""
    if task is not None and task not in TASKS:
        raise InputError(f"unknown task {task!r}. {suggest(task, TASKS[:2])}")
    name = origin.column("y")
    if y.dtype.kind in "Mmc":
        raise InputError(f"{name} holds {y.dtype} values. A target is labels or real numbers.")
    if task != "regression":
        values, codes = distinct_labels(y)
        if values.dtype.kind == "f":
            _refuse_infinite(values[codes], origin, position)
        if task is not None or _looks_like_classes(values):
            _check_class_count(len(values), task, name)
            return codes, Classes(values).with_positive(positive, codes)
    if positive is not None:
        raise InputError(
            f"a positive class was named, but {name} is taken as a regression target. "
            "Leave it out, or set the task to classification."
        )
    numbers = as_numbers(y, name, origin, position)
    _refuse_infinite(numbers, origin, position)
    return numbers, None


def _looks_like_classes(values: Array) -> bool:
    if values.dtype.kind not in "iuf" or len(values) <= 2:
        return True
    return len(values) <= MAX_WHOLE_NUMBER_CLASSES and not np.any(values % 1)


def _check_class_count(count: int, task: str | None, name: str) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"{name} has {count:,} different labels, and the limit is {MAX_CLASSES:,} classes. "
            "Check that it is the target, or set the task to regression if it is a quantity."
        )
    if task == "binary" and count > 2:
        raise InputError(f"the task is binary, but {name} has {count} classes. Leave the task out.")


def _refuse_infinite(numbers: Array, origin: Origin, position: Array) -> None:
    what = f"{origin.column('y')} is infinite"
    refuse_first(np.isinf(numbers), what, "Correct it, or leave it missing.", origin, position)

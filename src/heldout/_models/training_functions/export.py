"""What a training function returned, as an estimator that needs no heldout."""

import inspect
import operator
from functools import partial
from typing import Any

import numpy as np

from heldout._models.estimators import estimator_task
from heldout._models.plain_steps import Function, with_methods
from heldout._models.wrapper import with_labels
from heldout._util.types import Array, Estimator

_FLOATS = partial(np.asarray, dtype=np.float64)
# From a sigmoid's one column, or the last of two, to a column for each class.
_BOTH_CLASSES: tuple[Function, ...] = (
    *(np.transpose, np.atleast_2d, operator.itemgetter(-1)),
    *(partial(np.outer, b=[-1.0, 1.0]), partial(np.add, [1.0, 0.0])),
)


def as_estimator(model: Any, classes: Array | None, positive: int | None) -> Estimator:
    """`model` has `predict`, or is a function of X. `classes` are None for a regression."""
    owner = model.__self__ if inspect.ismethod(model) else model
    method = "predict" if classes is None else "predict_proba"
    if estimator_task(owner) and (owner is model or model.__name__ == method):
        known = getattr(owner, "classes_", ())
        if classes is None or np.array_equal(known, classes):
            return owner
        if owner is not model and np.array_equal(known, np.arange(len(classes))):
            return with_labels(owner, classes)
    if classes is None:
        return with_methods(
            None, None, predict=[getattr(model, "predict", model), _FLOATS, np.ravel]
        )
    methods: dict[str, list[Function]] = {}
    if hasattr(model, "predict_proba") or not hasattr(model, "predict"):
        probabilities = getattr(model, "predict_proba", model)
        one_column = positive == 1 and not hasattr(model, "classes_")
        methods["predict_proba"] = [probabilities, _FLOATS, *(_BOTH_CLASSES if one_column else ())]
    if hasattr(model, "decision_function"):
        methods["decision_function"] = [model.decision_function]
    if hasattr(model, "predict"):
        methods["predict"] = [model.predict, np.ravel]
    else:
        most_probable = [partial(np.argmax, axis=1), partial(np.take, classes)]
        methods["predict"] = [*methods["predict_proba"], *most_probable]
    return with_methods(None, classes, **methods)

"""A model's calibration and labels, from scikit-learn's classes and NumPy's functions."""

import itertools
import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from sklearn.model_selection import FixedThresholdClassifier

from heldout._data.classes import Classes
from heldout._data.schema import match_name
from heldout._models.estimators import estimator_task
from heldout._models.plain_steps import Function, composed, with_methods
from heldout._util.types import Estimator
from heldout.metrics._calibrator import Calibrator
from heldout.metrics._decision import Decision, as_float32
from heldout.metrics._row_costs import RowCosts


def with_calibration(model: Estimator, classes: Classes, calibrator: Calibrator) -> Estimator:
    """The model with calibrated probabilities, which predicts the most probable class."""
    codes = classes.codes(np.asarray(getattr(model, "classes_", classes.for_fitting)))
    steps: list[Function] = [getattr(model, _score_method(model))]
    steps.append(partial(np.asarray, dtype=np.float64))
    if calibrator.probabilistic:
        steps.append(partial(np.clip, a_min=0.0, a_max=1.0))
    elif len(codes) == 2:
        steps.append(partial(np.outer, b=[-1.0, 1.0]))
    # A class that the model never saw gets a last column, of the lowest score.
    lowest = 0.0 if calibrator.probabilistic else -np.inf
    wanted = range(len(classes)) if classes.positive is None else [classes.positive]
    columns = [[*codes.tolist(), code].index(code) for code in wanted]
    steps.append(partial(np.insert, obj=len(codes), values=lowest, axis=1))
    steps += [partial(np.take, indices=columns, axis=1), *calibrator.steps()]
    labels: list[Function] = [partial(np.argmax, axis=1), partial(np.take, classes.values)]
    return with_methods(None, classes.values, predict_proba=steps, predict=[*steps, *labels])


def with_standard_decision(
    model: Estimator, classes: Classes | None, decision: Decision
) -> Estimator | None:
    """The model itself, or in scikit-learn's class for a threshold. None if neither will do."""
    if classes is None:
        return model
    own = np.asarray(getattr(model, "classes_", ())).tolist()
    if own != classes.values.tolist() or decision.by_row or _uses_costs(decision, classes):
        return None
    if decision.threshold is None:
        return model
    if estimator_task(model) != "classification":
        return None
    # NumPy rounds a Python float to float32 to compare it with scores of that type, which is right
    # only for a threshold that a float32 prints as.
    rounds = as_float32(decision.threshold) < decision.threshold
    thresholded = FixedThresholdClassifier(
        model,
        threshold=(float if rounds else np.float64)(decision.threshold),
        pos_label=classes.values[classes.positive].item(),
        response_method=_score_method(model),
    )
    thresholded.estimator_ = model
    for name in ("n_features_in_", "feature_names_in_"):
        if hasattr(model, name):
            setattr(thresholded, name, getattr(model, name))
    return thresholded


def with_any_decision(
    model: Estimator, classes: Classes | None, decision: Decision, columns: Sequence[Any] = ()
) -> Estimator:
    """The model, frozen, with a `predict` that is a pipeline of NumPy's functions.

    No class of scikit-learn's predicts by a cost matrix and still gives the model's probabilities.
    Under costs that name some of the table's `columns`, the model must take the table itself.
    """
    if classes is None:
        return with_methods(model, None, predict=[model.predict, np.ravel])
    own = np.asarray(getattr(model, "classes_", classes.for_fitting))
    codes = classes.codes(own)
    if decision.threshold is not None:
        assert classes.positive is not None
        steps = _reaches_threshold(model, codes, classes.positive, decision.threshold)
        labels = classes.values[[1 - classes.positive, classes.positive]]
    elif (costs := decision.by_row) is not None:
        steps = _is_cheaper_to_flag(model, codes, costs, columns)
        labels = classes.values[[1 - costs.positive, costs.positive]]
    elif decision.costs is not None and _uses_costs(decision, classes):
        expected_costs = partial(np.dot, b=decision.costs[codes].astype(np.float64))
        steps = [model.predict_proba, expected_costs, partial(np.argmin, axis=1)]
        labels = classes.values
    else:
        steps = [model.predict, np.ravel, partial(np.searchsorted, np.sort(own))]
        labels = classes.values[codes[np.argsort(own)]]
    methods: dict[str, list[Function]] = {"predict": [*steps, partial(np.take, labels)]}
    if (np.diff(codes) < 0).any():
        reorder = partial(np.take, indices=np.argsort(codes), axis=1)
        if hasattr(model, "predict_proba"):
            methods["predict_proba"] = [model.predict_proba, reorder]
        if hasattr(model, "decision_function"):
            margins = np.negative if len(codes) == 2 else reorder
            methods["decision_function"] = [model.decision_function, margins]
    return with_methods(model, classes.values[np.sort(codes)], **methods)


def _uses_costs(decision: Decision, classes: Classes) -> bool:
    """Two classes have a threshold instead."""
    return decision.costs is not None and classes.positive is None


def _score_method(model: Estimator) -> str:
    return "predict_proba" if hasattr(model, "predict_proba") else "decision_function"


def _side_by_side(*functions: Function) -> Function:
    """A function that lists what each of these gives for its argument."""
    return composed([itertools.repeat, partial(map, operator.call, list(functions)), list])


def _combined(operation: Function, first: Function, second: Function) -> Function:
    return composed([_side_by_side(first, second), partial(reduce, operation)])


def _is_cheaper_to_flag(
    model: Estimator, codes: Any, costs: RowCosts, columns: Sequence[Any]
) -> list[Function]:
    """`RowCosts.cheapest`, in the same order of operations so that even its ties agree."""
    of_positive = partial(np.dot, b=(codes == costs.positive).astype(np.float64))
    finite = partial(np.asarray_chkfinite, dtype=np.float64)
    # The columns are copied first, since a step may change the table in place.
    read = _side_by_side(
        *(
            composed([operator.itemgetter(match_name(n, columns)), finite, np.copy])
            for n in costs.columns
        ),
        composed([model.predict_proba, of_positive, partial(np.clip, a_min=0.0, a_max=1.0)]),
    )
    positive = operator.itemgetter(-1)
    negative = composed([positive, partial(np.subtract, 1.0)])
    fn, fp, tp, tn = (
        operator.itemgetter(costs.columns.index(cost))
        if isinstance(cost, str)
        else composed([positive, partial(np.full_like, fill_value=cost)])
        for cost in costs.cells
    )
    saved = _combined(np.multiply, positive, _combined(np.subtract, fn, tp))
    wasted = _combined(np.multiply, negative, _combined(np.subtract, fp, tn))
    return [read, _combined(np.greater_equal, saved, wasted)]


def _reaches_threshold(
    model: Estimator, codes: Any, positive: int, threshold: float
) -> list[Function]:
    if hasattr(model, "predict_proba"):
        score = [model.predict_proba, partial(np.dot, b=(codes == positive).astype(np.float64))]
    else:
        sign = np.float64(1 if codes[1] == positive else -1)
        score = [model.decision_function, np.ravel, partial(np.multiply, sign)]
    reached: Function = partial(np.less_equal, np.float64(threshold))
    if (single := as_float32(threshold)) < threshold:
        reached = _combined(np.logical_or, reached, partial(np.equal, np.float64(single)))
    return [*score, reached]

"""Estimators for an export, made of scikit-learn's classes and of other libraries' functions.

pickle and skops, which is MLflow's default, can both store them. For skops a `methodcaller` may
have no keywords, and no argument may be a pandas object.
"""

import copy
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from pandas.core.common import pipe
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from heldout._util.types import Array, Estimator

Function = Callable[..., Any]
# From a column to its values as text, in which 1.0 is "1" and a gap stays one.
AS_STRINGS: Sequence[Function] = (
    *(operator.methodcaller("astype", object), operator.methodcaller("convert_dtypes")),
    *(operator.methodcaller("astype", object), operator.methodcaller("map", str, "ignore")),
    operator.methodcaller("astype", object),
)


def composed(functions: Sequence[Function]) -> Function:
    """The functions in turn. As nested pipelines, they would take many seconds to print."""
    return partial(reduce, pipe, list(functions))


def _as_method(functions: Sequence[Function], name: str) -> Function:
    """scikit-learn tells probabilities from other scores by the name of the method."""
    setattr(last := FunctionTransformer(), name, composed(functions))
    method: Function = getattr(Pipeline([("functions", last)]), name)
    return method


def with_methods(
    model: Estimator | None, classes: Array | None, **methods: Sequence[Function]
) -> FrozenEstimator:
    """The model, frozen, with each named method replaced by functions that are applied in turn.

    `classes` are None for a regression. Without a model, the result has only these methods.
    """
    if model is None:
        # These say what kind of estimator it is, and offer no scores of their own.
        model = DummyRegressor() if classes is None else OutputCodeClassifier(DummyClassifier())
        model.is_fitted_ = True
    if "predict_proba" in methods:
        methods["predict_log_proba"] = [*methods["predict_proba"], np.log]
    # A frozen estimator passes every lookup on, and CatBoost would answer the one for copying.
    frozen = FrozenEstimator(Pipeline([("model", model)]))
    for name, functions in methods.items():
        setattr(frozen, name, _as_method(functions, name))
    if classes is not None:
        frozen.classes_ = classes
    # The model's own `score` would judge its own `predict`.
    frozen.score = partial(get_scorer("r2" if classes is None else "accuracy"), copy.copy(frozen))
    return frozen


def by_column(names: Sequence[Any], functions: Sequence[Function | None]) -> FunctionTransformer:
    """A step that gives each column to its function, if any, and makes a frame with these names."""
    each = [function or operator.methodcaller("copy") for function in functions]
    columns: list[Function] = [
        pd.DataFrame,
        operator.methodcaller("items"),
        partial(map, operator.itemgetter(1)),
    ]
    joined: list[Function] = [partial(zip, list(names), strict=True), dict, pd.DataFrame]
    step = FunctionTransformer(composed([*columns, partial(map, operator.call, each), *joined]))
    if all(isinstance(name, str) for name in names):
        # A function of (step, names) that returns the first of its arguments that is not callable.
        step.feature_names_out = partial(min, list(names), key=callable)
    return step.set_output(transform="default")


def as_categorical(levels: Any, ordered: bool = False) -> list[Function]:
    """From a column to a categorical with these levels, in which any other value is missing."""
    with_levels = operator.methodcaller("set_categories", levels, ordered)
    return [pd.Categorical, with_levels]

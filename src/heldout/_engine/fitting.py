"""The one fitting routine, and the clock that a timeout runs on during a fit."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np
from sklearn import clone, get_config
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from heldout._data.dataset import Dataset
from heldout._models.boosters.catboost import allow_cloning
from heldout._models.boosters.fit import fit_with_boosters, set_booster_defaults
from heldout._util.types import Array, Estimator, Params

# Set in a worker that runs under a timeout. Each call starts the allowed time afresh.
RESTART: ContextVar[Callable[[], None] | None] = ContextVar("restart", default=None)


def start_clock() -> None:
    if (restart := RESTART.get()) is not None:
        restart()


@contextlib.contextmanager
def timed_fit() -> Iterator[None]:
    """Fits inside this one, such as those of a tuned pipeline step, count towards it."""
    start_clock()
    token = RESTART.set(None)
    try:
        yield
    finally:
        RESTART.reset(token)
        start_clock()


def configure(estimator: Estimator, params: Params, seed: int) -> Estimator:
    """A fresh copy with these hyperparameters. A `random_state` left at None gets the seed."""
    allow_cloning()
    model = clone(estimator)
    if params:
        model.set_params(**clone(dict(params), safe=False))
    # Two like members of an ensemble must not become one model.
    seeds = (number % 2**31 for number in itertools.count(seed))
    for part in _parts(model):
        unseeded = {
            name: next(seeds)
            for name, value in part.get_params().items()
            if value is None and name.rsplit("__", 1)[-1] == "random_state"
        }
        if unseeded:
            part.set_params(**unseeded)
    set_booster_defaults(model, next(seeds))
    return model


def _parts(model: Estimator) -> list[Estimator]:
    """A pipeline's steps. Going through the pipeline to set them costs as much as a small fit."""
    if type(model) is Pipeline:
        return [part for _, step in model.steps for part in _parts(step)]
    return [model] if hasattr(model, "get_params") and not isinstance(model, type) else []


def labels_for_fitting(data: Dataset) -> Array:
    rows = data.rows
    # A copy either way, since an estimator may write into what it is given.
    return rows.truth.copy() if rows.classes is None else rows.classes.for_fitting[rows.truth]


def weight_argument(model: Estimator) -> str | None:
    """The argument of `fit` through which weights reach the learner, if there is one."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        inner = weight_argument(last)
        return inner if get_config()["enable_metadata_routing"] else inner and f"{name}__{inner}"
    if isinstance(model, TransformedTargetRegressor):
        return "sample_weight" if model.regressor is None else weight_argument(model.regressor)
    if has_fit_parameter(model, "sample_weight"):
        return "sample_weight"
    is_search = hasattr(model, "refit") and hasattr(model, "estimator")
    return weight_argument(model.estimator) if is_search else None


@timed_fit()
def fit_model(model: Estimator, X: Any, train: Dataset, arguments: Params) -> Estimator:
    """Fit a configured model on X, which may already have passed through a pipeline's steps."""
    if train.weights is not None and (argument := weight_argument(model)):
        arguments = {argument: np.array(train.weights), **arguments}
    return fit_with_boosters(model, X, labels_for_fitting(train), arguments)

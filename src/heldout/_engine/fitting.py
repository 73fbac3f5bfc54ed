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
from heldout._engine.global_generator import seed_global_generator
from heldout._engine.job import Job
from heldout._plans.holdout import Holdout
from heldout._util.seeds import derive_seed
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


# The validation set of early stopping takes this much of the training rows.
VALIDATION_SIZE = 0.2


def configure(estimator: Estimator, params: Params, seed: int) -> Estimator:
    """A fresh copy with these hyperparameters. A `random_state` left at None gets the seed."""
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
def fit_candidate(job: Job, params: Params, train: Dataset) -> Estimator:
    seed_global_generator(job.seed)
    model = configure(job.estimator, params, job.seed)
    if not callable(job.fit_params):
        return fit_model(model, train.X, train, job.fit_params or {})
    plan = Holdout(VALIDATION_SIZE, job.gap)
    (split,) = plan.splits(train, derive_seed(job.seed, "early stopping"))
    return _fit_with_validation_set(
        model, train.take(split.train), train.take(split.test), job.fit_params
    )


@timed_fit()
def fit_model(model: Estimator, X: Any, train: Dataset, arguments: Params) -> Estimator:
    """Fit a configured model on X, which may already have passed through a pipeline's steps."""
    if train.weights is not None and (argument := weight_argument(model)):
        arguments = {argument: np.array(train.weights), **arguments}
    model.fit(X, labels_for_fitting(train), **arguments)
    return model


def _fit_with_validation_set(
    model: Estimator, train: Dataset, validation: Dataset, arguments: Any
) -> Estimator:
    y = labels_for_fitting(validation)
    if type(model) is not Pipeline or getattr(model, "transform_input", None):
        return fit_model(model, train.X, train, arguments(validation.X, y))
    # A pipeline hands fit arguments to its last step raw, but the learner must meet the validation
    # set as it meets its training rows: through the steps before it.
    X, validation_X = train.X, validation.X
    if len(model.steps) > 1:
        head = model[:-1]
        X = head.fit_transform(X, labels_for_fitting(train))
        validation_X = head.transform(validation_X)
        model.steps[:-1] = head.steps
    name, learner = model.steps[-1]
    own = {
        key.removeprefix(f"{name}__"): value for key, value in arguments(validation_X, y).items()
    }
    fit_model(learner, X, train, own)
    return model

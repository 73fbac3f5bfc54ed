"""The one fitting routine, and the clock that a timeout runs on during a fit."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.semi_supervised import SelfTrainingClassifier

from heldout._data.classes import Classes
from heldout._data.dataset import Dataset
from heldout._models.boosters.fit import fit_with_boosters, set_booster_defaults
from heldout._models.estimators import with_params
from heldout._models.logistic import convert_c_to_alpha
from heldout._models.metadata.rows import Metadata
from heldout._models.pipelines import with_all_parts
from heldout._models.training_functions.estimator import TrainingFunction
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
    model = with_params(estimator, params)
    # Two like members of an ensemble must not become one model.
    seeds = (number % 2**31 for number in itertools.count(seed))
    for part in _parts(model):
        convert_c_to_alpha(part)
        unseeded = {
            name: next(seeds)
            for name, value in part.get_params().items()
            if value is None and name.rsplit("__", 1)[-1] == "random_state"
        }
        if unseeded and hasattr(part, "set_params"):
            part.set_params(**unseeded)
    set_booster_defaults(model)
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


def fit_model(model: Estimator, X: Any, train: Dataset, arguments: Params) -> Estimator:
    """Fit a configured model on X, which may already have passed through its transformers."""
    y, metadata = labels_for_fitting(train), Metadata.of(train)
    if y.dtype.kind == "U" and any(
        isinstance(p, SelfTrainingClassifier) for p in with_all_parts(model)
    ):
        y = y.astype(object)  # It refuses text in any other type.
    try:
        return fit_rows(model, X, y, metadata, arguments, train.rows.classes)
    except AttributeError as error:
        # scikit-learn hands on y as it was given, so a user's own step may count on a Series.
        if not (isinstance(error.obj, np.ndarray) and hasattr(pd.Series, error.name or "")):
            raise
    series: Any = pd.Series(y, X.index if isinstance(X, pd.DataFrame | pd.Series) else None)
    return fit_rows(with_params(model, {}), X, series, metadata, arguments, train.rows.classes)


@timed_fit()
def fit_rows(
    model: Estimator, X: Any, y: Any, metadata: Metadata, arguments: Params, classes: Classes | None
) -> Estimator:
    """The same for rows that are no longer a data set's, as behind a sampler."""
    if isinstance(model, TrainingFunction):
        arguments = {**model.row_arguments(metadata, len(y)), **arguments}
    return fit_with_boosters(model, X, y, metadata, arguments, classes)

"""Fits that set some of their training rows aside as a validation set."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import clone

from heldout._data.dataset import Dataset
from heldout._data.features import take_rows
from heldout._engine.fitting import fit_model, fit_rows, labels_for_fitting
from heldout._engine.job import Job
from heldout._engine.steps import fit_steps
from heldout._models.boosters.library import Examples
from heldout._models.boosters.registry import boosters_in, replace_parts
from heldout._models.boosters.stopping import best_rounds, learner_arguments, stopping_library
from heldout._models.estimators import transforms_fit_params, with_params
from heldout._models.metadata.requests import weight_argument
from heldout._models.pipelines import final_learner, learner_prefix
from heldout._plans.validation import validation_split
from heldout._util.errors import InputError, warn
from heldout._util.seeds import derive_seed
from heldout._util.types import Estimator, Params

# A best round beyond this proportion of the ceiling suggests that more rounds would have helped.
_NEAR_CEILING = 0.9


def needs_validation_set(job: Job) -> bool:
    return job.early_stopping is not None or callable(job.fit_params)


def fit_with_validation_set(job: Job, model: Estimator, train: Dataset) -> Estimator:
    if callable(job.fit_params):
        return _fit_with_own_arguments(model, *_set_aside(job, train), job.fit_params)
    booster, refit = final_learner(model), _stop_early(job, clone(model), train)
    stopping_library(booster).clear_stopping(booster)
    booster.set_params(**refit)
    return fit_model(model, train.X, train, job.fit_params or {})


def rounds_chosen(job: Job, params: Params, fitted: Estimator) -> Params:
    """The rounds that early stopping chose, under the name that would set them."""
    if job.early_stopping is None:
        return {}
    prefix = learner_prefix(with_params(job.estimator, params))
    found = (stopping_library(own).rounds(own) for own in boosters_in(final_learner(fitted)))
    return {prefix + name: rounds for name, rounds in found}


def _set_aside(job: Job, train: Dataset) -> tuple[Dataset, Dataset]:
    """The rows that are left to train on, and the validation set."""
    split = validation_split(train, job.gap, job.horizon, derive_seed(job.seed, "early stopping"))
    return train.take(split.train), train.take(split.test)


def _stop_early(job: Job, model: Estimator, train: Dataset) -> Params:
    """The booster's hyperparameters for the refit."""
    assert job.early_stopping is not None
    assert not callable(job.fit_params)
    booster = final_learner(model)
    name, ceiling = stopping_library(booster).rounds(booster)
    try:
        train, validation = _set_aside(job, train)
    except InputError:
        warn(
            f"a fit had too few rows, groups or times to stop early, and kept all {ceiling} rounds."
        )
        return {}
    steps, classes = fit_steps(model, train), train.rows.classes
    weighted = weight_argument(booster) is not None
    X, y = validation.X, labels_for_fitting(validation)
    weights = validation.weights if weighted else None
    if classes is not None and not (known := np.isin(y, steps.y)).all():
        # No number of rounds helps with a class that the booster has never met.
        X, y = take_rows(X, np.flatnonzero(known)), y[known]
        weights = None if weights is None else weights[known]
    if not len(y) or (classes is not None and len(np.unique(steps.y)) < 2):
        warn(f"a fit had too few rows of its classes to stop early, and kept all {ceiling} rounds.")
        return {}
    rounds, others = best_rounds(
        steps.learner,
        Examples(steps.X, np.asarray(steps.y), steps.metadata.weights if weighted else None),
        Examples(steps.transform(X), y, weights),
        job.early_stopping,
        learner_arguments(job.fit_params or {}, steps.prefix),
        classes,
    )
    if not job.inner and rounds > max(ceiling - job.early_stopping, _NEAR_CEILING * ceiling):
        warn(f"a fit was still improving at its ceiling of {ceiling:,} rounds. Raise {name}.")
    return {**others, name: int(rounds)}


def _fit_with_own_arguments(
    model: Estimator, train: Dataset, validation: Dataset, arguments: Callable[[Any, Any], Params]
) -> Estimator:
    y = labels_for_fitting(validation)
    if transforms_fit_params(model):
        return fit_model(model, train.X, train, arguments(validation.X, y))
    # A pipeline hands fit arguments to its last step raw, but the learner must meet the validation
    # set as it meets its training rows: through the steps before it.
    steps = fit_steps(model, train)
    own = learner_arguments(arguments(steps.transform(validation.X), y), steps.prefix)
    fitted = fit_rows(steps.learner, steps.X, steps.y, steps.metadata, own, train.rows.classes)
    return replace_parts(model, lambda part: fitted if part is steps.learner else part)

"""Fits that set some of their training rows aside as a validation set."""

from typing import Any

from sklearn.pipeline import Pipeline

from heldout._data.dataset import Dataset
from heldout._engine.fitting import fit_model, labels_for_fitting
from heldout._engine.job import Job
from heldout._plans.holdout import Holdout
from heldout._util.seeds import derive_seed
from heldout._util.types import Estimator

# The validation set of early stopping takes this much of the training rows.
VALIDATION_SIZE = 0.2


def needs_validation_set(job: Job) -> bool:
    return callable(job.fit_params)


def fit_with_validation_set(job: Job, model: Estimator, train: Dataset) -> Estimator:
    plan = Holdout(VALIDATION_SIZE, job.gap)
    (split,) = plan.splits(train, derive_seed(job.seed, "early stopping"))
    return _fit_with_validation_set(
        model, train.take(split.train), train.take(split.test), job.fit_params
    )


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

"""Fitting the steps in front of a pipeline's learner, for a fit that needs them apart."""

from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from heldout._data.dataset import Dataset
from heldout._engine.fitting import labels_for_fitting
from heldout._models.metadata.delivery import call_with_metadata, resample
from heldout._models.metadata.requests import for_transformer
from heldout._models.metadata.rows import Metadata
from heldout._models.pipelines import is_sampler
from heldout._util.types import Estimator


@dataclass(frozen=True, eq=False)
class FittedSteps:
    """A model's unfitted learner, and the training rows as it meets them."""

    learner: Estimator
    # How the whole model names the learner's parameters, such as "boost__".
    prefix: str
    X: Any
    y: Any
    metadata: Metadata
    transformers: tuple[Estimator, ...]

    def transform(self, X: Any) -> Any:
        """Other rows as the learner would meet them. Samplers leave these alone."""
        for step in self.transformers:
            X = step.transform(X)
        return X


def fit_steps(model: Estimator, train: Dataset) -> FittedSteps:
    """Fit, in place, all that stands before the learner of any pipeline, nested ones included.

    Once the learner is fitted too, with `fit_rows`, the whole model is.
    """
    X, y, metadata = train.X, labels_for_fitting(train), Metadata.of(train)
    prefix, transformers = "", []
    while isinstance(model, Pipeline):
        *steps, (name, model) = model.steps
        prefix += f"{name}__"
        for _, step in steps:
            if is_sampler(step):
                X, y, metadata = resample(step, X, y, metadata, {})
            elif step is not None and step != "passthrough":
                X = fit_transformer(step, X, y, metadata)
                transformers.append(step)
    return FittedSteps(model, prefix, X, y, metadata, tuple(transformers))


def fit_transformer(step: Estimator, X: Any, y: Any, metadata: Metadata) -> Any:
    """Fit one step as a pipeline does, and give its training rows transformed."""
    own = for_transformer(step, metadata)
    if hasattr(step, "fit_transform"):
        return call_with_metadata(step, "fit_transform", X, y, own, {})
    call_with_metadata(step, "fit", X, y, own, {})
    return step.transform(X)

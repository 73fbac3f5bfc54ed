"""Fitting a model that may hold boosters."""

from typing import Any

from heldout._models.metadata.delivery import call_with_metadata
from heldout._models.metadata.rows import Metadata
from heldout._util.types import Array, Estimator, Params


def set_booster_defaults(model: Estimator, seed: int) -> None:
    """Give the boosters in a fresh copy the settings that their user left open."""


def fit_with_boosters(
    model: Estimator, X: Any, y: Array, metadata: Metadata, arguments: Params
) -> Estimator:
    """Fit any model. Use what comes back, which may be a wrapper around it."""
    # This hands on the weights and groups. `_engine/steps.py` fits the steps before a learner.
    call_with_metadata(model, "fit", X, y, metadata, arguments)
    return model

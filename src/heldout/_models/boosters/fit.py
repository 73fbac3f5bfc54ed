"""Fitting a model that may hold boosters."""

from typing import Any

from heldout._util.types import Array, Estimator, Params


def set_booster_defaults(model: Estimator, seed: int) -> None:
    """Give the boosters in a fresh copy the settings that their user left open."""


def fit_with_boosters(model: Estimator, X: Any, y: Array, arguments: Params) -> Estimator:
    """Fit any model. Use what comes back, which may be a wrapper around it."""
    model.fit(X, y, **arguments)
    return model

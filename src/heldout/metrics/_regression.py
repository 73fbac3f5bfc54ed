"""The public measures of a regression."""

from typing import Any

from heldout.metrics import _losses
from heldout.metrics._arrays import as_sample, value_or_nan
from heldout.metrics._measure import Measure


def _value(measure: Measure, truth: Any, predictions: Any, weights: Any) -> float:
    sample = as_sample(truth, predictions, "predictions", weights=weights, task="regression")
    return value_or_nan(measure.name, measure.value, sample)


def mse(truth: Any, predictions: Any, *, weights: Any = None) -> float:
    """The mean squared error."""
    return _value(_losses.MSE, truth, predictions, weights)


def rmse(truth: Any, predictions: Any, *, weights: Any = None) -> float:
    """The root of the mean squared error."""
    return _value(_losses.RMSE, truth, predictions, weights)


def mae(truth: Any, predictions: Any, *, weights: Any = None) -> float:
    """The mean absolute error."""
    return _value(_losses.MAE, truth, predictions, weights)


def r2(truth: Any, predictions: Any, *, weights: Any = None) -> float:
    """One minus the mean squared error over the truth's variance."""
    return _value(_losses.R2, truth, predictions, weights)

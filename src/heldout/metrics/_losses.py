"""Measures that are means of a per-row loss, and the two derived from squared error."""

import math

import numpy as np

from heldout._util.types import Array
from heldout.metrics._measure import Measure, mean_loss
from heldout.metrics._sample import Sample, Undefined

# As in scikit-learn, so that one confident mistake costs 36 and not infinity.
_MIN_PROBABILITY = float(np.finfo(np.float64).eps)
MAX_LOG_LOSS = float(-np.log(_MIN_PROBABILITY))


def probability_of_truth(sample: Sample) -> Array:
    p = sample.probability
    if p.ndim == 1:
        return np.where(sample.truth == sample.positive, p, 1 - p)
    return np.asarray(p[np.arange(len(p)), sample.truth])


def log_losses(sample: Sample) -> Array:
    clipped = np.clip(probability_of_truth(sample), _MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    return np.asarray(-np.log(clipped))


def _brier_losses(sample: Sample) -> Array:
    p = sample.probability
    if p.ndim == 1:
        return np.asarray((p - (sample.truth == sample.positive)) ** 2)
    misses = p.copy()
    misses[np.arange(len(p)), sample.truth] -= 1
    return np.asarray(np.einsum("ij,ij->i", misses, misses))


def _squared_errors(sample: Sample) -> Array:
    return np.asarray((sample.truth - sample.prediction) ** 2)


def _absolute_errors(sample: Sample) -> Array:
    return np.asarray(np.abs(sample.truth - sample.prediction))


LOG_LOSS = mean_loss("log_loss", log_losses, needs="probabilities", bounds=(0.0, MAX_LOG_LOSS))
BRIER = mean_loss("brier", _brier_losses, needs="probabilities", bounds=(0.0, 1.0))
MULTICLASS_BRIER = mean_loss("brier", _brier_losses, needs="probabilities", bounds=(0.0, 2.0))
MSE = mean_loss("mse", _squared_errors)
MAE = mean_loss("mae", _absolute_errors)


def _rmse(sample: Sample) -> float:
    return math.sqrt(MSE.value(sample))


def _rmse_influence(sample: Sample) -> Array:
    rmse = _rmse(sample)
    return (_squared_errors(sample) - rmse**2) / (2 * rmse or 1)


def _squared_deviations(sample: Sample) -> Array:
    counted = sample.truth[sample.weight > 0]
    if not len(counted) or counted.min() == counted.max():
        raise Undefined("the target has one value only")
    return np.asarray((sample.truth - sample.mean(sample.truth)) ** 2)


def _r2(sample: Sample) -> float:
    return 1 - MSE.value(sample) / sample.mean(_squared_deviations(sample))


def _r2_influence(sample: Sample) -> Array:
    deviations = _squared_deviations(sample)
    return np.asarray(
        ((1 - _r2(sample)) * deviations - _squared_errors(sample)) / sample.mean(deviations)
    )


RMSE = Measure(
    "rmse",
    _rmse,
    higher_is_better=False,
    bounds=(0.0, math.inf),
    influence=_rmse_influence,
    loss=_squared_errors,
    family="root_loss",
)
R2 = Measure("r2", _r2, True, bounds=(-math.inf, 1.0), influence=_r2_influence, family="r2")

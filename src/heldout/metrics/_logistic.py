"""Logistic regression on one variable, which both measures calibration and mends it."""

import math

import numpy as np

from heldout._util.types import Array
from heldout.metrics._sample import Undefined

# Newton's method takes under ten steps, and some dozens where the classes barely overlap.
_MAX_STEPS = 200
# The gain in mean log-likelihood that is left when the last step is taken.
_CONVERGED = 1e-13
# In log-odds. Where the likelihood is nearly flat, a full step would overshoot by far.
_MAX_STEP = 10.0


def expit(log_odds: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-log_odds)))


def fit_line(x: Array, target: Array, weight: Array) -> tuple[float, float]:
    """The intercept and the slope of greatest likelihood. `x` must vary; `target` is in [0, 1]."""
    centre = float(np.average(x, weights=weight))
    scale = math.sqrt(np.average((x - centre) ** 2, weights=weight))
    columns = np.stack([np.ones(len(x)), (x - centre) / scale])
    start = np.array([_log_odds_of_mean(target, weight), 0.0])
    intercept, slope = _maximise(columns, 0.0, target, weight, start)
    return float(intercept - slope * centre / scale), float(slope / scale)


def fit_intercept(offset: Array, target: Array, weight: Array) -> float:
    """The same with the slope fixed at 1."""
    return float(_maximise(np.ones((1, len(offset))), offset, target, weight, np.zeros(1))[0])


def _log_odds_of_mean(target: Array, weight: Array) -> float:
    return math.log(float(weight @ target) / float(weight @ (1 - target)))


def _maximise(
    columns: Array, offset: Array | float, target: Array, weight: Array, start: Array
) -> Array:
    """Newton's method, with each step halved until it gains."""
    share = weight / weight.sum()

    def loss_and_fitted(coefficients: Array) -> tuple[float, Array]:
        z = coefficients @ columns + offset
        small = np.exp(-np.abs(z))
        loss = share @ (np.maximum(z, 0) + np.log1p(small) - target * z)
        return float(loss), np.where(z > 0, 1, small) / (1 + small)

    coefficients, (loss, fitted) = start, loss_and_fitted(start)
    for _ in range(_MAX_STEPS):
        gradient = columns @ (share * (target - fitted))
        information = (columns * (share * fitted * (1 - fitted))) @ columns.T
        ridge = np.finfo(np.float64).eps ** 2 * np.eye(len(start))
        step = np.linalg.pinv(information + ridge) @ gradient
        if gradient @ step < _CONVERGED:
            return np.asarray(coefficients + step)
        step *= min(1, max(_MAX_STEP, *np.abs(coefficients)) / np.abs(step).max())
        while (tried := loss_and_fitted(coefficients + step))[0] > loss + _CONVERGED:
            step /= 2
        coefficients, (loss, fitted) = coefficients + step, tried
    raise Undefined("the logistic regression did not converge")

"""Metrics that are means of a loss per row, and those that follow from a regression's errors."""

import functools
import math
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from heldout._data.outputs import Outputs
from heldout._util.types import Array
from heldout.metrics._measure import Measure, mean_loss
from heldout.metrics._sample import Sample, Undefined

# As in scikit-learn, so that one confident mistake costs 36 and not infinity.
_MIN_PROBABILITY = float(np.finfo(np.float64).eps)
MAX_LOG_LOSS = float(-np.log(_MIN_PROBABILITY))
# Half of the weight, give or take the rounding of its sum.
_AROUND_HALF = (0.5 - 1e-12, 0.5 + 1e-12)
# Probabilities copied at a time: few enough for the processor's cache.
_BLOCK = 1 << 16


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
    losses, step = [], max(_BLOCK // p.shape[1], 1)
    for start in range(0, max(len(p), 1), step):
        misses = p[start : start + step].copy()
        misses[np.arange(len(misses)), sample.truth[start : start + step]] -= 1
        losses.append(np.einsum("ij,ij->i", misses, misses))
    return np.concatenate(losses)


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
    squares, errors = _squared_deviations(sample), _squared_errors(sample)
    return np.asarray(((1 - _r2(sample)) * squares - errors) / sample.mean(squares))


RMSE = replace(MSE, name="rmse", value=_rmse, influence=_rmse_influence, family="root_loss")
R2 = Measure("r2", _r2, True, bounds=(-math.inf, 1.0), influence=_r2_influence, family="r2")


def _relative_errors(sample: Sample) -> Array:
    if not sample.truth.all():
        raise Undefined("a true value is 0, so its percentage error is infinite")
    return np.asarray(np.abs(1 - sample.prediction / sample.truth))


def _squared_log_errors(sample: Sample) -> Array:
    if sample.truth.min() <= -1:
        raise Undefined("a true value is -1 or less, and has no logarithm")
    if sample.prediction.min() <= -1:
        raise Undefined(
            "a prediction is -1 or less, and has no logarithm (clip the predictions at 0, or "
            "model log(1 + value))"
        )
    return np.asarray((np.log1p(sample.truth) - np.log1p(sample.prediction)) ** 2)


def _poisson_deviances(sample: Sample) -> Array:
    truth, mean = sample.truth, sample.prediction
    if truth.min() < 0 or mean.min() <= 0:
        raise Undefined("it needs positive predictions, and no true value below 0")
    return np.asarray(2 * (truth * np.log(np.where(truth > 0, truth / mean, 1)) - truth + mean))


def _gamma_deviances(sample: Sample) -> Array:
    if min(sample.truth.min(), sample.prediction.min()) <= 0:
        raise Undefined("it needs positive predictions and true values")
    ratio = sample.truth / sample.prediction
    return np.asarray(2 * (ratio - np.log(ratio) - 1))


def _median(sample: Sample, values: Array) -> float:
    order = np.argsort(values)
    below = np.cumsum(sample.weight[order]) / sample.total
    # Where exactly half of the weight lies on each side, it is the mean of the two neighbours.
    return float(values[order[np.searchsorted(below, _AROUND_HALF)]].mean())


def _median_error(sample: Sample) -> float:
    return _median(sample, _absolute_errors(sample))


def _max_error(sample: Sample) -> float:
    if not (counted := sample.weight > 0).any():
        raise Undefined("no row has any weight")
    return float(_absolute_errors(sample)[counted].max())


def _with_median(sample: Sample) -> Outputs:
    return Outputs(np.full(len(sample), _median(sample, sample.truth)))


def _with_proportions(sample: Sample) -> Outputs:
    shares = sample.class_sizes / sample.total
    score = shares if sample.probability.ndim == 2 else shares[sample.positive]
    return Outputs(None, np.full(sample.probability.shape, score), True)


def _d2(name: str, of: Measure, best_constant: Callable[[Sample], Outputs]) -> Measure:
    """The proportion of the best constant's loss that the model avoids, as R² is for MSE."""

    def parts(sample: Sample) -> tuple[float, Array, Array]:
        assert of.loss is not None
        _squared_deviations(sample)  # It refuses a target of one value.
        own, null = of.loss(sample), of.loss(replace(sample, outputs=best_constant(sample)))
        return of.value(sample) / sample.mean(null), own, null

    def influence(sample: Sample) -> Array:
        # The constant is at its loss's minimum, so a row's pull on it changes nothing.
        ratio, own, null = parts(sample)
        return np.asarray((ratio * null - own) / sample.mean(null))

    return replace(
        R2, name=name, value=lambda s: 1 - parts(s)[0], influence=influence, needs=of.needs
    )


def _without_bias(sample: Sample) -> Sample:
    shifted = sample.prediction + sample.mean(sample.truth - sample.prediction)
    return replace(sample, outputs=replace(sample.outputs, prediction=shifted))


def _in_top(k: int, sample: Sample) -> Array:
    """The chance that the true class is among the best k, were ties broken at random."""
    own = sample.score[np.arange(len(sample)), sample.truth][:, None]
    above, tied = (sample.score > own).sum(axis=1), (sample.score == own).sum(axis=1)
    return np.asarray(np.clip((min(k, sample.class_count) - above) / tied, 0, 1))


_MSLE = mean_loss("mean_squared_log_error", _squared_log_errors)


def _rmsle(sample: Sample) -> float:
    return math.sqrt(_MSLE.value(sample))


# scikit-learn's other regression scorers.
OTHER_REGRESSION = (
    mean_loss("mean_absolute_percentage_error", _relative_errors),
    mean_loss("mean_poisson_deviance", _poisson_deviances),
    mean_loss("mean_gamma_deviance", _gamma_deviances),
    _MSLE,
    replace(
        _MSLE,
        name="root_mean_squared_log_error",
        value=_rmsle,
        influence=lambda s: (_squared_log_errors(s) - _MSLE.value(s)) / (2 * _rmsle(s) or 1),
        family="root_loss",
    ),
    Measure("median_absolute_error", _median_error, False, bounds=MAE.bounds, family="bootstrap"),
    replace(
        R2,
        name="explained_variance",
        value=lambda sample: R2.value(_without_bias(sample)),
        influence=lambda sample: R2.influence(_without_bias(sample)),  # type: ignore[misc]
    ),
)
MAX_ERROR = Measure("max_error", _max_error, False, bounds=MAE.bounds, family="extreme")
D2_ABSOLUTE_ERROR = _d2("d2_absolute_error_score", MAE, _with_median)
D2_OF_PROBABILITIES = (
    _d2("d2_log_loss_score", LOG_LOSS, _with_proportions),
    _d2("d2_brier_score", BRIER, _with_proportions),
)


@functools.cache
def top_k_accuracy(k: int) -> Measure:
    name, loss = f"top_{k}_accuracy", functools.partial(_in_top, k)
    return mean_loss(name, loss, "score", (0.0, 1.0), higher_is_better=True, family="bounded")


def k_of(name: str) -> int | None:
    """The k of a top-k accuracy, or None for the name of any other metric."""
    found = re.fullmatch("top_([1-9][0-9]{0,17})_accuracy", name)
    return int(found[1]) if found else 2 if name == TOP_TWO.name else None


# As scikit-learn's scorer of this name.
TOP_TWO = replace(top_k_accuracy(2), name="top_k_accuracy")

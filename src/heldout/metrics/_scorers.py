"""Further measures that scikit-learn's scorers name. They are computed on request only."""

import math
from dataclasses import replace

import numpy as np

from heldout._util.types import Array
from heldout.metrics._confusion import F1
from heldout.metrics._losses import R2
from heldout.metrics._measure import Measure, mean_loss
from heldout.metrics._sample import Sample, Undefined


def _relative_errors(sample: Sample) -> Array:
    if not sample.truth.all():
        raise Undefined("a true value is 0, and an error is no share of that")
    return np.asarray(np.abs(1 - sample.prediction / sample.truth))


def _squared_log_errors(sample: Sample) -> Array:
    if min(sample.truth.min(), sample.prediction.min()) <= -1:
        raise Undefined("a value is -1 or less, and has no logarithm")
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


def _median_absolute_error(sample: Sample) -> float:
    errors = np.abs(sample.truth - sample.prediction)
    order = np.argsort(errors)
    below = np.cumsum(sample.weight[order]) / sample.total
    # Where exactly half of the weight lies on each side, it is the mean of the two neighbours.
    return float(errors[order[np.searchsorted(below, [0.5 - 1e-12, 0.5 + 1e-12])]].mean())


def _without_bias(sample: Sample) -> Sample:
    shifted = sample.prediction + sample.mean(sample.truth - sample.prediction)
    return replace(sample, outputs=replace(sample.outputs, prediction=shifted))


def _jaccard(sample: Sample) -> float:
    f1 = F1.value(sample)
    return f1 / (2 - f1)


def _mean_jaccard(sample: Sample, *, by_size: bool) -> float:
    counts = sample.confusion
    actual, right = counts.sum(axis=1) / sample.total, counts.diagonal() / sample.total
    union = actual + counts.sum(axis=0) / sample.total - right
    seen = union > 0
    return float(np.average(right[seen] / union[seen], weights=actual[seen] if by_size else None))


def _in_top_two(sample: Sample) -> Array:
    """The chance that the true class is among the best two, were ties broken at random."""
    own = sample.score[np.arange(len(sample)), sample.truth][:, None]
    above, tied = (sample.score > own).sum(axis=1), (sample.score == own).sum(axis=1)
    return np.asarray(np.clip((2 - above) / tied, 0, 1))


_MSLE = mean_loss("mean_squared_log_error", _squared_log_errors)


def _rmsle(sample: Sample) -> float:
    return math.sqrt(_MSLE.value(sample))


REGRESSION = (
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
    Measure(
        "median_absolute_error",
        _median_absolute_error,
        higher_is_better=False,
        bounds=(0.0, math.inf),
        family="bootstrap",
    ),
    replace(
        R2,
        name="explained_variance",
        value=lambda sample: R2.value(_without_bias(sample)),
        influence=lambda sample: R2.influence(_without_bias(sample)),  # type: ignore[misc]
    ),
)
MEAN_JACCARDS = (
    Measure("jaccard_macro", lambda s: _mean_jaccard(s, by_size=False), True, family="bootstrap"),
    Measure("jaccard_weighted", lambda s: _mean_jaccard(s, by_size=True), True, family="bootstrap"),
)
JACCARD = replace(
    F1,
    name="jaccard",
    value=_jaccard,
    influence=lambda s: F1.influence(s) * 2 / (2 - F1.value(s)) ** 2,  # type: ignore[misc]
    family="share",
)
TOP_TWO = mean_loss(
    "top_k_accuracy",
    _in_top_two,
    needs="score",
    bounds=(0.0, 1.0),
    higher_is_better=True,
    family="bounded",
)

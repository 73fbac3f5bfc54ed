"""A user's own metric."""

import inspect
import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any, get_args

import numpy as np

from heldout._util.errors import InputError, describe_error, suggest
from heldout._util.types import Array
from heldout.metrics._measure import Measure, Needs, mean_loss
from heldout.metrics._sample import Sample, Undefined

_ANY_VALUE = (-math.inf, math.inf)


@dataclass(frozen=True)
class Metric:
    """A metric of your own. Give either `loss` or `score`, each a function of (truth, output).

    The truth and any predicted labels are your own labels, whichever of them is positive.

    Args:
        name: What results call it.
        loss: Returns one number per row. The metric is their weighted mean.
        score: Returns one number for the whole sample. It gets the rows' weights if it has a
            `sample_weight` argument. Its confidence interval comes from a bootstrap.
        needs: The output: "prediction" (labels or numbers), "score" (of the positive class), or
            "probabilities" (one column per class, in sorted order).
        higher_is_better: By default false for a loss and true for a score, unless the metric
            then rates wrong predictions above right ones, which is corrected with a warning.
    """

    name: str
    _: KW_ONLY
    loss: Callable[..., Any] | None = None
    score: Callable[..., Any] | None = None
    needs: Needs = "prediction"
    higher_is_better: bool | None = None
    _assumed: bool = field(default=False, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise InputError("a metric needs a name: Metric('pinball', loss=...).")
        if (self.loss is None) == (self.score is None) or not callable(self.loss or self.score):
            raise InputError(
                f"metric {self.name!r} needs exactly one function: "
                "loss= for a number per row, or score= for one number per sample."
            )
        if self.needs not in get_args(Needs):
            raise InputError(
                f"unknown needs {self.needs!r}. {suggest(self.needs, get_args(Needs))}"
            )
        if self.higher_is_better is None:
            object.__setattr__(self, "higher_is_better", self.loss is None)
            object.__setattr__(self, "_assumed", True)


def assumes_direction(metric: Metric) -> bool:
    return metric._assumed


def measure_of(metric: Metric) -> Measure:
    higher = bool(metric.higher_is_better)
    if metric.loss is not None:
        losses = partial(_losses, metric)
        return mean_loss(metric.name, losses, metric.needs, _ANY_VALUE, higher_is_better=higher)
    value = partial(_value, metric)
    return Measure(metric.name, value, higher, metric.needs, _ANY_VALUE, family="bootstrap")


def takes_weights(metric: Metric) -> bool:
    if metric.score is None:
        return True
    try:
        return "sample_weight" in inspect.signature(metric.score).parameters
    except ValueError:
        return False


def _losses(metric: Metric, sample: Sample) -> Array:
    losses = _call(metric, metric.loss, sample)
    if losses.shape != (len(sample),):
        raise InputError(
            f"the loss of metric {metric.name!r} must return one number per row, not shape "
            f"{losses.shape}. For one number per sample, pass it as score=."
        )
    return losses


def _value(metric: Metric, sample: Sample) -> float:
    weighted = sample.weights is not None and takes_weights(metric)
    extra = {"sample_weight": sample.weights} if weighted else {}
    value = _call(metric, metric.score, sample, **extra)
    if value.size != 1:
        raise InputError(
            f"the score of metric {metric.name!r} must return one number, not shape "
            f"{value.shape}. For one number per row, pass it as loss=."
        )
    if not np.isfinite(value):
        raise Undefined(f"its function returned {value.item()}")
    return float(value.item())


def _call(metric: Metric, function: Any, sample: Sample, **extra: Any) -> Array:
    truth = sample.truth if sample.classes is None else sample.classes.values[sample.truth]
    output = _output(metric, sample)
    try:
        return np.asarray(function(truth.copy(), output.copy(), **extra), dtype=np.float64)
    except Exception as error:
        raise Undefined(f"its function raised {describe_error(error)}") from error


def _output(metric: Metric, sample: Sample) -> Array:
    if metric.needs == "score":
        return sample.score
    if metric.needs == "probabilities":
        p = sample.probability
        if p.ndim == 2:
            return p
        return np.column_stack([1 - p, p] if sample.positive else [p, 1 - p])
    if sample.classes is None:
        return sample.prediction
    return np.asarray(sample.classes.values[sample.prediction])

"""A forecaster's metrics: WAPE, MAPE, RMSLE and the pinball loss."""

import functools
import re
from dataclasses import replace

import numpy as np

from heldout._data.columns import refuse_first
from heldout._data.origin import Origin
from heldout._data.rows import Rows
from heldout._util.types import Array
from heldout.metrics._losses import MAE, OTHER_REGRESSION
from heldout.metrics._measure import Measure, mean_loss
from heldout.metrics._sample import Sample, Undefined

_BY_NAME = {measure.name: measure for measure in OTHER_REGRESSION}
MAPE = replace(_BY_NAME["mean_absolute_percentage_error"], name="mape")
RMSLE = replace(_BY_NAME["root_mean_squared_log_error"], name="rmsle")


def _mean_size(sample: Sample) -> float:
    if not (size := sample.mean(np.abs(sample.truth))):
        raise Undefined("every true value is 0, so no error is a fraction of them")
    return size


def _wape(sample: Sample) -> float:
    return MAE.value(sample) / _mean_size(sample)


def _wape_influence(sample: Sample) -> Array:
    errors = np.abs(sample.truth - sample.prediction)
    return np.asarray((errors - _wape(sample) * np.abs(sample.truth)) / _mean_size(sample))


WAPE = Measure(
    "wape", _wape, False, bounds=MAE.bounds, influence=_wape_influence, family="relative"
)


def check_target(measure: Measure, rows: Rows, origin: Origin) -> None:
    """A metric that no prediction gives a value could tune and choose nothing."""
    for own, bad, what, other in (
        (MAPE, rows.truth == 0, "0, whose percentage error is infinite,", "wape"),
        (RMSLE, rows.truth <= -1, "-1 or less, which has no log(1 + value),", "rmse"),
    ):
        if measure is own:
            fix = f"So {own.name} has no value. Choose another metric, such as {other!r}."
            refuse_first(bad, f"{origin.column('y')} is {what}", fix, origin, rows.position)


def _pinball_losses(quantile: float, sample: Sample) -> Array:
    errors = sample.truth - sample.prediction
    return np.asarray(np.maximum(quantile * errors, (quantile - 1) * errors))


@functools.cache
def pinball(quantile: float) -> Measure:
    name = f"pinball_{np.format_float_positional(quantile)}"
    return mean_loss(name, functools.partial(_pinball_losses, quantile))


def quantile_of(name: str) -> float | None:
    """That of a pinball loss, or None for the name of any other metric."""
    found = re.fullmatch(r"pinball_(0?\.[0-9]+)", name)
    return float(found[1]) if found and 0 < float(found[1]) < 1 else None

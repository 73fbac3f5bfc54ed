"""Trying a user's metric on right and wrong predictions, before it chooses anything."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from heldout._data.outputs import Outputs
from heldout._data.rows import Rows
from heldout._util.errors import warn
from heldout._util.types import Array
from heldout.metrics._constant import best_constant
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample

# Enough rows to show a mistake in a user's metric, and few enough for a slow one.
_ROWS_CHECKED = 200
# Relative. Values that differ by less are tied.
_ROUNDING = 1e-9
# The value of right answers, and those of wrong ones by the way in which they err. Higher wins.
_Trial = tuple[float, list[list[float]]]


def tried_on(measure: Measure, rows: Rows) -> Measure:
    """Refuses a result of the wrong shape. A direction that was only assumed is corrected."""
    if not measure.custom:
        return measure
    # Evenly through the sorted targets, so that both ends are there.
    picks = np.linspace(0, len(rows) - 1, min(len(rows), _ROWS_CHECKED)).astype(np.intp)
    rows = rows.take(np.argsort(rows.truth, kind="stable")[picks])

    def value(outputs: Outputs) -> float:
        with warnings.catch_warnings(action="ignore"):
            return measure.sign * measure.value_or_nan(Sample.of(rows, outputs))

    value(best_constant(measure, rows).repeated(len(rows)))
    trial = _try_numbers(rows.truth, value) if rows.classes is None else _try_classes(rows, value)
    rewarded = _rewarded(*trial)
    text = f"The metric {measure.name} rates wrong answers above right ones"
    if all(rewarded) and measure.direction_assumed:
        higher = not measure.higher_is_better
        text += (
            f", so {'higher' if higher else 'lower'} is taken to be better. Say so with "
            f"higher_is_better={higher}."
        )
        measure = replace(measure, higher_is_better=higher, direction_assumed=False)
    elif all(rewarded):
        text += ". Check its higher_is_better."
    elif any(rewarded) and measure.direction_assumed:
        # Nothing tells the stock left over, an error, from the days without a shortage, a score.
        text += (
            f" if they are too {'high' if rewarded[0] else 'low'}. "
            f"{'Higher' if measure.higher_is_better else 'Lower'} is still taken to be better. "
            "Say which is meant with higher_is_better."
        )
    else:
        return measure
    if (classes := rows.classes) is not None and classes.positive is not None:
        positive = classes.names[classes.positive]
        text += f" Check that it takes {positive!r} as positive: its truth is your own labels."
    warn(text)
    return measure


def _rewarded(right: float, sides: list[list[float]]) -> list[bool]:
    """For each way to err, whether it beats the right answers. None does if any error loses."""
    # An offset changes no correlation, and a sign no size, so some may tie or have no value.
    values = np.array(sides)
    leads, tolerance = values - right, _ROUNDING * np.nanmax(np.abs([*values.flat, right, 0]))
    return list((leads > tolerance).any(axis=1) & ~(leads < -tolerance).any())


def _try_numbers(truth: Array, value: Callable[[Outputs], float]) -> _Trial:
    """Too high and too low apart, so that a signed or a one-sided metric shows as such."""
    # A zero never goes down, since a metric of counts may take no negative prediction.
    down = np.abs(truth) / 4
    up = np.where(truth != 0, down, down.mean())
    if math.isnan(right := value(Outputs(truth))):
        # As in sMAPE where both are 0. Nearly right answers stand in, against larger such errors.
        near = truth + up / 100
        return value(Outputs(near)), [[value(Outputs(one))] for one in (near + up, near - down)]
    other = np.random.default_rng(0).permutation(truth)
    sides = (truth + up, np.maximum(truth, other)), (truth - down, np.minimum(truth, other))
    return right, [[value(Outputs(one)) for one in side] for side in sides]


def _try_classes(rows: Rows, value: Callable[[Outputs], float]) -> _Trial:
    truth, classes = rows.truth, rows.classes
    assert classes is not None

    def confident_of(labels: Array) -> Outputs:
        own = labels[:, None] == np.arange(len(classes))
        score = np.where(own, 0.9, 0.1 / max(len(classes) - 1, 1))
        return Outputs(
            labels, score if classes.positive is None else score[:, classes.positive], True
        )

    wrong = [
        (truth + 1) % len(classes),
        np.zeros_like(truth),
        np.full_like(truth, len(classes) - 1),
    ]
    return value(confident_of(truth)), [[value(confident_of(labels)) for labels in wrong]]

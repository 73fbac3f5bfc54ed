"""Trying a user's metric on right and wrong predictions, before it chooses anything."""

import warnings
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
    right, *wrong = _right_and_wrong(rows)
    # An offset changes no correlation, and a sign no size, so some may tie or have no value.
    leads = np.array([value(outputs) for outputs in wrong]) - value(right)
    tolerance = 1e-9 * np.nanmax(np.abs(leads), initial=0)
    if not (leads > tolerance).any() or (leads < -tolerance).any():
        return measure
    text = f"The metric {measure.name} rates wrong answers above right ones"
    if measure.direction_assumed:
        higher = not measure.higher_is_better
        text += (
            f", so {'higher' if higher else 'lower'} is taken to be better. Say so with "
            f"higher_is_better={higher}."
        )
        measure = replace(measure, higher_is_better=higher, direction_assumed=False)
    else:
        text += ". Check its higher_is_better."
    if (classes := rows.classes) is not None and classes.positive is not None:
        positive = classes.names[classes.positive]
        text += f" Check that it takes {positive!r} as positive: its truth is your own labels."
    warn(text)
    return measure


def _right_and_wrong(rows: Rows) -> list[Outputs]:
    """The first are right. The others err to each side, so that a signed error shows as such."""
    truth, classes = rows.truth, rows.classes
    if classes is None:
        step = np.where(truth != 0, np.abs(truth), np.abs(truth).mean()) / 4
        shuffled = np.random.default_rng(0).permutation(truth)
        return [Outputs(one) for one in (truth, truth + step, truth - step, shuffled)]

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
    return [confident_of(labels) for labels in (truth, *wrong)]

"""A user's metric, tried on made-up outputs before anything depends on it."""

import warnings

import numpy as np

from heldout._data.outputs import Outputs
from heldout._data.rows import Rows
from heldout._util.errors import warn
from heldout.metrics._constant import best_constant
from heldout.metrics._measure import Measure
from heldout.metrics._registry import is_built_in
from heldout.metrics._sample import Sample

_ROWS = 200


def try_out(measure: Measure, rows: Rows) -> None:
    """Refuse a result of the wrong shape, and warn of a metric that prefers wrong answers."""
    if is_built_in(measure.name):
        return
    # Evenly through the sorted targets, so that both ends are there.
    picks = np.linspace(0, len(rows) - 1, min(len(rows), _ROWS)).astype(np.intp)
    rows = rows.take(np.argsort(rows.truth, kind="stable")[picks])

    def value(outputs: Outputs) -> float:
        with warnings.catch_warnings(action="ignore"):
            return measure.sign * measure.value_or_nan(Sample.of(rows, outputs))

    value(best_constant(measure, rows).repeated(len(rows)))
    if (classes := rows.classes) is None or classes.positive is None:
        return
    right = np.where(rows.truth == classes.positive, 0.9, 0.1)
    if value(Outputs(rows.truth, right, True)) < value(Outputs(1 - rows.truth, 1 - right, True)):
        warn(
            f"The metric {measure.name} rates wrong answers above right ones. Check its "
            f"higher_is_better, and that it takes {classes.names[classes.positive]!r} as positive: "
            "its truth is your own labels."
        )

"""The model to beat: it knows the training rows' targets and no feature."""

from time import perf_counter

import numpy as np

from heldout._core.outputs import Outputs
from heldout._core.rows import Rows
from heldout._core.types import Array
from heldout._engine.job import Attempt
from heldout._tuning.assessing import Assessment
from heldout._tuning.choosing import Choice
from heldout._tuning.contender import Goal
from heldout.metrics._constant import constant_outputs


def assess_baseline(
    rows: Rows, train: Array, test: Array, goal: Goal, *, training_outputs: bool = False
) -> Assessment:
    """Class shares, the mean, or the cheapest constant call. Nothing here is worth a worker."""
    started = perf_counter()
    weights = None if rows.weights is None else rows.weights[train]
    one = constant_outputs(rows.truth[train], weights, rows.classes, goal.costs, goal.rule)
    fitted = perf_counter()

    def repeated(count: int) -> Outputs:
        return one.take(np.zeros(count, dtype=np.intp))

    outputs = repeated(len(test))
    usage = {
        "fit_seconds": fitted - started,
        "predict_seconds": (perf_counter() - fitted) / len(test),
        "size": sum(part.nbytes for part in (one.prediction, one.score) if part is not None),
    }
    training = repeated(len(train)) if training_outputs else None
    return Assessment(Choice(), Attempt(None, outputs, (), training, usage))

"""Metrics as functions of a few counts, so that a bootstrap redraws those and not the rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout import metrics
from heldout._data.outputs import Outputs
from heldout._util.types import Array
from heldout.metrics._arrays import as_ranking
from heldout.metrics._functions import label_problem
from heldout.metrics._measure import Measure
from heldout.metrics._raw_outputs import is_table
from heldout.metrics._sample import Sample
from heldout.metrics._sweep import sweep_rows

_OF_CONFUSION = (
    *(metrics.accuracy, metrics.error, metrics.balanced_accuracy, metrics.mcc, metrics.kappa),
    *(metrics.precision, metrics.recall, metrics.specificity, metrics.npv, metrics.f1),
)


@dataclass(frozen=True, eq=False)
class CellMetric:
    """A metric by cells: rows that it cannot tell apart share a cell."""

    # Each row's cell, below `cells`.
    cell: Array
    cells: int
    weights: Array | None
    # The metric, given each cell's total weight. NaN where it is undefined.
    value: Callable[[Array], float]


def cell_metric(function: Any, *columns: Any, **options: Any) -> CellMetric | None:
    """`function(*columns, **options)` by cells, if it is a built-in metric that allows that."""
    if any(function is metric for metric in _OF_CONFUSION):
        return _confusion_cells(*label_problem(function.__name__, *columns, **options))
    if function is metrics.auc:
        return _auc_cells(*columns, **options)
    return None


def _confusion_cells(measure: Measure, sample: Sample) -> CellMetric:
    """One row stands for each cell that occurs, and the cell's count is its weight."""
    occurs = np.bincount(sample.cell) > 0
    truth, prediction = np.divmod(occurs.nonzero()[0], sample.class_count)
    outputs = Outputs(prediction)

    def value(counts: Array) -> float:
        return measure.value_or_nan(Sample(truth, outputs, sample.classes, counts))

    return CellMetric((occurs.cumsum() - 1)[sample.cell], len(truth), sample.weights, value)


def _auc_cells(
    truth: Any, scores: Any, positive: object = None, weights: Any = None, average: str = "macro"
) -> CellMetric | None:
    """Going down the scores, a step is a run of positive rows and the negative rows after it.

    A tie that holds both classes is a step of its own, whose pairs count half.
    """
    if is_table(scores):
        return None
    is_positive, score, weight = as_ranking(truth, scores, positive, weights)
    (_, tp, fp), place = sweep_rows(is_positive, score)
    has_positive, has_negative = np.diff(tp, prepend=0) > 0, np.diff(fp, prepend=0) > 0
    mixed = has_positive & has_negative
    begins = (has_positive[1:] & has_negative[:-1]) | mixed[1:] | mixed[:-1]
    step = np.append(0, begins.cumsum())
    count, ties = int(step[-1]) + 1, step[mixed]

    def value(counts: Array) -> float:
        hits, others = counts[:count], counts[count:]
        above = hits.cumsum()
        pairs = float(above[-1]) * float(others.sum())
        return float(others @ above - others[ties] @ hits[ties] / 2) / pairs if pairs else math.nan

    return CellMetric(step[place] + count * ~is_positive, 2 * count, weight, value)

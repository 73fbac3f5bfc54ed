"""The metrics that a bootstrap can compute from counts: AUC, and those of the confusion matrix."""

import math

import numpy as np

from heldout._data.outputs import Outputs
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._ranking import AUC
from heldout.metrics._sample import Sample
from heldout.metrics._sweep import sweep_rows
from heldout.metrics._tally import Tally

__all__ = ["Tally", "tally_of"]


def tally_of(measure: Measure, sample: Sample) -> Tally | None:
    if measure is AUC and sample.score.ndim == 1:
        return _auc_tally(sample.truth == sample.positive, sample.score, sample.weights)
    if measure.needs == "prediction" and sample.classes is not None:
        return _confusion_tally(measure, sample)
    return None


def _confusion_tally(measure: Measure, sample: Sample) -> Tally:
    """One row stands for each cell that occurs, and the cell's count is its weight."""
    occurs = np.bincount(sample.cell) > 0
    truth, prediction = np.divmod(occurs.nonzero()[0], sample.class_count)
    outputs = Outputs(prediction)

    def value(counts: Array) -> float:
        return measure.value_or_nan(Sample(truth, outputs, sample.classes, counts))

    return Tally((occurs.cumsum() - 1)[sample.cell], len(truth), sample.weights, value)


def _auc_tally(positive: Array, score: Array, weights: Array | None) -> Tally:
    """Going down the scores, a step is a run of positive rows and the negative rows after it.

    A tie that holds both classes is a step of its own, whose pairs count half.
    """
    (_, tp, fp), place = sweep_rows(positive, score)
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

    return Tally(step[place] + count * ~positive, 2 * count, weights, value)

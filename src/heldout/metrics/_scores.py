"""The public measures and curves of scores and probabilities."""

from typing import Any

import numpy as np

from heldout._data.outputs import Outputs
from heldout._util.errors import InputError, suggest
from heldout.metrics import _curves, _losses, _ranking
from heldout.metrics._arrays import as_ranking, as_sample, value_or_nan
from heldout.metrics._curves import PrecisionRecallPoints, RocPoints
from heldout.metrics._measure import Measure
from heldout.metrics._raw_outputs import is_table
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._tallies import Tally, tally_of

_AVERAGES = {
    "macro": _ranking.AUC,
    "weighted": _ranking.WEIGHTED_ONE_VS_REST,
    "hand_till": _ranking.HAND_TILL,
}


def _of_table(measure: Measure, truth: Any, scores: Any, positive: object, weights: Any) -> float:
    sample = as_sample(truth, scores, "scores", positive=positive, weights=weights)
    return value_or_nan(measure.name, measure.value, sample)


def auc(
    truth: Any,
    scores: Any,
    *,
    positive: object = None,
    weights: Any = None,
    average: str = "macro",
) -> float:
    """The chance that a positive row outscores a negative one. A tie counts half.

    With more than two classes, `scores` has a column a class, named after it or else in sorted
    order. `average` is then "macro" or "weighted" (each class against the rest, equally or by
    size), or "hand_till" (each pair of classes).
    """
    if average not in _AVERAGES:
        raise InputError(f"unknown average {average!r}. {suggest(average, _AVERAGES)}")
    if is_table(scores):
        return _of_table(_AVERAGES[average], truth, scores, positive, weights)
    return value_or_nan("auc", _ranking.binary_auc, *as_ranking(truth, scores, positive, weights))


def _auc_tally(
    truth: Any, scores: Any, *, positive: object = None, weights: Any = None, average: str = "macro"
) -> Tally | None:
    if is_table(scores):
        return None
    hits, score, weight = as_ranking(truth, scores, positive, weights)
    sample = Sample(hits.view(np.int8), Outputs(score=score), _ranking.TWO_CLASSES, weight)
    return tally_of(_ranking.AUC, sample)


# With a tally, `heldout.stats.bootstrap` sorts once and resamples counts.
vars(auc)["_tally"] = _auc_tally


def partial_auc(
    truth: Any,
    scores: Any,
    *,
    max_fpr: float,
    mcclish: bool = False,
    positive: object = None,
    weights: Any = None,
) -> float:
    """The area under the ROC curve up to a false positive rate.

    With `mcclish` it is rescaled so that chance is 0.5 and a perfect ranking is 1.
    """
    limit = _curves.check_max_fpr(max_fpr)
    ranking = as_ranking(truth, scores, positive, weights)

    def area() -> float:
        curve = _curves.roc_points(*ranking)
        return _curves.partial_area(curve.fpr, curve.tpr, limit, mcclish=mcclish)

    return value_or_nan("partial_auc", area)


def average_precision(
    truth: Any, scores: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The step-wise area under the precision-recall curve; with more classes, its mean."""
    if is_table(scores) and np.shape(scores)[1] > 2:
        return _of_table(_ranking.AVERAGE_PRECISION, truth, scores, positive, weights)
    ranking = as_ranking(truth, scores, positive, weights)
    return value_or_nan("average_precision", _ranking.binary_average_precision, *ranking)


def log_loss(
    truth: Any, probabilities: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The mean of minus the natural logarithm of the probability given to the true class."""
    sample = as_sample(truth, probabilities, "probabilities", positive=positive, weights=weights)
    return value_or_nan("log_loss", _losses.LOG_LOSS.value, sample)


def brier(truth: Any, probabilities: Any, *, positive: object = None, weights: Any = None) -> float:
    """The mean squared error of the probabilities; with more than two classes, summed over them."""
    sample = as_sample(truth, probabilities, "probabilities", positive=positive, weights=weights)
    return value_or_nan("brier", _losses.BRIER.value, sample)


def roc_curve(
    truth: Any,
    scores: Any,
    *,
    positive: object = None,
    weights: Any = None,
    corners: bool = False,
) -> RocPoints:
    """`fpr`, `tpr` and `thresholds`: a point for each distinct score, or only where it bends."""
    try:
        curve = _curves.roc_points(*as_ranking(truth, scores, positive, weights))
    except Undefined as reason:
        raise InputError(f"there is no ROC curve: {reason}. Add rows of the other.") from None
    return _curves.corners_of(curve) if corners else curve


def precision_recall_curve(
    truth: Any, scores: Any, *, positive: object = None, weights: Any = None
) -> PrecisionRecallPoints:
    """`precision`, `recall` and `thresholds`: a point for each distinct score, highest first."""
    try:
        return _curves.precision_recall_points(*as_ranking(truth, scores, positive, weights))
    except Undefined as reason:
        raise InputError(f"there is no curve: {reason}. Add rows of the other.") from None

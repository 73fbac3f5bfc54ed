"""The public functions of `heldout.metrics`."""

from typing import Any

import numpy as np

from heldout._util.errors import InputError, listing, suggest, warn
from heldout._util.types import Array
from heldout.metrics import _curves, _losses, _ranking
from heldout.metrics._arrays import as_ranking, as_sample, value_or_nan
from heldout.metrics._costs import Costs, resolve_costs
from heldout.metrics._curves import PrecisionRecallPoints, RocPoints
from heldout.metrics._measure import Measure
from heldout.metrics._raw_outputs import OutputKind, is_table
from heldout.metrics._registry import find_measure
from heldout.metrics._sample import Sample, Undefined

_AVERAGES = {
    "macro": _ranking.AUC,
    "weighted": _ranking.WEIGHTED_ONE_VS_REST,
    "hand_till": _ranking.HAND_TILL,
}
# These metrics are the same whichever class is positive, so none need be named.
_SYMMETRIC = ("accuracy", "error", "balanced_accuracy", "mcc", "kappa")


def label_problem(
    name: str, truth: Any, predictions: Any, positive: object = None, weights: Any = None
) -> tuple[Measure, Sample]:
    symmetric = name in _SYMMETRIC
    sample = as_sample(truth, predictions, "predictions", positive, weights, symmetric=symmetric)
    return find_measure(name, "binary" if sample.class_count == 2 else "multiclass"), sample


def _of_labels(name: str, truth: Any, predictions: Any, positive: object, weights: Any) -> float:
    measure, sample = label_problem(name, truth, predictions, positive, weights)
    return value_or_nan(name, measure.value, sample)


def accuracy(
    truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The proportion of rows that are predicted correctly."""
    return _of_labels("accuracy", truth, predictions, positive, weights)


def error(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """The proportion of rows that are predicted wrongly."""
    return _of_labels("error", truth, predictions, positive, weights)


def balanced_accuracy(
    truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The mean recall of the classes that are present."""
    return _of_labels("balanced_accuracy", truth, predictions, positive, weights)


def precision(
    truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The proportion of predicted positives that are right. With more classes, the macro mean."""
    return _of_labels("precision", truth, predictions, positive, weights)


def recall(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """The proportion of positive rows that are found. With more classes, the macro mean."""
    return _of_labels("recall", truth, predictions, positive, weights)


def specificity(
    truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The proportion of negative rows that are predicted negative."""
    return _of_labels("specificity", truth, predictions, positive, weights)


def npv(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """The proportion of predicted negatives that are right."""
    return _of_labels("npv", truth, predictions, positive, weights)


def f1(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """The harmonic mean of precision and recall. With more classes, the macro mean."""
    return _of_labels("f1", truth, predictions, positive, weights)


def mcc(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """Matthews's correlation between the truth and the predicted labels."""
    return _of_labels("mcc", truth, predictions, positive, weights)


def kappa(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """Cohen's agreement beyond chance."""
    return _of_labels("kappa", truth, predictions, positive, weights)


def cost(
    truth: Any,
    predictions: Any,
    costs: Costs,
    *,
    positive: object = None,
    weights: Any = None,
    prevalence: float | None = None,
) -> float:
    """The cost per row, at the data's proportion of positives or else at `prevalence`."""
    sample = as_sample(truth, predictions, "predictions", positive, weights, symmetric=True)
    if (table := resolve_costs(costs, prevalence, sample.classes)) is None:
        raise InputError("a cost needs costs, such as Costs(fn=5, fp=1).")
    if table.by_row is not None:
        raise InputError(
            f"a cost names the column {table.by_row.columns[0]!r}, but this function takes no "
            "table. Use score(truth, predictions=..., costs=..., features=frame)."
        )
    return value_or_nan("cost", table.value, sample)


def confusion_matrix(
    truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> Array:
    """Counts with true classes as rows and predicted classes as columns, both in sorted order.

    With weights, they are sums of the weights after scaling to mean 1.
    """
    sample = as_sample(truth, predictions, "predictions", positive, weights, symmetric=True)
    if sample.classes is not None and sample.classes.order is not None:
        warn(
            f"The confusion matrix is in sorted order ({listing(sample.classes.names)}), not in "
            "the order of the categories. heldout.score(...).confusion() keeps and names that."
        )
    return sample.confusion


def _value(
    measure: Measure, kind: OutputKind, truth: Any, values: Any, positive: object, weights: Any
) -> float:
    sample = as_sample(truth, values, kind, positive, weights)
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

    With more than two classes, `scores` has a column per class, named after it or else in sorted
    order. `average` is then "macro" or "weighted" (each class against the rest, equally or by
    size), or "hand_till" (each pair of classes).
    """
    if average not in _AVERAGES:
        raise InputError(f"unknown average {average!r}. {suggest(average, _AVERAGES)}")
    if is_table(scores):
        return _value(_AVERAGES[average], "scores", truth, scores, positive, weights)
    return value_or_nan("auc", _ranking.binary_auc, *as_ranking(truth, scores, positive, weights))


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
        return _value(_ranking.AVERAGE_PRECISION, "scores", truth, scores, positive, weights)
    ranking = as_ranking(truth, scores, positive, weights)
    return value_or_nan("average_precision", _ranking.binary_average_precision, *ranking)


def log_loss(
    truth: Any, probabilities: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The mean of minus the natural logarithm of the probability given to the true class."""
    return _value(_losses.LOG_LOSS, "probabilities", truth, probabilities, positive, weights)


def brier(truth: Any, probabilities: Any, *, positive: object = None, weights: Any = None) -> float:
    """The mean squared error of the probabilities; with more than two classes, summed over them."""
    return _value(_losses.BRIER, "probabilities", truth, probabilities, positive, weights)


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
        raise InputError(f"there is no ROC curve: {reason}. Add rows of both classes.") from None
    return _curves.corners_of(curve) if corners else curve


def precision_recall_curve(
    truth: Any, scores: Any, *, positive: object = None, weights: Any = None
) -> PrecisionRecallPoints:
    """`precision`, `recall` and `thresholds`: a point for each distinct score, highest first."""
    try:
        return _curves.precision_recall_points(*as_ranking(truth, scores, positive, weights))
    except Undefined as reason:
        raise InputError(f"there is no curve: {reason}. Add rows of both classes.") from None


def _of_numbers(measure: Measure, truth: Any, predictions: Any, weights: Any) -> float:
    sample = as_sample(truth, predictions, "predictions", weights=weights, task="regression")
    return value_or_nan(measure.name, measure.value, sample)


def mse(truth: Any, predictions: Any, *, weights: Any = None) -> float:
    """The mean squared error."""
    return _of_numbers(_losses.MSE, truth, predictions, weights)


def rmse(truth: Any, predictions: Any, *, weights: Any = None) -> float:
    """The root of the mean squared error."""
    return _of_numbers(_losses.RMSE, truth, predictions, weights)


def mae(truth: Any, predictions: Any, *, weights: Any = None) -> float:
    """The mean absolute error."""
    return _of_numbers(_losses.MAE, truth, predictions, weights)


def r2(truth: Any, predictions: Any, *, weights: Any = None) -> float:
    """One minus the mean squared error over the truth's variance."""
    return _of_numbers(_losses.R2, truth, predictions, weights)

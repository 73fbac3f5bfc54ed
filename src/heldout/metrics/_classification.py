"""The public measures of predicted labels."""

from functools import partial
from typing import Any

from heldout._util.errors import InputError, listing, warn
from heldout._util.types import Array
from heldout.metrics._arrays import as_sample, value_or_nan
from heldout.metrics._costs import Costs, resolve_costs
from heldout.metrics._measure import Measure
from heldout.metrics._registry import find_measure
from heldout.metrics._sample import Sample
from heldout.metrics._tallies import Tally, tally_of

# Their value is the same whichever class is positive, so none need be named.
_SYMMETRIC = ("accuracy", "error", "balanced_accuracy", "mcc", "kappa")


def _problem(
    name: str, truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> tuple[Measure, Sample]:
    symmetric = name in _SYMMETRIC
    sample = as_sample(
        truth, predictions, "predictions", positive=positive, weights=weights, symmetric=symmetric
    )
    return find_measure(name, "binary" if sample.class_count == 2 else "multiclass"), sample


def _value(name: str, truth: Any, predictions: Any, positive: object, weights: Any) -> float:
    measure, sample = _problem(name, truth, predictions, positive=positive, weights=weights)
    return value_or_nan(name, measure.value, sample)


def accuracy(
    truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The share of rows called rightly."""
    return _value("accuracy", truth, predictions, positive, weights)


def error(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """The share of rows called wrongly."""
    return _value("error", truth, predictions, positive, weights)


def balanced_accuracy(
    truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The mean recall of the classes that are present."""
    return _value("balanced_accuracy", truth, predictions, positive, weights)


def precision(
    truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The share of positive calls that are right. With more classes, the mean over them."""
    return _value("precision", truth, predictions, positive, weights)


def recall(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """The share of positive rows that are found. With more classes, the mean over them."""
    return _value("recall", truth, predictions, positive, weights)


def specificity(
    truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> float:
    """The share of negative rows that are called negative."""
    return _value("specificity", truth, predictions, positive, weights)


def npv(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """The share of negative calls that are right."""
    return _value("npv", truth, predictions, positive, weights)


def f1(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """The harmonic mean of precision and recall. With more classes, the mean over them."""
    return _value("f1", truth, predictions, positive, weights)


def mcc(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """Matthews's correlation between the truth and the calls."""
    return _value("mcc", truth, predictions, positive, weights)


def kappa(truth: Any, predictions: Any, *, positive: object = None, weights: Any = None) -> float:
    """Cohen's agreement beyond chance."""
    return _value("kappa", truth, predictions, positive, weights)


def cost(
    truth: Any,
    predictions: Any,
    costs: Costs,
    *,
    positive: object = None,
    weights: Any = None,
    prevalence: float | None = None,
) -> float:
    """The cost per row, at the data's share of positives or else at `prevalence`."""
    sample = as_sample(
        truth, predictions, "predictions", positive=positive, weights=weights, symmetric=True
    )
    if (table := resolve_costs(costs, prevalence, sample.classes)) is None:
        raise InputError("a cost needs costs, such as Costs(fn=5, fp=1).")
    return value_or_nan("cost", table.value, sample)


def confusion_matrix(
    truth: Any, predictions: Any, *, positive: object = None, weights: Any = None
) -> Array:
    """Counts with true classes as rows and called classes as columns, both in sorted order.

    With weights, they are sums of the weights after scaling to mean 1.
    """
    sample = as_sample(
        truth, predictions, "predictions", positive=positive, weights=weights, symmetric=True
    )
    if sample.classes is not None and sample.classes.order is not None:
        warn(
            f"The confusion matrix is in sorted order ({listing(sample.classes.names)}), not in "
            "the order of the categories. heldout.score(...).confusion() keeps and names that."
        )
    return sample.confusion


def _tally(name: str, *columns: Any, **options: Any) -> Tally | None:
    return tally_of(*_problem(name, *columns, **options))


# With a tally, `heldout.stats.bootstrap` resamples the cells' counts and not the rows.
for _function in (
    *(accuracy, error, balanced_accuracy, mcc, kappa),
    *(precision, recall, specificity, npv, f1),
):
    vars(_function)["_tally"] = partial(_tally, _function.__name__)

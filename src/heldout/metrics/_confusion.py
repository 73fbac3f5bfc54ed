"""Metrics of the confusion matrix, each a formula of its diagonal and its two margins."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import OneClass, Sample, Undefined


class Margins(NamedTuple):
    """For each class, the rows predicted correctly, those of it, and those predicted as it."""

    correct: Array
    actual: Array
    predicted: Array
    # These mean nothing with more than two classes.
    positive: int
    negative: int


# Both a metric's value and its influence values follow from one of these.
_Formula: TypeAlias = Callable[[Margins], Any]


def _value(formula: _Formula, sample: Sample) -> float:
    return float(formula(_margins(sample)))


def _influence(formula: _Formula, sample: Sample) -> Array:
    # A step along the imaginary axis gives each derivative exactly, with no formula to derive.
    margins, step = _margins(sample), sample.total * 1e-30
    point = np.array(margins[:3], dtype=complex)
    # Among more than two classes a formula treats all alike, so equal margins have equal slopes.
    codes = alike = np.arange(sample.class_count)
    if len(codes) > 2:
        _, codes, alike = np.unique(point.real, axis=1, return_index=True, return_inverse=True)
    slopes = np.empty((len(point), len(codes)))
    for margin, i in np.ndindex(slopes.shape):
        moved = point.copy()
        moved[margin, codes[i]] += step * 1j
        slopes[margin, i] = formula(Margins(moved[0], moved[1], moved[2], *margins[3:])).imag
    correct, actual, predicted = slopes[:, alike.ravel()] * (sample.total / step)
    if sample.class_count**2 <= len(sample):
        return np.asarray((np.diag(correct) + actual[:, None] + predicted).ravel()[sample.cell])
    own = correct[sample.truth] * _correct(sample) + actual[sample.truth]
    return np.asarray(own + predicted[sample.prediction])


def _margins(sample: Sample) -> Margins:
    positive = sample.positive if sample.class_count == 2 else 0
    return Margins(*sample.margins, positive, 1 - positive)


def _ratio(top: Any, bottom: Any, reason: str = "no row has any weight") -> Any:
    if np.size(bottom) == 0 or np.any(np.real(bottom) <= 0):
        raise Undefined(reason)
    return top / bottom


def _accuracy(m: Margins) -> Any:
    return _ratio(m.correct.sum(), m.actual.sum())


def _error(m: Margins) -> Any:
    return _ratio((m.actual - m.correct).sum(), m.actual.sum())


def _recall(m: Margins) -> Any:
    return _ratio(m.correct[m.positive], m.actual[m.positive], "there are no positive rows")


def _specificity(m: Margins) -> Any:
    return _ratio(m.correct[m.negative], m.actual[m.negative], "there are no negative rows")


def _precision(m: Margins) -> Any:
    return _ratio(m.correct[m.positive], m.predicted[m.positive], "no row was predicted positive")


def _npv(m: Margins) -> Any:
    return _ratio(m.correct[m.negative], m.predicted[m.negative], "no row was predicted negative")


def _f1(m: Margins) -> Any:
    size = m.actual[m.positive] + m.predicted[m.positive]
    return _ratio(2 * m.correct[m.positive], size, "no row is positive or was predicted positive")


def _balanced_accuracy(m: Margins) -> Any:
    present = m.actual.real > 0
    if present.sum() < 2:
        raise OneClass
    return (m.correct[present] / m.actual[present]).mean()


def _class_precisions(m: Margins, among: Array) -> Any:
    return _ratio(m.correct[among], m.predicted[among], "a class was never predicted")


def _class_f1s(m: Margins, among: Array) -> Any:
    return _ratio(2 * m.correct[among], (m.actual + m.predicted)[among])


@dataclass(frozen=True)
class _Averaged:
    """A per-class formula averaged over classes, equally or by their sizes."""

    per_class: Callable[[Margins, Array], Any]
    by_size: bool = False

    def __call__(self, m: Margins) -> Any:
        among = (m.actual if self.by_size else m.actual + m.predicted).real > 0
        values = self.per_class(m, among)
        return values @ m.actual[among] / m.actual.sum() if self.by_size else values.mean()


def _excess_agreement(m: Margins) -> Any:
    return m.correct.sum() * m.actual.sum() - m.actual @ m.predicted


def _mcc(m: Margins) -> Any:
    if min(np.count_nonzero(m.actual.real), np.count_nonzero(m.predicted.real)) < 2:
        raise Undefined("the truth or the predicted labels hold one class only")
    n = m.actual.sum()
    spread = np.sqrt((m.actual @ (n - m.actual)) * (m.predicted @ (n - m.predicted)))
    return _ratio(_excess_agreement(m), spread, "one class has all the weight")


def _kappa(m: Margins) -> Any:
    most = m.actual @ (m.actual.sum() - m.predicted)
    return _ratio(_excess_agreement(m), most, "the truth and the predictions are all one class")


def _correct(sample: Sample) -> Array:
    return np.asarray(sample.truth == sample.prediction)


def _wrong(sample: Sample) -> Array:
    return (~_correct(sample)).astype(np.float64)


def _all_rows(sample: Sample) -> Array:
    return np.ones(len(sample), dtype=bool)


def _class_recalls(sample: Sample) -> Iterator[tuple[Array, Array]]:
    """One at a time, since all together take a byte for each row and class."""
    correct = _correct(sample)
    return ((correct, sample.truth == code) for code in np.flatnonzero(sample.class_sizes))


def _measure(name: str, of: _Formula, **details: Any) -> Measure:
    measure = Measure(name, partial(_value, of), True, influence=partial(_influence, of))
    return replace(measure, **details)


def _proportion(name: str, of: _Formula, among: Callable[..., Array], **details: Any) -> Measure:
    """The proportion of correct predictions among some of the rows."""
    measure = _measure(name, of, family="share", shares=lambda s: [(_correct(s), among(s))])
    return replace(measure, **details)


ACCURACY = _proportion("accuracy", _accuracy, _all_rows, loss=_wrong)
ERROR = replace(
    _measure("error", _error, higher_is_better=False, loss=_wrong, family="share"),
    shares=lambda sample: [(~_correct(sample), _all_rows(sample))],
)
RECALL = _proportion("recall", _recall, lambda s: s.truth == s.positive)
SPECIFICITY = _proportion("specificity", _specificity, lambda s: s.truth != s.positive)
PRECISION = _proportion("precision", _precision, lambda s: s.prediction == s.positive)
NPV = _proportion("npv", _npv, lambda s: s.prediction != s.positive)
# Its proportion is J = TP / (TP + FP + FN), and F1 = 2J / (1 + J).
F1 = _proportion(
    "f1", _f1, lambda s: (s.truth == s.positive) | (s.prediction == s.positive), family="f1"
)
BALANCED_ACCURACY = _measure(
    "balanced_accuracy", _balanced_accuracy, family="share", shares=_class_recalls
)
MCC = _measure("mcc", _mcc, bounds=(-1.0, 1.0), family="agreement")


def _mcc_or_zero(m: Margins) -> Any:
    return _mcc(m) if np.count_nonzero(m.predicted.real) > 1 else 0 * _accuracy(m)


# For the baseline: a constant is uncorrelated with the truth, which gives MCC something to beat.
MCC_OR_ZERO = _measure("mcc", _mcc_or_zero, bounds=MCC.bounds, family=MCC.family)
KAPPA = _measure("kappa", _kappa, bounds=(-1.0, 1.0), family="agreement")
MACRO_RECALL = replace(BALANCED_ACCURACY, name="recall")
MACRO_PRECISION = _measure("precision", _Averaged(_class_precisions))
MACRO_F1 = _measure("f1", _Averaged(_class_f1s))
WEIGHTED_PRECISION = _measure("precision_weighted", _Averaged(_class_precisions, by_size=True))
WEIGHTED_F1 = _measure("f1_weighted", _Averaged(_class_f1s, by_size=True))


def _jaccard(sample: Sample) -> float:
    f1 = F1.value(sample)
    return f1 / (2 - f1)


def _mean_jaccard(sample: Sample, *, by_size: bool) -> float:
    right, actual, predicted = (margin / sample.total for margin in sample.margins)
    union = actual + predicted - right
    seen = union > 0
    return float(np.average(right[seen] / union[seen], weights=actual[seen] if by_size else None))


MEAN_JACCARDS = (
    Measure("jaccard_macro", lambda s: _mean_jaccard(s, by_size=False), True, family="bootstrap"),
    Measure("jaccard_weighted", lambda s: _mean_jaccard(s, by_size=True), True, family="bootstrap"),
)
JACCARD = replace(
    F1,
    name="jaccard",
    value=_jaccard,
    influence=lambda s: F1.influence(s) * 2 / (2 - F1.value(s)) ** 2,  # type: ignore[misc]
    family="share",
)
MICRO_JACCARD = _measure("jaccard_micro", lambda m: _accuracy(m) / (2 - _accuracy(m)))


def _likelihood_ratio(name: str, *, of_positive: bool) -> Measure:
    """How much more often a positive row gets one predicted label than a negative row does."""

    def formula(m: Margins) -> Any:
        recall, specificity = _recall(m), _specificity(m)
        if of_positive:
            return _ratio(recall, 1 - specificity, "no negative row was predicted positive")
        return _ratio(1 - recall, specificity, "no negative row was predicted negative")

    def shares(sample: Sample) -> list[tuple[Array, Array]]:
        labelled = (sample.prediction == sample.positive) == of_positive
        positive = sample.truth == sample.positive
        return [(labelled, positive), (labelled, ~positive)]

    details = {"bounds": (0.0, math.inf), "family": "ratio", "shares": shares}
    return _measure(name, formula, higher_is_better=of_positive, **details)


LIKELIHOOD_RATIOS = (
    _likelihood_ratio("positive_likelihood_ratio", of_positive=True),
    _likelihood_ratio("negative_likelihood_ratio", of_positive=False),
)

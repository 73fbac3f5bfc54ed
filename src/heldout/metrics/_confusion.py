"""Measures of the confusion matrix.

Each is a formula of three vectors with one entry a class: the rows called rightly, the rows that
are of the class, and the rows called as it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined

Proportions = list[tuple[Array, Array]]


class Margins(NamedTuple):
    correct: Array
    actual: Array
    predicted: Array
    # The positive class; meaningless with more than two.
    positive: int


@dataclass(frozen=True)
class _Formula:
    of: Callable[[Margins], Any]

    def value(self, sample: Sample) -> float:
        return float(self.of(_margins(sample)))

    def influence(self, sample: Sample) -> Array:
        # A step along the imaginary axis gives each derivative exactly, with no formula to derive.
        margins = _margins(sample)
        step = sample.total * 1e-30
        point = np.array(margins[:3], dtype=complex)
        slopes = np.empty(point.shape)
        for index in np.ndindex(point.shape):
            moved = point.copy()
            moved[index] += step * 1j
            slopes[index] = self.of(Margins(moved[0], moved[1], moved[2], margins.positive)).imag
        correct, actual, predicted = slopes * (sample.total / step)
        return np.asarray((np.diag(correct) + actual[:, None] + predicted).ravel()[sample.cell])


def _margins(sample: Sample) -> Margins:
    counts = sample.confusion.astype(np.float64)
    positive = sample.positive if len(counts) == 2 else 0
    return Margins(counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0), positive)


def _ratio(top: Any, bottom: Any, reason: str) -> Any:
    if np.size(bottom) == 0 or np.any(np.real(bottom) <= 0):
        raise Undefined(reason)
    return top / bottom


def _accuracy(m: Margins) -> Any:
    return _ratio(m.correct.sum(), m.actual.sum(), "no row has any weight")


def _error(m: Margins) -> Any:
    return _ratio((m.actual - m.correct).sum(), m.actual.sum(), "no row has any weight")


def _recall(m: Margins) -> Any:
    return _ratio(m.correct[m.positive], m.actual[m.positive], "there are no positive rows")


def _specificity(m: Margins) -> Any:
    return _ratio(m.correct[1 - m.positive], m.actual[1 - m.positive], "there are no negative rows")


def _precision(m: Margins) -> Any:
    return _ratio(m.correct[m.positive], m.predicted[m.positive], "no row was called positive")


def _npv(m: Margins) -> Any:
    return _ratio(
        m.correct[1 - m.positive], m.predicted[1 - m.positive], "no row was called negative"
    )


def _f1(m: Margins) -> Any:
    size = m.actual[m.positive] + m.predicted[m.positive]
    return _ratio(2 * m.correct[m.positive], size, "no row is positive or was called positive")


def _balanced_accuracy(m: Margins) -> Any:
    present = m.actual.real > 0
    if present.sum() < 2:
        raise Undefined("only one class is present")
    return (m.correct[present] / m.actual[present]).mean()


def _class_precisions(m: Margins, among: Array) -> Any:
    return _ratio(m.correct[among], m.predicted[among], "a class was never called")


def _class_f1s(m: Margins, among: Array) -> Any:
    return _ratio(2 * m.correct[among], (m.actual + m.predicted)[among], "no row has any weight")


@dataclass(frozen=True)
class _Averaged:
    """A per-class formula averaged over classes, equally or by their sizes."""

    per_class: Callable[[Margins, Array], Any]
    by_size: bool = False

    def __call__(self, m: Margins) -> Any:
        among = (m.actual if self.by_size else m.actual + m.predicted).real > 0
        values = self.per_class(m, among)
        return values @ m.actual[among] / m.actual.sum() if self.by_size else values.mean()


def _mcc(m: Margins) -> Any:
    if min(np.count_nonzero(m.actual.real), np.count_nonzero(m.predicted.real)) < 2:
        raise Undefined("the truth or the calls hold one class only")
    n = m.actual.sum()
    spread = np.sqrt((m.actual @ (n - m.actual)) * (m.predicted @ (n - m.predicted)))
    return _ratio(
        m.correct.sum() * n - m.actual @ m.predicted, spread, "one class has all the weight"
    )


def _kappa(m: Margins) -> Any:
    n = m.actual.sum()
    agreement = m.correct.sum() * n - m.actual @ m.predicted
    return _ratio(
        agreement, m.actual @ (n - m.predicted), "the truth and the calls are all one class"
    )


def _correct(sample: Sample) -> Array:
    return np.asarray(sample.truth == sample.prediction)


def _wrong(sample: Sample) -> Array:
    return (~_correct(sample)).astype(np.float64)


def _correct_among(select: Callable[[Sample], Array]) -> Callable[[Sample], Proportions]:
    return lambda sample: [(_correct(sample), select(sample))]


def _all_rows(sample: Sample) -> Array:
    return np.ones(len(sample), dtype=bool)


def _class_recalls(sample: Sample) -> Proportions:
    correct = _correct(sample)
    return [
        (correct, sample.truth == code) for code in np.flatnonzero(sample.confusion.sum(axis=1))
    ]


def _measure(name: str, of: Callable[[Margins], Any], **details: Any) -> Measure:
    formula = _Formula(of)
    return replace(Measure(name, formula.value, True, influence=formula.influence), **details)


def _proportion(
    name: str, of: Callable[[Margins], Any], among: Callable[[Sample], Array]
) -> Measure:
    return _measure(name, of, family="share", shares=_correct_among(among))


ACCURACY = replace(_proportion("accuracy", _accuracy, _all_rows), loss=_wrong)
ERROR = _measure(
    "error",
    _error,
    higher_is_better=False,
    loss=_wrong,
    family="share",
    shares=lambda sample: [(~_correct(sample), _all_rows(sample))],
)
RECALL = _proportion("recall", _recall, lambda s: s.truth == s.positive)
SPECIFICITY = _proportion("specificity", _specificity, lambda s: s.truth != s.positive)
PRECISION = _proportion("precision", _precision, lambda s: s.prediction == s.positive)
NPV = _proportion("npv", _npv, lambda s: s.prediction != s.positive)
# Its share is J = TP / (TP + FP + FN), and F1 = 2J / (1 + J).
F1 = replace(
    _proportion("f1", _f1, lambda s: (s.truth == s.positive) | (s.prediction == s.positive)),
    family="f1",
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

"""How well probabilities match outcomes: the calibration error, slope, intercept and ratio."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from heldout._data.outputs import Outputs
from heldout._util.types import Array
from heldout.metrics._logistic import expit, fit_intercept, fit_line
from heldout.metrics._measure import Measure
from heldout.metrics._ranking import TWO_CLASSES
from heldout.metrics._sample import Sample, Undefined

BINS = 10
# Log-odds that differ by less are equal but for rounding.
_ROUNDING = 1e-9


class Fitted(NamedTuple):
    """A statistic, with each row's influence on it."""

    value: float
    influence: Array


class Forecasts:
    """The probability of one event in each row, and whether the event happened.

    The event is the positive class of two. Among more, it is that the likeliest class is right.
    """

    def __init__(self, sample: Sample) -> None:
        p = sample.probability
        event = sample.positive if p.ndim == 1 else p.argmax(axis=1)
        self.predicted = np.asarray(p if p.ndim == 1 else p.max(axis=1), dtype=np.float64)
        self.outcome = (sample.truth == event).astype(np.intp)
        self.weight = sample.weight
        self.share = sample.weight / sample.total

    @cached_property
    def expected(self) -> float:
        return float(self.share @ self.predicted)

    @cached_property
    def observed(self) -> float:
        return float(self.share @ self.outcome)

    @cached_property
    def _position(self) -> Array:
        """Each row's, among the distinct probabilities."""
        return np.unique(self.predicted, return_inverse=True)[1]

    def bins(self, count: int) -> Array:
        """Of about equal weight. Equal probabilities share one, so row order never matters."""
        position = self._position
        sizes = np.bincount(position, self.weight)
        middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        return np.asarray(np.minimum(middles * count + 1e-9, count - 1).astype(np.intp)[position])

    @cached_property
    def bin(self) -> Array:
        """Each row's, among those of the calibration error."""
        return self.bins(BINS)

    @cached_property
    def gaps(self) -> Array:
        """Each bin's observed minus predicted proportion, times its part of the weight."""
        return np.bincount(self.bin, self.share * (self.outcome - self.predicted))

    @cached_property
    def certain(self) -> Array:
        """Probabilities of 0 or 1 have no log-odds, so the slope and intercept leave them out."""
        return np.asarray((self.predicted <= 0) | (self.predicted >= 1))

    @property
    def error(self) -> Fitted:
        signed = np.where(self.gaps < 0, -1, 1)[self.bin] * (self.outcome - self.predicted)
        value = float(np.abs(self.gaps).sum())
        return Fitted(value, signed - value)

    @property
    def observed_over_expected(self) -> Fitted:
        if not self.expected:
            raise Undefined("every probability is 0")
        ratio = self.observed / self.expected
        return Fitted(ratio, (self.outcome - ratio * self.predicted) / self.expected)

    @cached_property
    def intercept(self) -> Fitted:
        used, x, y, share = self._on_log_odds
        fitted = expit(x + (value := fit_intercept(x, y, share)))
        return self._fitted(value, used, y - fitted, float(share @ (fitted * (1 - fitted))))

    @cached_property
    def slope(self) -> Fitted:
        used, x, y, share = self._on_log_odds
        if np.ptp(x) < _ROUNDING:
            but = " other than 0 and 1" * bool(self.certain.any())
            raise Undefined(f"all the probabilities{but} are equal")
        with_event, without = x[y == 1], x[y == 0]
        if with_event.min() >= without.max() or with_event.max() <= without.min():
            raise Undefined("the probabilities separate the outcomes, so the slope is infinite")
        intercept, slope = fit_line(x, y, share)
        fitted = expit(intercept + slope * x)
        information = share * fitted * (1 - fitted)
        centred = x - (information @ x) / information.sum()
        return self._fitted(slope, used, centred * (y - fitted), float(information @ centred**2))

    @cached_property
    def _on_log_odds(self) -> tuple[Array, Array, Array, Array]:
        used = ~self.certain & (self.weight > 0)
        if not used.any():
            raise Undefined("every probability is 0 or 1")
        p, y = self.predicted[used], self.outcome[used]
        if not np.ptp(y):
            but = " whose probability is not 0 or 1" * bool(self.certain.any())
            raise Undefined(f"all the rows{but} have the same outcome")
        return used, np.log(p) - np.log1p(-p), y, self.share[used]

    def _fitted(self, value: float, used: Array, score: Array, information: float) -> Fitted:
        if information < np.finfo(np.float64).eps:
            raise Undefined("the probabilities are too near 0 and 1")
        influence = np.zeros(len(used))
        influence[used] = score / information
        return Fitted(value, influence)


def for_class(sample: Sample, code: int) -> Sample:
    """That class against the rest."""
    p = sample.probability
    p = p[:, code] if p.ndim == 2 else p if code == sample.positive else 1 - p
    truth = (sample.truth == code).astype(np.intp)
    return Sample(truth, Outputs(None, p, True), TWO_CLASSES, sample.weights)


def _ece(sample: Sample) -> float:
    return Forecasts(sample).error.value


def _ece_influence(sample: Sample) -> Array:
    return Forecasts(sample).error.influence


ECE = Measure("ece", _ece, False, "probabilities", influence=_ece_influence, family="ece")

"""Calibration of a classifier: a map from its scores to probabilities, and how it is learned."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout._util.errors import InputError
from heldout._util.types import Array
from heldout.metrics._logistic import fit_line
from heldout.metrics._sample import Sample, Undefined

METHODS = ("sigmoid", "isotonic")
# No calibrated probability is nearer to 0 or 1. A double cannot come much nearer to 1.
_MIN_PROBABILITY = 1e-15
_MAX_LOG_ODDS = -math.log(_MIN_PROBABILITY)
# Scores that differ by less than this part of their size are equal but for rounding.
_ROUNDING = 1e-12
# In log-odds for each standard deviation: as good as flat, and yet it keeps the rows' order.
_MIN_SLOPE = 1e-6
# Flat steps would tie many rows, so that no threshold could flag a given share of them.
_TILT = 1e-6


@dataclass(frozen=True, eq=False)
class Calibrator:
    """A curve for each class against the rest, or one for the positive class of two.

    Its fields are plain values, and part of the stored format.
    """

    method: str
    # The positive class of two; None for more.
    positive: int | None
    # Whether the scores are probabilities. A sigmoid then takes their log-odds.
    probabilistic: bool
    # What a curve takes is clipped at plus and minus this.
    limit: float
    # Sigmoid: each curve's intercept and slope. Isotonic: the x and the y of its corners.
    curves: list[Any]

    def apply(self, score: Array) -> Outputs:
        """Calibrated probabilities, with the most probable class as the predicted label."""
        probabilities = self.probabilities(score)
        score = probabilities if self.positive is None else probabilities[:, self.positive].copy()
        return Outputs(probabilities.argmax(axis=1), score, True)

    def probabilities(self, score: Array) -> Array:
        """One column a class."""
        values = score[:, None] if score.ndim == 1 else score
        for step in self.steps():
            values = step(values)
        return values

    def for_other_class(self) -> "Calibrator":
        """The same probabilities, from the score of the other class of two."""
        assert self.positive is not None
        ((first, second),) = self.curves
        curve: list[Any]
        if self.method == "sigmoid":
            curve = [-first, second]
        else:
            curve = [[self.probabilistic - x for x in first[::-1]], [1 - y for y in second[::-1]]]
        return replace(self, positive=1 - self.positive, curves=[curve])

    def steps(self) -> list[Callable[..., Any]]:
        """Other libraries' functions alone, so that an export computes the very same numbers."""
        from scipy import special
        from sklearn.preprocessing import normalize

        log_odds = self.method == "sigmoid" and self.probabilistic
        steps: list[Callable[..., Any]] = [special.logit] if log_odds else []
        steps.append(partial(np.clip, a_min=-self.limit, a_max=self.limit))
        if self.method == "sigmoid":
            intercepts, slopes = np.transpose(self.curves)
            steps += [partial(np.multiply, slopes), partial(np.add, intercepts), special.expit]
        else:
            each = [partial(np.interp, xp=np.array(x), fp=np.array(y)) for x, y in self.curves]
            steps += [np.transpose, partial(map, operator.call, each), list, np.column_stack]
        steps.append(partial(np.clip, a_min=_MIN_PROBABILITY, a_max=1 - _MIN_PROBABILITY))
        if self.positive is None:
            return [*steps, partial(normalize, norm="l1")]
        other = np.eye(2)[1 - self.positive]
        return [*steps, partial(np.multiply, 1 - 2 * other), partial(np.add, other)]


def check_calibration(method: object, classes: Classes | None) -> str | None:
    """Read a `calibrate` argument, and refuse one that the task cannot use."""
    if method is None:
        return None
    if (name := str(method).strip().casefold()) not in METHODS:
        raise InputError(f"unknown calibration method {method!r}. Choose 'sigmoid' or 'isotonic'.")
    if classes is None:
        raise InputError(
            "a regression has no probabilities to calibrate. Leave the calibration out, or set the "
            "task to classification."
        )
    return name


def learn_calibrator(method: str, sample: Sample, rows: int) -> Calibrator:
    """From held-out predictions of so many distinct rows. Raises `Undefined`."""
    from scipy import special

    sample = sample.take(sample.weight > 0)
    assert sample.classes is not None
    if np.count_nonzero(sample.class_sizes) < 2:
        raise Undefined("the inner folds test only one class")
    scores = sample.score.reshape(len(sample), -1)
    log_odds = method == "sigmoid" and sample.outputs.probabilistic
    scores = special.logit(scores) if log_odds else scores
    limit = _limit(scores, log_odds)
    # Neither the unit of the weights nor predicting a row again adds evidence.
    weight, positive = sample.weight * (rows / sample.total), sample.classes.positive
    codes = range(sample.class_count) if positive is None else [positive]
    learn = _sigmoid if method == "sigmoid" else partial(_isotonic, limit=limit)
    curves = [
        learn(np.clip(column, -limit, limit), sample.truth == code, weight)
        for column, code in zip(scores.T, codes, strict=True)
    ]
    return Calibrator(method, positive, sample.outputs.probabilistic, limit, curves)


def _limit(scores: Array, log_odds: bool) -> float:
    """Well beyond the scores, so that it leaves new rows their order, and only tames infinities."""
    finite = np.isfinite(scores)
    largest = float(np.abs(scores[finite]).max(initial=0))
    if not log_odds:
        return 2 * largest + 1
    # A forest's 0 is one vote less than its 0.01, and no infinitely stronger evidence.
    return min(2 * largest if finite.all() else largest + math.log(2), _MAX_LOG_ODDS)


def _sigmoid(score: Array, outcome: Array, weight: Array) -> list[float]:
    # What stands for 0 and for 1, by the rule of succession (Platt 1999): no rows prove either.
    negatives, positives = np.bincount(outcome, weight, 2)
    low, high = 1 / (negatives + 2), (positives + 1) / (positives + 2)
    target, spread = np.where(outcome, high, low), float(score.std())
    flat = math.log(float(weight @ target) / float(weight @ (1 - target)))
    if spread <= _ROUNDING * np.abs(score).max():
        return [flat, 0.0]
    intercept, slope = fit_line(score, target, weight)
    # Scores without skill get a negative slope by chance, which would reverse their order.
    if slope < (least := _MIN_SLOPE / spread):
        return [flat - least * float(score.mean()), least]
    return [intercept, slope]


def _isotonic(score: Array, outcome: Array, weight: Array, limit: float) -> list[list[float]]:
    from sklearn.isotonic import IsotonicRegression

    # Half a row against the trend at each end, since a few rows that agree prove no 0 or 1.
    fitted = IsotonicRegression().fit(
        np.append(score, [score.min(), score.max()]),
        np.append(outcome, [1.0, 0.0]),
        sample_weight=np.append(weight, [0.5, 0.5]),
    )
    corners = np.union1d(fitted.X_thresholds_, [-limit, limit])
    heights = np.interp(corners, fitted.X_thresholds_, fitted.y_thresholds_)
    heights += _TILT * (np.linspace(0, 1, len(corners)) - heights)
    return [corners.tolist(), heights.tolist()]

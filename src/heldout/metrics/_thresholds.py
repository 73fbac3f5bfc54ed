"""Rules that choose a threshold from scored rows."""

import math
import sys
from dataclasses import dataclass
from numbers import Real

import numpy as np

from heldout._data.classes import Classes
from heldout._util.errors import InputError, suggest
from heldout._util.types import Array
from heldout.metrics._costs import CostTable
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._sweep import sweep

_RATES = ("recall", "specificity", "precision")
_SPELLINGS = ("cost", "youden", *(f"{name}=0.9" for name in _RATES), "top=0.05")
# Sums of weights carry rounding, which must not break a tie or fail a requirement that is met.
_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Rule:
    """How a threshold is set. `name` is "fixed", "cost", "youden", "top" or a required rate."""

    name: str
    value: float | None = None
    # The rule "cost" under costs that name a column. It has no threshold to learn.
    by_row: bool = False

    @property
    def learned(self) -> bool:
        """Whether the threshold is chosen from the data, and not given as a number."""
        return self.name != "fixed" and not self.by_row

    @property
    def top_share(self) -> float | None:
        """The share of the rows to flag, if that is the rule."""
        return self.value if self.name == "top" else None

    @property
    def required_rate(self) -> str | None:
        """The metric that must reach `value`, if the rule requires one."""
        return self.name if self.name in _RATES else None

    def __str__(self) -> str:
        if self.value is None:
            return self.name
        return repr(self.value) if self.name == "fixed" else f"{self.name}={self.value!r}"


def resolve_rule(
    threshold: object, classes: Classes | None, costs: CostTable | None
) -> Rule | None:
    """Read a `threshold` argument, and refuse one that the task cannot use."""
    if threshold is None:
        return None
    rule = parse_rule(threshold)
    if rule.name == "cost" and costs is None:
        raise InputError("the threshold rule 'cost' needs costs, such as --cost fn=5,fp=1.")
    if classes is None or (len(classes) > 2 and rule.name != "cost"):
        raise InputError(f"the threshold {str(rule)!r} needs two classes. Leave it out.")
    return under_costs(rule, costs)


def under_costs(rule: Rule, costs: CostTable | None) -> Rule:
    return Rule("cost", by_row=True) if rule.name == "cost" and costs and costs.by_row else rule


def parse_rule(threshold: object) -> Rule:
    if isinstance(threshold, Real) and not isinstance(threshold, bool):
        threshold = repr(float(threshold))
    name, _, required = (part.strip() for part in str(threshold).casefold().partition("="))
    name = {"sensitivity": "recall", "tpr": "recall"}.get(name, name)
    if name in ("cost", "youden") and not required:
        return Rule(name)
    if name in _RATES:
        if not 0 < _number(required) <= 1:
            raise InputError(f"a required {name} must be above 0 and at most 1, as in {name}=0.9.")
        return Rule(name, float(required))
    if name == "top":
        if not 0 < _number(required) < 1:
            raise InputError(
                f"the share in {threshold!r} must be a number above 0 and below 1. "
                "To flag the highest 5% of the scores, write top=0.05."
            )
        return Rule(name, float(required))
    if not required and math.isfinite(_number(name)):
        return Rule("fixed", float(name))
    raise InputError(
        f"the threshold {threshold!r} is neither a finite number nor a rule. "
        f"{suggest(threshold, _SPELLINGS)}"
    )


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def learn_threshold(
    rule: Rule, sample: Sample, costs: CostTable | None = None, *, midway: bool = True
) -> float:
    """The best threshold on these rows; of equally good ones, the highest.

    With `midway` it lies halfway to the next lower score, which carries over better to new rows.
    Otherwise it is the lowest score that is predicted positive. It is always finite.
    """
    if not rule.learned:
        assert rule.value is not None
        return rule.value
    scores, tp, fp = sweep(sample.truth == sample.positive, sample.score, sample.weights)
    if not len(tp) or not (rule.top_share or (tp[-1] and fp[-1])):
        raise Undefined("a threshold cannot be learned from one class")
    # Position 0 predicts no positives.
    gain = _gain(rule, np.append(0.0, tp), np.append(0.0, fp), sample.positive, costs)
    best = int(np.argmax(gain >= gain.max() - _TOLERANCE))
    if best == 0:
        return math.nextafter(1, 2) if sample.outputs.probabilistic else sys.float_info.max
    if best == len(scores) and midway:
        return 0.0 if sample.outputs.probabilistic else -sys.float_info.max
    lowest = float(scores[best - 1])
    if midway and (middle := lowest / 2 + float(scores[best]) / 2) > scores[best]:
        lowest = middle
    return min(max(lowest, -sys.float_info.max), sys.float_info.max)


def _gain(rule: Rule, tp: Array, fp: Array, positive: int, costs: CostTable | None) -> Array:
    """How good each threshold is, on a scale of about 1."""
    if rule.top_share is not None:
        return np.asarray(-np.abs((tp + fp) / (tp[-1] + fp[-1]) - rule.top_share))
    recall, fpr = tp / tp[-1], fp / fp[-1]
    if rule.name == "youden":
        return np.asarray(recall - fpr)
    if rule.name == "cost":
        assert costs is not None
        assert costs.by_row is None
        p, n, matrix = positive, 1 - positive, costs.matrix
        sizes = np.array([fp[-1], tp[-1]] if positive else [tp[-1], fp[-1]])
        shares = costs.class_factors(sizes) * sizes / sizes.sum()
        gain = shares[p] * (matrix[p, n] - matrix[p, p])
        loss = shares[n] * (matrix[n, p] - matrix[n, n])
        return np.asarray((gain * recall - loss * fpr) / (abs(gain) + abs(loss) or 1))
    assert rule.value is not None
    required = rule.value - _TOLERANCE
    if rule.name == "recall":
        return np.where(recall >= required, -fpr, -np.inf)
    if rule.name == "specificity":
        return np.where(1 - fpr >= required, recall, -np.inf)
    # Where no threshold is precise enough, no row is predicted positive.
    return np.where(tp >= required * (tp + fp), recall, -np.inf)

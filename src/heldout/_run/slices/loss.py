"""The loss of each row, by which slices are judged."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from heldout._data.outputs import Outputs
from heldout._inference.design import Design
from heldout._inference.estimating import estimate
from heldout._run.estimates import RunEstimates
from heldout._util.types import Array
from heldout.metrics._confusion import ERROR
from heldout.metrics._costs import CostMeasure
from heldout.metrics._losses import BRIER, MULTICLASS_BRIER, RMSE
from heldout.metrics._measure import Measure, mean_loss
from heldout.metrics._ranking import placements
from heldout.metrics._sample import Sample, Undefined

# A slice is clearly worse if its loss is at least this much above that of the other rows. Where
# losses can be negative, a ratio means nothing, and it is so many standard deviations.
MIN_EXCESS = 0.25
# A regression's losses are capped at this quantile for the search and the test, so that a few
# extreme rows neither make a slice nor hide one.
CAP_QUANTILE = 0.975

# Their samples hold each row's loss in place of a prediction.
_GIVEN_LOSS = mean_loss("loss", lambda sample: sample.prediction)
_RANKING_ERROR = replace(_GIVEN_LOSS, name="ranking error", bounds=(0.0, 1.0))
_COMPLEMENTS = {"accuracy": "error"}


@dataclass(frozen=True, eq=False)
class RowLoss:
    """A metric that rises or falls with a mean loss, and the predictions that it judges."""

    measure: Measure
    sample: Sample
    # For each observation. Larger is worse.
    losses: Array
    # The observations that the metric is about, such as the positive rows for recall.
    counted: Array

    @classmethod
    def of(cls, measure: Measure, sample: Sample) -> "RowLoss":
        if measure.shares is not None and measure.higher_is_better:
            ((right, among),) = measure.shares(sample)
            return cls(measure, sample, 1.0 - right, among)
        assert measure.loss is not None
        losses = np.asarray(measure.loss(sample), np.float64)
        if measure.higher_is_better:
            losses = _best(measure) - losses
        return cls(measure, sample, losses, np.ones(len(sample), dtype=bool))

    @property
    def name(self) -> str:
        """A metric in which higher is better is turned into a loss, of which a ratio says more."""
        name = self.measure.name
        if not self.measure.higher_is_better:
            return name
        return _COMPLEMENTS.get(name, f"1 - {name}" if _best(self.measure) else f"minus {name}")

    def _as_loss(self, value: float) -> float:
        return _best(self.measure) - value if self.measure.higher_is_better else value

    def value(self, observations: Array) -> float:
        return self._as_loss(self.measure.value(self.sample.take(observations)))

    def interval(
        self, observations: Array, capped: Array, design: Design, level: float
    ) -> tuple[float | None, float | None]:
        """`capped` holds the capped losses of these observations."""
        own = estimate(self.measure, self.sample.take(observations), design, level)
        if own.low is None or own.high is None:
            return None, None
        low, high = sorted(map(self._as_loss, (own.low, own.high)))
        if not self.is_signed and (capped < self.losses[observations]).any():
            # One extreme row takes the lower bound far down, though the mean of the capped losses,
            # which is no higher than the true one, may be well known.
            root = self.measure.family == "root_loss"
            sample = replace(self.sample.take(observations), outputs=Outputs(capped))
            if (least := estimate(_GIVEN_LOSS, sample, design, level).low) is not None:
                low = max(low, math.sqrt(least) if root else least)
        return low, high

    @cached_property
    def is_signed(self) -> bool:
        return bool(self.losses.min() < 0)

    def capped(self, by: Array) -> Array:
        """The losses, with the cap that the observations `by` give."""
        if self.sample.classes is not None:
            # The largest losses are a rare class's mistakes, which are the point.
            return self.losses
        seen = self.losses[by]
        # Where most rows are exactly right, the cap is that of the others.
        above = seen[seen > seen.min()]
        if not len(above):
            return self.losses
        floor = np.quantile(seen, 1 - CAP_QUANTILE) if self.is_signed else None
        cap = np.quantile(above, CAP_QUANTILE, method="inverted_cdf")
        return np.asarray(np.clip(self.losses, floor, cap))

    def is_clearly_worse(self, inside: Array, outside: Array) -> bool:
        """Of two sets of observations."""
        value, rest = self.value(inside), self.value(outside)
        scale = float(np.std(self.losses[outside])) if self.is_signed else rest
        return value > rest and value - rest >= MIN_EXCESS * scale


def _best(measure: Measure) -> float:
    """Where higher is better: 1, or 0 to negate a metric that has no upper bound."""
    return float(measure.bounds[1] == 1)


def row_loss(estimates: RunEstimates, name: str) -> RowLoss:
    """The run's metric where each row has a loss in it, and else a standard one.

    Raises `Undefined` if that has no value either.
    """
    measure, sample = estimates.record.measure, estimates.sample(name)
    if isinstance(measure, CostMeasure) and measure.table.shares is not None:
        # The prevalence in use is that of all the rows. A slice's own is not known.
        measure = replace(replace(measure.table, shares=None).measure(), name="unadjusted cost")
    if np.isfinite(measure.value_or_nan(sample)) and _has_row_losses(measure, sample):
        return RowLoss.of(measure, sample)
    outputs = sample.outputs
    if sample.classes is None:
        return RowLoss.of(RMSE, sample)
    by_scores = measure.needs != "prediction" or outputs.prediction is None
    if by_scores and outputs.score is not None and outputs.probabilistic:
        return RowLoss.of(BRIER if outputs.score.ndim == 1 else MULTICLASS_BRIER, sample)
    if by_scores and outputs.score is not None and outputs.score.ndim == 1:
        score = estimates.scores_on_one_scale(name).score
        wrong = 1 - placements(sample.truth == sample.positive, score, sample.weights)
        losses = Sample(sample.truth, Outputs(np.clip(wrong, 0, 1)), sample.classes, sample.weights)
        return RowLoss.of(_RANKING_ERROR, losses)
    if outputs.prediction is None:
        raise Undefined("there are no predicted labels")
    return RowLoss.of(ERROR, sample)


def _has_row_losses(measure: Measure, sample: Sample) -> bool:
    """A mean loss has, and so has one proportion, such as recall. A mean of several has not."""
    if measure.loss is not None or measure.shares is None:
        return measure.loss is not None
    return len(list(islice(measure.shares(sample), 2))) == 1

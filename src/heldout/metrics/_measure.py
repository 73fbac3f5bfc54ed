"""A metric as the rest of heldout sees it: a small core and its metadata."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from heldout._util.types import Array
from heldout.metrics._sample import Sample, Undefined

Needs: TypeAlias = Literal["prediction", "score", "probabilities"]


@dataclass(frozen=True, eq=False)
class Measure:
    """A metric's value on a sample, and what intervals and tuning need to know about it."""

    name: str
    value: Callable[[Sample], float]
    higher_is_better: bool
    needs: Needs = "prediction"
    bounds: tuple[float, float] = (0.0, 1.0)
    # Each row's influence value: to first order, the estimate's error is their weighted mean.
    # Without it, intervals and tests fall back on the bootstrap.
    influence: Callable[[Sample], Array] | None = None
    # The per-row loss, where the value is a mean of one (or, for RMSE, its root).
    loss: Callable[[Sample], Array] | None = None
    # Scores of different fits are on different scales, so an AUC is averaged over the folds.
    by_fold: bool = False
    # Which confidence interval suits it; see `_inference/intervals.py`.
    family: str = "bounded"
    # For a proportion, or a mean of several: the rows of each numerator and denominator.
    shares: Callable[[Sample], Iterable[tuple[Array, Array]]] | None = None
    # A user's own, though it may have the name of a built-in one.
    custom: bool = False
    # Whether the user left `higher_is_better` to the default.
    direction_assumed: bool = False

    def value_or_nan(self, sample: Sample) -> float:
        try:
            return self.value(sample)
        except Undefined:
            return math.nan

    @property
    def of_ranks(self) -> bool:
        """Whether it depends only on how the scores order the rows."""
        return self.needs == "score" and self.loss is None and self.influence is not None

    @property
    def sign(self) -> int:
        """Multiply by this to make higher better."""
        return 1 if self.higher_is_better else -1


def mean_loss(
    name: str,
    loss: Callable[[Sample], Array],
    needs: Needs = "prediction",
    bounds: tuple[float, float] = (0.0, math.inf),
    *,
    higher_is_better: bool = False,
    family: str = "loss",
) -> Measure:
    """The weighted mean of a per-row loss."""

    def influence(sample: Sample) -> Array:
        losses = loss(sample)
        return losses - sample.mean(losses)

    def value(sample: Sample) -> float:
        mean = sample.mean(loss(sample))
        if not math.isfinite(mean):
            raise Undefined("some rows' losses are not finite")
        return mean

    return Measure(name, value, higher_is_better, needs, bounds, influence, loss, family=family)

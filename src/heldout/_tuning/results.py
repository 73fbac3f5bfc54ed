"""What nested cross-validation finds for a model: on one training set, and on all of them.

Runs keep these and are stored from them, so this file stays free of the engine.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from heldout._data.outputs import Outputs
from heldout._util.text import stable_repr
from heldout._util.types import Estimator, Params
from heldout.metrics._decision import Decision


@dataclass(frozen=True, eq=False)
class TuningResult:
    """The hyperparameters and the threshold that the inner folds of one training set chose."""

    # All that the search proposed, and the position of the best.
    candidates: tuple[Params, ...] = ({},)
    best: int = 0
    decision: Decision = field(default_factory=Decision)
    # Each candidate's mean inner score in the tuning metric; empty without inner fits.
    scores: tuple[float, ...] = ()
    # The best candidate's, in the study's metric. It is optimistic, and only ranks the models.
    best_inner_score: float = math.nan
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    error: str | None = None
    # What `best_inner_score` is the mean of: one score an inner fold, NaN where there is none.
    fold_scores: tuple[float, ...] = ()
    # The candidates that were fitted, but passed over because the tuning metric was undefined.
    undefined: tuple[Params, ...] = ()

    @property
    def params(self) -> Params:
        return self.candidates[self.best]

    @property
    def is_unscored(self) -> bool:
        return len(self.scores) > 1 and all(map(math.isnan, self.scores))

    @property
    def threshold(self) -> float | None:
        return self.decision.threshold


@dataclass(frozen=True, eq=False)
class FoldResult:
    """One model, tuned and refitted on one training set."""

    tuning: TuningResult = field(default_factory=TuningResult)
    # "fit_seconds", "tuning_seconds", "predict_seconds" (a row), "size" (bytes), and a probe's.
    # Empty until the model is refitted.
    usage: Mapping[str, float] = field(default_factory=dict)
    # The study's metric on the training rows, if it was asked for.
    training_value: float | None = None
    # Predicted labels in these follow the tuning's threshold.
    outputs: Outputs | None = None
    training_outputs: Outputs | None = None
    in_sample_outputs: Outputs | None = None
    estimator: Estimator = None
    warnings: tuple[str, ...] = ()
    error: str | None = None
    # What the fit chose for itself, such as the best hyperparameters of a user's own search.
    chosen: Params = field(default_factory=dict)
    # Whether a search had no score for any candidate, and so just took the first.
    unscored_search: bool = False
    # Whether it failed with the weights, and was fitted without them.
    unweighted: bool = False
    # For feature importance, if it was asked of this model: see `_engine/shuffles.py`.
    shuffled_outputs: Outputs | None = None
    shuffle_error: str | None = None

    @property
    def params(self) -> Params:
        return {**self.tuning.params, **self.chosen}

    def without_outputs(self) -> "FoldResult":
        return FoldResult(
            self.tuning,
            self.usage,
            self.training_value,
            chosen=self.chosen,
            unweighted=self.unweighted,
        )


@dataclass(frozen=True, eq=False)
class ModelResult:
    """One model on every split. A model that failed anywhere has its error and nothing else."""

    description: str
    # The folds' outputs, joined in the order of the design's observations.
    outputs: Outputs | None = None
    # One a split, without their outputs; empty for a single set of predictions made elsewhere.
    fits: tuple[FoldResult, ...] = ()
    # Its tuning on all the rows, if it could be delivered.
    final: FoldResult | None = None
    tuning_metric: str | None = None
    # The inner plan in words, if there were inner fits.
    tuning_plan: str | None = None
    error: str | None = None
    # For the observations of a run's extra design and in-sample design, unless a fit gave none.
    extra_outputs: Outputs | None = None
    in_sample_outputs: Outputs | None = None
    # Whether it was trained before the study and judged as it is; and evidently on the test rows.
    trained: bool = False
    has_seen_test_rows: bool = False

    @cached_property
    def _proposals(self) -> list[tuple[Params, ...]]:
        """A grid proposes the same objects in every fold, and an adaptive search new ones."""
        fits = (*self.fits, *([self.final] if self.final else ()))
        return list({_ids(fit.tuning.candidates): fit.tuning.candidates for fit in fits}.values())

    @property
    def lost_weights(self) -> bool:
        return any(fit.unweighted for fit in (*self.fits, self.final) if fit)

    @property
    def is_adaptive(self) -> bool:
        return len(self._proposals) > 1

    @cached_property
    def candidates(self) -> tuple[Params, ...]:
        """Whatever was proposed in any fold."""
        return tuple(params for own in self._proposals for params in own) or ({},)

    def span(self, fit: FoldResult) -> tuple[int, int]:
        """Where a fold's own candidates start and stop among `candidates`."""
        own = fit.tuning.candidates
        position = [_ids(proposal) for proposal in self._proposals].index(_ids(own))
        start = sum(map(len, self._proposals[:position]))
        return start, start + len(own)

    def scores(self, fit: FoldResult) -> tuple[float, ...]:
        """A fold's inner scores in the order of `candidates`, NaN for those that it did not try."""
        start, stop = self.span(fit)
        before, after = (math.nan,) * start, (math.nan,) * (len(self.candidates) - stop)
        return fit.tuning.scores and (*before, *fit.tuning.scores, *after)

    def winner(self, fit: FoldResult) -> int:
        """The position among `candidates` of a fold's best. Folds that agree get the same."""
        if not self.is_adaptive:
            return fit.tuning.best
        return self._texts.index(stable_repr(fit.tuning.params))

    @cached_property
    def _texts(self) -> list[str]:
        return [stable_repr(params) for params in self.candidates]

    @property
    def winners(self) -> list[int]:
        return [self.winner(fit) for fit in self.fits]


def _ids(candidates: Iterable[Params]) -> tuple[int, ...]:
    # Never cached: a copy of the result has other ids.
    return tuple(map(id, candidates))


def training_values(fits: Iterable[FoldResult]) -> list[float]:
    """The metric on each fold's own training rows, where it was asked for and is defined."""
    return [v for fit in fits if (v := fit.training_value) is not None and not math.isnan(v)]

"""Choose, refit and predict: what happens to one model on one split."""

from dataclasses import dataclass, field, replace

from heldout._data.dataset import Dataset
from heldout._data.outputs import Outputs
from heldout._engine.job import CandidateResult, Job, Probe, Procedure
from heldout._tuning.choosing import FitContext, TuningResult, choose
from heldout._tuning.spec import ModelSpec
from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class Wanted:
    """What to bring back beside the test rows' outputs."""

    model: bool = False
    training_outputs: bool = False
    probe: Probe | None = None
    # Training rows whose predictions inform the intervals.
    in_sample: Array | None = None


@dataclass(frozen=True, eq=False)
class FoldResult:
    choice: TuningResult
    # Its outputs carry the calls of the choice's decision.
    attempt: CandidateResult = field(default_factory=CandidateResult)
    warnings: tuple[str, ...] = ()

    @property
    def error(self) -> str | None:
        return self.choice.error or self.attempt.error


def assess(
    spec: ModelSpec,
    data: Dataset,
    train: Array,
    test: Array,
    setting: FitContext,
    wanted: Wanted | None = None,
) -> Procedure[FoldResult]:
    choice = yield from choose(spec, data, train, setting)
    return (yield from refit(spec, choice, train, test, setting, wanted))


def refit(
    spec: ModelSpec,
    choice: TuningResult,
    train: Array,
    test: Array,
    setting: FitContext,
    wanted: Wanted | None = None,
) -> Procedure[FoldResult]:
    """Fit what was chosen on all of `train`, by the ordinary route."""
    if choice.error is not None:
        return FoldResult(choice)
    wanted = wanted or Wanted()
    (outcome,) = yield [
        Job(
            spec.estimator,
            (choice.params,),
            train,
            test,
            setting.seed,
            spec.fit_params,
            setting.gap,
            setting.variant,
            needs=("score",) if choice.decision.uses_scores else ("prediction", "score"),
            keep_model=wanted.model,
            predict_training=wanted.training_outputs,
            probe=wanted.probe,
            in_sample=wanted.in_sample,
        )
    ]

    def decided(outputs: Outputs | None) -> Outputs | None:
        return outputs and choice.decision.apply(outputs, setting.objective.classes)

    (attempt,) = outcome.attempts
    attempt = replace(
        attempt,
        outputs=decided(attempt.outputs),
        training_outputs=decided(attempt.training_outputs),
        in_sample_outputs=decided(attempt.in_sample_outputs),
    )
    return FoldResult(choice, attempt, (*choice.warnings, *outcome.warnings))

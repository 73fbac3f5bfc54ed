"""Choose, refit and predict: what happens to one model on one split."""

from dataclasses import dataclass, field, replace

from heldout._data.data import Data
from heldout._data.outputs import Outputs
from heldout._engine.job import Attempt, Job, Probe, Procedure
from heldout._tuning.choosing import Choice, Setting, choose
from heldout._tuning.spec import Contender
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
class Assessment:
    choice: Choice
    # Its outputs carry the calls of the choice's decision.
    attempt: Attempt = field(default_factory=Attempt)
    warnings: tuple[str, ...] = ()

    @property
    def error(self) -> str | None:
        return self.choice.error or self.attempt.error


def assess(
    contender: Contender,
    data: Data,
    train: Array,
    test: Array,
    setting: Setting,
    wanted: Wanted | None = None,
) -> Procedure[Assessment]:
    choice = yield from choose(contender, data, train, setting)
    return (yield from refit(contender, choice, train, test, setting, wanted))


def refit(
    contender: Contender,
    choice: Choice,
    train: Array,
    test: Array,
    setting: Setting,
    wanted: Wanted | None = None,
) -> Procedure[Assessment]:
    """Fit what was chosen on all of `train`, by the ordinary route."""
    if choice.error is not None:
        return Assessment(choice)
    wanted = wanted or Wanted()
    (outcome,) = yield [
        Job(
            contender.estimator,
            (choice.params,),
            train,
            test,
            setting.seed,
            contender.fit_params,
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
        return outputs and choice.decision.apply(outputs, setting.goal.classes)

    (attempt,) = outcome.attempts
    attempt = replace(
        attempt,
        outputs=decided(attempt.outputs),
        training_outputs=decided(attempt.training_outputs),
        in_sample_outputs=decided(attempt.in_sample_outputs),
    )
    return Assessment(choice, attempt, (*choice.warnings, *outcome.warnings))

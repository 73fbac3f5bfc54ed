"""Tune every model, choose one and refit it: for studies that judge only what is delivered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from heldout._data.dataset import Dataset
from heldout._data.outputs import join_outputs
from heldout._data.split import Split
from heldout._engine.job import Job, Procedure, Variant
from heldout._inference.design import Design
from heldout._studies.evaluate.nesting import pick
from heldout._studies.experiment import Experiment
from heldout._studies.warning_log import WarningLog
from heldout._tuning.assessing import FoldResult, refit
from heldout._tuning.choosing import FitContext, TuningResult, choose
from heldout._util.errors import ModelError
from heldout._util.types import Array
from heldout.metrics._sample import Sample

T = TypeVar("T")


def together(procedures: Iterable[Procedure[T]]) -> Procedure[list[T]]:
    """Several procedures as one, whose batches are theirs joined."""
    waiting = dict(enumerate(procedures))
    replies: dict[int, Any] = dict.fromkeys(waiting)
    answers: dict[int, T] = {}
    while True:
        batches: dict[int, list[Job]] = {}
        for index, reply in replies.items():
            try:
                batches[index] = waiting[index].send(reply)
            except StopIteration as stop:
                answers[index] = stop.value
        if not batches:
            return [answers[index] for index in waiting]
        outcomes = iter((yield [job for batch in batches.values() for job in batch]))
        replies = {index: [next(outcomes) for _ in batch] for index, batch in batches.items()}


@dataclass(frozen=True, eq=False)
class Winner:
    name: str
    choice: TuningResult


@dataclass(frozen=True, eq=False)
class WholeProcedure:
    """An experiment's models on one variant of its data. A failure raises `ModelError`."""

    experiment: Experiment
    variant: Variant | None
    warning_log: WarningLog

    @property
    def data(self) -> Dataset:
        data = self.experiment.data
        return data if self.variant is None else self.variant.apply(data)

    def setting(self, split: Split | None) -> FitContext:
        competing = len(self.experiment.specs) > 1
        return replace(self.experiment.setting(split, competing=competing), variant=self.variant)

    def choose(self, train: Array, setting: FitContext) -> Procedure[Winner]:
        """A model that cannot be tuned on these rows is passed over while another can."""
        specs, data = self.experiment.specs, self.experiment.data
        found = yield from together(choose(c, data, train, setting) for c in specs.values())
        choices = dict(zip(specs, found, strict=True))
        sound = {name: choice for name, choice in choices.items() if choice.error is None}
        if not sound:
            raise ModelError(f"{next(iter(choices))} failed: {found[0].error}")
        for name, choice in choices.items():
            self.warning_log.add(name, choice.warnings)
            if choice.error is not None:
                self.warning_log.passed_over(name, choice.error)
        name = pick(sound, setting.objective.measure)
        return Winner(name, sound[name])

    def refit(self, winner: Winner, *arguments: Any) -> Procedure[FoldResult]:
        """The arguments are those of `assessing.refit` that follow the choice."""
        done = yield from refit(self.experiment.specs[winner.name], winner.choice, *arguments)
        if done.error is not None:
            raise ModelError(f"{winner.name} failed: {done.error}")
        self.warning_log.add(winner.name, done.warnings)
        return done

    def predict(self, design: Design, kept: Winner | None = None) -> Procedure[Sample]:
        """Every split's test rows. The choice is made afresh in each, unless one is `kept`."""

        def on_split(split: Split) -> Procedure[FoldResult]:
            setting = self.setting(split)
            winner = kept or (yield from self.choose(split.train, setting))
            return (yield from self.refit(winner, split.train, split.test, setting))

        done = yield from together(on_split(split) for split in design.splits)
        outputs = [one.attempt.outputs for one in done if one.attempt.outputs is not None]
        return design.sample(join_outputs(outputs))


def jobs_to_assess(experiment: Experiment, splits: Sequence[Split]) -> int:
    """About how many jobs one split takes. Refuses splits that leave too few rows to tune on."""
    on_splits = replace(experiment, design=Design(experiment.data.rows, splits))
    specs = experiment.specs.values()
    return 1 + sum(on_splits.inner_jobs(c, competing=len(specs) > 1) for c in specs)

"""The inner plans of a study, known before any fit: in words, and as a number of jobs."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._data.rows import Rows
from heldout._plans.kfold import KFold
from heldout._plans.plan import Plan, describe_plan, describe_plan_in_prose
from heldout._plans.shared import SharedFits
from heldout._studies.experiment import Experiment
from heldout._tuning.inner_folds import (
    can_share,
    inner_folds_of_last,
    needs_inner_fits,
    shared_fits,
)
from heldout._tuning.spec import ModelSpec, OuterFold
from heldout._util.errors import InputError
from heldout._util.text import join_words
from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class InnerPlans:
    """Those of the folds of one nested cross-validation."""

    experiment: Experiment
    folds: Sequence[OuterFold]

    @cached_property
    def _shared(self) -> list[SharedFits]:
        return shared_fits(self.folds)

    def _shared_by(self, spec: ModelSpec) -> list[SharedFits]:
        return self._shared if can_share(spec) else []

    def _on_their_own(self, spec: ModelSpec) -> list[OuterFold]:
        sharing = {split for fits in self._shared_by(spec) for split in fits.inner_folds}
        return [fold for fold in self.folds if fold.split not in sharing]

    def jobs(self, spec: ModelSpec, *, competing: bool = False, final: bool = True) -> int:
        """About how many tune the model, with or without the final fold."""
        experiment = self.experiment
        if not needs_inner_fits(spec, experiment.objective, competing=competing):
            return 0
        splits = {fold.split for fold in self.folds if final or not fold.is_final}
        fits = {
            fit
            for shared in self._shared_by(spec)
            for split, inner in shared.inner_folds.items()
            if split in splits
            for fit, _ in inner
        }
        alone = sum(fold.split in splits for fold in self._on_their_own(spec))
        jobs = len(fits) + alone * experiment.inner_jobs(spec)
        if competing and is_scored_with_rivals(spec, experiment):
            jobs += sum(len(own) for fits in self._shared for own in fits.inner_folds.values())
        return jobs

    def selection_jobs(self) -> int:
        """The same for tuning every model, and refitting the best in each fold."""
        specs = self.experiment.specs.values()
        return len(self.folds) + sum(self.jobs(spec, competing=len(specs) > 1) for spec in specs)

    def final_fits(self) -> int:
        """The most inner fits that a candidate takes in the last fold."""
        specs, objective = self.experiment.specs.values(), self.experiment.objective
        tuned = [s for s in specs if needs_inner_fits(s, objective, competing=len(specs) > 1)]
        return max((len(inner_folds_of_last(spec, self.folds)) for spec in tuned), default=0)

    def in_short(self, spec: ModelSpec) -> str:
        shared = [fits.description for fits in self._shared_by(spec)]
        return _either([*shared, *self._own_plans(spec, _in_short)])

    def in_prose(self, spec: ModelSpec) -> list[str]:
        shared = [fits.prose for fits in self._shared_by(spec)]
        return [*shared, *self._own_plans(spec, describe_plan_in_prose)]

    def _own_plans(self, spec: ModelSpec, words: Callable[[Plan, Rows], str]) -> Iterable[str]:
        """The default plan has fewer folds on a training set that cannot fill them all."""
        experiment = self.experiment
        folds = self._on_their_own(spec)
        # The final choice may be the only one that could not share.
        any_shared = bool(self._shared_by(spec))
        trains: Iterable[Array] = (f.split.train for f in folds if any_shared or not f.is_final)
        # Whether a given plan takes over the horizon depends on the rows too.
        varies = spec.plan is None or experiment.horizon is not None
        for train in trains if varies else [np.arange(len(experiment.train))]:
            if len(train):
                own = experiment.data.take(train)
                with contextlib.suppress(InputError):
                    yield words(experiment.inner_plan(spec, own), own.rows)


def is_scored_with_rivals(spec: ModelSpec, experiment: Experiment) -> bool:
    """Whether an adaptive search meets the other models on their inner folds, not on its own."""
    rivals = (s for name, s in experiment.specs.items() if name not in experiment.seen_by_trained)
    return spec.plan is None and spec.is_adaptive and any(map(can_share, rivals))


def describe_inner_plans(spec: ModelSpec, studied: Iterable[InnerPlans]) -> str | None:
    """All that ran, to follow "using"."""
    return _either(words for plans in studied for words in plans.in_prose(spec)) or None


def _in_short(plan: Plan, rows: Rows) -> str:
    if isinstance(plan, KFold) and plan.repeats == 1:
        return f"{plan.k} folds"
    return describe_plan(plan, rows)


def _either(plans: Iterable[str]) -> str:
    return join_words(list(dict.fromkeys(plans)), "or")

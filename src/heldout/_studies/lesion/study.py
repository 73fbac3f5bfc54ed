"""Lesion studies, or ablations: which parts of a system earn their place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from heldout._engine.engine import Engine
from heldout._inference.estimating import with_holm
from heldout._models.tables.preprocessing import for_any_columns
from heldout._results.verdict import is_better
from heldout._studies.conditions.runner import Condition, ConditionResult, ConditionRunner
from heldout._studies.experiment import Experiment
from heldout._studies.lesion.parts import Part, columns_of, find_parts
from heldout._studies.lesion.removal import DropColumns, HoldConstant, picks_columns
from heldout._studies.lesion.report import LesionStudy
from heldout._studies.lesion.result import Lesion
from heldout._studies.options import Options, study
from heldout._tuning.spec import ModelSpec
from heldout.stats import Comparison, Estimate


@study
def lesion(
    models: Any,
    X: Any,
    y: Any = None,
    *,
    parts: Any = None,
    hold_constant: bool | None = None,
    **options: Unpack[Options],
) -> LesionStudy:
    """An ablation study: retrain and retune each model without each part, and compare the two.

    Args:
        models: An estimator, a `Tuned`, a catalogue name, or a dict of them by name.
        X: Features, or a `Data`.
        y: The target, unless X is a `Data`.
        parts: A list of parts, or a dict of them by name; by default each column in turn. A part
            is a column's name or position, a list of those, the name of a pipeline step, or a
            variant: an estimator, a dict of parameters, or a function from estimator to estimator.
        hold_constant: Give a removed column one value in every row, in place of dropping it. By
            default this is done for the models that pick columns by name or position.
    """
    runner = ConditionRunner(models, X, y, options)
    experiment = runner.experiment
    ablations = _plan_ablations(experiment, find_parts(parts, experiment), hold_constant)
    whole = [Condition(model, spec) for model, spec in experiment.specs.items()]
    with runner.engine(
        [*whole, *(ablation.condition(experiment) for ablation in ablations)]
    ) as engine:
        full = {model: own for model, (own,) in runner.measure_models(engine, whole).items()}
        done = _run(runner, engine, [c for c in ablations if full[c.model].failure is None], full)
        if hold_constant is None:
            done = _with_failed_drops_held_constant(runner, engine, done, full)
        engine.stop()
        estimates = {model: measured.estimate for model, measured in full.items()}
        result = LesionStudy(**runner.facts(), full=estimates, lesions=_lesions(experiment, done))
        return runner.execution.finish(result)


@dataclass(frozen=True, eq=False)
class _Ablation:
    """One model without one part."""

    model: str
    part: Part
    held_constant: bool

    def condition(self, experiment: Experiment) -> Condition:
        if not self.part.positions:
            return Condition(self.model, self.part.specs[self.model])
        removal = (HoldConstant if self.held_constant else DropColumns)(self.part.positions)
        spec = experiment.specs[self.model]
        return Condition(
            self.model, spec if self.held_constant else _droppable(spec), lambda split: removal
        )


@dataclass(frozen=True, eq=False)
class _AblationResult:
    """An ablation that has run, compared with the full model."""

    ablation: _Ablation
    estimate: Estimate
    versus_full: Comparison
    failed: bool


def _droppable(spec: ModelSpec) -> ModelSpec:
    estimator = for_any_columns(spec.estimator)
    return spec if estimator is spec.estimator else replace(spec, estimator=estimator)


def _plan_ablations(
    experiment: Experiment, parts: list[Part], hold_constant: bool | None
) -> list[_Ablation]:
    ablations = []
    for model, spec in experiment.specs.items():
        hold = (
            picks_columns(_droppable(spec), experiment.train.X)
            if hold_constant is None
            else hold_constant
        )
        own = [part for part in parts if part.positions or model in part.specs]
        ablations += [_Ablation(model, part, bool(hold and part.positions)) for part in own]
    return ablations


def _run(
    runner: ConditionRunner,
    engine: Engine,
    ablations: Sequence[_Ablation],
    full: Mapping[str, ConditionResult],
) -> list[_AblationResult]:
    measured = runner.measure(
        engine, [ablation.condition(runner.experiment) for ablation in ablations]
    )
    return [
        _AblationResult(
            ablation,
            own.estimate,
            runner.compare(own, full[ablation.model]),
            own.failure is not None,
        )
        for ablation, own in zip(ablations, measured, strict=True)
    ]


def _with_failed_drops_held_constant(
    runner: ConditionRunner,
    engine: Engine,
    done: list[_AblationResult],
    full: Mapping[str, ConditionResult],
) -> list[_AblationResult]:
    """A model that fails once a column is gone was asking for it by name."""
    failed = [
        d.ablation
        for d in done
        if d.failed and d.ablation.part.positions and not d.ablation.held_constant
    ]
    again = _run(
        runner, engine, [replace(ablation, held_constant=True) for ablation in failed], full
    )
    mended = dict(zip(failed, again, strict=True))
    return [mended.get(one.ablation, one) for one in done]


def _lesions(experiment: Experiment, done: Sequence[_AblationResult]) -> tuple[Lesion, ...]:
    names, lesions = columns_of(experiment.train.X), []
    for one, paired in zip(done, with_holm([one.versus_full for one in done]), strict=True):
        better = is_better(paired, experiment.objective.measure.higher_is_better)
        part = one.ablation.part
        lesions.append(
            Lesion(
                one.ablation.model,
                part.name,
                part.kind,
                one.estimate.value,
                *(paired.difference, paired.low, paired.high, paired.p_value, paired.p_adjusted),
                effect="unclear" if better is None else "better" if better else "worse",
                columns=tuple(str(names[i]) for i in part.positions),
                held_constant=one.ablation.held_constant,
                reason=paired.reason if paired.p_value is None else None,
            )
        )
    return tuple(lesions)

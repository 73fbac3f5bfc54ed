"""From the assessments of a model on every split to its trial."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter

from heldout._checks.finding import Finding
from heldout._data.outputs import Outputs, join_outputs
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._engine.job import CandidateResult, Params
from heldout._inference.baseline import Baseline
from heldout._run.record import Fit, ModelResult
from heldout._studies.experiment import Experiment
from heldout._studies.models import describe
from heldout._tuning.assessing import FoldResult
from heldout._tuning.choosing import TuningResult
from heldout._tuning.spec import ModelSpec
from heldout._util.errors import warn
from heldout.metrics._constant import Constant
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample

MAX_WARNINGS_A_MODEL = 3


def model_result(
    experiment: Experiment, spec: ModelSpec, assessments: Sequence[FoldResult]
) -> ModelResult:
    """One failed fold fails the model: the folds that survived are not a fair sample."""
    for split, assessment in zip(experiment.splits, assessments, strict=True):
        if assessment.error is not None:
            return ModelResult(describe(spec), error=f"{assessment.error} ({_where(split)})")
    tuning_metric = (spec.measure or experiment.objective.measure).name
    result = _result(experiment, describe(spec), assessments, spec.candidates, tuning_metric)
    tuned = any(assessment.choice.scores for assessment in assessments)
    return replace(result, tuning_plan=experiment.describe_tuning(spec)) if tuned else result


def baseline_result(experiment: Experiment, *, training_loss: bool = False) -> ModelResult:
    """Nothing here is worth a worker."""
    objective, started = experiment.objective, perf_counter()
    baseline = Baseline(experiment.design, objective.costs, objective.rule)
    constants = baseline.constants(objective.measure)
    seconds = (perf_counter() - started) / len(constants)
    assessments = [
        _assess_constant(constant, split, seconds, training_loss=training_loss)
        for constant, split in zip(constants, experiment.splits, strict=True)
    ]
    outputs, description = baseline.of_run(objective.measure, constants)
    result = replace(_result(experiment, description, assessments, ({},), None), outputs=outputs)
    if experiment.extra is None or experiment.extra.inherit_choices:
        return result
    extra = Baseline(experiment.extra.design, objective.costs, objective.rule)
    return replace(
        result, extra_outputs=extra.of_run(objective.measure, extra.constants(objective.measure))[0]
    )


def _assess_constant(
    constant: Constant, split: Split, fit_seconds: float, *, training_loss: bool
) -> FoldResult:
    started, one = perf_counter(), constant.outputs
    outputs = constant.repeated(len(split.test))
    usage = {
        "fit_seconds": fit_seconds,
        "predict_seconds": (perf_counter() - started) / len(split.test),
        "size": sum(part.nbytes for part in (one.prediction, one.score) if part is not None),
    }
    training = constant.repeated(split.train_size) if training_loss else None
    return FoldResult(TuningResult(), CandidateResult(None, outputs, (), training, usage))


def with_extra(result: ModelResult, assessments: Sequence[FoldResult]) -> ModelResult:
    """A failure on an extra split costs the model what they add to its interval, and no more."""
    return replace(result, extra_outputs=_all_joined([a.attempt.outputs for a in assessments]))


def _result(
    experiment: Experiment,
    description: str,
    assessments: Sequence[FoldResult],
    candidates: tuple[Params, ...],
    tuning_metric: str | None,
) -> ModelResult:
    outputs = [a.attempt.outputs for a in assessments if a.attempt.outputs is not None]
    fits = tuple(
        _fit(assessment, experiment.data.rows, split, experiment.objective.measure)
        for split, assessment in zip(experiment.splits, assessments, strict=True)
    )
    result = ModelResult(description, join_outputs(outputs), fits, candidates, tuning_metric)
    in_sample = _all_joined([a.attempt.in_sample_outputs for a in assessments])
    return replace(result, in_sample_outputs=in_sample)


def _all_joined(blocks: Sequence[Outputs | None]) -> Outputs | None:
    present = [block for block in blocks if block is not None]
    return join_outputs(present) if len(present) == len(blocks) else None


def _fit(assessment: FoldResult, rows: Rows, split: Split, measure: Measure) -> Fit:
    choice, attempt = assessment.choice, assessment.attempt
    training = None
    if attempt.training_outputs is not None:
        training = measure.value_or_nan(Sample.of(rows.take(split.train), attempt.training_outputs))
    usage = {**attempt.usage, "tuning_seconds": choice.seconds}
    return Fit(choice.index, choice.decision.threshold, usage, choice.scores, training)


def _where(split: Split) -> str:
    return f"in fold {split.fold}" + (f" of repeat {split.repeat}" if split.repeat else "")


def report_failure(name: str, error: str) -> Finding:
    message = f"{name} failed and has no figures: {error}"
    warn(message)
    return Finding("model-failed", "warning", message, evidence={"model": name})


def pass_on_warnings(name: str, assessments: Sequence[FoldResult]) -> None:
    """Each thing that an estimator warned of, once and not once a fit."""
    distinct = dict.fromkeys(text for assessment in assessments for text in assessment.warnings)
    for text in list(distinct)[:MAX_WARNINGS_A_MODEL]:
        warn(f"{name}: {text}")

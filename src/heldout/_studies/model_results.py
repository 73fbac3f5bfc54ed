"""From the assessments of a model on every split to its trial."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter

from heldout._checks.finding import Finding
from heldout._data.outputs import Outputs, join_outputs
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._engine.job import Attempt, Params
from heldout._inference.baseline import Baseline
from heldout._run.record import Fit, Trial
from heldout._studies.experiment import Experiment
from heldout._studies.models import describe
from heldout._tuning.assessing import Assessment
from heldout._tuning.choosing import Choice
from heldout._tuning.spec import Contender
from heldout._util.errors import warn
from heldout.metrics._constant import Constant
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample

MOST_WARNINGS_A_MODEL = 3


def make_trial(
    experiment: Experiment, contender: Contender, assessments: Sequence[Assessment]
) -> Trial:
    """One failed fold fails the model: the folds that survived are not a fair sample."""
    for split, assessment in zip(experiment.splits, assessments, strict=True):
        if assessment.error is not None:
            return Trial(describe(contender), error=f"{assessment.error} ({_where(split)})")
    tuning_metric = (contender.measure or experiment.goal.measure).name
    trial = _trial(
        experiment, describe(contender), assessments, contender.candidates, tuning_metric
    )
    tuned = any(assessment.choice.scores for assessment in assessments)
    return replace(trial, tuning_plan=experiment.describe_tuning(contender)) if tuned else trial


def baseline_trial(experiment: Experiment, *, training_loss: bool = False) -> Trial:
    """Nothing here is worth a worker."""
    goal, started = experiment.goal, perf_counter()
    baseline = Baseline(experiment.design, goal.costs, goal.rule)
    constants = baseline.constants(goal.measure)
    seconds = (perf_counter() - started) / len(constants)
    assessments = [
        _assess_constant(constant, split, seconds, training_loss=training_loss)
        for constant, split in zip(constants, experiment.splits, strict=True)
    ]
    outputs, description = baseline.of_run(goal.measure, constants)
    trial = replace(_trial(experiment, description, assessments, ({},), None), outputs=outputs)
    if experiment.extra is None or experiment.extra.inherit_choices:
        return trial
    extra = Baseline(experiment.extra.design, goal.costs, goal.rule)
    return replace(
        trial, extra_outputs=extra.of_run(goal.measure, extra.constants(goal.measure))[0]
    )


def _assess_constant(
    constant: Constant, split: Split, fit_seconds: float, *, training_loss: bool
) -> Assessment:
    started, one = perf_counter(), constant.outputs
    outputs = constant.repeated(len(split.test))
    usage = {
        "fit_seconds": fit_seconds,
        "predict_seconds": (perf_counter() - started) / len(split.test),
        "size": sum(part.nbytes for part in (one.prediction, one.score) if part is not None),
    }
    training = constant.repeated(split.train_size) if training_loss else None
    return Assessment(Choice(), Attempt(None, outputs, (), training, usage))


def with_extra(trial: Trial, assessments: Sequence[Assessment]) -> Trial:
    """A failure on an extra split costs the model what they add to its interval, and no more."""
    return replace(trial, extra_outputs=_all_joined([a.attempt.outputs for a in assessments]))


def _trial(
    experiment: Experiment,
    description: str,
    assessments: Sequence[Assessment],
    candidates: tuple[Params, ...],
    tuning_metric: str | None,
) -> Trial:
    outputs = [a.attempt.outputs for a in assessments if a.attempt.outputs is not None]
    fits = tuple(
        _fit(assessment, experiment.data._rows, split, experiment.goal.measure)
        for split, assessment in zip(experiment.splits, assessments, strict=True)
    )
    trial = Trial(description, join_outputs(outputs), fits, candidates, tuning_metric)
    in_sample = _all_joined([a.attempt.in_sample_outputs for a in assessments])
    return replace(trial, in_sample_outputs=in_sample)


def _all_joined(blocks: Sequence[Outputs | None]) -> Outputs | None:
    present = [block for block in blocks if block is not None]
    return join_outputs(present) if len(present) == len(blocks) else None


def _fit(assessment: Assessment, rows: Rows, split: Split, measure: Measure) -> Fit:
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


def pass_on_warnings(name: str, assessments: Sequence[Assessment]) -> None:
    """Each thing that an estimator warned of, once and not once a fit."""
    distinct = dict.fromkeys(text for assessment in assessments for text in assessment.warnings)
    for text in list(distinct)[:MOST_WARNINGS_A_MODEL]:
        warn(f"{name}: {text}")

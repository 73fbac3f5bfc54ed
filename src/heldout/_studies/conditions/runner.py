"""Running models under several conditions, all on the same splits."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heldout._checks.finding import Finding, worst_first
from heldout._checks.registry import check_before
from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._engine.engine import Engine
from heldout._engine.job import Procedure, Variant
from heldout._inference import estimating
from heldout._inference.diagnostics import unreliable_intervals
from heldout._inference.refit import Refit
from heldout._render.result import to_json
from heldout._results.setup import InferenceLog, Setup
from heldout._run.record import Fit, ModelResult
from heldout._studies.conditions.draws import METHODS_WITH_DRAWS, DrawVariance, one_draw_finding
from heldout._studies.execution import ExecutionOptions
from heldout._studies.experiment import Experiment
from heldout._studies.model_results import baseline_result, model_result, report_failure
from heldout._studies.options import IntervalOptions, provenance_of, settle_options
from heldout._studies.setup import setup_of
from heldout._studies.warning_log import WarningLog
from heldout._tuning.assessing import FoldResult, Wanted, assess
from heldout._tuning.choosing import TuningResult
from heldout._tuning.spec import ModelSpec
from heldout._util.errors import warn
from heldout._util.text import count_of
from heldout._util.types import Array, Json
from heldout.metrics._sample import Sample
from heldout.stats import Comparison, Estimate

# Predictions are held for this many arms at a time, however many columns a lesion study has.
ARMS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Condition:
    """One model under one condition. Its functions say what the condition is on each split."""

    model: str
    spec: ModelSpec
    variant: Callable[[Split], Variant | None] = lambda split: None
    train: Callable[[Split], Array] = lambda split: split.train
    wanted: Callable[[Split], Wanted] = lambda split: Wanted()
    # Whether its variant corrupts the training rows by a random draw.
    drawn: bool = False


@dataclass(frozen=True, eq=False)
class Measured:
    """An arm on every split. One that failed anywhere has no sample and no fits."""

    estimate: Estimate
    sample: Sample | None = None
    fits: tuple[Fit, ...] = ()
    # The mean over the splits of the metric on the training rows, if it was asked for.
    training: float | None = None
    # Whether its interval and tests must allow for the draws that corrupted its training rows.
    drawn: bool = False

    @property
    def failure(self) -> str | None:
        return self.estimate.reason if self.sample is None else None


@dataclass(eq=False)
class Study:
    experiment: Experiment
    execution: ExecutionOptions
    checks: bool
    _findings: list[Finding] = field(default_factory=list)
    _warning_log: WarningLog = field(default_factory=WarningLog)
    # Why a model lacks some of its values, where that is the timeout.
    _timeouts: dict[str, str] = field(default_factory=dict)
    _log: InferenceLog = field(default_factory=InferenceLog)
    # Those of `measure_models`, by model.
    _conditions: dict[str, list[Condition]] = field(default_factory=dict)

    @classmethod
    def open(cls, models: Any, X: Any, y: Any, options: IntervalOptions, *own: str) -> "Study":
        """`own` names the study's other arguments, to suggest in place of an unknown one."""
        return cls(*settle_options(models, X, y, options, also=("interval", *own)))

    @contextlib.contextmanager
    def engine(self, conditions: Sequence[Condition]) -> Iterator[Engine]:
        """Runs the checks first. Build and finish the result inside this block."""
        experiment = self.experiment
        inner = {c: experiment.inner_jobs(c) for c in dict.fromkeys(a.spec for a in conditions)}
        jobs = len(experiment.splits) * sum(inner[condition.spec] + 1 for condition in conditions)
        if self.checks:
            self._findings += check_before(experiment.check_context())
        with self.execution.engine(experiment.data, jobs) as engine:
            yield engine
        self._warning_log.pass_on()

    def measure(self, engine: Engine, conditions: Sequence[Condition]) -> Iterator[Measured]:
        splits, design = self.experiment.splits, self.experiment.design
        measure = self.experiment.objective.measure
        for start in range(0, len(conditions), ARMS_AT_ONCE):
            batch = conditions[start : start + ARMS_AT_ONCE]
            failures: dict[Condition, FoldResult] = {}
            done = engine.run([self._assess(a, s, failures) for s in splits for a in batch])
            for i, condition in enumerate(batch):
                if late := engine.timeout_of(condition.spec.estimator):
                    self._timeouts[condition.model] = late
                measured = self._measured(condition, done[i :: len(batch)])
                if measured.sample is not None:
                    self._log.add(measured.estimate, measure, measured.sample, design)
                    self._log.drawn |= measured.drawn and len(splits) > 1
                yield measured

    def measure_models(
        self, engine: Engine, conditions: Sequence[Condition]
    ) -> dict[str, list[Measured]]:
        """Each model's arms, in order. A model has failed only if none could be fitted."""
        by_model: dict[str, list[Measured]] = {}
        for condition, measured in zip(conditions, self.measure(engine, conditions), strict=True):
            by_model.setdefault(condition.model, []).append(measured)
            self._conditions.setdefault(condition.model, []).append(condition)
        for model, own in by_model.items():
            if all(one.failure is not None for one in own):
                self._findings.append(report_failure(model, str(own[-1].failure)))
                self._timeouts.pop(model, None)
        self._doubt_intervals(by_model)
        return by_model

    def _doubt_intervals(self, by_model: Mapping[str, Sequence[Measured]]) -> None:
        """Each model's last arm with a value speaks for the rest, which share its test rows."""
        samples, estimates = {}, {}
        for model, own in by_model.items():
            for one in own:
                if one.sample is not None and one.estimate.value is not None:
                    samples[model], estimates[model] = one.sample, one.estimate
        measure, design = self.experiment.objective.measure, self.experiment.design
        self._findings += unreliable_intervals(measure, samples, design, estimates, refitted=False)
        if len(design.splits) == 1 and any(one.drawn for own in by_model.values() for one in own):
            self._findings.append(one_draw_finding(measure))

    def _assess(
        self, condition: Condition, split: Split, failures: dict[Condition, FoldResult]
    ) -> Procedure[tuple[FoldResult, float]]:
        """The assessment and the metric on its training rows, whose outputs are then let go."""
        if condition in failures:
            return failures[condition], np.nan
        data, train = self.experiment.data, condition.train(split)
        if not len(train):
            done = FoldResult(TuningResult(error="there are no training rows"))
        elif data.classes is not None and not np.ptp(data.rows.truth[train]):
            reason = f"there is one class only among {count_of(len(train), 'training row')}"
            done = FoldResult(TuningResult(error=reason))
        else:
            setting = replace(self.experiment.setting(split), variant=condition.variant(split))
            wanted = condition.wanted(split)
            done = yield from assess(condition.spec, data, train, split.test, setting, wanted)
            if done.error is not None and (cause := _scarce_class(data, train)):
                done = FoldResult(TuningResult(error=f"{cause}: {done.error}"))
        if done.error is not None:
            failures.setdefault(condition, done)
        if (outputs := done.attempt.training_outputs) is None:
            return done, np.nan
        value = self.experiment.objective.measure.value_or_nan(
            Sample.of(data.rows.take(train), outputs)
        )
        return replace(done, attempt=replace(done.attempt, training_outputs=None)), value

    def _measured(
        self, condition: Condition, answers: Sequence[tuple[FoldResult, float]]
    ) -> Measured:
        assessments = [assessment for assessment, _ in answers]
        measured = self._summarise(model_result(self.experiment, condition.spec, assessments))
        if measured.failure is not None:
            return measured
        said = (text for assessment in assessments for text in assessment.warnings)
        self._warning_log.add(condition.model, said)
        values = [value for _, value in answers if not np.isnan(value)]
        measured = replace(measured, training=float(np.mean(values)) if values else None)
        if not condition.drawn or self.experiment.interval in METHODS_WITH_DRAWS:
            return measured
        estimate = self._draws(measured).widen(measured.estimate, self.experiment.objective.measure)
        return replace(measured, estimate=estimate, drawn=True)

    def _draws(self, *conditions: Measured) -> DrawVariance:
        if any(condition.estimate.value is None for condition in conditions):
            return DrawVariance()
        samples = [condition.sample for condition in conditions if condition.sample is not None]
        return DrawVariance.of(self.experiment.objective.measure, samples, self.experiment.design)

    def _summarise(self, result: ModelResult) -> Measured:
        design, level = self.experiment.design, self.experiment.level
        if result.outputs is None:
            return Measured(Estimate(None, None, None, level, "none", result.error))
        measure, sample = self.experiment.objective.measure, design.sample(result.outputs)
        estimate = estimating.estimate(measure, sample, design, level, self.experiment.interval)
        return Measured(estimate, sample, result.fits)

    def baseline(self) -> Estimate:
        experiment, outputs = self.experiment, baseline_result(self.experiment).outputs
        assert outputs is not None
        design, sample = experiment.design, experiment.design.sample(outputs)
        refit, measure = Refit(sample, constant=True), experiment.objective.measure
        return estimating.estimate(
            measure, sample, design, experiment.level, experiment.interval, refit=refit
        )

    def compare(self, a: Measured, b: Measured) -> Comparison:
        """The paired difference a minus b."""
        design, level = self.experiment.design, self.experiment.level
        if a.sample is None or b.sample is None:
            return Comparison(None, None, None, None, "none", level, reason=a.failure or b.failure)
        measure, method = self.experiment.objective.measure, self.experiment.interval
        test = estimating.compare(measure, a.sample, b.sample, design, level, method)
        if a.drawn or b.drawn:
            test = self._draws(a, b).widen_test(test, measure)
        self._log.comparisons.append(test)
        return test

    def _setup(self, varied: str | None) -> Setup:
        # Every model's arms train on the same rows.
        trains = dict.fromkeys(
            condition.train for condition in next(iter(self._conditions.values()))
        )
        return setup_of(
            self.experiment,
            {model: conditions[0].spec for model, conditions in self._conditions.items()},
            training_sets=lambda: (train(s) for train in trains for s in self.experiment.splits),
            varied=varied,
            log=self._log,
        )

    def _report_timeouts(self) -> None:
        for model in list(self._timeouts):
            warn(message := f"{model} failed in part of the study: {self._timeouts.pop(model)}")
            finding = Finding("model-failed", "warning", message, evidence={"model": model})
            self._findings.append(finding)

    def facts(self, *notes: str, varied: str | None = None) -> Json:
        """The fields that these studies' results share. `varied` is a hyperparameter's name."""
        self._report_timeouts()
        experiment = self.experiment
        own, classes = experiment.own, experiment.objective.classes
        binary = classes is not None and classes.positive is not None
        return {
            "task": own.task,
            "rows": len(own),
            "positive": classes.names[classes.positive or 0] if classes and binary else None,
            "metric": experiment.objective.measure.name,
            "higher_is_better": experiment.objective.measure.higher_is_better,
            "level": experiment.level,
            "plan": {
                "description": experiment.describe_plan(),
                "splits": len(experiment.splits),
                "repeats": experiment.design.repeats,
            },
            "findings": worst_first(self._findings),
            "notes": (*experiment.notes, *notes),
            "provenance": to_json(provenance_of(experiment)),
            "_setup": self._setup(varied),
        }


def _scarce_class(data: Dataset, train: Array) -> str | None:
    """A likely cause of a failure: some tuning fold must do without a class of one row."""
    classes = data.rows.classes
    if classes is None:
        return None
    counts = np.bincount(data.rows.truth[train], minlength=len(classes))
    if counts.min() > 1:
        return None
    name, rows = classes.names[int(counts.argmin())], count_of(len(train), "training row")
    return f"the class {name!r} has {'only one' if counts.min() else 'none'} of {rows}"

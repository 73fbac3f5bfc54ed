"""Running models under several conditions, all on the same splits."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout._checks.finding import Finding, worst_first
from heldout._data.split import Split
from heldout._engine.engine import Engine
from heldout._engine.job import OutputRequest, Procedure, Variant, together
from heldout._inference import estimating
from heldout._inference.diagnostics import unreliable_intervals
from heldout._inference.refit import Refit
from heldout._render.result import to_json
from heldout._results.setup import InferenceLog, Setup
from heldout._studies.conditions.draws import METHODS_WITH_DRAWS, DrawVariance, one_draw_finding
from heldout._studies.execution import Execution
from heldout._studies.experiment import prepare
from heldout._studies.inner_plans import InnerPlans
from heldout._studies.model_results import baseline_result, model_result
from heldout._studies.options import Options
from heldout._studies.setup import setup_of
from heldout._studies.warning_log import WarningLog, model_failed, no_estimates
from heldout._tuning.nested import Failure, NestedResult, nested_cv
from heldout._tuning.results import FoldResult
from heldout._tuning.spec import ModelSpec, OuterFold
from heldout._util.text import count_of
from heldout._util.types import Array, Json
from heldout.metrics._sample import Sample
from heldout.stats import Comparison, Estimate

# Predictions are held for this many conditions at a time, however many a lesion study has.
CONDITIONS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Condition:
    """One model under one condition. Its functions say what the condition is on each split."""

    model: str
    spec: ModelSpec
    variant: Callable[[Split], Variant | None] = lambda split: None
    # The training rows, where they are not all of the split's.
    train: Callable[[Split], Array] | None = None
    request: Callable[[Split], OutputRequest] = lambda split: OutputRequest()
    # Whether its variant corrupts the training rows by a random draw.
    drawn: bool = False


@dataclass(frozen=True, eq=False)
class ConditionResult:
    """A condition on every split. One that failed anywhere has no sample and no fits."""

    estimate: Estimate
    sample: Sample | None = None
    fits: tuple[FoldResult, ...] = ()
    # Whether its interval and tests must allow for the draws that corrupted its training rows.
    drawn: bool = False

    @property
    def failure(self) -> str | None:
        return self.estimate.reason if self.sample is None else None


class ConditionRunner:
    """Cross-validates conditions, and collects what their study must report of them."""

    def __init__(self, models: Any, X: Any, y: Any, options: Options) -> None:
        self.execution = Execution(options)
        self.experiment = prepare(models, X, y, options)
        self._findings: list[Finding] = []
        self._warnings = WarningLog()
        # Why a model lacks some of its values, where that is the timeout.
        self._timeouts: dict[str, str] = {}
        self._log = InferenceLog()
        # Those of `measure_models`, by model.
        self._conditions: dict[str, list[Condition]] = {}

    @contextlib.contextmanager
    def engine(
        self, conditions: Sequence[Condition], *, measures_time: bool = False
    ) -> Iterator[Engine]:
        """Runs the checks first. Build and finish the result inside this block."""
        experiment = self.experiment
        jobs = len(conditions) * len(experiment.splits)
        jobs += sum(self._inner_plans(condition).jobs(condition.spec) for condition in conditions)
        self._findings += experiment.check_data()
        with self.execution.engine(experiment.data, jobs, measures_time=measures_time) as engine:
            yield engine
        self._warnings.warn()

    def measure(self, engine: Engine, conditions: Sequence[Condition]) -> Iterator[ConditionResult]:
        design, measure = self.experiment.design, self.experiment.objective.measure
        for start in range(0, len(conditions), CONDITIONS_AT_ONCE):
            batch = conditions[start : start + CONDITIONS_AT_ONCE]
            done = engine.run(together({one: self._cross_validate(one) for one in batch}))
            for condition, nested in done.items():
                if late := engine.timeout_of(condition.spec.estimator):
                    self._timeouts[condition.model] = late
                measured = self._summarise(condition, nested)
                if measured.sample is not None:
                    self._log.add(measured.estimate, measure, measured.sample, design)
                    self._log.drawn |= measured.drawn and len(design.splits) > 1
                yield measured

    def measure_models(
        self, engine: Engine, conditions: Sequence[Condition]
    ) -> dict[str, list[ConditionResult]]:
        """Each model's conditions, in order. A model has failed only if none could be fitted."""
        by_model: dict[str, list[ConditionResult]] = {}
        for condition, measured in zip(conditions, self.measure(engine, conditions), strict=True):
            by_model.setdefault(condition.model, []).append(measured)
            self._conditions.setdefault(condition.model, []).append(condition)
        for model, own in by_model.items():
            if all(one.failure is not None for one in own):
                self._findings.append(no_estimates(model, str(own[-1].failure)))
                self._timeouts.pop(model, None)
        self._diagnose_intervals(by_model)
        return by_model

    def _diagnose_intervals(self, by_model: Mapping[str, Sequence[ConditionResult]]) -> None:
        """A model's last condition with a value speaks for the rest, which share its test rows."""
        samples, estimates = {}, {}
        for model, own in by_model.items():
            for one in own:
                if one.sample is not None and one.estimate.value is not None:
                    samples[model], estimates[model] = one.sample, one.estimate
        measure, design = self.experiment.objective.measure, self.experiment.design
        self._findings += unreliable_intervals(measure, samples, design, estimates, refitted=False)
        if len(design.splits) == 1 and any(one.drawn for own in by_model.values() for one in own):
            self._findings.append(one_draw_finding(measure))

    def _folds(self, condition: Condition) -> list[OuterFold]:
        experiment, folds = self.experiment, []
        for split in experiment.splits:
            fold = experiment.fold(
                split, variant=condition.variant(split), request=condition.request(split)
            )
            if condition.train is not None:
                fold = replace(fold, split=replace(split, listed_train=condition.train(split)))
            folds.append(fold)
        return folds

    def _inner_plans(self, condition: Condition) -> InnerPlans:
        return InnerPlans(self.experiment, self._folds(condition))

    def _cross_validate(self, condition: Condition) -> Procedure[NestedResult]:
        folds = self._folds(condition)
        for fold in folds:
            if (reason := _nothing_to_learn(fold)) is not None:
                return NestedResult({}, {condition.model: Failure(reason, fold)}, {}, {})
        return (yield from nested_cv({condition.model: condition.spec}, folds))

    def _summarise(self, condition: Condition, nested: NestedResult) -> ConditionResult:
        experiment, measure = self.experiment, self.experiment.objective.measure
        design, level = experiment.design, experiment.level
        if (failure := nested.failures.get(condition.model)) is not None:
            reason = _scarce_class(failure.fold) + str(failure)
            return ConditionResult(Estimate(None, None, None, level, "none", reason))
        result = model_result(
            experiment, condition.model, condition.spec, self._warnings.add(nested)
        )
        assert result.outputs is not None
        sample = design.sample(result.outputs)
        estimate = estimating.estimate(measure, sample, design, level, experiment.interval)
        measured = ConditionResult(estimate, sample, result.fits)
        if not condition.drawn or experiment.interval in METHODS_WITH_DRAWS:
            return measured
        return replace(
            measured, estimate=self._draws(measured).widen(estimate, measure), drawn=True
        )

    def _draws(self, *conditions: ConditionResult) -> DrawVariance:
        if any(condition.estimate.value is None for condition in conditions):
            return DrawVariance()
        samples = [condition.sample for condition in conditions if condition.sample is not None]
        return DrawVariance.of(self.experiment.objective.measure, samples, self.experiment.design)

    def baseline(self) -> Estimate:
        experiment, outputs = self.experiment, baseline_result(self.experiment).outputs
        assert outputs is not None
        design, sample = experiment.design, experiment.design.sample(outputs)
        refit, measure = Refit(sample, constant=True), experiment.objective.measure
        return estimating.estimate(
            measure, sample, design, experiment.level, experiment.interval, refit=refit
        )

    def compare(self, a: ConditionResult, b: ConditionResult) -> Comparison:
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
        # Every model's conditions train on the same rows.
        first = next(iter(self._conditions.values()))
        return setup_of(
            self.experiment,
            {model: conditions[0].spec for model, conditions in self._conditions.items()},
            inner_plans=lambda: map(self._inner_plans, first),
            varied=varied,
            log=self._log,
        )

    def _report_timeouts(self) -> None:
        for model in list(self._timeouts):
            message = f"{model} failed in part of the study: {self._timeouts.pop(model)}"
            self._findings.append(model_failed(model, message))

    def facts(self, *notes: str, varied: str | None = None) -> Json:
        """The fields that these studies' results share. `varied` is a hyperparameter's name."""
        self._report_timeouts()
        experiment = self.experiment
        own, classes = experiment.train, experiment.objective.classes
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
            "findings": worst_first([*self._findings, *self._warnings.unscored_searches()]),
            "notes": (*experiment.notes, *notes),
            "provenance": to_json(experiment.provenance()),
            "_setup": self._setup(varied),
        }


def _nothing_to_learn(fold: OuterFold) -> str | None:
    truth = fold.data.rows.truth[fold.split.train]
    if not len(truth):
        return "there are no training rows"
    if fold.objective.classes is not None and not np.ptp(truth):
        return f"there is one class only among {count_of(len(truth), 'training row')}"
    return None


def _scarce_class(fold: OuterFold) -> str:
    """A likely cause of a failure: some inner fold must do without a class of one row."""
    classes, truth = fold.objective.classes, fold.data.rows.truth[fold.split.train]
    if classes is None or _nothing_to_learn(fold):
        return ""
    counts = np.bincount(truth, minlength=len(classes))
    if counts.min() > 1:
        return ""
    name, rows = classes.names[int(counts.argmin())], count_of(len(truth), "training row")
    return f"the class {name!r} has {'only one' if counts.min() else 'none'} of {rows}: "

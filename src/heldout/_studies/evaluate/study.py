"""The main job: judge some models, choose among them, and deliver one."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from heldout._checks.context import PostFitContext
from heldout._checks.finding import worst_first
from heldout._checks.registry import check_after
from heldout._data.features import take_rows
from heldout._data.row_sketch import RowSketch
from heldout._engine.job import OutputRequest
from heldout._inference.design import Design
from heldout._models.trained import TrainedModel
from heldout._models.training_functions.estimator import takes_any_keyword
from heldout._models.transform_output import pin_output
from heldout._render.svg import load_matplotlib
from heldout._run.delivered import DeliveredModel, with_intervals
from heldout._run.estimates import RunEstimates
from heldout._run.feature_schema import FeatureSchema
from heldout._run.harder_constant import harder_constant
from heldout._run.label_findings import label_findings
from heldout._run.probability_findings import probability_findings
from heldout._run.record import BASELINE, DELIVERED, Record
from heldout._run.row_features import RowFeatures
from heldout._run.run import Run
from heldout._run.slices.find import with_search
from heldout._run.state import RunState
from heldout._run.stored_model import load_skops, why_unsavable
from heldout._store.folder import holds_a_model, model_would_be_lost
from heldout._studies.evaluate.champions import (
    knowing_test_rows,
    with_suspicions,
    with_trained_models,
)
from heldout._studies.evaluate.extra_fits import (
    extra_design,
    in_sample_design,
    tunes_again,
    with_extra_fits,
)
from heldout._studies.evaluate.importance.measuring import importance_of, with_shuffles
from heldout._studies.evaluate.importance.shuffling import Shuffling, plan_shuffling
from heldout._studies.execution import Execution
from heldout._studies.experiment import Experiment, prepare
from heldout._studies.inner_plans import InnerPlans
from heldout._studies.model_results import baseline_result, model_result
from heldout._studies.models import name_models
from heldout._studies.options import Options, study
from heldout._studies.setup import setup_of
from heldout._studies.warning_log import WarningLog, no_estimates
from heldout._tuning.inner_folds import needs_inner_fits
from heldout._tuning.nested import NestedResult
from heldout._tuning.results import FoldResult
from heldout._tuning.spec import OuterFold
from heldout._util.errors import warn


@study
def evaluate(
    models: Any,
    X: Any,
    y: Any = None,
    *,
    select: bool = True,
    by: Any = None,
    training_loss: bool = False,
    explain: bool = False,
    calibrate: str | None = None,
    baseline: str | timedelta | None = None,
    **options: Unpack[Options],
) -> Run:
    """Estimate by nested cross-validation how good a model will be, and refit it on all rows.

    Hyperparameters, the threshold and the choice among models are made inside each fold, on its
    training rows alone. The default plan adds a few fits on half the rows, which show how much
    the model still has to learn. Under `forward(window=...)`, the refit takes the last window.

    Args:
        models: An estimator, a `Tuned`, a catalogue name, a training function, a trained model
            (frozen, delivered, or a run's folder), or a dict of them by name.
        X: Features, or a `Data`.
        y: The target, unless X is a `Data`.
        select: With False no choice is made among the models, and the first is delivered.
        by: Subgroups to report apart: a column of X, a value for each row, or a list of several
            such columns. Rows without a target may be left out of the values.
        training_loss: Add the metric on the training rows to `fits` and `models`, and print it
            with the final choice's inner scores. Both are optimistically biased.
        explain: Add `importance` and `slices`, and the features to `worst_rows`. It needs no more
            fits. A folder that is saved with it holds some feature values.
        calibrate: "sigmoid" or "isotonic". Each fold learns from its inner fits how to turn a
            model's scores into calibrated probabilities, and so does the delivered model.
            Thresholds and costs then act on those.
        baseline: A naive forecast to beat, in place of the best constant. "last" is each series'
            latest training value. A span such as "7D" is the latest that lies a whole number of
            such spans earlier.
    """
    execution, named = Execution(options), name_models(models)
    experiment = prepare(
        named, X, y, options, by=by, extra_fits=True, calibrate=calibrate, baseline=baseline
    )
    select, extra = select and len(named) > 1, extra_design(experiment)
    in_sample = None if experiment.test else in_sample_design(experiment.design, experiment.seed)
    folds = _folds(experiment, in_sample, training_loss)
    shuffling = plan_shuffling(experiment) if explain else None
    if isinstance(shuffling, Shuffling):
        folds = with_shuffles(folds, shuffling)
    inner = InnerPlans(experiment, folds)
    jobs = _count_jobs(inner, select, extra)
    findings, log = experiment.check_data(), WarningLog()
    setup = setup_of(
        experiment, competing=_is_competing(experiment, select), inner_plans=lambda: [inner]
    )
    if execution.out is not None:
        _check_models_can_be_saved(experiment, named, select, Path(execution.out))
    with execution.engine(experiment.data, jobs) as engine:
        # Saving needs these, and the other workers are idle during the final fit.
        imports = () if execution.out is None else (load_skops, load_matplotlib)
        nested = log.add(engine.run(with_trained_models(experiment, folds, select=select), imports))
        findings = with_suspicions(findings, experiment, nested)
        record = _record(inner, nested, in_sample, select, training_loss)
        if extra is not None:
            record = with_extra_fits(engine, experiment, record, extra)
        importance = None
        if shuffling is not None:
            importance = engine.run(importance_of(experiment, shuffling, nested, folds))
        engine.stop()
        log.warn()
        findings += log.unscored_searches()
        findings += [no_estimates(name, str(why)) for name, why in nested.failures.items()]
        estimates = RunEstimates(record)
        findings += estimates.interval_findings()
        if experiment.options["checks"]:
            post_fit = _post_fit(estimates, named, experiment)
            findings += check_after(post_fit)
            findings += label_findings(estimates, experiment.train.origin, post_fit.from_catalogue)
            findings += probability_findings(
                estimates, experiment.train.origin, calibrated=bool(calibrate)
            )
        notes = (*record.notes, *harder_constant(estimates))
        estimates.record = replace(record, findings=worst_first(findings), notes=notes)
        model = _delivered_model(experiment, nested, folds[-1]) if nested.selected else None
        state = RunState(estimates, importance=importance)
        if explain:
            state = with_search(state, _tested_features(experiment), experiment.seed)
        model = model and with_intervals(model, state.interval_table)
        return execution.finish(Run(state, model, _setup=setup))


def _tested_features(experiment: Experiment) -> RowFeatures | None:
    if experiment.is_pairwise:
        return None
    if experiment.test is None:
        return RowFeatures.of(experiment.train.X)
    return RowFeatures.of(experiment.test.X, first_row=len(experiment.train))


def _is_competing(experiment: Experiment, select: bool) -> bool:
    """Whether inner scores choose among the models. Trained ones have none."""
    return select and len(experiment.specs) - len(experiment.seen_by_trained) > 1


def _count_jobs(inner: InnerPlans, select: bool, extra: Design | None) -> int:
    experiment = inner.experiment
    competing, count = _is_competing(experiment, select), len(experiment.specs)
    tuning = searches = 0
    for position, (name, spec) in enumerate(experiment.specs.items()):
        to_tune = needs_inner_fits(spec, experiment.objective, competing=competing)
        if to_tune and name not in experiment.seen_by_trained:
            tuning += inner.jobs(spec, competing=competing, final=select or position == 0)
            searches += experiment.inner_jobs(spec)
    further = len(extra.splits) * (count + searches * tunes_again(experiment)) if extra else 0
    return tuning + len(experiment.splits) * count + (experiment.test is None) + further


def _folds(
    experiment: Experiment, in_sample: Design | None, training_loss: bool
) -> list[OuterFold]:
    """The last one fits the delivered model. With a separate test set, that is the only one."""
    request = OutputRequest(estimator=in_sample is None, training_outputs=training_loss)
    if in_sample is None:
        return [experiment.fold(experiment.splits[0], request=request)]
    folds = [
        experiment.fold(split, request=replace(request, in_sample=seen.test))
        for split, seen in zip(experiment.splits, in_sample.splits, strict=True)
    ]
    # It predicts the same training rows as the folds' models do, each of them once.
    # Under a window it has not trained on most of them.
    shared = np.unique(in_sample.row) if experiment.final_rows is None else None
    final = OutputRequest(estimator=True, in_sample=shared)
    return [*folds, experiment.fold(request=final)]


def _record(
    inner: InnerPlans,
    nested: NestedResult,
    in_sample: Design | None,
    select: bool,
    training_loss: bool,
) -> Record:
    experiment, last = inner.experiment, inner.folds[-1]
    objective, delivered, results = experiment.objective, nested.selected.get(last), {}
    trained = experiment.seen_by_trained
    unfair = knowing_test_rows(experiment, nested) if trained else []
    for position, (name, spec) in enumerate(experiment.specs.items()):
        result = model_result(experiment, name, spec, nested)
        if any(fit.tuning.scores for fit in result.fits):
            result = replace(result, tuning_plan=inner.in_short(spec))
        results[name] = result = replace(
            result, trained=name in trained, has_seen_test_rows=name in unfair
        )
        if result.error is None and (select or position == 0):
            fit = nested.fits[name][last]
            outputs = result.in_sample_outputs and fit.in_sample_outputs
            if outputs and in_sample:
                outputs = outputs.take(np.unique(in_sample.row, return_inverse=True)[1])
            results[name] = replace(
                result, final=FoldResult(fit.tuning, in_sample_outputs=outputs, chosen=fit.chosen)
            )
    results[BASELINE] = baseline_result(experiment, training_loss=training_loss)
    return Record(
        fitted_here=True,
        design=experiment.design,
        plan=experiment.describe_plan(),
        results=results,
        choices=tuple(name for fold, name in nested.selected.items() if not fold.is_final),
        delivered=delivered,
        measure=objective.measure,
        costs=objective.costs,
        rule=objective.rule,
        selected=select,
        level=experiment.level,
        interval=experiment.interval,
        notes=experiment.notes,
        provenance=experiment.provenance(),
        in_sample_design=in_sample,
    )


def _post_fit(
    estimates: RunEstimates, given: Mapping[str, Any], experiment: Experiment
) -> PostFitContext:
    record = estimates.record
    results = {name: record.results[name] for name in record.own_models}
    return PostFitContext(
        estimates.compare(DELIVERED, BASELINE, record.measure),
        record.measure.higher_is_better,
        {name: result.candidates for name, result in results.items()},
        {name: result.winners for name, result in results.items()},
        {name: [result.scores(fit) for fit in result.fits] for name, result in results.items()},
        record.delivered,
        from_catalogue=[name for name, model in given.items() if isinstance(model, str)],
        informative_auc=estimates.informative_auc(DELIVERED),
        take_any_keyword=[n for n in results if takes_any_keyword(experiment.specs[n].estimator)],
    )


def _check_models_can_be_saved(
    experiment: Experiment, given: Mapping[str, Any], select: bool, out: Path
) -> None:
    eligible = list(experiment.specs.items())[: None if select else 1]
    # The catalogue's models can, and asking would keep the workers waiting for an import.
    reasons = {
        name: None if isinstance(given[name], str) else why_unsavable(_to_be_saved(spec.estimator))
        for name, spec in eligible
    }
    for name, reason in reasons.items():
        if reason is not None:
            warn(f"{name} cannot be saved, though its results can: {reason}.")
    if all(reasons.values()) and holds_a_model(out):
        raise model_would_be_lost(out)


def _to_be_saved(estimator: Any) -> Any:
    return estimator.model.estimator if isinstance(estimator, TrainedModel) else estimator


def _delivered_model(
    experiment: Experiment, nested: NestedResult, last: OuterFold
) -> DeliveredModel:
    if isinstance(given := experiment.specs[nested.selected[last]].estimator, TrainedModel):
        model: DeliveredModel = given.model
        return model
    final, X = nested.best(last), experiment.train.X
    seen = X if (window := experiment.final_rows) is None else take_rows(X, window)
    inputs = replace(FeatureSchema.of(X, experiment.train.origin), sketch=RowSketch.of(seen))
    classes = experiment.objective.classes
    return DeliveredModel(pin_output(final.estimator), classes, final.tuning.decision, inputs, X)

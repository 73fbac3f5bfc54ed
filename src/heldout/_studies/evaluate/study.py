"""The main job: judge some models, choose among them, and deliver one."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from heldout._checks.context import PostFitContext
from heldout._checks.finding import worst_first
from heldout._checks.registry import check_after, check_before
from heldout._run.delivered import DeliveredModel, Inputs
from heldout._run.estimates import RunEstimates
from heldout._run.label_findings import label_findings
from heldout._run.record import BASELINE, DELIVERED, Final, ModelResult, Record
from heldout._run.run import Run
from heldout._run.stored_model import why_unsavable
from heldout._run.views.verdict import informative_auc
from heldout._store.folder import holds_a_model, model_would_be_lost
from heldout._studies.evaluate.nesting import Nested, expected_jobs, run_nested
from heldout._studies.execution import ExecutionOptions
from heldout._studies.experiment import Experiment, prepare
from heldout._studies.model_results import baseline_result, report_failure
from heldout._studies.models import name_models
from heldout._studies.options import provenance_of
from heldout._studies.setup import setup_of
from heldout._util.errors import warn
from heldout.metrics._costs import Costs
from heldout.metrics._custom import Metric


def evaluate(
    models: Any,
    X: Any,
    y: Any = None,
    *,
    plan: Any = None,
    test: Any = None,
    metric: str | Metric | None = None,
    costs: Costs | None = None,
    threshold: float | str | None = None,
    prevalence: float | None = None,
    select: bool = True,
    tuning_plan: Any = None,
    by: Any = None,
    training_loss: bool = False,
    checks: bool = True,
    level: float = 0.95,
    interval: str | None = None,
    random_state: int | None = 0,
    shortcuts: bool = True,
    n_jobs: int | None = None,
    executor: Any = None,
    out: str | PathLike[str] | None = None,
    progress: bool | None = None,
    timeout: float | None = None,
) -> Run:
    """Estimate how good a model will be on new data, and deliver it refitted on all rows.

    Settings, the threshold and the choice among models are made inside each fold, on its
    training rows alone.

    Args:
        models: An estimator, a `Tuned`, a catalogue name, or a dict of them by name.
        X: Features, or a `Data`.
        y: The target, unless X is a `Data`.
        plan: `kfold`, `holdout`, `leave_one_out`, `forward` or a scikit-learn splitter. By
            default 3 x 10 folds up to 2,000 rows, 1 x 10 up to 200,000, and a holdout above,
            with a few fits on half the rows that show how much the model still has to learn.
        test: A separate test set, as a `Data` or a pair (X, y), in place of a plan.
        metric: What is tuned for, chosen by and headlined: a name or a `Metric`.
        costs: What each kind of call costs.
        threshold: A number, or a rule: "cost" (the default with costs), "youden",
            "recall=0.9", "specificity=0.9" or "precision=0.9".
        prevalence: The share of positive rows in use, for the cost and its threshold.
        select: With False no choice is made among the models, and the first is delivered.
        tuning_plan: The inner plan of models that have none of their own; by default 3 folds.
        by: Subgroups to report apart: a column of X, or a value for each row.
        training_loss: Add the metric on the training rows to `fits` and `models`, and print it
            with the final choice's inner scores. Both are optimistic.
        checks: Look for leaks and other faults.
        level: Of every interval and test.
        interval: Another method for the metric's interval and tests: "bootstrap", "wilson",
            "clopper-pearson", "delong", "fold-t", "corrected-t", "wald", "conservative-z" or
            "bates". The last two make further fits.
        random_state: The seed of the splits, and of every model that has none.
        shortcuts: Share work among the candidates of a grid where that changes no choice.
        n_jobs: Local worker processes; -1 is one a core.
        executor: A Dask client or a `concurrent.futures` executor, in place of local workers.
        out: A folder to save the run in.
        progress: Show progress on standard error; by default only in a terminal or notebook.
        timeout: Seconds that one fit may take. A fit that runs longer is ended, and its model
            fails. With a timeout, even one job runs in a worker process.
    """
    execution = ExecutionOptions(n_jobs, executor, out, progress, timeout)
    named = name_models(models)
    experiment = prepare(
        named,
        X,
        y,
        plan=plan,
        test=test,
        metric=metric,
        costs=costs,
        threshold=threshold,
        prevalence=prevalence,
        tuning_plan=tuning_plan,
        by=by,
        level=level,
        interval=interval,
        random_state=random_state,
        shortcuts=shortcuts,
        extra_fits=True,
    )
    selecting = select and len(experiment.specs) > 1
    jobs = expected_jobs(experiment, selecting)
    findings = list(check_before(experiment.check_context())) if checks else []
    setup = setup_of(experiment, competing=selecting)
    if out is not None:
        _check_models_can_be_saved(experiment, selecting, Path(out))
    with execution.engine(experiment.data, jobs) as engine:
        nested = run_nested(engine, experiment, selecting=selecting, training_loss=training_loss)
        results = {
            **nested.results,
            BASELINE: baseline_result(experiment, training_loss=training_loss),
        }
        findings += [report_failure(name, t.error) for name, t in results.items() if t.error]
        record = _record(experiment, nested, results, selecting)
        estimates = RunEstimates(record)
        findings += estimates.interval_findings()
        if checks:
            post_fit = _post_fit(estimates, named)
            findings += check_after(post_fit)
            findings += label_findings(estimates, experiment.own.origin, post_fit.from_catalogue)
        estimates.record = replace(record, findings=worst_first(findings))
        return execution.finish(Run(estimates, _delivered_model(experiment, nested), _setup=setup))


def _post_fit(estimates: RunEstimates, given: Mapping[str, Any]) -> PostFitContext:
    record = estimates.record
    results = {name: record.results[name] for name in record.own_models}
    return PostFitContext(
        estimates.compare(DELIVERED, BASELINE, record.measure),
        record.measure.higher_is_better,
        {name: result.candidates for name, result in results.items()},
        {name: [fit.winner for fit in result.fits] for name, result in results.items()},
        {name: [fit.inner_scores for fit in result.fits] for name, result in results.items()},
        None if record.final is None else record.final.model,
        from_catalogue=[name for name, model in given.items() if isinstance(model, str)],
        informative_auc=informative_auc(estimates, DELIVERED),
    )


def _check_models_can_be_saved(experiment: Experiment, selecting: bool, out: Path) -> None:
    eligible = list(experiment.specs.items())[: None if selecting else 1]
    reasons = {name: why_unsavable(spec.estimator) for name, spec in eligible}
    for name, reason in reasons.items():
        if reason is not None:
            warn(f"{name} cannot be saved, though its results can: {reason}.")
    if all(reasons.values()) and holds_a_model(out):
        raise model_would_be_lost(out)


def _record(
    experiment: Experiment,
    nested: Nested,
    results: Mapping[str, ModelResult],
    selecting: bool,
) -> Record:
    objective, final = experiment.objective, None
    if nested.winner is not None and nested.final is not None:
        choice = nested.final.choice
        scored = {name: tuned for name, tuned in nested.final_choices.items() if tuned.scores}
        final = Final(
            nested.winner,
            dict(choice.params),
            choice.decision.threshold,
            inner_scores={name: tuned.scores for name, tuned in scored.items()},
            best_inner_scores={name: tuned.best_inner_score for name, tuned in scored.items()},
            in_sample_outputs=nested.final.attempt.in_sample_outputs,
        )
    return Record(
        study="evaluate",
        design=experiment.design,
        plan=experiment.describe_plan(),
        results=results,
        choices=nested.choices,
        final=final,
        measure=objective.measure,
        costs=objective.costs,
        threshold_rule=None if objective.rule is None else str(objective.rule),
        selected=selecting,
        level=experiment.level,
        interval=experiment.interval,
        notes=experiment.notes,
        provenance=provenance_of(experiment),
        extra_design=experiment.extra.design if experiment.extra else None,
        extra_choices=nested.extra_choices,
        in_sample_design=experiment.in_sample,
    )


def _delivered_model(experiment: Experiment, nested: Nested) -> DeliveredModel | None:
    if nested.final is None:
        return None
    estimator, decision = nested.final.attempt.model, nested.final.choice.decision
    return DeliveredModel(
        estimator,
        experiment.objective.classes,
        decision,
        Inputs.of(experiment.own.X, experiment.own.origin),
    )

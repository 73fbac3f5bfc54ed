"""`score`: from a table of predictions to a run."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from heldout._checks.finding import worst_first
from heldout._data.columns import is_missing
from heldout._data.cost_columns import named_columns
from heldout._data.outputs import Outputs
from heldout._data.rows import Rows, take_costs
from heldout._inference.design import Design
from heldout._inference.estimating import check_method
from heldout._results.provenance import provenance
from heldout._run.estimates import RunEstimates
from heldout._run.record import BASELINE, Record
from heldout._run.run import Run
from heldout._run.slices.find import with_search
from heldout._run.state import RunState
from heldout._run.views.methods import setup_from_record
from heldout._studies.execution import Execution
from heldout._studies.options import (
    BaseOptions,
    IntervalOptions,
    ThresholdOptions,
    study,
    with_defaults,
)
from heldout._studies.score.features import by_from_features, features_by_row, with_given_features
from heldout._studies.score.findings import findings_of
from heldout._studies.score.sources import table_from_arrays
from heldout._studies.score.table import PredictionTable, validate_predictions
from heldout._studies.score.thresholding import ThresholdedModel, Thresholder, threshold_rule
from heldout._tuning.results import FoldResult, ModelResult, TuningResult
from heldout._util.errors import InputError, warn
from heldout._util.text import count_of
from heldout.metrics._costs import CostTable, check_row_costs, columns_named, resolve_costs
from heldout.metrics._custom import Metric, takes_weights
from heldout.metrics._decision import Decision
from heldout.metrics._direction import tried_on
from heldout.metrics._mase import is_mase
from heldout.metrics._measure import Measure
from heldout.metrics._registry import default_metric, find_measure, is_of_numbers


class ScoreOptions(BaseOptions, ThresholdOptions, IntervalOptions, total=False):
    """The shared options that `score` takes."""


@study
def score(
    truth: Any,
    scores: Any = None,
    *,
    predictions: Any = None,
    probabilities: Any = None,
    positive: object = None,
    task: str | None = None,
    groups: Any = None,
    weights: Any = None,
    folds: Any = None,
    rows: Any = None,
    repeats: Any = None,
    seeds: Any = None,
    by: Any = None,
    features: Any = None,
    **options: Unpack[ScoreOptions],
) -> Run:
    """Evaluate held-out predictions from any source, with confidence intervals and tests.

    Give one of `scores`, `predictions` and `probabilities`: one model's, or a dict of several by
    name. Rows pair by position. No model is selected; where none is named, the first is meant.

    Args:
        truth: The true labels or values. Or, with nothing else, the `predictions` table of a run.
        scores: One number per row, higher for the positive class. A frame has a column per model.
        predictions: Predicted labels or values. A frame has a column per model.
        probabilities: One column per class, named after it or else in sorted order.
        positive: The positive class. Needed unless the labels are 0/1, -1/1, false/true or no/yes.
        task: "classification" or "regression"; by default inferred.
        groups: Rows of one group are not independent. Intervals and tests count groups.
        weights: The sample weights.
        folds: Each prediction's fold, if they come from cross-validation.
        rows: Row IDs. Without `folds` or `seeds`, a row's lines are samples from one fitted model.
        repeats: Each prediction's repeat of the cross-validation, or else its sample.
        seeds: Each prediction's training seed, for claims about methods. It needs `rows`. Leave all
            of a model's values empty under a seed that it lacks.
        by: Each row's subgroup, to report and compare, or a frame or a dict of several columns.
            With `features`, it may name columns of those.
        features: A data frame with a row for each prediction. It adds `slices`, and its values to
            `worst_rows`. A folder that is saved with it holds some of them.
        costs: What each kind of error costs. Each model then gets its `best_threshold`. A cost may
            name a column of `features`.
        threshold: A number (by default 0.5), or a rule: "cost", "youden", "recall=0.9",
            "specificity=0.9", "precision=0.9" or "top=0.05". Each row's threshold is learned on
            other rows. Under costs that name a column, the default is "cost".
        random_state: The seed of the folds in which thresholds are cross-fitted.
    """
    table = table_from_arrays(
        truth,
        {"scores": scores, "predictions": predictions, "probabilities": probabilities},
        {"groups": groups, "weights": weights, "by": by_from_features(by, features)}
        | {"folds": folds, "rows": rows, "repeats": repeats, "seeds": seeds},
    )
    if features is not None:
        table = with_given_features(table, features, truth)
        named = named_columns(table.features, columns_named(options.get("costs")), "features")
        table = replace(table, cost_columns=take_costs(named or None, table.position))
    return score_table(table, positive, task, **options)


@study
def score_table(
    table: PredictionTable, positive: object, task: str | None, **options: Unpack[ScoreOptions]
) -> Run:
    execution, options = Execution(options), with_defaults(options)
    level, seed = options["level"], options["random_state"] or 0
    if (named := columns_named(options["costs"])) and table.cost_columns is None:
        raise InputError(
            f"a cost names the column {named[0]!r}. Pass the table that holds it as features=."
        )
    if task is None and is_of_numbers(options["metric"]) and _may_be_counts(table):
        task = "regression"
    validated = validate_predictions(table, task, positive)
    design, outputs = validated.design, validated.outputs
    costs = resolve_costs(options["costs"], options["prevalence"], design.rows.classes)
    if costs and costs.by_row:
        check_row_costs(costs.by_row, design.rows.cost_columns)
    measure = _measure(options["metric"], design.rows, outputs.values(), costs)
    interval = check_method(options["interval"], measure, design)
    rule = threshold_rule(options["threshold"], design.rows, outputs, costs)
    thresholder = Thresholder(design, costs, rule, level, seed)
    thresholded = {
        name: thresholder.for_design(validated.design_of(name)).apply(name, own)
        for name, own in outputs.items()
    }
    thresholded[BASELINE] = thresholder.baseline(measure)
    first = next(iter(thresholded))
    record = Record(
        fitted_here=False,
        design=design,
        plan=_describe_plan(design),
        results={
            name: _result(own, validated.design_of(name)) for name, own in thresholded.items()
        },
        choices=(first,) * len(design.splits),
        delivered=first,
        measure=measure,
        costs=costs,
        rule=rule,
        level=level,
        interval=interval,
        notes=(*validated.notes, *thresholder.notes(outputs)),
        provenance=provenance(
            seed=seed,
            data=table.origin.name,
            fingerprint=_fingerprint(design, outputs),
            files=table.origin.files,
        ),
        best_thresholds={name: own.best for name, own in thresholded.items() if own.best},
        fold_labels=validated.fold_labels,
        own_seeds=validated.own_seeds,
    )
    estimates = RunEstimates(record)
    estimates.record = replace(record, findings=worst_first(findings_of(estimates, table.origin)))
    setup = setup_from_record(record, without_target=int(is_missing(table.roles["y"]).sum()))
    features = features_by_row(table, validated)
    state = (
        RunState(estimates)
        if features is None
        else with_search(RunState(estimates), features, seed)
    )
    return execution.finish(Run(state, _setup=setup))


def _may_be_counts(table: PredictionTable) -> bool:
    """Whether it predicts three or more numbers, which could as well be classes."""
    truth = table.roles["y"][~is_missing(table.roles["y"])]
    kinds = {raw.kind for model in table.models.values() for raw in model.raw_outputs}
    return kinds == {"predictions"} and truth.dtype.kind in "iuf" and len(np.unique(truth)) > 2


def _measure(
    metric: str | Metric | None, rows: Rows, outputs: Collection[Outputs], costs: CostTable | None
) -> Measure:
    if metric is None:
        metric = default_metric(rows.task, costs=costs is not None)
        if metric == "auc" and any(own.score is None for own in outputs):
            metric = "accuracy"
    measure = find_measure(metric, rows.task, costs)
    if measure.needs != "prediction" and all(own.score is None for own in outputs):
        needs = "scores" if measure.needs == "score" else measure.needs
        raise InputError(
            f"the metric {measure.name!r} needs {needs}, but only predicted labels were given. "
            f"Give {needs}, or choose a metric such as 'accuracy'."
        )
    if is_mase(measure):
        raise InputError(
            "the metric 'mase' scales errors by the training rows, which only evaluate has. "
            "Choose a metric such as 'wape' or 'mae'."
        )
    measure = tried_on(measure, rows)
    if isinstance(metric, Metric) and rows.weights is not None and not takes_weights(metric):
        warn(f"The metric {metric.name} has no sample_weight argument, so it ignores the weights.")
    return measure


def _result(thresholded: ThresholdedModel, design: Design) -> ModelResult:
    fit = FoldResult(TuningResult(decision=Decision(thresholded.threshold)))
    fits = () if design.fixed else (fit,) * len(design.splits)
    return ModelResult(thresholded.description, thresholded.outputs, fits, final=fit)


def _describe_plan(design: Design) -> str:
    text = "predictions made elsewhere, all rows pooled"
    if not design.fixed:
        text = f"cross-validated predictions, pooled over {count_of(len(design.splits), 'fold')}"
    if design.has_seeds:
        text = "predictions made elsewhere" if design.fixed else "cross-validated predictions"
        text += ", pooled within each seed and then averaged"
    elif design.sums_repeats:
        text += f", with up to {design.repeats} samples of each"
    elif design.repeats > 1:
        text += f" in {design.repeats} repeats; a repeated row counts once"
    if design.rows.groups is not None:
        text += f"; the units are {count_of(design.units, 'group')}"
    return text


def _fingerprint(design: Design, outputs: Mapping[str, Outputs]) -> str:
    rows, digest = design.rows, hashlib.sha256()
    parts = [design.row, rows.truth, rows.weights, rows.groups and rows.groups.codes]
    parts += (rows.cost_columns or {}).values()
    for part in (*parts, *(p for own in outputs.values() for p in (own.prediction, own.score))):
        digest.update(b"none" if part is None else np.ascontiguousarray(part).data)
    return digest.hexdigest()

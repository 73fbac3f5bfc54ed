"""From the `models` argument to the models that nested cross-validation takes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from heldout._data.classes import Classes
from heldout._data.dataset import Dataset
from heldout._engine.job import FitParams
from heldout._models.catalogue.boosters import StoppedEarly
from heldout._models.catalogue.recipes import CATALOGUE, build_from_catalogue
from heldout._models.estimators import check_estimator, estimator_task
from heldout._models.metadata.reach import WeightReach, warn_of_blind_searches
from heldout._models.metadata.rows import Metadata
from heldout._models.pairwise import check_pairwise
from heldout._models.predicting import can_calibrate, can_give, gives_probabilities, gives_scores
from heldout._models.trained import TrainedModel
from heldout._models.training_functions.estimator import TrainingFunction, from_function
from heldout._models.training_functions.inspection import function_name, is_function
from heldout._models.user_code import load_estimator
from heldout._plans.defaults import as_plan
from heldout._plans.plan import Plan, describe_plan
from heldout._plans.splitter import Splitter
from heldout._run.record import BASELINE, DELIVERED
from heldout._studies.model_findings import frozen_part
from heldout._studies.trained_models import as_trained, for_data, load_run
from heldout._tuning.spec import ModelSpec, Objective
from heldout._tuning.trial_fit import after_trial, trains_a_regressor
from heldout._tuning.tuned import (
    Tuned,
    examples_of,
    is_plain_tuned,
    spec_of,
    with_estimator,
    with_estimator_built,
)
from heldout._util.errors import InputError, suggest, warn
from heldout._util.text import shorten, stable_repr
from heldout._util.types import Array
from heldout.metrics._costs import CostTable
from heldout.metrics._direction import tried_on
from heldout.metrics._forecasting import check_target

_NEEDS = {"prediction": "predictions", "score": "scores", "probabilities": "probabilities"}


def name_models(models: Any, trust: Sequence[str] = ()) -> dict[str, Any]:
    """Estimators and catalogue names, by the names that results will show.

    `trust` is for the runs' folders among them.
    """
    if isinstance(models, str):
        models = [part.strip() for part in models.split(",") if part.strip()]
    if isinstance(models, Mapping):
        pairs = [(str(name), _resolve(model, trust)) for name, model in models.items()]
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        pairs = [(_own_name(model, listed), _resolve(model, trust)) for model in listed]
    if not pairs:
        raise InputError("there is no model to evaluate. Name one, such as 'linear'.")
    names = [name for name, _ in pairs]
    for name, model in pairs:
        if name in (BASELINE, DELIVERED, ""):
            raise InputError(f"the name {name!r} is reserved. Give that model another.")
        if names.count(name) > 1:
            raise InputError(f"two models are named {name!r}. Give each a name of its own.")
        if not isinstance(model, str):
            check_estimator(model.estimator if isinstance(model, Tuned) else model, name)
    return dict(pairs)


def _is_folder(model: Any) -> bool:
    if isinstance(model, str):
        return model not in CATALOGUE and os.path.isdir(model)
    return isinstance(model, PathLike)


def _own_name(model: Any, listed: Sequence[Any]) -> str:
    if _is_folder(model):
        # A folder goes by its last name, unless something else does.
        name = Path(model).absolute().name
        taken = [Path(other).name for other in listed if isinstance(other, str | PathLike)]
        clashes = taken.count(name) > 1 or name in (BASELINE, DELIVERED)
        return os.path.join(model, "") if clashes else name
    return model.rpartition(":")[2] if isinstance(model, str) else function_name(model)


def _resolve(model: Any, trust: Sequence[str] = ()) -> Any:
    if _is_folder(model):
        model = load_run(model, trust)
    if (trained := as_trained(model)) is not None:
        return trained
    if isinstance(model, Tuned):
        model = with_estimator_built(model, function_name(model.estimator))
        trained = as_trained(model.estimator)
        if trained is not None and (model.grid or model.fit_params):
            raise InputError(
                "a trained model is judged as it is, so it cannot be tuned. Leave Tuned out, or "
                "give it the estimator without its fit."
            )
        return model if trained is None else trained
    if is_function(model):
        return _resolve(from_function(model, function_name(model)))
    if not isinstance(model, str) or model in CATALOGUE:
        return model
    if ":" in model:
        return _resolve(load_estimator(model))
    raise InputError(
        f"unknown model {model!r}. {suggest(model, CATALOGUE)} "
        "For your own, write file.py:name or package.module:name, or name a run's folder."
    )


def kind_of_models(models: Mapping[str, Any]) -> str | None:
    own = {name: model for name, model in models.items() if not isinstance(model, str)}
    kinds = {estimator_task(m): name for name, model in own.items() for m in examples_of(model)}
    if "classification" in kinds and "regression" in kinds:
        raise InputError(
            f"{kinds['classification']!r} is a classifier and {kinds['regression']!r} a regressor. "
            "Evaluate them apart."
        )
    return next((kind for kind in kinds if kind), None)


def all_can_give(models: Mapping[str, Any], needs: str, classes: Classes | None) -> bool:
    """The catalogue's models are built to give whatever is needed."""
    own = (example for model in models.values() for example in examples_of(model))
    return all(isinstance(model, str) or can_give(model, needs, classes) for model in own)


def all_train_regressors(
    models: Mapping[str, Any], data: Dataset, options: Mapping[str, Any]
) -> bool:
    """Whether there are training functions, and a trial fit of each gives a regressor."""
    tuned = [model if is_plain_tuned(model) else Tuned(model) for model in models.values()]
    own = [model for model in tuned if isinstance(model.estimator, TrainingFunction)]
    try:
        specs = [spec_of(model, "regression", None, options["random_state"] or 0) for model in own]
    except InputError:
        return False  # It is tuned by a metric of classification.
    return bool(specs) and all(trains_a_regressor(spec, data, options) for spec in specs)


def with_trial_fits(
    models: Mapping[str, Any],
    data: Dataset,
    train: Array,
    costs: CostTable | None,
    options: Mapping[str, Any],
) -> dict[str, Any]:
    """The models, with each training function knowing whether its model gives scores."""
    tried = dict(models)
    for name, model in models.items():
        tuned = model if is_plain_tuned(model) else Tuned(model)
        if isinstance(tuned.estimator, TrainingFunction):
            spec = spec_of(tuned, data.task, costs, options["random_state"] or 0)
            tried[name] = with_estimator(tuned, after_trial(spec, data, train, options))
    return tried


def make_specs(
    models: Mapping[str, Any], data: Dataset, objective: Objective, *, tuning_plan: Any, seed: int
) -> dict[str, ModelSpec]:
    fixed_threshold = objective.rule is not None and objective.rule.name == "fixed"
    multiclass_scores = data.task == "multiclass" and (
        objective.rule or objective.measure.needs == "score"
    )
    by_row = objective.rule is not None and objective.rule.by_row
    probabilities = not objective.calibrate and (
        objective.measure.needs == "probabilities" or fixed_threshold or multiclass_scores or by_row
    )
    specs = {}
    for name, model in models.items():
        if isinstance(model, str):
            patience = model.early_stopping if isinstance(model, StoppedEarly) else None
            recipe = build_from_catalogue(
                model, data, needs_probabilities=bool(probabilities), stops_early=bool(patience)
            )
            model = Tuned(*recipe, early_stopping=patience)
        if isinstance(model, TrainedModel):
            model = for_data(model, name, data)
        tuned = model if is_plain_tuned(model) else Tuned(model)
        spec = spec_of(tuned, data.task, objective.costs, seed)
        spec = replace(spec, measure=spec.measure and tried_on(spec.measure, data.rows))
        if spec.measure and spec.search.size != 1:
            check_target(spec.measure, data.rows, data.origin)
        specs[name] = replace(spec, was_fitted=hasattr(tuned, "best_estimator_"))
        if isinstance(tuned.estimator, TrainingFunction):
            own = {measure.needs for measure in (objective.measure, specs[name].measure) if measure}
            own |= {"probabilities"} if objective.rule or objective.calibrate else set()
            function = tuned.estimator.for_data(data, max(own, key=list(_NEEDS).index))
            specs[name] = replace(specs[name], estimator=function)
        _check_suitability(name, specs[name], data, objective)
    if objective.calibrate and not any(objective.calibrates(c.estimator) for c in specs.values()):
        raise InputError(
            "a trained model is judged as it is, so it cannot be calibrated. Leave the calibration "
            "out, or give the estimator without its fit."
        )
    # Inner scores only compare when they come from the same inner folds, so a model without a
    # plan of its own follows the first that has one.
    first = next((c.plan for c in specs.values() if c.plan is not None), None)
    shared = first if tuning_plan is None else as_plan(tuning_plan)
    for plan in {id(p): p for p in (shared, *(c.plan for c in specs.values()))}.values():
        _warn_of_blind_splitter(plan, data)
    return {name: replace(c, plan=c.plan or shared) for name, c in specs.items()}


def _check_suitability(name: str, spec: ModelSpec, data: Dataset, objective: Objective) -> None:
    estimator, classes = spec.most_capable, objective.classes
    kind, task = estimator_task(estimator), "classification" if classes else "regression"
    if kind not in (None, task):
        raise InputError(f"model {name!r} is for {kind}, but the task is {task}. Change one.")
    calibrated = objective.calibrates(estimator)
    if calibrated and not (gives_scores(estimator, classes) or can_calibrate(estimator)):
        raise InputError(
            f"model {name!r} gives no probability or margin for each class, so it cannot be "
            "calibrated. Leave that model out, or the calibration."
        )
    for measure in filter(None, (objective.measure, spec.measure)):
        if not objective.has_output(estimator, measure.needs):
            raise InputError(
                f"the metric {measure.name!r} needs {_NEEDS[measure.needs]}, which "
                f"model {name!r} does not give. Choose another metric, such as 'accuracy'."
            )
    if isinstance(estimator, TrainedModel):
        return
    if (
        objective.rule
        and objective.rule.by_row
        and not (calibrated or all(map(gives_probabilities, spec.examples)))
    ):
        raise InputError(
            f"each row's expected cost needs probabilities, which model {name!r} does not give. "
            "Evaluate it with calibration, or give a threshold such as 'youden', which "
            "labels all rows alike and still charges each its own costs."
        )
    if objective.rule is not None and not objective.has_output(estimator, "score"):
        warn(
            f"{name} gives no scores, so its own predicted labels take the place of the rule "
            f"'{objective.rule}'."
        )
    if data.weights is not None:
        WeightReach.of(spec.examples).warn(name)
    threshold = objective.given_decision(estimator).threshold
    probabilistic = objective.has_output(estimator, "probabilities")
    if threshold is not None and probabilistic and not 0 <= threshold <= 1:
        raise InputError(
            f"model {name!r} gives probabilities, so a threshold lies from 0 to 1: {threshold:g}."
        )
    _check_fit_params(name, spec.fit_params, data)
    if parts := spec.prefitted_parts:
        warn(frozen_part(name, parts))
    warn_of_blind_searches(name, spec.examples, Metadata.of(data))
    if spec.is_pairwise:
        check_pairwise(name, data, sets_rows_aside=callable(spec.fit_params))


def _warn_of_blind_splitter(plan: Plan | None, data: Dataset) -> None:
    """An inner splitter is followed exactly, even where it ignores groups or time."""
    groups, time = data.rows.groups, data.rows.time
    if not isinstance(plan, Splitter) or not (groups or time):
        return
    for split in plan.splits(data):
        train, test = split.train, split.test
        shared = groups and np.isin(groups.codes[test], groups.codes[train]).any()
        if shared or (time and time.codes[train].max() > time.codes[test].min()):
            fault = "puts a group on both sides" if shared else "trains on later rows than it tests"
            warn(
                f"The tuning plan {describe_plan(plan, data.rows)} {fault}. The estimate is still "
                "honest, but kfold(k) would choose better."
            )
            return


def _check_fit_params(name: str, fit_params: FitParams, data: Dataset) -> None:
    for key, value in (fit_params if isinstance(fit_params, Mapping) else {}).items():
        if getattr(value, "shape", ())[:1] == (data.source_size,):
            raise InputError(
                f"the fit_params of {name!r} hold a value for each row ({key}), but every fit "
                "gets them whole. Give weights as Data(weights=...), and the rest in X."
            )


def describe(spec: ModelSpec) -> str:
    return shorten(stable_repr(spec.estimator), 1000)

"""What the studies that fit models have in common: their arguments, checked before any fitting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout._checks.context import PreFitContext
from heldout._data.data import unwrap
from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._inference.design import Design
from heldout._inference.estimating import check_method, method_name
from heldout._plans.defaults import inner_plan, outer_plan, with_row_order_as_time
from heldout._plans.plan import Plan, describe_plan, time_gap
from heldout._studies.evaluate.extra_fits import ExtraFits, arrange, own_plan
from heldout._studies.evaluate.in_sample import in_sample_design
from heldout._studies.models import all_can_give, kind_of_models, make_specs, name_models
from heldout._studies.separate_test import as_test_data, stack
from heldout._tuning.choosing import FitContext, needs_inner_fits
from heldout._tuning.spec import ModelSpec, Objective
from heldout._util.arguments import check_proportion, whole_number
from heldout._util.errors import InputError, warn
from heldout._util.seeds import derive_seed
from heldout._util.text import count_of
from heldout._util.types import Array
from heldout.metrics._costs import Costs, resolve_costs
from heldout.metrics._custom import Metric, takes_weights
from heldout.metrics._registry import default_metric, find_measure
from heldout.metrics._thresholds import resolve_rule


@dataclass(frozen=True, eq=False)
class Experiment:
    # What the engine gets: the user's rows, then those of any separate test set.
    data: Dataset
    # The user's rows alone, and the separate test set alone.
    own: Dataset
    test: Dataset | None
    # None with a separate test set.
    plan: Plan | None
    design: Design
    specs: Mapping[str, ModelSpec]
    objective: Objective
    level: float
    interval: str
    seed: int
    shortcuts: bool
    extra: ExtraFits | None = None
    # Whether the plan is the user's own. A default one adapts to groups and times.
    plan_given: bool = False
    in_sample: Design | None = None

    @property
    def splits(self) -> Sequence[Split]:
        return self.design.splits

    @property
    def all_rows(self) -> Array:
        """The rows that the delivered model is fitted on."""
        return np.arange(len(self.own))

    @property
    def notes(self) -> tuple[str, ...]:
        of_test = self.test.notes if self.test else ()
        return (*self.own.notes, *(f"Test set: {note}" for note in of_test))

    def setting(self, split: Split | None, *, competing: bool = False) -> FitContext:
        """The circumstances of a split's fits, or with None of the final ones."""
        # With a separate test set, the model that is tested is the model that is delivered.
        own = split if self.test is None else None
        purpose = ("final",) if own is None else ("split", own.repeat, own.fold)
        gap = time_gap(self.plan) or 0
        seed = derive_seed(self.seed, *purpose)
        return FitContext(self.objective, seed, gap, None, self.shortcuts, competing)

    def inner_jobs(self, spec: ModelSpec, *, competing: bool = False) -> int:
        """About how many inner jobs one choice takes. Refuses an inner plan that cannot run."""
        setting = self.setting(None, competing=competing)
        if not needs_inner_fits(spec, setting):
            return 0
        rows = self.data.take(min(self.splits, key=lambda split: split.train_size).train)
        try:
            splits = inner_plan(spec.plan, rows, setting.gap).splits(rows, self.seed)
        except InputError as error:
            raise InputError(
                f"a fold's training rows cannot be split for tuning: {error}"
            ) from None
        measure = spec.measure or self.objective.measure
        if measure.by_fold and all(len(split.test) == 1 for split in splits):
            raise InputError(
                f"tuning folds of one row have no {measure.name}. "
                "Tune by another metric, such as 'brier', or on larger folds."
            )
        return len(splits)

    def describe_plan(self) -> str:
        if self.plan is None:
            return f"a separate test set of {count_of(len(self.splits[0].test), 'row')}"
        return describe_plan(self.plan, self.data.rows, self.splits)

    def describe_tuning(self, spec: ModelSpec) -> str:
        own = self.data.take(self.all_rows)
        return describe_plan(inner_plan(spec.plan, own, self.setting(None).gap), own.rows)

    def check_context(self) -> PreFitContext:
        metric = self.objective.measure.name
        return PreFitContext(
            self.own, self.test, self.plan, self.splits, metric, self.seed, self.plan_given
        )


def as_data(X: Any, y: Any, kind: str | None = None) -> Dataset:
    """`kind` is the estimators', which decides the task unless the user has."""
    if isinstance(X := unwrap(X), Dataset):
        if y is not None:
            raise InputError("X is a Data, which has its own target. Leave y out.")
        return X.with_task(kind)
    if y is None:
        raise InputError("the target is missing. Pass y, or pass a Data as X.")
    return Dataset(X, y, task=kind)


def prepare(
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
    tuning_plan: Any = None,
    by: Any = None,
    level: float = 0.95,
    interval: str | None = None,
    random_state: int | None = 0,
    shortcuts: bool = True,
    extra_fits: bool = False,
) -> Experiment:
    """`extra_fits` arranges the fits beyond the plan's own that inform the intervals."""
    level = check_proportion(level, "the level", example=0.95)
    seed = whole_number(0 if random_state is None else random_state, "the seed", least=0)
    named = name_models(models)
    own = as_data(X, y, kind_of_models(named))
    _check_target(own)
    own = own if by is None else own.with_subgroups(by)
    chosen = None
    if test is None:
        suited = extra_fits and plan is None and own.groups is None and own.rows.time is None
        chosen = outer_plan(own_plan(method_name(interval)) if suited else plan, own)
        data = with_row_order_as_time(own, chosen)
        design = Design(data.rows, chosen.splits(data, seed))
    elif plan is not None:
        raise InputError("a separate test set is a plan in itself. Give it or a plan, not both.")
    else:
        test = as_test_data(test, own)
        if by is not None and not isinstance(by, str):
            raise InputError("with a separate test set, `by` must name a column that both have.")
        test = test if by is None else test.with_subgroups(by)
        data, split = stack(own, test)
        design = Design(data.rows, [split], fixed=True)
    objective = _goal(named, own, design, metric, costs, threshold, prevalence)
    specs = make_specs(named, own, objective, tuning_plan=tuning_plan, seed=seed)
    method = check_method(interval, objective.measure, design, own_splits=extra_fits)
    experiment = Experiment(
        data, own, test, chosen, design, specs, objective, level, method, seed, bool(shortcuts)
    )
    experiment = replace(experiment, plan_given=plan is not None)
    if not extra_fits or test is not None:
        return experiment
    extra = arrange(method, data, design, seed, plan_given=plan is not None)
    return replace(experiment, extra=extra, in_sample=in_sample_design(design, seed))


def _check_target(data: Dataset) -> None:
    classes, name = data.rows.classes, data.origin.column("y")
    if classes is None:
        return
    if len(classes) < 2:
        raise InputError(
            f"{name} has one class only, {classes.names[0]!r}. Add rows of another class, "
            "or check that it is the target."
        )
    sizes = np.bincount(data.rows.truth)
    if np.count_nonzero(sizes > 1) < 2:
        raise InputError(
            f"{name} has one row of the class {classes.names[int(sizes.argmin())]!r}, which cannot "
            "be both learned from and tested. Add more rows, or check that it is the target."
        )


def _goal(
    models: Mapping[str, Any],
    data: Dataset,
    design: Design,
    metric: str | Metric | None,
    costs: Costs | None,
    threshold: float | str | None,
    prevalence: float | None,
) -> Objective:
    classes = data.rows.classes
    table = resolve_costs(costs, prevalence, classes)
    rule = resolve_rule("cost" if threshold is None and table else threshold, classes, table)
    if metric is None:
        mixed = any(np.ptp(design.rows.truth[split.test]) for split in design.splits)
        metric = default_metric(data.task, costs=table is not None, one_class_folds=not mixed)
        if not all_can_give(models, find_measure(metric, data.task, table).needs, classes):
            metric = "accuracy"
    measure = find_measure(metric, data.task, table)
    if isinstance(metric, Metric) and data.weights is not None and not takes_weights(metric):
        warn(f"The metric {metric.name} has no sample_weight argument, so it ignores the weights.")
    return Objective(measure, classes, table, rule)

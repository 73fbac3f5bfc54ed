"""What the studies that fit models have in common: their arguments, checked before any fitting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.model_selection import ShuffleSplit

from heldout._checks.context import PreFitContext
from heldout._checks.finding import Finding
from heldout._checks.registry import check_before
from heldout._data.data import unwrap
from heldout._data.dataset import Dataset
from heldout._data.fingerprint import fingerprint
from heldout._data.split import Split
from heldout._data.subgroups import columns_of
from heldout._engine.job import Variant
from heldout._inference.design import Design
from heldout._inference.estimating import check_method, method_name
from heldout._inference.methods import BATES, CONSERVATIVE_Z
from heldout._models.catalogue.column_notes import column_notes
from heldout._models.trained import TrainedModel
from heldout._plans.defaults import inner_plan, outer_plan, with_row_order_as_time
from heldout._plans.forward import check_dates, horizon_of, latest_window, window_of
from heldout._plans.kfold import KFold
from heldout._plans.plan import Plan, describe_plan, time_gap
from heldout._plans.timeline import Length
from heldout._results.provenance import provenance
from heldout._studies.history import check_baseline, check_mase, with_baseline
from heldout._studies.model_findings import model_findings
from heldout._studies.models import (
    all_can_give,
    all_train_regressors,
    kind_of_models,
    make_specs,
    name_models,
    with_trial_fits,
)
from heldout._studies.options import Options, with_defaults
from heldout._studies.separate_test import as_test_data, stack
from heldout._studies.trained_models import check_own_costs, proportion_seen
from heldout._tuning.spec import ModelSpec, Objective, OuterFold, all_rows
from heldout._tuning.tuned import notes_on_rows_set_aside, notes_on_windows
from heldout._util.errors import InputError, warn
from heldout._util.seeds import derive_seed
from heldout._util.text import count_of
from heldout._util.types import Array, Json
from heldout.metrics._calibrator import check_calibration
from heldout.metrics._costs import check_row_costs, columns_named, resolve_costs
from heldout.metrics._custom import Metric, takes_weights
from heldout.metrics._direction import tried_on
from heldout.metrics._forecasting import check_target
from heldout.metrics._mase import is_mase
from heldout.metrics._registry import default_metric, find_measure, is_of_numbers
from heldout.metrics._thresholds import resolve_rule

# The plans that these interval methods were published with, for when the user gives none.
_PLANS_OF_METHODS = {CONSERVATIVE_Z: ShuffleSplit(15, test_size=0.1), BATES: KFold(5, 10)}


@dataclass(frozen=True, eq=False)
class Experiment:
    """The data, the splits, the models and the objective of a study."""

    # What the engine gets: the rows of `train`, then those of any separate test set.
    data: Dataset
    train: Dataset
    test: Dataset | None
    # None with a separate test set.
    plan: Plan | None
    design: Design
    specs: Mapping[str, ModelSpec]
    objective: Objective
    interval: str
    options: Options
    # A change to the data in every fold, such as permuted labels.
    variant: Variant | None = None
    # What the catalogue's models make of particular columns.
    column_notes: tuple[str, ...] = ()

    @property
    def splits(self) -> Sequence[Split]:
        return self.design.splits

    @property
    def seed(self) -> int:
        return self.options["random_state"] or 0

    @property
    def level(self) -> float:
        return self.options["level"]

    @property
    def gap(self) -> Length:
        return time_gap(self.plan) or 0

    @property
    def horizon(self) -> Length | None:
        return horizon_of(self.plan)

    @cached_property
    def final_rows(self) -> Array | None:
        """Those of the plan's last window, unless the final fit trains on all the rows."""
        return latest_window(self.plan, self.data.rows)

    def inner_plan(self, spec: ModelSpec, train: Dataset) -> Plan:
        return inner_plan(spec.plan, train, self.gap, self.horizon)

    @property
    def notes(self) -> tuple[str, ...]:
        of_test = self.test.notes if self.test else ()
        set_aside = notes_on_rows_set_aside(self.specs, self.train, self.horizon)
        of_models = (*self.column_notes, *set_aside, *notes_on_windows(self.specs))
        notes = (*self.train.notes, *(f"Test set: {note}" for note in of_test), *of_models)
        if (method := self.objective.calibrate) is None:
            return notes
        but = ", except those of trained models" * bool(self.seen_by_trained)
        return (*notes, f"Probabilities are calibrated ({method}) from the inner fits{but}.")

    @property
    def is_pairwise(self) -> bool:
        """Whether X is a precomputed kernel or distance matrix."""
        return any(spec.is_pairwise for spec in self.specs.values())

    def varied_data(self) -> Dataset:
        return self.data if self.variant is None else self.variant.apply(self.data)

    def fold(self, split: Split | None = None, **changes: Any) -> OuterFold:
        """A split as an outer fold, or with None the final fit, on all rows or the last window."""
        # With a separate test set, the model that is tested is the model that is delivered.
        tested = split if self.test is None else None
        purpose = ("final",) if tested is None else ("split", tested.repeat, tested.fold)
        fold = OuterFold(
            self.data,
            self.objective,
            split or all_rows(len(self.data), self.final_rows),
            derive_seed(self.seed, *purpose),
            self.gap,
            bool(self.options["shortcuts"]),
            self.variant,
            is_final=split is None,
            horizon=self.horizon,
        )
        return replace(fold, **changes)

    def folds(self, splits: Sequence[Split] = ()) -> list[OuterFold]:
        return [self.fold(split) for split in splits or self.splits]

    def inner_jobs(self, spec: ModelSpec) -> int:
        """About how many jobs a search on unshared folds takes. Refuses a plan that cannot run."""
        rows = self.data.take(min(self.splits, key=lambda s: s.train_size).train)
        try:
            inner = self.inner_plan(spec, rows).splits(rows, self.seed)
        except InputError as error:
            within = " Inner folds lie within the window, so a longer one gives them more room."
            raise InputError(
                f"a fold's training rows cannot be split for tuning: {error}"
                + within * bool(window_of(self.plan))
            ) from None
        measure = spec.measure or self.objective.measure
        if measure.by_fold and all(len(split.test) == 1 for split in inner):
            raise InputError(
                f"tuning folds of one row have no {measure.name}. "
                "Tune by another metric, such as 'brier', or on larger folds."
            )
        # An adaptive search goes on with one candidate at a time.
        return len(inner) * (1 + spec.search.size - len(spec.first_candidates))

    def describe_plan(self) -> str:
        if self.plan is None:
            return f"a separate test set of {count_of(len(self.splits[0].test), 'row')}"
        return describe_plan(self.plan, self.data.rows, self.splits)

    @cached_property
    def seen_by_trained(self) -> dict[str, float | None]:
        """For each trained model, the proportion of the test rows that it has seen, if known."""
        source = self.train if self.test is None else self.test
        return {
            name: proportion_seen(
                spec.estimator, self.data.take(np.unique(self.design.row)), source
            )
            for name, spec in self.specs.items()
            if isinstance(spec.estimator, TrainedModel)
        }

    def check_models(self) -> list[Finding]:
        """These say what was judged, so no switch turns them off."""
        has_rule = self.objective.rule is not None
        return list(model_findings(self.specs, self.seen_by_trained, has_rule=has_rule))

    def check_data(self) -> list[Finding]:
        """The findings that need no fit: of the models, and of the data if the checks are on."""
        metric, given = self.objective.measure.name, self.options["plan"] is not None
        context = PreFitContext(
            self.train, self.test, self.plan, self.splits, metric, self.seed, given
        )
        of_data = (
            check_before(context, features=not self.is_pairwise) if self.options["checks"] else ()
        )
        return [*self.check_models(), *of_data]

    def provenance(self) -> Json:
        source = self.train.origin.name
        return provenance(seed=self.seed, data=source, fingerprint=fingerprint(self.data))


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
    y: Any,
    given: Mapping[str, Any],
    *,
    by: Any = None,
    extra_fits: bool = False,
    calibrate: str | None = None,
    baseline: object = None,
) -> Experiment:
    """`extra_fits` says that the study makes the further fits that some interval methods need."""
    options, named = with_defaults(given), name_models(models)
    plan, test, seed = options["plan"], options["test"], options["random_state"] or 0
    train = as_data(X, y, kind := kind_of_models(named))
    if kind is None and calibrate is None and _may_be_quantity(train, options):
        numbers = is_of_numbers(options["metric"]) or all_train_regressors(named, train, options)
        train = train.with_task("regression" if numbers else None)
    _check_target(train)
    train = with_baseline(train.with_cost_columns(columns_named(options["costs"])), baseline)
    train = train if by is None else train.with_subgroups(by)
    if test is None:
        if extra_fits and plan is None and train.groups is None and train.time is None:
            plan = _PLANS_OF_METHODS.get(method_name(options["interval"]))
        plan = outer_plan(plan, train)
        data = with_row_order_as_time(train, plan)
        splits, window = plan.splits(data, seed), latest_window(plan, data.rows)
        design = Design(data.rows, splits, window_size=None if window is None else len(window))
    elif plan is not None:
        raise InputError("a separate test set is a plan in itself. Give it or a plan, not both.")
    else:
        test = as_test_data(test, train)
        if by is not None and any(own is not None for _, own in columns_of(by, [len(train)])):
            raise InputError("with a separate test set, `by` must name a column that both have.")
        test = test if by is None else test.with_subgroups(by)
        data, split = stack(train, test)
        design = Design(data.rows, [split], fixed=True)
    check_baseline(design, train, test)
    calibrate = check_calibration(calibrate, train.rows.classes)
    if calibrate or _hangs_on_scores(train, options):
        costs = resolve_costs(options["costs"], options["prevalence"], train.rows.classes)
        named = with_trial_fits(named, data, design.splits[0].train, costs, options)
    objective = replace(_objective(named, train, design, options), calibrate=calibrate)
    specs = make_specs(named, train, objective, tuning_plan=options["tuning_plan"], seed=seed)
    for name, spec in specs.items():
        _check_dates(spec, train, data)
        check_own_costs(spec.estimator, name, train if test is None else test)
    if is_mase(objective.measure) or any(is_mase(spec.measure) for spec in specs.values()):
        check_mase(design, train, reported=is_mase(objective.measure))
    method = check_method(options["interval"], objective.measure, design, own_splits=extra_fits)
    built_in = {name: specs[name].estimator for name, m in named.items() if isinstance(m, str)}
    notes = tuple(column_notes(built_in, data.X, design.splits))
    return Experiment(
        data, train, test, plan, design, specs, objective, method, options, column_notes=notes
    )


def _check_dates(spec: ModelSpec, train: Dataset, with_test_set: Dataset) -> None:
    check_dates(spec.plan, train.rows)
    try:
        check_dates(spec.plan, with_test_set.rows)
    except InputError:
        raise InputError(
            "the tuning plan has a span of time, but the test set has no dates. Pass it as "
            "Data(X, y, time=...), with a time like the data's."
        ) from None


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


def _may_be_quantity(data: Dataset, options: Options) -> bool:
    """Whether the target is taken for classes only because it has few whole numbers."""
    classes = data.rows.classes
    if (
        data.given_task
        or classes is None
        or len(classes) <= 2
        or classes.values.dtype.kind not in "iuf"
    ):
        return False
    if options["threshold"] is not None or options["costs"] is not None:
        return False
    try:
        find_measure(options["metric"] or "rmse", "regression")
    except InputError:
        return False
    return True


def _hangs_on_scores(data: Dataset, options: Options) -> bool:
    """Whether the default metric, or a decision rule, depends on the models' giving scores."""
    decides = options["threshold"] is not None or options["costs"] is not None
    by_default = options["metric"] is None and data.task == "binary"
    return data.rows.classes is not None and (decides or by_default)


def _objective(
    models: Mapping[str, Any], data: Dataset, design: Design, options: Options
) -> Objective:
    classes, metric, threshold = data.rows.classes, options["metric"], options["threshold"]
    table = resolve_costs(options["costs"], options["prevalence"], classes)
    if table and table.by_row:
        check_row_costs(table.by_row, data.rows.cost_columns)
    rule = resolve_rule("cost" if threshold is None and table else threshold, classes, table)
    if metric is None:
        mixed = any(np.ptp(design.rows.truth[split.test]) for split in design.splits)
        metric = default_metric(data.task, costs=table is not None, one_class_folds=not mixed)
        if not all_can_give(models, find_measure(metric, data.task, table).needs, classes):
            metric = "accuracy"
    measure = tried_on(find_measure(metric, data.task, table), data.rows)
    check_target(measure, data.rows, data.origin)
    if isinstance(metric, Metric) and data.weights is not None and not takes_weights(metric):
        warn(f"The metric {metric.name} has no sample_weight argument, so it ignores the weights.")
    return Objective(measure, classes, table, rule)

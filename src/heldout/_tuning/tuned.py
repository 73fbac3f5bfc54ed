"""An estimator that tunes itself."""

import contextlib
import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import getattr_static
from typing import Any, Self, TypeGuard

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from heldout._data.classes import Classes, label_text
from heldout._data.data import unwrap
from heldout._data.dataset import Dataset
from heldout._engine.engine import Engine
from heldout._engine.job import FitParams, OutputRequest
from heldout._models.boosters.predict import for_prediction
from heldout._models.boosters.stopping import check_early_stopping
from heldout._models.estimators import check_estimator, estimator_task, example_models
from heldout._models.metadata.reach import WeightReach
from heldout._models.pairwise import check_pairwise
from heldout._models.pipelines import TakesMetadata
from heldout._models.predicting import can_give, in_class_order
from heldout._models.trained import TrainedModel
from heldout._models.training_functions.estimator import TrainingFunction, from_function
from heldout._models.training_functions.inspection import function_name, is_function
from heldout._plans.defaults import as_plan, inner_plan, with_row_order_as_time
from heldout._plans.forward import check_dates, horizon_of, window_of
from heldout._plans.leave_one_out import LeaveOneOut
from heldout._plans.plan import time_gap
from heldout._plans.timeline import Length, in_words
from heldout._plans.validation import validation_words
from heldout._tuning.nested import nested_cv
from heldout._tuning.search import make_search
from heldout._tuning.spec import ModelSpec, Objective, OuterFold, all_rows
from heldout._tuning.trial_fit import after_trial
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError, warn
from heldout._util.seeds import derive_seed
from heldout._util.types import Estimator, Task
from heldout.metrics._costs import CostTable
from heldout.metrics._custom import Metric
from heldout.metrics._direction import tried_on
from heldout.metrics._forecasting import check_target
from heldout.metrics._mase import is_mase
from heldout.metrics._registry import default_metric, find_measure


def _inner_has(method: str) -> Callable[["Tuned"], bool]:
    def check(self: "Tuned") -> bool:
        if not hasattr(self, "best_estimator_") and is_function(self.estimator):
            # Only a fit tells what a function's model gives.
            return method == "predict_proba"
        if hasattr(self, "best_estimator_"):
            return hasattr(self.best_estimator_, method)
        return hasattr(self.estimator, method) or all(hasattr(m, method) for m in examples_of(self))

    return check


class Tuned(TakesMetadata, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Chooses hyperparameters on its own training rows, then refits on all of them.

    Candidates rank by the mean of their folds' scores, and ties go to the first in
    `ParameterGrid` order. There is a `best_params_` and no `best_score_`: the best inner score
    is optimistically biased, so ask `evaluate` how good the tuned model is.

    Args:
        estimator: Any scikit-learn-compatible classifier or regressor, or a training function
            `train(X, y, **params)`, which gets each candidate as keywords.
        grid: Lists of values by parameter name, or a list of such dicts. With `n_candidates`,
            a value may be a SciPy distribution. A function from an Optuna trial to
            hyperparameters, or a dict of Optuna's distributions, is searched by Optuna.
        plan: The inner plan; by default 3 folds, or in a study the fits that its outer folds
            share. `holdout(0.2)` is one validation set. Under `forward(window=...)`, the refit
            too takes only the latest window.
        metric: What ranks the candidates; by default the metric of the evaluation.
        n_candidates: Try a random sample of this many candidates, or this many of Optuna's trials.
        fit_params: Arguments for `fit`, or a function of a validation set (X, y) that returns
            them. That set is a fifth of each fit's training rows, cut with regard to groups and
            time, and it has passed through a pipeline's steps. The model never trains on it.
        random_state: Seeds the sample, and any inner folds that are not shared; by default the
            evaluation's seed.
        early_stopping: For LightGBM, XGBoost and CatBoost. Each fit stops after this many rounds
            without improvement on such a validation set, and is then repeated on all its training
            rows with the best number of rounds. The estimator's own number is the ceiling.
    """

    _renamed: Classes | None = None
    early_stopping: int | None = None  # For those that were pickled without it.

    def __init__(
        self,
        estimator: Estimator,
        grid: Any = None,
        *,
        plan: Any = None,
        metric: str | Metric | None = None,
        n_candidates: int | None = None,
        fit_params: FitParams = None,
        random_state: int | None = None,
        early_stopping: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.grid = grid
        self.plan = plan
        self.metric = metric
        self.n_candidates = n_candidates
        self.fit_params = fit_params
        self.random_state = random_state
        self.early_stopping = early_stopping

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        time: Any = None,
    ) -> Self:
        """X may be a `Data`, which carries the target and any of the other arguments."""
        name = function_name(self.estimator)
        ready = with_estimator_built(self, name)
        check_estimator(ready.estimator, name)
        kind = next(filter(None, map(estimator_task, examples_of(ready))), None)
        if isinstance(X := unwrap(X), Dataset):
            if y is not None and not np.array_equal(y, X.y):
                raise InputError("X is a Data, which has its own target. Leave y out.")
            data = X.with_task(kind).with_roles(groups=groups, time=time, weights=sample_weight)
        else:
            data = Dataset(X, y, groups=groups, time=time, weights=sample_weight, task=kind)
        if data.classes is not None and len(data.classes) < 2:
            raise InputError("y has one class only. A classifier needs rows of at least two.")
        spec = spec_of(ready, data.task, None, 0)
        if data.weights is not None:
            WeightReach.of(spec.examples).warn(name)
        if spec.is_pairwise:
            check_pairwise(name, data, sets_rows_aside=callable(spec.fit_params))
        plan = inner_plan(spec.plan, data, gap=0)
        data = with_row_order_as_time(data, plan)
        check_dates(plan, data.rows)
        for note in notes_on_rows_set_aside({name: spec}, data):
            warn(note)
        if spec.search.size > 1:
            plan.splits(data)  # A plan that does not fit the data is bad input, not a failed model.
        one_class_folds = isinstance(plan, LeaveOneOut) and data.groups is None
        default = default_metric(data.task, costs=False, one_class_folds=one_class_folds)
        measure, classes = find_measure(default, data.task), data.rows.classes
        if isinstance(function := spec.estimator, TrainingFunction):
            if data.task == "binary" and spec.measure is None and spec.search.size > 1:
                function = after_trial(spec, data, np.arange(len(data)), {})
            needs = spec.measure.needs if spec.measure else "prediction"
            spec = replace(spec, estimator=function.for_data(data, needs))
        if not all(can_give(model, measure.needs, classes) for model in spec.examples):
            measure = find_measure("accuracy", data.task)
        spec = replace(spec, measure=spec.measure and tried_on(spec.measure, data.rows))
        if spec.measure and spec.search.size != 1:
            check_target(spec.measure, data.rows, data.origin)
        if is_mase(spec.measure) and data.rows.time is None:
            raise InputError(
                "the metric 'mase' scales errors by a naive forecast's. Give fit the time with "
                "time=, or use plan=forward() if the rows are in order."
            )
        objective = Objective(spec.measure or measure, classes)
        seed, gap = derive_seed(self.random_state or 0, "final"), time_gap(plan) or 0
        request = OutputRequest(estimator=True)
        fold = OuterFold(
            data, objective, all_rows(len(data)), seed, gap, request=request, is_final=True
        )
        with Engine(data) as engine:
            result = engine.run(nested_cv({name: spec}, [fold])).best(fold)
        for text in result.warnings:
            warn(text)
        self.best_params_ = dict(
            result.tuning.params if spec.early_stopping is None else result.params
        )
        self.best_estimator_ = result.estimator
        # The estimator knows fractional labels only by their text.
        self._renamed = classes if classes and classes.for_fitting is not classes.values else None
        return self

    def _fitted(self) -> Estimator:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def predict(self, X: Any) -> Any:
        labels = for_prediction(self._fitted()).predict(X)
        return labels if self._renamed is None else self.classes_[self._renamed.codes(labels)]

    @available_if(_inner_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self._in_order(for_prediction(self._fitted()).predict_proba(X))

    @available_if(_inner_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self._in_order(self._fitted().decision_function(X))

    def _in_order(self, scores: Any) -> Any:
        if self._renamed is None:
            return scores
        return in_class_order(scores, self._fitted(), self._renamed)

    @available_if(_inner_has("score"))  # type: ignore[untyped-decorator]
    def score(self, X: Any, y: Any, **arguments: Any) -> Any:
        """The estimator's own `score`, which scikit-learn's tools call by default."""
        estimator = for_prediction(self._fitted())
        if self._renamed is not None:
            y = [label_text(label) for label in np.ravel(y)]
        return estimator.score(X, y, **arguments)

    @property
    def classes_(self) -> Any:
        known = self._fitted().classes_
        return known if self._renamed is None else self._renamed.values.copy()

    @property
    def n_features_in_(self) -> Any:
        return self._fitted().n_features_in_

    def __sklearn_tags__(self) -> Any:
        if not hasattr(self.estimator, "__sklearn_tags__"):
            return super().__sklearn_tags__()
        tags = get_tags(self.estimator)
        # A placeholder says nothing of its task, so a candidate has to.
        return copy.deepcopy(tags if tags.estimator_type else get_tags(examples_of(self)[0]))


def is_plain_tuned(model: Any) -> TypeGuard[Tuned]:
    """Whether a study may run its search for it. A subclass may fit or predict in its own way."""
    methods = ("fit", "predict", "predict_proba", "decision_function")
    return isinstance(model, Tuned) and all(
        getattr_static(model, name) is getattr_static(Tuned, name) for name in methods
    )


def examples_of(model: Any) -> list[Estimator]:
    """The forms that a model takes under its candidates, to tell what it is and what it gives."""
    if not isinstance(model, Tuned):
        return [model]
    # A bad grid is refused where the search is made.
    with contextlib.suppress(InputError):
        if model.grid is not None and hasattr(model.estimator, "get_params"):
            search = make_search(model.estimator, model.grid, model.n_candidates, 0)
            return example_models(model.estimator, next(search.propose(0)))
    return [model.estimator]


def with_estimator(tuned: Tuned, estimator: Estimator) -> Tuned:
    changed = copy.copy(tuned)
    changed.estimator = estimator
    return changed


def with_estimator_built(tuned: Tuned, name: str) -> Tuned:
    """The same search, over an estimator even where a function was given."""
    given = tuned.estimator
    return with_estimator(tuned, from_function(given, name)) if is_function(given) else tuned


def spec_of(tuned: Tuned, task: Task, costs: CostTable | None, seed: int) -> ModelSpec:
    if not (isinstance(tuned.fit_params, dict | None) or callable(tuned.fit_params)):
        raise InputError("fit_params must be a dict, or a function of a validation set (X, y).")
    seed = derive_seed(seed if tuned.random_state is None else tuned.random_state, "grid")
    grid = {} if tuned.grid is None else tuned.grid
    search, patience = make_search(tuned.estimator, grid, tuned.n_candidates, seed), None
    if tuned.early_stopping is not None:
        patience = whole_number(tuned.early_stopping, "early_stopping", least=1)
        models = example_models(tuned.estimator, next(search.propose(seed)))
        check_early_stopping(models, tuned.fit_params)
    return ModelSpec(
        tuned.estimator,
        search,
        None if tuned.plan is None else as_plan(tuned.plan),
        None if tuned.metric is None else find_measure(tuned.metric, task, costs),
        tuned.fit_params,
        tuned.random_state,
        early_stopping=patience,
    )


def notes_on_rows_set_aside(
    specs: Mapping[str, ModelSpec], data: Dataset, horizon: Length | None = None
) -> list[str]:
    def part(spec: ModelSpec) -> str:
        if own := horizon_of(spec.plan) or horizon:
            return validation_words(own, "its rows")
        return f"{'a' if data.rows.time is None else 'the newest'} fifth of its rows"

    return [
        f"{name} did not train on {part(spec)}, which were the validation set of its "
        "fit_params, in the final fit as in every other. With early_stopping=20 in place of that "
        "function, a LightGBM, XGBoost or CatBoost model is refitted on all its rows."
        for name, spec in specs.items()
        if callable(spec.fit_params)
    ]


def notes_on_windows(specs: Mapping[str, ModelSpec]) -> list[str]:
    return [
        f"{name} was refitted on the last {in_words(window)} of its training rows, the window of "
        "its tuning plan, in the final fit as in every other."
        for name, spec in specs.items()
        if (window := window_of(spec.plan)) and not isinstance(spec.estimator, TrainedModel)
    ]

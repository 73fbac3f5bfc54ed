"""An experiment's data, plan and models, summed up for the methods paragraph."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from heldout._data.dataset import Dataset
from heldout._data.features import as_pandas, column_names, is_frame
from heldout._data.free_text import is_free_text
from heldout._data.schema import column_kind
from heldout._models.description import EstimatorDescriber, EstimatorDescription
from heldout._models.metadata.reach import WeightReach
from heldout._models.trained import TrainedModel
from heldout._plans.forward import window_of
from heldout._plans.plan import describe_plan_in_prose
from heldout._results.setup import DataSummary, InferenceLog, ModelSummary, Setup
from heldout._studies.experiment import Experiment
from heldout._studies.inner_plans import InnerPlans, describe_inner_plans, is_scored_with_rivals
from heldout._studies.models import describe
from heldout._tuning.inner_folds import can_share, needs_inner_fits, validation_lengths
from heldout._tuning.spec import ModelSpec
from heldout._util.text import stable_repr


def setup_of(
    experiment: Experiment,
    specs: Mapping[str, ModelSpec] | None = None,
    *,
    competing: bool = False,
    inner_plans: Callable[[], Iterable[InnerPlans]] | None = None,
    varied: str | None = None,
    log: InferenceLog | None = None,
) -> Setup:
    """By default the models are the experiment's, and the inner plans those of its splits.

    `competing` says that inner fits chose among the models, and `varied` names a hyperparameter
    that the study set itself.
    """
    objective, plan, splits = experiment.objective, experiment.plan, experiment.splits
    table = _table(experiment.train.X)
    encoding, models = _table_encoding(table), {}
    inner: dict[tuple[int, bool], str | None] = {}
    for name, spec in (experiment.specs if specs is None else specs).items():
        if isinstance(spec.estimator, TrainedModel):
            models[name] = _trained_summary(spec.estimator)
            continue
        tuned = needs_inner_fits(spec, objective, competing=competing)
        kind = id(spec.plan), can_share(spec)
        if tuned and kind not in inner:
            studied = inner_plans() if inner_plans else [InnerPlans(experiment, experiment.folds())]
            inner[kind] = describe_inner_plans(spec, studied)
        words = _words(spec, encoding, varied)
        reach = WeightReach.of(spec.examples)
        gap, horizon = validation_lengths(spec, experiment.fold(splits[0]))
        models[name] = ModelSummary(
            words.learner,
            words.preprocessing,
            words.takes_missing,
            bool(spec.prefitted_parts),
            callable(spec.fit_params),
            bool(reach.weighted or not reach.unweighted),
            objective.has_output(spec.most_capable, "score"),
            spec.search.size,
            (spec.measure or objective.measure).name,
            inner[kind] if tuned else None,
            search=spec.search.describe(),
            early_stopping=spec.early_stopping,
            unweighted_parts=reach.unweighted,
            resampled=reach.resampled,
            gap=gap,
            horizon=horizon,
            window=window_of(spec.plan),
            scored_with_rivals=is_scored_with_rivals(spec, experiment),
        )
    test = experiment.test
    return Setup(
        experiment.design,
        experiment.describe_plan()
        if plan is None
        else describe_plan_in_prose(plan, experiment.data.rows, splits),
        objective.measure,
        objective.costs,
        objective.rule,
        _data_summary(experiment.train, table),
        None if test is None else _data_summary(test, _table(test.X)),
        models,
        log or InferenceLog(),
        objective.calibrate,
    )


def _trained_summary(model: TrainedModel) -> ModelSummary:
    """Its preprocessing is part of what was trained, and none of this study's doing."""
    return ModelSummary(_words(ModelSpec(model.inner), (), None).learner, trained=True)


def _words(spec: ModelSpec, encoding: tuple[str, ...], varied: str | None) -> EstimatorDescription:
    grid, fixed = _grid(spec.first_candidates), (varied,) if varied else ()
    # The first candidates of an adaptive search are only a sample, and it describes itself.
    describer = EstimatorDescriber(grid, encoding, fixed)
    if spec.is_adaptive:
        describer = EstimatorDescriber({}, encoding, (*fixed, *grid))
    try:
        return describer.describe(spec.estimator)
    except Exception:
        # A user's estimator may break scikit-learn's conventions, and must not lose its results.
        return EstimatorDescription(describe(spec), takes_missing=False)


def _grid(candidates: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    values: dict[str, dict[str, Any]] = {}
    for candidate in candidates:
        for name, value in candidate.items():
            values.setdefault(name, {}).setdefault(stable_repr(value), value)
    return {name: list(own.values()) for name, own in values.items()}


def _table(X: Any) -> pd.DataFrame | None:
    return as_pandas(X) if is_frame(X) or (isinstance(X, np.ndarray) and X.ndim == 2) else None


def _table_encoding(table: pd.DataFrame | None) -> tuple[str, ...]:
    if table is None:
        return ()
    others = table.select_dtypes(exclude="number")
    kinds = [
        (column_kind(values), bool(values.isna().any()))
        for _, values in others.items()
        if not is_free_text(values)
    ]
    words = ["conversion of dates to days"] if any(kind == "date" for kind, _ in kinds) else []
    if any(kind == "text" for kind, _ in kinds):
        gaps = " (a missing one being a category of its own)" if ("text", True) in kinds else ""
        words.append(f"integer coding of categories{gaps}")
    return tuple(words)


def _data_summary(data: Dataset, table: pd.DataFrame | None) -> DataSummary:
    origin = data.origin
    missing = None if table is None else table.isna().to_numpy()
    used = {*(column_names(data.X) or ()), *origin.columns.values()}
    return DataSummary(
        data.rows,
        data.source_size - len(data),
        data.X.shape[1] if len(getattr(data.X, "shape", ())) == 2 else None,
        None if missing is None else int(np.count_nonzero(missing)),
        0 if missing is None else int(np.count_nonzero(missing.any(axis=1))),
        tuple(name for name in origin.reading.columns if name not in used),
    )

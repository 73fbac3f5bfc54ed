"""Learning what a training function's model gives, where the task or the metric hangs on it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from heldout._data.dataset import Dataset
from heldout._engine.engine import Engine
from heldout._engine.job import CandidateResult, Job, OutputRequest, Procedure
from heldout._models.estimators import estimator_task
from heldout._models.training_functions.estimator import TrainingFunction
from heldout._tuning.spec import ModelSpec
from heldout._util.types import Array

# Few enough that a slow function is hardly delayed, and enough for the usual ones to run.
MAX_ROWS_A_CLASS = 100


def after_trial(
    spec: ModelSpec, data: Dataset, train: Array, options: Mapping[str, Any]
) -> TrainingFunction:
    """The training function of this spec, knowing what its model gives.

    If the trial fails, probabilities are assumed, and the study's own fits say what is wrong.
    """
    function, outputs = spec.estimator, _trial(spec, _few_rows(data, train), options).outputs
    gives = "probabilities"
    if outputs is not None and not outputs.probabilistic:
        gives = "prediction" if outputs.score is None else "score"
    return TrainingFunction(function.train, function.keywords, data.rows.classes, gives)


def trains_a_regressor(spec: ModelSpec, data: Dataset, options: Mapping[str, Any]) -> bool:
    """Whether its model takes the data's classes, which are whole numbers, for quantities."""
    few = _few_rows(data, np.arange(len(data)))
    values = few.y.astype(np.float64)
    few = few.replace(rows=replace(few.rows, truth=values, classes=None))
    result = _trial(spec, few, options, OutputRequest(estimator=True))
    if result.outputs is None or result.outputs.prediction is None:
        return False
    model = result.estimator.model_
    says_so = estimator_task(getattr(model, "__self__", model)) == "regression"
    return says_so or bool(np.any(result.outputs.prediction % 1))


def _few_rows(data: Dataset, train: Array) -> Dataset:
    shuffled = np.random.default_rng(0).permutation(train)
    truth = data.rows.truth[shuffled]
    picked = [shuffled[truth == code][:MAX_ROWS_A_CLASS] for code in np.unique(truth)]
    few = data.take(np.sort(np.concatenate(picked)))
    few.X  # noqa: B018 - cut the rows now, so that a worker is sent no others
    return few


def _trial(
    spec: ModelSpec,
    few: Dataset,
    options: Mapping[str, Any],
    request: OutputRequest = OutputRequest(),  # noqa: B008 - it is frozen
) -> CandidateResult:
    """One fit, which runs where the study's fits will, under their timeout."""
    rows, estimator = np.arange(len(few)), spec.estimator.for_data(few, "prediction")
    job = Job(estimator, spec.first_candidates[:1], rows, rows, 0, spec.fit_params)

    def trial() -> Procedure[CandidateResult]:
        (done,) = yield [replace(job, inner=not request.estimator, request=request)]
        result: CandidateResult = done.results[0]
        return result

    where: dict[str, Any] = {name: options.get(name) for name in ("n_jobs", "executor", "timeout")}
    with Engine(few, **where) as engine:
        return engine.run(trial())

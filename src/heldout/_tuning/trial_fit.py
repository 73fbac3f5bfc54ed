"""Learning what a training function's model gives, where the metric or a threshold hangs on it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from heldout._data.dataset import Dataset
from heldout._engine.engine import Engine
from heldout._engine.job import Job, Procedure
from heldout._models.training_function import TrainingFunction
from heldout._tuning.spec import ModelSpec
from heldout._util.types import Array

# Few enough that a slow function is hardly delayed, and enough for the usual ones to run.
MAX_ROWS_A_CLASS = 100


def after_trial(
    spec: ModelSpec, data: Dataset, train: Array, options: Mapping[str, Any]
) -> TrainingFunction:
    """The training function of this spec, knowing what its model gives."""
    function, gives = spec.estimator, _outputs_of(spec, data, train, options)
    return TrainingFunction(function.train, function.keywords, data.rows.classes, gives)


def _outputs_of(spec: ModelSpec, data: Dataset, train: Array, options: Mapping[str, Any]) -> str:
    """One fit on a few training rows tells which: "prediction", "score" or "probabilities".

    It runs where the study's fits will, under their timeout. If it fails, probabilities are
    assumed, and the study's own fits say what is wrong.
    """
    shuffled = np.random.default_rng(0).permutation(train)
    truth = data.rows.truth[shuffled]
    picked = [shuffled[truth == code][:MAX_ROWS_A_CLASS] for code in np.unique(truth)]
    few = data.take(np.sort(np.concatenate(picked)))
    few.X  # noqa: B018 - cut the rows now, so that a worker is sent no others
    rows = np.arange(len(few))
    estimator = spec.estimator.for_data(data, "prediction")
    job = Job(estimator, spec.first_candidates[:1], rows, rows, 0, spec.fit_params, inner=True)

    def trial() -> Procedure[str]:
        (done,) = yield [job]
        outputs = done.results[0].outputs
        if outputs is None or outputs.probabilistic:
            return "probabilities"
        return "prediction" if outputs.score is None else "score"

    where: dict[str, Any] = {name: options.get(name) for name in ("n_jobs", "executor", "timeout")}
    with Engine(few, **where) as engine:
        return engine.run(trial())

"""Boosting passes through every smaller model on its way to the largest."""

import itertools
from collections.abc import Iterable

from sklearn import ensemble

from heldout._engine.job import CandidateResult
from heldout._engine.shortcuts.shortcut import Family, Shortcut, is_count
from heldout._util.types import Array


def _stages(family: Family) -> dict[int, CandidateResult]:
    model, X = family.fit(max(family.values)), family.fold.prepared.test
    classes, needs = getattr(model, "classes_", None), family.fold.job.needs
    predictions: Iterable[Array | None] = itertools.repeat(None)
    probabilities: Iterable[Array | None] = itertools.repeat(None)
    scored = classes is not None and "score" in needs
    if scored:
        probabilities = model.staged_predict_proba(X)
    if "prediction" in needs or not scored:
        predictions = model.staged_predict(X)
    results = {}
    for size, stage in enumerate(zip(predictions, probabilities, strict=False), 1):
        if size in family.values:
            results[size] = family.judge(*stage, classes)
    # If it stopped early, every larger limit would have stopped at the same stage.
    return results | {n: family.judge(*stage, classes) for n in family.values if n > size}


STAGES = Shortcut(
    (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor),
    "n_estimators",
    is_count,
    _stages,
)
HISTOGRAM_STAGES = Shortcut(
    (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor),
    "max_iter",
    is_count,
    _stages,
)

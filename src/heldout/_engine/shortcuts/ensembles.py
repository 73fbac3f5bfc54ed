"""The largest ensemble holds every smaller one: as its first stages, or its first seeded trees."""

import itertools
from collections.abc import Iterable

import numpy as np
from sklearn import ensemble

from heldout._engine.job import CandidateResult
from heldout._engine.shortcuts.shortcut import CandidateFamily, Shortcut, is_count
from heldout._util.types import Array


def _stages(family: CandidateFamily) -> dict[int, CandidateResult]:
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
            results[size] = family.score(*stage, classes)
    # If it stopped early, every larger limit would have stopped at the same stage.
    return results | {n: family.score(*stage, classes) for n in family.values if n > size}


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


def _prefixes(family: CandidateFamily) -> dict[int, CandidateResult]:
    if family.learner().oob_score:
        return {}  # Small forests warn of rows that were never out of bag.
    forest = family.fit(max(family.values))
    classes = getattr(forest, "classes_", None)
    leaves = forest.apply(family.fold.prepared.test)
    total = np.zeros((len(leaves), 1 if classes is None else len(classes)))
    results = {}
    for size, (tree, reached) in enumerate(zip(forest.estimators_, leaves.T, strict=True), 1):
        total += tree.tree_.value[reached, 0]
        if size in family.values:
            mean = total / size
            if classes is None:
                results[size] = family.score(mean[:, 0])
            else:
                results[size] = family.score(classes[mean.argmax(axis=1)], mean, classes)
    return results


PREFIXES = Shortcut(
    (
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
        ensemble.ExtraTreesClassifier,
        ensemble.ExtraTreesRegressor,
    ),
    "n_estimators",
    is_count,
    _prefixes,
)

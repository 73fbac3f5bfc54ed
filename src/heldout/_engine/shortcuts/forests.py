"""A seeded forest's first trees are the smaller forest, so only the largest is grown."""

import numpy as np
from sklearn import ensemble

from heldout._engine.job import CandidateResult
from heldout._engine.shortcuts.shortcut import Family, Shortcut, is_count


def _prefixes(family: Family) -> dict[int, CandidateResult]:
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
                results[size] = family.judge(mean[:, 0])
            else:
                results[size] = family.judge(classes[mean.argmax(axis=1)], mean, classes)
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

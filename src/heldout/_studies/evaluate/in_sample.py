"""Which of its own training rows each fold's model predicts, to show how the models differ.

Held-out rows cannot show it, since the delivered model has none. These predictions inform
intervals and the verdict, and never a value.
"""

from itertools import groupby

import numpy as np

from heldout._data.split import Split
from heldout._inference.design import Design
from heldout._util.seeds import derive_seed
from heldout._util.types import Array, Estimator

# So many predictions in a whole run cost next to nothing, and steady the result on small tables.
MIN_PREDICTIONS = 3_000


def in_sample_design(design: Design, seed: int) -> Design:
    """Each split's `test` holds rows that it trained on: the next folds' test rows first."""
    size, count = len(design.rows), len(design.splits)
    shuffled = np.random.default_rng(derive_seed(seed, "in sample")).permutation(size)
    # Enough to give each row two models to compare, which repeats do by themselves.
    test_sets = 2 if design.repeats == 1 < count else 1
    splits = []
    for _, same_repeat in groupby(design.splits, lambda split: split.repeat):
        folds = list(same_repeat)
        tested = np.concatenate([split.test for split in folds])
        order = np.concatenate([tested, shuffled[~_marked(tested, size)[shuffled]]])
        ends = np.cumsum([len(split.test) for split in folds])
        for split, end in zip(folds, ends, strict=True):
            following = np.roll(order, -end)
            wanted = max(test_sets * len(split.test), MIN_PREDICTIONS // count)
            rows = following[_marked(split.train, size)[following]][:wanted]
            splits.append(Split(split.repeat, split.fold, size, np.sort(rows)))
    return Design(design.rows, splits)


def _marked(rows: Array, size: int) -> Array:
    marked = np.zeros(size, dtype=bool)
    marked[rows] = True
    return marked


def worth_predicting(estimator: Estimator) -> bool:
    """Not for nearest neighbours and kernel methods, which predict about as slowly as they fit."""
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return not hasattr(last, "kneighbors") and not hasattr(last, "kernel")

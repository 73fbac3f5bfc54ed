"""Fits beyond the plan's own, which inform intervals and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import ShuffleSplit

from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._inference.design import Design
from heldout._inference.methods import BATES, CONSERVATIVE_Z
from heldout._inference.named_methods import fold_pairs
from heldout._plans.holdout import Holdout
from heldout._plans.kfold import KFold
from heldout._util.errors import InputError
from heldout._util.seeds import derive_seed

HALVINGS = 10
SMALLER_FITS = 5
# With fewer rows, the interval is far wider than anything the last tenth of them can teach.
MIN_ROWS_FOR_SMALLER_FITS = 100


@dataclass(frozen=True, eq=False)
class ExtraFits:
    design: Design
    # Whether each takes over what was chosen in the plan's split at the same position.
    inherit_choices: bool


def own_plan(method: str) -> object:
    """The plan of a method that has one of its own, for when the user gives none."""
    plans = {CONSERVATIVE_Z: ShuffleSplit(15, test_size=0.1), BATES: KFold(5, 10)}
    return plans.get(method)


def arrange(
    method: str, data: Dataset, design: Design, seed: int, *, plan_given: bool
) -> ExtraFits | None:
    """A plan that the user gave costs its own fits and no more, unless the method needs more."""
    if method == CONSERVATIVE_Z:
        return ExtraFits(Design(design.rows, _within_halves(design, seed)), False)
    if method == BATES:
        return ExtraFits(Design(design.rows, _without_two_folds(design)), False)
    if plan_given or len(data) < MIN_ROWS_FOR_SMALLER_FITS:
        return None
    mirrored = design.splits if design.rows.time is not None else design.splits[:SMALLER_FITS]
    try:
        return ExtraFits(Design(design.rows, _halved(data, mirrored, seed)), True)
    except InputError:
        return None


def _halved(data: Dataset, splits: Sequence[Split], seed: int) -> list[Split]:
    """The same test rows with half the training rows: whole groups, and in time the later half."""
    halved = []
    for number, split in enumerate(splits):
        train = split.train
        (half,) = Holdout(0.5).splits(data.take(train), derive_seed(seed, "smaller", number))
        halved.append(Split(split.repeat, split.fold, split.size, split.test, train[half.test]))
    return halved


def _within_halves(design: Design, seed: int) -> list[Split]:
    """On each of two disjoint halves, as many random splits as the plan has, of its test sizes."""
    rng, size = np.random.default_rng(derive_seed(seed, "halves")), len(design.rows)
    splits: list[Split] = []
    for _ in range(HALVINGS):
        for half in rng.permutation(size)[: size // 2 * 2].reshape(2, -1):
            for split in design.splits:
                test, train = np.split(rng.permutation(half), [len(split.test)])
                splits.append(Split(len(splits), 0, size, np.sort(test), np.sort(train)))
    return splits


def _without_two_folds(design: Design) -> list[Split]:
    tests = [split.test for split in design.splits]
    return [
        Split(number, 0, len(design.rows), np.concatenate([tests[i], tests[j]]))
        for number, (i, j) in enumerate(fold_pairs(design))
    ]

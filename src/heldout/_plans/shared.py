"""Inner fits that serve several outer folds.

A fit may serve an outer fold if it trains on that fold's training rows alone, and it is scored for
that fold on other training rows. Whether a fold takes the shared fits is decided by the splits and
by its own training rows, so its test rows' targets reach nothing that it chooses.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._plans.covering import MAX_BLOCKS, MIN_BLOCKS, covering
from heldout._plans.defaults import INNER_FOLDS, MIN_TRAINED_IN_TIME
from heldout._plans.stratification import units_per_class
from heldout._util.seeds import derive_seed
from heldout._util.types import Array

# Of an outer fold's training rows. Equal blocks give 0.5 or more; very unequal ones may give less.
MIN_TRAINED = 0.4
# Equal blocks give 0.25 or more. Inner scores count alike, so one on a few rows would be all noise.
MIN_TESTED = 0.1
# Rows of a class that satisfy any model with folds or neighbours of its own, such as SMOTE.
ENOUGH_OF_A_CLASS = 6
# The earlier splits must test this share of a fold's training rows, in two splits or more.
MIN_TESTED_IN_TIME, MIN_SPLITS_IN_TIME = 0.4, 2
# A mean of scores on shorter periods is no longer the metric: RMSE on single rows is MAE.
MIN_ROWS_A_PERIOD = 10
# Matching earlier splits to later ones takes the square of their number, times the rows.
MAX_SPLITS_IN_TIME = 60


@dataclass(frozen=True, eq=False)
class InnerFit:
    """The rows of one inner fit, as positions in the whole data."""

    train: Array
    test: Array
    seed: int
    # If it is shared, the positions among `test` that each outer fold scores it on.
    parts: list[Array] = field(default_factory=list)

    def scored_on(self, part: Array) -> "InnerFold":
        known = [i for i, other in enumerate(self.parts) if np.array_equal(other, part)]
        if not known:
            self.parts.append(part)
        return InnerFold(self, known[0] if known else len(self.parts) - 1)


class InnerFold(NamedTuple):
    """An inner fit as one outer fold uses it."""

    fit: InnerFit
    part: int = 0

    @property
    def test(self) -> Array:
        return self.fit.test[self.fit.parts[self.part]] if self.fit.parts else self.fit.test


InnerFolds: TypeAlias = tuple[InnerFold, ...]


@dataclass(frozen=True, eq=False)
class SharedFits:
    """The outer splits that share some fits, each with its inner folds."""

    inner_folds: Mapping[Split, InnerFolds]
    # In words: short, and to follow "using" in a methods paragraph.
    description: str
    prose: str


def share_fits(rows: Rows, seeds: Mapping[Split, int]) -> list[SharedFits]:
    """`seeds` holds the outer splits. One that tests nothing is the final fit, on all the rows.

    A split that is missing from the result needs inner folds of its own.
    """
    outer = [split for split in seeds if len(split.test)]
    final = [split for split in seeds if not len(split.test) and _trains_on_the_rest(split)]
    if rows.time is not None:
        found = [_in_time(rows, outer, final, seeds)]
    else:
        repeats: dict[int, list[Split]] = {}
        for split in outer:
            repeats.setdefault(split.repeat, []).append(split)
        found = [
            _by_blocks(rows, splits, [] if number else final, seeds[splits[0]])
            for number, splits in enumerate(repeats.values())
        ]
    return [shared for shared in found if shared and shared.inner_folds]


def _by_blocks(
    rows: Rows, outer: Sequence[Split], final: Sequence[Split], seed: int
) -> SharedFits | None:
    """A fit that leaves out some blocks serves each of them, scored on the others."""
    if len(outer) < MIN_BLOCKS or (fold := _fold_of_each_row(rows, outer)) is None:
        return None
    count = min(len(outer), MAX_BLOCKS)
    block, sets = fold % count, covering(count)
    fits = []
    for number, left_out in enumerate(sets):
        tested = np.isin(block, left_out)
        sides = np.flatnonzero(~tested), np.flatnonzero(tested)
        fits.append(InnerFit(*sides, derive_seed(seed, "shared", number)))
    # The final fit is the fold of a block without rows, which every set may be said to leave out.
    served = [outer[own::count] for own in range(count)] + [final] * bool(final)
    inner_folds: dict[Split, InnerFolds] = {}
    for own, splits in enumerate(served):
        parts = {
            fit: np.flatnonzero(block[fit.test] != own)
            for fit, left_out in zip(fits, sets, strict=True)
            if own in (*left_out, count)
        }
        if _can_serve(rows, np.flatnonzero(block != own), parts):
            folds = tuple(fit.scored_on(part) for fit, part in parts.items())
            inner_folds |= dict.fromkeys(splits, folds)
    size = len(sets[0])
    blocks = "outer folds" if count == len(outer) else "blocks into which the folds were merged"
    return SharedFits(
        inner_folds,
        f"{len(sets)} shared fits",
        f"shared inner fits (each of {len(sets)} fits left out {size} of the {count} {blocks}, and "
        f"served each of those with its score on the other{f' {size - 1}' * (size > 2)})",
    )


def _fold_of_each_row(rows: Rows, outer: Sequence[Split]) -> Array | None:
    """None unless the test sets partition the rows, with groups whole."""
    if sum(len(split.test) for split in outer) != len(rows):
        return None
    fold = np.full(len(rows), -1)
    for number, split in enumerate(outer):
        fold[split.test] = number
    if fold.min() < 0 or not all(map(_trains_on_the_rest, outer)):
        return None
    if (groups := rows.groups) is not None:
        of_group = np.empty(len(groups.values), dtype=fold.dtype)
        of_group[groups.codes] = fold
        if (of_group[groups.codes] != fold).any():
            return None
    return fold


def _trains_on_the_rest(split: Split) -> bool:
    if split.listed_train is None:
        return True
    both = np.concatenate([split.listed_train, split.test])
    return len(both) == split.size and bool(np.bincount(both, minlength=split.size).all())


def _can_serve(rows: Rows, outer_train: Array, parts: Mapping[InnerFit, Array]) -> bool:
    """Whether these inner folds are about as good as ordinary, stratified ones would be."""
    own = rows.take(_counted(rows, outer_train))
    trains = [_counted(rows, fit.train) for fit in parts]
    tests = [_counted(rows, fit.test[part]) for fit, part in parts.items()]
    if min(map(len, trains)) < MIN_TRAINED * len(own):
        return False
    if min(map(len, tests)) < max(MIN_TESTED * len(own), 2):
        return False
    if rows.classes is None:
        return True
    held = np.bincount(own.truth)
    to_learn = np.minimum(held * (INNER_FOLDS - 1) // INNER_FOLDS, ENOUGH_OF_A_CLASS)
    in_every_fold = units_per_class(own) >= INNER_FOLDS
    kept, tested = (
        np.array([np.bincount(rows.truth[some], minlength=len(held)) for some in side])
        for side in (trains, tests)
    )
    varied = all(_is_varied(rows, test) for test in tests)
    return varied and bool((kept >= to_learn).all() and tested[:, in_every_fold].all())


def _counted(rows: Rows, some: Array) -> Array:
    """A row of weight zero is neither learned from nor scored."""
    return some if rows.weights is None else some[rows.weights[some] > 0]


def _is_varied(rows: Rows, some: Array) -> bool:
    return rows.classes is None or bool(np.ptp(rows.truth[some]))


def _in_time(
    rows: Rows, outer: Sequence[Split], final: Sequence[Split], seeds: Mapping[Split, int]
) -> SharedFits | None:
    """The earlier outer splits are the inner folds of the later ones."""
    if not MIN_SPLITS_IN_TIME <= len(outer) <= MAX_SPLITS_IN_TIME:
        return None
    fits = [
        InnerFit(split.train, split.test, derive_seed(seeds[split], "shared"))
        for split in outer
        if _is_forward(rows, split)
    ]
    inner_folds = {}
    for split in (*outer, *final):
        parts = dict(_earlier(rows, split, fits))
        tested = np.zeros(len(rows), dtype=bool)
        for fit, part in parts.items():
            tested[fit.test[part]] = True
        enough = np.count_nonzero(tested) >= MIN_TESTED_IN_TIME * split.train_size
        if enough and len(parts) >= MIN_SPLITS_IN_TIME:
            inner_folds[split] = tuple(fit.scored_on(part) for fit, part in parts.items())
    words = "the earlier forward splits"
    return SharedFits(inner_folds, words, f"{words} as inner splits")


def _is_forward(rows: Rows, split: Split) -> bool:
    """A user's own splits need not be."""
    time, groups, train, test = rows.time, rows.groups, split.train, split.test
    assert time is not None
    if not len(train) or time.codes[train].max() >= time.codes[test].min():
        return False
    return groups is None or not np.isin(groups.codes[test], groups.codes[train]).any()


def _earlier(
    rows: Rows, split: Split, fits: Sequence[InnerFit]
) -> Iterator[tuple[InnerFit, Array]]:
    """The fits that can serve a split, each with the part of its test rows that the split has."""
    known = np.zeros(len(rows), dtype=bool)
    known[split.train] = True
    least = MIN_TRAINED_IN_TIME * len(_counted(rows, split.train))
    for fit in fits:
        if len(train := _counted(rows, fit.train)) < least or not known[fit.train].all():
            continue
        part = np.flatnonzero(known[fit.test])
        test = _counted(rows, fit.test[part])
        if len(test) >= MIN_ROWS_A_PERIOD and _is_varied(rows, test) and _is_varied(rows, train):
            yield fit, part

"""Which rows the shared inner fits train on, and which each outer fold scores them on."""

from itertools import combinations

import numpy as np
import pytest
from sklearn import model_selection as sk

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._plans.covering import MAX_BLOCKS, MIN_BLOCKS, covering
from heldout._plans.defaults import outer_plan
from heldout._plans.shared import share_fits
from heldout._tuning.spec import all_rows

ROWS = 240
X = np.zeros((ROWS, 1))
Y = np.random.default_rng(0).normal(size=ROWS)
GROUPS = np.random.default_rng(1).integers(40, size=ROWS)


def inner_folds(plan, y=Y, **roles):
    """For each outer split, and last for the final fit: its shared inner folds, or None."""
    data = Dataset(X[: len(y)], y, **roles)
    splits = [*outer_plan(plan, data).splits(data), all_rows(len(data))]
    shared = share_fits(data.rows, dict.fromkeys(splits, 0))
    found = {split: own for fits in shared for split, own in fits.inner_folds.items()}
    return {split: found.get(split) for split in splits}


def fits_of(folds):
    return {fold.fit for own in folds.values() for fold in own or ()}


@pytest.mark.parametrize("blocks", range(MIN_BLOCKS, MAX_BLOCKS + 1))
def test_each_pair_of_blocks_lies_in_a_set(blocks):
    sets = covering(blocks)
    pairs = {pair for own in sets for pair in combinations(sorted(own), 2)}
    assert pairs == set(combinations(range(blocks), 2))
    assert len(set(map(len, sets))) == 1
    assert len(sets[0]) <= blocks / 2


@pytest.mark.parametrize(
    ("plan", "roles", "fits"),
    [
        (4, {}, 6),
        (5, {}, 10),
        (10, {}, 9),
        (13, {}, 13),
        (ho.kfold(10, repeats=3), {}, 27),
        (10, {"groups": GROUPS}, 9),
        (sk.GroupKFold(7), {"groups": GROUPS}, 7),
        (sk.RepeatedKFold(n_splits=6, n_repeats=2, random_state=0), {}, 12),
        (sk.PredefinedSplit(np.arange(ROWS) % 9), {}, 8),
    ],
)
def test_the_inner_folds_divide_and_cover_the_training_rows(plan, roles, fits):
    folds = inner_folds(plan, **roles)
    assert len(fits_of(folds)) == fits
    for split, own in folds.items():
        for fold in own:
            assert np.array_equal(np.sort(np.r_[fold.fit.train, fold.test]), split.train)
            assert not roles or not set(GROUPS[fold.fit.train]) & set(GROUPS[fold.test])
        assert np.array_equal(np.unique(np.concatenate([f.test for f in own])), split.train)


@pytest.mark.parametrize("plan", [14, 20, ho.leave_one_out()])
def test_many_folds_are_merged_and_still_kept_from_their_test_rows(plan):
    folds = inner_folds(plan)
    assert len(fits_of(folds)) == MAX_BLOCKS
    for split, own in folds.items():
        used = np.concatenate([np.r_[fold.fit.train, fold.test] for fold in own])
        assert not np.isin(split.test, used).any()
        assert len(np.unique(used)) >= 0.85 * ROWS


@pytest.mark.parametrize(
    ("plan", "roles"),
    [
        (3, {}),
        (ho.holdout(), {}),
        (sk.ShuffleSplit(10, test_size=0.1, random_state=0), {}),
        (sk.KFold(10), {"groups": GROUPS}),
        (sk.KFold(10), {"time": np.arange(ROWS)}),
        ([(train[:-5], test) for train, test in sk.KFold(5).split(X)], {}),
        ([(np.r_[train[1:], test[0]], test) for train, test in sk.KFold(5).split(X)], {}),
        (sk.TimeSeriesSplit(8, max_train_size=60), {"time": np.arange(ROWS)}),
    ],
)
def test_no_outer_fold_shares_where_the_plan_does_not_allow_it(plan, roles):
    assert not any(own for split, own in inner_folds(plan, **roles).items() if len(split.test))


@pytest.mark.parametrize("seed", range(6))
def test_in_time_a_fold_is_tuned_on_its_own_past(seed):
    rng = np.random.default_rng(seed)
    time, gap = rng.integers(120, size=ROWS), int(rng.integers(8))
    groups = (time + rng.integers(3, size=ROWS)) // 3 if seed % 2 else None
    folds = inner_folds(ho.forward(8, gap=gap), time=time, groups=groups)
    assert [own is not None for own in folds.values()][:2] == [False, False]
    assert sum(own is not None for own in folds.values()) >= 5
    assert len(fits_of(folds)) <= 8
    for split, own in folds.items():
        for fold in own or ():
            assert np.isin(np.r_[fold.fit.train, fold.test], split.train).all()
            assert time[fold.fit.train].max() < time[fold.test].min()


def test_a_fold_keeps_to_stratified_folds_where_sharing_would_lose_a_class():
    assert not fits_of(inner_folds(sk.KFold(6), np.arange(ROWS) // 80))
    for seed in range(10):
        y = np.random.default_rng(seed).permutation(np.arange(ROWS) < 3 + seed).astype(int)
        for split, own in inner_folds(10, y).items():
            for fold in own or ():
                assert y[fold.test].any()
                assert y[fold.fit.train].sum() >= min(y[split.train].sum() * 2 // 3, 6)


def test_a_block_that_holds_most_rows_leaves_too_few_to_train_on():
    folds = inner_folds(sk.PredefinedSplit(np.maximum(np.arange(ROWS) // 10 - 19, 0)))
    assert [own is not None for own in folds.values()] == [True] + [False] * 5


def test_a_tiny_block_is_no_inner_fold_by_itself():
    folds = inner_folds(sk.PredefinedSplit(np.r_[np.arange(ROWS - 2) % 4, 4, 4]))
    assert [own is not None for own in folds.values()] == [False] * 4 + [True] * 2


def test_every_inner_fold_tests_each_class_that_stratified_folds_would():
    y = np.r_[np.arange(ROWS - 4) % 2, [2] * 4]
    tests = [fold.test for own in inner_folds(5, y).values() for fold in own or ()]
    assert all(len(set(y[test])) == 3 for test in tests)
    assert all(inner_folds(5, np.r_[y[:-5], [2] * 5]).values())


@pytest.mark.parametrize(("plan", "zeros"), [(sk.KFold(5), 144), (ho.forward(8), 60)])
def test_no_shared_fit_rests_on_rows_of_weight_zero(plan, zeros):
    weights = (np.arange(ROWS) >= zeros) * 1.0
    time = None if isinstance(plan, sk.KFold) else np.arange(ROWS)
    for own in inner_folds(plan, weights=weights, time=time).values():
        assert all(weights[f.fit.train].any() and weights[f.test].any() for f in own or ())

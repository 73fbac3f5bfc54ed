import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import model_selection

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._plans.defaults import as_plan, inner_plan, outer_plan
from heldout._plans.plan import describe_plan

seeds = st.integers(0, 10_000)


def labelled(rows, seed, classes=3, **arguments):
    y = np.random.default_rng(seed).choice(
        classes, rows, p=np.arange(1, classes + 1) / sum(range(classes + 1))
    )
    return Dataset(np.zeros((rows, 1)), y, task="classification", **arguments)


def random_labels(rows, count, seed):
    return np.random.default_rng(seed + 1).integers(count, size=rows)


@given(st.integers(10, 90), st.integers(2, 10), st.integers(1, 3), seeds)
def test_kfold_tests_each_row_once_a_repeat_and_evenly_by_class(rows, k, repeats, seed):
    data = labelled(rows, seed)
    splits = ho.kfold(k, repeats=repeats).splits(data, seed)
    assert [(s.repeat, s.fold) for s in splits] == [
        (r, f) for r in range(repeats) for f in range(k)
    ]
    for repeat in range(repeats):
        own = splits[repeat * k : (repeat + 1) * k]
        assert sorted(np.concatenate([s.test for s in own])) == list(range(rows))
        counts = np.array([np.bincount(data.y[s.test], minlength=3) for s in own])
        assert np.ptp(counts, axis=0).max() <= 1
        assert np.ptp(counts.sum(axis=1)) <= 1
    assert all(sorted([*s.train, *s.test]) == list(range(rows)) for s in splits)


@given(st.integers(20, 90), st.integers(5, 20), seeds)
def test_groups_stay_whole_under_every_plan(rows, count, seed):
    groups = random_labels(rows, count, seed)
    assume(len(set(groups)) >= 5)
    data = labelled(rows, seed, groups=groups)
    for plan in (ho.kfold(5, repeats=2), ho.holdout(0.3), ho.leave_one_out()):
        for split in plan.splits(data, seed):
            assert len(split.test)
            assert len(split.train)
            assert not set(groups[split.train]) & set(groups[split.test])


def test_group_folds_spread_a_rare_class_and_differ_between_repeats():
    groups = np.repeat(np.arange(40), np.arange(40) % 5 + 1)
    data = Dataset(np.zeros((len(groups), 1)), groups < 5, groups=groups)
    splits = ho.kfold(5, repeats=2).splits(data)
    assert all(len(set(groups[s.test]) & set(range(5))) == 1 for s in splits)
    assert len({tuple(s.test) for s in splits}) == 10


@given(st.integers(20, 200), st.floats(0.1, 0.6), seeds)
def test_holdout_has_scikit_learns_size_and_is_stratified(rows, share, seed):
    data = labelled(rows, seed)
    (split,) = ho.holdout(share).splits(data, seed)
    assert abs(len(split.test) - share * rows) < 1
    due = np.bincount(data.y, minlength=3) * len(split.test) / rows
    assert np.abs(np.bincount(data.y[split.test], minlength=3) - due).max() < 2


@given(st.integers(30, 120), st.integers(2, 6), st.integers(0, 3))
def test_forward_equals_time_series_split(rows, k, gap):
    ours = ho.forward(k, gap=gap).splits(labelled(rows, 0))
    theirs = model_selection.TimeSeriesSplit(k, gap=gap).split(np.zeros(rows))
    for split, (train, test) in zip(ours, theirs, strict=True):
        assert (split.train.tolist(), split.test.tolist()) == (train.tolist(), test.tolist())


@given(st.integers(30, 90), st.integers(6, 30), seeds)
def test_no_plan_trains_on_the_present_or_the_future(rows, moments, seed):
    time = random_labels(rows, moments, seed)
    assume(len(set(time)) > 4)
    data = labelled(rows, seed, time=time)
    for plan in (None, ho.forward(4), ho.kfold(4), ho.holdout(0.25)):
        splits = outer_plan(plan, data).splits(data, seed)
        assert all(time[s.train].max() < time[s.test].min() for s in splits)
        assert time[splits[-1].test].max() == time.max()


def test_groups_reach_the_inner_loop():
    groups = np.repeat(np.arange(6), 2)
    data = Dataset(np.zeros((12, 1)), np.linspace(0, 1, 12), groups=groups)
    for outer in ho.kfold(3).splits(data):
        own = data.take(outer.train)
        for inner in inner_plan(ho.kfold(2), own, 0).splits(own):
            assert (len(inner.train), len(inner.test)) == (4, 4)
            assert not set(own.groups[inner.train]) & set(own.groups[inner.test])


@pytest.mark.parametrize(
    ("rows", "described"),
    [(2_000, "3 x 10-fold"), (2_001, "1 x 10-fold"), (200_000, "1 x 10"), (200_001, "20% of")],
)
def test_the_default_plan_follows_the_size(rows, described):
    data = labelled(rows, 0)
    assert described in describe_plan(outer_plan(None, data), data.rows)


def test_the_default_plan_has_fewer_folds_for_a_rare_class_or_few_groups():
    X = np.zeros((100, 1))
    assert outer_plan(None, Dataset(X, np.arange(100) < 6)).k == 6
    assert outer_plan(None, Dataset(X, np.arange(100) / 7, groups=np.arange(100) % 4)).k == 4


@pytest.mark.parametrize(
    "splitter",
    [
        model_selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=1),
        model_selection.ShuffleSplit(4, train_size=0.5, test_size=0.3, random_state=1),
        model_selection.GroupKFold(3),
        model_selection.PredefinedSplit(np.arange(60) % 4 - 1),
    ],
    ids=lambda splitter: type(splitter).__name__,
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_a_splitter_is_followed_exactly(splitter):
    data = labelled(60, 0, groups=np.arange(60) // 4)
    theirs = splitter.split(data.X, data.y, data.groups)
    for split, (train, test) in zip(as_plan(splitter).splits(data), theirs, strict=True):
        assert (split.train.tolist(), split.test.tolist()) == (train.tolist(), test.tolist())


def test_the_seed_fixes_an_unseeded_splitter():
    data, plan = labelled(30, 0), as_plan(model_selection.KFold(3, shuffle=True))
    first, again, other = (plan.splits(data, seed)[0].test.tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.filterwarnings("ignore:Left out")
def test_listed_splits_count_the_rows_without_a_target():
    data = Dataset(np.arange(5)[:, None], [0.1, np.nan, 0.3, 0.4, 0.5])
    (split,) = as_plan([([0, 1, 2], [3, 4])]).splits(data)
    assert data.X[split.train].ravel().tolist() == [0, 2]
    assert data.X[split.test].ravel().tolist() == [3, 4]


@pytest.mark.parametrize(
    ("make", "arguments", "message"),
    [
        (lambda: ho.kfold(1), {}, "at least 2"),
        (lambda: ho.holdout(20), {}, "between 0 and 1"),
        (lambda: ho.kfold(13), {}, "12 rows, too few for 13 folds"),
        (lambda: ho.kfold(5), {"groups": np.arange(12) % 4}, "4 groups, too few for 5 folds"),
        (lambda: ho.forward(3), {"time": np.arange(12) % 3}, "3 distinct times"),
        (lambda: ho.forward(3, gap=5), {}, "smaller gap"),
        (lambda: ho.forward(2), {"time": range(12), "groups": np.arange(12) % 2}, "shares a group"),
        (ho.leave_one_out, {"time": range(12)}, "forward"),
        (lambda: as_plan(model_selection.GroupKFold(2)), {}, "cannot split"),
        (lambda: as_plan("folds"), {}, "not a plan"),
    ],
)
def test_a_plan_that_cannot_run_is_refused(make, arguments, message):
    with pytest.raises(ho.HeldoutError, match=message):
        make().splits(labelled(12, 0, **arguments))

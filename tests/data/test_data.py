import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import heldout as ho
from heldout._data.data import unwrap
from heldout._data.dataset import Dataset
from heldout._data.fingerprint import fingerprint


def data_of(y, **arguments):
    return ho.Data(np.zeros((len(y), 1)), y, **arguments)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["a", "b", "a"], "binary"),
        (["a", "b", "c"], "multiclass"),
        ([0.5, 1.5, 0.5], "binary"),
        (np.arange(20.0), "multiclass"),
        (np.arange(21), "regression"),
        ([0.1, 0.2, 0.3], "regression"),
    ],
)
def test_the_target_decides_the_task(y, task):
    assert data_of(y).task == task


def test_a_named_task_wins():
    assert data_of([1, 2, 3], task="regression").task == "regression"
    assert data_of(np.arange(30), task="classification").task == "multiclass"


@pytest.mark.parametrize(
    ("y", "positive"),
    [
        ([1, 1, 0], 1),
        ([1, 1, -1], 1),
        ([1.0, 1.0, 0.0], 1),
        ([True, True, False], True),
        (["Yes", "Yes", "no"], "Yes"),
        (["ok", "ok", "fraud"], "fraud"),
        ([1, 1, 2], 2),
        ([1, 2, 2], 1),
    ],
)
def test_the_positive_class_is_conventional_or_rarer(y, positive):
    assert data_of(y).positive == positive


def test_a_named_positive_class_may_differ_in_case_or_type():
    assert data_of(["Bad", "good"], positive="bad").positive == "Bad"
    assert data_of([0.0, 1.0], positive="0").positive == 0
    assert data_of([True, False], positive=0).positive is False


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_rows_without_a_target_are_left_out_aloud(missing):
    with pytest.warns(ho.HeldoutWarning, match="Left out 1 row with no target"):
        data = ho.Data([[1], [2], [3]], ["a", missing, "b"], weights=[1, np.nan, 3])
    assert data.X.tolist() == [[1], [3]]
    assert data.classes == ("a", "b")
    assert data.weights.tolist() == [0.5, 1.5]


def test_a_masked_target_is_a_missing_one():
    with pytest.warns(ho.HeldoutWarning, match="Left out 1 row"):
        assert data_of(np.ma.array([0.1, 0.2, 0.3, 9], mask=[0, 0, 0, 1])).y.max() == 0.3


def test_rows_pair_by_position_not_by_index():
    X = pd.DataFrame({"x": [10, 20, 30]}, index=[2, 1, 0])
    assert ho.Data(X, pd.Series([0.1, 0.2, 0.3])).y.tolist() == [0.1, 0.2, 0.3]


def test_times_in_text_are_ordered_as_dates():
    data = data_of([0, 1, 0], time=["2024-10-01", "2024-02-01T12:00", "2023-12-31"])
    assert np.argsort(data.time).tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0, 1]}, "y has 2 rows where 3 are needed"),
        ({"groups": [1]}, "groups has 1 rows"),
        ({"groups": [1, None, 2]}, "groups is missing at row 1"),
        ({"weights": [1, -1, 1]}, "weights is negative at row 1"),
        ({"weights": [0, 0, 0]}, "0 in every row"),
        ({"weights": [1, "heavy", 1]}, "'heavy' at row 1"),
        ({"time": ["March", "April", "May"]}, "time is not a time at row 0"),
        ({"y": [0.5, np.inf, 1]}, "y is infinite at row 1"),
        ({"y": np.eye(3)}, "one value per row"),
        ({"y": ["a", "b", "a"], "task": "regression"}, "'a' at row 0"),
        ({"y": ["bad", "good", "bad"], "positive": "bd"}, "Did you mean 'bad'"),
        ({"y": ["a", "b", "c"], "positive": "a"}, "needs two classes"),
        ({"task": "regresion"}, "Did you mean 'regression'"),
        ({"X": np.array([[1], [np.inf], [1]])}, "column 0 is infinite at row 1"),
        ({"X": pd.DataFrame({"a": [1, 2, -np.inf]})}, "column 'a' is infinite at row 2"),
        ({"X": pl.DataFrame({"a": [1, 2, -np.inf]}, strict=False)}, "'a' is infinite at row 2"),
        ({"X": sparse.csr_array([[0, 1], [0, np.inf], [0, 0]])}, "column 1 is infinite at row 1"),
        ({"X": "credit.csv"}, "read_data"),
    ],
)
def test_bad_data_is_refused_with_its_cause(arguments, message):
    with pytest.raises(ho.HeldoutError, match=message) as caught:
        ho.Data(**{"X": np.zeros((3, 1)), "y": [0, 1, 0]} | arguments)
    assert isinstance(caught.value, ValueError)


def test_the_fingerprint_follows_every_part_of_the_data():
    X, y = pd.DataFrame({"a": [1.0, 2.0, 3.0], "b": ["x", "y", None]}), [0, 1, 0]
    variants = [
        Dataset(X, y),
        Dataset(X.assign(a=[1.0, 2.0, 3.0000001]), y),
        Dataset(X.assign(b=["x", "y", "None"]), y),
        Dataset(X.rename(columns={"a": "c"}), y),
        Dataset(X, [1, 1, 0]),
        Dataset(X, y, positive=0),
        Dataset(X, y, weights=[1, 1, 2]),
        Dataset(X, y, groups=[1, 1, 2]),
        Dataset(X, y, time=[1, 1, 2]),
    ]
    assert len({fingerprint(data) for data in variants}) == len(variants)
    assert fingerprint(Dataset(X.copy(), np.array(y))) == fingerprint(variants[0])


@pytest.fixture
def unlabelled():
    """A frame in which every fifth row lacks a target, and its `Data`."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=100), "sex": rng.choice(["f", "m"], 100)})
    y = np.where(np.arange(100) % 5, frame.x + rng.normal(size=100) > 0, np.nan)
    with pytest.warns(ho.HeldoutWarning, match="20 rows with no target"):
        return frame, ho.Data(frame, y)


def subgroups_of(data, by):
    return repr(ho.evaluate("naive_bayes", data, by=by, plan=ho.kfold(3), n_jobs=1).subgroups)


def test_subgroups_may_cover_the_original_rows_or_the_kept_ones(unlabelled):
    frame, data = unlabelled
    kept = frame.sex[np.arange(100) % 5 > 0]
    for by in ("sex", frame.sex, data.X["sex"], list(kept), kept.reset_index(drop=True)):
        assert unwrap(data).with_subgroups(by).rows.by[0].decode().tolist() == kept.tolist()
    assert subgroups_of(data, data.X["sex"]) == subgroups_of(data, "sex")


def test_subgroups_of_the_kept_rows_in_another_order_get_a_warning(unlabelled):
    _, data = unlabelled
    with pytest.warns(ho.HeldoutWarning, match="index of by"):
        unwrap(data).with_subgroups(data.X["sex"].sort_values())


def test_subgroups_of_another_length_are_refused_with_both_lengths(unlabelled):
    frame, data = unlabelled
    with pytest.raises(ho.InputError, match=r"by has 90 rows.* 100 rows.* 80 that have a target"):
        subgroups_of(data, frame.sex[:90])
    with pytest.raises(ho.InputError, match=r"by has 90 rows.* 100 rows of the data\.$"):
        subgroups_of(ho.Data(frame, frame.x > 0), frame.sex[:90])

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._studies.conditions.columns import as_table
from heldout._studies.curve.corruption import FeatureNoise, LabelNoise, MissingCells
from heldout._studies.lesion.removal import DropColumns, HoldConstant
from tests.support.witnesses import Witness

TRAIN = np.arange(3000)


def wide_and_narrow():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2)) * [1, 50]
    return Dataset(X, X[:, 1].copy())


def every_dtype(rows=40):
    count = np.arange(rows)
    words = np.array(["a", "b", "c"])[count % 3]
    columns = {
        "whole": count,
        "nullable": pd.array(count, dtype="Int64"),
        "single": count.astype(np.float32),
        "flag": count % 2 == 0,
        "word": words,
        "level": pd.Categorical(words),
        "day": pd.date_range("2020-01-01", periods=rows, tz="UTC"),
        "span": pd.to_timedelta(count, unit="D"),
    }
    return pd.DataFrame(columns).set_axis(count[::-1] // 2)


CONTAINERS = {
    "pandas": every_dtype,
    "polars": lambda: pl.from_pandas(every_dtype()),
    "arrow": lambda: pa.Table.from_pandas(every_dtype(), preserve_index=False),
    "objects": lambda: every_dtype()[["whole", "word", "single"]].to_numpy(),
    "integers": lambda: np.arange(120).reshape(40, 3),
    "images": lambda: np.arange(240, dtype=np.float32).reshape(40, 2, 3),
}


def test_numbers_get_noise_in_units_of_their_own_spread():
    data = wide_and_narrow()
    noise = FeatureNoise(0.5, 1, TRAIN, "both").apply(data).X - data.X
    assert noise.std(axis=0) == pytest.approx([0.5, 25], rel=0.05)
    assert pytest.approx(2 * noise) == FeatureNoise(1.0, 1, TRAIN, "both").apply(data).X - data.X
    noise = LabelNoise(0.5, 1, TRAIN).apply(data).y - data.y
    assert noise[TRAIN].std() == pytest.approx(25, rel=0.05)
    assert not noise[3000:].any()


def test_test_rows_have_no_say_in_the_noise_of_training_rows():
    data = wide_and_narrow()
    scale = np.where(np.arange(4000) < 3000, 1, 1000)
    other = Dataset(data.X * scale[:, None], data.y * scale)
    for variant in (FeatureNoise(1.0, 0, TRAIN, "both"), LabelNoise(1.0, 0, TRAIN)):
        one, two = variant.apply(data), variant.apply(other)
        np.testing.assert_equal((one.X[TRAIN], one.y[TRAIN]), (two.X[TRAIN], two.y[TRAIN]))


def test_categories_are_redrawn_from_the_training_rows():
    words = np.array(["a", "b"] * 1500 + ["new"] * 1000)
    data = Dataset(pd.DataFrame({"word": words}), np.arange(4000) % 2)
    noisy = FeatureNoise(0.4, 0, TRAIN, "both").apply(data).X.word.to_numpy()
    assert set(noisy[TRAIN]) == {"a", "b"}
    assert np.mean(noisy[3000:] != "new") == pytest.approx(0.4, abs=0.05)


@settings(max_examples=15)
@given(st.floats(0, 1), st.floats(0, 1), st.sampled_from(["both", "train", "test"]))
def test_missing_cells_are_nested_and_only_where_asked(one, other, where):
    data, (less, more) = wide_and_narrow(), sorted((one, other))
    variant = MissingCells(less, 3, TRAIN, where)
    few, many = (np.isnan(v.apply(data).X) for v in (variant, replace(variant, amount=more)))
    assert not (few & ~many).any()
    for side, cells in (("train", many[:3000]), ("test", many[3000:])):
        assert cells.mean() == (pytest.approx(more, abs=0.04) if where in (side, "both") else 0)


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_stays_what_it_is_and_the_original_is_untouched(container):
    X = CONTAINERS[container]()
    data, train = Dataset(X, np.arange(40) % 2), np.arange(30)
    blank = MissingCells(1.0, 0, train, "train").apply(data).X
    noisy = FeatureNoise(1.0, 0, train, "both").apply(data).X
    held = HoldConstant((0, 1)).apply(data).X
    for changed in (blank, noisy, held):
        assert (type(changed), changed.shape) == (type(X), X.shape)
    assert as_table(blank).isna().all(axis=1).tolist() == [True] * 30 + [False] * 10
    assert (as_table(noisy).to_numpy() != as_table(X).to_numpy()).any(axis=0).all()
    assert (as_table(held).nunique() == 1).tolist()[:3] == [True, True, False]
    pd.testing.assert_frame_equal(as_table(X), as_table(CONTAINERS[container]()))


def test_a_constant_column_keeps_its_dtype():
    X = every_dtype()
    held = HoldConstant(tuple(range(8))).apply(Dataset(X, np.arange(40) % 2)).X
    assert held.dtypes.equals(X.dtypes)
    assert held.nunique().tolist() == [1] * 8


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array])
def test_sparse_columns_can_be_removed_but_not_corrupted(kind):
    dense = np.arange(1.0, 61).reshape(20, 3)
    data = Dataset(kind(dense), np.arange(20) % 2)
    np.testing.assert_equal(DropColumns((1,)).apply(data).X.toarray(), dense[:, [0, 2]])
    np.testing.assert_equal(HoldConstant((1,)).apply(data).X.toarray(), dense * [1, 0, 1])
    with pytest.raises(ho.HeldoutError, match="data frame or a dense array"):
        ho.learning_curve(Witness(), data, over="missing", metric="accuracy")

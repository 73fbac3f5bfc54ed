"""A frame that is converted once gives what each fit would get from its own rows."""

import datetime

import numpy as np
import pandas as pd
import pytest

import heldout as ho
from heldout._data import coded_table, frames
from heldout._data.coded_table import CodedTable
from heldout._data.dataset import Dataset
from heldout._data.fingerprint import fingerprint
from heldout._models.tables.columns import MAX_LEVELS, encode_column, learn_column
from heldout._models.tables.encoder import TableEncoder


def table(rng, size=60):
    def choice(*values, dtype=object):
        chances = rng.dirichlet(np.full(len(values), 0.3))
        return pd.Series([values[i] for i in rng.choice(len(values), size, p=chances)], dtype=dtype)

    columns = {
        "float": choice(np.nan, 0.1, 2.5, dtype=float),
        "single": rng.normal(size=size).astype(np.float32),
        "whole": rng.integers(2**60, size=size),
        "flag": rng.random(size) < 0.5,
        "nullable": choice(None, 1, 2, dtype="Int64"),
        "text": choice(None, "b", "a", "c", dtype="string"),
        "objects": choice(np.nan, "b", "a", "1"),
        "mixed": choice(None, 1, 1.0, True, "1", 2.5),
        "levels": choice(None, 1.0, 2.5, 7.0, dtype=float).astype("category"),
        "date": choice(None, datetime.date(2020, 1, 1), datetime.date(2021, 5, 3)),
    }
    return pd.DataFrame(columns)[rng.permutation(list(columns))]


@pytest.mark.parametrize("seed", range(20))
def test_coded_rows_are_encoded_as_their_own_columns_are(seed):
    rng = np.random.default_rng(seed)
    frame = table(rng)
    train, coded = rng.permutation(60)[: rng.integers(1, 30)], CodedTable(frame)
    learned = [learn_column(values) for _, values in frame.take(train).items()]
    expected = [encode_column(frame[n].take(train), c) for n, c in zip(frame, learned, strict=True)]
    for typed in (False, True):
        encoder = TableEncoder(typed)
        found = encoder.fit_transform(coded.take(train))
        assert encoder.columns_ == learned
        np.testing.assert_array_equal(found, np.column_stack(expected))
    assert found.dtypes.tolist() == [values.dtype for values in expected]
    texts = [i for i, column in enumerate(learned) if column["kind"] == "text"]
    new = [encode_column(frame.iloc[:, i], learned[i]) for i in texts]
    encoder = TableEncoder.restore(False, [learned[i] for i in texts])
    np.testing.assert_array_equal(encoder.transform(frame.iloc[:, texts]), np.column_stack(new))


def test_other_rows_do_not_decide_which_levels_are_kept():
    frame = pd.DataFrame({"id": [f"n{i:03}" for i in range(300)] + ["n000", "test only"] * 9})
    encoder = TableEncoder().fit(CodedTable(frame).take(np.arange(300)[::-1]))
    assert encoder.columns_[0]["levels"] == frame["id"][300 - MAX_LEVELS : 300].tolist()


def test_inner_fits_convert_no_text_again_and_the_model_takes_the_frame(monkeypatch):
    rng, sizes, convert = np.random.default_rng(0), [], coded_table._coded
    X = pd.DataFrame({"x": rng.normal(size=90), "kind": rng.choice(list("abc"), 90)})
    monkeypatch.setattr(coded_table, "_coded", lambda v: sizes.append(len(v)) or convert(v))
    run = ho.evaluate("tree", X, X["kind"] == "a", plan=ho.kfold(3), checks=False)
    assert sizes == [90, 30, 30, 30]
    assert run.model.predict(X).tolist() == (X["kind"] == "a").tolist()


def test_gathering_columns_changes_no_fingerprint(monkeypatch):
    data = Dataset(table(np.random.default_rng(0)), np.arange(60) % 2)
    gathered = fingerprint(data)
    monkeypatch.setattr(frames, "MAX_GATHERED_ROWS", 0)
    assert fingerprint(data) == gathered


@pytest.mark.parametrize("leak", ["value", "gap"])
def test_a_leak_is_found_among_thousands_of_columns(leak):
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    X = pd.DataFrame(rng.normal(size=(100, 2_100))).add_prefix("g")
    X["g2050"] = y + X["g2050"] / 20 if leak == "value" else X["g2050"].where(y == 1)
    leaks = [f.columns for f in ho.check(X, y).findings if f.code == "target-leak"]
    assert leaks == [("g2050",)]

"""New rows get the training columns' whole dtype."""

import datetime
import io
import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

import heldout as ho
from heldout._data.origin import Origin
from heldout._run.feature_schema import FeatureSchema

SEEN = []
DAYS = pd.date_range("2024-03-29 23:30", periods=4, tz="Europe/Paris")
FRAME = pd.DataFrame(
    {
        "count": pd.array([1, None, 3, 4], "Int16"),
        "small": np.array([1, 2, 3, 4], np.int8),
        "whole": [1.0, 2.0, 3.0, 4.0],
        "narrow": np.array([0.1, 0.2, np.nan, 0.4], np.float32),
        "maybe": pd.array([True, None, False, True], "boolean"),
        "flag": [True, False, True, False],
        "code": pd.array(["01", None, "2", "2"], "string"),
        "name": pd.Series(["a", None, "b", "a"], dtype=object),
        "size": pd.Categorical(["S", "L", None, "M"], ["S", "M", "L", "XL"], ordered=True),
        "floor": pd.Categorical([3, 1, 2, 1]),
        "band": pd.cut([1, 5, 9, 2], [0, 2.5, 10]),
        "when": DAYS,
        "day": [datetime.date(2024, 1, day) for day in (13, 14, 15, 16)],
        "month": pd.period_range("2024-01", periods=4, freq="M"),
        "wait": pd.to_timedelta([1, 2, 3, 40], "h"),
    }
)


class Witness(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.fitted_ = True
        return self

    def predict(self, X):
        SEEN.append(X)
        return np.zeros(len(X))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out, rows = tmp_path_factory.mktemp("run"), pd.concat([FRAME] * 8, ignore_index=True)
    y = np.arange(32) / 3
    ho.evaluate(Witness(), rows, y, plan=ho.holdout(), checks=False, n_jobs=1, out=out)
    return out


def conform(trained, new):
    return FeatureSchema.of(trained).conform(new, Origin())


@pytest.mark.parametrize("rows", [slice(0, 4), slice(1, 2), slice(2, 3)])
def test_rows_from_a_file_or_from_plain_values_are_as_in_training(folder, rows, cli, tmp_path):
    expected = FRAME[rows].reset_index(drop=True)
    expected.to_csv(tmp_path / "new.csv", index=False)
    done = cli("predict", folder, tmp_path / "new.csv", "--trust", __name__)
    assert done.err == ""
    pd.testing.assert_frame_equal(SEEN[-1], expected)
    model = ho.load(folder, trust=Witness).model
    text = pd.read_csv(io.StringIO(expected.to_csv(index=False)), dtype={"code": str})
    for new in (expected, expected.astype(object).to_dict("records"), text):
        model.predict(new)
        pd.testing.assert_frame_equal(SEEN[-1], expected)


def test_values_that_the_dtype_cannot_hold_are_kept():
    trained = FRAME[["count", "small", "flag", "size"]]
    new = {"count": [1.5, 2], "small": [300, 1], "flag": [None, True], "size": ["XS", "M"]}
    found = conform(trained, pd.DataFrame(new))
    assert found["count"].tolist() == [1.5, 2]
    assert found["small"].tolist() == [300, 1]
    assert found["flag"].isna().tolist() == [True, False]
    assert found["size"].cat.codes.tolist() == [4, 1]


def test_times_are_moved_into_the_training_zone(folder, cli, tmp_path):
    trained = FRAME[["when"]]
    pd.testing.assert_frame_equal(
        conform(trained, trained.assign(when=DAYS.tz_convert("UTC"))), trained
    )
    with pytest.warns(ho.HeldoutWarning, match="taken to be in Europe/Paris"):
        found = conform(trained, trained.assign(when=DAYS.tz_localize(None)))
    pd.testing.assert_frame_equal(found, trained)
    FRAME.assign(when=DAYS.tz_localize(None)).to_csv(tmp_path / "new.csv", index=False)
    assert "Europe/Paris" in cli("predict", folder, tmp_path / "new.csv", "--trust", __name__).err
    pd.testing.assert_series_equal(SEEN[-1]["when"], FRAME["when"])


def test_an_array_keeps_its_precision():
    assert conform(np.ones((2, 2), np.float32), [[0.1, 2]]).dtype == np.float32
    assert conform(np.ones((2, 2), int), [[0.5, 2]]).tolist() == [[0.5, 2]]


def test_a_model_of_polars_gets_polars_and_one_of_pandas_gets_pandas():
    pl = pytest.importorskip("polars")
    plain = FRAME[["count", "narrow", "maybe", "code", "size", "when", "day"]]
    trained = pl.from_pandas(plain).cast({"size": pl.Enum(["S", "M", "L", "XL"])})
    json.dumps(asdict(FeatureSchema.of(trained)))
    wider = trained.cast({"count": pl.Int64, "narrow": pl.Float64, "size": pl.String})
    for new in (wider, wider.to_pandas()):
        found = conform(trained, new)
        assert found.schema == trained.schema
        assert found.equals(trained)
    pd.testing.assert_frame_equal(conform(plain, wider), plain)

"""Slices and the worst rows' features: as given, printed, drawn, saved and loaded."""

import json
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from scipy import sparse
from sklearn.dummy import DummyRegressor

import heldout as ho

ROWS = 600
NOISE, AGE = np.random.default_rng(0).normal(size=(2, ROWS))
WEAK = np.arange(ROWS) % 5 == 0
TRUTH, ZEROS = NOISE * np.where(WEAK, 4, 1), np.zeros(ROWS)
FRAME = pd.DataFrame(
    {
        "age": AGE,
        "region": np.where(WEAK, "<b>$north$", "south"),
        "name": pd.Categorical([f"person-{i:03}" for i in range(ROWS)]),
        "error": pd.array([None, 1, 2] * (ROWS // 3), "Int64"),
        "day": pd.date_range("2024-01-01", periods=ROWS, tz="Europe/Oslo"),
        "price": [Decimal("1.5")] * ROWS,
    }
)


@pytest.fixture(scope="module")
def run():
    return ho.score(TRUTH, predictions={"a": ZEROS, "b": TRUTH + AGE}, features=FRAME)


def test_without_features_there_is_nothing():
    run = ho.score(TRUTH, predictions=ZEROS)
    assert run.slices is run.to_dict()["slices"] is None
    assert "slice" not in str(run) + run.methods


def test_it_prints_plots_and_becomes_json(run):
    (entry,) = json.loads(json.dumps(run.to_dict()))["slices"]
    assert entry == run.slices[0].to_dict() == run.slices.to_dict()["entries"][0]
    assert list(entry) == list(run.slices.to_frame())
    assert (entry["where"], entry["columns"]) == ("region = <b>$north$", ["region"])
    assert all(entry["where"] in str(one) for one in (run, run.slices, run.slices[0]))
    assert "holds the features" in str(run)
    assert "halved at random" in run.methods
    ax = run.slices.plot(color="red", label="mine")
    dot = ax.lines[0]
    assert (dot.get_color(), dot.get_label(), *dot.get_xdata()) == ("red", "mine", entry["value"])
    assert ax.get_yticklabels()[0].get_text() == r"region = <b>\$north\$ (120)"
    pyplot.close(ax.figure)


def test_a_folder_holds_the_worst_rows_features_and_no_others(run, tmp_path):
    run.save(tmp_path / "first")
    ho.load(tmp_path / "first").save(tmp_path / "again")
    loaded = ho.load(tmp_path / "again")
    assert (str(loaded), loaded.to_dict()) == (str(run), run.to_dict())
    for model in (None, "b", "baseline"):
        worst = run.worst_rows(model, n=50)
        assert worst["name"].tolist() == FRAME["name"][worst["row"]].tolist()
        assert worst["error (feature)"].tolist() == FRAME["error"][worst["row"]].tolist()
        pd.testing.assert_frame_equal(loaded.worst_rows(model, n=50), worst)
    assert len(run.worst_rows(n=400)["age"]) == 400
    with pytest.warns(ho.HeldoutWarning, match="50 worst rows only"):
        assert "age" not in loaded.worst_rows(n=400)
    stored = pd.read_parquet(tmp_path / "again" / "worst_features.parquet")["name"]
    shown = {name for model in run.models for name in run.worst_rows(model, n=50)["name"]}
    assert set(stored.astype("category").cat.categories) == shown
    page = (tmp_path / "again" / "report.html").read_text("utf-8")
    assert "Weak slices" in page
    assert "<b>$north" not in page
    # The report lists the best model's worst rows, but the slices are the first model's.
    assert run.worst_rows("b")["name"][0] in page
    assert "weak slice of model a" in page


def test_odd_cells_are_kept_as_text_and_a_reason_survives(tmp_path, monkeypatch):
    monkeypatch.setattr("heldout._render.page.draw_svg", lambda draw, prefix: None)
    odd = {"index": [[1], [2]], 0: [1, "a"], "0": [Fraction(1, 2), None], "z": [1j, 2j]}
    run = ho.score([1.5, 2.5], predictions=[0, 0], task="regression", features=pd.DataFrame(odd))
    run.save(tmp_path)
    loaded = ho.load(tmp_path)
    assert loaded.worst_rows().iloc[1, 4:].tolist() == ["[1]", "1", "1/2", "1j"]
    assert loaded.slices.reason == run.slices.reason is not None
    assert "Weak slices" not in (tmp_path / "report.html").read_text("utf-8")


def test_features_stay_with_their_rows():
    """Whatever the order of the lines, the rows left out, and later edits to the frame."""
    lines = np.random.default_rng(0).permutation(ROWS)
    truth, frame = np.where(lines < 10, np.nan, TRUTH[lines]), FRAME.iloc[lines].copy()
    with pytest.warns(ho.HeldoutWarning, match="Left out 10 rows"):
        run = ho.score(truth, predictions=ZEROS, rows=lines, folds=lines % 3, features=frame)
    frame.loc[:, "age"] = 0.0
    worst = pickle.loads(pickle.dumps(run)).worst_rows()
    assert worst["age"].tolist() == AGE[worst["row"]].tolist()
    assert run.slices[0].rows == WEAK[10:].sum()


@pytest.mark.parametrize(
    "make", [pl.DataFrame, dict, lambda own: pd.Series(own["weak"], name="weak")]
)
def test_other_containers(make):
    run = ho.score(TRUTH, predictions=ZEROS, features=make({"weak": WEAK, "age": AGE}))
    assert [one.where for one in run.slices] == ["weak = True"]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (FRAME[:5], "features has 5 rows, but truth has 600"),
        (FRAME[["age", "age"]], "two columns named 'age'"),
        (FRAME[[]], "at least one column"),
        ("age", "must be a data frame"),
        (np.zeros((ROWS, 2, 2)), "must be a data frame"),
    ],
)
def test_bad_features_are_refused(features, message):
    with pytest.raises(ho.InputError, match=message):
        ho.score(TRUTH, predictions=ZEROS, features=features)


def test_features_in_another_order_get_a_warning():
    with pytest.warns(ho.HeldoutWarning, match="index of features"):
        ho.score(pd.Series(TRUTH), predictions=ZEROS, features=FRAME[::-1])


def test_evaluate_says_when_its_input_is_no_table():
    options = {"plan": ho.kfold(2), "explain": True, "n_jobs": 1, "checks": False}
    run = ho.evaluate(DummyRegressor(), sparse.eye(ROWS, format="csr"), TRUTH, **options)
    assert "not a table" in run.slices.reason
    assert list(run.worst_rows()) == ["row", "truth", "error", "prediction"]


def test_the_command_uses_the_columns_that_have_no_other_role(cli, tmp_path):
    table = FRAME[["age", "region"]].assign(y=TRUTH, p=ZEROS, w=1 + WEAK, g=np.arange(ROWS) // 2)
    table.to_csv(path := tmp_path / "scored.csv", index=False)
    flags = ("--truth", "y", "--predictions", "p", "--explain")
    done = cli("score", path, *flags, "--weight", "w", "--group", "g", "--by", "region", "--json")
    assert [one["where"] for one in done.json["slices"]] == ["region = <b>$north$"]
    table[["y", "p"]].to_csv(path, index=False)
    done = cli("score", path, *flags)
    assert (done.code, "Add the features" in " ".join(done.err.split())) == (2, True)

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import heldout as ho
from tests.support.data import figures, loans

QUICK = ("--models", "tree", "--jobs", 1)
OWN_MODEL = """
from sklearn.dummy import DummyClassifier

class Chatty(DummyClassifier):
    def fit(self, X, y):
        print("fitting!")
        return super().fit(X, y)

class Broken(DummyClassifier):
    def fit(self, X, y):
        raise KeyError("oops")
"""


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans().to_csv("loans.csv", index=False)
    return "loans.csv"


def test_evaluate_then_predict_in_a_new_process(cli, table):
    loans(600).to_csv(table, index=False)
    costs = ("--positive", "bad", "--cost", "fn=5,fp=1", "--models", "linear,tree", "--folds", 3)
    done = cli("evaluate", table, "--target", "status", *costs, "--jobs", 1, "-o", "run")
    assert done.code == 0
    lines = done.out.splitlines()
    assert lines[0].startswith("Use linear")
    assert max(map(len, lines)) <= 80
    assert len(lines) <= 24
    assert "1 x 3-fold" in done.out
    assert "67% of the rows" in " ".join(done.out.split())
    new = loans(20, seed=1).drop(columns="status").assign(id=range(20)).iloc[:, ::-1]
    new.to_csv("new.csv", index=False)
    command = [sys.executable, "-m", "heldout", "predict", "run", "new.csv", "--keep", "id"]
    printed = pd.read_csv(
        io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)
    )
    model = ho.load("run").model
    assert list(printed.columns) == ["id", "prediction", "score"]
    np.testing.assert_allclose(printed.score, model.predict_proba(new)[:, 0])
    assert ((printed.prediction == "bad") == (printed.score >= model.threshold)).all()


def test_json_is_strict_and_equals_pythons_result_and_nothing_is_written(cli, table, tmp_path):
    done = cli("evaluate", table, "--target", "last", *QUICK, "--folds", 3, "--seed", 4, "--json")
    data = ho.read_data(table, target="status")
    run = ho.evaluate("tree", data, plan=ho.kfold(3), random_state=4)
    assert figures(done.json) == figures(run)
    assert {k: done.json[k] for k in ("format", "task", "rows", "positive", "metric")} == {
        "format": 1,
        "task": "binary",
        "rows": 160,
        "positive": "bad",
        "metric": "auc",
    }
    assert done.json["models"]["baseline"]["confusion"]["labels"] == ["bad", "good"]
    assert [path.name for path in tmp_path.iterdir()] == [table]


@pytest.mark.parametrize(
    ("flags", "plan"),
    [
        (("--holdout", 0.25), "a holdout of 25% of the rows, stratified"),
        (
            ("--folds", 2, "--repeats", 2, "--tuning-set", 0.3),
            "2 x 2-fold cross-validation, stratified",
        ),
        (("--folds", 2, "--time", "age"), "2 forward splits in time"),
        (
            ("--folds", 2, "--group", "age"),
            "1 x 2-fold cross-validation, stratified, groups kept whole",
        ),
        (("--test", "test.csv", "--weight", "age"), "a separate test set of 50 rows"),
    ],
)
def test_the_output_says_which_plan_ran(cli, table, flags, plan):
    loans(50, seed=1).to_csv("test.csv", index=False)
    done = cli("evaluate", table, "--target", "status", *QUICK, *flags, "--json")
    assert done.json["plan"]["description"] == plan


def test_a_cost_matrix_file_equals_named_costs(cli, table, tmp_path):
    (tmp_path / "costs.csv").write_text("truth,good,bad\nbad,5,0\ngood,0,1\n")
    start = ("evaluate", table, "--target", "status", "--positive", "bad", "--folds", 2, "--json")
    matrix = cli(*start, *QUICK, "--cost-matrix", "costs.csv").json
    assert figures(matrix) == figures(cli(*start, *QUICK, "--cost", "fp=1,fn=5").json)


def test_a_users_file_runs_prints_aside_and_needs_trust(cli, table, tmp_path):
    (tmp_path / "own_models.py").write_text(OWN_MODEL)
    flags = ("--models", "own_models.py:Chatty,own_models.py:Broken", "--folds", 2, "--jobs", 1)
    done = cli("evaluate", table, "--target", "status", *flags, "--json", "-o", "run")
    assert done.code == 1
    assert done.json["delivered"]["model"] == "Chatty"
    assert "fitting!" in done.err
    assert "Broken failed" in done.err
    refused = cli("predict", "run", table)
    assert refused.code == 2
    assert "--trust own_models.Chatty" in refused.err
    assert len(cli("predict", "run", table, "--trust", "own_models.Chatty").out.splitlines()) == 161


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--target", "stats"), "column 'stats' is not in loans.csv. Did you mean 'status'?"),
        (("--drop", "agee"), "Did you mean 'age'?"),
        (("--models", "lineer"), "Did you mean 'linear'?"),
        (("--models", "nowhere.py:model"), "there is no file nowhere.py"),
        (("--models", "sklearn.svm:SVK"), "Did you mean 'SV"),
        (("--metric", "rocauc"), "Did you mean 'roc_auc'?"),
        (("--cost", "fn=5,fp=1"), "--positive"),
        (("--cost", "5,1"), "as in fn=5,fp=1"),
        (("--cost", "fn=5"), "both fn and fp"),
        (("--cost", "fn=nan,fp=1"), "finite"),
        (("--folds", 500), "too few for 500 folds"),
        (("--folds", 3, "--holdout", 0.2), "different plans"),
        (("--group", "status"), "second role"),
        (("--group", "job"), "column 'job' is missing at line 2"),
        (("-o", "loans.csv"), "is a file"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(cli, table, flags, message):
    done = cli("evaluate", table, "--target", "status", *flags)
    assert (done.code, done.out) == (2, "")
    (error,) = [line for line in done.err.splitlines() if line.startswith("error: ")]
    assert message in error


def test_credit_data_matches_scikit_learn_by_hand(cli, reference):
    flags = ("--positive", "bad", "--cost", "fn=5,fp=1", "--models", "linear", "--jobs", 1)
    path = reference / "files" / "credit_data.csv"
    found = cli("evaluate", path, "--target", "Status", *flags, "--folds", 5, "--json").json
    assert 0.83 <= found["delivered"]["metrics"]["auc"]["value"] <= 0.845
    assert found["delivered"]["metrics"]["cost"]["value"] == pytest.approx(0.47, abs=0.02)
    assert found["models"]["baseline"]["metrics"]["cost"]["value"] == pytest.approx(3200 / 4454)

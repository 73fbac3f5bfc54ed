import io

import joblib
import numpy as np
import pandas as pd
import pytest

from tests.support.data import loans


def test_evaluate_predict_and_export_decide_each_row_by_its_own_costs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = loans().assign(Amount=np.arange(160) % 40 + 1)
    table.to_csv("loans.csv", index=False)
    flags = ("--target", "status", "--positive", "bad", "--models", "tree", "--holdout", 0.3)
    done = cli("evaluate", "loans.csv", *flags, "--cost", "fn=amount,fp=10", "--jobs", 1, "-o", "r")
    assert done.code == 0
    printed = pd.read_csv(io.StringIO(cli("predict", "r", "loans.csv").out))
    flagged = printed["score"] * table["Amount"] >= (1 - printed["score"]) * 10
    assert printed["prediction"].tolist() == np.where(flagged, "bad", "good").tolist()
    assert (flagged.groupby(printed["score"]).nunique() == 2).any()
    assert cli("export", "r", "-o", "model.joblib").code == 0
    assert joblib.load("model.joblib").predict(table).tolist() == printed["prediction"].tolist()
    table.assign(Amount=table["Amount"].mask(table.index == 2)).to_csv("gap.csv", index=False)
    assert "'amount' has no value at line 4" in cli("predict", "r", "gap.csv").err


@pytest.mark.parametrize(
    ("cell", "cost", "message"),
    [
        ("30", "fn=Loan,fp=10", None),
        ("30", "fn=lone,fp=10", "'lone' is neither"),
        ("", "fn=Loan,fp=10", "has no value at line 3"),
        ("lots", "fn=Loan,fp=10", "line 3"),
        ("inf", "fn=Loan,fp=10", "line 3"),
    ],
)
def test_score_takes_the_costs_from_the_file(cli, tmp_path, cell, cost, message):
    lines = ["y,p,Loan", "1,0.2,100", f"1,0.2,{cell}", "0,0.2,50", "0,0.6,5"]
    (file := tmp_path / "p.csv").write_text("\n".join(lines))
    done = cli("score", file, "--truth", "y", "--scores", "p", "--cost", cost, "--json")
    if message is None:
        # The second row is missed, and the third is a false alarm.
        assert done.json["models"]["p"]["metrics"]["cost"]["value"] == (30 + 10) / 4
    else:
        assert done.code == 2
        assert message in " ".join(done.err.split())

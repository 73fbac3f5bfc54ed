import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import heldout as ho


@pytest.fixture
def score(cli, tmp_path):
    def run(text, flags):
        (tmp_path / "p.csv").write_text(text if isinstance(text, str) else text.to_csv(index=False))
        return cli("score", tmp_path / "p.csv", "--truth", "truth", *flags.split())

    return run


def test_it_gives_what_python_gives(score, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((90, 3)), columns=["a", "b", "w"])
    table["truth"] = np.where(table.a + rng.random(90) > 1, "bad", "ok")
    table["g"], table["f"], table["site"] = table.index // 3, table.index // 30, table.index % 2
    flags = "--scores a,b --positive bad --group g --weight w --fold f --by site --cost fn=4,fp=1"
    flags += f" --prevalence 0.2 --threshold recall=0.8 --level 0.9 --seed 3 -o {tmp_path / 'o'}"
    printed = score(table, f"{flags} --json").json
    run = ho.score(
        table.truth,
        table[["a", "b"]],
        positive="bad",
        groups=table.g,
        weights=table.w,
        folds=table.f,
        by=table.site,
        costs=ho.Costs(fn=4, fp=1),
        prevalence=0.2,
        threshold="recall=0.8",
        level=0.9,
        random_state=3,
    )
    # These two quote the command line.
    assert printed == run.to_dict() | {key: printed[key] for key in ("provenance", "findings")}
    assert [f["code"] for f in printed["findings"]] == [f.code for f in run.findings]
    assert printed == ho.load(tmp_path / "o").to_dict()
    assert {"threshold", "apparent_cost", "cost"} == set(printed["models"]["a"]["best_threshold"])
    assert [entry["value"] for entry in printed["subgroups"]["entries"]] == ["0", "1"]


def test_floats_are_parsed_exactly(score):
    found = score("truth,s\n0,0.49999999999999994\n1,0.5\n", "--scores s --json").json
    assert found["models"]["s"]["confusion"]["counts"] == [[1, 0], [0, 1]]


def test_labels_may_be_spelled_differently_in_each_column(score):
    found = score("truth,a,b\nyes,Yes,1\nno,NO,1\n", "--predictions a,b --json").json["models"]
    assert [found[name]["metrics"]["accuracy"]["value"] for name in "ab"] == [1, 0.5]


def test_a_cost_matrix_from_a_file(score, tmp_path):
    (tmp_path / "costs.csv").write_text(",c,a,b\na,7,0,1\nb,1,1,0\nc,0,2,1\n")
    flags = f"--predictions p --cost-matrix {tmp_path / 'costs.csv'} --json"
    found = score("truth,p\na,c\nb,b\nc,a\n", flags).json
    assert found["models"]["p"]["metrics"]["cost"]["value"] == 3


@pytest.mark.parametrize("flags", ["", "--fold fold"])
def test_the_predictions_table_of_a_run_counts_each_row_once(score, flags):
    X, y = make_classification(60, random_state=0)
    models = {"linear": LogisticRegression(), "bayes": GaussianNB()}
    run = ho.evaluate(models, X, y, plan=ho.kfold(3, repeats=3), select=False, checks=False)
    table, expected = run.predictions, run.estimate("accuracy", "bayes")
    for part, name in ((table, "bayes"), (table[table.model == "bayes"], "score")):
        found = score(part, f"--scores score {flags} --json").json
        assert found["rows"] == 60
        assert found["models"][name]["metrics"]["accuracy"]["low"] == pytest.approx(expected.low)


def test_one_class_warns_and_gives_the_rest(score):
    done = score("truth,s\n1,0.9\n1,0.2\n", "--scores s --threshold youden")
    assert (done.code, "Only one class" in done.err) == (0, True)
    assert "undefined" in done.out


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ("truth,s\n0,0.1\n1,\n", "--scores s", ["'s'", "line 3"]),
        ("truth,s\n0,0.1\n1,high\n", "--scores s", ["'s'", "line 3"]),
        ("truth,s\n,0.3\n0,0.1\n1,\n", "--scores s", ["'s'", "line 4"]),
        ("truth,s\na,0.1\nb,0.2\n", "--scores s", ["'truth'", "--positive"]),
        ("truth,s\na,0.1\nb,0.2\n", "--scores s --positive c", ["'truth'", "'c'", "'a', 'b'"]),
        ("truth,s,w\n0,0.1,1\n1,0.2,-1\n", "--scores s --weight w", ["'w'", "line 3"]),
        ("truth,a,b,c\na,1,0,0\nb,.5,.2,.1\n", "--probabilities a,b,c", ["'a', 'b'", "line 3"]),
        ("truth,a,b\na,1,0\nz,.5,.5\n", "--probabilities a,b", ["'z'", "line 3"]),
        ("truth,s\n0,0.1\n1,0.2\n", "--scores z", ["'z'"]),
        ("truth,s\n0,0.1\n1,0.2\n", "", ["exactly one"]),
        ("truth,s\n0,0.1\n1,0.2\n", "--scores truth", ["is the truth"]),
        ("truth,s\n0,0.1\n1,0.2\n", "--scores s --metric f1 --interval delong", ["delong"]),
    ],
)
def test_bad_input_names_the_column_and_the_line(score, text, flags, words):
    done = score(text, flags)
    assert (done.code, done.out) == (2, "")
    assert [word for word in words if word not in done.err] == []

"""A class that is hardly ever predicted gets a finding, and the finding's fix works."""

import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score

import heldout as ho
from tests.support.data import three_classes, two_classes

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")


def churn(rows=1500):
    """Features, labels and the true probabilities, none of which reaches 0.5."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2))
    p = 1 / (1 + np.exp(2.9 - 0.7 * X[:, 0]))
    return X, (rng.random(rows) < p).astype(int), p


def three_with_a_rare_one(rows=900):
    rng = np.random.default_rng(0)
    codes = rng.choice(3, rows, p=[0.5, 0.46, 0.04])
    X = rng.normal(size=(rows, 2)) + np.array([[-1.5, 0], [1.5, 0], [0, 0.7]])[codes]
    return X, np.array(["a", "b", "it's rare"])[codes]


def evaluated(X, y=None, **options):
    return ho.evaluate(LogisticRegression(), X, y, plan=ho.kfold(3), n_jobs=1, **options)


def found(run):
    return [finding for finding in run.findings if finding.code == "rarely-predicted-class"]


def as_options(text):
    return eval(f"dict({text})", {"Costs": ho.Costs, "pd": pd})


def test_a_model_that_flags_nobody_is_not_recommended_and_both_fixes_work():
    X, y, _ = churn()
    run = evaluated(X, y)
    (finding,) = found(run)
    assert not run.model.predict(X).any()
    assert (finding.severity, finding.evidence["classes"]) == ("warning", ["1"])
    assert finding.evidence["rows"] == y.sum()
    assert str(run).startswith("The delivered model is")
    for fix in (finding.cure, finding.message.partition("as in ")[2].rstrip(".")):
        fixed = evaluated(X, y, **as_options(fix))
        assert not found(fixed)
        assert recall_score(y, fixed.model.predict(X)) > 0.3


def test_without_checks_it_is_still_not_recommended():
    run = evaluated(*churn()[:2], checks=False)
    assert not found(run)
    assert str(run).startswith("The delivered model is")


def test_the_flags_in_the_message_work(cli, tmp_path):
    _, y, p = churn()
    X = pd.DataFrame({"risk": np.log(p), "status": np.where(y, "left us", "stayed")})
    X.to_csv(path := tmp_path / "churn.csv", index=False)
    command = ["evaluate", path, "--target", "status", "--models", "linear", "--folds", 2]
    command += ["--jobs", 1, "--json"]
    (finding,) = [f for f in cli(*command).json["findings"] if f["code"].startswith("rarely")]
    assert finding["cure"] == "--threshold youden"
    flags = finding["message"].partition("as in ")[2].replace("(with", "").rstrip(").")
    assert cli(*command, *shlex.split(flags)).json["delivered"]["metrics"]["recall"]["value"] > 0.3


def test_the_cost_matrix_for_many_classes_works():
    X, y = three_with_a_rare_one()
    run = evaluated(X, y)
    (finding,) = found(run)
    assert finding.evidence["classes"] == ["it's rare"]
    fixed = evaluated(X, y, **as_options(finding.cure))
    assert not found(fixed)
    assert np.mean(fixed.model.predict(X)[y == "it's rare"] == "it's rare") > 0.3
    probabilities = run.model.predict_proba(X)
    (finding,) = found(ho.score(y, probabilities=probabilities))
    assert not found(ho.score(y, probabilities=probabilities, **as_options(finding.cure)))


def test_the_catalogues_svm_gets_the_fix_that_makes_it_give_probabilities():
    X, y = three_with_a_rare_one(300)
    options = {"plan": ho.kfold(2), "tuning_plan": ho.holdout(0.3), "n_jobs": 1}
    (finding,) = found(ho.evaluate("svm", X, y, **options))
    assert not found(ho.evaluate("svm", X, y, **options, **as_options(finding.cure)))


def test_score_names_each_model_and_its_fix_works():
    _, y, p = churn()
    scores = {"calibrated": p, "inflated": np.minimum(8 * p, 1)}
    (finding,) = found(ho.score(y, scores))
    assert finding.evidence["model"] == "calibrated"
    assert not found(ho.score(y, scores, **as_options(finding.cure)))


def test_flagging_everybody_misses_the_other_class():
    _, y, p = churn()
    (finding,) = found(ho.score(y, 1 + p))
    assert finding.evidence["classes"] == ["0"]


def test_labels_alone_have_no_threshold_to_fix():
    _, y, _ = churn()
    (finding,) = found(ho.score(y, predictions=0 * y))
    assert finding.cure is None
    assert "class weights" in finding.message


def test_costs_that_make_flagging_nobody_right_raise_no_alarm():
    X, y, p = churn()
    dear_alarms = ho.Costs(fn=1, fp=3)
    run = evaluated(X, y, costs=dear_alarms)
    assert run.estimate("recall").value < 0.05
    assert not found(run)
    assert not found(evaluated(X, y, costs=dear_alarms, threshold=0.5))
    assert not found(ho.score(y, p, costs=dear_alarms))
    assert not found(ho.score(y, predictions=0 * y, costs=dear_alarms))
    assert not found(ho.score(y, p, costs=ho.Costs(fn=20, fp=1), prevalence=0.001))


def test_a_threshold_that_ignores_the_costs_is_an_alarm():
    _, y, p = churn()
    dear_misses = ho.Costs(fn=30, fp=1)
    (finding,) = found(ho.score(y, p, costs=dear_misses))
    assert not found(ho.score(y, p, costs=dear_misses, **as_options(finding.cure)))
    assert found(ho.score(y, predictions=0 * y, costs=dear_misses))


def test_a_required_rate_makes_it_a_note():
    _, y, p = churn(4000)
    (finding,) = found(ho.score(y, p, threshold="specificity=0.998"))
    assert finding.severity == "note"


def test_a_final_threshold_above_every_score_counts_though_the_folds_flagged_rows():
    truth, scores = np.r_[0, np.ones(8), np.tile([0, 1], 20)].astype(int), -np.arange(49.0)
    run = ho.score(truth, scores, threshold="precision=0.95")
    assert run.confusion().to_frame()["1"].sum() > 0
    assert [(f.severity, f.evidence["recall"]) for f in found(run)] == [("warning", 0)]
    assert "flags no case at all" in " ".join(str(run).split())


def test_models_that_predict_every_class_raise_no_alarm():
    assert not found(evaluated(*two_classes()))
    assert not found(evaluated(*three_classes()))


def test_score_still_starts_without_scikit_learn():
    code = "import sys, heldout; heldout.score; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

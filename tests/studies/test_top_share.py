"""The rule `top=`, which flags a share of the rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout.metrics._sample import Sample
from heldout.metrics._thresholds import Rule, learn_threshold
from tests.support.data import two_classes


def text_of(run):
    return " ".join(str(run).split())


def flagged(run, name):
    table = run.predictions.query("model == @name").sort_values("row")
    return table["prediction"].to_numpy() == 1


@given(
    st.lists(st.tuples(st.integers(0, 6), st.integers(1, 3), st.booleans()), min_size=1),
    st.sampled_from([0.05, 0.25, 0.5, 0.9]),
)
def test_it_takes_the_nearest_share_that_ties_allow_and_of_two_the_smaller(rows, share):
    score, weight, truth = (np.array(column) for column in zip(*rows, strict=True))
    classes = Classes(np.array([0, 1]), 1)
    sample = Sample(truth.astype(int), Outputs(score=score * 1.0), classes, weight * 1.0)
    threshold = learn_threshold(Rule("top", share), sample)
    possible = sorted(weight[score >= cut].sum() for cut in range(8))
    wanted = min(possible, key=lambda total: round(abs(total - share * weight.sum()), 9))
    assert weight[score >= threshold].sum() == wanted


@pytest.mark.parametrize("share", ["0", "1", "5", "5%", "-0.1", "nan", ""])
def test_a_share_outside_0_and_1_is_refused_before_any_fit(share):
    class Unfittable(LogisticRegression):
        def fit(self, X, y):
            pytest.fail("it was fitted")

    X, y = two_classes()
    with pytest.raises(ho.InputError, match=r"above 0 and below 1.*top=0\.05"):
        ho.evaluate(Unfittable(), X, y, threshold=f"top={share}", n_jobs=1)
    with pytest.raises(ho.InputError, match="above 0 and below 1"):
        ho.score(y, X[:, 0], threshold=f"top={share}")


def test_each_fold_learns_it_from_the_inner_scores_of_its_training_rows(tmp_path):
    X, y = two_classes(300)
    model, plans = LogisticRegression(), {"plan": KFold(3), "tuning_plan": KFold(2)}
    run = ho.evaluate({"m": model}, X, y, threshold="top=0.1", n_jobs=1, **plans)

    def threshold(rows):
        inner = cross_val_predict(model, X[rows], y[rows], cv=KFold(2), method="predict_proba")
        count = len(rows) // 10
        return np.sort(inner[:, 1])[::-1][count - 1 : count + 1].mean()

    expected = np.concatenate(
        [
            model.fit(X[train], y[train]).predict_proba(X[test])[:, 1] >= threshold(train)
            for train, test in KFold(3).split(X)
        ]
    )
    assert flagged(run, "m").tolist() == expected.tolist()
    assert f"aims to flag 10% of the rows; on held-out rows it flags {expected.mean():.1%} (" in (
        text_of(run)
    )
    assert "tied" not in text_of(run)
    assert "flag the 10% of rows" in run.methods
    assert run.threshold_rule == "top=0.1"
    assert run.model.threshold == pytest.approx(threshold(np.arange(300)))
    # A row's label does not depend on the batch that it comes in.
    top = X[run.model.predict(X) == 1]
    assert run.model.predict(top).all()
    assert run.model.to_sklearn().predict(top).all()


@pytest.mark.parametrize("role", ["weights", "groups", "time"])
def test_the_share_holds_with(role):
    X, y = two_classes(900)
    roles = {"weights": 1 + 4 * y, "groups": np.arange(900) // 9, "time": np.arange(900)}
    data = ho.Data(X, y, **{role: roles[role]})
    plan = ho.forward(2) if role == "time" else ho.kfold(2)
    run = ho.evaluate({"m": LogisticRegression()}, data, plan=plan, threshold="top=0.3", n_jobs=1)
    share = np.average(flagged(run, "m"), weights=roles[role] if role == "weights" else None)
    assert share == pytest.approx(0.3, abs=0.05)
    assert f"it flags {share:.1%}" in text_of(run)


def test_score_cross_fits_it_and_the_baseline_flags_as_many():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=6000)
    scores = y + rng.normal(size=6000)
    run = ho.score(y, scores, threshold="top=0.02", metric="recall")
    assert np.count_nonzero(scores >= run.models["model"].threshold) == 120
    assert flagged(run, "model").mean() == pytest.approx(0.02, abs=0.003)
    assert run.estimate("recall", model="baseline").value == pytest.approx(0.02, abs=0.002)
    assert "That beats the baseline's" in text_of(run)
    assert "rarely-predicted-class" not in [finding.code for finding in run.findings]


def test_heavy_ties_are_named():
    X, y = two_classes(300)
    stump, options = DecisionTreeClassifier(max_depth=1), {"plan": ho.kfold(3), "n_jobs": 1}
    run = ho.evaluate({"m": stump}, X, y, threshold="top=0.05", **options)
    assert not run.model.predict(X).any()
    assert "Many scores are tied" in text_of(run)
    (finding,) = (one for one in run.findings if one.code == "rarely-predicted-class")
    assert "tied scores cannot be divided" in finding.message
    scored = ho.score(y, (np.arange(300) < 24) * 1.0, threshold="top=0.05")
    assert "it flags 8.0% (" in text_of(scored)
    assert "Many scores are tied" in text_of(scored)

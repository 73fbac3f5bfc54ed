"""`calibrate` learns from the inner fits, and is part of every form of the delivered model."""

import pickle
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import KFold
from sklearn.multiclass import OutputCodeClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout._run.stored_model import model_files, restore_model
from heldout.metrics._calibrator import learn_calibrator
from heldout.metrics._sample import Sample

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(600, 3)), columns=list("abc")).assign(
    amount=RNG.uniform(1, 30, 600)
)
Y = (RNG.random(600) < expit(1.3 * X.a + 0.5 * X.b - 2.5)).to_numpy(int)
WORDS = np.array(["paid", "late"])[Y]
THREE = np.array(list("xyz"))[(2 * X.to_numpy()[:, :3] + RNG.gumbel(size=(600, 3))).argmax(axis=1)]
BALANCED = LogisticRegression(class_weight="balanced")
QUICK = {"plan": 3, "checks": False, "n_jobs": 1}
METHODS = pytest.mark.parametrize("method", ["sigmoid", "isotonic"])


@METHODS
def test_it_mends_class_weights_and_keeps_the_order(method):
    before, after = (ho.evaluate(BALANCED, X, Y, plan=5, calibrate=own) for own in (None, method))
    fired = [any(f.code == "miscalibrated" for f in run.findings) for run in (before, after)]
    assert fired == [True, False]
    assert after.calibration().observed_over_expected.value == pytest.approx(1, abs=0.05)
    assert after.estimate().value == pytest.approx(before.estimate().value)
    assert after.model.predict_proba(X)[:, 1].mean() == pytest.approx(Y.mean(), abs=0.01)
    assert f"calibrated ({method})" in " ".join(str(after).split())
    assert "were calibrated by" in after.methods


@METHODS
@pytest.mark.parametrize("y", [Y, THREE], ids=["two", "three"])
def test_it_equals_scikit_learns_on_the_same_inner_folds(method, y):
    model, inner = RidgeClassifier(), KFold(3)
    run = ho.evaluate(model, X, y, calibrate=method, metric="log_loss", tuning_plan=inner, **QUICK)
    theirs = CalibratedClassifierCV(model, method=method, cv=inner, ensemble=False).fit(X, y)
    gaps = np.abs(run.model.predict_proba(X) - theirs.predict_proba(X))
    if method == "sigmoid":
        assert gaps.max() < 1e-4
    else:
        # Only the steps at the two ends differ, by half a row each.
        assert gaps.mean() < 0.01
        assert np.quantile(gaps, 0.1 if y is THREE else 0.5) < 1e-3


@METHODS
def test_a_weight_counts_as_copies_do_whatever_its_unit(method):
    score, copies = X.a.to_numpy(), 1 + 2 * Y + (X.b > 0).to_numpy()
    sample = Sample(Y, Outputs(None, score), Classes(np.arange(2), 1), 1e-6 * copies)
    repeated = Sample(Y, sample.outputs, sample.classes).take(np.repeat(np.arange(600), copies))
    weighted, plain = (
        learn_calibrator(method, s, 600).probabilities(score) for s in (sample, repeated)
    )
    np.testing.assert_allclose(weighted, plain, atol=1e-6)
    run = ho.evaluate(RidgeClassifier(), ho.Data(X, Y, weights=copies), calibrate=method, **QUICK)
    mean = np.average(run.model.predict_proba(X)[:, 1], weights=copies)
    assert mean == pytest.approx(np.average(Y, weights=copies), abs=0.02)


@METHODS
@pytest.mark.parametrize("score", [[0, 0, 1, 1], [0.2] * 4, [0.9, 0.8, 0.2, 0.1], [0, 0.1, 0.9, 1]])
def test_certain_constant_reversed_and_separating_scores_give_rising_probabilities(method, score):
    outputs, classes = Outputs(None, np.array(score, float), True), Classes(np.arange(2), 1)
    calibrator = learn_calibrator(method, Sample(np.array([0, 0, 1, 1]), outputs, classes), 4)
    new = np.linspace(0, 1, 11)
    p = calibrator.probabilities(new)
    assert p.min() > 0.01
    assert (np.diff(p[:, 1]) >= 0).all()
    np.testing.assert_allclose(calibrator.for_other_class().probabilities(1 - new), p)
    assert np.isfinite(np.array(asdict(calibrator)["curves"])).all()


def test_calibration_reaches_feature_importance():
    options = {"metric": "brier", "explain": True, "calibrate": "sigmoid", **QUICK}
    for y in (Y, THREE):
        first, *_, last = ho.evaluate(RidgeClassifier(), X, y, **options).to_dict()["importance"]
        assert first["feature"] in "abc"
        assert 0 < first["low"] < first["high"] < 1
        assert abs(last["value"]) < 0.01


def test_candidates_and_models_are_compared_once_they_are_calibrated():
    models = {"balanced": BALANCED, "stump": DecisionTreeClassifier(max_depth=1)}
    runs = [
        ho.evaluate(models, X, Y, metric="brier", calibrate=c, **QUICK) for c in (None, "sigmoid")
    ]
    assert [run.delivered.model for run in runs] == ["stump", "balanced"]


def test_thresholds_and_costs_act_on_calibrated_probabilities():
    fixed = ho.evaluate(RidgeClassifier(), X, Y, calibrate="sigmoid", threshold=0.2, **QUICK).model
    np.testing.assert_array_equal(fixed.predict(X), fixed.predict_proba(X)[:, 1] >= 0.2)
    top = ho.evaluate(BALANCED, X, Y, calibrate="isotonic", threshold="top=0.6", **QUICK).model
    assert top.predict(X).mean() == pytest.approx(0.6, abs=0.03)
    costs = ho.Costs(fn="amount", fp=2)
    model = ho.evaluate(BALANCED, X, Y, calibrate="sigmoid", costs=costs, **QUICK).model
    p = model.predict_proba(X)[:, 1]
    np.testing.assert_array_equal(model.predict(X), p * X.amount >= (1 - p) * 2)


MATRIX = pd.DataFrame([[0, 5, 5], [1, 0, 1], [1, 1, 0]], list("xyz"), list("xyz"))
DELIVERED = {
    "catalogue": ("linear", ho.Data(X, WORDS, positive="late"), {"threshold": "recall=0.8"}),
    "margin": (RidgeClassifier(), ho.Data(X, WORDS, positive="late"), {}),
    "row costs": (RidgeClassifier(), ho.Data(X, Y), {"costs": ho.Costs(fn="amount", fp=2)}),
    "margins": (RidgeClassifier(), ho.Data(X, THREE), {"costs": ho.Costs.from_matrix(MATRIX)}),
    "leaves": (DecisionTreeClassifier(max_depth=4), ho.Data(X, THREE), {}),
}


@pytest.mark.parametrize("case", DELIVERED)
def test_it_survives_saving_and_export(case):
    model, data, options = DELIVERED[case]
    method = "isotonic" if case in ("catalogue", "margins") else "sigmoid"
    run = ho.evaluate(model, data, calibrate=method, training_loss=True, **options, **QUICK)

    loaded = restore_model(model_files(run.model), ())
    exported = pickle.dumps(loaded.to_sklearn())
    assert b"heldout" not in exported
    for twin in (loaded, pickle.loads(exported)):
        np.testing.assert_array_equal(twin.predict(X), run.model.predict(X))
        np.testing.assert_allclose(twin.predict_proba(X), run.model.predict_proba(X), rtol=1e-12)
        assert not hasattr(twin, "decision_function")


@METHODS
def test_a_calibrated_model_is_judged_as_it_is_for_either_class(method):
    data = ho.Data(X, WORDS, positive="late")
    old = ho.evaluate(RidgeClassifier(), data, calibrate=method, threshold="youden", **QUICK).model
    again = ho.evaluate({"old": old}, ho.Data(X, WORDS, positive="paid"), **QUICK).model
    np.testing.assert_allclose(again.predict_proba(X), old.predict_proba(X), atol=1e-12)
    np.testing.assert_array_equal(again.predict(X), old.predict(X))


@METHODS
def test_a_class_that_a_fit_never_saw_gets_a_small_probability(method):
    y = np.r_[["w"], THREE[1:]]
    run = ho.evaluate(RidgeClassifier(), X, y, calibrate=method, metric="log_loss", **QUICK)
    p = run.model.predict_proba(X)
    assert 0 < p[:, 0].mean() < 0.02
    np.testing.assert_allclose(p.sum(axis=1), 1)
    assert run.estimate().value < 0.8


def test_fits_that_were_recalled_give_the_same_run(tmp_path):
    tuned = ho.Tuned(BALANCED, {"C": [0.01, 1]})
    ho.evaluate(tuned, X, Y, out=tmp_path, calibrate="sigmoid", **QUICK)
    again = ho.evaluate(tuned, X, Y, out=tmp_path, calibrate="isotonic", **QUICK)
    fresh = ho.evaluate(tuned, X, Y, calibrate="isotonic", shortcuts=False, **QUICK)
    for run in (again, ho.load(tmp_path)):
        pd.testing.assert_frame_equal(run.predictions, fresh.predictions)
        np.testing.assert_allclose(run.model.predict_proba(X), fresh.model.predict_proba(X))


@pytest.mark.parametrize(
    ("model", "y", "options", "message"),
    [
        ("linear", X.a, {}, "a regression has no probabilities"),
        ("linear", Y, {"calibrate": True}, "unknown calibration method True"),
        (OutputCodeClassifier(BALANCED), THREE, {}, "no probability or margin for each class"),
        (SVC(decision_function_shape="ovo"), THREE, {}, "no probability or margin for each class"),
        (RidgeClassifier(), Y, {"threshold": -0.3}, "a threshold lies from 0 to 1"),
        (FrozenEstimator(RidgeClassifier().fit(X, Y)), Y, {}, "judged as it is"),
    ],
)
def test_what_cannot_be_calibrated_is_refused(model, y, options, message):
    with pytest.raises(ho.InputError, match=message):
        ho.evaluate(model, X, y, **{"calibrate": "sigmoid", **options})

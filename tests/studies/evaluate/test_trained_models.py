"""A trained model is judged as it is."""

import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from heldout._data.row_sketch import RowSketch
from heldout._models.fitted_parts import prefitted_parts
from heldout._models.training_functions.estimator import TrainingFunction

FOLDS = {"plan": ho.kfold(3), "checks": False}


def rows(size, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(size, 8)), columns=list("abcdefgh"))
    return X, np.where(X.sum(axis=1) / 2 + rng.logistic(size=size) > 0, "yes", "no")


PAST, NOW, LATER = rows(1500, 0), rows(200, 1), rows(600, 2)
WEAK = DecisionTreeClassifier(max_depth=1)


@pytest.fixture(scope="module")
def earlier():
    return ho.evaluate(GaussianNB(), *PAST, threshold="recall=0.8", **FOLDS)


def finding(run, code="trained-model"):
    (found,) = (one for one in run.findings if one.code == code)
    return found


def predicted(run, name="old"):
    return run.predictions.query("model == @name").sort_values("row")


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_a_winning_champion_is_delivered_unchanged(earlier, positive, tmp_path):
    old, (X, y) = earlier.model, LATER
    data = ho.Data(NOW[0].assign(more=1).iloc[:, ::-1], NOW[1], positive=positive)
    run = ho.evaluate(
        {"new": WEAK, "old": old}, data, test=(X.assign(more=1), y), threshold=0.9, checks=False
    )
    assert list(predicted(run).prediction) == list(old.predict(X))
    auc = roc_auc_score(y, old.predict_proba(X)[:, 1])
    assert run.estimate().value == pytest.approx(auc)
    own = old.threshold if positive == "yes" else 1 - old.threshold
    assert run.delivered.threshold == run.model.threshold == pytest.approx(own)
    assert "Use old as it is" in str(run)
    assert finding(run).severity == "note"
    assert "is the trained model that was tested, unchanged" in run.methods
    run.save(tmp_path / "run")
    loaded = ho.load(tmp_path / "run")
    assert str(loaded) == str(run)
    assert list(loaded.model.predict(X)) == list(old.predict(X))


@pytest.mark.parametrize("frozen", [False, True])
def test_knowing_the_training_rows_wins_a_champion_nothing(frozen):
    tree = DecisionTreeClassifier(random_state=0)
    old = FrozenEstimator(tree.fit(*NOW)) if frozen else ho.evaluate(tree, *NOW, **FOLDS).model
    models = {"old": old, "new": LogisticRegression()}
    run = ho.evaluate(models, *NOW, test=LATER, checks=False)
    assert run.delivered.model == "new"
    assert "It is better than old" in " ".join(str(run).split())
    assert finding(run).severity == ("warning" if frozen else "note")
    assert run.tuning.empty

    run = ho.evaluate(models, *NOW, **FOLDS)
    assert run.estimate(model="old").value == 1
    assert run.delivered.model == "new"
    assert "cannot be compared with old" in " ".join(str(run).split())
    assert ("very likely seen" if frozen else "trained on all of") in finding(run).message


def test_its_intervals_allow_for_no_refit(earlier):
    X, y = LATER
    plan = ho.kfold(3, repeats=2)
    run = ho.evaluate({"old": earlier.model}, X, y, plan=plan, metric="accuracy", checks=False)
    own, expected = run.estimate(), ho.score(y, predictions=earlier.model.predict(X)).estimate()
    assert (own.value, own.low, own.high) == pytest.approx(
        (expected.value, expected.low, expected.high)
    )
    assert "Folds trained" not in str(run)
    assert "widened" not in run.methods


def test_a_folder_is_a_model_and_remembers_its_rows(earlier, tmp_path):
    earlier.save(tmp_path / "march")
    X = pd.concat([PAST[0][:100], NOW[0]], ignore_index=True)
    run = ho.evaluate([tmp_path / "march", WEAK], X, [*PAST[1][:100], *NOW[1]], **FOLDS)
    assert finding(run).evidence == {"model": "march", "seen": pytest.approx(1 / 3)}
    assert finding(run).severity == "error"
    assert run.delivered.model == "DecisionTreeClassifier"


@pytest.mark.parametrize("levels", [2, 5, 12, 40])
def test_rows_that_are_equal_by_chance_are_not_taken_as_seen(levels):
    old, new = np.random.default_rng(levels).integers(levels, size=(2, 3000, 3))
    sketch = RowSketch.of(old)
    assert not sketch.proportion_seen(new)
    assert sketch.proportion_seen(old[::-1].astype(float)) == 1


def test_other_classes_or_columns_or_a_grid(earlier):
    (X, y), old = NOW, earlier.model
    three = np.where(X.a > 1, "maybe", y)
    run = ho.evaluate({"old": old}, X, three, **FOLDS)
    assert list(predicted(run).prediction) == list(old.predict(X))
    assert not predicted(run).p_maybe.any()
    with pytest.raises(ho.InputError, match="trained on the classes 'no', 'yes'"):
        ho.evaluate(old, X, y == "yes")
    with pytest.raises(ho.InputError, match="lacks the column 'a'"):
        ho.evaluate(old, X.drop(columns="a"), y)
    with pytest.raises(ho.InputError, match="cannot be tuned"):
        ho.evaluate(ho.Tuned(old, {"var_smoothing": [1, 2]}), X, y)
    with pytest.raises(ho.InputError, match="is not fitted"):
        ho.evaluate(FrozenEstimator(GaussianNB()), X, y)


def test_a_fitted_model_that_is_refitted_gets_a_note():
    fitted = make_pipeline(StandardScaler(), GaussianNB()).fit(*PAST)
    run = ho.evaluate({"fitted": fitted, "fresh": GaussianNB()}, *NOW, **FOLDS)
    assert finding(run, "refitted-model").evidence == {"model": "fitted"}
    assert "FrozenEstimator" in str(run)


BAYES, SCALER = GaussianNB().fit(*PAST), FrozenEstimator(StandardScaler().fit(PAST[0]))
PIPELINE = make_pipeline(StandardScaler(), GaussianNB())


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(make_pipeline(SCALER), GaussianNB()),
        VotingClassifier([("a", FrozenEstimator(BAYES)), ("b", GaussianNB())], voting="soft"),
        CalibratedClassifierCV(FrozenEstimator(BAYES), cv=2),
        StackingClassifier([("a", BAYES)], cv="prefit"),
        ho.Tuned(PIPELINE, {"standardscaler": ["passthrough", SCALER]}),
        GridSearchCV(PIPELINE, {"standardscaler": [SCALER]}, cv=2),
        lambda X, y: BAYES,
    ],
)
@pytest.mark.filterwarnings("ignore:.*failed and has no estimates")
def test_a_frozen_part_is_a_finding_wherever_it_sits(model):
    with pytest.warns(ho.HeldoutWarning, match="fitted beforehand"):
        run = ho.evaluate({"m": model}, *NOW, plan=ho.holdout(0.3), checks=False)
    assert finding(run, "frozen-part").severity == "warning"


def by_a_helper(X):
    return BAYES.predict_proba(X)


def test_a_fitted_model_is_found_behind_any_function_or_argument(earlier):
    members, delivered = {"a": BAYES}, earlier.model
    for train in (
        lambda X, y, base=BAYES: base,
        lambda X, y: lambda new: BAYES.predict_proba(new),
        lambda X, y: by_a_helper,
        lambda X, y: members["a"],
        lambda X, y: delivered,
        functools.partial(lambda base, X, y: base, BAYES),
    ):
        assert prefitted_parts(TrainingFunction(train))
    for step in (BAYES.predict_proba, by_a_helper):
        assert prefitted_parts(make_pipeline(FunctionTransformer(step), GaussianNB()))
    assert prefitted_parts(TrainingFunction(lambda X, y, base: base), [{"base": BAYES}])
    assert prefitted_parts(GaussianNB(), fit_params={"init_model": BAYES})
    log = FunctionTransformer(np.log1p)
    assert not prefitted_parts(TrainingFunction(lambda X, y: (log, PIPELINE, X.BAYES, rows)))


def test_a_fitted_step_or_member_that_is_refitted_gets_a_note():
    models = {
        "vote": VotingClassifier([("a", BAYES), ("b", WEAK)], voting="soft"),
        "stateless": make_pipeline(FunctionTransformer(), GaussianNB()),
    }
    run = ho.evaluate(models, *NOW, plan=ho.holdout(0.3), select=False, checks=False)
    assert finding(run, "refitted-model").evidence == {"model": "vote", "parts": ["GaussianNB"]}


def test_a_frozen_booster_gets_its_columns_by_name():
    lightgbm = pytest.importorskip("lightgbm")
    past, later = (X.add_suffix(" (m)") for X in (PAST[0], LATER[0]))
    booster = lightgbm.LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1).fit(past, PAST[1])
    old = {"old": FrozenEstimator(booster)}
    run = ho.evaluate(old, later.iloc[:, ::-1], LATER[1], **FOLDS)
    assert list(predicted(run).prediction) == list(booster.predict(later))
    with pytest.raises(ho.InputError, match="which the data lacks"):
        ho.evaluate(old, later.rename(columns={"a (m)": "z"}), LATER[1], **FOLDS)


def test_too_small_a_sample_of_the_test_rows_does_not_rule_out_an_overlap():
    X = np.random.default_rng(0).normal(size=(55_000, 2))
    sketch = RowSketch.of(X[:50_000])
    assert sketch.proportion_seen(X[-1_000:]) is None
    assert sketch.proportion_seen(X[-5_000:]) == 0


def test_curves_and_lesions_do_not_say_that_a_trained_model_was_retrained():
    old = {"old": FrozenEstimator(BAYES)}
    curve = " ".join(str(ho.learning_curve(old, *NOW, at=[0.5, 1.0], **FOLDS)).split())
    assert "old is not refitted" in curve
    assert "more rows" not in curve
    lesion = ho.lesion(old, *NOW, parts=["a"], **FOLDS)
    assert "nothing is retrained" in str(lesion)
    assert "retrained" not in lesion.methods


def test_a_frozen_winner_keeps_its_own_columns_when_exported():
    X, y = LATER
    run = ho.evaluate({"old": FrozenEstimator(BAYES)}, X.assign(more=1), y, **FOLDS)
    assert "provided that it has not seen the test rows" in " ".join(str(run).split())
    assert np.allclose(run.model.to_sklearn().predict_proba(X), BAYES.predict_proba(X))

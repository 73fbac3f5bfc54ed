"""The methods paragraph and the screen, against what the fits really saw."""

import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout as ho
from tests.support.data import loans, numbers, two_classes
from tests.support.reported import KINDS, result_of

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
PLAN, ROWS = ho.kfold(3), 60
STORED = Path(__file__).parents[1] / "stored" / "format-1"
GROUPS = np.repeat(np.arange(6), [25, 15, 8, 6, 4, 2])
FITS = []


class Witness(ClassifierMixin, BaseEstimator):
    """Notes the ids, in the first column, that each fit trained on and then predicted."""

    def fit(self, X, y):
        self.classes_, self.trained_ = np.unique(y), X[:, 0].astype(int)
        return self

    def predict(self, X):
        FITS.append((self.trained_, X[:, 0].astype(int)))
        return (X[:, 1] > 0.5).astype(int)


def screen(run):
    return " ".join(str(run).split())


def bootstrap(count=5):
    draws = np.random.default_rng(0).integers(ROWS, size=(count, ROWS))
    return [(draw, np.setdiff1d(np.arange(ROWS), draw)) for draw in draws]


PLANS = {
    "default": (None, {}, "3 repeats of stratified 10-fold"),
    "repeats": (ho.kfold(4, repeats=2), {}, "2 repeats of stratified 4-fold"),
    "holdout": (ho.holdout(0.25), {}, "a holdout of 25% of the rows"),
    "leave one out": (ho.leave_one_out(), {}, "leave-one-out"),
    "forward": (ho.forward(3, gap=2), {}, "3 forward splits in time, with a gap of 2 rows"),
    "kfold in time": (ho.kfold(3, repeats=2), {"time": np.arange(ROWS)}, "using 3 forward splits"),
    "groups": (PLAN, {"groups": GROUPS}, "groups kept whole"),
    "one group out": (ho.leave_one_out(), {"groups": GROUPS}, "leave-one-group-out"),
    "repeated splitter": (RepeatedKFold(n_splits=3, n_repeats=2), {}, "6 splits of RepeatedKFold"),
    "shuffle split": (ShuffleSplit(4, train_size=0.5, test_size=0.2), {}, "ShuffleSplit"),
    "time splitter": (TimeSeriesSplit(3, max_train_size=20), {}, "TimeSeriesSplit"),
    "group splitter": (GroupKFold(3), {"groups": GROUPS}, "GroupKFold"),
    "bootstrap": (bootstrap(), {}, "a list of 5 splits"),
}


def witnessed(plan, **roles):
    """A run, and each outer fit's training and test rows as the estimator saw them."""
    X, y = two_classes(ROWS)
    FITS.clear()
    data = ho.Data(np.column_stack([np.arange(ROWS), X[:, 0]]), y, **roles)
    run = ho.evaluate(Witness(), data, plan=plan, checks=False, n_jobs=1)
    tested = run.predictions.query("model == 'Witness'").groupby(["repeat", "fold"]).row
    tests = {frozenset(rows) for _, rows in tested}
    fits = [(train, test) for train, test in FITS if frozenset(test) in tests]
    assert len(fits) == run.plan["splits"]
    return run, fits, y


@pytest.mark.parametrize("name", PLANS)
def test_what_was_trained_on_and_tested(name):
    plan, roles, words = PLANS[name]
    run, fits, y = witnessed(plan, **roles)
    share = np.mean([len(set(train)) for train, _ in fits]) / ROWS
    times = np.bincount(np.concatenate([test for _, test in fits]), minlength=ROWS)
    assert words in run.methods
    assert f"{y.sum()} events" in run.methods
    assert run.plan["training_share"] == pytest.approx(share)
    trained = "all rows but one" if name == "leave one out" else f"{share:.0%} of the rows"
    for text in (run.methods, screen(run)):
        assert f"trained on {trained}" in text
        assert ("drawn more than once" in text) == (name == "bootstrap")
        assert "optimistic" not in text
    least, most = times[times > 0].min(), times.max()
    often = {1: "once", 2: "twice"}.get(most, f"{most} times")
    often = often if least == most else f"{least} to {most} times"
    if times.all():
        assert f"Every row was tested {often}." in run.methods
    else:
        counts = f"{np.sum(times > 0)} ({y[times > 0].sum()} events)"
        assert f"{counts} were tested {often}, and {np.sum(times == 0)} never" in run.methods
    assert ("tested repeatedly" in run.methods) == (most > 1)
    assert ("order of the rows" in run.methods) == (name in ("forward", "time splitter"))


@pytest.mark.parametrize("roles", [{"groups": GROUPS}, {"time": GROUPS[::-1]}])
def test_a_holdout_of_whole_units_gives_its_real_size(roles):
    run, [(_, test)], _ = witnessed(ho.holdout(0.3), **roles)
    assert len(test) != 18
    for text in (run.methods, run.plan["description"]):
        assert f"{100 * len(test) / ROWS:.3g}% of the rows" in text


@pytest.mark.parametrize(
    ("plan", "roles", "said"),
    [
        ([(np.arange(40), np.arange(30, 60))], {}, "tested rows that were also training rows"),
        (KFold(3), {"groups": np.arange(ROWS) % 7}, "3 had a group on both sides"),
        (KFold(3), {"time": np.arange(ROWS)}, "2 trained on rows later than test rows"),
    ],
)
def test_splits_that_leak_are_not_called_pessimistic(plan, roles, said):
    run, _, _ = witnessed(plan, **roles)
    assert said in run.methods
    assert "pessimistic" not in screen(run)


def test_a_group_of_one_class_is_said_to_be_left_out_of_the_auc():
    X, y = two_classes(ROWS)
    data = ho.Data(X, np.where(GROUPS >= 4, 0, y), groups=GROUPS)
    one_class = pd.Series(data.y).groupby(GROUPS).transform("nunique") == 1
    count, options = len(set(GROUPS[one_class])), {"plan": ho.leave_one_out(), "checks": False}
    said = rf"no value in {count} of the 6 folds .*left out with {one_class.sum()} predictions"
    assert re.search(said, ho.evaluate(LogisticRegression(), data, **options).methods)
    lesions = ho.lesion(LogisticRegression(), data, parts=[0], **options)
    assert re.search(said, lesions.methods)
    assert f"{count} of 6 folds have no value" in screen(lesions)
    pooled = ho.evaluate(LogisticRegression(), data, metric="brier", **options).methods
    assert "pooled over the held-out predictions" in pooled
    assert "left out" not in pooled


class Shifting(RidgeClassifier):
    """Each fit's margins have an origin of their own."""

    def decision_function(self, X):
        return super().decision_function(X) + 1e6 * abs(self.coef_.sum()) % 10


def test_scores_are_said_to_be_ranked_only_where_they_were():
    X, y = two_classes(300)
    for model, ranked in ((Shifting(), True), (RidgeClassifier(), False)):
        text = ho.evaluate(model, X, y, plan=PLAN, metric="average_precision").methods
        assert "pooled over the held-out predictions" in text
        assert ("ranks within their fold" in text) == ranked


def test_exclusions_missing_values_and_the_catalogues_preprocessing(tmp_path):
    table = loans().assign(ticket=1)
    table.loc[:8, "status"] = None
    table.to_csv(path := tmp_path / "loans.csv", index=False)
    data = ho.read_data(path, target="status", drop="ticket", positive="bad")
    text = ho.evaluate("linear,tree", data, plan=ho.kfold(2), checks=False, n_jobs=1).methods
    kept = table.dropna(subset="status")
    gaps = kept.isna()
    for fact in (
        f"3 features and {(kept.status == 'bad').sum()} events",
        "excluded 9 rows with no target",
        f"{gaps.sum().sum()} missing feature values, in {gaps.any(axis=1).sum()} rows",
        "'ticket' was not used",
        "linear was logistic regression",
        "C in {0.01, 0.1, 1, 10, 100}",
        "tree was a decision tree",
        "For tree, missing values went to the learner unfilled",
    ):
        assert fact in text
    assert re.search("for linear was [^.]*median imputation[^.]*one-hot", text)
    assert not re.search("for tree was [^.]*imputation", text)


def test_a_separate_test_set_has_its_own_counts():
    (X, y), (later, truth) = two_classes(80), two_classes(50, seed=1)
    test = (later, pd.Series(truth).mask(np.arange(50) < 3))
    run = ho.evaluate(LogisticRegression(), X, y, test=test)
    assert f"training data had 4 features and {y.sum()} events" in run.methods
    assert re.search(f"test set had 4 features and {truth[3:].sum()} events.*? 3 rows", run.methods)
    assert f"in {y.sum()} rows" in screen(run)
    assert "fold" not in screen(run).lower() + run.methods


def test_score_counts_exclusions_and_repeats():
    X, y = two_classes(ROWS)
    truth = pd.Series(y).mask(np.arange(ROWS) < 4)
    assert "excluded 4 rows" in ho.score(truth, X[:, 0]).methods
    assert "in 6 subgroups" in ho.score(y, X[:, 0], by=GROUPS).methods
    run = ho.evaluate(LogisticRegression(), X, y, plan=ho.kfold(3, repeats=2))
    text = ho.score(run.predictions).methods
    for fact in ("on 60 rows", "6 folds in 2 repeats", "tested twice", "within each repeat"):
        assert fact in text


PIPELINE = Pipeline([("fill", SimpleImputer()), ("pca", PCA(2)), ("model", Ridge(5))])
BY_COLUMN = ColumnTransformer([("some", StandardScaler(), [0, 1])])


@pytest.mark.parametrize(
    ("model", "said", "unsaid"),
    [
        (Ridge(5), "ridge regression (Ridge, alpha=5)", "Preprocessing"),
        (PIPELINE, "mean imputation, then principal component analysis (n_components=2)", "median"),
        (ho.Tuned(PIPELINE, {"model__alpha": [1, 2]}), "(Ridge, alpha in {1, 2})", "alpha=5"),
        (ho.Tuned(Ridge(), {"alpha": [1, -1]}), "candidates of Tuned failed", "Fitting failed"),
        (ho.Tuned(Ridge(), fit_params=lambda X, y: {}), "as a validation set", "candidates"),
        (ho.Tuned(PIPELINE, {"model__alpha": [7]}), "(Ridge, alpha=7)", "tuned"),
        (ho.Tuned(PIPELINE, {"model": [Lasso(), Ridge()]}), "was Lasso() or Ridge()", "alpha=5"),
        (ho.Tuned(PIPELINE, {"fill__strategy": ["mean", "median"]}), "'median'}", "mean imput"),
        (GridSearchCV(PIPELINE, {"model__alpha": [1, 2]}, cv=2), "its own GridSearchCV", "alpha=5"),
        (make_pipeline(BY_COLUMN, Ridge()), "removal of any other column", "imputation"),
    ],
)
def test_a_users_model_is_named_as_it_ran(model, said, unsaid):
    text = ho.evaluate(model, *numbers(30), plan=ho.kfold(2), checks=False).methods
    assert said in text
    assert unsaid not in text


def test_the_inner_plan_is_the_one_that_the_folds_could_fill():
    X, _ = two_classes(ROWS)
    model = ho.Tuned(LogisticRegression(), {"C": [1, 9]})
    text = ho.evaluate(model, X, np.arange(ROWS) < 3, plan=PLAN, checks=False).methods
    assert "within each training set, using stratified 2-fold cross-validation." in text


def test_a_model_without_scores_or_weights_is_not_said_to_use_them():
    X, y = two_classes(ROWS)
    data = ho.Data(X, y, weights=1 + np.arange(ROWS) % 3)
    run = ho.evaluate(Witness(), data, plan=PLAN, threshold="recall=0.9", n_jobs=1)
    assert "weighted, though not in fitting" in run.methods
    assert "threshold" not in run.methods + screen(run)


def test_a_failed_model_is_not_said_to_be_compared():
    models = {"sound": Ridge(), "broken": Ridge(-1)}
    text = ho.evaluate(models, *numbers(), plan=PLAN).methods
    assert "Fitting failed for broken" in text
    assert not re.search("choice among|each other|Holm", text)
    assert "interval" not in ho.evaluate(Ridge(-1), *numbers(), plan=PLAN).methods


@pytest.mark.parametrize("study", [ho.learning_curve, ho.lesion, ho.resources])
def test_other_studies_name_their_own_interval_method_and_exclusions(study):
    X, y = numbers(40)
    y[:2] = np.nan
    own = {"parts": [0]} if study is ho.lesion else {"at": [0.5, 1]}
    text = study(Ridge(), X, y, plan=PLAN, interval="corrected-t", level=0.9, **own).methods
    assert "The 90% confidence intervals used the corrected resampled t" in text
    assert "excluded 2 rows" in text
    assert "ridge regression" in text
    assert not re.search("default|tun(ed|ing)|widened", text)


def test_a_varied_hyperparameter_is_not_said_to_be_tuned_or_fixed():
    text = ho.learning_curve("linear", *numbers(40), over="alpha", at=[3, 4], plan=PLAN).methods
    assert "over alpha, at 3 and 4" in text
    assert not re.search("alpha=|alpha in|tuned", text)


def test_a_curve_over_noise_says_when_it_allowed_for_the_draw():
    def says_so(**options):
        curve = ho.learning_curve(Ridge(), *numbers(40), over="noise", at=[0, 1], **options)
        return "allowed for that random draw" in curve.methods

    assert says_so(plan=PLAN)
    assert not says_so(plan=ho.holdout())


@pytest.mark.parametrize("kind", KINDS)
def test_the_paragraph_survives_saving_and_pickling(kind, tmp_path, monkeypatch):
    result = result_of(kind)
    monkeypatch.setattr("heldout._results.base.page_of", lambda named: "")
    result.save(tmp_path / "first")
    ho.load(tmp_path / "first").save(tmp_path / "second")
    assert "The analysis used heldout" in result.methods
    assert ho.load(tmp_path / "second").methods == result.methods
    assert pickle.loads(pickle.dumps(result)).methods == result.methods


@pytest.mark.parametrize(
    "folder", sorted(p.parent for p in STORED.glob("*/run.json")), ids=lambda p: p.name
)
def test_an_older_folder_claims_nothing_that_it_did_not_record(folder):
    text = ho.load(folder).methods
    assert text.startswith("We ")
    assert not re.search(r"default method|missing feature|\d features|excluded|None", text)


def test_an_older_folder_passes_on_its_notes(tmp_path):
    folder = shutil.copytree(STORED / "curve", tmp_path / "curve")
    manifest = json.loads((folder / "run.json").read_text())
    note = "Left out 9 rows with no target."
    (folder / "run.json").write_text(json.dumps(manifest | {"notes": [note]}))
    assert note in ho.load(folder).methods


@pytest.mark.parametrize(("metric", "how"), [("auc", "averaged"), ("f1", "pooled")])
def test_an_older_run_is_averaged_or_pooled_as_its_numbers_show(metric, how, tmp_path):
    ho.evaluate(LogisticRegression(), *two_classes(), plan=PLAN, metric=metric).save(
        tmp_path / "run"
    )
    manifest = json.loads((path := tmp_path / "run" / "run.json").read_text())
    del manifest["details"]["methods"]
    path.write_text(json.dumps(manifest))
    assert f", {how} over the" in ho.load(tmp_path / "run").methods

import contextlib
import dataclasses
import signal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import heldout as ho
from tests.support.data import figures, numbers, three_classes, two_classes
from tests.support.estimators import Shrunk, Spy

FOLDS = KFold(4, shuffle=True, random_state=0)


@pytest.mark.parametrize("weighted", [False, True])
def test_binary_metrics_agree_with_scikit_learn(weighted):
    X, y = two_classes()
    w = np.random.default_rng(0).exponential(size=len(y)) if weighted else np.ones(len(y))
    w /= w.mean()
    labels = np.where(y, "bad", "good")
    data = ho.Data(X, labels, positive="bad", weights=w if weighted else None)
    run = ho.evaluate(LogisticRegression(), data, plan=FOLDS)
    fitted = {"cv": FOLDS, "params": {"sample_weight": w}}
    p = cross_val_predict(LogisticRegression(), X, labels, method="predict_proba", **fitted)[:, 0]
    calls, by = p > 0.5, {"sample_weight": w}
    expected = {
        "accuracy": metrics.accuracy_score(y, calls, **by),
        "error": metrics.zero_one_loss(y, calls, **by),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, calls, **by),
        "precision": metrics.precision_score(y, calls, **by),
        "recall": metrics.recall_score(y, calls, **by),
        "specificity": metrics.recall_score(y, calls, pos_label=0, **by),
        "npv": metrics.precision_score(y, calls, pos_label=0, **by),
        "f1": metrics.f1_score(y, calls, **by),
        "mcc": metrics.matthews_corrcoef(y, calls, **by),
        "kappa": metrics.cohen_kappa_score(y, calls, **by),
        "log_loss": metrics.log_loss(y, p, **by),
        "brier": metrics.brier_score_loss(y, p, **by),
    }
    aucs = [metrics.roc_auc_score(y[t], p[t], sample_weight=w[t]) for _, t in FOLDS.split(X)]
    expected["auc"] = np.mean(aucs)
    expected["average_precision"] = metrics.average_precision_score(y, p, **by)
    found = run.models["LogisticRegression"].metrics
    assert {name: e.value for name, e in found.items()} == pytest.approx(expected)
    assert all(e.low < e.value < e.high for e in found.values())
    np.testing.assert_allclose(
        run.confusion().counts, metrics.confusion_matrix(1 - y, ~calls, **by)
    )


def test_multiclass_metrics_agree_with_scikit_learn():
    X, y = three_classes()
    run = ho.evaluate(GaussianNB(), X, y, plan=FOLDS)
    p = cross_val_predict(GaussianNB(), X, y, cv=FOLDS, method="predict_proba")
    calls = np.unique(y)[p.argmax(axis=1)]
    expected = {
        "accuracy": metrics.accuracy_score(y, calls),
        "precision": metrics.precision_score(y, calls, average="macro"),
        "recall": metrics.recall_score(y, calls, average="macro"),
        "f1": metrics.f1_score(y, calls, average="macro"),
        "f1_weighted": metrics.f1_score(y, calls, average="weighted"),
        "mcc": metrics.matthews_corrcoef(y, calls),
        "kappa": metrics.cohen_kappa_score(y, calls),
        "log_loss": metrics.log_loss(y, p),
        "brier": np.mean(np.sum((p - (y[:, None] == np.unique(y))) ** 2, axis=1)),
        "auc": cross_val_score(GaussianNB(), X, y, cv=FOLDS, scoring="roc_auc_ovr").mean(),
    }
    assert {name: run.estimate(name).value for name in expected} == pytest.approx(expected)
    assert list(run.predictions.columns[-4:]) == ["prediction", "p_a", "p_b", "p_c"]


def test_regression_metrics_and_the_baseline_agree_with_scikit_learn():
    X, y = numbers()
    run = ho.evaluate(Ridge(), X, y, plan=FOLDS)
    predicted = cross_val_predict(Ridge(), X, y, cv=FOLDS)
    expected = {
        "mse": metrics.mean_squared_error(y, predicted),
        "rmse": metrics.root_mean_squared_error(y, predicted),
        "mae": metrics.mean_absolute_error(y, predicted),
        "r2": metrics.r2_score(y, predicted),
    }
    assert {n: e.value for n, e in run.delivered.metrics.items()} == pytest.approx(expected)
    for metric, strategy in (("rmse", "mean"), ("mae", "median")):
        errors = y - cross_val_predict(DummyRegressor(strategy=strategy), X, y, cv=FOLDS)
        value = np.abs(errors).mean() if metric == "mae" else np.sqrt(np.mean(errors**2))
        assert run.estimate(metric, model="baseline").value == pytest.approx(value)


def test_margins_point_at_the_positive_class_and_give_no_log_loss():
    X, y = two_classes()
    run = ho.evaluate(LinearSVC(), ho.Data(X, np.where(y, "a", "b"), positive="a"), plan=FOLDS)
    expected = cross_val_score(LinearSVC(), X, y, cv=FOLDS, scoring="roc_auc").mean()
    assert run.estimate().value == pytest.approx(expected)
    log_loss = run.to_dict()["delivered"]["metrics"]["log_loss"]
    assert (log_loss["value"], log_loss["reason"]) == (None, "the model gives no probabilities")
    assert not hasattr(run.model, "predict_proba")


def test_a_stack_gives_probabilities_and_a_model_without_scores_is_judged_by_accuracy():
    X, y = two_classes()
    members = [("nb", GaussianNB())]
    assert ho.evaluate(StackingClassifier(members, cv=2), X, y, plan=FOLDS).metric == "auc"
    assert ho.evaluate(VotingClassifier(members), X, y, plan=FOLDS).metric == "accuracy"


def test_a_step_that_works_in_place_changes_no_figure_and_no_data():
    X, y = two_classes()
    X = X * 5 + 3
    before = X.copy()

    def run(copy):
        pipeline = make_pipeline(StandardScaler(copy=copy), LogisticRegression())
        tuned = ho.Tuned(pipeline, {"logisticregression__C": [0.1, 1]}, metric="accuracy")
        return ho.evaluate(tuned, X, y, plan=FOLDS, training_loss=True)

    in_place, copying = run(False), run(True)
    pd.testing.assert_frame_equal(in_place.predictions, copying.predictions)
    pd.testing.assert_frame_equal(in_place.tuning, copying.tuning)
    np.testing.assert_array_equal(X, before)


def test_ctrl_c_stops_the_run_even_if_the_learner_swallows_it():
    class Stubborn(Ridge):
        def fit(self, X, y):
            with contextlib.suppress(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
            return super().fit(X, y)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            ho.evaluate(Stubborn(), *numbers(), plan=FOLDS)
    finally:
        signal.signal(signal.SIGINT, usual)


def test_a_part_fitted_beforehand_is_pointed_out():
    X, y = two_classes()
    frozen = make_pipeline(FrozenEstimator(StandardScaler().fit(X)), GaussianNB())
    with pytest.warns(ho.HeldoutWarning, match="fitted beforehand"):
        ho.evaluate(frozen, X, y, plan=FOLDS)


def test_a_users_metric_that_takes_the_wrong_class_as_positive_is_pointed_out(recwarn):
    X, y = two_classes()
    data = ho.Data(X, np.where(y, "bad", "good"), positive="bad")

    def separation(truth, score, positive):
        return score[truth == positive].mean() - score[truth != positive].mean()

    right = ho.Metric("m", score=lambda t, s: separation(t, s, "bad"), needs="score")
    run = ho.evaluate(GaussianNB(), data, plan=FOLDS, metric=right)
    assert not [said for said in recwarn if said.category is ho.HeldoutWarning]
    assert run.models["GaussianNB"].metrics["auc"].value > 0.7
    turned = ho.Metric("m", score=lambda t, s: separation(t, s, max(t)), needs="score")
    with pytest.warns(ho.HeldoutWarning, match="rates wrong answers above right ones"):
        ho.evaluate(GaussianNB(), data, plan=FOLDS, metric=turned, checks=False)


def test_a_tuning_splitter_that_ignores_groups_is_pointed_out():
    X, y = numbers()
    data = ho.Data(X, y, groups=np.arange(80) % 8)
    with pytest.warns(ho.HeldoutWarning, match="puts a group on both sides"):
        ho.evaluate(ho.Tuned(Ridge(), {"alpha": [1, 2]}, plan=KFold(2)), data, plan=ho.kfold(2))


def test_a_class_missing_from_a_folds_training_rows_keeps_the_columns_right():
    X, y = three_classes()
    y[y == "a"], y[0] = "d", "a"
    run = ho.evaluate(LogisticRegression(), X, y, plan=FOLDS)
    own = run.predictions.query("model != 'baseline'").set_index("row")
    assert own.loc[0, "p_a"] == 0
    assert (own.filter(like="p_").idxmax(axis=1).str[2:] == own.prediction).all()


def test_the_learned_threshold_nears_the_theoretical_one_and_is_delivered():
    X, y = two_classes(4000)
    run = ho.evaluate(LogisticRegression(), X, y, plan=ho.kfold(3), costs=ho.Costs(fn=4, fp=1))
    assert run.metric == "cost"
    assert run.delivered.threshold == pytest.approx(0.2, abs=0.06)
    called = run.model.predict_proba(X)[:, 1] >= run.delivered.threshold
    np.testing.assert_array_equal(run.model.predict(X), called)
    own = run.predictions.query("model != 'baseline'").merge(run.fits, on=["model", "fold"])
    assert (own.prediction == (own.score >= own.threshold)).all()
    costs = 4 * (own.truth > own.prediction) + (own.truth < own.prediction)
    assert run.estimate().value == pytest.approx(costs.mean())
    assert run.estimate(model="baseline").value == pytest.approx(np.mean(y == 0))


def test_settings_model_and_threshold_share_one_set_of_inner_fits():
    X, y = two_classes()
    models = {"a": ho.Tuned(Spy(), {"level": [0, 1, 2]}), "b": Spy()}
    Spy.calls.clear()
    ho.evaluate(models, X, y, plan=FOLDS, costs=ho.Costs(fn=4, fp=1))
    inner = (3 + 1) * 6
    assert sum(kind == "fit" for kind, *_ in Spy.calls) == inner + 4 * 2 + 1


def test_a_cost_matrix_calls_the_class_of_least_expected_cost():
    X, y = three_classes()
    matrix = pd.DataFrame([[-1, 1, 1], [9, -2, 9], [1, 1, 0]], list("abc"), list("abc"))
    costs = ho.Costs.from_matrix(matrix.loc[list("cab"), list("bca")])
    run = ho.evaluate(GaussianNB(), X, y, plan=FOLDS, costs=costs)
    p = cross_val_predict(GaussianNB(), X, y, cv=FOLDS, method="predict_proba")
    calls = matrix.columns[(p @ matrix.to_numpy()).argmin(axis=1)]
    expected = np.mean([matrix.loc[t, c] for t, c in zip(y, calls, strict=True)])
    assert run.estimate().value == pytest.approx(expected)
    final = (run.model.predict_proba(X) @ matrix.to_numpy()).argmin(axis=1)
    assert run.model.predict(X).tolist() == matrix.columns[final].tolist()


def test_the_delivered_figure_follows_each_folds_choice():
    X, y = two_classes()
    models = {"nb": GaussianNB(), "lr": LogisticRegression()}
    run = ho.evaluate(models, X, y, plan=ho.kfold(6), metric="brier")
    chosen = run.predictions.merge(run.fits.query("chosen"), on=["model", "fold"])
    assert set(chosen.model) == set(models)
    assert run.estimate().value == pytest.approx(np.mean((chosen.score - chosen.truth) ** 2))


def test_without_selection_the_first_is_delivered():
    X, y = numbers()
    run = ho.evaluate({"poor": Ridge(1e6), "good": Ridge()}, X, y, plan=FOLDS, select=False)
    assert run.delivered.model == "poor"
    assert run.estimate() == run.estimate(model="poor")
    assert run.tuning.empty


def test_every_pair_is_compared_with_holms_correction():
    X, y = numbers()
    run = ho.evaluate({"a": Ridge(), "twin": Ridge(), "b": Ridge(300)}, X, y, plan=FOLDS)
    assert len(run.comparisons) == 6
    adjusted = ho.stats.holm([c.p_value for c in run.comparisons])
    assert [c.p_adjusted for c in run.comparisons] == pytest.approx(adjusted)
    assert (run.compare("a", "twin").difference, run.compare("a", "twin").p_value) == (0, 1)
    forth, back = run.compare("a", "b"), run.compare("b", "a")
    assert forth.high < 0
    assert (forth.difference, forth.low) == pytest.approx((-back.difference, -back.high))


def test_weights_reach_fitting_and_their_scale_does_not_matter():
    X, y = numbers()
    w = np.random.default_rng(0).integers(1, 5, len(y))
    pipeline = make_pipeline(Ridge(10))
    runs = [ho.evaluate(pipeline, ho.Data(X, y, weights=w * k), plan=FOLDS) for k in (1, 1024)]
    assert figures(runs[0]) == figures(runs[1])
    expected = Ridge(10).fit(X, y, sample_weight=w / w.mean()).predict(X)
    np.testing.assert_allclose(runs[0].model.predict(X), expected)


def test_a_model_without_sample_weight_is_fitted_with_a_warning():
    X, y = two_classes()
    with pytest.warns(ho.HeldoutWarning, match="takes no sample_weight"):
        run = ho.evaluate(KNeighborsClassifier(), ho.Data(X, y, weights=y + 1), plan=FOLDS)
    assert run.estimate().value > 0.6


def test_a_separate_test_set_judges_the_delivered_model():
    (X, y), (test_X, test_y) = two_classes(), two_classes(60, seed=1)
    tuned = ho.Tuned(LogisticRegression(), {"C": [0.01, 1]})
    run = ho.evaluate(tuned, X, y, test=ho.Data(test_X, test_y))
    p = LogisticRegression(**run.delivered.params).fit(X, y).predict_proba(test_X)[:, 1]
    np.testing.assert_allclose(run.model.predict_proba(test_X)[:, 1], p)
    assert run.estimate().value == pytest.approx(metrics.roc_auc_score(test_y, p))
    assert run.predictions.query("model == 'Tuned'").row.tolist() == list(range(60))
    accuracy = run.estimate("accuracy")
    assert accuracy.low == pytest.approx(ho.stats.wilson(accuracy.value * 60, 60).low)


def test_leave_one_out_headlines_the_brier_score_and_has_no_auc():
    run = ho.evaluate(GaussianNB(), *two_classes(20), plan=ho.leave_one_out())
    assert run.metric == "brier"
    assert run.estimate("auc").value is None
    assert "one class" in run.estimate("auc").reason


def test_users_own_metrics():
    X, y = numbers()
    pinball = ho.Metric("pinball", loss=lambda y, p: np.maximum(0.9 * (y - p), 0.1 * (p - y)))
    rank = ho.Metric("correlation", score=lambda y, p: np.corrcoef(y, p)[0, 1])
    run = ho.evaluate({"poor": Ridge(1e4), "good": Ridge()}, X, y, plan=FOLDS, metric=pinball)
    predicted = cross_val_predict(Ridge(), X, y, cv=FOLDS)
    assert run.delivered.model == "good"
    assert run.estimate().value == pytest.approx(metrics.mean_pinball_loss(y, predicted, alpha=0.9))
    estimate = run.estimate(rank)
    assert estimate.value == pytest.approx(np.corrcoef(y, predicted)[0, 1])
    assert estimate.low < estimate.value < estimate.high
    assert run.compare("good", "poor", rank).p_value < 0.05


def test_the_training_loss_comes_on_request_and_is_labelled():
    run = ho.evaluate(KNeighborsClassifier(1), *two_classes(), plan=FOLDS, training_loss=True)
    assert run.fits.query("model != 'baseline'").training_auc_optimistic.tolist() == [1] * 4


def test_a_model_that_fails_in_one_fold_has_no_figures_and_the_others_finish():
    X, y = numbers()
    models = {"frail": Shrunk(needs_row=X[5, 0]), "sound": Ridge(1000)}
    with pytest.warns(ho.HeldoutWarning, match="frail failed.*favourite row"):
        run = ho.evaluate(models, X, y, plan=FOLDS)
    assert run.estimate(model="frail").value is None
    assert "RuntimeError: my favourite row is gone" in run.to_dict()["models"]["frail"]["error"]
    assert run.delivered.model == "sound"
    assert run.estimate() == run.estimate(model="sound")
    assert set(run.predictions.model) == {"sound", "baseline"}


@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
def test_missing_predictions_fail_the_model_and_nothing_is_delivered(tmp_path):
    class Blank(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            return self

        def predict(self, X):
            return np.full(len(X), np.nan)

    ho.evaluate(Blank(), *numbers(), plan=FOLDS, out=tmp_path / "run")
    run = ho.load(tmp_path / "run")
    assert "No model is delivered" in str(run)
    with pytest.raises(ho.HeldoutError, match="missing or infinite"):
        run.model.predict([[1, 2, 3]])


def test_the_estimators_kind_decides_the_task():
    X, y = two_classes()
    assert ho.evaluate(LinearRegression(), ho.Data(X, y), plan=FOLDS).task == "regression"


@pytest.mark.filterwarnings("ignore:Left out")
def test_row_is_the_position_in_the_users_data():
    X, y = numbers()
    y[[0, 7]] = np.nan
    run = ho.evaluate(Ridge(), X, y, plan=FOLDS)
    np.testing.assert_array_equal(y[run.predictions.row], run.predictions.truth)
    assert run.rows == 78
    assert "Left out 2 rows" in str(run)


@pytest.mark.parametrize(
    "container", [pd.DataFrame, pl.DataFrame, sparse.coo_array, np.ndarray.tolist]
)
def test_every_container_gives_the_same_figure(container):
    X, y = two_classes()
    expected = ho.evaluate(LogisticRegression(), X, y, plan=FOLDS).estimate().value
    run = ho.evaluate(LogisticRegression(), container(X), y, plan=FOLDS)
    assert run.estimate().value == pytest.approx(expected)
    assert len(run.model.predict(container(X[:5]))) == 5


def test_a_frames_dtypes_reach_the_estimator():
    X = pd.DataFrame({"a": pd.Categorical(list("xyz") * 10), "b": pd.array(range(30), "Int16")})

    class Picky(RegressorMixin, BaseEstimator):
        def fit(self, rows, y):
            return self.predict(rows) is None or self

        def predict(self, rows):
            assert rows.dtypes.equals(X.dtypes)
            return np.zeros(len(rows))

    run = ho.evaluate(Picky(), X, np.arange(30) / 7, plan=FOLDS)
    assert run.model.predict(X).tolist() == [0] * 30


@pytest.mark.parametrize(
    "model", [make_pipeline(TfidfVectorizer(), LogisticRegression()), "linear"]
)
def test_a_list_of_texts(model, tmp_path):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    texts = [
        f"{['awful', 'great'][label]} film w{rng.integers(99)} w{i}" for i, label in enumerate(y)
    ]
    run = ho.evaluate(model, texts, y, plan=ho.kfold(3), out=tmp_path / "run")
    assert run.estimate().value == 1
    assert ho.load(tmp_path / "run").model.predict(["great fun", "awful"]).tolist() == [1, 0]


def test_results_are_frozen_and_have_the_jsons_keys_as_fields():
    run = ho.evaluate(Ridge(), *numbers(), plan=FOLDS)
    for result in (run, run.estimate(), run.delivered, run.models["Ridge"], run.comparisons[0]):
        assert all(hasattr(result, key) for key in result.to_dict())
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.metric = "mae"
    run.predictions.pop("truth")
    assert "truth" in run.predictions
    assert (
        min(run.models["Ridge"].resources[k] for k in ("fit_seconds", "predict_seconds", "size"))
        > 0
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": "forrest"}, "Did you mean 'forest'"),
        ({"models": {"baseline": Spy()}}, "reserved"),
        ({"models": {}}, "no model"),
        ({"models": LogisticRegression}, "is a class"),
        ({"models": {"a": Spy(), "b": Ridge()}}, "Evaluate them apart"),
        ({"models": SVC(), "metric": "log_loss"}, "needs probabilities"),
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"metric": "rmse"}, "does not apply"),
        ({"metric": "cost"}, "needs costs"),
        ({"metric": ho.Metric("m", loss=lambda y, p: 1.0)}, "one number per row"),
        ({"y": np.zeros(120)}, "one class only"),
        ({"y": np.arange(120) == 0}, "one row of the class"),
        ({"y": ["a", "b"] * 60, "costs": ho.Costs(fn=2, fp=1)}, "positive class named"),
        ({"threshold": "recall=90"}, "at most 1"),
        ({"threshold": 50}, "lies from 0 to 1"),
        ({"models": ho.Tuned(Spy(), fit_params={"sample_weight": np.ones(120)})}, "each row"),
        ({"models": "linear", "X": [None] + ["text"] * 119}, "no text at row 0"),
        ({"test": ho.Data(*two_classes(), positive=0)}, "Name the same one"),
        ({"level": 95}, "between 0 and 1"),
        ({"plan": ho.kfold(121)}, "too few for 121 folds"),
        ({"threshold": "youden", "tuning_plan": ho.kfold(115)}, "cannot be split for tuning"),
        ({"test": (np.zeros((2, 4)), [0, 2])}, "training rows lack"),
        ({"test": (np.zeros((2, 3)), [0, 1])}, "takes 4 columns"),
        ({"n_jobs": 0}, "number of jobs"),
    ],
)
def test_bad_input_is_refused_before_any_fitting(arguments, message):
    X, y = two_classes()
    Spy.calls.clear()
    with pytest.raises(ho.HeldoutError, match=message) as caught:
        ho.evaluate(**{"models": Spy(), "X": X, "y": y} | arguments)
    assert isinstance(caught.value, ValueError)
    assert not Spy.calls

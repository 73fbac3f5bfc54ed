"""A plain function `train(X, y, **params)` as a model."""

import functools
import random
import sys
import types

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeRegressor

import heldout as ho

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 3))
VALUES = X @ [1.0, -1.0, 0.5] + RNG.normal(size=90)
BINARY = np.where(VALUES > 0, "yes", "no")
THREE = np.array(["b", "c", "a"])[np.digitize(VALUES, [-0.7, 0.7])]
FOLDS = KFold(3)


def evaluate(model, y=BINARY, X=X, **options):
    return ho.evaluate({"m": model}, X, y, **{"plan": FOLDS, "checks": False} | options)


def held_out(run):
    return run.predictions.query("model == 'm'").sort_values("row")


def error_of(model, y=BINARY, **options):
    with pytest.warns(ho.HeldoutWarning, match="failed"):
        return evaluate(model, y, **options).models["m"].error


def bayes(X, y, var_smoothing=1e-9):
    return GaussianNB(var_smoothing=var_smoothing).fit(X, y)


def giving(change):
    def train(X, y):
        model = bayes(X, y)
        return lambda X: change(model.predict_proba(X))

    return train


class Tensor:
    """As PyTorch's, it refuses to be an array while it has a gradient."""

    def __init__(self, values, gradient=True):
        self.values, self.gradient = values, gradient

    def detach(self):
        return Tensor(self.values, gradient=False)

    def __array__(self, dtype=None, copy=None):
        if self.gradient:
            raise RuntimeError("requires grad")
        return self.values


class LabelsOnly:
    def __init__(self, X, y, **params):
        self.predict = bayes(X, y, **params).predict


@pytest.mark.parametrize(
    "train",
    [
        bayes,
        functools.partial(bayes, var_smoothing=1e-9),
        lambda: GaussianNB(),
        giving(np.ndarray.tolist),
        giving(Tensor),
        giving(lambda p: [Tensor(row) for row in p]),
        giving(lambda p: p[:, 1:]),
        giving(lambda p: pd.DataFrame({"yes": p[:, 1], "no": p[:, 0]})),
    ],
)
def test_every_form_gives_the_predictions_of_scikit_learn(train):
    run, expected = evaluate(train), functools.partial(cross_val_predict, GaussianNB(), cv=FOLDS)
    assert run.metric == "auc"
    assert np.allclose(held_out(run).score, expected(X, BINARY, method="predict_proba")[:, 1])
    assert list(held_out(run).prediction) == list(expected(X, BINARY))
    assert list(run.model.predict(X)) == list(bayes(X, BINARY).predict(X))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "change", [lambda p: p, lambda p: np.pad(p, [(0, 0), (4 - p.shape[1], 0)])]
)
def test_a_fold_that_lacks_a_class_keeps_the_columns_apart(change):
    y = THREE.copy()
    y[:3] = "A"
    expected = cross_val_predict(GaussianNB(), X, y, cv=FOLDS, method="predict_proba")
    assert np.allclose(held_out(evaluate(giving(change), y)).filter(like="p_"), expected)


@pytest.mark.parametrize(
    ("train", "y", "message"),
    [
        (giving(np.log), THREE, "apply a softmax"),
        (giving(lambda p: np.log(p[:, 1] / p[:, 0])), BINARY, "apply a sigmoid"),
        (giving(lambda p: p / 2), THREE, "sum to 0.5"),
        (giving(lambda p: p * np.nan), THREE, "missing value"),
        (giving(lambda p: p.argmax(axis=1)), BINARY, "gave labels"),
        (giving(lambda p: p[:, :2]), THREE, "gave 2 columns"),
        (lambda X, y: bayes(X, y).predict, BINARY, "gave labels"),
        (lambda X, y: None, BINARY, "returned nothing"),
        (lambda X, y: Ridge().fit(X, y), 1 + (VALUES > 0), "--task regression"),
        (lambda X, y: Ridge().fit(X, y).predict, 1 + (VALUES > 0), "--task regression"),
        (lambda X, y: bayes(X, y > 0), VALUES, "returned a classifier"),
    ],
)
def test_what_could_be_misread_fails_with_its_cause(train, y, message):
    assert message in error_of(train, y)


def test_one_column_is_refused_where_the_positive_class_is_the_first():
    data = ho.Data(X, BINARY, positive="no")
    assert "could be that of 'no'" in error_of(giving(lambda p: p[:, 0]), None, X=data)


@pytest.mark.parametrize(
    ("train", "task"),
    [
        (lambda X, y: Ridge().fit(X, y), "regression"),
        (lambda X, y: DecisionTreeRegressor().fit(X, y).predict, "regression"),
        (lambda X, y: lambda new: new @ np.linalg.lstsq(X, y, rcond=None)[0], "regression"),
        (bayes, "multiclass"),
        (giving(lambda p: p), "multiclass"),
        (lambda X, y: LabelsOnly(X, y), "multiclass"),
    ],
)
def test_its_model_decides_whether_a_few_whole_numbers_are_a_regression(train, task):
    run = evaluate(train, np.digitize(VALUES, [-0.7, 0.7]))
    assert (run.task, run.models["m"].error) == (task, None)


def test_a_task_or_a_metric_of_classification_is_not_overruled():
    def train(X, y):
        return Ridge().fit(X, y)

    data = ho.Data(X, VALUES.round(), task="classification")
    assert "returned a regressor" in error_of(train, None, X=data)
    assert "returned a regressor" in error_of(train, VALUES.round(), metric="accuracy")


def test_a_regression_on_whole_numbers_takes_one_column():
    data = ho.Data(X, VALUES.round(), task="regression")
    run = evaluate(lambda X, y: Ridge().fit(X, y[:, None]).predict, None, data)
    expected = cross_val_predict(Ridge(), X, VALUES.round(), cv=FOLDS)
    assert np.allclose(held_out(run).prediction, expected)


def test_the_default_metric_and_the_threshold_follow_what_the_model_gives():
    def labels(X, y):
        return LabelsOnly(X, y)

    assert evaluate(labels).metric == "accuracy"
    assert "without predict_proba" in error_of(labels, metric="auc")
    with pytest.warns(ho.HeldoutWarning, match="gives no scores"):
        assert evaluate(labels, threshold="youden").model.threshold is None
    own = evaluate(lambda X, y: RidgeClassifier().fit(X, y), threshold="youden")
    assert own.model.threshold == evaluate(RidgeClassifier(), threshold="youden").model.threshold


def test_weights_and_groups_stay_with_their_rows():
    scale = np.exp(X[:, 0]).mean()

    def train(X, y, sample_weight, groups):
        assert np.allclose(sample_weight, np.exp(X[:, 0]) / scale)
        assert np.array_equal(groups, X[:, 1].round())
        return bayes(X, y)

    data = ho.Data(X, BINARY, weights=np.exp(X[:, 0]), groups=X[:, 1].round())
    with pytest.warns(ho.HeldoutWarning, match="takes no sample_weight"):
        run = ho.evaluate({"m": train, "n": bayes}, data, plan=ho.holdout(0.3), checks=False)
    assert run.models["m"].error is None
    with pytest.raises(ho.InputError, match="takes groups, but the data has none"):
        evaluate(train)


def open_ended(X, y, **params):
    return LogisticRegression(**params).fit(X, y)


def test_tuned_passes_a_candidate_as_keywords():
    grid = {"C": [1e-4, 1.0]}
    tuned = ho.Tuned(open_ended, grid, plan=FOLDS, metric="log_loss").fit(X, BINARY)
    search = GridSearchCV(LogisticRegression(), grid, cv=FOLDS, scoring="neg_log_loss")
    assert tuned.best_params_ == search.fit(X, BINARY).best_params_
    assert np.allclose(tuned.predict_proba(X), search.predict_proba(X))
    labels = ho.Tuned(lambda X, y, **p: LabelsOnly(X, y, **p), {"var_smoothing": [1e6, 1e-9]})
    assert labels.fit(X, BINARY).best_params_ == {"var_smoothing": 1e-9}
    assert "training function open_ended (C in {0.0001, 1})" in evaluate(tuned).methods


def test_a_mistyped_keyword_is_pointed_out():
    with pytest.raises(ho.InputError, match="Did you mean 'var_smoothing'"):
        evaluate(ho.Tuned(bayes, {"var_smothing": [1, 2]}))
    with pytest.warns(ho.HeldoutWarning, match="Did you mean 'rate'"):
        ho.Tuned(lambda X, y, **p: bayes(X, y, p.get("rate", 1)), {"rates": [1]}).fit(X, BINARY)
    with pytest.raises(ho.InputError, match="takes X and y first"):
        evaluate(lambda X: X)


def test_curves_and_lesions_vary_its_keywords_and_keep_the_rest_of_its_grid():
    def results(model):
        tuned = {"m": ho.Tuned(model, {"fit_intercept": [False]})}
        options = {"plan": FOLDS, "metric": "log_loss", "checks": False}
        curve = ho.learning_curve(tuned, X, BINARY, over="C", at=[0.01, 1.0], **options)
        lesion = ho.lesion(tuned, X, BINARY, parts=[{"C": 0.01}], **options)
        return [study.summary().select_dtypes("number").to_numpy() for study in (curve, lesion)]

    for own, expected in zip(results(open_ended), results(LogisticRegression()), strict=True):
        assert np.allclose(own, expected, equal_nan=True)


def test_no_fit_inherits_from_another_or_overwrites_it():
    class Trainer:
        fits = 0

        def __call__(self, X, y):
            assert not self.fits
            self.fits += 1
            return bayes(X, y)

    assert evaluate(Trainer()).models["m"].error is None
    shared = GaussianNB()
    run = evaluate(lambda X, y: shared.fit(X, y), metric="auc")
    shared.fit(-X, BINARY)
    assert list(run.model.predict(X)) == list(bayes(X, BINARY).predict(X))


def test_the_global_generators_are_seeded_and_put_back(monkeypatch):
    own = random.Random(1)
    torch = types.SimpleNamespace(
        manual_seed=own.seed, get_rng_state=own.getstate, set_rng_state=own.setstate
    )
    monkeypatch.setitem(sys.modules, "torch", torch)

    def draws(seed):
        found = []

        def train(X, y):
            found.append((random.random(), np.random.rand(), own.random()))
            return Ridge().fit(X, y)

        random.random(), own.random()
        before = random.getstate(), own.getstate()
        evaluate(train, VALUES, random_state=seed)
        assert (random.getstate(), own.getstate()) == before
        return np.array(found)

    assert np.array_equal(draws(0), draws(0))
    assert not np.isin(draws(0), draws(1)).any()


def test_a_keyword_that_changes_nothing_is_a_finding():
    def train(X, y, **params):
        return bayes(X, y, params["smoothing"])

    tuned = ho.Tuned(train, {"smoothing": [0.01, 10], "lr": [1, 2]})
    run = evaluate(tuned, metric="log_loss", checks=True)
    unused = [f.evidence["parameter"] for f in run.findings if f.code == "unused-hyperparameter"]
    assert unused == ["lr"]


def of_codes(X, y):
    return bayes(X, np.unique(y, return_inverse=True)[1]).predict_proba


@pytest.mark.parametrize("train", [bayes, of_codes])
def test_what_it_returns_is_saved_and_exported(train, tmp_path):
    evaluate(train, THREE, out=tmp_path / "run")
    loaded, expected = ho.load(tmp_path / "run").model, bayes(X, THREE)
    for model in (loaded, loaded.to_sklearn()):
        assert list(model.predict(X)) == list(expected.predict(X))
        assert np.allclose(model.predict_proba(X), expected.predict_proba(X))


def test_a_returned_lambda_says_why_it_is_not_saved(tmp_path):
    with pytest.warns(ho.HeldoutWarning, match="returned a lambda or an inner function"):
        evaluate(giving(np.asarray), out=tmp_path / "run")


SOURCE = """
from sklearn.naive_bayes import GaussianNB

class Model:
    def __init__(self, bayes):
        self.bayes = bayes

    def predict(self, X):
        return self.bayes.predict(X)

def train(X, y):
    return Model(GaussianNB(var_smoothing={}).fit(X, y))

def broken(X, y):
    raise ValueError("a failure keeps the journal")
"""


def test_the_command_line_recalls_no_edited_function_and_takes_the_folder(cli, tmp_path):
    file, out = tmp_path / "own_training.py", tmp_path / "run"
    command = ("evaluate", "example:wine", "--folds", 2, "--no-checks", "--jobs", 1, "--models")
    values = []
    for smoothing in (100, 1e-9):
        file.write_text(SOURCE.format(smoothing))
        cli(*command, f"{file}:train,{file}:broken", "-o", out)
        values.append(ho.load(out).estimate().value)
    assert values[0] < 0.5 < 0.9 < values[1]
    assert "--trust" in cli(*command, out).err
    assert "trained on all of the test rows" in " ".join(
        cli(*command, out, "--trust", file).out.split()
    )

import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, StackingRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer, StandardScaler

import heldout as ho
from heldout._store import folder as storage
from tests.support.data import loans, numbers, three_classes
from tests.support.estimators import Shrunk

PLAN = ho.kfold(3)


def binary_run():
    X = loans()
    rows = np.arange(len(X))
    data = ho.Data(X, X.pop("status"), positive="bad", groups=rows // 2, weights=1 + rows % 3)
    costs = ho.Costs(fn=5, fp=1, tp=-1)
    return ho.evaluate(["linear", "tree"], data, plan=PLAN, costs=costs, prevalence=0.1), X


def multiclass_run():
    X, y = three_classes()
    plan = ShuffleSplit(3, train_size=0.5, test_size=0.3, random_state=0)
    return ho.evaluate(["knn", "svm", "naive_bayes"], X, y, plan=plan), X


def timed_run():
    X, y = numbers()
    data = ho.Data(X, y, time=pd.date_range("2024-01-01", periods=len(y)))
    metric = ho.Metric("cubed", loss=lambda y, p: np.abs(y - p) ** 3)
    return ho.evaluate(Ridge(), data, metric=metric, training_loss=True), X


def separate_test_run():
    X, y = numbers()
    return ho.evaluate("linear", X, y, test=numbers(30, seed=1)), X


@pytest.mark.parametrize("make", [binary_run, multiclass_run, timed_run, separate_test_run])
def test_a_run_comes_back_whole(make, tmp_path):
    run, X = make()
    run.save(tmp_path / "first")
    ho.load(tmp_path / "first").save(tmp_path / "second")
    loaded = ho.load(tmp_path / "second")
    assert loaded.to_dict() == run.to_dict()
    assert str(loaded) == str(run)
    for table in ("predictions", "fits", "tuning"):
        pd.testing.assert_frame_equal(getattr(loaded, table), getattr(run, table))
    other = "mae" if run.task == "regression" else "mcc"
    name = run.delivered.model
    assert loaded.compare(name, "baseline", other) == run.compare(name, "baseline", other)
    np.testing.assert_array_equal(loaded.model.predict(X), run.model.predict(X))
    with zipfile.ZipFile(tmp_path / "second" / "model.skops") as model:
        assert b"heldout" not in model.read("schema.json")


@pytest.mark.parametrize(
    ("name", "classes"),
    [("forest", None), ("knn", None), ("boosting", None), ("boosting", 2), ("boosting", 3)],
)
def test_catalogue_models_load_without_trust(name, classes, tmp_path):
    X, y = numbers(60)
    y = y if classes is None else pd.qcut(y, classes, labels=False)
    ho.evaluate(name, X, y, plan=ho.holdout(), tuning_plan=ho.holdout(), out=tmp_path / "run")
    assert np.corrcoef(ho.load(tmp_path / "run").model.predict(X), y)[0, 1] > 0.7


@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2),
        StackingRegressor([("ridge", Ridge())], cv=2),
        make_pipeline(SplineTransformer(), SelectKBest(f_regression), GaussianProcessRegressor()),
        HistGradientBoostingRegressor(max_iter=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learns_own_models_load_without_trust(model, tmp_path):
    X, y = numbers(40)
    X = pd.DataFrame(X).add_prefix("x").assign(level=pd.Categorical([1, 2] * 20))
    run = ho.evaluate(model, X, y, plan=ho.holdout(), out=tmp_path / "run")
    np.testing.assert_array_equal(ho.load(tmp_path / "run").model.predict(X), run.model.predict(X))


def test_narrow_float_labels_come_back(tmp_path):
    X, y = numbers()
    labels = np.where(y > 0, 0.7, 0.1).astype(np.float32)
    run = ho.evaluate(LogisticRegression(), X, labels, plan=PLAN, out=tmp_path)
    assert ho.load(tmp_path).classes == run.classes == ("0.1", "0.7")


def test_a_run_can_be_pickled():
    run, X = binary_run()
    twin = pickle.loads(pickle.dumps(run))
    assert twin.to_dict() == run.to_dict()
    np.testing.assert_array_equal(twin.model.predict(X), run.model.predict(X))


def test_a_tuned_pipeline_step_is_stored_as_its_winner(tmp_path):
    X, y = three_classes()
    model = make_pipeline(StandardScaler(), ho.Tuned(LogisticRegression(), {"C": [0.1, 1]}))
    run = ho.evaluate(model, X, y, plan=PLAN, out=tmp_path / "run")
    stored = ho.load(tmp_path / "run").model
    np.testing.assert_array_equal(stored.predict_proba(X), run.model.predict_proba(X))


def test_a_users_class_loads_only_once_trusted(tmp_path):
    X, y = numbers()
    run = ho.evaluate(Shrunk(), X, y, plan=PLAN, out=tmp_path / "run")
    untrusted = ho.load(tmp_path / "run")
    assert untrusted.estimate() == run.estimate()
    with pytest.raises(ho.HeldoutError, match="--trust tests.support.estimators.Shrunk"):
        untrusted.model.predict(X)
    for trust in (Shrunk, ["tests.support.estimators.Shrunk"]):
        model = ho.load(tmp_path / "run", trust=trust).model
        np.testing.assert_array_equal(model.predict(X), run.model.predict(X))


def test_a_model_that_cannot_be_stored_is_announced_and_the_results_are_kept(tmp_path):
    model = make_pipeline(FunctionTransformer(lambda X: X), Ridge())
    with pytest.warns(ho.HeldoutWarning) as said:
        run = ho.evaluate(model, *numbers(), plan=PLAN, out=tmp_path / "run")
    assert "cannot be saved, though its results can" in str(said[0].message)
    loaded = ho.load(tmp_path / "run")
    assert loaded.estimate() == run.estimate()
    with pytest.raises(ho.HeldoutError, match="holds no model"):
        loaded.model.predict([[1, 2, 3]])


@pytest.mark.parametrize("name", ["thesis.tex", "run.json"])
def test_a_folder_that_holds_something_else_is_never_written_to(name, tmp_path):
    (tmp_path / name).write_text("{}")
    with pytest.raises(ho.HeldoutError, match="holds something other"):
        ho.evaluate(Ridge(), *numbers(), out=tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def test_a_new_run_replaces_an_old_one_and_spares_other_files(tmp_path):
    ho.evaluate({"old": Ridge()}, *numbers(), plan=PLAN, out=tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    ho.evaluate({"new": Ridge()}, *numbers(), plan=PLAN, out=tmp_path)
    assert ho.load(tmp_path).delivered.model == "new"
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_full_disk_loses_neither_the_new_result_nor_the_old(tmp_path, monkeypatch):
    ho.evaluate({"old": Ridge()}, *numbers(), plan=PLAN, out=tmp_path)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(storage.os, "fsync", full)
    with pytest.warns(ho.HeldoutWarning, match="not saved.*No space left"):
        run = ho.evaluate({"new": Ridge()}, *numbers(), plan=PLAN, out=tmp_path)
    assert run.delivered.model == "new"
    assert ho.load(tmp_path).delivered.model == "old"


def newer(folder):
    manifest = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(manifest | {"format": 2}))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer, "has format 2.*Upgrade"),
        (lambda folder: (folder / "run.json").unlink(), "no finished result"),
        (lambda folder: (folder / "run.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "run.json").write_text('{"format": 1}'), "damaged"),
        (lambda folder: (folder / "fits.parquet").unlink(), "fits.parquet is missing"),
        (lambda folder: (folder / "rows.parquet").write_bytes(b"PAR1"), "rows.parquet is not"),
    ],
)
def test_a_spoiled_folder_gets_a_clear_error(spoil, message, tmp_path):
    ho.evaluate(Ridge(), *numbers(), plan=PLAN, out=tmp_path)
    spoil(tmp_path)
    with pytest.raises(ho.HeldoutError, match=message):
        ho.load(tmp_path)

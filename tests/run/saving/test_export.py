"""`to_sklearn` and `heldout export`."""

import pickle
import subprocess
import sys
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from heldout._data.classes import Classes
from heldout._run.delivered import DeliveredModel
from heldout._run.feature_schema import FeatureSchema
from heldout.metrics._decision import Decision

QUICK = {"plan": ho.holdout(0.3), "tuning_plan": ho.holdout(), "checks": False, "n_jobs": 1}
RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=90), "b": RNG.normal(size=90)})
SIGNAL = X["a"].to_numpy() + RNG.normal(size=90)
Y, THREE = np.where(SIGNAL > 0, "good", "bad"), np.digitize(SIGNAL, [-0.6, 0.6])
TABLE = X.assign(town=RNG.choice(["Ayr", "Ely"], 90), day=pd.date_range("2024-01-01", periods=90))
# In another order, with an extra column, a gap and an unseen town.
NEW = TABLE.iloc[:, ::-1].assign(id="x", town=["Rye", None, *TABLE["town"][2:]])


def exported(model):
    return pickle.loads(pickle.dumps(model.to_sklearn()))


def delivered(estimator, labels, positive=None, **decision):
    classes = Classes(np.unique(labels), positive)
    estimator.fit(X, classes.for_fitting[classes.codes(labels)])
    return DeliveredModel(estimator, classes, Decision(**decision), FeatureSchema.of(X), X)


class Narrow(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X).astype(np.float32)


@pytest.mark.filterwarnings("ignore:The exported model holds")
@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("labels", [Y, SIGNAL > 0, np.where(SIGNAL > 0, 10.5, 2.5)])
@pytest.mark.parametrize("learner", [DecisionTreeClassifier(max_depth=2), LinearSVC(), Narrow()])
def test_a_row_at_the_threshold_is_positive(learner, labels, positive):
    model = delivered(learner, labels, positive)
    if hasattr(model, "predict_proba"):
        scores = model.predict_proba(X)[:, positive].astype(float)
    else:
        scores = model.decision_function(X) * (2 * positive - 1)
    for threshold in (scores[0], np.nextafter(scores[0], 9), sys.float_info.max):
        model._decision = Decision(float(threshold))
        expected = model.classes_[np.where(scores >= threshold, positive, 1 - positive)]
        assert exported(model).predict(NEW).tolist() == expected.tolist()


@pytest.mark.parametrize("labels", [np.array(["x", "y", "z"]), np.array([0.5, 10.5, 2.5])])
def test_costs_decide_the_label_and_leave_the_probabilities(labels):
    costs = np.array([[0, 1, 1], [9, 0, 9], [1, 1, 0.0]])
    model = delivered(LogisticRegression(), labels[THREE], costs=costs)
    pipeline, probabilities = exported(model), model.predict_proba(X)
    cheapest = np.sort(labels)[np.argmin(probabilities @ costs, axis=1)]
    assert (cheapest != np.sort(labels)[probabilities.argmax(axis=1)]).any()
    assert pipeline.predict(NEW).tolist() == cheapest.tolist()
    assert pipeline.classes_.tolist() == sorted(labels)
    np.testing.assert_array_equal(pipeline.predict_proba(NEW), probabilities)
    assert is_classifier(pipeline)
    if labels.dtype.kind == "U":
        assert pipeline.score(X, labels[THREE]) == np.mean(cheapest == labels[THREE])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    data, folder = ho.Data(TABLE, Y, positive="bad"), tmp_path_factory.mktemp("run")
    return ho.evaluate("linear", data, costs=ho.Costs(fn=4, fp=1), out=folder, **QUICK), folder


def test_scikit_learns_tools_accept_it(run):
    model = run[0].model
    pipeline = exported(model)
    assert pipeline.predict(NEW).tolist() == model.predict(NEW).tolist()
    names = pipeline[:-1].get_feature_names_out().tolist()
    assert names == [
        "numbers__a",
        "numbers__b",
        "numbers__day",
        "levels__town_Ayr",
        "levels__town_Ely",
    ]
    auc = roc_auc_score(Y, model.predict_proba(TABLE)[:, 1])
    assert get_scorer("roc_auc")(pipeline, TABLE, Y) == auc
    found = permutation_importance(
        pipeline, TABLE, Y, scoring="roc_auc", n_repeats=1, random_state=0
    )
    assert found.importances_mean.argmax() == 0
    (curve,) = partial_dependence(pipeline, TABLE, ["a"], grid_resolution=3)["average"]
    assert (np.diff(curve) > 0).all()


SERVICE = """
import sys
sys.modules["heldout"] = None  # Importing it then fails.
import joblib, pandas
print(*joblib.load("model.joblib").predict(pandas.read_csv("new.csv")))
"""


def test_a_service_without_heldout_predicts_alike(run, cli, tmp_path):
    done = cli("export", run[1], "-o", tmp_path / "model.joblib")
    assert (done.code, done.err) == (0, "")
    NEW.to_csv(tmp_path / "new.csv")
    served = subprocess.check_output([sys.executable, "-c", SERVICE], cwd=tmp_path, text=True)
    assert served.split() == run[0].model.predict(NEW).tolist()


def test_export_replaces_only_an_earlier_export(run, cli, tmp_path):
    (tmp_path / "data.csv").write_text("a,b")
    X.to_pickle(tmp_path / "data.pkl")
    for target in (tmp_path / "data.csv", tmp_path / "data.pkl", run[1] / "model.skops", tmp_path):
        before = target.is_file() and target.read_bytes()
        assert cli("export", run[1], "-o", target).code == 2
        assert before == (target.is_file() and target.read_bytes())
    assert "-o model.joblib" in cli("export", run[1]).err
    joblib.dump(make_pipeline(Ridge()), earlier := tmp_path / "earlier.joblib")
    assert cli("export", run[1], "-o", earlier).code == 0
    assert is_classifier(joblib.load(earlier))


def test_mlflow_stores_and_serves_it(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mlflow, model = pytest.importorskip("mlflow"), run[0].model
    mlflow.sklearn.save_model(
        model.to_sklearn(), "model", serialization_format="cloudpickle", pip_requirements=[]
    )
    for load in (mlflow.sklearn.load_model, mlflow.pyfunc.load_model):
        assert load("model").predict(NEW).tolist() == model.predict(NEW).tolist()


def codes(frame):
    return frame["town"].cat.codes.to_frame()


def test_the_users_code_gets_its_categories_and_is_named():
    rows = TABLE.astype({"town": pd.CategoricalDtype(["Ely", "Ayr"])})
    own = make_pipeline(FunctionTransformer(codes), Ridge())
    model = ho.evaluate(own, rows, SIGNAL + (rows["town"] == "Ayr"), **QUICK).model
    with pytest.warns(ho.HeldoutWarning, match=f"codes'. Whatever loads it .* import '{__name__}'"):
        pipeline = model.to_sklearn()
    np.testing.assert_array_equal(pipeline.predict(TABLE), model.predict(rows))


def test_an_unseen_category_is_not_a_missing_one():
    rows = TABLE.assign(town=pd.Categorical([None] * 30 + ["Ayr"] * 60))
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["town"]))
    tuned = ho.Tuned(Ridge(), {"alpha": [1, 2]}, plan=ho.holdout())
    model = ho.evaluate(make_pipeline(encode, tuned), rows, SIGNAL, **QUICK).model
    with warnings.catch_warnings(action="error"):
        np.testing.assert_array_equal(exported(model).predict(NEW), model.predict(NEW))


def test_texts_may_come_as_a_frame_and_whole_numbers_name_columns():
    texts = np.where(SIGNAL > 0, "fine day", "poor day").tolist()
    pipeline = exported(ho.evaluate("naive_bayes", texts, Y, **QUICK).model)
    assert pipeline.predict(pd.DataFrame({"text": texts})).tolist() == Y.tolist()
    assert pipeline[:-1].get_feature_names_out().tolist() == ["day", "fine", "poor"]
    rows = X.set_axis([1, 0], axis="columns")
    model = ho.evaluate(Ridge(), rows, SIGNAL, **QUICK).model
    np.testing.assert_array_equal(exported(model).predict(rows[[0, 1]]), model.predict(rows))


class Fickle(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.answer_ = np.unique(y), 1
        return self

    def predict(self, X):
        return self.classes_[[getattr(self, "answer_", 0)] * len(X)]

    def __getstate__(self):
        return {"classes_": self.classes_}


def test_an_export_that_would_predict_differently_is_refused():
    with pytest.raises(ho.ModelError, match="other predictions for 90 of 90 rows"):
        delivered(Fickle(), Y, 1).to_sklearn()

"""Many kinds of estimator, and a comparison of `evaluate` with `cross_val_predict` on each."""

import itertools
import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn import clone, config_context, ensemble, get_config, multiclass
from sklearn import feature_selection as selection
from sklearn import linear_model as linear
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.metrics import get_scorer, pairwise_distances
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import heldout as ho

SIZE = 72
_rng = np.random.default_rng(0)
X = _rng.normal(size=(SIZE, 3))
SIGNAL = X[:, 0] - X[:, 1] / 2 + _rng.normal(size=SIZE)
GROUPS = np.array([f"g{row % 12}" for row in range(SIZE)])
WEIGHTS = _rng.exponential(size=SIZE) * np.where(SIGNAL > 0.3, 4, 1)
WEIGHTS /= WEIGHTS.mean()
LABELS = {
    "numbers": (SIGNAL > 0.3) * 1,
    "text": np.where(SIGNAL > 0.3, "bad", "good"),
    "boolean": SIGNAL > 0.3,
    "three": np.array(["low", "mid", "top"], dtype=object)[np.digitize(SIGNAL, [-0.5, 0.6])],
    "floats": np.where(SIGNAL > 0.3, 7.0, 2.0),
    "categorical": pd.Series(np.where(SIGNAL > 0.3, "yes", "no"), dtype="category"),
}
FEATURES = {
    "array": X,
    "frame": pd.DataFrame(X, columns=["a", "b", "c"]).assign(d=GROUPS[::-1]),
    "kernel": X @ X.T,
    "distances": pairwise_distances(X),
}


class Condition(NamedTuple):
    labels: str
    weights: bool
    groups: bool
    routing: bool


CONDITIONS = [Condition(*c) for c in itertools.product(LABELS, *[(True, False)] * 3)]


class Parts:
    """Builds parts plainly, or with the requests that scikit-learn needs to weight them."""

    def __init__(self, condition, *, requests):
        self.condition, self.requests = condition, requests

    def learner(self, model):
        if self.requests:
            model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        return model

    def logistic(self, **params):
        return self.learner(linear.LogisticRegression(solver="newton-cholesky", **params))

    def tree(self):
        return self.learner(DecisionTreeClassifier(max_depth=2, random_state=0))

    def ridge(self):
        return self.learner(linear.Ridge(10))

    def scaler(self):
        scaler = StandardScaler()
        # From scikit-learn 1.10 it requests the weights by default.
        automatic = self.condition.routing and get_config().get("enable_metadata_auto_requests")
        if get_config()["enable_metadata_routing"] and (self.requests or automatic):
            scaler.set_fit_request(sample_weight=False)
        return scaler

    def scaled(self, last=None, kind=Pipeline):
        return kind([("scale", self.scaler()), ("m", self.logistic() if last is None else last)])

    def scorer(self, name="accuracy"):
        return get_scorer(name).set_score_request(sample_weight=True) if self.requests else name

    def folds(self):
        return ms.GroupKFold(2) if self.condition.groups else ms.KFold(2)

    def search(self, model=None, grid=None, **params):
        grid = grid or {"C": [0.003, 3]}
        model = self.logistic() if model is None else model
        return ms.GridSearchCV(model, grid, cv=self.folds(), error_score="raise", **params)


class OwnPipeline(Pipeline):
    """Its `fit` changes the rows, so a shortcut around it would show."""

    def fit(self, X, y, **params):
        return super().fit(np.tanh(X), y, **params)


class OddNames(ClassifierMixin, BaseEstimator):
    """Its parameters have names that mean something else in scikit-learn."""

    def __init__(self, steps=3, kernel="precomputed", refit=1, estimator="a", prefit=True, cv=2):
        self.steps, self.kernel, self.refit = steps, kernel, refit
        self.estimator, self.prefit, self.cv = estimator, prefit, cv

    def fit(self, X, y, sample_weight=None, groups=None):
        assert groups is None, "these are groups of columns"
        self.tree_ = DecisionTreeClassifier(max_depth=self.steps, random_state=0)
        self.classes_ = self.tree_.fit(X, y, sample_weight=sample_weight).classes_
        return self

    def predict(self, X):
        return self.tree_.predict(X)


class Keywords(linear.LogisticRegression):
    def fit(self, X, y, **keywords):
        return super().fit(X, y, **keywords)


@dataclass(frozen=True)
class Case:
    build: object
    # How scikit-learn is given the weights: by routing, by this keyword without it, or not at all.
    weights: str | None = "routing"
    features: str = "array"
    regression: bool = False
    binary: bool = False
    # Whether it has folds of its own, which take the groups.
    folds: bool = False


def _sampled(p):
    pipeline = pytest.importorskip("imblearn.pipeline")
    sampler = pytest.importorskip("imblearn.over_sampling").SMOTE(k_neighbors=1, random_state=0)
    return pipeline.make_pipeline(p.scaler(), sampler, KNeighborsClassifier())


def _skrub(p):
    return make_pipeline(pytest.importorskip("skrub").TableVectorizer(), p.logistic())


def _members(p):
    return [("a", p.scaled()), ("b", p.tree()), ("c", "drop")]


def _selector(p):
    pytest.importorskip("sklearn", "1.9", reason="scikit-learn 1.6 routes nothing to this search")
    return selection.SelectFromModel(
        p.search(), importance_getter="best_estimator_.coef_", threshold="median"
    )


DIRECT = "sample_weight"
CASES = {
    "learner": Case(lambda p: p.logistic()),
    "unweighted learner": Case(lambda p: KNeighborsClassifier(), None),
    "odd names": Case(lambda p: OddNames(), DIRECT),
    "keywords": Case(lambda p: Keywords(), DIRECT),
    "pipeline": Case(lambda p: p.scaled()),
    "pipeline subclass": Case(lambda p: p.scaled(kind=OwnPipeline)),
    "nested pipelines": Case(
        lambda p: make_pipeline(make_pipeline(p.scaler()), "passthrough", p.scaled())
    ),
    "search in a pipeline": Case(lambda p: p.scaled(p.search()), folds=True),
    "sampler": Case(_sampled, None),
    "skrub": Case(_skrub, "logisticregression__sample_weight", "frame"),
    "voting": Case(lambda p: ensemble.VotingClassifier(_members(p), voting="soft")),
    "hard voting": Case(lambda p: ensemble.VotingClassifier(_members(p))),
    "voting regressor": Case(
        lambda p: ensemble.VotingRegressor([("a", p.scaled(p.ridge()))]), regression=True
    ),
    "stacking": Case(lambda p: ensemble.StackingClassifier(_members(p), p.logistic(), cv=2)),
    "stacking regressor": Case(
        lambda p: ensemble.StackingRegressor([("a", p.ridge())], linear.Ridge(), cv=2),
        DIRECT,
        regression=True,
    ),
    "bagging": Case(lambda p: ensemble.BaggingClassifier(p.tree(), 3, random_state=0), DIRECT),
    "adaboost": Case(lambda p: ensemble.AdaBoostClassifier(n_estimators=3, random_state=0), DIRECT),
    "calibration": Case(
        lambda p: p.learner(CalibratedClassifierCV(p.scaled(), cv=p.folds())), folds=True
    ),
    "one-vs-rest": Case(lambda p: multiclass.OneVsRestClassifier(p.scaled())),
    "one-vs-one": Case(lambda p: multiclass.OneVsOneClassifier(p.logistic())),
    "threshold tuning": Case(
        lambda p: ms.TunedThresholdClassifierCV(
            p.logistic(), scoring=p.scorer("balanced_accuracy"), cv=p.folds(), thresholds=5
        ),
        binary=True,
        folds=True,
    ),
    "fixed threshold": Case(
        lambda p: ms.FixedThresholdClassifier(p.scaled(), threshold=0.3), binary=True
    ),
    "rfe": Case(lambda p: selection.RFE(p.logistic(), n_features_to_select=2)),
    "transformed target": Case(
        lambda p: TransformedTargetRegressor(
            p.scaled(p.ridge()), func=np.arcsinh, inverse_func=np.sinh
        ),
        regression=True,
    ),
    "default transformed target": Case(
        lambda p: TransformedTargetRegressor(), DIRECT, regression=True
    ),
    "self-training": Case(lambda p: SelfTrainingClassifier(p.logistic())),
    "own folds": Case(
        lambda p: p.learner(linear.LassoCV(alphas=[0.01, 0.1, 0.3], cv=p.folds())),
        regression=True,
        folds=True,
    ),
    "search": Case(lambda p: p.search(), folds=True),
    "search around a pipeline": Case(
        lambda p: p.search(p.scaled(), {"m__C": [0.003, 3]}, scoring=p.scorer()), folds=True
    ),
    "search over steps": Case(
        lambda p: p.search(
            Pipeline([("m", p.tree())]),
            {"m": [p.tree(), p.logistic()]},
            scoring={"a": p.scorer(), "b": p.scorer("f1_macro")},
            refit="b",
        ),
        folds=True,
    ),
    "random search": Case(
        lambda p: ms.RandomizedSearchCV(
            p.ridge(), {"alpha": [1, 10, 30, 100]}, n_iter=3, cv=p.folds(), random_state=0
        ),
        regression=True,
        folds=True,
    ),
    "search in a vote": Case(
        lambda p: ensemble.VotingClassifier([("s", p.search())], voting="soft"), folds=True
    ),
    "search in calibration": Case(
        lambda p: p.learner(CalibratedClassifierCV(p.search(), cv=p.folds())), folds=True
    ),
    "search in a transformer": Case(
        lambda p: make_pipeline(
            ColumnTransformer([("s", _selector(p), [0, 1]), ("t", p.scaler(), [2])]), p.logistic()
        ),
        folds=True,
    ),
    "search in a union": Case(
        lambda p: make_pipeline(FeatureUnion([("s", _selector(p)), ("t", p.scaler())]), p.tree()),
        folds=True,
    ),
    "kernel": Case(lambda p: p.learner(SVC(kernel="precomputed")), features="kernel"),
    "search over a kernel": Case(
        lambda p: p.search(p.learner(SVC(kernel="precomputed"))), features="kernel", folds=True
    ),
    "distances": Case(
        lambda p: make_pipeline(KNeighborsClassifier(metric="precomputed")), None, "distances"
    ),
}


def applies(case, condition):
    if case.regression:
        return condition.labels == "numbers"
    return not (case.binary and condition.labels == "three")


def _from_scikit_learn(case, condition, y, splits):
    weighted, grouped = condition.weights and case.weights, condition.groups and case.folds
    routed = bool(grouped or (weighted and case.weights == "routing"))
    params = {"groups": GROUPS} if grouped else {}
    if weighted:
        params["sample_weight" if routed else case.weights] = WEIGHTS
    with config_context(enable_metadata_routing=routed):
        model = case.build(Parts(condition, requests=routed))
        method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
        features = FEATURES[case.features]
        return method, ms.cross_val_predict(
            model, features, y, cv=splits, params=params, method=method
        )


def assert_conforms(case, condition):
    """The predictions are scikit-learn's, and nothing of heldout's stays in the fitted model."""
    y = SIGNAL if case.regression else LABELS[condition.labels]
    splits = list(ms.GroupKFold(2).split(X, y, GROUPS))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        method, expected = _from_scikit_learn(case, condition, y, splits)
        with config_context(enable_metadata_routing=condition.routing):
            model = case.build(Parts(condition, requests=False))
            data = ho.Data(
                FEATURES[case.features],
                y,
                weights=WEIGHTS if condition.weights else None,
                groups=GROUPS if condition.groups else None,
            )
            before = repr(clone(model))
            run = ho.evaluate({"m": model}, data, plan=splits, checks=False, n_jobs=1)
    assert run.models["m"].error is None
    got = run.predictions.query("model == 'm'").sort_values("row")
    if case.regression:
        np.testing.assert_allclose(got.prediction, expected, atol=1e-9)
    elif method == "predict":
        assert got.prediction.tolist() == list(expected)
    elif data.task == "binary":
        positive = sorted(set(y)).index(data.positive)
        np.testing.assert_allclose(got.score, expected[:, positive], atol=1e-9)
    else:
        np.testing.assert_allclose(got.filter(like="p_"), expected, atol=1e-9)
    assert repr(model) == before
    return run

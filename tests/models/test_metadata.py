"""Weights, groups and time reach the parts of a model, or the run says that they do not."""

import warnings
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context, ensemble
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout as ho
from heldout._models.metadata.delivery import call_with_metadata
from heldout._models.metadata.rows import Metadata
from heldout._models.samplers import source_rows
from tests.support.conformance import GROUPS, LABELS, SIGNAL, SIZE, WEIGHTS, X

Y = LABELS["numbers"]
QUICK = {"plan": ho.kfold(2), "checks": False, "n_jobs": 1}
# The first column is the row's weight, and the second its group.
MARKED = np.column_stack([WEIGHTS, np.arange(SIZE) % 12, X])


class Witness(ClassifierMixin, BaseEstimator):
    fits: ClassVar[list] = []

    def __init__(self, a=0):
        self.a = a

    def fit(self, X, y, sample_weight=None, note=None):
        self.classes_, self.note_ = np.unique(y), note
        self.fits.append((np.array(X), sample_weight))
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[self.a])

    def predict_proba(self, X):
        return np.eye(2)[self.predict(X)]


@pytest.fixture
def fits():
    Witness.fits.clear()
    return Witness.fits


def fitted(model, X=X, arguments=None, **metadata):
    call_with_metadata(model, "fit", X, Y, Metadata(**metadata), arguments or {})
    return model


def evaluated(model, *, X=X, options=None, **roles):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        run = ho.evaluate({"m": model}, ho.Data(X, Y, **roles), **QUICK | (options or {}))
    assert run.models["m"].error is None
    return run, [str(w.message) for w in said if w.category is ho.HeldoutWarning]


def samplers():
    imblearn = pytest.importorskip("imblearn")
    return {
        "under": imblearn.under_sampling.RandomUnderSampler(random_state=0),
        "over": imblearn.over_sampling.RandomOverSampler(random_state=0),
        "function": imblearn.FunctionSampler(func=lambda X, y: (X[::-2], y[::-2])),
        "smote": imblearn.over_sampling.SMOTE(k_neighbors=2, random_state=0),
        "combined": imblearn.combine.SMOTEENN(random_state=0),
    }


@pytest.mark.parametrize("name", ["under", "over", "function", "smote", "combined"])
@pytest.mark.parametrize("searched", [False, True])
def test_weights_stay_with_their_rows_behind_a_sampler(name, searched, fits, tmp_path):
    sampler = samplers()[name]
    from imblearn.pipeline import make_pipeline

    for _ in range(2):  # The second fit could be served from the pipeline's cache.
        model = make_pipeline(sampler, Witness(), memory=str(tmp_path))
        model = GridSearchCV(model, {"witness__a": [0]}, cv=2) if searched else model
        fitted(model, MARKED, weights=WEIGHTS)
    assert len(fits) == (6 if searched else 2)
    for rows, weights in fits:
        original = np.isin(rows[:, 0], WEIGHTS)
        assert original.any()
        np.testing.assert_array_equal(weights[original], rows[original, 0])


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, sparse.csr_matrix])
def test_an_invented_row_stands_for_the_nearest_of_its_class_and_copies_take_turns(container):
    old, new = container([[0], [0], [10], [20], [12]]), container([[20.0], [0], [0], [13], [19]])
    found = source_rows(None, old, [0, 0, 0, 0, 1], new, [0, 0, 0, 0, 1])
    assert found.tolist() == [3, 0, 1, 2, 4]


def test_the_methods_say_what_a_sampler_did_to_the_weights():
    sampler = samplers()["smote"]
    from imblearn.pipeline import make_pipeline

    run, said = evaluated(make_pipeline(sampler, LogisticRegression()), weights=WEIGHTS)
    assert said == []
    assert "nearest row of its class" in run.methods


@pytest.mark.parametrize(
    "around",
    [
        lambda search: ensemble.StackingClassifier([("s", search)], cv=2),
        lambda search: ensemble.BaggingClassifier(search, 2),
        lambda search: GridSearchCV(
            Pipeline([("m", "passthrough")]), {"m": [search]}, cv=KFold(2), scoring="accuracy"
        ),
    ],
)
@pytest.mark.parametrize("own", [False, True])
def test_a_search_keeps_groups_whole_wherever_it_sits(around, own, fits):
    search = GridSearchCV(Witness(), {"a": [0, 1]}, cv=GroupKFold(2))
    search = ho.Tuned(Witness(), {"a": [0, 1]}, plan=ho.kfold(2)) if own else search
    model = around(search)
    # The oldest scikit-learn cannot bag with weights unless the members take them.
    weights = None if isinstance(model, ensemble.BaggingClassifier) else WEIGHTS
    fitted(model, MARKED, weights=weights, groups=GROUPS)
    groups = [frozenset(rows[:, 1]) for rows, _ in fits]
    # Two candidates on two folds, then the refit.
    assert len(groups) >= 10
    for start in range(0, len(groups), 5):
        first, second = set(groups[start : start + 4])
        assert not first & second


@pytest.mark.parametrize("scoring", [None, "accuracy", ["accuracy"], "function"])
def test_a_search_scores_with_the_weights(scoring):
    def function(model, X, y, sample_weight=None):
        assert isinstance(model, Pipeline)
        return accuracy_score(y, model.predict(X), sample_weight=sample_weight)

    scoring = function if scoring == "function" else scoring
    search = GridSearchCV(make_pipeline(Witness()), {"witness__a": [0, 1]}, scoring=scoring, cv=2)
    search.set_params(refit="accuracy" if isinstance(scoring, list) else True)
    assert Y.mean() < 0.5 < np.average(Y, weights=WEIGHTS)
    assert fitted(search, weights=WEIGHTS).best_params_ == {"witness__a": 1}
    assert (search.scoring, search.cv) == (scoring, 2)
    assert fitted(search).best_params_ == {"witness__a": 0}


def test_adaboost_which_refuses_routing_is_weighted_with_routing_on():
    vote = ensemble.VotingClassifier([("a", ensemble.AdaBoostClassifier(n_estimators=2))])
    search = GridSearchCV(vote, {"a__random_state": [0]}, cv=2, error_score="raise")
    with config_context(enable_metadata_routing=True):
        found = fitted(search, weights=WEIGHTS).best_estimator_.estimators_[0]
    expected = ensemble.AdaBoostClassifier(n_estimators=2, random_state=0).fit(X, Y, WEIGHTS)
    np.testing.assert_allclose(found.estimator_errors_, expected.estimator_errors_)


def test_requests_are_respected_and_left_as_they_were():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        learner = LogisticRegression().set_fit_request(sample_weight=False)
        model = make_pipeline(scaler, learner)
        before = str(model.get_metadata_routing())
        run, said = evaluated(model, weights=WEIGHTS)
        assert str(model.get_metadata_routing()) == before
        scorer = get_scorer("accuracy").set_score_request(sample_weight=False)
        search = GridSearchCV(Witness(), {"a": [0, 1]}, scoring=scorer, cv=2)
        assert fitted(search, weights=WEIGHTS).best_params_ == {"a": 0}
    expected = LogisticRegression().fit(scaler.fit_transform(X, sample_weight=WEIGHTS), Y)
    np.testing.assert_allclose(run.model.estimator[-1].coef_, expected.coef_)
    assert said == ["m asks for no sample_weight, so it is fitted without the weights."]
    assert "though not in fitting" in run.methods


def test_the_users_own_fit_arguments_arrive_beside_the_weights(fits):
    search = GridSearchCV(make_pipeline(Witness()), {}, cv=2)
    fitted(search, arguments={"witness__note": "plain"}, weights=WEIGHTS)
    assert search.best_estimator_[-1].note_ == "plain"
    with config_context(enable_metadata_routing=True):
        witness = Witness().set_fit_request(note="remark")
        for model in (witness, make_pipeline(StandardScaler(), witness)):
            search = GridSearchCV(model, {}, cv=2)
            best = fitted(search, arguments={"remark": "routed"}, weights=WEIGHTS).best_estimator_
            assert (best if model is witness else best[-1]).note_ == "routed"
    assert all(weights is not None for _, weights in fits)


def test_a_part_that_takes_no_weights_is_named_and_the_others_get_them(fits):
    vote = ensemble.VotingClassifier([("a", Witness()), ("b", KNeighborsClassifier())])
    run, said = evaluated(vote, X=MARKED, weights=WEIGHTS)
    assert all(np.allclose(weights, rows[:, 0]) for rows, weights in fits)
    assert said == [
        "In m, KNeighborsClassifier takes no sample_weight, so that part is fitted without the "
        "weights."
    ]
    assert "in fitting too, except for the KNeighborsClassifier in m." in run.methods


def test_a_model_that_fails_with_weights_is_fitted_without_them():
    class Refuses(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            if sample_weight is not None:
                raise NotImplementedError("no weights")
            return super().fit(X, y)

    run, said = evaluated(Refuses(), weights=WEIGHTS)
    np.testing.assert_allclose(run.model.estimator.coef_, LogisticRegression().fit(X, Y).coef_)
    assert len(said) == 1
    assert "no weights" in said[0]
    assert "m failed with the weights" in run.methods
    assert "in fitting too" not in run.methods


@pytest.mark.parametrize(
    ("cv", "roles", "ignored"),
    [
        (GroupKFold(2), {"groups": GROUPS}, None),
        (2, {"groups": GROUPS}, "groups"),
        (TimeSeriesSplit(2), {"time": np.arange(SIZE)}, None),
        (TimeSeriesSplit(2), {"time": -np.arange(SIZE)}, "time"),
        (2, {"time": np.arange(SIZE)}, "time"),
    ],
)
def test_the_warning_names_only_what_a_searchs_folds_ignore(cv, roles, ignored):
    _, said = evaluated(GridSearchCV(Witness(), {"a": [0]}, cv=cv), **roles)
    assert len(said) == bool(ignored)
    assert all(f" ignore the {ignored}." in text for text in said)


def test_shortcuts_give_a_search_among_the_steps_its_groups_and_weights():
    search = GridSearchCV(Ridge(), {"alpha": [1, 100]}, cv=GroupKFold(2))
    selector = SelectFromModel(search, importance_getter="best_estimator_.coef_")
    model = ho.Tuned(make_pipeline(selector, Ridge()), {"ridge__alpha": [0.1, 10, 50]}, plan=2)
    data = ho.Data(X, SIGNAL, groups=GROUPS, weights=WEIGHTS)
    quick, slow = (ho.evaluate(model, data, shortcuts=on, **QUICK) for on in (True, False))
    pd.testing.assert_frame_equal(quick.predictions, slow.predictions)

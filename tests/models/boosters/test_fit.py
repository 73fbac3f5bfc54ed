import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._engine.fitting import configure
from heldout._models.boosters.fit import fit_with_boosters
from heldout._models.metadata.rows import Metadata
from heldout._models.predicting import predict_outputs
from tests.support.boosters import LIBRARIES, QUIET, awkward_table, booster, numbers, quick

each_library = pytest.mark.parametrize("library", LIBRARIES)


def held_out_scores(run):
    return run.predictions.query("model == 'm'").sort_values("row")["score"]


def without_rows(model, X, y, kept):
    """A fit on some rows, and its probabilities for all the data's classes."""
    classes = Dataset(X, y).rows.classes
    model = fit_with_boosters(configure(model, {}, 0), X[kept], y[kept], Metadata(), {}, classes)
    return predict_outputs(model, X, classes)[0].score


@each_library
def test_what_the_library_takes_alone_is_left_alone(library):
    X, y = numbers()
    X = pd.DataFrame({"x": X[:, 0], "kind": pd.Categorical(np.where(X[:, 1] > 0, "u", "v"))})
    own = {"xgboost": {"enable_categorical": True}, "catboost": {"cat_features": ("kind",)}}
    model = booster(library, **QUIET[library], **own.get(library, {}))
    run = quick(model, X, y, plan=KFold(2))
    expected = cross_val_predict(model, X, y, cv=KFold(2), method="predict_proba")
    np.testing.assert_allclose(held_out_scores(run), expected[:, 1])
    assert type(run.model.estimator) is type(model)
    new = pd.DataFrame({"x": [0.1, 0.1], "kind": ["w", None]})
    unseen, missing = run.model.predict_proba(new)
    np.testing.assert_array_equal(unseen, missing)


@each_library
def test_an_awkward_table_runs_quietly_and_keeps_its_codes(library, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    X, y = awkward_table()
    run = quick(booster(library), X, y)
    assert run.estimate("auc").value > 0.95
    # Alone, a row has one level of each category, which must still get its own code.
    alone = [run.model.predict_proba(X.iloc[[i]])[0] for i in range(8)]
    np.testing.assert_array_equal(alone, run.model.predict_proba(X)[:8])
    assert run.model.predict(X.head(2).assign(shop=["Basel", "Chur"]))[1] == "yes"
    assert "which took any categories as native ones" in run.methods
    assert "enable_categorical" not in run.methods
    assert capfd.readouterr().out == ""
    assert list(tmp_path.iterdir()) == []


@each_library
def test_text_is_the_librarys_own_category(library):
    X, y = numbers()
    shop = np.array(list("abcd"))[2 * y + (X[:, 1] > 0)]
    X = pd.DataFrame({"x[0]": X[:, 2], "shop": shop})
    own = {"xgboost": {"enable_categorical": True}, "catboost": {"cat_features": [1]}}
    by_hand = X.rename(columns={"x[0]": "x"}).astype({"shop": "category"})
    expected = booster(library, **QUIET[library], **own.get(library, {})).fit(by_hand, y)
    found = ho.Tuned(booster(library)).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(found, expected.predict_proba(by_hand), atol=1e-6)


def test_free_text_is_read_by_its_words():
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    filler = rng.choice([f"word{letter}" for letter in "abcdefghij"], (120, 8))
    texts = [
        " ".join([*row, ["dull", "fine"][label]]) for row, label in zip(filler, y, strict=True)
    ]
    X = pd.DataFrame({"review": texts, "x": rng.normal(size=120)})
    with pytest.warns(ho.HeldoutWarning, match="'review' is read as free text"):
        run = quick(booster("lightgbm"), X, y)
    assert run.estimate("auc").value == 1
    assert list(run.model.estimator[0].get_feature_names_out()[:2]) == ["review", "x"]


@pytest.mark.parametrize("labels", [["a", "b", "c"], [1, 2, 3], [0.5, 1.5, 2.5], [-1, 1]])
def test_xgboost_takes_any_labels(labels):
    X, y = numbers(classes=len(labels))
    expected = booster("xgboost", n_jobs=1).fit(X, y)
    found = ho.Tuned(booster("xgboost")).fit(X, np.array(labels)[y])
    np.testing.assert_array_equal(found.predict_proba(X), expected.predict_proba(X))
    np.testing.assert_array_equal(found.predict(X), np.array(labels)[expected.predict(X)])


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_scale_pos_weight_speaks_of_the_positive_class(positive):
    X, y = numbers()
    labels, column = np.array(["bad", "good"])[y], ["bad", "good"].index(positive)
    model = booster("xgboost", scale_pos_weight=9, n_jobs=1)
    found = ho.Tuned(model).fit(ho.Data(X, labels, positive=positive)).best_estimator_
    expected = model.fit(X, labels == positive).predict_proba(X)[:, 1]
    for own in (found, found.to_sklearn()):
        assert list(own.classes_) == ["bad", "good"]
        np.testing.assert_allclose(own.predict_proba(X)[:, column], expected, atol=1e-6)
        np.testing.assert_array_equal(own.predict(X) == positive, expected > 0.5)


@pytest.mark.parametrize(
    ("library", "params", "for_two"),
    [
        ("lightgbm", {"class_weight": {"a": 1, "b": 2, "c": 5}}, {"class_weight": {0: 1, 1: 5}}),
        ("xgboost", {"objective": "multi:softprob", "num_class": 3}, {}),
        ("catboost", {"class_weights": [1, 2, 5]}, {"class_weights": [1, 5]}),
        ("catboost", {"class_weights": {"a": 1, "b": 2, "c": 5}}, {"class_weights": [1, 5]}),
    ],
)
def test_a_class_may_be_missing_from_the_training_rows(library, params, for_two):
    X, y = numbers(classes=3)
    labels, kept = np.array(list("abc"))[y], y != 1
    found = without_rows(booster(library, **params), X, labels, kept)
    expected = booster(library, **for_two, **QUIET[library]).fit(X[kept], y[kept] // 2)
    np.testing.assert_allclose(found[:, [0, 2]], expected.predict_proba(X), atol=1e-6)
    assert not found[:, 1].any()


@each_library
def test_training_rows_of_one_class_predict_it(library):
    X, y = numbers()
    assert without_rows(booster(library), X, y, y == 1).min() == 1


def test_boosters_are_converted_within_searches_and_ensembles():
    X, y = awkward_table()
    members = [(library, booster(library)) for library in LIBRARIES]
    search = GridSearchCV(VotingClassifier(members, voting="soft"), {"xgboost__gamma": [0]}, cv=2)
    calibrated = CalibratedClassifierCV(booster("xgboost"), cv=2)
    for model in (search, make_pipeline(FunctionTransformer(), calibrated)):
        found = ho.Tuned(model).fit(X, y).best_estimator_
        assert found.score(X, y) > 0.9
        assert b"_StandIn" not in pickle.dumps(found)


def test_cat_features_may_be_floats_and_have_gaps():
    _, y = numbers()
    shop = pd.DataFrame({"shop": np.array(["u", "v"])[y]}).mask(np.arange(120)[:, None] == 0)
    encoded = make_pipeline(OrdinalEncoder(), booster("catboost", cat_features=[0]))
    # The one gap is among the test rows of one fold, and the training rows of the other.
    assert quick(booster("catboost", cat_features=["shop"]), shop, y).estimate("auc").value > 0.95
    assert ho.Tuned(encoded).fit(shop, y).best_estimator_[-1][-1].get_cat_feature_indices() == [0]


def test_catboost_takes_a_sparse_array_and_so_does_its_export():
    X, y = numbers()
    X = sparse.csr_array(X)
    model = quick(booster("catboost"), X, y).model
    np.testing.assert_array_equal(model.to_sklearn().predict_proba(X), model.predict_proba(X))


def test_a_constraint_follows_its_renamed_column():
    X, y = numbers()
    X = pd.DataFrame({"a<b": X[:, 0]})
    model = ho.Tuned(booster("xgboost", monotone_constraints={"a<b": -1})).fit(X, y)
    assert np.diff(model.predict_proba(X.sort_values("a<b"))[:, 1]).max() <= 0


@pytest.mark.parametrize(
    ("library", "name", "own"),
    [
        ("lightgbm", "n_jobs", "num_threads"),
        ("xgboost", "n_jobs", "nthread"),
        ("catboost", "thread_count", "thread_count"),
    ],
)
def test_one_thread_unless_the_user_set_them(library, name, own):
    def params(model):
        return configure(make_pipeline(model), {}, 0)[-1].get_params()

    assert params(booster(library))[name] == 1
    given = params(booster(library, **{own: 2}))
    assert given[own] == 2
    assert given[name] != 1


def test_a_frozen_booster_is_not_touched():
    X, y = numbers()
    champion = booster("xgboost").fit(X, y)
    configure(make_pipeline(FrozenEstimator(champion)), {}, 0)
    assert champion.n_jobs is None


def test_a_subclass_with_its_own_fit_gets_the_rows_as_they_are():
    class Own(type(booster("lightgbm"))):
        def fit(self, X, y):
            return super().fit(X[["shop"]].eq("Chur"), y)

    X, y = awkward_table()
    assert type(ho.Tuned(Own(n_estimators=2)).fit(X, y).best_estimator_) is Own


@pytest.mark.parametrize("library", LIBRARIES)
def test_scale_pos_weight_on_the_other_class_is_pointed_out(library):
    X, y = numbers()
    vote = VotingClassifier([("b", booster(library, scale_pos_weight=9))], voting="soft")
    with pytest.warns(ho.HeldoutWarning, match="more weight to 'good'.*positive class 'bad'"):
        quick(vote, ho.Data(X, np.where(y, "bad", "good"), positive="bad"))


def test_a_search_may_set_a_synonym_of_a_default():
    quick(GridSearchCV(booster("catboost"), {"logging_level": ["Silent"]}, cv=2), *numbers())

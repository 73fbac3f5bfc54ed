import pickle

import numpy as np
import pytest
from sklearn import clone, config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import heldout as ho
from heldout._engine import early_stopping
from tests.support.boosters import LIBRARIES, QUIET, ROUNDS, awkward_table, booster, numbers, quick

each_library = pytest.mark.parametrize("library", LIBRARIES)
CEILING, PATIENCE = 80, 4


def noisy_line(size=150):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(size, 2))
    return X, X[:, 0] + rng.normal(size=size), np.resize([0.2, 1, 1.8], size)


def best_round(losses):
    best = 0
    for i, loss in enumerate(losses):
        best = i if loss < losses[best] else best
        if i - best == PATIENCE:
            break
    return best + 1


def staged(model, library, X, rounds):
    limit = {"lightgbm": "num_iteration", "xgboost": "iteration_range", "catboost": "ntree_end"}
    predict = getattr(model, "predict_proba", model.predict)
    return predict(X, **{limit[library]: (0, rounds) if library == "xgboost" else rounds})


@pytest.fixture
def sets(monkeypatch):
    """The training and validation sets that each booster was stopped on."""
    seen, best_rounds = [], early_stopping.best_rounds

    def watch(learner, train, validation, *more):
        seen.append((train, validation))
        return best_rounds(learner, train, validation, *more)

    monkeypatch.setattr(early_stopping, "best_rounds", watch)
    return seen


@each_library
def test_it_stops_on_the_newest_rows_and_refits_on_all(library):
    X, y, w = noisy_line()
    model = booster(library, "Regressor", CEILING, **QUIET[library])
    whole = clone(model).fit(X[:120], y[:120], sample_weight=w[:120])
    errors = [(staged(whole, library, X[120:], n) - y[120:]) ** 2 for n in range(1, 41)]
    rounds = best_round([np.average(own, weights=w[120:]) for own in errors])
    assert 1 < rounds < 35

    tuned = ho.Tuned(model, early_stopping=PATIENCE).fit(X, y, w, time=np.arange(150))
    assert tuned.best_params_ == {ROUNDS[library]: rounds}
    assert type(tuned.best_estimator_) is type(model)
    expected = clone(tuned.best_estimator_).fit(X, y, sample_weight=w)
    assert expected.get_params()[ROUNDS[library]] == rounds
    np.testing.assert_allclose(tuned.predict(X), expected.predict(X))


@each_library
def test_it_works_on_text_labels_and_an_awkward_table(library):
    X, y = awkward_table()
    noisy = np.where(np.arange(len(y)) % 6, y, y[::-1])
    own = {"early_stopping_rounds": 50}  # This must not break the refit, which has no set.
    tuned = ho.Tuned(booster(library, rounds=CEILING, **own), early_stopping=2).fit(X, noisy)
    assert 1 < tuned.best_params_[ROUNDS[library]] < CEILING
    assert tuned.score(X, y) > 0.85


def test_the_rounds_are_reported_and_stored(tmp_path):
    model = make_pipeline(StandardScaler(), booster("lightgbm", rounds=CEILING))
    tuned = ho.Tuned(model, {"lgbmclassifier__max_depth": [1, 2]}, early_stopping=PATIENCE)
    run, name = quick(tuned, *numbers()), "lgbmclassifier__n_estimators"
    rounds = run.model.estimator[-1].booster_.num_trees()
    assert run.delivered.params[name] == rounds < CEILING
    assert all(0 < params[name] < CEILING for params in run.fits.query("model == 'm'")["params"])
    assert f"n_estimators={rounds}" in str(run)
    assert "early stopping, after 4 rounds without improvement" in run.methods
    run.save(tmp_path / "run")
    loaded = ho.load(tmp_path / "run")
    assert (loaded.delivered.params, loaded.methods) == (run.delivered.params, run.methods)


def test_groups_stay_whole(sets):
    X, y, _ = noisy_line()
    groups = np.arange(150) % 15
    model = ho.Tuned(booster("lightgbm", "Regressor", CEILING), early_stopping=PATIENCE)
    model.fit(np.column_stack([X, groups]), y, groups=groups)
    ((train, validation),) = sets
    assert len(validation.y) == 30
    assert set(train.X[:, 2]).isdisjoint(validation.X[:, 2])


def sampling_pipeline():
    imblearn = pytest.importorskip("imblearn")
    steps = StandardScaler(), imblearn.under_sampling.RandomUnderSampler()
    X, y = numbers(200, classes=4)
    pipeline = imblearn.pipeline.make_pipeline(*steps, booster("xgboost", rounds=CEILING))
    return pipeline, X + 100, np.where(y == 3, "rare", "common")


def test_the_set_passes_through_the_steps_and_not_the_samplers(sets):
    pipeline, X, y = sampling_pipeline()
    ho.Tuned(pipeline, early_stopping=PATIENCE).fit(X, y, np.where(y == "rare", 2.0, 1.0))
    ((train, validation),) = sets
    assert (np.mean(train.y == "rare"), np.mean(validation.y == "rare")) == (0.5, 0.25)
    assert np.abs(validation.X).max() < 5
    for own in (train, validation):
        np.testing.assert_allclose(own.weights / own.weights.min(), 1 + (own.y == "rare"))


def test_a_users_own_set_passes_through_any_pipeline_and_gets_a_note():
    pipeline, X, y = sampling_pipeline()
    seen = []

    def stop(X, y):
        seen.append(X)
        return {"xgbclassifier__eval_set": [(X, y)]}

    tuned = ho.Tuned(pipeline.set_params(xgbclassifier__early_stopping_rounds=3), fit_params=stop)
    with pytest.warns(ho.HeldoutWarning, match="not train on the newest fifth.*early_stopping"):
        tuned.fit(X, y, time=np.arange(200))
    assert seen[0].shape == (40, 3)
    assert np.abs(seen[0]).max() < 5
    assert tuned.score(X, y) > 0.7
    assert "m did not train on a fifth of its rows" in str(quick(tuned, X, y))


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_the_set_is_weighted_as_the_classes_are(library):
    X, y = numbers(400, classes=10)
    y, model = (
        y == 9,
        booster(library, rounds=CEILING, scale_pos_weight=9, learning_rate=0.1, **QUIET[library]),
    )
    whole = clone(model).fit(X[:320], y[:320])
    stages = [staged(whole, library, X[320:], n) for n in range(1, 41)]
    weighted, plain = (
        best_round([log_loss(y[320:], own, sample_weight=1 + extra * y[320:]) for own in stages])
        for extra in (8, 0)
    )
    tuned = ho.Tuned(model, early_stopping=PATIENCE).fit(X, y, time=np.arange(400))
    assert tuned.best_params_["n_estimators"] == weighted != plain


def test_catboost_refits_at_the_learning_rate_that_it_stopped_at(sets):
    X, y, _ = noisy_line()
    model = booster("catboost", "Regressor", CEILING, learning_rate=None, **QUIET["catboost"])
    tuned = ho.Tuned(model, early_stopping=PATIENCE).fit(X, y)
    ((train, validation),) = sets
    stopped = clone(model).fit(train.X, train.y, eval_set=(validation.X, validation.y))
    assert tuned.best_estimator_.learning_rate_ == pytest.approx(stopped.learning_rate_)


def test_reaching_the_ceiling_gets_a_warning():
    X, y, _ = noisy_line()
    tuned = ho.Tuned(booster("xgboost", "Regressor", 5, learning_rate=0.01), early_stopping=2)
    with pytest.warns(ho.HeldoutWarning, match="ceiling of 5 rounds. Raise n_estimators"):
        assert tuned.fit(X, y).best_params_ == {"n_estimators": 5}


@pytest.mark.filterwarnings("ignore:`XGBRF")
def test_what_cannot_stop_early_is_refused_before_any_fit():
    never = FunctionTransformer(lambda X: pytest.fail("it was fitted"))
    usual = make_pipeline(never, booster("xgboost"))
    cases = [
        ({"estimator": LogisticRegression()}, "LogisticRegression is none"),
        ({"grid": {"xgbclassifier": [LogisticRegression()]}}, "LogisticRegression is none"),
        ({"estimator": booster("lightgbm", boosting_type="dart")}, "cannot stop early"),
        ({"estimator": booster("xgboost", "RFClassifier")}, "random forest"),
        ({"fit_params": lambda X, y: {}}, "a function as fit_params"),
        ({"fit_params": {"xgbclassifier__eval_set": []}}, "sets eval_set itself"),
        *(({"early_stopping": bad}, "early_stopping") for bad in (0, -1, 2.5, True, "20")),
    ]
    for changes, message in cases:
        with pytest.raises(ho.InputError, match=message):
            quick(ho.Tuned(**{"estimator": usual, "early_stopping": 5, **changes}), *numbers())


def test_a_tuned_that_was_pickled_without_the_parameter_works():
    old = ho.Tuned(LogisticRegression())
    del old.early_stopping
    assert clone(pickle.loads(pickle.dumps(old))).fit(*numbers()).best_params_ == {}


def rounds_of(model, weights=None, **options):
    X, y = numbers(300)
    tuned = ho.Tuned(model, early_stopping=PATIENCE, **options)
    return tuned.fit(X, y, weights).best_params_["n_estimators"]


def test_a_score_of_the_users_own_stops_where_the_built_in_one_does():
    def area(y, scores):
        return roc_auc_score(y, scores)

    def xgboost(**params):
        return booster("xgboost", rounds=CEILING, **params)

    expected = rounds_of(xgboost(eval_metric="auc"))
    own = pytest.importorskip("xgboost").callback.EarlyStopping(rounds=50, maximize=True)
    assert rounds_of(xgboost(eval_metric=area)) != expected
    assert rounds_of(xgboost(eval_metric=roc_auc_score)) == expected
    assert rounds_of(xgboost(eval_metric=area, callbacks=[own])) == expected

    model = booster("lightgbm", rounds=CEILING)
    named, function = (
        rounds_of(model, fit_params={"eval_metric": metric})
        for metric in ("auc", lambda y, scores: ("area", area(y, scores), True))
    )
    assert function == named != rounds_of(model)


def test_weights_that_the_booster_declines_do_not_choose_its_rounds():
    model, weights = booster("lightgbm", rounds=CEILING), 1 + 30 * numbers(300)[1]
    assert rounds_of(model, weights) != rounds_of(model)
    with config_context(enable_metadata_routing=True):
        model.set_fit_request(sample_weight=False)
        with pytest.warns(ho.HeldoutWarning, match="without the weights"):
            assert rounds_of(model, weights) == rounds_of(model)


def test_fit_params_that_cannot_go_with_it_are_refused():
    callback = pytest.importorskip("lightgbm").early_stopping(3)
    for given in ({"callbacks": [callback]}, {"sample_weight": np.ones(300)}):
        with pytest.raises(ho.InputError, match="fit_params"):
            rounds_of(booster("lightgbm"), fit_params=given)


def test_a_fit_on_one_group_keeps_all_its_rounds():
    data = ho.Data(*numbers(), groups=np.arange(120) % 2)
    with pytest.warns(ho.HeldoutWarning) as warned:
        quick(ho.Tuned(booster("lightgbm"), early_stopping=2), data)
    assert any("kept all 6 rounds" in str(one.message) for one in warned)

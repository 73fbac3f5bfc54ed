import numpy as np
import pytest
from scipy import stats
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from tests.support.data import numbers, three_classes, two_classes
from tests.support.estimators import Shrunk, Spy

INNER, OUTER = KFold(3, shuffle=True, random_state=1), KFold(4, shuffle=True, random_state=2)
SCALED = Pipeline([("scale", StandardScaler()), ("clf", LogisticRegression())])


@pytest.mark.parametrize(
    ("make", "estimator", "grid", "scoring"),
    [
        (two_classes, SCALED, {"clf__C": [1e-3, 0.1, 10]}, "neg_log_loss"),
        (two_classes, KNeighborsClassifier(), {"n_neighbors": [1, 5, 25]}, "roc_auc"),
        (
            three_classes,
            DecisionTreeClassifier(random_state=0),
            {"max_depth": [1, 2, 9]},
            "f1_macro",
        ),
        (numbers, Ridge(), {"alpha": [0.1, 1, 3, 30]}, "neg_root_mean_squared_error"),
    ],
)
def test_nested_results_and_the_final_model_equal_grid_search(make, estimator, grid, scoring):
    X, y = make()
    search = GridSearchCV(estimator, grid, cv=INNER, scoring=scoring)
    run = ho.evaluate(
        {"m": ho.Tuned(estimator, grid, plan=INNER)}, X, y, plan=OUTER, metric=scoring
    )
    own = run.predictions.query("model == 'm'").sort_values("row")
    expected = cross_val_predict(search, X, y, cv=OUTER)
    assert own.prediction.tolist() == pytest.approx(expected.tolist())
    searches = [clone(search).fit(X[train], y[train]) for train, _ in OUTER.split(X)]
    assert run.fits.query("model == 'm'").params.tolist() == [s.best_params_ for s in searches]
    inner = np.abs([s.cv_results_["mean_test_score"] for s in searches]).ravel()
    np.testing.assert_allclose(run.tuning.inner_score, inner)
    search.fit(X, y)
    assert run.delivered.params == search.best_params_
    assert run.model.predict(X).tolist() == pytest.approx(search.predict(X).tolist())
    alone = ho.Tuned(estimator, grid, plan=INNER, metric=scoring).fit(X, y)
    assert alone.best_params_ == search.best_params_


def test_it_is_a_scikit_learn_estimator_without_a_best_score():
    X, y = two_classes()
    tuned = ho.Tuned(SCALED, {"clf__C": [0.1, 1]})
    assert is_classifier(tuned)
    assert cross_val_score(tuned, X, y, cv=3, scoring="roc_auc").min() > 0.6
    with pytest.raises(NotFittedError):
        tuned.predict(X)
    fitted = clone(tuned).fit(X, y)
    assert fitted.classes_.tolist() == [0, 1]
    assert not hasattr(fitted, "best_score_")
    assert not hasattr(ho.Tuned(Ridge(), {}), "predict_proba")


def test_ties_go_to_the_first_candidate():
    X, y = numbers()
    assert ho.Tuned(Shrunk(), {"log": ["", None]}).fit(X, y).best_params_ == {"log": ""}


def test_a_sample_of_the_grid_keeps_its_order_and_is_the_same_in_every_fold():
    X, y = numbers()
    tuned = ho.Tuned(Ridge(), {"alpha": np.arange(1.0, 50)}, n_candidates=4)
    tuning = ho.evaluate(tuned, X, y, plan=ho.kfold(2)).tuning
    first, second = ([p["alpha"] for p in rows.params] for _, rows in tuning.groupby("fold"))
    assert first == second == sorted(set(first))
    assert len(first) == 4


def test_distributions_are_sampled():
    tuned = ho.Tuned(Ridge(), {"alpha": stats.loguniform(0.01, 1)}, n_candidates=3)
    assert 0.01 <= tuned.fit(*numbers()).best_params_["alpha"] <= 1


def test_a_grid_may_swap_a_step():
    grid = [{"clf": [KNeighborsClassifier()], "clf__n_neighbors": [1]}, {"clf__C": [1]}]
    assert ho.Tuned(SCALED, grid).fit(*two_classes()).best_params_ == {"clf__C": 1}


def test_a_failing_setting_is_passed_over_aloud():
    tuned = ho.Tuned(KNeighborsClassifier(), {"n_neighbors": [500, 5]})
    with pytest.warns(ho.HeldoutWarning, match="n_neighbors=500 failed"):
        assert tuned.fit(*two_classes()).best_params_ == {"n_neighbors": 5}


def test_one_tuning_set_takes_one_fit_a_candidate_and_a_refit_on_all_rows():
    X, y = two_classes(100)
    X[:, 0] = np.arange(100)
    Spy.calls.clear()
    ho.Tuned(Spy(), {"level": [0, 1]}, plan=ho.holdout(0.25)).fit(X, y)
    assert [len(ids) for kind, _, ids in Spy.calls if kind == "fit"] == [75, 75, 100]


def test_the_early_stopping_set_passes_through_the_pipeline():
    X, y = two_classes(200)
    seen = []

    def stop(X, y):
        seen.append(X)
        return {"spy__tuning_ids": ()}

    ho.Tuned(make_pipeline(StandardScaler(), Spy()), fit_params=stop).fit(X + 1000, y)
    assert seen[0].shape == (40, 4)
    assert np.abs(seen[0]).max() < 5


@pytest.mark.filterwarnings("ignore:.*eval_set")
@pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")
def test_lightgbm_stops_early():
    import lightgbm

    def stop(X, y):
        return {"eval_set": [(X, y)], "callbacks": [lightgbm.early_stopping(3, verbose=False)]}

    learner = lightgbm.LGBMClassifier(n_estimators=500, verbose=-1, n_jobs=1)
    tuned = ho.Tuned(learner, {"num_leaves": [3, 7]}, fit_params=stop)
    run = ho.evaluate(tuned, *two_classes(300), plan=ho.kfold(3))
    assert 0 < run.model.estimator.best_iteration_ < 200
    assert run.estimate("auc").low > 0.6


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"clf__c": [1]}, "Did you mean 'clf__C'"),
        ({"C": [1]}, "Did you mean 'clf__C'"),
        ({"clf__C": 1}, "needs a list"),
        ({"clf__C": []}, "needs a list"),
        ({"clf__C": stats.uniform()}, "needs n_candidates"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(ho.HeldoutError, match=message):
        ho.evaluate(ho.Tuned(SCALED, grid), *two_classes())

"""The shortcuts in jobs that several outer folds share."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._engine.execute import run_job
from heldout.metrics._losses import MAE, MSE, R2, RMSE
from tests.support.routes import awkward_data, counting_fits, inner_job, make_data

RIDGE = make_pipeline(StandardScaler(), Ridge())
PENALTIES = {"ridge__alpha": [1e-12, 1e-11, 1, 1e3]}
REGRESSORS = {
    "ridge": (RIDGE, PENALTIES),
    "neighbours": (KNeighborsRegressor(), {"n_neighbors": [1, 4]}),
    "preprocessing": (make_pipeline(StandardScaler(), Lasso()), {"lasso__alpha": [0.01, 0.3]}),
}
CLASSIFIERS = {
    "neighbours": (KNeighborsClassifier(), {"n_neighbors": [1, 4]}),
    "forest": (RandomForestClassifier(), {"n_estimators": [1, 2]}),
    "boosting": (GradientBoostingClassifier(), {"n_estimators": [1, 3]}),
    "svm": (SVC(), {"C": [0.1, 10]}),
    "preprocessing": (
        make_pipeline(StandardScaler(), GaussianNB()),
        {"gaussiannb__var_smoothing": [1e-9, 3]},
    ),
}
# Three blocks of `inner_job`'s 16 test rows. Each part is all but one of them.
BLOCKS = np.arange(16) % 3
PARTS = tuple(np.flatnonzero(own != BLOCKS) for own in range(3))


def choices(models, data, **options):
    tuned = {name: ho.Tuned(*pair) for name, pair in models.items()}
    run = ho.evaluate(tuned, data, plan=ho.kfold(4), checks=False, **options)
    assert "shared inner fits" in run.methods
    record = run._estimates.record
    results = [record.results[name] for name in models]
    tunings = [fit.tuning for own in results for fit in (*own.fits, own.final)]
    chosen = [(one.best, one.decision.threshold, one.best_inner_score) for one in tunings]
    return (chosen, record.choices), [score for one in tunings for score in one.scores]


@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
@pytest.mark.parametrize(
    ("models", "data", "options"),
    [
        (REGRESSORS, {"weighted": True}, {"metric": "r2"}),
        (CLASSIFIERS, {"classes": 2, "weighted": True}, {}),
        (CLASSIFIERS, {"classes": 2, "shape": "tied"}, {"metric": "f1", "threshold": "youden"}),
    ],
)
def test_competing_models_choose_as_they_do_without_shortcuts(models, data, options):
    quick, ordinary = (
        choices(models, make_data(2, **data), **options, shortcuts=on) for on in (True, False)
    )
    assert quick[0] == ordinary[0]
    np.testing.assert_allclose(quick[1], ordinary[1], rtol=1e-10 * (models is REGRESSORS))


def test_a_clear_choice_of_penalty_costs_only_the_outer_fits():
    with counting_fits(Ridge) as fits:
        choices({"ridge": (RIDGE, {"ridge__alpha": [0.1, 100, 1e4]})}, make_data())
    assert len(fits) == 4 + 1


def test_a_flat_grid_chooses_as_it_does_without_shortcuts():
    models = {"ridge": (RIDGE, {"ridge__alpha": [1e-13, 1e-12, 1e-11]})}
    data = make_data(3, "far from zero")
    assert choices(models, data) == choices(models, data, shortcuts=False)


@settings(max_examples=15)
@given(awkward_data(), st.sampled_from([RMSE, MSE, MAE, R2]))
def test_each_parts_score_is_within_its_error_bound_of_the_estimators(data, measure):
    job = inner_job(RIDGE, PENALTIES, data, measures=(measure,), parts=PARTS)
    routes = (run_job(replace(job, shortcuts=on), data).results for on in (True, False))
    for quick, ordinary in zip(*routes, strict=True):
        for own, real in zip(quick.parts, ordinary.parts, strict=True):
            assert own.scores == pytest.approx(real.scores, rel=0, abs=own.error_bound, nan_ok=True)


@pytest.mark.parametrize("name", REGRESSORS)
@pytest.mark.parametrize("weighted", [False, True])
def test_what_a_part_gets_does_not_depend_on_the_other_test_targets(name, weighted):
    data = make_data(1, weighted=weighted)
    job = inner_job(*REGRESSORS[name], data, measures=(R2, RMSE), parts=PARTS)

    def first_part(y):
        with counting_fits(Ridge) as fits:
            done = run_job(job, Dataset(data.X, y, weights=data.weights))
        parts = [result.of_part(job, 0) for result in done.results]
        return len(fits), [(one.scores, one.error_bound, one.error) for one in parts]

    expected = first_part(data.y)
    for value in (1e6, 1e200):
        y = data.y.copy()
        y[job.test[BLOCKS == 0]] = value
        assert first_part(y) == expected


@pytest.mark.parametrize("value", [0.0, 1e200])
def test_a_part_without_a_finite_score_is_left_to_the_estimator(value):
    plain = make_data()
    y = np.where(np.arange(48) < 24, value, plain.y)
    model = ho.Tuned(RIDGE, {"ridge__alpha": [0.1, 100]})
    options = {"plan": KFold(4), "metric": "r2", "checks": False}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        quick, ordinary = (
            ho.evaluate(model, plain.X, y, **options, shortcuts=on) for on in (True, False)
        )
    assert quick.predictions.equals(ordinary.predictions)

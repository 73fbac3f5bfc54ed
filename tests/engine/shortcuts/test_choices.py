"""Speed never changes a choice."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout
from heldout._engine.engine import Engine
from heldout._engine.job import together
from heldout._tuning.inner import tune
from heldout._tuning.search import Grid
from heldout._tuning.spec import ModelSpec, Objective, OuterFold, all_rows
from heldout.metrics._losses import MAE, R2, RMSE
from tests.support.routes import awkward_data, counting_fits, make_data

RIDGE = make_pipeline(StandardScaler(), Ridge())
# At either end, neighbouring penalties' scores differ by about as much as rounding.
FLAT_GRIDS = [np.logspace(-13, -10, 4), np.logspace(13, 16, 4)[::-1], np.array([1, 1 + 1e-11, 1])]


def both_choices(data, penalties, measure=RMSE, competing=False):
    spec = ModelSpec(RIDGE, Grid(tuple({"ridge__alpha": alpha} for alpha in penalties.tolist())))
    quick = OuterFold(data, Objective(measure, None), all_rows(len(data)), 0)
    folds = (quick, replace(quick, shortcuts=False))
    with Engine(data) as engine:
        return engine.run(together({f: tune(spec, f, competing=competing) for f in folds})).values()


@settings(max_examples=12)
@given(awkward_data(), st.sampled_from(FLAT_GRIDS), st.sampled_from([RMSE, MAE, R2]))
def test_nearly_flat_scores_choose_as_the_ordinary_route_does(data, penalties, measure):
    quick, ordinary = both_choices(data, penalties, measure)
    assert (quick.best, quick.error) == (ordinary.best, ordinary.error)


def test_a_close_call_is_decided_by_the_estimators_own_scores():
    data = make_data(3)
    data.rows.truth[:] += 1e6  # Predictions now round at 1e-10, which swamps these penalties.
    quick, ordinary = both_choices(data, np.logspace(-10, -8, 6))
    assert (quick.best, quick.scores) == (ordinary.best, ordinary.scores)


def test_a_winner_that_meets_other_models_has_its_exact_score():
    quick, ordinary = both_choices(make_data(3, "far from zero"), np.logspace(-1, 3, 5), RMSE, True)
    assert (quick.best, quick.best_inner_score) == (ordinary.best, ordinary.best_inner_score)


@pytest.mark.parametrize(("shortcuts", "fits"), [(True, 3 + 1), (False, (3 + 1) * (2 * 3 + 1))])
def test_a_clear_choice_costs_only_the_outer_fits(shortcuts, fits):
    tuned = heldout.Tuned(RIDGE, {"ridge__alpha": [0.1, 10, 1000]}, plan=KFold(2))
    with counting_fits(Ridge) as fitted:
        heldout.evaluate(tuned, make_data(), plan=KFold(3), checks=False, shortcuts=shortcuts)
    assert len(fitted) == fits


def test_features_changed_in_place_between_two_runs_are_seen():
    data = make_data(rows=8000)
    tuned = heldout.Tuned(RIDGE, {"ridge__alpha": [0.1, 1e7]}, plan=KFold(4))
    assert tuned.fit(data).best_params_ == {"ridge__alpha": 0.1}
    data.X[:] = np.random.default_rng(1).normal(size=data.X.shape)
    assert tuned.fit(data).best_params_ == {"ridge__alpha": 1e7}


@pytest.mark.parametrize(
    ("model", "grid", "data", "metric", "scoring"),
    [
        (RIDGE, {"ridge__alpha": np.logspace(-2, 3, 6)}, make_data(), "r2", "r2"),
        (
            KNeighborsClassifier(leaf_size=4),
            {"n_neighbors": range(1, 7)},
            make_data(1, "tied", classes=2, rows=96),
            "accuracy",
            "accuracy",
        ),
    ],
)
def test_nested_predictions_are_scikit_learns(model, grid, data, metric, scoring):
    search = GridSearchCV(model, grid, cv=KFold(2), scoring=scoring)
    expected = cross_val_predict(search, data.X, data.y, cv=KFold(3))
    tuned = heldout.Tuned(model, grid, plan=KFold(2))
    run = heldout.evaluate({"m": tuned}, data, plan=KFold(3), metric=metric, checks=False)
    predictions = run.predictions.query("model == 'm'").sort_values("row")
    assert predictions["prediction"].tolist() == expected.tolist()

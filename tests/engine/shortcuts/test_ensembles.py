import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from tests.support.routes import awkward_data, both_routes, make_data

SETTINGS = {
    "RandomForest": [{}, {"max_samples": 0.6, "min_samples_leaf": 3}],
    "ExtraTrees": [{"max_depth": 3}, {"random_state": np.random.RandomState(1)}],
    "GradientBoosting": [{}, {"subsample": 0.6, "max_features": 2}],
    "HistGradientBoosting": [{"min_samples_leaf": 3, "max_features": 0.5, "max_bins": 8}],
}


def kind_and_size(name, data):
    kind = getattr(ensemble, name + ("Classifier" if data.classes else "Regressor"))
    return kind, "max_iter" if name.startswith("Hist") else "n_estimators"


@pytest.mark.parametrize("name", SETTINGS)
@settings(max_examples=8)
@given(awkward_data(classes=(0, 2, 3, 4)), st.data())
def test_one_fit_gives_every_sizes_outputs_to_the_last_bit(name, data, draws):
    kind, size = kind_and_size(name, data)
    model = kind(**draws.draw(st.sampled_from(SETTINGS[name])))
    routes = both_routes(model, {size: [4, 1, 2]}, data, kind)
    assert (routes.fits, routes.assert_identical()) == (1, 3)


@pytest.mark.parametrize("name", ["GradientBoosting", "HistGradientBoosting"])
@pytest.mark.parametrize("classes", [0, 2])
def test_sizes_beyond_an_early_stop_are_the_stopped_model(name, classes):
    data = make_data(classes=classes, rows=120)
    kind, size = kind_and_size(name, data)
    model = kind(n_iter_no_change=1, learning_rate=0.9, validation_fraction=0.3)
    if size == "max_iter":
        model.set_params(early_stopping=True, min_samples_leaf=3)
    routes = both_routes(model, {size: [1, 2, 3, 4, 50, 60]}, data, kind)
    assert (routes.fits, routes.assert_identical()) == (1, 6)
    *_, large, larger = routes.ordinary.results
    np.testing.assert_array_equal(large.outputs.prediction, larger.outputs.prediction)


@pytest.mark.parametrize("name", ["RandomForest", "HistGradientBoosting"])
def test_missing_values(name):
    data = make_data(classes=2)
    data.X[::5, 0] = np.nan
    kind, size = kind_and_size(name, data)
    routes = both_routes(kind(min_samples_leaf=3), {size: [1, 3]}, data, kind, needs=("score",))
    assert (routes.fits, routes.assert_identical()) == (1, 2)


def test_a_mixed_grid_behind_a_seeded_step_tells_one_feature_from_all():
    kind = ensemble.RandomForestRegressor
    model = make_pipeline(PCA(3, svd_solver="randomized"), kind())
    grid = {
        "randomforestregressor__n_estimators": [1, 3],
        "randomforestregressor__max_features": [1, 1.0],
    }
    routes = both_routes(model, grid, make_data(), kind)
    assert (routes.fits, routes.assert_identical()) == (2, 4)


def test_out_of_bag_scoring_is_really_fitted():
    kind = ensemble.RandomForestRegressor
    routes = both_routes(kind(oob_score=True), {"n_estimators": [2, 3]}, make_data(), kind)
    assert routes.fits == routes.assert_identical() == 2

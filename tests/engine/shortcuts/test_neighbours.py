import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from heldout._data.dataset import Dataset
from tests.support.routes import awkward_data, both_routes, make_data

COUNTS = {"n_neighbors": [1, 2, 3, 6, 11]}


def kind_for(data):
    return KNeighborsClassifier if data.classes else KNeighborsRegressor


@settings(max_examples=50)
@given(
    awkward_data(classes=(0, 2, 3, 4)),
    st.sampled_from(["uniform", "distance"]),
    st.sampled_from(["auto", "brute", "ball_tree"]),
    st.sampled_from([1, 2]),
    st.sampled_from([("prediction",), ("score",), ("prediction", "score")]),
)
def test_outputs_are_the_estimators_to_the_last_bit(data, weights, algorithm, p, needs):
    kind = kind_for(data)
    model = kind(weights=weights, algorithm=algorithm, p=p, leaf_size=4)
    assert both_routes(model, COUNTS, data, kind, needs=needs).assert_identical() == 5


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("shape", ["ten columns", "wide", "tied", "ten tied columns"])
def test_one_fit_serves_every_count_even_with_ties(shape, classes):
    data = make_data(2, shape, classes=classes, rows=150)
    model = make_pipeline(StandardScaler(), kind_for(data)(leaf_size=4))
    grid = {f"{model.steps[-1][0]}__n_neighbors": [1, 2, 5, 8]}
    routes = both_routes(model, grid, data, kind_for(data))
    assert (routes.fits, routes.assert_identical()) == (1, 4)


@pytest.mark.parametrize(
    ("change", "fits"),
    [(sparse.csr_array, 1), (pd.DataFrame, 1), (lambda X: X.astype(np.float32), 5)],
)
def test_other_containers(change, fits):
    data = make_data(classes=2)
    data = Dataset(change(data.X), data.y)
    routes = both_routes(KNeighborsClassifier(), COUNTS, data, KNeighborsClassifier)
    assert (routes.fits, routes.assert_identical()) == (fits, 5)


def test_too_many_neighbours_fail_alone():
    grid = {"n_neighbors": [1, 3, 30, 500, 0]}
    routes = both_routes(KNeighborsRegressor(), grid, make_data(), KNeighborsRegressor)
    assert routes.assert_identical() == 3


@pytest.mark.parametrize("settings", [{"weights": lambda d: np.exp(-d)}, {"metric": "cosine"}])
def test_unknown_settings_are_really_fitted(settings):
    routes = both_routes(KNeighborsRegressor(**settings), COUNTS, make_data(), KNeighborsRegressor)
    assert routes.fits == routes.assert_identical() == 5


def test_a_mixed_grid_has_a_query_for_each_other_setting():
    grid = {**COUNTS, "weights": ["uniform", "distance"], "p": [1, 2]}
    routes = both_routes(KNeighborsRegressor(), grid, make_data(), KNeighborsRegressor)
    assert (routes.fits, routes.assert_identical()) == (4, 20)

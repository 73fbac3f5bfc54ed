import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

from heldout._data.dataset import Dataset
from heldout._models.catalogue.recipes import build_from_catalogue
from heldout.metrics._losses import MAE, MSE, R2, RMSE
from heldout.metrics._measure import Measure
from tests.support.routes import awkward_data, both_routes, make_data

PENALTIES = [0, 1e-12, 1e-6, 1e-2, 1, 1e3, 1e12]
STEPS = [
    [],
    [StandardScaler()],
    [StandardScaler(with_mean=False)],
    [MinMaxScaler(), StandardScaler()],
]


def ridge_routes(model, data, penalties=(0.01, 1.0, 100.0), measure=RMSE, **more):
    name = "alpha" if isinstance(model, Ridge) else f"{model.steps[-1][0]}__alpha"
    return both_routes(model, {name: penalties}, data, Ridge, measures=(measure,), **more)


def assert_within_error_bound(routes):
    for quick, ordinary in routes.pairs():
        assert quick.scores[0] == pytest.approx(
            ordinary.scores[0], rel=0, abs=quick.error_bound, nan_ok=True
        )


@settings(max_examples=40)
@given(awkward_data(), st.sampled_from(STEPS), st.booleans(), st.sampled_from([RMSE, MSE, MAE, R2]))
def test_every_score_is_within_its_error_bound_of_the_estimators(data, steps, intercept, measure):
    model = make_pipeline(*steps, Ridge(fit_intercept=intercept))
    assert_within_error_bound(ridge_routes(model, data, PENALTIES, measure))


@pytest.mark.parametrize("shape", ["plain", "tied", "constant column", "twin columns", "wide"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("model", [Ridge(), make_pipeline(StandardScaler(), Ridge(solver="svd"))])
def test_ordinary_data_needs_no_fit(model, weighted, shape):
    routes = ridge_routes(model, make_data(1, shape, weighted=weighted))
    assert routes.fits == 0
    for quick, ordinary in routes.pairs():
        assert quick.scores == pytest.approx(ordinary.scores, rel=1e-11)


def test_a_high_polynomial_is_fitted_only_under_its_tiniest_penalties():
    rng = np.random.default_rng(0)
    x = rng.random((36, 1))
    data = Dataset(x, np.sin(6 * x[:, 0]) + 0.3 * rng.normal(size=36))
    model = make_pipeline(PolynomialFeatures(9, include_bias=False), StandardScaler(), Ridge())
    routes = ridge_routes(model, data, np.logspace(-14, 2, 17).tolist())
    assert 0 < routes.fits <= 8
    assert_within_error_bound(routes)


def test_the_catalogues_linear_model_on_a_mixed_table_needs_no_fit():
    plain = make_data()
    frame = pd.DataFrame({"x": plain.X[:, 0], "kind": np.where(plain.X[:, 1] > 0, "u", "v")})
    frame.loc[4, "x"] = np.nan
    data = Dataset(frame, plain.y)
    model, grid = build_from_catalogue("linear", data, needs_probabilities=False)
    routes = both_routes(model, grid, data, Ridge, measures=(RMSE,))
    assert routes.fits == 0
    assert_within_error_bound(routes)


def test_a_mixed_grid_has_a_path_for_each_other_setting():
    grid = {
        "polynomialfeatures__degree": [1, 2],
        "ridge__fit_intercept": [True, False],
        "ridge__alpha": [0.1, 10],
    }
    model = make_pipeline(PolynomialFeatures(), StandardScaler(), Ridge())
    routes = both_routes(model, grid, make_data(), Ridge, measures=(RMSE,))
    assert routes.fits == 0
    assert len({attempt.scores for attempt in routes.quick.results}) == 8
    assert_within_error_bound(routes)


class Shifted(Ridge):
    def predict(self, X):
        return super().predict(X) + 1


@pytest.mark.parametrize("model", [Shifted(), Ridge(positive=True), Ridge(solver="lsqr")])
def test_other_classes_and_solvers_are_really_fitted(model):
    routes = ridge_routes(model, make_data())
    assert routes.fits == routes.assert_identical() == 3


@pytest.mark.parametrize(
    ("change", "fits"),
    [
        (lambda X: X.astype(np.float32), 3),
        (sparse.csr_array, 3),
        (lambda X: pd.DataFrame(X.astype(np.float32)), 3),
        (pd.DataFrame, 0),
        (lambda X: (10 * X).astype(int), 0),
    ],
)
def test_only_dense_double_precision_takes_the_path(change, fits):
    data = make_data()
    routes = ridge_routes(Ridge(), Dataset(change(data.X), data.y))
    assert routes.fits == fits
    assert_within_error_bound(routes)


def test_a_users_own_metric_gets_real_predictions():
    hits = Measure("rmse", lambda s: float(np.mean(abs(s.truth - s.prediction) < 1)), True)
    routes = ridge_routes(Ridge(), make_data(), measure=hits)
    assert routes.fits == routes.assert_identical() == 3


@pytest.mark.parametrize("row", [0, 1])
def test_a_missing_value_fails_as_it_does_without_the_path(row):
    data = make_data()
    data.X[row, 0] = np.nan
    routes = ridge_routes(make_pipeline(StandardScaler(), Ridge()), data)
    assert routes.assert_identical() == 0
    assert "NaN" in routes.quick.results[0].error


@pytest.mark.parametrize(
    "model", [Ridge(tol=-1), Ridge(max_iter=0), Ridge(fit_intercept=1), Ridge(random_state="a")]
)
def test_invalid_settings_still_fail(model):
    assert ridge_routes(model, make_data()).assert_identical() == 0


def test_an_invalid_penalty_fails_alone():
    routes = ridge_routes(Ridge(), make_data(), [1.0, -1.0, "much", 2.0])
    assert [attempt.error is None for attempt in routes.quick.results] == [1, 0, 0, 1]
    assert_within_error_bound(routes)

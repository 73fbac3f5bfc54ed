import numpy as np
import pytest
from hypothesis import given, settings
from sklearn import config_context
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LogisticRegression, SGDRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from sklearn.random_projection import GaussianRandomProjection

from heldout._data.dataset import Dataset
from tests.support.routes import awkward_data, both_routes, make_data

PENALTIES = {"model__alpha": [0.01, 0.1, 1.0]}


def pipeline(*steps, kind=Pipeline, learner=None):
    named = [(f"step{number}", step) for number, step in enumerate(steps)]
    return kind([*named, ("model", learner or Lasso())])


@settings(max_examples=15)
@given(awkward_data(classes=(2, 4)))
def test_a_step_is_fitted_once_and_nothing_changes(data):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    routes = both_routes(model, {"logisticregression__C": [0.1, 1]}, data, StandardScaler)
    assert (routes.fits, routes.assert_identical()) == (1, 2)


def test_steps_and_learner_get_the_seeds_of_the_whole_pipeline():
    model = pipeline(GaussianRandomProjection(2), "passthrough", learner=SGDRegressor())
    routes = both_routes(model, PENALTIES, make_data(), GaussianRandomProjection)
    assert (routes.fits, routes.assert_identical()) == (1, 3)


def test_a_step_is_fitted_once_for_each_of_its_own_settings():
    grid = {**PENALTIES, "step0__k": [1, 2]}
    routes = both_routes(pipeline(SelectKBest(f_regression)), grid, make_data(), SelectKBest)
    assert (routes.fits, routes.assert_identical()) == (2, 6)


def test_a_grid_may_swap_steps_and_the_learner():
    grid = {**PENALTIES, "step0": [StandardScaler(), None], "model": [Lasso(), SGDRegressor()]}
    routes = both_routes(pipeline("passthrough"), grid, make_data(), StandardScaler)
    assert (routes.fits, routes.assert_identical()) == (2, 12)


def test_cross_fitted_encodings_stay_cross_fitted():
    data = make_data(shape="tied")
    routes = both_routes(pipeline(TargetEncoder()), PENALTIES, data, Lasso)
    assert routes.assert_identical() == 3


class Shuffler(Lasso):
    def fit(self, X, y):
        rows = np.random.permutation(len(y))[:20]
        return super().fit(X[rows], y[rows])


def test_a_learner_draws_from_the_global_generator_where_the_steps_left_off():
    model = pipeline(TargetEncoder(), StandardScaler(), learner=Shuffler())
    assert both_routes(model, PENALTIES, make_data(shape="tied"), Lasso).assert_identical() == 3


class Scribbler(Lasso):
    def fit(self, X, y):
        X *= 2
        return super().fit(X, y)

    def predict(self, X):
        X += 1
        return super().predict(X)


def test_a_learner_that_writes_into_its_features_harms_no_other_candidate():
    data = make_data()
    before = data.X.copy()
    model = pipeline(StandardScaler(copy=False), StandardScaler(copy=False), learner=Scribbler())
    assert both_routes(model, PENALTIES, data, Lasso, needs=("prediction",)).assert_identical() == 3
    np.testing.assert_array_equal(data.X, before)


def test_the_users_own_steps_stay_unfitted():
    scaler = StandardScaler()
    both_routes(pipeline(scaler), PENALTIES, make_data(), Lasso)
    assert not hasattr(scaler, "mean_")


def test_a_failing_step_fails_every_candidate_in_the_same_words():
    routes = both_routes(pipeline(FunctionTransformer(float)), PENALTIES, make_data(), Lasso)
    assert routes.assert_identical() == 0


class OwnPipeline(Pipeline):
    pass


@pytest.mark.parametrize(
    ("kind", "job"),
    [
        (OwnPipeline, {}),
        (Pipeline, {"fit_params": {"model__check_input": True}}),
        (Pipeline, {"fit_params": lambda X, y: {}}),
        (Pipeline, {"shortcuts": False}),
        (Pipeline, {"inner": False}),
    ],
)
def test_anything_unusual_takes_the_ordinary_route(kind, job):
    model = pipeline(StandardScaler(), kind=kind)
    assert both_routes(model, PENALTIES, make_data(), StandardScaler, **job).fits == 3


def test_routed_weights_reach_the_steps():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        model = pipeline(scaler, learner=Lasso().set_fit_request(sample_weight=True))
        routes = both_routes(model, PENALTIES, make_data(weighted=True), StandardScaler)
    assert routes.fits == routes.assert_identical() == 3


def test_texts():
    data = Dataset(["good fine", "bad poor", "fine day", "poor day"] * 6, ["yes", "no"] * 12)
    model = pipeline(TfidfVectorizer(), learner=LogisticRegression())
    routes = both_routes(model, {"model__C": [0.1, 1]}, data, TfidfVectorizer)
    assert routes.assert_identical() == 2

"""Rows as a service gets them give the same outputs from the model and from its export."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

import heldout as ho
from heldout._data.schema import Column
from heldout._models.tables.encoder import TableEncoder
from heldout._run.delivered import DeliveredModel
from heldout._run.feature_schema import FeatureSchema
from heldout.metrics._decision import Decision

RNG = np.random.default_rng(0)
CODES = RNG.integers(3, size=90)
X = pd.DataFrame({"size": RNG.normal(size=90), "rooms": CODES, "new": CODES == 1})
Y = CODES + X["size"].to_numpy()
TEXTS = np.array(["a fine day", "poor day", "no day at all"])[CODES].tolist()
QUICK = {"plan": ho.holdout(0.3), "tuning_plan": ho.holdout(), "checks": False, "n_jobs": 1}


def delivered(estimator, rows, schema=None):
    schema = schema or FeatureSchema.of(rows)
    return DeliveredModel(estimator.fit(rows, Y), None, Decision(), schema, rows)


def exported(model):
    return pickle.loads(pickle.dumps(model.to_sklearn()))


def test_gaps_in_columns_that_had_none():
    booster = pytest.importorskip("lightgbm").LGBMRegressor(n_estimators=3, n_jobs=1, verbose=-1)
    model = delivered(booster, X)
    floats = X[:2].astype(float).mask(np.array([[True] * 3, [False] * 3]))
    objects = X[:2].astype(object).where(floats.notna(), None)
    for twin in (model, exported(model)):
        for rows in (objects, objects[:1], objects.convert_dtypes()):
            np.testing.assert_array_equal(twin.predict(rows), booster.predict(floats)[: len(rows)])


@pytest.mark.parametrize("dtype", [None, object, "category"])
def test_a_gap_in_text_is_the_gap_of_the_training_rows(dtype):
    rows = pd.DataFrame({"zip": pd.Series(np.array(["10", "A1", None])[CODES], dtype=dtype)})
    encoder = OneHotEncoder(handle_unknown="ignore")
    model = delivered(make_pipeline(encoder, Ridge()), rows)
    expected = model.estimator.predict(rows[CODES == 2][:1])
    for twin in (model, exported(model)):
        for gap in (None, np.nan):
            np.testing.assert_array_equal(twin.predict(pd.DataFrame({"zip": [gap]})), expected)


def test_a_time_without_its_zone_is_not_taken_for_utc():
    times = pd.Series(pd.date_range("2024-03-30", periods=90, freq="h", tz="Europe/Paris"))
    model = delivered(make_pipeline(TableEncoder(), Ridge()), rows := times.to_frame("at"))
    pipeline = exported(model)
    np.testing.assert_array_equal(pipeline.predict(rows.astype(str)), model.predict(rows))
    with pytest.raises(TypeError, match="tz-naive"):
        pipeline.predict(times.dt.tz_localize(None).to_frame("at"))


def test_durations_of_the_first_release_export():
    rows = X[["size"]].assign(wait=pd.to_timedelta(CODES, "h"))
    schema = FeatureSchema((Column("size", "number"), Column("wait", "number")))
    model = delivered(make_pipeline(TableEncoder(), Ridge()), rows, schema)
    del model.estimator[0].columns_[1]["form"]
    np.testing.assert_allclose(exported(model).predict(rows), model.predict(rows))


def test_a_frame_of_texts_reaches_vectorizers_at_any_depth():
    model = delivered(make_pipeline(make_union(CountVectorizer()), Ridge()), TEXTS)
    rows = pd.DataFrame({"text": [*TEXTS[:3], None]})
    np.testing.assert_array_equal(exported(model).predict(rows), model.predict([*TEXTS[:3], ""]))


def test_an_export_that_cannot_be_checked_says_so():
    rows = pd.DataFrame({"id": [f"n{i}" for i in range(90)]})
    schema = FeatureSchema((Column("id", "text"),))
    learner = make_pipeline(OrdinalEncoder(), HistGradientBoostingRegressor(max_iter=1))
    without_rows = pickle.loads(pickle.dumps(delivered(learner, rows, schema)))
    with pytest.warns(ho.HeldoutWarning, match="could not be checked"):
        without_rows.to_sklearn()


BY_NAME = make_column_transformer((SimpleImputer(), ["size"]))


@pytest.mark.parametrize("model", ["linear", make_pipeline(StandardScaler(), BY_NAME, Ridge())])
def test_a_model_fitted_with_pandas_output_needs_no_such_setting(model, tmp_path):
    rows = X.assign(town=np.array(["Ayr", "Ely", "Rye"])[CODES]) if model == "linear" else X
    with sklearn.config_context(transform_output="pandas"):
        run = ho.evaluate(model, rows, Y, out=tmp_path, **QUICK)
        expected, pipeline = run.model.predict(rows), exported(run.model)
    for twin in (ho.load(tmp_path).model, pipeline):
        np.testing.assert_allclose(twin.predict(rows), expected)


def test_catboosts_text_features_survive_being_copied_twice(tmp_path):
    booster = pytest.importorskip("catboost").CatBoostClassifier(2, text_features=["note"])
    rows = pd.DataFrame({"note": TEXTS})
    run = ho.evaluate(booster, rows, CODES == 1, out=tmp_path, **QUICK)
    pipeline = exported(ho.load(tmp_path).model)
    np.testing.assert_array_equal(pipeline.predict_proba(rows), run.model.predict_proba(rows))


def test_catboosts_categories_may_be_booleans_and_whole_numbers():
    options = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    booster = pytest.importorskip("catboost").CatBoostRegressor(9, cat_features=[0, 1], **options)
    model = delivered(booster, rows := X[["new", "rooms"]])
    for new in (rows, rows.astype(object).mask(rows["rooms"] == 2), rows.astype(float)):
        np.testing.assert_array_equal(exported(model).predict(new), model.predict(new))

import pickle
import pickletools
import sys
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from heldout._models.tables import preprocessing
from heldout._models.tables.encoder import TableEncoder
from heldout._models.tables.portable import portable_pipeline
from tests.support.texts import tickets

ROWS = 48
CELLS = {
    "count": pd.array([1, None, 3, 4], "Int64"),
    "flag": pd.array([True, None, False, True], "boolean"),
    "price": [Decimal("1.1"), None, Decimal(2), pd.NA],
    "job": ["cook", None, "(other)", "nan"],
    "empty": [np.nan] * 4,
    "mixed": [1, "one", None, 2.5],
    "grade": pd.Categorical([1.0, 2.0, None, 2.0]),
    "band": pd.cut([1, 5, 9, np.nan], [0, 3, 10]),
    "tags": [["a"], ["a", "b"], None, []],
    "zoned": pd.to_datetime(["2024-03-31 03:00", None, "1960-01-01 00:00", "2024-01-01 00:01"])
    .tz_localize("Europe/Paris")
    .array,
    "day": [date(2024, 1, 31), None, date(1900, 1, 1), date(2000, 2, 29)],
    "moment": [datetime(2024, 1, 1, 5, 0, 0, 7, timezone(timedelta(hours=h))) for h in range(4)],
    "month": pd.array(["2024-01", None, "1969-12", "2030-06"], "period[M]"),
    "wait": pd.to_timedelta(["36h", None, "1us", "-5min"]).array,
    "opens": [time(9, 30), None, time(0), time(23, 59, 59, 5)],
}


@pytest.fixture(scope="module")
def table():
    X, y = tickets(ROWS)
    cells = pd.DataFrame(CELLS).iloc[np.arange(ROWS) % 4].reset_index(drop=True)
    return pd.concat([X.rename(columns={"note": "a__{note}"}), cells], axis=1), y


def new_rows(X):
    changed = X.assign(job="pilot", mixed=1.0, grade=2, empty=5.0, count=np.nan, day=None)
    return [X.iloc[::-1], X.iloc[[1]], changed, changed.assign(**{"a__{note}": np.nan})]


def through_pickle(model):
    pickled = pickle.dumps(model, protocol=2)
    named = (name for code, name, _ in pickletools.genops(pickled) if code.name == "GLOBAL")
    packages = {name.split()[0].partition(".")[0] for name in named}
    allowed = {"sklearn", "pandas", "numpy", "scipy", "_loss", "__builtin__", "copy_reg"}
    assert packages - sys.stdlib_module_names <= allowed
    return pickle.loads(pickled)


@pytest.mark.parametrize("typed", [False, True, "categories"])
def test_an_exported_encoder_gives_the_same_values_and_dtypes(table, typed):
    X, y = table
    words = {"unspaced": False} | ({} if typed is True else {"most": 5, "classify": True})
    encoder = TableEncoder(typed, {X.columns.get_loc("a__{note}"): words}).fit(X, y)
    exported = through_pickle(encoder.to_sklearn())
    for rows in new_rows(X):
        own, other = (pd.DataFrame(one.transform(rows)) for one in (encoder, exported))
        texts = dict.fromkeys(own.select_dtypes(exclude=["number", "category"]), object)
        pd.testing.assert_frame_equal(other, own.astype(texts), check_exact=True)


@pytest.mark.parametrize(
    ("steps", "learner", "expected"),
    [
        ("for_distances", LogisticRegression(), {"numbers__age", "levels__job_cook"}),
        ("for_trees", HistGradientBoostingClassifier(max_iter=2), {"age", "a__{note}: cancel"}),
        ("for_native_categories", HistGradientBoostingClassifier(max_iter=2), {"age", "job"}),
    ],
)
def test_an_exported_pipeline_predicts_alike_and_names_the_columns(table, steps, learner, expected):
    X, y = table
    layout = preprocessing.layout_of(X, classify=True)
    fitted = Pipeline([*getattr(preprocessing, steps)(layout), ("model", learner)]).fit(X, y)
    exported = through_pickle(portable_pipeline(fitted, list(X)))
    for rows in new_rows(X)[1:3]:
        shuffled = rows.assign(extra=1).iloc[:, ::-1]
        np.testing.assert_array_equal(exported.predict_proba(shuffled), fitted.predict_proba(rows))
    assert expected <= set(exported[:-1].get_feature_names_out())
    refitted = clone(exported).fit(X, y)
    np.testing.assert_allclose(refitted.predict_proba(X), fitted.predict_proba(X), atol=0.01)


@pytest.mark.parametrize("dtype", [float, object])
def test_an_array_needs_no_names(dtype):
    X = np.array([[1, 2], [np.nan, 4], [0, 1], [3, 3]], dtype=dtype)
    X[:, 1] = X[:, 1] if dtype is float else list("abab")
    steps = preprocessing.for_distances(preprocessing.layout_of(X))
    fitted = Pipeline([*steps, ("model", LogisticRegression())]).fit(X, [0, 1, 0, 1])
    exported = through_pickle(portable_pipeline(fitted, None))
    np.testing.assert_array_equal(exported.predict_proba(X), fitted.predict_proba(X))

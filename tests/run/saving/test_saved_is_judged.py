"""What is loaded is what was evaluated, or else nothing is stored."""

import datetime
import enum
import pickle
import re
import zipfile
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import Birch
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import heldout as ho
from heldout._run.saving.graph import Flattener, Rebuilder

QUICK = {"plan": ho.holdout(0.3), "checks": False, "n_jobs": 1}
RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.exponential(size=60), "b": RNG.exponential(size=60)})
Y = (X["a"] > X["b"]).to_numpy()
TABLE = X.assign(town=RNG.choice(["Ayr", "Ely"], 60), note=np.where(Y, "up high", "down low"))
TUNED = ho.Tuned(LogisticRegression(), {"C": [0.1, 1]}, plan=ho.holdout())

IDIOMS = {
    "distributions": RandomizedSearchCV(
        DecisionTreeClassifier(),
        {"max_depth": stats.randint(2, 8), "ccp_alpha": stats.loguniform(1e-4, 1e-2)},
        n_iter=1,
        cv=StratifiedKFold(2),
        scoring=make_scorer(fbeta_score, beta=2),
    ),
    "named scorer": GridSearchCV(LogisticRegression(), {"C": [1]}, scoring="roc_auc", cv=2),
    "boolean keys": LogisticRegression(class_weight={False: 1, True: 3}),
    "columns": make_pipeline(
        make_column_transformer(
            (FunctionTransformer(np.log1p), X.columns),
            (OneHotEncoder(sparse_output=False), make_column_selector("town")),
        ),
        StandardScaler(),
        LogisticRegression(),
    ).set_output(transform="pandas"),
    "text method": make_pipeline(
        make_column_transformer((CountVectorizer(analyzer=str.split), "note")), LogisticRegression()
    ),
    "circular": make_pipeline(Birch(), LogisticRegression()),
    "tuned inside": CalibratedClassifierCV(VotingClassifier([("t", TUNED)], voting="soft"), cv=2),
    "frozen": CalibratedClassifierCV(FrozenEstimator(LogisticRegression().fit(X, Y)), cv=2),
}


@pytest.mark.filterwarnings("error:.*(saved|stored):heldout.HeldoutWarning")
@pytest.mark.parametrize("name", IDIOMS)
def test_everyday_idioms_load_without_trust_and_predict_alike(name, tmp_path):
    rows = TABLE if name in ("columns", "text method") else X
    run = ho.evaluate(IDIOMS[name], rows, Y, out=tmp_path, **QUICK)
    loaded = ho.load(tmp_path).model
    np.testing.assert_array_equal(loaded.predict_proba(rows), run.model.predict_proba(rows))
    assert type(loaded.estimator) is type(run.model.estimator)
    with zipfile.ZipFile(tmp_path / "model.skops") as file:
        assert not any(b"heldout" in file.read(member) for member in file.namelist())


class Colour(enum.Enum):
    RED = 1


class Slotted:
    __slots__ = ("value",)


def round_trip(value):
    flat = skops.io.dumps(Flattener(lambda _: None).flatten(value))
    loaded = skops.io.loads(flat, trusted=skops.io.get_untrusted_types(data=flat))
    return Rebuilder(None, getattr).rebuild(loaded)


def test_values_come_back_with_their_types():
    moment = pd.Timestamp("2024-03-31 12:00", tz="Europe/Paris")
    values = [
        {False: 1, None: 2, (1, "a"): 3, 2: 4, "2": 5, np.float32(0.1): float("inf")},
        defaultdict(list, {True: [1]}),
        *(Counter("aab"), frozenset([1]), range(3), Colour.RED, re.compile("a+", re.I)),
        *(moment, moment.to_pydatetime(), datetime.date(2024, 1, 2), np.datetime64("2024-01-02")),
        *(pd.NA, pd.NaT, pd.Timedelta("1h"), pd.Period("2024-01"), pd.Interval(0, 1)),
        np.array([[[1], "a"], [None, 2]], object),
    ]
    assert repr(round_trip(values)) == repr(values)
    slotted = Slotted()
    slotted.value = [slotted]
    loaded = round_trip(slotted)
    assert loaded.value[0] is loaded


def test_pandas_objects_come_back():
    frame = TABLE.head(3).assign(
        band=pd.cut([1, 2, 3], 2),
        count=pd.array([1, None, 3], "Int8"),
        mixed=pd.Series(["a", None, "c"], dtype=object),
        day=pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo"),
    )
    frame = frame.set_index(["town", "note"])
    pd.testing.assert_frame_equal(round_trip(frame), frame)
    pd.testing.assert_series_equal(round_trip(frame["band"]), frame["band"])


class Forgetful(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.slope_ = 2.0
        return self

    def predict(self, X):
        return getattr(self, "slope_", 0.0) * X["a"]

    def __getstate__(self):
        return {}


class Noisy(Ridge):
    def predict(self, X):
        return np.random.default_rng().random(len(X))


def test_a_model_that_would_predict_differently_is_not_stored(tmp_path):
    run = ho.evaluate(Forgetful(), X, X["a"] + X["b"], **QUICK)
    for saved in (run, pickle.loads(pickle.dumps(run))):
        vars(saved.model.estimator)["slope_"] = 2.0
        with pytest.warns(ho.HeldoutWarning, match=r"without the model.*other predictions for \d+"):
            saved.save(tmp_path)
        assert not (tmp_path / "model.skops").exists()


def test_a_model_that_cannot_be_compared_is_stored_with_a_warning(tmp_path):
    with pytest.warns(ho.HeldoutWarning, match="could not be checked.*each time"):
        ho.evaluate(Noisy(), X, X["a"] + X["b"], out=tmp_path, **QUICK)
    assert isinstance(ho.load(tmp_path, trust=Noisy).model.estimator, Noisy)


def test_the_rows_of_the_comparison_stay_in_memory(tmp_path):
    run = ho.evaluate(LogisticRegression(), X, Y, out=tmp_path, **QUICK)
    with zipfile.ZipFile(tmp_path / "model.skops") as file:
        kept = b"".join(map(file.read, file.namelist()))
    kept += (tmp_path / "model.json").read_bytes() + pickle.dumps(run.model)
    assert not any(cell.tobytes() in kept or str(cell).encode() in kept for cell in X.values.flat)
    assert isinstance(skops.io.load(tmp_path / "model.skops"), LogisticRegression)


def test_an_imbalanced_learn_pipeline_loads_once_its_package_is_trusted(tmp_path):
    imblearn = pytest.importorskip("imblearn")
    model = imblearn.pipeline.make_pipeline(imblearn.over_sampling.SMOTE(), LogisticRegression())
    run = ho.evaluate(model, X, Y, out=tmp_path, **QUICK)
    with pytest.raises(ho.InputError, match=r"--trust imblearn\.$"):
        ho.load(tmp_path).model.predict(X)
    for twin in (ho.load(tmp_path, trust="imblearn").model, run.model.to_sklearn()):
        np.testing.assert_array_equal(twin.predict_proba(X), run.model.predict_proba(X))

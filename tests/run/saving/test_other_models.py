"""Boosters and training functions are stored and exported like any other model."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy.special import expit

import heldout as ho
from tests.support.boosters import LIBRARIES, awkward_table, booster, numbers, quick

SPLIT = {"plan": ho.holdout(0.3), "n_jobs": 1}


def through_skops(model):
    dumped = skops.io.dumps(model)
    return skops.io.loads(dumped, trusted=skops.io.get_untrusted_types(data=dumped))


def assert_alike(run, folder, new, trust=(), carry=lambda m: pickle.loads(pickle.dumps(m))):
    loaded = ho.load(folder, trust=trust).model
    for twin in (loaded, carry(loaded.to_sklearn())):
        np.testing.assert_array_equal(twin.predict(new), run.model.predict(new))
        if hasattr(run.model, "predict_proba"):
            np.testing.assert_array_equal(twin.predict_proba(new), run.model.predict_proba(new))


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_booster_on_an_awkward_table_loads_without_trust_and_exports(library, tmp_path):
    X, y = awkward_table()
    # For XGBoost, this makes the first label the class that is coded 1.
    model = booster(library, **({"scale_pos_weight": 2} if library == "xgboost" else {}))
    run = quick(model, ho.Data(X, y, positive="no"), threshold=0.4, out=tmp_path, **SPLIT)
    new = X.assign(shop=["Basel", None, *X["shop"][2:]], extra=1).iloc[::-1, ::-1]
    assert_alike(run, tmp_path, new)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_booster_of_three_labels_takes_new_categories_and_gaps(library, tmp_path):
    X, y = numbers(classes=3)
    X = pd.DataFrame({"x": X[:, 0], "shop": pd.Categorical(np.array(["c", "a", "b"])[y])})
    run = quick(booster(library), X, np.array(["u", "v", "w"])[y], out=tmp_path, **SPLIT)
    new = pd.DataFrame({"shop": ["b", "new", None, "c"], "x": 0.0})
    assert_alike(run, tmp_path, new, carry=through_skops)


def test_the_catalogues_export_suits_skops_which_is_mlflows_default(tmp_path):
    pytest.importorskip("lightgbm")
    X, y = awkward_table()
    X = X.iloc[:, :4]
    run = quick("lightgbm", X, y, tuning_plan=ho.holdout(), out=tmp_path, **SPLIT)
    assert_alike(run, tmp_path, X, carry=through_skops)


class Sigmoid:
    def __init__(self, slope):
        self.slope = slope

    def __call__(self, X):
        return expit(self.slope * X[:, 0])


class Sign:
    def predict(self, X):
        return (X[:, 0] > 0).astype(int)


@pytest.mark.filterwarnings("ignore:The exported model holds")
@pytest.mark.parametrize(
    ("trained", "task"), [(Sigmoid(2), None), (Sigmoid(2), "regression"), (Sign(), None)]
)
def test_what_a_training_function_returned_exports(trained, task, tmp_path):
    X, y = numbers()
    metric = "mae" if task else "accuracy"
    run = quick(
        lambda X, y: trained, ho.Data(X, y, task=task), metric=metric, out=tmp_path, **SPLIT
    )
    assert_alike(run, tmp_path, X, trust=type(trained))

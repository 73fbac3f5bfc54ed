"""Small estimators of the boosting libraries, and a table with all that they stumble over."""

import numpy as np
import pandas as pd
import pytest

import heldout as ho

LIBRARIES = ["lightgbm", "xgboost", "catboost"]
ROUNDS = {"lightgbm": "n_estimators", "xgboost": "n_estimators", "catboost": "iterations"}
_CLASSES = {"lightgbm": "LGBM", "xgboost": "XGB", "catboost": "CatBoost"}
_SMALL = {
    "lightgbm": {"min_child_samples": 3, "min_data_per_group": 3, "learning_rate": 0.3},
    "xgboost": {},
    "catboost": {"learning_rate": 0.3, "border_count": 16},
}
# What a user must say to have the library alone run as quietly as it does in heldout.
QUIET = {
    "lightgbm": {"n_jobs": 1, "verbose": -1},
    "xgboost": {"n_jobs": 1},
    "catboost": {"thread_count": 1, "verbose": False, "allow_writing_files": False},
}


def booster(library, kind="Classifier", rounds=6, **params):
    made = getattr(pytest.importorskip(library), _CLASSES[library] + kind)
    return made(**{ROUNDS[library]: rounds, "max_depth": 2, **_SMALL[library], **params})


def numbers(size=120, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, 3))
    signal = X[:, 0] + 0.7 * rng.normal(size=size)
    return X, np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal)


def awkward_table(size=120):
    """The label follows from the shop or, where that is missing, from nothing."""
    rng = np.random.default_rng(0)
    shop = rng.choice(["Zürich", "Bern", "Genève", "Chur"], size)
    X = pd.DataFrame(
        {
            'size [m<2], "net"': rng.normal(size=size),
            "shop": pd.Series(shop).mask(np.arange(size) % 40 == 7),
            "a b": pd.date_range("2024-01-01", periods=size, tz="UTC"),
            "a_b": pd.to_timedelta(rng.integers(9, size=size), unit="h"),
            "band": pd.cut(rng.normal(size=size), 3),
            "member": pd.array(rng.choice([True, False, None], size), dtype="boolean"),
            "nothing": None,
        }
    )
    return X, np.where(np.isin(shop, ["Zürich", "Chur"]), "yes", "no")


def quick(model, *data, plan=None, **options):
    run = ho.evaluate({"m": model}, *data, plan=plan or ho.kfold(2), checks=False, **options)
    assert run.models["m"].error is None
    return run

"""LightGBM, XGBoost and CatBoost: a fit through heldout, and the whole command with all three."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn import clone
from sklearn.datasets import make_classification
from xgboost import XGBClassifier

import heldout
from benchmarks.harness import Line, run_process, timed

ROWS, MOST_OVERHEAD = 20_000, 1.2
CATEGORIES = ["shop", "region"]
SEEDED = {"n_estimators": 100, "random_state": 0}
BOOSTERS = {
    "lightgbm": LGBMClassifier(n_jobs=1, verbose=-1, **SEEDED),
    "xgboost": XGBClassifier(n_jobs=1, enable_categorical=True, **SEEDED),
    "catboost": CatBoostClassifier(
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
        cat_features=tuple(CATEGORIES),
        **SEEDED,
    ),
}


def one_fit(package, model):
    """heldout gets text labels and columns of text; the library gets codes and categoricals."""
    numbers, y = make_classification(ROWS, 20, n_informative=10, random_state=0)
    text = pd.DataFrame(numbers).add_prefix("x")
    for i, name in enumerate(CATEGORIES):
        text[name] = np.array(list("abcdefgh"))[np.clip(numbers[:, i] + 4, 0, 7).astype(int)]
    ready, labels = text.astype(dict.fromkeys(CATEGORIES, "category")), np.array(["no", "yes"])[y]
    ours, fitted = timed(lambda: heldout.Tuned(model).fit(text, labels))
    theirs, own = timed(lambda: clone(model).fit(ready, y))
    np.testing.assert_allclose(fitted.predict_proba(text), own.predict_proba(ready), atol=1e-6)
    peer = f"{package} {sys.modules[package].__version__}"
    return Line(
        f"One fit of {type(model).__name__}, {ROWS:,} x 22, with text labels and categories",
        f"{ours:.2f} s; {peer} alone {theirs:.2f} s: {ours / theirs:.2f} times",
        f"at most {MOST_OVERHEAD} times",
        ours <= MOST_OVERHEAD * theirs,
    )


def credit(folder):
    models = ",".join(["linear", *BOOSTERS])
    data = (Path(folder, "files", "credit_data.csv"), "--target", "Status", "--positive", "bad")
    with tempfile.TemporaryDirectory() as out:
        words = ("-m", "heldout", "evaluate", *data, "--models", models, "--jobs", 2, "-o", out)
        seconds, peak = run_process(*words)
    work = f"`heldout evaluate --models {models} -o`: credit, 4,454 x 13"
    return Line(work, f"{seconds:.0f} s", "5 min, 1 GB", seconds <= 300 and peak < 1000, peak)


def measure():
    for package, model in BOOSTERS.items():
        yield one_fit(package, model)
    if folder := os.environ.get("HELDOUT_REFERENCE_DATA"):
        yield credit(folder)

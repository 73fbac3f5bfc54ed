"""`predict_proba`, `decision_function`, `classes_` and `predict` agree for any labels."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import heldout as ho

LABELS = {
    "fractions": np.array([2.5, 10.5]),
    "negative": np.array([-1.5, -0.5, 0.25]),
    "float32": np.array([0.1, 9.1, 10.1], dtype=np.float32),
    "numerals": np.array(["9", "10", "100"]),
    "booleans": np.array([False, True]),
    "objects": np.array([2.5, 10, 9], dtype=object),
    "mixed": np.array([10, "a", 9], dtype=object),
    "nullable": pd.array([10, 9, -1], dtype="Int64"),
    "ordered": pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
}


def problem(labels):
    codes = np.arange(60) % len(labels)
    X = 4 * np.eye(3)[codes] + np.random.default_rng(0).normal(size=(60, 3)) / 2
    return X, labels[codes]


def assert_agreement(model, X, y):
    predicted, margins = model.predict(X), model.decision_function(X)
    np.testing.assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], predicted)
    best = (margins > 0).astype(int) if margins.ndim == 1 else margins.argmax(axis=1)
    np.testing.assert_array_equal(model.classes_[best], predicted)
    assert ho.metrics.accuracy(y, predicted) == 1


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_a_delivered_model(labels, tmp_path):
    X, y = problem(labels)
    run = ho.evaluate(LogisticRegression(), X, y, plan=2, checks=False, out=tmp_path / "run")
    for model in (run.model, ho.load(tmp_path / "run").model):
        assert_agreement(model, X, y)


def test_tuned_gives_back_fractional_labels():
    X, y = problem(LABELS["negative"])
    model = ho.Tuned(LogisticRegression(), {"C": [1, 10]}).fit(X, y)
    assert_agreement(model, X, y)
    np.testing.assert_array_equal(model.predict(X), y)
    assert model.score(X, y) == 1

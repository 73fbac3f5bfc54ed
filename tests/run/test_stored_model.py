import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import heldout as ho

QUICK = {"plan": ho.holdout(0.3), "checks": False, "n_jobs": 1}
X = np.random.default_rng(0).normal(size=(60, 2))
Y = (X[:, 0] > 0).astype(int)


def test_fractional_labels_keep_their_type(tmp_path):
    labels = np.array([0.1, 0.7], np.float32)[Y]
    run = ho.evaluate(LogisticRegression(), X, labels, out=tmp_path / "run", **QUICK)
    assert ho.load(tmp_path / "run").model.predict(X).tolist() == run.model.predict(X).tolist()


@pytest.mark.parametrize("names", [[0.5, 1.5], pd.MultiIndex.from_product([["a"], ["x", "y"]])])
def test_columns_keep_names_that_are_no_text(names):
    frame = pd.DataFrame(X, columns=names)
    model = ho.evaluate(LogisticRegression(), frame, Y, **QUICK).model
    with warnings.catch_warnings(action="error"):
        found = model.predict_proba(frame.iloc[:, ::-1])
    assert found == pytest.approx(LogisticRegression().fit(X, Y).predict_proba(X))


def test_an_edit_to_the_users_class_is_pointed_out(tmp_path, monkeypatch):
    source = tmp_path / "edited_later.py"
    source.write_text("import sklearn.linear_model as m\nclass Own(m.LogisticRegression): pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    own = __import__("edited_later").Own
    monkeypatch.setitem(sys.modules, "edited_later", sys.modules.pop("edited_later"))
    ho.evaluate(own(), X, Y, out=tmp_path / "run", **QUICK)
    with warnings.catch_warnings(action="error", category=ho.HeldoutWarning):
        ho.load(tmp_path / "run", trust=[own]).model.predict(X)
    source.write_text(source.read_text() + "LIMIT = 2\n")
    with pytest.warns(ho.HeldoutWarning, match="'edited_later' has changed"):
        ho.load(tmp_path / "run", trust=[own]).model.predict(X)

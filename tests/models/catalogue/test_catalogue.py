import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._engine.fitting import configure, fit_model
from heldout._models.boosters.predict import for_prediction
from heldout._models.catalogue.recipes import CATALOGUE, build_from_catalogue
from tests.support.data import loans, three_classes


def awkward_table():
    frame = loans()
    rows = len(frame)
    return frame.assign(
        empty=np.nan,
        once=[1.0] + [np.nan] * (rows - 1),
        constant="same",
        flag=pd.array([True, None, False, True] * (rows // 4), "boolean"),
        count=pd.array([1, None, 3, 4] * (rows // 4), "Int64"),
        day=pd.date_range("2024-01-01", periods=rows, tz="UTC").where(np.arange(rows) % 9 > 0),
        level=pd.Categorical([1, 2] * (rows // 2)),
        mixed=[1, "one", None, 2.5] * (rows // 4),
    )


def fitted(name, data):
    pipeline, grid = build_from_catalogue(name, data, needs_probabilities=False)
    middle = {key: values[len(values) // 2] for key, values in grid.items()}
    return for_prediction(fit_model(configure(pipeline, middle, 0), data.X, data, {}))


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_model_learns_from_an_awkward_table(name):
    X = awkward_table()
    y = X.pop("status")
    amount = X.income.fillna(50) * 1000
    tasks = [(y, 0.6)] + ([] if name == "naive_bayes" else [(amount, 0.2)])
    for target, least in tasks:
        assert fitted(name, Dataset(X, target)).score(X, target) > least


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_model_takes_sparse_rows(name):
    X, y = three_classes()
    X = sparse.csr_array(np.where(X > 0.7, X, 0))
    assert fitted(name, Dataset(X, y)).score(X, y) > 0.5


@pytest.mark.parametrize("name", ["linear", "tree"])
def test_a_stored_model_takes_unseen_categories_and_missing_cells(name, tmp_path):
    X = awkward_table()
    y = X.pop("status")
    run = ho.evaluate(name, X, y, plan=ho.kfold(2), checks=False, out=tmp_path / "run")
    new = X.head(8).assign(job="astronaut", age=np.nan, level=7, mixed=None, extra=1).iloc[:, ::-1]
    stored = ho.load(tmp_path / "run").model
    np.testing.assert_array_equal(stored.predict_proba(new), run.model.predict_proba(new))
    np.testing.assert_array_equal(stored.predict_proba(X), run.model.predict_proba(X))
    with pytest.raises(ho.HeldoutError, match="lacks the columns 'income', 'age'"):
        stored.predict(X.drop(columns=["income", "age"]))


def test_svm_is_calibrated_only_when_probabilities_are_needed():
    X, y = three_classes()
    plan = ho.kfold(2)
    assert ho.evaluate("svm", X, y, plan=plan).estimate("log_loss").value is None
    assert ho.evaluate("svm", X, y, plan=plan, metric="log_loss").estimate().value < np.log(3)

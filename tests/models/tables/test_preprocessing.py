import io

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import Pipeline

import heldout as ho
from heldout._data.dataset import Dataset
from heldout._engine.fitting import configure, fit_model
from heldout._models.catalogue.recipes import CATALOGUE, build_from_catalogue
from heldout._models.tables import preprocessing
from heldout._models.tables.portable import portable_pipeline
from heldout._models.tables.preprocessing import for_native_categories, layout_of
from heldout._models.tables.words import best_words
from tests.support.texts import LANGUAGES, notes, tickets

QUICK = {"plan": ho.kfold(2), "tuning_plan": ho.kfold(2)}


def held_out_accuracy(name, X, y):
    pipeline, grid = build_from_catalogue(name, Dataset(X, y), needs_probabilities=False)
    middle = {key: values[(len(values) + 1) // 2] for key, values in grid.items() if values[1:]}
    half = len(y) // 2
    train = Dataset(X[:half], y[:half])
    return fit_model(configure(pipeline, middle, 0), train.X, train, {}).score(X[half:], y[half:])


def test_native_categories_have_the_same_levels_for_any_rows():
    days = pd.to_datetime(["1970-01-02", None, "1970-01-04"])
    train = pd.DataFrame({"a [b]": ["x", "y", None], "n:1": [1, 2, 3], "day": days})
    steps = Pipeline(for_native_categories(layout_of(train)))
    seen = steps.fit_transform(train)
    new = steps.transform(train.assign(**{"a [b]": ["y", "new", None]}))
    assert list(new) == ["x0", "x1", "x2"]
    assert new.x0.dtype == seen.x0.dtype
    assert (seen.x0.tolist(), new.x0.tolist()) == ([2, 3, 0], [3, 1, 0])
    np.testing.assert_array_equal(new.x2, [1, np.nan, 3])


@pytest.mark.parametrize("name", CATALOGUE)
def test_every_model_uses_free_text_alone_and_beside_other_columns(name):
    X, y = tickets(300)
    alone = X[["note"]].fillna({"note": pd.Series(notes(y))})
    for table in (X, alone):
        # Either column alone can reach 0.9 at most.
        assert held_out_accuracy(name, table, y) > 0.92


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_words_of_any_script_are_used(language):
    y = np.arange(120) % 2
    texts = notes(y, language)
    table = pd.DataFrame({"a": texts, "b": notes(np.zeros(120, int), seed=1), "n": 1.0})
    for name, X in [("linear", table), ("tree", table), ("linear", table[["a"]])]:
        assert held_out_accuracy(name, X, y) > 0.95
    assert language == "hindi" or held_out_accuracy("linear", texts, y) > 0.95


@pytest.mark.parametrize("classify", [True, False])
def test_trees_get_the_words_that_follow_the_target(classify):
    y = np.arange(90) % 3
    texts = np.array([f"common row{i} {['red', '', 'blue'][a]}" for i, a in enumerate(y)], object)
    assert best_words(texts, y, most=2, unspaced=False, classify=classify) == ["blue", "red"]


@pytest.mark.parametrize("name", ["linear", "tree", "naive_bayes"])
def test_training_rows_may_have_no_text(name):
    X, y = tickets()
    pipeline, grid = build_from_catalogue(name, Dataset(X, y), needs_probabilities=False)
    pipeline = configure(pipeline, {key: values[-1] for key, values in grid.items()}, 0)
    blank = X.note.isna()
    assert pipeline.fit(X[blank], y[blank]).score(X[blank], y[blank]) == 1
    assert len(pipeline.predict(X)) == len(X)


@pytest.mark.parametrize("name", ["naive_bayes", "tree"])
def test_free_text_is_stored_described_and_predicted_from_a_file(name, cli, tmp_path):
    X, y = tickets()
    run = ho.evaluate(name, X, y, **QUICK, out=tmp_path / "run")
    assert run.notes[0].startswith("Column 'note' is read as free text")
    assert {"naive_bayes": "the words of note", "tree": "counts of up to 300 words"}[
        name
    ] in run.methods
    assert not run.findings
    X.to_csv(tmp_path / "new.csv", index=False)
    said = cli("predict", tmp_path / "run", tmp_path / "new.csv")
    predicted = pd.read_csv(io.StringIO(said.out))
    np.testing.assert_allclose(predicted.iloc[:, -1], run.model.predict_proba(X)[:, 1], atol=1e-6)
    assert not said.err


def test_a_lesion_finds_the_free_text_after_other_columns_go():
    X, y = tickets()
    loss = ho.lesion("tree", X, y, **QUICK, metric="accuracy", parts=["age", "note"]).summary()
    loss = loss.set_index("without")
    assert loss.value["age"] > 0.8
    assert loss.value["note"] < 0.7


def test_unspaced_text_is_no_identifier():
    y = np.arange(100) % 2
    found = ho.check(pd.DataFrame({"note": notes(y, "chinese"), "n": 1.0}), y).findings
    assert "id-column" not in [finding.code for finding in found]


@pytest.mark.parametrize("kind", ["classification", "regression"])
def test_a_wide_table_with_categories_gives_what_a_narrow_one_does(monkeypatch, kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 12))).add_prefix("g").mask(rng.random((60, 12)) < 0.1)
    X.insert(3, "site", pd.Series(rng.choice(["a", "b", None], 60), dtype=object))
    X = X.assign(day=pd.date_range("2020", periods=60), grade=pd.Categorical([1, 2, 3] * 20))
    y = rng.normal(size=60) if kind == "regression" else np.arange(60) % 2
    data, new, fitted = Dataset(X, y), X.assign(site="unseen", grade=2), []
    for most in (preprocessing.MAX_FRAME_COLUMNS, 5):
        monkeypatch.setattr(preprocessing, "MAX_FRAME_COLUMNS", most)
        model = build_from_catalogue("linear", data, needs_probabilities=True)[0].fit(X, y)
        fitted.append((model, portable_pipeline(model, list(X))))
    (narrow, narrow_export), (wide, wide_export) = fitted
    assert (narrow[0].typed, wide[0].typed) == (True, False)
    np.testing.assert_array_equal(wide[-1].coef_, narrow[-1].coef_)
    for rows in (X, new):
        np.testing.assert_array_equal(wide.predict(rows), narrow.predict(rows))
        np.testing.assert_allclose(wide_export.predict(rows), wide.predict(rows))
    names = [
        export[:-1].get_feature_names_out().tolist() for export in (narrow_export, wide_export)
    ]
    assert names[0] == names[1]


def test_a_column_is_dropped_from_a_wide_table_as_from_a_narrow_one(monkeypatch):
    rng, found = np.random.default_rng(0), []
    X = pd.DataFrame({"a": rng.normal(size=40), "b": rng.choice(list("xy"), 40), "c": range(40)})
    y = X["a"] + (X["b"] == "x") + rng.normal(size=40)
    for most in (preprocessing.MAX_FRAME_TEXTS, 0):
        monkeypatch.setattr(preprocessing, "MAX_FRAME_TEXTS", most)
        options = {"plan": ho.kfold(2), "tuning_plan": ho.holdout(0.3), "checks": False}
        found.append(ho.lesion("linear", X, y, parts=["a"], **options).summary())
    pd.testing.assert_frame_equal(*found, check_exact=True)

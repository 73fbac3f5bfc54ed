"""Ordered categories keep their order, and serve as scores."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as reference
from sklearn.naive_bayes import GaussianNB

import heldout as ho
from heldout import metrics, stats

LEVELS = ("low", "medium", "high")
RNG = np.random.default_rng(0)
Y = np.arange(90) % 2
CODES = RNG.integers(2, size=90) + Y
X = (CODES + RNG.normal(size=90))[:, None]
GRADE = pd.Categorical.from_codes(CODES, LEVELS, ordered=True)
FORMS = {
    "categorical": lambda values: values,
    "series": pd.Series,
    "frame": lambda values: pd.DataFrame({"grade": values}),
    "polars": lambda values: pl.Series(list(values), dtype=pl.Enum(LEVELS)),
    "arrow": pa.array,
}


def fit(y, **arguments):
    plan = None if "test" in arguments else ho.kfold(2)
    return ho.evaluate(GaussianNB(), X, y, plan=plan, checks=False, **arguments)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_confusion_matrix_is_in_their_order(form):
    predicted = np.roll(np.asarray(GRADE), 1)
    run = ho.score(form(GRADE), predictions=predicted)
    assert run.classes == run.confusion().labels == ho.Data(X, form(GRADE)).classes == LEVELS
    expected = reference.confusion_matrix(GRADE, predicted, labels=LEVELS)
    np.testing.assert_array_equal(run.confusion().counts, expected)


def test_a_run_keeps_the_order_and_its_model_stays_sorted(tmp_path):
    run, plain = fit(GRADE, by=GRADE, out=tmp_path / "run"), fit(np.asarray(GRADE))
    for one in (run, ho.load(tmp_path / "run")):
        assert one.classes == one.confusion().labels == LEVELS
        assert tuple(entry.value for entry in one.subgroups.entries) == LEVELS
        assert [entry.rows for entry in one.subgroups.entries] == np.bincount(CODES).tolist()
        assert one.model.classes_.tolist() == sorted(LEVELS)
    assert (
        run.confusion()
        .to_frame()
        .sort_index()
        .sort_index(axis=1)
        .equals(plain.confusion().to_frame())
    )


def test_subgroups_keep_the_order_in_score_and_with_a_test_set():
    gappy = pd.Series(GRADE).mask(np.arange(90) < 4)
    entries = ho.score(Y, X[:, 0], by=gappy).subgroups.entries
    assert [entry.value for entry in entries] == [*LEVELS, "(missing)"]
    frame = pd.DataFrame({"x": X[:, 0], "grade": GRADE})
    run = ho.evaluate("tree", frame[:60], Y[:60], test=(frame[60:], Y[60:]), by="grade")
    assert tuple(entry.value for entry in run.subgroups.entries) == LEVELS


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_rating_is_a_score(form):
    expected, rating = pytest.approx(reference.roc_auc_score(Y, CODES)), form(GRADE)
    assert ho.score(Y, rating).estimate("auc").value == expected
    assert metrics.auc(Y, rating) == expected
    assert stats.delong(Y, rating).value == expected


def test_a_rating_gives_the_results_of_its_codes():
    run = ho.score(Y, GRADE, threshold=2)
    assert run.confusion() == ho.score(Y, CODES, threshold=2).confusion()
    assert "0 for 'low' to 2 for 'high'" in " ".join(run.notes)
    draws = [stats.bootstrap(metrics.average_precision, Y, s, draws=20) for s in (GRADE, CODES)]
    assert draws[0] == draws[1]


def test_numbers_among_the_levels():
    falling = pd.Categorical.from_codes(CODES, [30, 20, 10], ordered=True)
    assert metrics.auc(Y, falling) == ho.score(Y, falling).estimate().value == metrics.auc(Y, CODES)
    rising = pd.Categorical.from_codes(CODES, [0.1, 0.5, 0.8], ordered=True)
    brier = reference.brier_score_loss(Y, np.asarray(rising))
    assert ho.score(Y, rising).estimate("brier").value == pytest.approx(brier)


def test_two_levels_are_no_probabilities_and_a_gap_is_refused():
    rating = pd.Categorical.from_codes(CODES.clip(0, 1), ["no", "maybe"], ordered=True)
    assert ho.score(Y, rating).estimate("log_loss").value is None
    with pytest.raises(ho.HeldoutError, match="missing at row 3"):
        ho.score(Y, pd.Series(rating).mask(np.arange(90) == 3))


def test_arrays_without_names_stay_sorted_and_say_so():
    probabilities = GaussianNB().fit(X, GRADE).predict_proba(X)
    with pytest.warns(ho.HeldoutWarning, match="taken in sorted order"):
        found = metrics.log_loss(GRADE, probabilities)
    assert found == pytest.approx(reference.log_loss(np.asarray(GRADE), probabilities))
    with pytest.warns(ho.HeldoutWarning, match="in sorted order"):
        counts = metrics.confusion_matrix(GRADE, GRADE)
    np.testing.assert_array_equal(counts, reference.confusion_matrix(GRADE, GRADE))


def test_they_order_time():
    np.testing.assert_array_equal(ho.Data(X, Y, time=GRADE).time, CODES)
    years = pd.Categorical.from_codes(CODES, [2019, 2020, 2024], ordered=True)
    np.testing.assert_array_equal(ho.Data(X, Y, time=years).time, years)


@pytest.mark.parametrize("writer", ["pandas", "polars"])
def test_a_parquet_file_keeps_them(cli, tmp_path, writer):
    path, columns = tmp_path / "grades.parquet", {"y": Y, "x": X[:, 0]}
    if writer == "pandas":
        pd.DataFrame(columns | {"grade": GRADE}).to_parquet(path, row_group_size=7)
    else:
        pl.DataFrame(columns | {"grade": FORMS["polars"](GRADE)}).write_parquet(path)
    assert ho.read_data(path, target="grade").classes == LEVELS
    found = cli("score", path, "--truth", "y", "--scores", "grade", "--by", "grade", "--json").json
    assert found["models"]["grade"]["metrics"]["auc"]["value"] == metrics.auc(Y, CODES)
    options = ("--models", "naive_bayes", "--folds", 2, "--jobs", 1, "--by", "grade", "--json")
    for run in (found, cli("evaluate", path, "--target", "y", *options).json):
        assert tuple(entry["value"] for entry in run["subgroups"]["entries"]) == LEVELS


def test_ratings_without_an_order_are_refused_with_the_fix():
    with pytest.raises(ho.HeldoutError, match="make them an ordered categorical"):
        ho.score(Y, GRADE.as_unordered())

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from statsmodels.stats.proportion import confint_proportions_2indep

import heldout as ho

RNG = np.random.default_rng(0)
N = 600
FRAME = pd.DataFrame(
    {"sex": RNG.choice(["f", "m"], N), "age": RNG.integers(18, 90, N), "x": RNG.normal(size=N)}
)
Y = FRAME.x + RNG.normal(size=N) * np.where(FRAME.sex == "f", 2, 1)


def scored(by, **options):
    return ho.score(Y, predictions=FRAME.x, by=by, **options)


def labels(by, **options):
    return [entry.value for entry in scored(by, **options).subgroups.entries]


def test_each_column_is_reported_as_it_would_be_alone_and_is_stored(tmp_path):
    quick = {"plan": ho.kfold(3), "n_jobs": 1, "checks": False}
    run = ho.evaluate("linear", FRAME, Y, by=["sex", "age"], **quick)
    alone = ho.evaluate("linear", FRAME, Y, by="age", **quick).to_dict()["subgroups"]
    listed = run.to_dict()["subgroups"]
    assert [one["by"] for one in listed] == list(run.subgroups) == ["sex", "age"]
    assert listed[1]["entries"] == alone["entries"]
    assert "The subgroups differ" in str(run.subgroups["sex"])
    assert "No gap is shown" in str(run.subgroups["age"])
    assert run.subgroups["sex"].gap().p_adjusted == 2 * run.subgroups["sex"].gap().p_value
    assert set(run.subgroups.to_frame().by) == {"sex", "age"}
    assert len(run.subgroups.plot(Figure().add_subplot(), color="red").get_yticks()) == 6
    run.save(tmp_path / "run")
    again = ho.load(tmp_path / "run")
    assert again.to_dict()["subgroups"] == listed
    assert again.subgroups["age"].gap("mae") == run.subgroups["age"].gap("mae")
    assert "Holm's for the columns" in again.methods


@pytest.mark.parametrize(
    "by",
    [
        FRAME[["sex", "age"]],
        pl.from_pandas(FRAME[["sex", "age"]]),
        {"sex": list(FRAME.sex), "age": FRAME.age.to_numpy()},
        [FRAME.sex, FRAME.age],
        ["sex", "age"],
    ],
)
def test_score_takes_several_columns(by):
    found = scored(by, features=FRAME).subgroups
    assert [entry.rows for entry in found["sex"].entries] == list(FRAME.groupby("sex").size())
    assert len(found["age"].entries) == 4


@pytest.mark.parametrize(
    "values",
    [
        *(FRAME.age, FRAME.x * 1e-3, 1e6 + FRAME.x, FRAME.x.clip(0.3), FRAME.age.mask(Y > 2)),
        FRAME.x.round(1).astype("float32"),
    ],
)
def test_a_bands_label_says_which_rows_it_holds(values):
    entries = scored(values).subgroups.entries
    assert 2 <= len(entries) <= 5
    assert sum(entry.rows for entry in entries) == N
    for entry in entries:
        words = entry.value.replace(",", "").split()
        if entry.value == "(missing)":
            assert entry.rows == values.isna().sum()
            continue
        low = -np.inf if words[0] == "under" else float(words[0])
        high = np.inf if words[-1] == "more" else float(words[-1])
        assert entry.rows == values.between(low, high, "left").sum()


def test_the_rows_beside_a_common_value_are_banded_evenly():
    claims = np.r_[np.zeros(N - 90), np.arange(100, 190)]
    assert [entry.rows for entry in scored(claims).subgroups.entries] == [N - 90, 30, 30, 30]


@pytest.mark.parametrize("kind", [np.float32, Decimal])
def test_a_numbers_type_does_not_change_its_bands(kind):
    texts = [f"{0.1 + i % 24 / 10:.1f}" for i in range(N)]
    entries = scored(np.array([kind(text) for text in texts])).subgroups.entries
    expected = ["under 0.7", "0.7 to under 1.3", "1.3 to under 1.9", "1.9 or more"]
    assert [(entry.value, entry.rows) for entry in entries] == [(e, N / 4) for e in expected]


def test_a_pair_for_each_row_is_not_taken_for_columns():
    with pytest.raises(ho.InputError, match=rf"one value per row, but is shape \({N}, 2\)"):
        scored(list(zip(FRAME.sex, FRAME.age, strict=True)))


def test_codes_are_not_banded():
    codes = FRAME.age % 30 + 100
    assert len(labels(codes)) == 4
    for by in (codes.rename("site"), codes.rename("StoreID"), codes.astype("category")):
        assert len(labels(by)) == 30
    assert len(labels(codes, groups=codes)) == 30


def test_a_test_set_is_banded_in_order():
    frame = FRAME.assign(age=FRAME.age * 3 - 50)
    test = (frame[400:], Y[400:])
    run = ho.evaluate("linear", frame[:400], Y[:400], test=test, by=["age", "sex"], n_jobs=1)
    entries = run.subgroups["age"].entries
    assert [entry.value.split()[0] == "under" for entry in entries] == [True, False, False, False]
    assert entries[-1].value.endswith("or more")
    assert sum(entry.rows for entry in entries) == 200


def test_the_gap_in_accuracy_is_newcombes_interval():
    right = np.r_[np.arange(200) < 190, np.arange(40) < 29]
    truth, by = np.arange(240) % 2, np.repeat(["a", "b"], [200, 40])
    gap = ho.score(truth, predictions=np.where(right, truth, 1 - truth), by=by).subgroups.gap()
    expected = confint_proportions_2indep(190, 200, 29, 40, method="newcomb")
    assert (gap.a, gap.b, gap.difference) == ("a", "b", pytest.approx(0.225))
    assert (gap.low, gap.high) == pytest.approx(expected, abs=0.006)


def test_a_small_subgroup_without_a_mistake_is_no_gap():
    truth, row = np.arange(412) % 2, np.arange(412)
    predicted = np.where((row % 10 == 0) & (row < 400), 1 - truth, truth)
    assert ho.score(truth, predictions=predicted, by=row >= 400).subgroups.gap().p_value > 0.1
    gap = ho.score(truth, predictions=predicted, by=row >= 405).subgroups.gap()
    assert (gap.p_value, "fewer than two subgroups" in gap.reason) == (None, True)


def test_the_gap_counts_groups_and_takes_any_metric_and_level():
    group = np.arange(N) // 50
    noise = np.random.default_rng(1).normal(size=N) * np.where(np.isin(group, [1, 2, 8]), 5, 1)
    given = {"predictions": Y + noise, "by": group < 3}
    assert ho.score(Y, **given).subgroups.gap().p_value < 0.01
    assert ho.score(Y, **given, groups=group).subgroups.gap().p_value > 0.2
    own = ho.Metric("own", score=lambda y, p: np.abs(y - p).mean(), higher_is_better=False)
    found = scored(FRAME.sex).subgroups
    assert found.gap(own).low == pytest.approx(found.gap("mae").low, abs=0.06)
    assert scored(FRAME.sex, level=0.8).subgroups.gap().p_value == found.gap().p_value


@pytest.mark.parametrize(
    ("by", "message"),
    [
        (["sex", "aeg"], "column 'aeg' is not in X"),
        (["sex", "sex"], "the column 'sex' twice"),
        ([], "holds no column"),
        (list(FRAME.sex[:50]), "by has 50 rows"),
    ],
)
def test_bad_columns_are_refused(by, message):
    with pytest.raises(ho.InputError, match=message):
        ho.evaluate("linear", FRAME, Y, by=by)


@pytest.mark.parametrize(
    ("flag", "names"),
    [("sex,age", ["sex", "age"]), ("a,b", "a,b"), ("sex,a,b", ["sex", "a,b"])],
)
@pytest.mark.parametrize(
    "words",
    [
        ("score", "--truth", "y", "--predictions", "x"),
        ("evaluate", "--target", "y", "--models", "tree", "--folds", "2", "--jobs", "1"),
    ],
)
def test_the_flag_parts_names_at_commas(tmp_path, cli, words, flag, names):
    FRAME.assign(y=Y, **{"a,b": Y > 0})[:120].to_csv(tmp_path / "t.csv", index=False)
    found = cli(*words, tmp_path / "t.csv", "--by", flag, "--json").json["subgroups"]
    assert (found["by"] if isinstance(names, str) else [one["by"] for one in found]) == names


def test_a_files_numbers_are_banded_however_they_are_spelled_and_its_codes_are_not(tmp_path, cli):
    spelled = {"dose": FRAME.x.map("{:.2f}".format), "area": (FRAME.age % 30).map("{:03}".format)}
    FRAME.assign(y=Y, **spelled)[:200].to_csv(tmp_path / "t.csv", index=False)
    flags = ("--truth", "y", "--predictions", "x", "--by", "dose,area", "--json")
    dose, area = cli("score", tmp_path / "t.csv", *flags).json["subgroups"]
    assert (len(dose["entries"]), len(area["entries"])) == (4, 30)
    assert area["entries"][0]["value"] == "000"


def test_a_reason_that_is_one_models_own_names_it():
    sex, truth = FRAME.sex, FRAME.x > 0
    run = ho.score(
        truth, predictions={"a": truth, "b": truth & (sex == "f")}, by=sex, metric="precision"
    )
    assert "For b in m: no row was predicted positive." in str(run.subgroups)

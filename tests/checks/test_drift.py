import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import heldout as ho
from heldout._checks.evidence import binned_shift
from tests.support.checked import clean_table, findings

X, Y, _ = clean_table(1200)
TRAIN, TEST = X[:800], X[800:].reset_index(drop=True)
RNG = np.random.default_rng(1)
SOME = RNG.random(400) < 0.3


def drift(train, test, roles=({}, {})):
    sets = [
        ho.Data(part, np.arange(part.shape[0]) % 2, **own)
        for part, own in zip((train, test), roles, strict=True)
    ]
    return next((f for f in findings(sets[0], test=sets[1]) if f.code == "test-drift"), None)


@pytest.mark.parametrize(
    ("column", "values", "change"),
    [
        ("age", TEST.age + 15, "location"),
        ("height", TEST.height * 2, "spread"),
        ("height", np.sign(TEST.height) * 0.8 + TEST.height / 5, "shape"),
        ("debt", TEST.debt.mask(SOME), "missing"),
        ("debt", np.nan, "missing"),
        ("region", TEST.region.mask(SOME), "missing"),
        ("region", TEST.region.mask(SOME, "north"), "shares"),
        ("region", TEST.region.mask(SOME, "<abroad>"), "new-categories"),
    ],
)
def test_each_kind_of_move_is_named(column, values, change):
    found = drift(TRAIN, TEST.assign(**{column: values}))
    assert found.columns == (column,)
    assert json.loads(json.dumps(found.to_dict()))["evidence"]["moves"][0]["change"] == change


@pytest.mark.parametrize(
    ("start", "move"),
    [
        (pd.Timestamp("2024-01-01", tz="Asia/Tokyo"), "2024-01-05 to 2024-01-10"),
        (pd.Timedelta(0), "4 days to 9 days"),
    ],
)
def test_dates_move_on_their_own_clock_and_durations_in_days(start, move):
    days = pd.DataFrame({"when": start + pd.to_timedelta(np.arange(450) % 9, "D")})
    assert f"the median went from {move}." in drift(days, days + pd.Timedelta(days=5)).message


def test_a_move_is_given_in_the_columns_units():
    found = drift(TRAIN, TEST.assign(age=TEST.age + 15))
    before, after = (
        int(a.quantile(0.5, interpolation="lower")) for a in (TRAIN.age, TEST.age + 15)
    )
    assert f"In 'age', the median went from {before} to {after}." in found.message
    days = [pd.date_range(start, periods=101) for start in ("2020-01-01", "2021-01-01")]
    found = drift(*(pd.DataFrame({"opened": own}) for own in days))
    assert "from 2020-02-20 to 2021-02-20" in found.message


def test_a_new_level_of_a_categorical_is_not_taken_for_a_missing_value():
    later = TEST.assign(region=TEST.region.mask(SOME, "abroad").astype("category"))
    (move,) = drift(TRAIN.astype({"region": "category"}), later).evidence["moves"]
    assert (move["change"], move["test"]) == ("new-categories", pytest.approx(SOME.mean()))


def test_a_move_must_be_both_real_and_large():
    assert drift(TRAIN, TEST) is None
    many = RNG.normal(size=(2, 15_000, 1))
    assert stats.ttest_ind(many[0], many[1] + 0.1).pvalue < 1e-9
    assert drift(many[0], many[1] + 0.1) is None
    assert drift(many[0, :12], many[1, :12] + 0.5) is None
    assert drift(RNG.normal(size=(40, 400)), RNG.normal(size=(20, 400))) is None


def test_rare_categories_and_single_precision_are_no_drift():
    frame = pd.DataFrame({"town": RNG.zipf(1.2, 1200).astype(str), "dose": 0.1 * (1 + Y)})
    assert drift(frame[:800], frame[800:].astype({"dose": np.float32})) is None


def test_identifiers_groups_and_the_declared_time_are_no_news():
    day = pd.date_range("2020-01-01", periods=1200)
    frame = X.assign(row=np.arange(1200), day=day, customer_id=np.arange(1200) // 3)
    assert drift(frame[:800], frame[800:]).columns == ("day",)
    assert drift(frame[:800], frame[800:], ({"time": day[:800]}, {"time": day[800:]})) is None
    frame = X.assign(ward=np.arange(1200) // 4)
    roles = [{"groups": frame.ward[part]} for part in (slice(800), slice(800, None))]
    assert drift(frame[:800], frame[800:], roles) is None


@pytest.mark.parametrize("role", ["groups", "time", "weights"])
def test_dependent_or_unequal_rows_count_as_fewer(role):
    rng, row = np.random.default_rng(2), np.arange(1200)
    values = rng.normal(size=(1200, 6))
    facts = {"groups": row // 50, "time": row, "weights": np.where(row % 20, 1e-3, 1)}[role]
    if role == "groups":
        values[:, 1:] += rng.normal(size=(24, 5))[facts]
    elif role == "time":
        values[:, 1:] = values[:, 1:].cumsum(axis=0)
    else:
        values[800:, 1:] += (facts[800:] < 1)[:, None]
    roles = ({role: facts[:800]}, {role: facts[800:]})
    assert drift(values[:800], values[800:]) is not None
    assert drift(values[:800], values[800:], roles) is None
    assert drift(values[:800], values[800:], (roles[0], {})) is None or role == "weights"
    values[800:, 0] += 2
    assert drift(values[:800], values[800:], roles).columns == ("0",)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_every_column_of_a_wide_table_is_compared(container):
    values = (np.random.default_rng(3).random((300, 600)) < 0.05).astype(float)
    values[200:260, 577] = 1
    found = drift(container(values[:200]), container(values[200:]))
    assert found.columns == ("577",)
    assert "In column 577, the share of the value 1 went from" in found.message


def test_the_test_of_one_bin_is_scipys_g_test():
    counts = np.array([[[70.0, 30.0], [20.0, 25.0]]])
    g = stats.chi2_contingency(counts[0], correction=False, lambda_="log-likelihood")
    p = binned_shift.p_values(counts, np.array([[[1.0, 0.0]]]), np.array([[100.0], [45.0]]))
    assert p[0] == pytest.approx(g.pvalue)
    shares = counts[0] / counts[0].sum(axis=1, keepdims=True)
    divergence = stats.entropy(*shares) + stats.entropy(*shares[::-1])
    assert binned_shift.stability_terms(counts).sum() == pytest.approx(divergence)


def test_a_run_keeps_the_finding(tmp_path):
    test = (TEST.assign(age=TEST.age + 30), Y[800:])
    ho.evaluate("naive_bayes", TRAIN, Y[:800], test=test, n_jobs=1, out=tmp_path / "run")
    (found,) = [f for f in ho.load(tmp_path / "run").findings if f.code == "test-drift"]
    assert found.columns == ("age",)

"""Weak slices: what is found, what its numbers mean, and what is never found."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LinearRegression

import heldout as ho
from benchmarks.explain.slices import PLANTED, SETTINGS, meets, one_run
from heldout._data.rows import CodedColumn, Rows
from heldout._data.split import Split
from heldout._inference.design import Design
from heldout._run.slices import find
from heldout._run.slices.halves import halve

ROWS = 1200
RNG = np.random.default_rng(0)
NOISE, OTHER = RNG.normal(size=(2, ROWS))
WEAK = np.arange(ROWS) % 6 == 0
FRAME = pd.DataFrame({"other": OTHER, "region": np.where(WEAK, "north", "south")})
ERRORS = NOISE * np.where(WEAK, 4, 1)
TRUTH = RNG.random(ROWS) < 0.4
SCORES = 1 / (1 + np.exp(-np.where(WEAK, 0, 4) * (TRUTH - 0.5) - NOISE))


def slices_of(features, errors=ERRORS, **options):
    return ho.score(errors, predictions=np.zeros(len(errors)), features=features, **options).slices


@pytest.fixture
def confirming(monkeypatch):
    """The rows of the half that confirmed the latest search."""
    rows = []

    def spy(*arguments):
        halves = halve(*arguments)
        rows[:] = halves.design.row[halves.confirm]
        return halves

    monkeypatch.setattr(find, "halve", spy)
    return rows


@pytest.mark.parametrize("setting", SETTINGS[: len(PLANTED)], ids=PLANTED)
def test_a_planted_slice_is_found_once_and_its_rule_selects_the_rows_that_it_counts(setting):
    X, run = one_run(setting, seed=1)
    (found,) = run.slices
    member, planted = meets(found.where, X), PLANTED[setting.planted](X)
    assert found.rows == member.sum()
    assert (member & planted).sum() > 0.8 * (member | planted).sum()


def column_of(weak, strong, dtype=None):
    return pd.Series([weak if one else strong for one in WEAK], dtype=dtype)


DAYS = pd.Timestamp("2024-03-01") + pd.to_timedelta(
    np.where(WEAK, 0, -30) + np.arange(ROWS) % 29, "D"
)


@pytest.mark.parametrize(
    ("column", "where"),
    [
        (column_of("a, b", "c", "category"), "x = 'a, b'"),
        (column_of(True, False), "x = True"),
        (column_of(None, True, "boolean"), "x is missing"),
        (column_of(3, None, "Int64"), "x is not missing"),
        (column_of(None, "a"), "x is missing"),
        (column_of(np.inf, 0.5), "x = inf"),
        (column_of(2**60 + 1, 2**60), f"x = {2**60 + 1}"),
        (column_of(0.1, 0.2, "float32"), "x = 0.1"),
        (pd.Series(np.where(WEAK, 61, 18) + RNG.integers(43, size=ROWS)), "x > 60"),
        (pd.Series(DAYS), "x >= 2024-03-01"),
        (pd.Series(DAYS.tz_localize("Asia/Tokyo")), "x >= 2024-03-01"),
        (pd.Series(DAYS.strftime("%Y-%m-%d")), "x >= 2024-03-01"),
        (column_of(pd.Timedelta(days=2), pd.Timedelta(days=1)), "x = 2 days"),
    ],
)
def test_each_kind_of_column_reads_as_a_person_would_write_it(column, where):
    (found,) = slices_of(pd.DataFrame({"x": column}))
    assert (found.where, found.columns, found.rows) == (where, ("x",), WEAK.sum())


def test_copies_of_a_column_give_one_slice_on_one_column():
    (found,) = slices_of(FRAME.assign(again=WEAK, nearly=WEAK + 0.3 * OTHER))
    assert (len(found.columns), found.rows) == (1, WEAK.sum())


def test_the_stronger_of_two_slices_comes_first():
    second = np.arange(ROWS) % 6 == 1
    found = slices_of(FRAME.assign(new=second), ERRORS * np.where(second, 3, 1))
    assert [one.where for one in found] == ["region = north", "new = True"]


def test_identifiers_make_no_rule_though_the_table_is_sorted_by_its_errors():
    ids = {"id": np.arange(ROWS), "name": [f"n{i}" for i in range(ROWS)], "same": 1}
    found = slices_of(pd.DataFrame(ids), ERRORS[np.argsort(WEAK)])
    assert found.reason == "every column is an identifier, free text or constant"


def test_one_extreme_row_neither_makes_a_slice_nor_hides_one():
    for row in (0, 6, 12, 18):
        extreme = np.where(np.arange(ROWS) == row, 1e4, 0)
        assert not slices_of(FRAME, NOISE + extreme)
        (found,) = slices_of(FRAME, ERRORS + extreme)
        assert found.where == "region = north"
        assert found.low > found.rest


def test_a_real_but_slight_difference_is_no_slice():
    weak = np.arange(40_000) % 4 == 0
    noise = np.random.default_rng(0).normal(size=len(weak))
    assert not slices_of({"weak": weak}, noise * np.where(weak, 1.15, 1))
    assert slices_of({"weak": weak}, noise * np.where(weak, 1.35, 1))


@pytest.mark.parametrize(
    ("metric", "name", "loss"),
    [
        ("auc", "brier", sk.brier_score_loss),
        ("log_loss", "log_loss", sk.log_loss),
        ("accuracy", "error", lambda y, p, **w: sk.zero_one_loss(y, p >= 0.5, **w)),
        ("mcc", "error", lambda y, p, **w: sk.zero_one_loss(y, p >= 0.5, **w)),
        ("recall", "1 - recall", lambda y, p, **w: 1 - sk.recall_score(y, p >= 0.5, **w)),
        ("f1", "1 - f1", lambda y, p, **w: 1 - sk.f1_score(y, p >= 0.5, **w)),
    ],
)
def test_the_numbers_are_scikit_learns_on_the_confirming_rows(confirming, metric, name, loss):
    weights = 1 + np.arange(ROWS) % 5 / 4
    (found,) = ho.score(TRUTH, SCORES, weights=weights, features=FRAME, metric=metric).slices
    rows = np.array(confirming)
    parts = rows[WEAK[rows]], rows[~WEAK[rows]]
    expected = [loss(TRUTH[part], SCORES[part], sample_weight=weights[part]) for part in parts]
    assert (found.metric, found.rows) == (name, WEAK.sum())
    assert [found.value, found.rest] == pytest.approx(expected)
    assert found.rest < found.low < found.value < found.high


def test_scores_that_are_no_probabilities_lose_by_their_ranks(confirming):
    (found,) = ho.score(TRUTH, 10 * SCORES, features=FRAME).slices
    rows = [row for row in confirming if WEAK[row]]
    wrong = [np.mean((SCORES[TRUTH[r] != TRUTH] > SCORES[r]) == TRUTH[r]) for r in rows]
    assert (found.metric, found.value) == ("ranking error", pytest.approx(np.mean(wrong)))


def test_a_cost_at_another_prevalence_is_not_imposed_on_a_slice(confirming):
    options = {"costs": ho.Costs(fn=5, fp=1), "prevalence": 0.1, "features": FRAME}
    (found,) = ho.score(TRUTH, predictions=SCORES > 0.5, **options).slices
    costs = ((SCORES > 0.5) != TRUTH) * np.where(TRUTH, 5, 1)
    assert found.metric == "unadjusted cost"
    assert found.value == pytest.approx(np.mean([costs[r] for r in confirming if WEAK[r]]))


def test_a_users_gain_is_negated():
    gain = ho.Metric("gain", loss=lambda y, p: 2 - abs(y - p), higher_is_better=True)
    (found,) = slices_of(FRAME, metric=gain)
    assert (found.where, found.metric) == ("region = north", "minus gain")
    assert found.rest < 0 < found.low < found.value < found.high


def test_repeats_of_a_row_add_no_evidence():
    row = np.tile(np.arange(ROWS), 3)
    (once,), (thrice,) = slices_of(FRAME), slices_of(FRAME.iloc[row], ERRORS[row], rows=row)
    assert (thrice.rows, thrice.value) == (once.rows, pytest.approx(once.value))
    assert np.log(thrice.p_adjusted) == pytest.approx(np.log(once.p_adjusted))
    assert (thrice.low, thrice.high) == pytest.approx((once.low, once.high))


def test_one_bad_group_is_no_slice():
    group = np.arange(ROWS) // 40
    errors = NOISE * np.where(group == 7, 5, 1)
    assert slices_of({"level": OTHER[group]}, errors)
    for seed in range(4):
        assert not slices_of({"level": OTHER[group]}, errors, groups=group, random_state=seed)


@pytest.mark.parametrize("roles", [(), ("groups",), ("time",), ("groups", "time")])
def test_the_halves_share_no_row_group_or_time(roles):
    codes = {"groups": RNG.integers(60, size=ROWS), "time": np.arange(ROWS) // 7}
    coded = {role: CodedColumn(codes[role], np.unique(codes[role])) for role in roles}
    splits = [Split(repeat, 0, ROWS, np.arange(ROWS)) for repeat in range(2)]
    design = Design(Rows(NOISE, None, np.arange(ROWS), **coded), splits)
    halves = halve(design, np.ones(2 * ROWS, dtype=bool), np.random.default_rng(0))
    search, confirm = design.row[halves.search], design.row[halves.confirm]
    assert min(len(search), len(confirm)) > 2 * ROWS / 5
    for labels in (np.arange(ROWS), *(codes[role] for role in roles)):
        assert not set(labels[search]) & set(labels[confirm])


def test_noise_seldom_gives_a_slice():
    rng = np.random.default_rng(1)
    runs = [slices_of(rng.normal(size=(400, 4)), rng.standard_t(3, 400)) for _ in range(30)]
    assert sum(map(bool, runs)) <= 1
    assert str(runs[0]).startswith("No weak slice")


def test_too_little_is_said_to_be_too_little():
    run = ho.score(ERRORS[:60], predictions=NOISE[:60], features=FRAME[:60])
    assert run.to_dict()["slices"] == []
    assert "60 tested rows, too few" in run.slices.reason
    assert any(run.slices.reason in note for note in run.to_dict()["notes"])
    assert str(run).count("No search for weak slices") == 1
    assert "5 groups, too few" in slices_of(FRAME, groups=np.arange(ROWS) % 5).reason


def test_evaluate_counts_the_rows_that_a_plan_never_tests_but_not_those_of_another_table():
    X, options = np.column_stack([OTHER, WEAK]), {"explain": True, "n_jobs": 1, "checks": False}
    data = ho.Data(X, ERRORS, time=np.arange(ROWS))
    (found,) = ho.evaluate(LinearRegression(), data, plan=ho.forward(3), **options).slices
    assert (found.where, found.rows) == ("column 1 = 1", WEAK.sum())
    run = ho.evaluate(
        LinearRegression(), X[:301], ERRORS[:301], test=(X[301:], ERRORS[301:]), **options
    )
    assert [(one.where, one.rows) for one in run.slices] == [("column 1 = 1", WEAK[301:].sum())]
    worst = run.worst_rows()
    assert worst["column 0"].tolist() == OTHER[301:][worst["row"]].tolist()


def test_a_candidate_that_rounding_leaves_with_few_rows_does_no_harm():
    (setting,) = (one for one in SETTINGS if one.name == "none: groups")
    assert one_run(setting, seed=47)[1].slices.reason is None


def test_groups_that_differ_in_their_noise_do_not_hide_a_slice():
    group = np.arange(ROWS) // 75
    found = slices_of(FRAME, ERRORS * np.geomspace(1, 30, 16)[group], groups=group)
    assert [one.where for one in found] == ["region = north"]


def test_the_screen_says_that_a_slices_loss_is_from_half_of_the_rows():
    run = ho.score(ERRORS, predictions=np.zeros(ROWS), features=FRAME)
    assert "from the half of the held-out rows" in str(run)

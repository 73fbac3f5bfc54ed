"""A sign of a leak holds in any order of the rows, has the right direction, and is stated truly."""

import numpy as np
import pandas as pd
import pytest

import heldout as ho
from tests.checks.test_target_leak import LEAK, OF_NUMBER
from tests.support.checked import clean_table, errors, findings, only

ROUNDED = {
    "in tens": lambda y, rng: (y / 10).round(),
    "cut off": lambda y, rng: np.floor(1.1 * y),
    "rounded logarithm": lambda y, rng: np.log(y).round(2),
    "rounded root": lambda y, rng: -np.sqrt(y).round(1),
}


def named(X, y, name, **options):
    return ho.Data(X, pd.Series(np.asarray(y), name=name), **options)


@pytest.mark.parametrize("kind", OF_NUMBER | ROUNDED)
def test_sorting_a_file_hides_no_leak(kind):
    X, y, rng = clean_table(classes=0)
    X = X.assign(planted=(OF_NUMBER | ROUNDED)[kind](y, rng))
    orders = [np.argsort(y), np.argsort(-y)]
    if kind in ("noisy copy", *ROUNDED):
        orders.append(np.argsort(X.planted.to_numpy(), kind="stable"))
    for rows in orders:
        assert errors(X.iloc[rows], y[rows]) == LEAK


@pytest.mark.parametrize("kind", ROUNDED)
@pytest.mark.parametrize("dips", [0, 2])
def test_a_trend_hides_no_rounded_copy(kind, dips):
    X, _, rng = clean_table()
    y = 50 + rng.uniform(0, 2, 400).cumsum() + rng.normal(0, dips, 400)
    X = X.assign(planted=ROUNDED[kind](y, rng))
    assert errors(X, y) == errors(ho.Data(X, y, time=np.arange(400))) == LEAK


def test_a_column_that_follows_the_dips_of_a_trend_is_a_leak():
    X, _, rng = clean_table()
    y = np.arange(400) + rng.normal(0, 5, 400)
    planted = pd.cut(y, [-99, 30, 100, 280, 330, 999], labels=list("dacbe"))
    assert errors(X.assign(planted=planted), y, plan=ho.forward()) == LEAK


@pytest.mark.parametrize("growth", [0, 0.01])
def test_totals_and_periods_are_no_rounded_copies(growth):
    for seed in range(8):
        X, _, rng = clean_table(seed=seed)
        rates = 20 * np.exp(growth * np.arange(400))
        first, second = rng.poisson(rates * rng.gamma(2, size=(2, 400))).cumsum(axis=1)
        assert not errors(X.assign(total=first, era=np.arange(400) // 40), second)


@pytest.mark.parametrize("rows", [3, 10, 40])
def test_a_third_value_in_a_few_rows_hides_no_copy(rows):
    X, y, _ = clean_table(1000)
    status = np.array(["paid", "lost"])[y]
    status[np.r_[np.flatnonzero(y)[: rows // 3], np.flatnonzero(y == 0)[: rows - rows // 3]]] = (
        "open"
    )
    assert errors(X.assign(planted=status), y) == LEAK


@pytest.mark.parametrize("name", ["score", "y"])
@pytest.mark.parametrize("cuts", [range(0, 101, 10), [0, 59, 69, 79, 89, 100]])
def test_grades_are_a_leak_of_a_score_that_takes_every_number(name, cuts):
    X, _, rng = clean_table(1000)
    score = rng.integers(1, 101, 1000)
    grades = pd.cut(score, list(cuts), labels=list("JIHGFEDCBA")[: len(cuts) - 1]).astype(str)
    assert errors(named(X.assign(planted=grades), score, name)) == LEAK


def test_what_contains_numbered_things_is_no_leak_of_their_numbers():
    X, _, rng = clean_table()
    plot = np.sort(np.r_[1:61, rng.integers(1, 61, 340)])
    X = X.assign(field=[f"f{n}" for n in (plot - 1) // 6])
    assert not errors(ho.Data(X, plot, task="regression"))


@pytest.mark.parametrize("classes", [2, 3])
def test_days_past_due_are_a_leak(classes):
    X, y, rng = clean_table(classes=classes)
    days = np.choose(
        y, [rng.poisson(5, 400), *rng.integers([[90], [500]], [[400], [900]], (2, 400))]
    )
    for rows in (np.arange(400), np.argsort(days), np.argsort(y)):
        assert errors(X.assign(planted=days).iloc[rows], y[rows]) == LEAK


def test_a_function_is_called_exact_only_without_exceptions():
    X, y, rng = clean_table(1000, classes=0)
    for values in (y, np.log(y), (y - np.median(y)) ** 2):
        assert "an exact function" in only("target-leak", X.assign(planted=values), y).message
        for count in (1, 10, 25):
            for wrong in (0, rng.permutation(values)):
                planted = np.where(np.arange(1000) < count, wrong, values)
                for finding in findings(X.assign(planted=planted), y):
                    assert "exact" not in finding.message
    finding = only("target-leak", X.assign(planted=np.where(np.arange(1000) < 30, 0, y)), y)
    assert (finding.severity, "In most rows" in finding.message) == ("error", True)


def test_bands_with_exceptions_are_said_to_have_them():
    X, y, _ = clean_table(1000, classes=0)
    bands = np.array(pd.qcut(y, 4, labels=list("abcd")))
    assert "bands of the target. " in only("target-leak", X.assign(planted=bands), y).message
    bands[y.argmin()] = "b"
    assert "a few exceptions" in only("target-leak", X.assign(planted=bands), y).message


def test_a_sign_that_was_seen_in_a_sample_says_so():
    X, y, _ = clean_table(6000, classes=0)
    assert "In a sample of 5,000 rows, it" in only("target-leak", X.assign(planted=y), y).message


@pytest.mark.parametrize("name", ["pop_last_year", "baseline", "pop_2019", "prevPop"])
def test_an_earlier_value_is_no_error_unless_it_is_the_target(name):
    X, before, rng = clean_table(1000, classes=0)
    grown = before * rng.normal(1, 0.01, 1000)
    for y in (grown, np.where(rng.random(1000) < 0.05, grown, before)):
        assert only("target-leak", named(X.assign(**{name: before}), y, "pop")).severity != "error"
    assert errors(named(X.assign(**{name: before}), before, "pop")) == [("target-leak", name)]


def test_the_noise_shows_which_of_the_two_came_first():
    for seed in range(4):
        X, first, rng = clean_table(4000, classes=0, seed=seed)
        second = first + rng.normal(0, 0.1 * first.std(), 4000)
        assert not errors(X.assign(planted=first), second)
        assert errors(X.assign(planted=second), first) == LEAK


@pytest.mark.parametrize("declared", [False, True])
def test_two_sensors_are_warnings_and_two_copies_of_one_are_errors(declared):
    X, _, rng = clean_table(1000)
    y = 20 + 8 * np.sin(np.arange(1000) / 58) + rng.normal(0, 2, 1000)
    a, b = y + rng.normal(0, 0.5, (2, 1000))
    time = np.arange(1000) if declared else None
    found = findings(ho.Data(X.assign(a=a, b=b), y, time=time))
    assert [f.severity for f in found if f.code == "target-leak"] == ["warning"] * 2
    assert len(errors(ho.Data(X.assign(a=a, b=a.round(1)), y, time=time))) == 2


def test_many_readings_of_the_target_are_still_warnings():
    X, y, rng = clean_table(classes=0)
    X = pd.concat([X, X.add_suffix("_")], axis=1)
    X = X.assign(**{name: y + rng.normal(0, 0.05 * y.std(), 400) for name in "abcd"})
    assert [f.severity for f in findings(X, y)] == ["warning"] * 4

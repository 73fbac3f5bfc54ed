"""Scores on other scales, and other people's IDs."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

import heldout as ho


def compare(scores, **roles):
    return ho.compare(scores, higher_is_better=True, **roles)


@pytest.mark.parametrize(("wrong", "right"), [(0, 100), (-1, 1)])
@pytest.mark.parametrize("groups", [None, np.arange(400) // 20])
def test_right_and_wrong_answers_get_the_same_intervals_on_every_scale(wrong, right, groups):
    line, span = np.arange(400), right - wrong
    hits = {"A": line > 5, "B": line >= 0, "C": line % 3 > 0}
    plain = compare(hits, groups=groups)
    scaled = compare({k: np.where(v, right, wrong) for k, v in hits.items()}, groups=groups)
    for name, own in plain.models.items():
        ends = wrong + span * np.array([own.low, own.high])
        assert [scaled.models[name].low, scaled.models[name].high] == pytest.approx(ends)
    for one, other in zip(plain.comparisons, scaled.comparisons, strict=True):
        expected = [span * one.low, span * one.high, one.p_value]
        assert [other.low, other.high, other.p_value] == pytest.approx(expected)


def test_one_miss_in_a_hundred_does_not_show_97_percent():
    result = compare({"A": [0] + [100] * 99})
    assert result.estimate().low == pytest.approx(
        100 * proportion_confint(99, 100, method="wilson")[0]
    )
    assert not result.meets("A >= 97")


def test_grades_near_the_ceiling_get_a_note():
    result = compare({"top": [1, 4, 4] + [5] * 57, "even": [1, 2, 3, 4, 5] * 12})
    (note,) = result.notes
    assert "mean of top, so its interval may be too narrow" in note


def test_scores_whose_squares_vanish_are_refused():
    with pytest.raises(ho.InputError, match="too small.*logarithms"):
        compare({"A": np.arange(20) * 1e-200, "B": np.arange(20)[::-1] * 2e-200})


def test_the_column_of_items_is_no_system():
    frame = pd.DataFrame({"id": range(20), "A": np.arange(20) % 2})
    with pytest.raises(ho.InputError, match="'id' is given as items= and also as a system"):
        compare(frame, items=frame.id)


def test_tuples_are_ids():
    number, values = np.arange(80) % 40, np.random.default_rng(0).random(80)
    pairs = [("task " + str(n // 10), n % 10) for n in number]
    found, expected = (compare(values, items=ids) for ids in (pairs, number))
    assert found.items == 40
    assert found.estimate().low == pytest.approx(expected.estimate().low)
    assert str(found).startswith("The mean score is")
    seeds = np.arange(80) // 40
    found, expected = (ho.score(number % 2, values, rows=r, seeds=seeds) for r in (pairs, number))
    assert found.estimate().low == pytest.approx(expected.estimate().low)


def test_equal_scores_under_every_seed_say_why_there_is_no_interval():
    result = compare({"A": [0.8, 0.81, 0.82], "B": [0.7] * 3}, seeds=[1, 2, 3])
    assert "those do not vary" in result.estimate("B").reason

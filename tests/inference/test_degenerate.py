"""Data that shows no variance is not data without any."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import heldout as ho

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
TRUTH = np.tile([0, 1], 25)


def widths(run, model=None):
    entry = run.delivered if model is None else run.models[model]
    return {name: e.high - e.low for name, e in entry.metrics.items() if e.value is not None}


@pytest.mark.parametrize("scores", [TRUTH * 1.0, 1.0 - TRUTH, np.full(50, 0.5), 0.2 + 0.6 * TRUTH])
@pytest.mark.parametrize("groups", [None, np.arange(50) // 2])
def test_no_interval_of_a_classifier_has_zero_width(scores, groups):
    assert min(widths(ho.score(TRUTH, scores, groups=groups)).values()) > 0.005


@pytest.mark.parametrize("offset", [0, 1])
def test_no_interval_of_a_regression_has_zero_width(offset):
    truth = np.arange(50) + 0.5
    found = widths(ho.score(truth, predictions=truth + offset))
    assert len(found) == 4
    assert min(found.values()) > 1e-4


def test_more_perfect_rows_leave_less_room():
    few, many = (ho.score(y, y * 1.0).estimate("brier") for y in (TRUTH, np.tile(TRUTH, 20)))
    assert 0 < many.high < few.high / 10


def test_a_users_score_that_never_varies_keeps_a_width():
    agreement = ho.Metric("agreement", score=lambda truth, calls: np.mean(truth == calls))
    found = ho.score(TRUTH, predictions=TRUTH, metric=agreement).estimate()
    assert found.low == pytest.approx(0.9287, abs=1e-4)


def test_a_target_and_predictions_without_any_scale_give_a_reason():
    found = ho.score(np.full(9, 2.5), predictions=np.full(9, 2.5), task="regression").estimate()
    assert (found.value, found.low, found.high) == (0, None, None)
    assert "scale" in found.reason


def test_one_group_gives_a_reason():
    run = ho.score(TRUTH, np.arange(50.0), groups=np.zeros(50))
    assert (run.estimate().low, run.comparisons[0].p_value) == (None, None)
    assert run.estimate().reason == "one group is too few for a confidence interval"


def test_identical_predictions_give_p_of_one():
    scores = np.random.default_rng(0).random(50)
    run = ho.score(TRUTH, {"a": scores, "b": scores})
    assert {run.compare("a", "b", metric).p_value for metric in run.delivered.metrics} == {1}


@pytest.mark.parametrize("metric", ["accuracy", "auc", "brier", "f1"])
def test_the_same_difference_in_every_row_is_only_as_sure_as_the_rows_are_many(metric):
    few, many = (
        ho.score(y, {"a": y * 1.0, "b": 1.0 - y}).compare("a", "b", metric)
        for y in (TRUTH[:4], TRUTH)
    )
    assert few.p_value > 0.01
    assert 0 < many.p_value < 1e-6
    assert few.low < few.high


def test_a_few_positive_rows_do_not_prove_an_auc():
    truth = np.repeat([0, 1], [98, 2])
    scores = np.append(np.arange(98.0), [70.5, 75.5])
    assert ho.score(truth, scores).comparisons[0].p_value > 0.05


@given(st.data(), st.integers(2, 25), st.sampled_from([0.5, 0.95, 0.999]))
def test_every_interval_is_finite_and_holds_its_value(data, size, level):
    def column(values):
        return np.array(data.draw(st.lists(st.sampled_from(values), min_size=size, max_size=size)))

    truth, weights = column([0, 1]), column([0.0, 1.0, 50.0])
    truth[:2], weights[0] = (0, 1), 1
    groups = data.draw(st.sampled_from([None, column([0, 1, 2, 3])]))
    scores = {name: column([0.0, 0.3, 0.5, 1.0]) for name in "ab"}
    run = ho.score(truth, scores, weights=weights, groups=groups, level=level)
    for metric, found in run.models["a"].metrics.items():
        test = run.compare("a", "b", metric)
        if found.low is None:
            assert found.reason
            continue
        assert -math.inf < found.low <= found.value <= found.high < math.inf
        assert found.low < found.high
        assert test.reason if test.p_value is None else 0 <= test.p_value <= 1

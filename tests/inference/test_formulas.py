"""The default intervals and tests against values worked out elsewhere."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression

import heldout as ho
from benchmarks.coverage.learners import Discriminant, NeighbourVote
from benchmarks.coverage.populations import Gaussians, Linear

Z = stats.norm.ppf(0.975)


def bounds(estimate):
    return estimate.low, estimate.high


def wilson(hits, size):
    return tuple(stats.binomtest(hits, size).proportion_ci(method="wilson"))


def test_wilson_is_widened_for_overlapping_training_sets():
    y = np.repeat([0, 1], [180, 20])
    run = ho.evaluate(DummyClassifier(), np.zeros((200, 1)), y, metric="error", checks=False)
    assert bounds(run.estimate()) == pytest.approx((0.05976, 0.16264), abs=5e-6)


def test_a_fixed_model_gets_the_textbook_wilson_on_each_denominator():
    truth, calls = (
        np.repeat([1, 1, 0, 0], [30, 10, 5, 55]),
        np.repeat([1, 0, 1, 0], [30, 10, 5, 55]),
    )
    run = ho.score(truth, predictions=calls)
    assert bounds(run.estimate("accuracy")) == pytest.approx(wilson(85, 100))
    assert bounds(run.estimate("recall")) == pytest.approx(wilson(30, 40))
    assert bounds(run.estimate("precision")) == pytest.approx(wilson(30, 35))
    assert bounds(run.estimate("f1")) == pytest.approx([2 * j / (1 + j) for j in wilson(30, 45)])


def test_an_unseen_miss_still_widens_a_cost():
    truth, calls = np.repeat([1, 0, 0], [4, 16, 180]), np.repeat([1, 1, 0], [4, 16, 180])
    cost = ho.score(truth, predictions=calls, costs=ho.Costs(fn=50, fp=1)).estimate()
    reach = math.hypot(50 * wilson(0, 200)[1], wilson(16, 200)[1] - 0.08)
    assert bounds(cost) == pytest.approx((wilson(16, 200)[0], 0.08 + reach))


def test_a_loss_gets_a_t_interval_on_the_log_scale():
    draw = Linear().draw(np.random.default_rng(0), 150)
    run = ho.evaluate(LinearRegression(), draw.X, draw.y, metric="mae", plan=5, checks=False)
    own = run.predictions.query("model == 'LinearRegression'")
    losses = (own.truth - own.prediction).abs().to_numpy()
    df = min(149, 300 / (stats.kurtosis(losses, fisher=False) - 1))
    reach = stats.t.ppf(0.975, df) * math.sqrt(1.5) * stats.sem(losses) / losses.mean()
    assert bounds(run.estimate()) == pytest.approx(losses.mean() * np.exp([-reach, reach]))


def test_heavy_tails_stretch_only_the_upper_end():
    errors = np.random.default_rng(0).standard_t(3, 300)
    mse = ho.score(errors, predictions=np.zeros(300), metric="mse").estimate()
    assert math.log(mse.high / mse.value) > 1.3 * math.log(mse.value / mse.low)


def test_a_perfect_auc_gets_newcombes_interval():
    truth = np.repeat([0, 1], [30, 10])

    def excess(t):
        variance = t * (1 - t) * (1 + 19 * ((1 - t) / (2 - t) + t / (1 + t))) / 300
        return (1 - t) ** 2 - Z**2 * variance

    auc = ho.score(truth, np.arange(40.0)).estimate("auc")
    assert bounds(auc) == pytest.approx((optimize.brentq(excess, 0.5, 0.999), 1))


def test_the_auc_interval_nears_delongs_on_many_rows():
    draw = Gaussians(distance=3).draw(np.random.default_rng(0), 20_000)
    run = ho.score(draw.y, draw.X.sum(axis=1))
    delong = run.estimate(interval="delong")
    width = delong.high - delong.low
    assert bounds(run.estimate()) == pytest.approx(bounds(delong), abs=0.05 * width)


def test_two_fixed_models_get_the_paired_t():
    truth, a, b = np.random.default_rng(0).normal(size=(3, 60))
    found = ho.score(truth, predictions={"a": a, "b": b / 2}, metric="mse").compare("a", "b")
    expected = stats.ttest_rel((truth - a) ** 2, (truth - b / 2) ** 2)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert bounds(found) == pytest.approx(tuple(expected.confidence_interval()))


def test_equal_groups_are_tested_by_their_means():
    truth, a, b = np.random.default_rng(1).normal(size=(3, 60))
    groups = np.repeat(np.arange(12), 5)
    run = ho.score(truth, predictions={"a": a, "b": b}, metric="mae", groups=groups)
    means = (np.abs(truth - a) - np.abs(truth - b)).reshape(12, 5).mean(axis=1)
    assert run.compare("a", "b").p_value == pytest.approx(stats.ttest_1samp(means, 0).pvalue)


@pytest.mark.parametrize("metric", ["accuracy", "f1", "mcc", "auc", "average_precision", "brier"])
def test_copies_within_a_group_do_not_narrow_an_interval(metric):
    draw = Gaussians().draw(np.random.default_rng(0), 200)
    scores, copies = stats.norm.cdf(draw.X[:, 0] - 0.3), np.repeat(np.arange(200), 5)
    once = ho.score(draw.y, scores).estimate(metric)
    copied = ho.score(draw.y[copies], scores[copies], groups=copies).estimate(metric)
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.04)


def test_weights_count_by_their_effective_number():
    weights = np.tile([1.0, 3.0], 50)
    calls = np.repeat([0, 1, 1, 0], [40, 10, 40, 10])
    found = ho.score(np.repeat([0, 1], 50), predictions=calls, weights=weights).estimate("accuracy")
    assert weights.sum() ** 2 / (weights**2).sum() == 80
    assert bounds(found) == pytest.approx(wilson(64, 80))


def test_errors_in_the_heavy_rows_count_for_less_than_that():
    truth, weights = np.tile([0, 1], 100), np.repeat([10.0, 1.0], [10, 190])
    calls = np.where(np.arange(200) < 4, 1 - truth, truth)
    found = ho.score(truth, predictions=calls, weights=weights).estimate("error")
    share, size = 40 / 290, 290**2 / 1190
    assert found.high - found.low > 1.3 * 2 * Z * math.sqrt(share * (1 - share) / size)


@pytest.mark.parametrize(
    ("model", "least", "most"), [(Discriminant(), 1.15, 1.4), (NeighbourVote(1), 1.45, 2)]
)
def test_the_widening_follows_the_learners_instability(model, least, most):
    draw = Gaussians(2, 2).draw(np.random.default_rng(0), 600)
    error = ho.evaluate(model, draw.X, draw.y, metric="error", checks=False).estimate()
    # Wilson's upper bound solves (bound - share)² = z² c bound (1 - bound) / n.
    factor = (error.high - error.value) ** 2 * 600 / (Z**2 * error.high * (1 - error.high))
    assert least < factor < most


@pytest.mark.parametrize(("groups", "expected"), [(None, (0.71, 0.78)), ("id", (0.66, 0.82))])
def test_patients_widen_the_auc_of_their_visits(reference, groups, expected):
    visits = pd.read_csv(reference / "files" / "visits_predictions.csv")
    run = ho.score(visits.y, visits.glm, groups=groups and visits[groups])
    assert bounds(run.estimate("auc")) == pytest.approx(expected, abs=0.012)

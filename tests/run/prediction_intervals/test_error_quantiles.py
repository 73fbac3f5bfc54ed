"""The table of intervals, against plain NumPy and known distributions."""

import json
import math

import numpy as np
import pytest
from scipy import stats

import heldout as ho
from heldout._run.prediction_intervals.quantiles import HeldOut, interval_table, target_limits
from heldout._run.prediction_intervals.table import IntervalTable

UNBOUNDED = (-math.inf, math.inf)


def table_of(prediction, truth, weight=None, row=None, group=None):
    weight = np.ones(len(truth)) if weight is None else weight
    row = np.arange(len(truth)) if row is None else row
    return interval_table(HeldOut(prediction, truth, weight, row, group), target_limits(truth))


@pytest.mark.parametrize("level", [0.5, 0.8, 0.9, 0.99])
def test_one_band_gives_numpys_conformal_quantiles(level):
    errors = np.random.default_rng(0).normal(size=399)
    expected = np.quantile(errors, [(1 - level) / 2, (1 + level) / 2], method="weibull")
    found = table_of(np.zeros(399), errors).around(np.array([0.0, 7.0]), level)
    np.testing.assert_allclose(found, [expected, expected + 7], atol=1e-9)


@pytest.mark.parametrize("level", [0.5, 0.87, 0.9, 0.99])
def test_the_true_coverage_holds_at_each_prediction_of_a_skewed_target(level):
    rng, at = np.random.default_rng(1), np.array([1.2, 2, 5, 10, 18])
    prediction = np.exp(rng.uniform(0, 3, 40_000))
    bounds = table_of(prediction, prediction * rng.lognormal(0, 0.5, 40_000)).around(at, level)
    covered = np.diff(stats.lognorm(0.5).cdf(bounds / at[:, None]))[:, 0]
    np.testing.assert_allclose(covered, level, atol=0.1 * math.sqrt(level * (1 - level)))
    assert (np.diff(np.diff(bounds)[:, 0]) > 0).all()


@pytest.mark.parametrize("rows", [19, 40, 300])
def test_few_rows_cover_at_the_level_on_average(rows):
    rng, covered = np.random.default_rng(rows), []
    for _ in range(150):
        prediction, at = rng.normal(size=rows), rng.normal(size=20)
        bounds = table_of(prediction, prediction + rng.normal(size=rows)).around(at, 0.9)
        covered.append(np.diff(stats.norm.cdf(bounds - at[:, None])).mean())
    assert np.mean(covered) == pytest.approx(0.9, abs=0.02)


def test_counts_include_zero_and_never_go_below_it():
    rng, at = np.random.default_rng(2), np.array([-5, 0.3, 1, 2])
    mean = rng.uniform(0.2, 12, 20_000)
    table = table_of(mean, rng.poisson(mean).astype(float))
    assert table.around(at, 0.9)[:, 0].tolist() == [0, 0, 0, 0]
    low, high = table.around(mean, 0.9).T
    covered = stats.poisson.cdf(high, mean) - stats.poisson.cdf(np.ceil(low) - 1, mean)
    assert covered.mean() == pytest.approx(0.9, abs=0.015)


@pytest.mark.parametrize(
    ("truth", "limits"),
    [
        (np.linspace(3, 9, 100), (0, math.inf)),
        (np.linspace(-9, -3, 100), (-math.inf, 0)),
        (np.linspace(-1, 9, 100), UNBOUNDED),
        (np.repeat([1.0, 2, 3, 4, 5], 20), (1, 5)),
        (np.repeat([0.0, 1, 2, 3], [40, 35, 20, 5]), (0, math.inf)),
    ],
)
def test_limits(truth, limits):
    assert target_limits(truth) == limits


@pytest.mark.parametrize("seed", range(40))
def test_intervals_are_finite_nested_and_stored_exactly(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([3, 25, 300, 2500]))
    signal = rng.normal(size=rows) * 10.0 ** rng.integers(-1, 2)
    noisy = signal + rng.standard_t(2, rows)
    truth = [noisy, np.maximum(noisy, 0).round(), np.clip(noisy, -1, 1), signal, 0 * noisy][
        seed % 5
    ]
    prediction = [signal, signal.round(), 0 * signal, np.sign(signal)][seed % 4]
    table = table_of(prediction, truth, rng.uniform(0.5, 1, rows) if seed % 3 else None)
    stored = IntervalTable.from_json(json.loads(json.dumps(table.to_json(), allow_nan=False)))
    at, levels = np.append(prediction[:50], [-1e6, 1e6]), np.linspace(0.01, table.levels[-1], 30)
    bounds = np.array([table.around(at, level) for level in levels])
    assert np.isfinite(bounds).all()
    assert (np.diff(bounds) >= 0).all()
    assert (np.diff(bounds, axis=0) * [-1, 1] >= -1e-9).all()
    assert table.limits[0] <= bounds.min() <= bounds.max() <= table.limits[1]
    np.testing.assert_array_equal(stored.around(at, levels[20]), bounds[20])


def test_weights_choose_the_rows_that_the_level_is_about():
    rng = np.random.default_rng(3)
    wide = rng.random(20_000) < 0.5
    truth = rng.normal(size=20_000) * np.where(wide, 5, 1)
    bounds = table_of(np.zeros(20_000), truth, np.where(wide, 9.0, 1)).around(np.zeros(1), 0.9)[0]
    covered = 0.9 * stats.norm.cdf(bounds / 5) + 0.1 * stats.norm.cdf(bounds)
    assert covered[1] - covered[0] == pytest.approx(0.9, abs=0.01)


def test_repeats_add_no_rows_and_the_level_that_is_offered_works():
    truth = np.random.default_rng(4).normal(size=300)
    table = table_of(np.zeros(300), truth, row=np.tile(np.arange(30), 10))
    with pytest.raises(ho.InputError, match=r"at least 39 held-out rows.* 30 rows.*at most 0\.93,"):
        table.around(np.zeros(1), 0.95)
    assert table.around(np.zeros(1), 0.93).shape == (1, 2)


def test_one_wild_row_widens_nothing():
    rng, at = np.random.default_rng(5), np.linspace(-2, 2, 9)
    prediction = rng.normal(size=2000)
    truth = prediction + rng.normal(size=2000)
    usual = table_of(prediction, truth).around(at, 0.9)
    truth[0] = 1e9
    np.testing.assert_allclose(table_of(prediction, truth).around(at, 0.9), usual, atol=0.15)


def test_bands_do_not_learn_the_errors_of_single_groups():
    rng, group = np.random.default_rng(6), np.repeat(np.arange(20), 100)
    prediction = rng.normal(size=20)[group] + rng.normal(0, 0.05, 2000)
    truth = prediction + rng.normal(size=20)[group] + rng.normal(0, 0.2, 2000)
    assert len(table_of(prediction, truth).knots) > 5
    assert len(table_of(prediction, truth, group=group).knots) == 1

"""Seasons on calendars that are not quite regular."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

import heldout as ho


def data_at(times):
    values = np.random.default_rng(0).normal(size=len(times))
    return ho.Data(np.arange(len(times))[:, None], values, time=times), pd.Series(values, times)


def naive(data, plan, baseline, metric="mae"):
    run = ho.evaluate(DummyRegressor(), data, plan=plan, baseline=baseline, checks=False)
    return run.estimate(model="baseline", metric=metric).value


def test_the_leap_day_is_forecast_from_the_28th():
    data, y = data_at(pd.date_range("2022-01-01", "2024-03-31"))
    tested = y["2024-02":]
    errors = tested.to_numpy() - y[tested.index - pd.DateOffset(years=1)].to_numpy()
    assert naive(data, ho.forward(2, horizon="1M"), "1Y") == pytest.approx(np.abs(errors).mean())


def test_a_repeated_hour_is_not_forecast_from_itself():
    hours = pd.date_range("2024-10-25", "2024-10-29 23:00", freq="h", tz="Europe/Berlin")
    data, y = data_at(hours)
    y = y.tz_localize(None)
    latest = y.groupby(level=0).last()
    errors = np.abs(y.to_numpy() - latest.reindex(y.index - pd.Timedelta(days=1)).to_numpy())
    expected = errors[-24:].mean() / np.nanmean(errors[:-24])
    assert naive(data, ho.forward(1, horizon="1D"), "1D", "mase") == pytest.approx(expected)


@pytest.mark.parametrize("step", [pd.offsets.BMonthEnd(), pd.offsets.BMonthBegin(), "WOM-3FRI"])
def test_monthly_rows_on_a_day_that_moves(step):
    data, y = data_at(pd.date_range("2018-01-01", periods=64, freq=step))
    plan = ho.forward(12, gap="1M", window="2Y", horizon="1M")
    for month, split in enumerate(plan.splits(data), 52):
        assert list(split.test) == [month]
        assert list(split.train) == list(range(month - 25, month - 1))
    assert naive(data, plan, "12M") == pytest.approx(y.diff(12).abs().iloc[52:].mean())


@pytest.mark.parametrize(
    ("step", "season", "fit"),
    [("W", "1Y", "52W"), ("W", "365D", "52W"), ("W", "1M", "4W"), ("MS", "365D", "12M")],
)
def test_a_season_that_cuts_across_the_step_is_refused(step, season, fit):
    data, _ = data_at(pd.date_range("1990-01-01", periods=800, freq=step, tz="Europe/Berlin"))
    with pytest.raises(ho.InputError, match=f'does not fit rows .* Use the baseline "{fit}"'):
        naive(data, ho.forward(2, horizon=4), season)
    assert naive(data, ho.forward(2, horizon=4), fit) > 0

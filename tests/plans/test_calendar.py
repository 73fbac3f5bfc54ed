"""Gaps, windows and horizons, against a plain version in pandas."""

import pickle
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

import heldout as ho
from heldout._plans.forward import Forward, latest_window
from heldout._plans.plan import describe_plan

DAYS = pd.date_range("2024-01-01", periods=100)


def data_at(times, **more):
    return ho.Data(np.zeros((len(times), 1)), np.arange(len(times)) + 0.5, time=times, **more)


def rows_of(data):
    return data._dataset.rows


def before(moment, span, times=1):
    """pandas counts a DateOffset on the wall clock, and a Timedelta in elapsed time."""
    count, unit = int(span[:-1]) * times, span[-1]
    if unit == "h":
        return moment - pd.Timedelta(hours=count)
    return moment - pd.DateOffset(**{{"D": "days", "W": "weeks", "M": "months"}[unit]: count})


def plain_splits(time, k, gap, window, horizon):
    """None where a split is empty."""
    end, found = time.max(), []
    for back in range(k, 0, -1):
        test = time[(time > before(end, horizon, back)) & (time <= before(end, horizon, back - 1))]
        if test.empty:
            return None
        edge = before(test.min(), gap)
        train = time[time < edge]
        train = train[train >= before(edge, window)] if window else train
        if train.empty:
            return None
        found.append((sorted(train.index), sorted(test.index)))
    return found


@pytest.mark.parametrize("seed", range(60))
def test_splits_equal_plain_pandas(seed):
    rng = np.random.default_rng(seed)
    zone = [None, "Europe/Berlin", "America/New_York", "Australia/Lord_Howe"][seed % 4]
    days = pd.date_range(end=f"2023-{rng.choice(['04', '11'])}-{rng.integers(1, 28)}", periods=200)
    days = days[rng.random(200) > rng.choice([0, 0.3])]
    # No bound may fall in the hour that a clock skips or repeats, where pandas has no answer.
    hours = [[0], [0, 20, 23], [19, 21, 22]][seed % 3]
    moments = pd.DatetimeIndex([day + pd.Timedelta(hours=hour) for day in days for hour in hours])
    time = pd.Series(moments.tz_localize(zone).repeat(rng.integers(1, 4, len(moments))))
    time = time.sample(frac=1, random_state=seed).reset_index(drop=True)
    k, lengths = (
        int(rng.integers(1, 5)),
        {
            "gap": str(rng.choice(["0D", "1D", "7D", "1M", "12h"])),
            "window": rng.choice([None, "1D", "30D", "2M", "6W", "240h"]),
            "horizon": str(rng.choice(["1D", "7D", "2W", "1M", "96h"])),
        },
    )
    given = time.astype(str) if seed % 5 == 0 else time
    plan, data = ho.forward(k, **lengths), data_at(given)
    if (wanted := plain_splits(time, k, **lengths)) is None:
        with pytest.raises(ho.InputError, match=r"empty|no row|leaves none|nothing to train"):
            plan.splits(data)
        return
    assert [(sorted(split.train), sorted(split.test)) for split in plan.splits(data)] == wanted
    if lengths["window"]:
        last = time.index[time > before(time.max(), lengths["window"])]
        assert sorted(latest_window(plan, rows_of(data))) == list(last)


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        DAYS.date,
        DAYS.strftime("%Y-%m-%d"),
        DAYS.to_period("D"),
        DAYS.tz_localize("America/New_York"),
        DAYS.tz_localize("America/New_York").tz_convert(None),
        DAYS.tz_localize("Europe/London").tz_convert("UTC"),
        DAYS - DAYS[0],
        DAYS.to_numpy().astype("M8[D]"),
    ],
)
def test_daily_rows_count_whole_days(times):
    plan = ho.forward(2, gap="7D", window=timedelta(60), horizon="2W")
    found = [(list(split.train), list(split.test)) for split in plan.splits(data_at(times))]
    assert found == [
        (list(range(5, 65)), list(range(72, 86))),
        (list(range(19, 79)), list(range(86, 100))),
    ]


@pytest.mark.parametrize("frequency", ["MS", "ME"])
@pytest.mark.parametrize("months", [26, 27, 28])
def test_monthly_rows_count_whole_months(frequency, months):
    data = data_at(pd.date_range("2021-01-01", periods=months, freq=frequency))
    by_span = ho.forward(5, gap="1M", window="1Y", horizon="2M").splits(data)
    by_rows = ho.forward(5, gap=1, window=12, horizon=2).splits(data)
    for one, other in zip(by_span, by_rows, strict=True):
        assert (list(one.train), list(one.test)) == (list(other.train), list(other.test))


def test_days_that_end_with_a_month_are_tested_by_calendar_months():
    days = pd.date_range("2023-01-01", "2023-06-30")
    splits = ho.forward(4, horizon="1M").splits(data_at(days))
    assert [set(days[split.test].month) for split in splits] == [{3}, {4}, {5}, {6}]


def test_the_day_on_which_the_clocks_go_back_has_25_hours():
    hours = pd.date_range("2023-10-20", "2023-10-30 23:45", freq="15min", tz="Europe/Berlin")
    splits = ho.forward(3, horizon="1D").splits(data_at(hours))
    assert [len(split.test) / 4 for split in splits] == [24, 25, 24]
    assert {len(split.test) for split in ho.forward(3, horizon="24h").splits(data_at(hours))} == {
        96
    }


@pytest.mark.parametrize("form", ["csv", "day-first", "parquet"])
def test_a_file_keeps_its_local_clock(form, tmp_path):
    days = pd.date_range("2023-10-01", "2023-11-01", tz="Europe/Berlin")
    frame, path = pd.DataFrame({"day": days, "x": 1.0, "y": np.arange(32) + 0.5}), tmp_path / "file"
    frame.loc[3, "y"] = None
    if form == "parquet":
        frame.to_parquet(path)
    else:
        frame.to_csv(path, index=False, date_format=None if form == "csv" else "%d.%m.%Y %H:%M%z")
    with pytest.warns(ho.HeldoutWarning):
        data = ho.read_data(path, target="y", time="day")
    (split,) = ho.forward(1, gap="2D", window="7D", horizon="1W").splits(data)
    assert (list(split.train), list(split.test)) == (list(range(15, 22)), list(range(24, 31)))


def test_numbers_of_rows_equal_scikit_learns():
    data = ho.Data(np.zeros((100, 1)), np.arange(100) + 0.5)
    theirs = TimeSeriesSplit(4, gap=3, max_train_size=60, test_size=10).split(data.X)
    for split, (train, test) in zip(
        ho.forward(4, gap=3, window=60, horizon=10).splits(data), theirs, strict=True
    ):
        assert (list(split.train), list(split.test)) == (list(train), list(test))


@pytest.mark.parametrize(
    ("times", "lengths", "message"),
    [
        (None, {"gap": "7D"}, "a gap of 7 days needs dates, but the data has no time. Name"),
        (range(100), {"window": "7D"}, "a window of 7 days needs dates, but the time holds numb"),
        (DAYS - DAYS[0], {"horizon": "1M"}, "durations, which have no months"),
        (DAYS, {"horizon": "30D"}, "from 2024-01-01 to 2024-04-09. .* at most 3 folds"),
        (DAYS, {"horizon": 50}, "nothing to train on, since the rows number 100. .* 1 fold"),
        (DAYS, {"gap": "1Y"}, "a gap of 1 year leaves none of the 20 rows"),
        (DAYS, {"window": "12h"}, "holds no row .* from 2024-01-21, .* longer window"),
        (pd.bdate_range(end="2024-04-09", periods=100), {"horizon": "1D"}, "04-05 and 2024-04-08"),
        (DAYS, {"window": 0}, "the window must be a whole number of at least 1"),
        (DAYS, {"horizon": "0D"}, "holds no rows"),
        (DAYS, {"gap": 1.5}, "whole number"),
        (DAYS, {"gap": "5m"}, "ambiguous"),
    ],
)
def test_what_cannot_be_split_says_why(times, lengths, message):
    data = ho.Data(np.zeros((100, 1)), np.arange(100) + 0.5, time=times)
    with pytest.raises(ho.InputError, match=message):
        ho.evaluate("linear", data, plan=ho.forward(4, **lengths))


def test_the_description_says_what_ran():
    def words(plan, times=DAYS):
        return describe_plan(plan, rows_of(data := data_at(times)), plan.splits(data))

    assert words(ho.forward(2, gap="1W", window="60D", horizon=np.timedelta64(7, "D"))) == (
        "2 forward splits in time, each testing 7 days, with a gap of 1 week and a training "
        "window of 60 days"
    )
    assert words(ho.forward(2, window="1Y")).endswith("window of up to 1 year")
    assert words(ho.forward(1, horizon=10), DAYS.repeat(3)).endswith("testing about 10 rows")


def test_a_plan_that_was_pickled_without_a_window_loads():
    old = object.__new__(Forward)
    old.__dict__.update(k=3, gap=2)
    loaded = pickle.loads(pickle.dumps(old))
    assert loaded == ho.forward(3, gap=2)
    assert repr(loaded) == "Forward(k=3, gap=2)"

from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from heldout import InputError
from heldout._data.dataset import Dataset
from heldout._data.spans import local_times, parse_span

HOURS = pd.date_range("2023-10-27", periods=120, freq="h", tz="Europe/Berlin")


def time_of(values):
    return Dataset(np.zeros((len(values), 1)), np.arange(len(values)) + 0.5, time=values).rows.time


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("7D", "7 days"),
        ("2 weeks", "2 weeks"),
        ("12H", "12 hours"),
        ("3M", "3 months"),
        ("1mo", "1 month"),
        ("1y", "1 year"),
        ("5ms", "5 milliseconds"),
        (timedelta(weeks=1), "7 days"),
        (pd.Timedelta("36h"), "36 hours"),
        (np.timedelta64(90, "m"), "90 minutes"),
        (np.timedelta64(2, "M"), "2 months"),
        (pd.DateOffset(months=2), "2 months"),
        (pd.offsets.Day(3), "3 days"),
    ],
)
def test_spellings(given, words):
    span = parse_span(given, "the gap")
    assert span.words == words
    assert parse_span(str(span), "the gap") == span


@pytest.mark.parametrize(
    "given",
    ["5m", "7", "1.5D", "-1D", "5B", "1D2h", "", "99999Y", timedelta(-1), pd.NaT, 1.5, None],
)
def test_what_is_no_span_or_is_ambiguous_is_refused(given):
    with pytest.raises(InputError, match="the gap is"):
        parse_span(given, "the gap")


@pytest.mark.parametrize(
    "form",
    [
        pd.Series,
        list,
        lambda hours: [str(hour) for hour in hours],
        lambda hours: pd.Series(hours).astype("category"),
        lambda hours: pl.from_pandas(pd.Series(hours)),
    ],
)
def test_the_local_clock_is_kept(form):
    time = time_of(form(HOURS[::-1]))
    assert np.array_equal(time.values, HOURS.tz_convert(None))
    assert np.array_equal(local_times(time), HOURS.tz_localize(None))


def test_rows_from_several_zones_share_utc():
    assert time_of(["2024-01-01T01:00+01:00", "2024-01-01T02:00+02:00"]).local is None


@pytest.mark.parametrize("by", [-13, -1, 2])
def test_months_shift_as_in_pandas(by):
    days = pd.date_range("2023-01-01 06:30", periods=500)
    span = parse_span("1M", "it")
    shifted = span.shift(span.clock(time_of(days)), by)
    assert np.array_equal(shifted, days + pd.DateOffset(months=by))


def test_times_whole_spans_apart_share_a_phase():
    noons = time_of(pd.date_range("2023-10-27 12:00", periods=5, tz="Europe/Berlin"))
    assert phases("1D", noons) == 1
    assert phases("24h", noons) == 2
    ends = time_of(pd.date_range("2023-01-31", periods=30, freq="ME"))
    assert phases("1Y", ends) == 12


def phases(text, time):
    span = parse_span(text, "it")
    return len(set(span.phase(span.clock(time))))

"""Dates keep their century and the order of their fields, in every format."""

import io
import json
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from heldout._data.schema import describe_columns
from heldout._readers.options import ExpectedColumns
from heldout._util.errors import InputError
from tests.support.tables import column_in, read, values

FORMATS = ["CSV", "Excel", "Parquet", "JSON Lines", "ARFF"]


def dates_of(folder, cells, form="CSV", **options):
    table = read(folder, column_in(form, cells), **options)
    return values(table.frame["x"]), " ".join(table.notes)


def arff(pattern, *rows):
    lines = "".join(f"{row}\n" if row[0] == "{" else f'"{row}",a\n' for row in rows)
    return f'@relation r\n@attribute x date "{pattern}"\n@attribute y {{a}}\n@data\n{lines}'


@pytest.mark.parametrize("form", FORMATS)
def test_a_series_that_crosses_1969_stays_whole(tmp_path, form):
    days = pd.date_range("1960-01-15", periods=240, freq="30D")
    found, said = dates_of(tmp_path, days.strftime("%m/%d/%y"), form)
    assert found == list(days)
    assert "two-digit years in 'x' as 1960 to 1979" in said


def test_no_series_of_under_a_century_is_cut(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(60):
        length = rng.integers(1, 97)
        first = rng.integers(1880, 2070 - length)
        days = [datetime(first + i, 3, 17) for i in rng.permutation(length)]
        found, _ = dates_of(tmp_path, [f"{day:%m/%d/%y}" for day in days])
        assert len({a.year - b.year for a, b in zip(found, days, strict=True)}) == 1
        if max(days).year >= 1969:
            assert found == days


@pytest.mark.parametrize("years", [range(1900, 2021), range(1900, 2000, 10)])
def test_years_that_fill_the_century_are_refused(tmp_path, years):
    with pytest.raises(InputError, match="two-digit years.*line 2.*four digits"):
        dates_of(tmp_path, [f"01/31/{year % 100:02}" for year in years])


@pytest.mark.parametrize("spelling", ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d", "%y-%b-%d"])
@pytest.mark.parametrize("step", ["D", "MS", "ME"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_the_year_is_never_taken_for_the_day(tmp_path, spelling, step, shuffled):
    days = pd.date_range("2019-11-01", periods=60, freq=step)
    days = days[np.random.default_rng(0).permutation(60)] if shuffled else days
    with pytest.raises(InputError, match="--dates year-first"):
        dates_of(tmp_path, days.strftime(spelling))
    assert dates_of(tmp_path, days.strftime(spelling), dates="year-first")[0] == list(days)


@pytest.mark.parametrize("form", FORMATS)
def test_a_year_that_is_no_day_shows_the_order(tmp_path, form):
    days = pd.date_range("1998-11-01", periods=30, freq="17D")
    found, said = dates_of(tmp_path, days.strftime("%y-%m-%d"), form)
    assert found == list(days)
    assert "as year-first" in said


@pytest.mark.parametrize("spelling", ["%d-%m-%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y"])
@pytest.mark.parametrize("step", ["D", "7D", "ME"])
def test_ordinary_short_dates_need_no_flag(tmp_path, spelling, step):
    days = pd.date_range("2019-11-01", periods=60, freq=step)
    assert dates_of(tmp_path, days.strftime(spelling))[0] == list(days)


def test_one_slip_does_not_turn_a_column_round(tmp_path):
    cells = [*pd.date_range("2020-04-01", periods=30).strftime("%d/%m/%y"), "31/04/20"]
    with pytest.raises(InputError, match="'31/04/20' at line 32"):
        dates_of(tmp_path, cells)


def test_new_rows_take_the_order_and_the_century_of_the_training_rows(tmp_path):
    days = pd.date_range("1901-01-01", "1940-01-01", freq="100D")
    for cells in (days.strftime("%Y-%m-%d"), days.strftime("%d %b %Y")):
        trained = read(tmp_path, column_in("CSV", cells))
        expected = ExpectedColumns.like(describe_columns(trained.frame), trained.reading)
        assert dates_of(tmp_path, ["12/31/41"], expected=expected)[0] == [datetime(1941, 12, 31)]
    trained = read(tmp_path, column_in("CSV", ["99-01-31", "98-02-28"]))
    expected = ExpectedColumns.like(describe_columns(trained.frame), trained.reading)
    assert dates_of(tmp_path, ["01-02-03"], expected=expected)[0] == [datetime(2001, 2, 3)]


FAR = [datetime(9999, 12, 31), datetime(2020, 1, 2), datetime(1600, 1, 1)]


@pytest.mark.parametrize("form", FORMATS)
def test_far_dates(tmp_path, form):
    assert dates_of(tmp_path, [day.isoformat() for day in FAR], form)[0] == FAR
    assert dates_of(tmp_path, [f"{day:%d.%m.%Y}" for day in FAR], form)[0] == FAR


def test_far_dates_in_the_types_of_parquet_and_excel(tmp_path):
    table = pa.table({"x": pa.array(FAR, pa.timestamp("us")), "y": [0, 1, 0]})
    parquet.write_table(table, content := io.BytesIO(), flavor="spark", store_schema=False)
    assert parquet.read_metadata(content).schema.column(0).physical_type == "INT96"
    assert values(read(tmp_path, content.getvalue()).frame["x"]) == FAR
    assert dates_of(tmp_path, FAR[:2], "Excel")[0] == FAR[:2]


def test_a_date_beyond_any_calendar_does_not_wrap_round(tmp_path):
    with pytest.raises(InputError, match="'x' holds date32"):
        dates_of(tmp_path, pa.array([2**31 - 1], pa.date32()), "Parquet")


@pytest.mark.parametrize(
    ("pattern", "cell", "expected"),
    [
        ("dd/MM/yy", "01/02/85", "1985-02-01"),
        ("yy-MM-dd", "04-01-03", "2004-01-03"),
        ("dd/MM/yyyy", "01/02/12", "0012-02-01"),
        ("yyyy-M-d H:mm", "2020-1-2 3:04", "2020-01-02T03:04"),
        ("yyyyMMddHHmmss", "20200102030405", "2020-01-02T03:04:05"),
        ("yyyy-MM-dd'T'HH:mm:ssXXX", "2020-01-02T03:04:05+02:00", "2020-01-02T01:04:05"),
        ("yyyy-MM-dd HH:mm Z", "2020-01-02 03:04 -0530", "2020-01-02T08:34"),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "Thu Jan 02 03:04:05 PST 2020", "2020-01-02T11:04:05"),
        ("MMMM d, yy h 'o''clock' a", "March 4, 99 12 o'clock AM", "1999-03-04"),
        ("yyyy-MM-dd kk:mm:ss.S", "2020-01-02 24:00:01.5", "2020-01-02T00:00:01.005"),
        ("yyyy.DDD", "2020.061", "2020-03-01"),
        ("HH:mm", "13:30", "1970-01-01T13:30"),
        ("dd%MM%yyyy", "01%02%2020", "2020-02-01"),
    ],
)
def test_arff_dates_are_what_java_parses(tmp_path, pattern, cell, expected):
    frame = read(tmp_path, arff(pattern, cell, "{1 a}")).frame
    assert values(frame["x"]) == [datetime.fromisoformat(expected), datetime(1970, 1, 1)]


@pytest.mark.parametrize(
    ("pattern", "cell", "message"),
    [
        ("YYYY-ww", "2020-05", "line 2 .* 'YYYY' is not read"),
        ("yyyy-MM-dd", "2020-02-30", "line 5 .* '2020-02-30'"),
        ("yyyy hh a", "2020 13 PM", "no hour 13"),
        ("yyyy z", "2020 IST", "'IST' as an offset"),
    ],
)
def test_an_arff_date_that_is_wrong_or_open_is_refused(tmp_path, pattern, cell, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, arff(pattern, cell))


@pytest.mark.parametrize("frequency", ["M", "Q", "W", "D"])
def test_periods_are_their_first_days(tmp_path, frequency):
    frame = pd.DataFrame({"x": pd.period_range("1999-12", periods=9, freq=frequency), "y": "a"})
    frame.loc[3, "x"] = None
    lines = "".join(json.dumps({"x": str(period)}) + "\n" for period in frame["x"])
    for content in (frame.to_csv(index=False), frame.to_parquet(), lines):
        assert values(read(tmp_path, content).frame["x"]) == values(frame["x"].dt.to_timestamp())


@pytest.mark.parametrize(
    "cell", ["2024-Q3", "2024 Q3", "Q3 2024", "2024M07", "2024 Jul", "2024-W27"]
)
def test_periods_in_other_spellings(tmp_path, cell):
    found, said = dates_of(tmp_path, [cell])
    assert found == [datetime(2024, 7, 1)]
    assert "periods in 'x'" in said

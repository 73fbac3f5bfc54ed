"""A cell with two meanings stays text or is refused, and plain tables are read."""

import io
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import heldout as ho
from heldout._data.schema import describe_columns
from heldout._readers.formats import limits
from heldout._readers.options import ExpectedColumns
from heldout._util.errors import InputError
from tests.support.tables import column_in, read, save, values

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")


def column(folder, cells, form="CSV", **options):
    table = read(folder, column_in(form, cells), **options)
    return values(table.frame["x"]), " ".join(table.notes)


@pytest.mark.parametrize(
    "years",
    [
        range(2027, 2057),
        range(2048, 2069),
        [*range(1940, 1945), *range(1970, 1987)],
        range(1930, 2006),
        range(1890, 1972),
        [1970, 2022, 2023, 2024],
    ],
    ids=str,
)
def test_two_digit_years(tmp_path, years):
    days = [datetime(year, 3, 17) for year in years]
    found, said = column(tmp_path, [f"{day:%m/%d/%y}" for day in days])
    assert found == days
    assert f"two-digit years in 'x' as {years[0]} to {years[-1]}" in said


def test_a_month_and_a_day_are_no_month_and_year(tmp_path):
    cells = list(pd.date_range("2024-01-01", periods=200).strftime("%b-%d"))
    found, said = column(tmp_path, cells)
    assert found == cells
    assert "a day or a year" in said
    rows = "".join(f"{cell},{i % 7},{i % 2}\n" for i, cell in enumerate(cells))
    with pytest.raises(InputError, match="not a time"):
        ho.read_data(save(tmp_path, "x,a,y\n" + rows), target="y", time="x")


def test_one_year_that_is_no_day_shows_months(tmp_path):
    months = pd.date_range("1999-01-01", periods=60, freq="MS")
    assert column(tmp_path, months.strftime("%b-%y"))[0] == list(months)


@pytest.mark.parametrize("spelling", ["%y/%m/%d", "%y.%m.%d", "%y-%m-%d"])
def test_year_first_dates_are_never_read_otherwise(tmp_path, spelling):
    rng = np.random.default_rng(0)
    series = [
        pd.date_range("2024-03-28", periods=7).repeat(20),
        pd.date_range("2019-01-01", periods=60, freq="MS")[rng.permutation(60)].shift(14, "D"),
        pd.to_datetime(["2019-06-15", "2021-06-15", "2023-06-15"]),
    ]
    for span in (1, 3, 7, 20, 400, 3000, 8000):
        days = pd.Timestamp("2002-03-28") + pd.to_timedelta(rng.integers(0, span, 60), "D")
        series += [days, days.sort_values()]
    for days in series:
        with pytest.raises(InputError, match="--dates year-first"):
            column(tmp_path, days.strftime(spelling))
        assert column(tmp_path, days.strftime(spelling), dates="year-first")[0] == list(days)


def test_day_first_dates_that_show_it_need_no_flag(tmp_path):
    days = pd.date_range("2023-01-01", periods=400)[np.random.default_rng(0).permutation(400)]
    assert column(tmp_path, days.strftime("%d/%m/%y"))[0] == list(days)
    assert column(tmp_path, ["5/3/24", "15/3/24"])[0] == [datetime(2024, 3, d) for d in (5, 15)]


TEXT = {
    "minutes and seconds": [f"{2 + i % 6}:{i:02}" for i in range(60)],
    "alleles": ["01:01", "02:01", "24:02"] * 10,
    "longer alleles": ["01:01:01", "02:01:01", "24:02:01"] * 10,
    "verses": [f"{1 + i % 9}:{i}" for i in range(1, 70)],
    "intervals": [f"2020-01-01/2020-{month:02}-28" for month in range(1, 13)],
    "weeks from 0": list(pd.date_range("2021-01-01", periods=99, freq="7D").strftime("%Y-W%W")),
}


@pytest.mark.parametrize("form", ["CSV", "Parquet"])
@pytest.mark.parametrize("what", TEXT)
def test_cells_with_several_meanings_stay_text(tmp_path, what, form):
    assert column(tmp_path, TEXT[what], form)[0] == TEXT[what]


def test_a_target_gets_no_unit_that_may_be_wrong(tmp_path):
    cells = TEXT["minutes and seconds"]
    data = ho.read_data(save(tmp_path, column_in("CSV", cells * 2)), target="x")
    assert list(data.y) == cells * 2
    assert "hours:minutes:seconds" in data._dataset.notes[0]


def test_new_rows_of_a_duration_must_show_their_unit(tmp_path):
    trained = read(tmp_path, column_in("CSV", ["0:05:14", "0:06:01"]))
    expected = ExpectedColumns.like(describe_columns(trained.frame), trained.reading)
    with pytest.raises(InputError, match="'5:14' at line 2.*hours:minutes:seconds"):
        column(tmp_path, ["5:14"], expected=expected)


@pytest.mark.parametrize("form", ["CSV", "JSON Lines"])
@pytest.mark.parametrize(
    "before", [[], ["401.9"] * 300, [f"{i}.20" for i in range(9)] + [f"{i}.5" for i in range(300)]]
)
def test_two_spellings_of_a_number_in_a_feature_are_said(tmp_path, form, before):
    cells = [*before, "250.1", "250.01", "250.10"]
    assert "'250.1', '250.10' in 'x' as one number (--text" in column(tmp_path, cells, form)[1]
    assert column(tmp_path, cells, form, text="x") == (cells, "")


def test_padding_alone_is_not_said(tmp_path):
    assert column(tmp_path, ["2.50", "2", "2.0", "3.1"] * 9) == ([2.5, 2, 2, 3.1] * 9, "")


@pytest.mark.parametrize("flags", [(0.0, 1.0), ("absent", "present")])
def test_parquet_of_sorted_flags_is_a_real_table(tmp_path, monkeypatch, flags):
    monkeypatch.setattr(limits, "FREE_BYTES", 1_000_000)
    frame = pd.DataFrame(np.array(flags)[np.eye(20, dtype=int).repeat(2500, axis=0)])
    content = frame.add_prefix("store").to_parquet()
    assert frame.size * 8 > limits.MAX_EXPANSION * len(content)
    assert (read(tmp_path, content).frame.to_numpy() == frame.to_numpy()).all()


@pytest.mark.parametrize("title", ["Sales in 2020", "Survey of March", "# exported by logger"])
def test_a_title_of_as_many_words_as_columns(tmp_path, title):
    rows = "".join(f"{20 + i}, {i / 2}, {i % 2}\n" for i in range(40))
    frame = read(tmp_path, f"{title}\nage, income, y\n{rows}").frame
    assert list(frame) == ["age", "income", "y"]
    assert values(frame["age"]) == list(range(20, 60))


@pytest.mark.parametrize("delimiter", [" ", "  "])
def test_what_savetxt_writes(tmp_path, delimiter):
    numbers = np.random.default_rng(0).normal(size=(30, 3))
    np.savetxt(content := io.StringIO(), numbers, header="a b y", delimiter=delimiter)
    longer = "# Made by the logger in room 4\n" + content.getvalue()
    with pytest.raises(InputError, match="--skip-rows"):
        read(tmp_path, longer)
    for table in (read(tmp_path, content.getvalue()), read(tmp_path, longer, skip_rows=1)):
        assert list(table.frame) == ["a", "b", "y"]
        assert (table.frame.to_numpy() == numbers).all()

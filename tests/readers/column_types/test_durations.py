"""Durations, periods and far dates are quantities, from the file to the model's predictions."""

from datetime import date, datetime, time, timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import heldout as ho
from heldout._models.tables.encoder import TableEncoder
from heldout._util.errors import InputError
from tests.support.tables import column_in, read, save, values

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
RNG = np.random.default_rng(0)
SPANS = [timedelta(milliseconds=int(n)) for n in RNG.integers(-(10**8), 10**9, 40)]
SPANS += [timedelta(), timedelta(days=3), timedelta(minutes=5)]


def spans_of(folder, cells, form="CSV", **options):
    return values(read(folder, column_in(form, cells), **options).frame["x"])


@pytest.mark.parametrize("form", ["CSV", "JSON Lines", "ARFF"])
@pytest.mark.parametrize(
    "spell",
    [str, lambda span: str(pd.Timedelta(span)), lambda span: pd.Timedelta(span).isoformat()],
    ids=["Python", "pandas", "ISO"],
)
def test_durations_as_programs_write_them(tmp_path, form, spell):
    assert spans_of(tmp_path, [spell(span) for span in SPANS], form) == SPANS


@pytest.mark.parametrize("form", ["Excel", "Parquet"])
def test_the_durations_and_times_of_day_that_a_format_states(tmp_path, form):
    spans = [timedelta(minutes=5), timedelta(hours=30), None, timedelta(days=400, seconds=1)]
    assert spans_of(tmp_path, spans, form) == spans
    hours = [timedelta(hours=14, minutes=30), timedelta()]
    assert spans_of(tmp_path, [time(14, 30), time(0)], form) == hours


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["25:30:00", "-0:00:01"], [91800, -1]),
        (["12:15 AM", "1:00:30 pm"], [900, 46830]),
        (["1:23.5", "59:00.0"], [83.5, 3540]),
        (["PT1H30M", "-PT2S"], [5400, -2]),
    ],
    ids=str,
)
def test_durations_as_people_write_them(tmp_path, cells, seconds):
    assert [span.total_seconds() for span in spans_of(tmp_path, cells)] == seconds


@pytest.mark.parametrize("cells", [["1:20", "1:40", "1:160"], ["PT", "ES", "PT"], ["2:1", "0:0"]])
def test_ratios_and_codes_are_no_durations(tmp_path, cells):
    assert spans_of(tmp_path, cells) == cells


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1:02:03", "59:30"], "'59:30' at line 3 is not a duration"),
        (["1:02:03", "1:10:00", "DNF"], "'DNF' at line 4 is not a duration"),
        (["2024Q1", "2024Q2", "2024Q5"], "'2024Q5' at line 4 is not a period"),
    ],
)
def test_a_feature_with_an_open_or_stray_cell_stays_text(tmp_path, cells, message):
    table = read(tmp_path, column_in("CSV", cells))
    assert values(table.frame["x"]) == cells
    assert "'x' as text, since" in table.notes[0]
    assert message in table.notes[0]


@pytest.mark.parametrize(
    ("last", "message"),
    [("59:30", "written as hours:minutes:seconds"), ("DNF", "holds durations, but has")],
)
def test_a_measured_target_with_such_a_cell_is_refused(tmp_path, last, message):
    cells = [*(f"1:{minute:02}:00" for minute in range(30)), last]
    with pytest.raises(InputError, match=message):
        ho.read_data(save(tmp_path, column_in("CSV", cells)), target="x")


def test_a_duration_as_the_target_is_seconds(tmp_path):
    data = ho.read_data(save(tmp_path, column_in("CSV", map(str, SPANS))), target="x")
    assert data.y.tolist() == pytest.approx([span.total_seconds() for span in SPANS])
    assert "as seconds" in data._dataset.notes[-1]


END = (date(9999, 12, 31) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("cells", "dtype", "days"),
    [
        ([datetime(9999, 12, 31)], "datetime64[us]", END),
        ([datetime(9999, 12, 31)], "datetime64[s, UTC]", END),
        ([date(9999, 12, 31)], object, END),
        ([date(9999, 12, 31)], pd.ArrowDtype(pa.date32()), END),
        ([datetime(1970, 1, 2, 6, tzinfo=timezone(timedelta(hours=6)))], object, 1),
        ([pd.Period("1970-02")], "period[M]", 31),
        ([pd.Period("9999-12-31")], object, END),
        ([timedelta(hours=36)], object, 1.5),
        ([timedelta(hours=36)], "timedelta64[s]", 1.5),
        ([timedelta(hours=36)], pd.ArrowDtype(pa.duration("s")), 1.5),
        ([time(6)], object, 0.25),
    ],
    ids=str,
)
def test_the_models_get_days(cells, dtype, days):
    frame = pd.DataFrame({"x": pd.Series([*cells, None], dtype=dtype)})
    np.testing.assert_array_equal(TableEncoder().fit_transform(frame), [[days], [np.nan]])
    checked = ho.check(pd.concat([frame] * 20), [0, 0, 1, 1] * 10)
    assert "check-failed" not in {finding.code for finding in checked.findings}


@pytest.mark.parametrize(
    "times",
    [
        [timedelta(hours=30), timedelta(hours=4)],
        [time(10), time(9, 59, 59)],
        [pd.Period("9999-12"), pd.Period("1600-01")],
    ],
    ids=str,
)
def test_they_order_the_rows(times):
    late, early = ho.Data([[0], [1]], [0, 1], time=np.array(times, dtype=object)).time
    assert early < late

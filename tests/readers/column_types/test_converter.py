"""What a column's cells become."""

import math
from datetime import datetime

import pytest

from heldout._readers.options import ExpectedColumns
from heldout._util.errors import InputError
from tests.support.tables import delimited, read, values


def column(folder, cells, mark=",", **options):
    table = read(folder, delimited([["x", "y"], *([cell, "a"] for cell in cells)], mark), **options)
    return values(table.frame["x"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["0.30000000000000004", "5e-324", "1.7976931348623157e308"],
            [0.1 + 0.2, 5e-324, 1.7976931348623157e308],
        ),
        (["0,30000000000000004", "-inf", "1,5E-3"], [0.1 + 0.2, -math.inf, 0.0015]),
        (["inf", "-Infinity", "1"], [math.inf, -math.inf, 1]),
        (["+5", "6"], [5, 6]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["9007199254740993", ""], ["9007199254740993", None]),
        (["123456789012345678901", "1"], ["123456789012345678901", "1"]),
        (["007", "12", "NA"], ["007", "12", None]),
        (["0x1F", "0x20"], ["0x1F", "0x20"]),
        (["7%", "12.5 %"], [0.07, 0.125]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["12 kg", "3.5 kg"], [12, 3.5]),
        (["1,23,456.5", "1'000"], [123456.5, 1000]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["none", "some", "NA", "None", "-"], ["none", "some", None, "None", "-"]),
        (["DE", "NA", "US", ""], ["DE", "NA", "US", None]),
        (["M", "NA", "F"], ["M", None, "F"]),
        (["YES", "NA", "NO"], ["YES", None, "NO"]),
        (["True", "FALSE", "NA"], [True, False, None]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["1-5", "6-10"], ["1-5", "6-10"]),
        (["inf", "sup", "inf"], ["inf", "sup", "inf"]),
        (["1 star", *["2 stars"] * 3], ["1 star", *["2 stars"] * 3]),
    ],
    ids=str,
)
def test_cells_lose_nothing(tmp_path, cells, expected):
    assert column(tmp_path, cells) == expected


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["DE", "NA"], {"missing": "NA"}, ["DE", None]),
        (["1.50", "NA"], {"text": "X"}, ["1.50", "NA"]),
        (["007", "12"], {"numbers": "x"}, [7, 12]),
        (["1,234", "5"], {"decimal": "comma"}, [1.234, 5]),
        (["1,234", "5"], {"decimal": "point"}, [1234, 5]),
        (["1.234", "5"], {"decimal": ","}, [1234, 5]),
        (["03/04/2020"], {"dates": "day-first"}, [datetime(2020, 4, 3)]),
        (["03/04/2020"], {"dates": "month-first"}, [datetime(2020, 3, 4)]),
        (["1", "2", "oops"], {"missing": "oops"}, [1, 2, None]),
        (["1", "2"], {"expected": ExpectedColumns({"X": "text"})}, ["1", "2"]),
        (["007"], {"expected": ExpectedColumns({"x": "number"})}, [7]),
    ],
    ids=str,
)
def test_an_option_settles_a_column(tmp_path, cells, options, expected):
    assert column(tmp_path, cells, **options) == expected


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/24",
        "31.01.2024",
        "31-Jan-24",
        "31JAN2024",
        "31 January 2024",
        "Jan 31, 2024",
        "Wed, 31 Jan 2024 00:00:00 GMT",
        "1/31/2024 12:00 AM",
        "2024-01-31T01:00:00+01:00",
        "2024-01-30 23:00:00.000 -0100",
    ],
)
def test_dates_in_the_usual_spellings(tmp_path, cell):
    assert column(tmp_path, [cell, "NA"]) == [datetime(2024, 1, 31), None]


def test_one_clear_date_settles_the_column(tmp_path):
    cells = ["03/04/2020 1:05 pm", *["03/04/2020"] * 300, "13/04/2020"]
    assert column(tmp_path, cells)[0] == datetime(2020, 4, 3, 13, 5)


@pytest.mark.parametrize(
    ("cells", "mark", "message"),
    [
        (["5", "1,234"], ",", "ambiguous.*'1,234' at line 3.*--decimal"),
        (["1.234", "5"], ";", "ambiguous.*'1.234' at line 2.*--decimal"),
        (["01/01/2020", "03/04/2020"], ",", "ambiguous.*'03/04/2020' at line 3.*--dates"),
        (["13/04/2020", "04/13/2020"], ",", "holds dates.*line 3"),
        (["2020-02-28", "2020-02-29", "2020-02-30"], ",", "holds dates.*'2020-02-30' at line 4"),
        (["1.5", "2,5"], ";", "holds numbers.*'2,5' at line 3"),
        (["1", "two", "3"], ",", "holds numbers.*'two' at line 3.*--missing.*--text"),
        ([*["0.5"] * 5000, "oops"], ",", "holds numbers.*'oops' at line 5002"),
        ([*map(str, range(30)), *["unknown"] * 9], ",", "'unknown' at line 32 and 8 more"),
    ],
    ids=range(9),
)
def test_what_is_ambiguous_or_stray_is_reported_with_its_line(tmp_path, cells, mark, message):
    with pytest.raises(InputError, match=message):
        column(tmp_path, cells, mark)


def test_levels_that_are_mostly_numbers_are_text_but_not_silently(tmp_path):
    table = read(tmp_path, "x,y\n" + "0,a\n1,a\n2,a\n3+,a\n" * 5)
    assert set(table.frame["x"]) == {"0", "1", "2", "3+"}
    assert "'3+' at line 5" in table.notes[0]


def test_a_code_far_down_keeps_its_zero(tmp_path):
    assert column(tmp_path, [*["12"] * 5000, "012"])[-2:] == ["12", "012"]


@pytest.mark.parametrize(("other", "expected"), [("0,5", 1.234), ("0.5", 1234)])
def test_other_columns_settle_the_decimal_mark(tmp_path, other, expected):
    assert read(tmp_path, f"x;y\n1,234;{other}\n").frame["x"][0] == expected

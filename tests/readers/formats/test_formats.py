"""Each way of saving a table gives what its clean twin gives."""

import csv
import gzip
import io
import json
import sys
import unicodedata

import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from pyarrow import parquet

from heldout import HeldoutWarning, read_data
from heldout._data.origin import ReadSettings
from heldout._data.schema import Column
from heldout._readers.formats import content as file_content
from heldout._readers.options import ExpectedColumns
from heldout._readers.table import read_cost_matrix, read_table
from heldout._util.errors import InputError
from tests.support.tables import (
    CLEAN,
    ROWS,
    TWIN,
    column_in,
    delimited,
    read,
    save,
    values,
    workbook,
)

SEMICOLONS = delimited(ROWS, ";")
COMMAS = SEMICOLONS.replace(".", ",")
CELLS = [list(TWIN), *(values(row) for row in TWIN.astype(object).to_numpy())]
JSON_LINES = "".join(
    json.dumps({k: v for k, v in zip(TWIN, row, strict=True) if v is not None}, default=str) + "\n"
    for row in CELLS[1:]
)
ARFF_HEAD = """% A comment
@RELATION 'a table'
@attribute day date "dd/MM/yyyy"
@attribute 'amount' REAL
@attribute count integer % another
@attribute city string
@attribute paid {false, true}
@attribute label{no,yes}
@data
"""
ARFF = f"""{ARFF_HEAD}01/03/2024,1234.5,3,Zürich,true,yes
14/03/2024, 20.25, 12000, 'New York', false, no
25/04/2024,-3.75,5,"Köln",true,yes
02/05/2024,?,7,'Paris, TX',false,no
%
"""
SPARSE = f"""{ARFF_HEAD}{{0 01/03/2024,1 1234.5,2 3,3 Zürich,4 true,5 yes}}
{{0 14/03/2024, 1 20.25, 2 12000, 3 'New York'}}
{{0 25/04/2024,1 -3.75,2 5,3 Köln,4 true,5 yes}}
{{0 02/05/2024,1 ?,2 7,3 'Paris, TX'}}
"""
# The content, and words of its note.
FORMS = {
    "clean": (CLEAN, None),
    "semicolons": (SEMICOLONS, "semicolons"),
    "tabs": (delimited(ROWS, "\t"), "tabs"),
    "bars": (delimited(ROWS, "|"), "bars"),
    "decimal commas": (COMMAS, "decimal commas"),
    "quoted decimal commas": (
        delimited([[c.replace(".", ",") for c in r] for r in ROWS]),
        "decimal commas",
    ),
    "thousands commas": (
        CLEAN.replace("1234.5", '"1,234.5"').replace("12000", '"12,000"'),
        "thousands",
    ),
    "thousands points": (COMMAS.replace("1234", "1.234").replace("12000", "12.000"), "thousands"),
    "thousands spaces": (COMMAS.replace("1234", "1\xa0234").replace("12000", "12 000"), "decimal"),
    "accountants' minus": (CLEAN.replace("-3.75", "(3.75)"), None),
    "typographic minus": (CLEAN.replace("-3.75", "−3.75"), None),
    "BOM": (CLEAN.encode("utf-8-sig"), None),
    "UTF-16": (CLEAN.encode("utf-16"), "UTF-16"),
    "UTF-16 without BOM": (CLEAN.encode("utf-16-be"), "UTF-16"),
    "Windows-1252": (CLEAN.encode("cp1252"), "Windows-1252"),
    "separate accents": (unicodedata.normalize("NFD", CLEAN), None),
    "CRLF": (CLEAN.replace("\n", "\r\n"), None),
    "CR": (CLEAN.replace("\n", "\r"), None),
    "no last line end": (CLEAN.rstrip(), None),
    "sep line": ("sep=;\r\n" + SEMICOLONS, None),
    "title": ("Sales, by city\n\n" + SEMICOLONS, "1 title row above line 3"),
    "padded titles": ("Sales,,,,,\nBy:,Finance,,,,\n" + CLEAN, "2 title rows"),
    "export details": ("Date,2024-06-01\nBy,Finance\n" + CLEAN, "2 title rows"),
    "comments": ("# one, two\n# three\n" + CLEAN, "2 title rows"),
    "blank lines": ("\n" + CLEAN.replace("yes\n", "yes\n\n  \n,,,,,\n") + "\n", "6 empty rows"),
    "empty columns": (delimited([["", *r[:2], "", *r[2:], ""] for r in ROWS]), None),
    "separator after each row": (delimited([ROWS[0], *([*r, ""] for r in ROWS[1:])]), None),
    "spaces": (
        "".join(" , ".join(f'"{c}"' if "," in c else c for c in r) + " \n" for r in ROWS),
        None,
    ),
    "all quoted": (delimited(ROWS, quoting=csv.QUOTE_ALL), None),
    "capital booleans": (CLEAN.replace("true", "TRUE"), None),
    **{
        mark: (CLEAN.replace(",,", f",{mark},"), mark)
        for mark in ("NA", "?", "#N/A", "NULL", "-", "None")
    },
    "gzip": (gzip.compress(CLEAN.encode()), None),
    "workbook": (workbook(data=CELLS), None),
    "workbook of text": (workbook(data=ROWS), None),
    "workbook with a title": (
        workbook(none=[], data=[["Sales"], [], *([None, *r] for r in CELLS)]),
        "title",
    ),
    "workbook with a note first": (workbook(note=[["Read me"]], data=CELLS), "sheet 'data'"),
    "Parquet": (TWIN.to_parquet(), None),
    "Parquet with categories": (TWIN.astype({"city": "category"}).to_parquet(), None),
    "JSON Lines": (JSON_LINES, None),
    "gzipped JSON Lines": (gzip.compress(JSON_LINES.encode()), None),
    "ARFF": (ARFF, None),
    "sparse ARFF": (SPARSE, None),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_equals_its_clean_twin_and_says_its_guesses_in_one_line(tmp_path, form):
    content, said = FORMS[form]
    table = read(tmp_path, content)
    assert_frame_equal(table.frame, TWIN, check_exact=True, check_like=True)
    assert [said in note for note in table.notes] == ([True] if said else [])


@pytest.mark.parametrize("form", ["clean", "spaces", "UTF-16", "gzip", "Parquet", "workbook"])
def test_a_file_too_large_to_hold_is_read_from_the_disk(tmp_path, monkeypatch, form):
    monkeypatch.setattr(file_content, "_MAX_BYTES_HELD", 0)
    assert_frame_equal(read(tmp_path, FORMS[form][0]).frame, TWIN)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"][0])))
    table = read_table("-")
    assert_frame_equal(table.frame, TWIN)
    assert table.name == "standard input"


@pytest.mark.parametrize(
    "content",
    [
        TWIN.to_csv(),
        TWIN.reset_index(names="Unnamed: 0").to_csv(),
        delimited([ROWS[0], *([i, *row] for i, row in enumerate(ROWS[1:]))], quoting=csv.QUOTE_ALL),
        TWIN.set_axis([7, 1, 2, 9]).to_parquet(),
    ],
    ids=["pandas", "saved twice", "write.table", "Parquet"],
)
def test_an_index_is_never_a_feature(tmp_path, content):
    with pytest.warns(HeldoutWarning, match="row names"):
        data = read_data(save(tmp_path, content), target="last")
    assert_frame_equal(data.X, TWIN.drop(columns="label"))


def test_no_header_is_suggested_and_obeyed(tmp_path):
    with pytest.raises(InputError, match="line 1 .* looks like data.*--no-header"):
        read(tmp_path, delimited(ROWS[1:]))
    frame = read(tmp_path, delimited(ROWS[1:]), header=False).frame
    assert_frame_equal(frame, TWIN.set_axis([f"column_{i}" for i in range(1, 7)], axis=1))
    assert len(read(tmp_path, delimited(ROWS[1:]), header=True).frame) == 3


def headerless(folder, content, columns):
    """Rows for a model of a and b, whose file had these columns."""
    features = [Column("a", "number"), Column("b", "number")]
    expected = ExpectedColumns.like(features, ReadSettings(tuple(columns.split()), "y"))
    return read(folder, content, header=False, expected=expected).frame


@pytest.mark.parametrize(
    ("columns", "content"),
    [
        *(("y a b", content) for content in ("1,2", "n,1,2", ",1,2", "n,1,2,")),
        *(("a b y", content) for content in ("1,2", "1,2,n", "1,2,", "1,2,,")),
        *(("id a y b", content) for content in ("1,2", "7,1,n,2", "7,1,,2")),
        ("a b id y", "1,2,7"),
    ],
)
def test_headerless_rows_are_placed_as_in_the_training_file(tmp_path, columns, content):
    assert headerless(tmp_path, content, columns)[["a", "b"]].to_numpy().tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("columns", "content", "cause"),
    [
        ("y a b", "1,2,", "could be"),
        ("id a b y", "7,1,2", "could be"),
        ("y a b", "7,0,1,2", "takes 2 or 3"),
        ("a b y", "1", "takes 2 or 3"),
    ],
)
def test_headerless_rows_that_could_be_shifted_are_refused(tmp_path, columns, content, cause):
    with pytest.raises(InputError, match=f"{cause}.*first line with their names"):
        headerless(tmp_path, content, columns)


@pytest.mark.parametrize("mark", ["-999", "-999.0"])
def test_a_numeric_missing_mark_is_found_in_any_spelling(tmp_path, mark):
    content = "a;b\n-999;-999,00\n-999.00;-999,5\n-9990;-999,0\n"
    frame = read(tmp_path, content, missing=[mark]).frame
    assert frame.fillna(0).to_numpy().tolist() == [[0, 0], [0, -999.5], [-9990, 0]]


def test_a_column_may_be_named_like_a_format(tmp_path):
    assert list(read(tmp_path, "PAR1\tb\n1\t2\n").frame) == ["PAR1", "b"]


def test_a_nearly_empty_first_row_of_data_is_no_title(tmp_path):
    assert len(read(tmp_path, "1,,,\n2,3,4,5\n6,7,8,9\n", header=False).frame) == 3


@pytest.mark.parametrize("names", ["0,1,2", "name,2019,2020", "y,1,0"])
def test_numbers_can_be_names(tmp_path, names):
    first = "0.5" if names[0] == "0" else "a"
    assert list(
        read(tmp_path, f"{names}\n{first},0.2,0.8\n{first},0.6,0.4\n").frame
    ) == names.split(",")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (delimited(ROWS, "^"), {"separator": "^"}),
        (delimited(ROWS, " ").replace("  ", ' ""   '), {"separator": "space"}),
        (CLEAN.encode("cp850"), {"encoding": "cp850"}),
        ("a,b,c,d,e,f\n" + CLEAN, {"skip_rows": 1}),
        (CLEAN.replace(",,", ",-999.0,"), {"missing": "-999"}),
        (TWIN.fillna(-999).to_parquet(), {"missing": [-999]}),
        (workbook(first=[["a"], [1]], second=CELLS), {"sheet": " Second"}),
        (workbook(first=[["a"], [1]], second=CELLS), {"sheet": 2}),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_an_option_overrides_the_guess(tmp_path, content, options):
    table = read(tmp_path, content, **options)
    assert_frame_equal(table.frame, TWIN)
    assert not table.notes


def test_quotes_can_be_plain_text(tmp_path):
    table = read(tmp_path, 'a\tb\n"so\t1\nno\t2\n', quotes=False)
    assert table.frame["a"].tolist() == ['"so', "no"]


def test_the_sheet_that_was_taken_is_named(tmp_path):
    content = workbook(first=CELLS, second=CELLS)
    assert "sheet 'first' of 'first', 'second'" in read(tmp_path, content).notes[0]
    with pytest.raises(InputError, match="no sheet 'secnd'. Did you mean 'second'"):
        read(tmp_path, content, sheet="secnd")


@pytest.mark.parametrize(
    ("content", "places"),
    [
        ("Title\n\na,b,c\n1,x,2\n\n2,y,3\n", ["line 4", "line 6"]),
        ('sep=,\na,"b\nc"\n1,"x\r\n\ny"\n2,y\n', ["line 4", "line 7"]),
        ("a,b\r1,x\r \r2,y\r", ["line 2", "line 4"]),
        ('{"a": 1}\n\n{"a": 2}\n', ["line 1", "line 3"]),
        ("@relation r\n@attribute a real\n@data\n1\n% c\n2\n", ["line 4", "line 6"]),
        (workbook(s=[[], ["a", "b"], [1, 2], [], [3, 4]]), ["row 3", "row 5"]),
    ],
    ids=range(6),
)
def test_a_row_is_located_at_its_true_line(tmp_path, content, places):
    table = read(tmp_path, content)
    assert [table.locate(row) for row in range(len(table.frame))] == places


def test_a_row_of_missing_marks_is_a_row(tmp_path):
    assert len(read(tmp_path, "a,b\n0.5,1.5\nNA,NA\n2.5,3.5\n").frame) == 3


def test_only_the_text_of_a_workbook_has_a_locale(tmp_path):
    content = workbook(s=[["true", "typed", "shown"], [1.234, "12.000", "0,5"]])
    assert read(tmp_path, content).frame.iloc[0].tolist() == [1.234, 12000, 0.5]
    with pytest.raises(InputError, match="ambiguous"):
        read(tmp_path, workbook(s=[["true", "typed"], [0.5, "1,234"]]))


def test_parquet_keeps_its_kinds(tmp_path):
    columns = {"code": ["1", "NA"], "id": [2**60 + 1, None], "nested": [[1], [2]], "y": [0, 1]}
    parquet.write_table(pa.table(columns), path := tmp_path / "t.parquet")
    with pytest.raises(InputError, match="'nested' holds list.*--drop"):
        read_data(path, target="y")
    frame = read_data(path, target="y", drop="nested").X
    assert (values(frame["code"]), values(frame["id"])) == (["1", "NA"], [str(2**60 + 1), None])


@pytest.mark.parametrize("corner", ["", "truth"])
@pytest.mark.parametrize(
    "classes", [["0", "1"], ["1", "0"], ["01", "NA"], ["true", "false"], ["0.5", "2"]]
)
def test_a_cost_matrix_keeps_its_class_names(tmp_path, corner, classes):
    a, b = classes
    matrix = read_cost_matrix(save(tmp_path, f"{corner},{a},{b}\n{a},0,1\n{b},5,0\n"))
    expected = pd.DataFrame([[0, 1], [5, 0]], index=classes, columns=classes)
    assert_frame_equal(matrix, expected, check_names=False)


@pytest.mark.parametrize(
    "title", ["Exported,2020-01-01\n", "Sales in March, April, May\n\n", "a, b, c, d\nBy, me\n"]
)
def test_a_title_may_hold_commas(tmp_path, title):
    table = "a,b,y\n" + "1,2.5,u\n2,3.5,v\n" * 4
    assert_frame_equal(read(tmp_path, title + table).frame, read(tmp_path, table).frame)


def test_a_second_header_is_refused_with_its_line(tmp_path):
    with pytest.raises(InputError, match="line 4 .* repeats the column names"):
        read(tmp_path, "a,y\n1,u\n2,v\n" * 2)


def test_no_header_is_suggested_for_words_of_which_one_column_never_repeats(tmp_path):
    with pytest.raises(InputError, match="looks like data"):
        read(tmp_path, "ann,big,u\nbob,small,v\ncy,big,v\ndi,small,u\n")


def test_none_among_a_few_counts_is_a_value(tmp_path):
    frame = read(tmp_path, "cars,size\n" + "none,none\n1,1.5\n2,2.5\n" * 4).frame
    assert frame["cars"].tolist()[:3] == ["none", "1", "2"]
    assert frame["size"].isna().sum() == 4


def test_several_stray_words_do_not_turn_a_quantity_into_categories(tmp_path):
    cells = [*(f"{i}.5" for i in range(27)), "oops", "x", "tbd"]
    with pytest.raises(InputError, match="'oops' at line 29 and 2 more"):
        read(tmp_path, "a,y\n" + "".join(f"{cell},u\n" for cell in cells)).find("a")


def test_a_long_column_of_text_may_be_wholly_missing(tmp_path):
    frame = read(tmp_path, column_in("Parquet", pa.nulls(200_000, pa.string()))).frame
    assert frame.shape == (200_000, 2)
    assert frame.x.isna().all()

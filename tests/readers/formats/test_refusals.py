"""Bad files, and files beyond the limits."""

import gzip
import io
import random
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from heldout._readers.formats import limits
from heldout._readers.options import ReadOptions
from heldout._readers.table import read_table
from heldout._util.errors import InputError
from tests.support.tables import CLEAN, ROWS, TWIN, merged, read, values, workbook

ARFF = "@relation r\n@attribute a real\n@attribute b {x,y}\n@data\n"
BAD = {
    "empty": ("", "is empty"),
    "blank": (" \n\n,,\n", "is empty"),
    "only names": ("a,b\n", "no rows below the names at line 1"),
    "binary": (random.Random(0).randbytes(4000), "binary data at line"),
    "zeros": (bytes(4000), "binary data at line 1"),
    "web page": ("<!DOCTYPE html>\n<html>", "web page"),
    "short row": ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 .* 2 cells.* 3 columns"),
    "short first row": ("a,b,c\n4,5\n1,2,3\n6,7,8\n", "line 2 .* 2 cells"),
    "long row": ("a,b\n1,2\n\n3,4,5\n", "line 4 .* 3 cells"),
    "long rows": ("a,b\n1,2,3,4\n5,6,7,8\n", "line 2 .* 4 cells"),
    "a name short": ("a,b\n1,2,3\n2,5,6\n", "line 2 .* 3 cells"),
    "names short": ("a,b\nv,w,x,y,z\nq,r,s,t,u\nk,l,m,n,o\n", "line 2 .* 5 cells"),
    "far down": ("a,b\n" + "1,2\n" * 3000 + "3\n", "line 3002 .* cut off"),
    "cut in a quote": ('a,b\n1,x\n2,"y', "line 3 .* quote that is not closed"),
    "cut in a quote far down": ("a,b\n" + "1,x\n" * 300 + '2,"y\n', "line 302 .* quote"),
    "stray quote": ("a,b\n" + "1,x\n" * 300 + '2,"y\n3,z\n4,"w"\n', "line 302 .* quote"),
    "cut in a letter": ("a,b\nü,1\n2,ü".encode()[:-1], "line 3 .* not UTF-8"),
    "cut UTF-16": (CLEAN.encode("utf-16")[:-3], "line 5 .* not UTF-16"),
    "repeated name": ("Title\na,b, a\n1,2,3\n", "repeats the column name 'a' at line 2"),
    "totals": ("a,b\nx,1\ny,2\nTotal,3\n", "line 4 .* totals"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "truncated gzip"),
    "cut Parquet": (TWIN.to_parquet()[:-9], "truncated Parquet"),
    "cut workbook": (workbook(s=ROWS)[:-99], "truncated"),
    "cut JSON": ('{"a": 1}\n{"a": ', "line 2 .* JSON object"),
    "JSON array": ('[{"a": 1}]', "line 1 .* a line of its own"),
    "JSON repeats": ('{"a": 1, "a": 2}', "line 1 .* repeats the name 'a'"),
    "JSON nests": ('{"a": 1}\n{"a": [2]}', "list or an object at line 2"),
    "JSON nests deep": ('{"a": ' + "[" * 100_000, "line 1"),
    "ARFF level": (ARFF + "1,z\n", "line 5 .* 'z'"),
    "ARFF word": (ARFF + "1,x\none,y\n", "'one' at line 6"),
    "ARFF short": (ARFF + "1\n", "line 5 .* 1 value"),
    "ARFF position": (ARFF + "{2 1}\n", "line 5 .* from 0 to 1"),
    "ARFF weight": (ARFF + "1,x,{3}\n", "line 5 .* weight"),
    "ARFF repeats": (ARFF.replace(" b ", " a "), "line 3 .* repeats"),
    "ARFF cut": (ARFF[:-6], "no @data"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_is_refused_with_its_line(tmp_path, fault):
    content, message = BAD[fault]
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_path_that_is_no_file(tmp_path):
    (tmp_path / "credit.csv").touch()
    with pytest.raises(InputError, match="no file .* Did you mean 'credit.csv'"):
        read_table(tmp_path / "credits.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match=r"Data\(X, y\)"):
        read_table(TWIN)


@pytest.mark.parametrize(
    "option",
    [
        {"separator": "ab"},
        {"decimal": ";"},
        {"encoding": "hex"},
        {"skip_rows": -1},
        {"dates": "x"},
        {"header": 0},
    ],
    ids=str,
)
def test_a_bad_option(option):
    with pytest.raises(InputError, match=repr(*option.values())):
        ReadOptions(**option)


def edited_workbook(member, old, new, rows):
    original, content = zipfile.ZipFile(io.BytesIO(workbook(s=rows))), io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as edited:
        for name in original.namelist():
            xml = original.read(name)
            edited.writestr(name, xml.replace(old, new) if member in name else xml)
    return content.getvalue()


def packed(cells, **options):
    parquet.write_table(pa.table({"a": cells}), content := io.BytesIO(), **options)
    return content.getvalue()


TOO_LARGE = {
    "numbers": lambda: packed(np.zeros(200_000)),
    "gaps": lambda: packed(pa.nulls(200_000, pa.string())),
    "repeated text": lambda: packed(["x" * 1000] * 2000),
    "shared beginnings": lambda: packed(
        ["x" * 1000] * 2000, use_dictionary=False, column_encoding={"a": "DELTA_BYTE_ARRAY"}
    ),
    "fixed width": lambda: packed(pa.array([b"x" * 1000] * 2000, pa.binary(1000))),
    "packed twice": lambda: gzip.compress(
        packed(np.zeros(200_000), row_group_size=2000, write_statistics=False)
    ),
    "merged text": lambda: merged([["a", "b"], *[["x" * 30_000, 1]] * 60], "A2:A61"),
    "cells without an address": lambda: edited_workbook(
        "sheet1",
        b"</sheetData>",
        b'<row r="1048576">' + b"<c/>" * 100 + b"<c><v>1</v></c></row></sheetData>",
        ROWS,
    ),
    "carriage returns": lambda: (
        ",".join(map("c{}".format, range(1000))) + ("\r" + "1," * 999 + "1") * 200 + "\r" * 600_000
    ),
    "sparse text": lambda: f"@attribute a {{{'x' * 900_000}}}\n@data\n" + "{}\n" * 5000,
    "columns": lambda: ",".join(f"c{i}" for i in range(limits.MAX_COLUMNS + 1)) + "\n1\n",
    "first cell": lambda: "a,b\n1," + "x" * (limits.MAX_CELL_LENGTH + 1),
    "later cell": lambda: "a,b\n" + "1,x\n" * 300 + "1," + "x" * (limits.MAX_CELL_LENGTH + 1),
    "blank rows": lambda: (
        ",".join(f"c{i}" for i in range(1000)) + "\n" + ("1," * 999 + "1\n") * 200 + "\n" * 600_000
    ),
    "gzip": lambda: gzip.compress(b"a,b\n" + b"1,2\n" * 1_000_000),
    "workbook": lambda: edited_workbook(
        "sheet1", b"<sheetData>", b" " * 4_000_000 + b"<sheetData>", ROWS
    ),
    "far cell": lambda: edited_workbook("sheet1", b'r="B2"', b'r="XFD1048576"', ROWS),
    "Parquet": lambda: pd.DataFrame({"a": ["x" * 4_000_000]}).to_parquet(compression="zstd"),
    "sparse ARFF": lambda: (
        "@relation r\n"
        + "".join(f"@attribute a{i} real\n" for i in range(10_001))
        + "@data\n"
        + "{}\n" * 10_000
    ),
}


@pytest.mark.parametrize("what", TOO_LARGE)
def test_a_file_beyond_a_limit_is_refused(tmp_path, monkeypatch, what):
    monkeypatch.setattr(limits, "FREE_BYTES", 1_000_000)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path, TOO_LARGE[what]())


def test_a_long_document_is_a_cell(tmp_path):
    assert len(read(tmp_path, f'a,b\n1,"{"word " * 100_000}"\n').frame["b"][0]) == 499_999


def test_parquet_texts_that_share_their_beginnings_are_read(tmp_path):
    content = packed(["ab", "ac"], use_dictionary=False, column_encoding={"a": "DELTA_BYTE_ARRAY"})
    assert values(read(tmp_path, content).frame["a"]) == ["ab", "ac"]

"""One small table, and ways to save it."""

import csv
import io
import json
import warnings

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from heldout import HeldoutWarning
from heldout._readers.options import ReadOptions
from heldout._readers.table import read_table

CLEAN = """\
day,amount,count,city,paid,label
2024-03-01,1234.5,3,Zürich,true,yes
2024-03-14,20.25,12000,New York,false,no
2024-04-25,-3.75,5,Köln,true,yes
2024-05-02,,7,"Paris, TX",false,no
"""
TWIN = pd.DataFrame(
    {
        "day": pd.to_datetime(["2024-03-01", "2024-03-14", "2024-04-25", "2024-05-02"]).as_unit(
            "us"
        ),
        "amount": [1234.5, 20.25, -3.75, None],
        "count": [3, 12000, 5, 7],
        "city": ["Zürich", "New York", "Köln", "Paris, TX"],
        "paid": [True, False, True, False],
        "label": ["yes", "no", "yes", "no"],
    }
)
ROWS = list(csv.reader(io.StringIO(CLEAN)))


def delimited(rows, separator=",", **style):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | style).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def save(folder, content, name="t.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder, content, *, expected=None, **options):
    """The table, with every column in use."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", HeldoutWarning)
        table = read_table(save(folder, content), ReadOptions(**options), expected)
    table.require(table.frame)
    return table


def values(column):
    return [None if pd.isna(value) else value for value in column]


def column_in(form, cells):
    """A file with these cells in a column x, beside a column y of labels."""
    cells = cells if isinstance(cells, pa.Array) else list(cells)
    if form == "Parquet":
        table = pa.table({"x": cells, "y": ["a"] * len(cells)})
        parquet.write_table(table, content := io.BytesIO())
        return content.getvalue()
    if form == "JSON Lines":
        return "".join(json.dumps({"x": cell, "y": "a"}) + "\n" for cell in cells)
    if form == "ARFF":
        head = "@relation r\n@attribute x string\n@attribute y {a}\n@data\n"
        return head + "".join(f"'{cell}',a\n" for cell in cells)
    rows = [["x", "y"], *([cell, "a"] for cell in cells)]
    return workbook(data=rows) if form == "Excel" else delimited(rows)


def merged(rows, *ranges):
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(workbook(s=rows)))
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(content := io.BytesIO())
    return content.getvalue()

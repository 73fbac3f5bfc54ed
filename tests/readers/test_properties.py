"""Random tables in random dialects, and mangled files."""

import contextlib
import csv
import gzip
import random
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout import HeldoutError
from tests.readers.formats.test_formats import FORMS
from tests.support.tables import delimited, read, values

CELLS = {
    "whole": st.integers(-(2**53), 2**53),
    "real": st.floats(allow_nan=False),
    "words": st.text("abé€ ,;|\t\"'\n", max_size=8).map(lambda text: f"w{text}z"),
    "flag": st.booleans(),
    "date": st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)),
}


@st.composite
def tables(draw):
    kinds = draw(st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=4))
    row = st.tuples(st.integers(0, 99), *(st.none() | CELLS[kind] for kind in kinds))
    # 0.5 shows the decimal mark.
    rows = [[*cells, 0.5] for cells in draw(st.lists(row, min_size=1, max_size=8))]
    return [f"name {i}" for i in range(len(kinds) + 2)], rows


@given(
    table=tables(),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "\n", "A title\n", "A title\n\n"]),
    gap=st.sampled_from(["", "NA", "?", "NULL"]),
    packed=st.booleans(),
)
def test_a_table_survives_any_dialect(
    tmp_path, table, separator, decimal, line_end, quoting, encoding, title, gap, packed
):
    def spelled(cell):
        if isinstance(cell, float):
            return repr(cell).replace(".", decimal)
        return gap if cell is None else str(cell)

    names, rows = table
    lines = [
        delimited([map(spelled, row)], separator, lineterminator=line_end, quoting=quoting)
        for row in (names, *rows)
    ]
    content = (title + "".join(lines)).encode(encoding)
    found = read(tmp_path, gzip.compress(content) if packed else content)
    assert list(found.frame) == names
    assert [values(row) for row in found.frame.astype(object).to_numpy()] == rows
    last_line = (title + "".join(lines[:-1])).count("\n") + 1
    assert found.locate(len(rows) - 1) == f"line {last_line}"


PIECES = [
    *(bytes([byte]) for byte in b"\"',;\t\n\r{}[]%@?\\-.0 \0\xff"),
    b"",
    b"9" * 30,
    b"\\ud800",
    b"1e999",
]


def mangled(content, chance):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(content) + 1)
        content[at : at + chance.choice([0, 1, 1, 5, 40, len(content)])] = chance.choice(PIECES)
    return bytes(content)


@pytest.mark.parametrize(
    "form",
    [
        "clean",
        "thousands points",
        "padded titles",
        "UTF-16",
        "gzip",
        "workbook",
        "Parquet",
        "JSON Lines",
        "ARFF",
        "sparse ARFF",
    ],
)
def test_a_mangled_file_is_read_or_refused(tmp_path, form):
    chance, refused = random.Random(form), 0
    for _ in range(60):
        refused += 1
        with contextlib.suppress(HeldoutError):
            table = read(
                tmp_path, mangled(FORMS[form][0], chance), header=chance.choice([None, None, False])
            )
            assert table.locate(len(table.frame) - 1)
            refused -= 1
    assert refused

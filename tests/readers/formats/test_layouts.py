"""Merged cells, cells set apart by spaces, and columns out of place."""

import io

import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from pyarrow import parquet

from heldout._readers.table import read_cost_matrix, read_table
from heldout._util.errors import InputError
from tests.support.tables import merged, read, save, values


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    rows = [["Sites"], ["site", "x", "y"], *([f"s{i // 3}", i, "a"] for i in range(7))]
    rows[-1][0] = None
    table = read(tmp_path, merged(rows, "A1:C1", "A3:A5", "A6:A8"))
    assert values(table.frame["site"]) == ["s0"] * 3 + ["s1"] * 3 + [None]
    assert "merged cells as the value of each of their rows, from row 3" in table.notes[0]


def test_a_cell_merged_across_columns_is_reported(tmp_path):
    table = read(tmp_path, merged([["a", "b", "c"], [1, 2, 3], [4, 5, 6]], "B3:C3"))
    assert values(table.frame["c"]) == [3, None]
    assert "first column only, from row 3" in table.notes[0]


def test_merging_makes_no_row_and_puts_no_name_among_the_data(tmp_path):
    rows = [["a", "b"], [], [1, 2], [], [3, 4]]
    table = read(tmp_path, merged(rows, "A1:A2", "B1:B2", "A3:A4", "B3:B4"))
    assert table.frame.to_dict("list") == {"a": [1, 3], "b": [2, 4]}


def test_a_name_merged_down_into_the_header(tmp_path):
    rows = [["id", "size"], [None, "w", "h", "d", "e"], *[[1, 2, 3, 4, 5]] * 2]
    assert list(read(tmp_path, merged(rows, "A1:A2", "B1:E1")).frame) == ["id", *"whde"]


SPACED = {
    "one space": "a b y\n1.5 2 u\n2.5 3 v\n",
    "aligned": "   a    b  y\n 1.5    2  u  \n12.5   30  v\n",
    "R": '"a" "b" "y"\n"1" 1.5 2 "u v"\n"2" 2.5 3 "w"\n',
    "a tab before a name": 'a  b\ty\n18.0   3504.\t"ford torino"\n15.0   3693.\t"fiat"\n',
    "two columns": "a b\r\n1 2 \r\n3 4\r\n",
}


@pytest.mark.parametrize("form", SPACED)
def test_spaces_between_cells_are_read_as_pandas_reads_them(tmp_path, form):
    expected = pd.read_csv(io.StringIO(SPACED[form]), sep=r"\s+").reset_index(drop=True)
    guessed, told = read(tmp_path, SPACED[form]), read(tmp_path, SPACED[form], separator="space")
    assert "spaces between cells" in guessed.notes[0]
    for table in (guessed, told):
        assert_frame_equal(table.frame.drop(columns=list(table.row_names)), expected)


@pytest.mark.parametrize(
    "content",
    ["loan term\n36 months\n60 months\n", "the text\nso good\nno fun\n", "a\n1 200\n3 400\n"],
)
def test_a_lone_column_is_not_cut_at_its_spaces(tmp_path, content):
    table = read(tmp_path, content)
    assert table.frame.shape == (2, 1)
    with pytest.raises(InputError, match="only column.*--separator space"):
        table.find("y")


def test_spaces_win_over_decimal_commas_but_not_over_tabs_round_prose(tmp_path):
    assert values(read(tmp_path, "a b y\n1,5 2,5 u\n3,5 4,5 v\n").frame["b"]) == [2.5, 4.5]
    assert read(tmp_path, "y\ttext\n1\tgot 2  3 of\n0\tgot 4  5 of\n").frame.shape == (2, 2)


def test_a_parquet_record_shifts_no_column(tmp_path):
    parquet.write_table(pa.table({"s": [{"a": 1}], "s.a": [2], "y": [3]}), tmp_path / "t")
    assert read_table(tmp_path / "t").frame[["s.a", "y"]].to_numpy().tolist() == [[2, 3]]


def test_doubled_tabs_are_refused_with_the_flag_that_reads_them(tmp_path):
    content = "a\tb\ty\n1\t2\tu\n3\t\t4\tv\n5\t6\tu\n"
    with pytest.raises(InputError, match="line 3 .*--separator space"):
        read(tmp_path, content)
    assert values(read(tmp_path, content, separator="space").frame["b"]) == [2, 4, 6]


def test_a_cost_matrix_whose_names_are_not_first_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a cost matrix"):
        read_cost_matrix(save(tmp_path, "yes,no,truth\n1.5,0,no\n0,12,yes\n"))

"""A run remembers how its file was read, and a note on reading is shown once."""

import csv
import io
import subprocess
import sys

import pytest

from tests.support.tables import delimited, save

QUICK = ("--target", "y", "--models", "linear", "--holdout", 0.3, "--jobs", 1, "--no-checks")


@pytest.fixture
def predicted(cli, tmp_path):
    """Trains on a column x with these cells, and gives a function that predicts one cell."""

    def train(cells, *flags, separator=",", encoding="utf-8"):
        rows = [[10 * (i % len(cells)) + i / 64, cells[i % len(cells)], i % 3] for i in range(40)]
        rows = [[round(y * 64), x, z] for y, x, z in rows]
        text = "".join(separator.join(map(str, row)) + "\n" for row in [["y", "x", "z"], *rows])
        file = save(tmp_path, text.encode(encoding))
        assert cli("evaluate", file, *QUICK, *flags, "-o", tmp_path / "run").code == 0

        def predict(cell, separator=separator, encoding=encoding):
            stdin = f"x{separator}z\n{cell}{separator}1\n".encode(encoding)
            finished = cli("predict", tmp_path / "run", "-", stdin=stdin)
            assert finished.code == 0, finished.err
            return next(csv.DictReader(io.StringIO(finished.out)))["prediction"], finished.err

        return predict

    return train


def test_missing_marks_hold_for_new_rows(predicted):
    predict = predicted(["1", "2", "-999", "4"], "--missing", "-999")
    value, said = predict("-999")
    assert value == predict("")[0] == predict("-999.00")[0] != predict("-998")[0]
    assert "'-999' as missing, as in training" in said
    assert not predict("2")[1]


@pytest.mark.parametrize(
    ("cells", "flags"), [(["1.234", "2.500"], ["--decimal", "comma"]), (["1.234,5", "9,5"], [])]
)
def test_the_decimal_mark_settles_a_doubt_in_the_same_dialect(predicted, cells, flags):
    predict = predicted(cells, *flags, separator="\t")
    value, said = predict("1.500")
    assert value == predict("1500")[0]
    assert "as in training" in said
    assert predict("1.500", separator=",")[0] == predict("1.5")[0] != value


@pytest.mark.parametrize(
    ("last", "flags"), [("09/10/2020", ["--dates", "day-first"]), ("29/10/2020", [])]
)
def test_the_order_of_dates_settles_a_doubt(predicted, last, flags):
    predict = predicted(["01/02/2020", "03/06/2020", last], *flags)
    assert predict("03/04/2020")[0] == predict("2020-04-03")[0] != predict("2020-03-04")[0]
    assert predict("04/13/2020")[0] == predict("2020-04-13")[0]


def test_the_encoding_holds_for_text_that_is_no_unicode(predicted):
    predict = predicted(["Łódź", "Brno", "Wien"], "--encoding", "cp1250", encoding="cp1250")
    assert predict("Łódź")[0] == predict("Łódź", encoding="utf-8")[0] != predict("Rome")[0]


def test_plain_quotes_hold_in_the_same_dialect(predicted):
    predict = predicted(['"a"', "a", "b"], "--no-quotes", separator="\t")
    assert predict('"a"')[0] != predict("a")[0] == predict('"a"', separator=",")[0]


def test_a_headerless_file_may_keep_the_target_and_dropped_columns(cli, tmp_path):
    rows = [[i, i % 7 * 10 + i % 3 + i / 100, i % 7, i % 3] for i in range(40)]
    file = save(tmp_path, delimited([["id", "y", "a", "b"], *rows]))
    cli("evaluate", file, *QUICK, "--drop", "id", "-o", run := tmp_path / "run")
    expected = cli("predict", run, file).out
    assert len(expected.splitlines()) == 41
    for new in (rows, [row[2:] for row in rows], [[row[0], *row[2:]] for row in rows]):
        assert cli("predict", run, "-", "--no-header", stdin=delimited(new)).out == expected


def test_a_note_is_shown_once_on_one_screen_and_on_each_stream_apart(cli, tmp_path):
    file = save(tmp_path, delimited([["x", "y"], *([i % 7, i % 2] for i in range(40))], ";"))
    arguments = ["check", str(file), "--target", "y"]
    screen = subprocess.run(
        [sys.executable, "-m", "heldout", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    )
    assert screen.stdout.count("semicolons") == 1
    assert "Data: 40 rows" in screen.stdout
    apart = cli(*arguments)
    assert apart.out.count("semicolons") == apart.err.count("semicolons") == 1

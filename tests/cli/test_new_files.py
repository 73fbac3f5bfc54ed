"""A second file, for `predict` or `--test`, is read as the first one was."""

import csv
import gzip
import io

import pandas as pd
import pytest

import heldout as ho
from heldout._cli.output import write_csv
from tests.support.tables import delimited, save, workbook

NAMES = ["country", "code", "size", "day", "blank", "y"]
ROWS = [
    [
        ["NA", "DE", ""][i % 3],
        ["007", "7", "x", "z"][i % 4],
        i % 7 + 0.5,
        f"2024-01-{i % 16 + 13}",
        "",
        "yes" if i % 3 == 0 or i % 4 == 0 else "no",
    ]
    for i in range(60)
]
QUICK = ("--models", "linear", "--jobs", 1, "--no-checks", "--json")
pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The run's folder, and the score of each row."""
    folder = tmp_path_factory.mktemp("trained")
    data = ho.read_data(save(folder, delimited([NAMES, *ROWS])), target="y")
    run = ho.evaluate(
        "linear", data, plan=ho.holdout(0.3), checks=False, n_jobs=1, out=folder / "run"
    )
    return folder / "run", run.model.predict_proba(data.X)[:, 1]


def scores(finished):
    assert finished.code == 0, finished.err
    return [float(row["score"]) for row in csv.DictReader(io.StringIO(finished.out))]


@pytest.mark.parametrize("row", [0, 1, 2])
def test_one_row_is_predicted_as_among_all(cli, trained, row):
    folder, expected = trained
    finished = cli("predict", folder, "-", stdin=delimited([NAMES, ROWS[row]]))
    assert scores(finished) == pytest.approx([expected[row]])


def european(row):
    day = ".".join(row[3].split("-")[::-1])
    return [*row[:2], str(row[2]).replace(".", ","), day]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (gzip.compress(delimited([NAMES[:4], *map(european, ROWS)], ";").encode("utf-16")), []),
        (delimited([[name.upper() for name in NAMES[::-1]], *(row[::-1] for row in ROWS)]), []),
        (delimited([row[:4] for row in ROWS]), ["--no-header"]),
        (
            workbook(
                s=[NAMES, *([row[0], 7 if row[1] == "7" else row[1], *row[2:]] for row in ROWS)]
            ),
            [],
        ),
    ],
    ids=["dialect", "names", "no header and no target", "workbook"],
)
def test_new_rows_may_come_in_any_form(cli, trained, tmp_path, content, flags):
    folder, expected = trained
    assert scores(cli("predict", folder, save(tmp_path, content), *flags)) == pytest.approx(
        expected
    )


def test_empty_columns_and_rows_of_marks_are_predicted(cli, trained):
    stdin = "country,code,size,day\nDE,,,\n?,?,?,?\nFR,,,\n"
    assert len(scores(cli("predict", trained[0], "-", stdin=stdin))) == 3


def test_a_word_among_the_numbers_is_refused_with_its_line(cli, trained):
    finished = cli("predict", trained[0], "-", stdin="country,code,size,day\n\nDE,7,big,\n")
    assert (finished.code, finished.out) == (2, "")
    assert "'big' at line 3" in finished.err


def test_kept_columns_come_out_as_written(cli, trained):
    stdin = "id;score;country;code;size;day\n0012;NA;DE;7;-1,50;13.01.2024\n"
    finished = cli("predict", trained[0], "-", "--keep", "ID,score,size,day", stdin=stdin)
    names, row = csv.reader(io.StringIO(finished.out))
    assert names == ["id", "score_kept", "size", "day", "prediction", "score"]
    assert row[:4] == ["0012", "NA", "-1,50", "13.01.2024"]
    assert "semicolons" in finished.err


def test_no_control_code_is_printed(cli, trained):
    stdin = "country,code,size,day\n\x1b]0;title\x07,7,1,\n" + "DE,7,1,\n" * 9
    finished = cli("predict", trained[0], "-", "--keep", "country", stdin=stdin)
    assert finished.out.splitlines()[1].startswith('"\\x1b]0;title\\x07",')


def test_no_written_cell_runs_as_a_formula(tmp_path):
    cells = ["=1+1", "@x", "-2+3", "a\r=1", "a;=1", "-2.5", None]
    write_csv(pd.DataFrame({"=name": cells, "n": -0.1}), path := tmp_path / "out.csv")
    assert path.read_bytes() == (
        b"'=name,n\n'=1+1,-0.1\n'@x,-0.1\n'-2+3,-0.1\n\"a\r=1\",-0.1\n\"a;=1\",-0.1\n-2.5,-0.1\n,-0.1\n"
    )


def test_a_test_file_in_another_dialect_gives_the_same_figures(cli, tmp_path):
    train = save(tmp_path, delimited([NAMES, *ROWS[:40]]))
    rows = [row for row in ROWS[40:] if row[1] in ("007", "7")]
    clean = save(tmp_path, delimited([NAMES, *rows]), "clean.csv")
    messy_rows = ([*european(row), row[5].upper()] for row in rows)
    messy = save(tmp_path, delimited([[*NAMES[:4], "Y"], *messy_rows], ";"), "messy.csv")
    first, second = (
        cli("evaluate", train, "--target", "y", "--test", t, *QUICK) for t in (clean, messy)
    )
    assert first.json["models"]["linear"]["metrics"] == second.json["models"]["linear"]["metrics"]
    assert "semicolons" in second.err
    assert any("'YES' as 'yes'" in note for note in second.json["notes"])


@pytest.mark.parametrize("name", ["run.json", "model.skops"])
def test_predictions_never_overwrite_the_run(cli, trained, name):
    before = (path := trained[0] / name).read_bytes()
    finished = cli("predict", trained[0], "-", "-o", path, stdin=delimited([NAMES, ROWS[0]]))
    assert (finished.code, path.read_bytes()) == (2, before)
    assert "part of a saved result" in finished.err

"""`ho.check`, `heldout check`, and what a study does with the findings."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import heldout as ho
from heldout._checks.registry import AFTER, BEFORE
from tests.support.checked import clean_table

QUICK = ("--target", "y", "--models", "naive_bayes", "--folds", 3, "--jobs", 1)


@pytest.fixture
def leaky(tmp_path):
    X, y, _ = clean_table(120)
    X.assign(**{"was paid": y, "row": np.arange(120), "y": y}).to_csv(
        tmp_path / "d.csv", index=False
    )
    return tmp_path / "d.csv"


def test_the_result_prints_and_converts_and_is_stored(leaky, tmp_path):
    result = ho.check(ho.read_data(leaky, target="y"), out=tmp_path / "out")
    text = str(result)
    assert max(map(len, text.splitlines())) <= 80
    assert text.index("error [target-leak]") < text.index("1 error and 1 warning")
    assert "No check can see" in text
    assert result.summary().code.tolist() == ["target-leak", "id-column"]
    assert result.to_dict()["format"] == 1
    loaded = ho.load(tmp_path / "out")
    assert (loaded.to_dict(), loaded.findings) == (result.to_dict(), result.findings)


def test_a_clean_result_still_says_what_it_cannot_see():
    result = ho.check(*clean_table()[:2])
    assert "found nothing" in str(result)
    assert "features selected" in result._repr_html_()
    assert result.summary().empty


def test_a_sampled_table_gives_the_same_findings_each_time():
    X, y, rng = clean_table(12_000)
    X = X.assign(planted=y + rng.normal(0, 0.2, len(y)))
    assert ho.check(X, y).findings == ho.check(X, y).findings != ()


def test_the_command_exits_with_3_until_its_cure_is_applied(cli, leaky):
    first = cli("check", leaky, "--target", "y", "--json")
    cures = [finding["cure"] for finding in first.json["findings"]]
    assert (first.code, cures) == (3, ["--drop 'was paid'", "--drop row"])
    warned = cli("check", leaky, "--target", "y", *shlex.split(cures[0]))
    assert (warned.code, "id-column" in warned.out) == (0, True)
    cured = cli("check", leaky, "--target", "y", "--json", *shlex.split(" ".join(cures)))
    assert (cured.code, cured.json["findings"]) == (0, [])


def test_the_command_takes_a_test_file_and_a_folder(cli, leaky, tmp_path):
    flags = ("--target", "y", "--drop", "was paid,row", "-o", tmp_path / "out")
    assert cli("check", leaky, "--test", leaky, *flags).code == 3
    (finding,) = ho.load(tmp_path / "out").findings
    assert finding.evidence["shared_rows"] == 120


@pytest.mark.parametrize("flags", [("--metric", "rmse"), ("--folds", 500), ("--drop", "nope")])
def test_bad_input_exits_with_2(cli, leaky, flags):
    finished = cli("check", leaky, "--target", "y", *flags)
    assert (finished.code, finished.out) == (2, "")


def test_an_error_stands_above_a_verdict_that_distrusts_the_figures(cli, leaky):
    finished = cli("evaluate", leaky, *QUICK)
    assert finished.code == 0
    assert finished.out.index("error [target-leak]") < finished.out.index("Do not trust")


def test_strict_and_no_checks(cli, leaky):
    assert cli("evaluate", leaky, *QUICK, "--strict").code == 3
    assert cli("evaluate", leaky, *QUICK, "--strict", "--drop", "was paid").code == 0
    unchecked = cli("evaluate", leaky, *QUICK, "--no-checks", "--json").json["findings"]
    assert not {finding["code"] for finding in unchecked} & {*BEFORE, *AFTER}


def test_every_code_is_documented():
    root = Path(__file__).parents[3]
    source = "".join(path.read_text("utf-8") for path in (root / "src").rglob("*.py"))
    raised = {*BEFORE, *AFTER, *re.findall(r'Finding\(\s*"([a-z-]+)"', source)}
    page = (root / "docs" / "findings.md").read_text("utf-8")
    assert not {code for code in raised if f"| `{code}` |" not in page}

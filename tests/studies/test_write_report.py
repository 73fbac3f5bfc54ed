"""`heldout report`, `write_report`, and the report that saving writes."""

import csv
import json
import os
import shutil

import pytest

import heldout as ho
from heldout._studies.curve.report import LearningCurve
from tests.support.reported import KINDS, Page, page_of, result_of


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    result_of("regression").save(folder := tmp_path_factory.mktemp("saved"))
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "run")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fail(*_, **__):
    raise OSError(28, "No space left on device")


def test_the_same_report_is_rebuilt_without_the_model(cli, folder):
    (folder / "model.skops").unlink()
    before = files_in(folder)
    (folder / "report.html").unlink()
    done = cli("report", folder)
    assert (done.code, done.out.strip(), done.err) == (0, str(folder / "report.html"), "")
    assert files_in(folder) == before
    assert "report.html" not in json.loads(before["run.json"])["files"]


def test_several_folders_are_joined_under_their_verdicts(cli, folder, tmp_path):
    result_of("check").save(tmp_path / "check")
    refused = cli("report", folder, tmp_path / "check")
    assert (refused.code, "-o report.html" in refused.err) == (2, True)
    assert cli("report", folder, tmp_path / "check", "-o", tmp_path / "both.html").code == 0
    html = (tmp_path / "both.html").read_text(encoding="utf-8")
    assert Page(html).texts("h2")[1] == f"2. {tmp_path / 'check'} · Data check"
    assert "target-leak" in html.partition("<article")[0]


def test_the_command_line_is_there_to_repeat(cli, tmp_path):
    words = ["check", "example:wine", "--seed", "7", "-o", str(tmp_path)]
    fingerprint = cli(*words) and ho.load(tmp_path).provenance["fingerprint"]
    facts = Page((tmp_path / "report.html").read_text(encoding="utf-8")).texts("dd")
    assert facts[:4] == [" ".join(["heldout", *words]), "example:wine", "7", fingerprint]
    assert f"heldout {ho.__version__}" in facts[4]


def _edit(folder, **changes):
    manifest = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(manifest | changes))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda folder: (folder / "run.json").unlink(), "run.json is missing"),
        (lambda folder: (folder / "run.json").write_text("{"), "is damaged"),
        (lambda folder: (folder / "predictions.parquet").write_text("x"), "is damaged"),
        (lambda folder: _edit(folder, format=99), "Upgrade"),
        (lambda folder: _edit(folder, provenance={"versions": 3}), "damaged"),
        (lambda folder: _edit(folder, provenance=[1]), "damaged"),
    ],
)
def test_a_bad_folder_gets_a_clear_error_and_keeps_its_report(cli, folder, damage, said):
    damage(folder)
    before, done = files_in(folder), cli("report", folder)
    assert (done.code, said in done.err) == (2, True)
    assert files_in(folder) == before


def test_a_missing_folder_is_named(cli, tmp_path):
    done = cli("report", tmp_path / "absent")
    assert (done.code, "there is no folder" in done.err) == (2, True)


def test_a_full_disk_leaves_the_old_report(cli, folder, monkeypatch):
    (folder / "report.html").write_text("old")
    before = files_in(folder)
    monkeypatch.setattr(os, "replace", fail)
    assert "No space left" in cli("report", folder).err
    assert files_in(folder) == before


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("run.json", "part of a stored result"),
        ("../run/model.skops", "part of a stored result"),
        ("../link.html", "part of a stored result"),
        (".", "is a folder"),
        ("absent/report.html", "there is no folder"),
        ("report.pdf", "not .pdf"),
    ],
)
def test_a_bad_target_is_refused(cli, folder, name, said):
    (folder.parent / "link.html").symlink_to(folder / "rows.parquet")
    before, done = files_in(folder), cli("report", folder, "-o", folder / name)
    assert (done.code, said in done.err) == (2, True)
    assert files_in(folder) == before


def test_the_data_is_not_overwritten_by_its_summary(cli, folder, tmp_path):
    _edit(folder, provenance={"data": "loans.csv"})
    (tmp_path / "loans.csv").write_text("mine")
    assert cli("report", folder, "-o", tmp_path / "loans.csv").code == 2
    assert (tmp_path / "loans.csv").read_text() == "mine"


@pytest.mark.parametrize("results", [[], None, [3], {"a": 1.5}])
def test_only_results_can_be_reported(results, tmp_path):
    with pytest.raises(ho.HeldoutError, match="result"):
        ho.write_report(results, tmp_path / "report.html")


def test_a_failed_report_loses_no_result_and_leaves_no_stale_page(folder, monkeypatch):
    monkeypatch.setattr("heldout._results.base.render", fail)
    with pytest.warns(ho.HeldoutWarning, match="saved without a report"):
        result_of("curve").save(folder)
    assert ho.load(folder).to_dict() == result_of("curve").to_dict()
    assert not (folder / "report.html").exists()


def test_a_failed_plot_is_admitted_and_the_rest_stands(tmp_path, monkeypatch):
    monkeypatch.setattr(LearningCurve, "plot", fail)
    with pytest.warns(ho.HeldoutWarning, match="lacks the plot"):
        page = page_of(result_of("curve"), tmp_path)
    assert "could not be drawn" in page.html
    assert "We evaluated 2 models" in page.methods


@pytest.mark.parametrize("kind", KINDS)
def test_every_summary_exports_in_each_format(kind, tmp_path):
    for suffix in ("md", "tex", "csv"):
        ho.write_report(result_of(kind), tmp_path / f"summary.{suffix}")
    markdown, latex, table = (
        (tmp_path / f"summary.{suffix}").read_text(encoding="utf-8").splitlines()
        for suffix in ("md", "tex", "csv")
    )
    assert len(markdown) - 1 == len(latex) - 5 == len(table) > 1
    assert "<script>" not in "".join(markdown + latex)


def test_summaries_join_only_if_they_are_alike(tmp_path):
    run = result_of("regression")
    ho.write_report({"=old": run, "new": run}, tmp_path / "both.csv")
    header, first, *_, last = csv.reader((tmp_path / "both.csv").read_text().splitlines())
    assert (header[:3], first[0], last[0]) == (["result", "model", "rmse"], "'=old", "new")
    with pytest.raises(ho.HeldoutError, match="one kind and one metric"):
        ho.write_report([run, result_of("binary")], tmp_path / "both.csv")

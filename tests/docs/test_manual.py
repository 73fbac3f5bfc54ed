"""The examples of the manual and of --help run, and the manual's output, links and names are true.

After a change of wording, `pytest tests/docs --update-manual` rewrites the quoted output.
"""

import importlib
import re
from pathlib import Path

import pytest

import heldout as ho
from tests.docs import pages
from tests.docs.pages import COMMANDS, MANUAL, PAGES, ROOT, blocks, commands_in, read

README, DOCS = ROOT / "README.md", ROOT / "docs"
TUTORIAL = DOCS / "first-evaluation.md"

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")


def each(listed):
    return pytest.mark.parametrize("page", listed, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    importlib.import_module("matplotlib.pyplot").close("all")


@pytest.fixture
def check_examples(cli, pytestconfig):
    def check(page):
        real = pages.with_real_output(read(page), cli)
        stale = pages.comparable(read(page)) != pages.comparable(real)
        if stale and pytestconfig.getoption("--update-manual"):
            page.write_text(real, "utf-8")
        assert pages.comparable(read(page)) == pages.comparable(real), "try --update-manual"

    return check


@each([page for page in PAGES if page != TUTORIAL and blocks(read(page), "python", "console")])
def test_examples_run_and_print_what_is_quoted(page, check_examples):
    check_examples(page)


def test_the_tutorial_runs_from_start_to_end(cli, check_examples):
    check_examples(TUTORIAL)
    for words in commands_in("".join(blocks(read(TUTORIAL), "sh"))):
        pages.run_command(cli, words)
    assert len(read(Path("predictions.csv")).splitlines()) == 179
    assert Path("wine/report.html").exists()


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_an_example_that_runs(name, cli):
    example = commands_in(cli(name, "--help").out.partition("Example:")[2].partition("\n\n")[0])
    assert name in [words[0] for words in example]
    quoted = [words for page in MANUAL for words in pages.quoted_commands(read(page))]
    # A command that the manual quotes is run above.
    if len(example) > 1 or example[0] not in [words[: len(example[0])] for words in quoted]:
        for words in example:
            # An evaluation that only prepares a folder needs no 30 folds.
            prepares = words[0] == "evaluate" != name and "--folds" not in words
            pages.run_command(cli, [*words, "--folds", 3] if prepares else words)


@each(PAGES)
def test_commands_flags_and_links_exist(page):
    text = read(page)
    commands = commands_in("".join(blocks(text, "sh", "text")))
    assert [fault for words in commands for fault in pages.command_faults(words)] == []
    assert pages.unknown_flags(text) == []
    assert pages.broken_links(text, page) == []
    # An example under another label would go untested.
    labels = {label for label, _ in pages.BLOCK.findall(text)}
    assert labels <= {"python", "output", "console", "sh", "text"}


def test_the_manual_names_everything_public():
    named = [*ho.__all__, *(f"heldout {name}" for name in COMMANDS)]
    assert pages.undocumented(named, read(DOCS / "reference.md")) == []
    assert pages.undocumented(ho.metrics.__all__, read(DOCS / "predictions.md")) == []
    assert pages.undocumented(ho.stats.__all__, read(DOCS / "statistical-tests.md")) == []
    assert [page.name for page in MANUAL[1:] if f"(docs/{page.name})" not in read(README)] == []


def test_the_pages_that_the_source_mentions_exist():
    source = "".join(read(path) for path in (ROOT / "src").rglob("*.py"))
    links = "".join(f"]({link})" for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", source))
    assert links
    assert pages.broken_links(links, README) == []


@pytest.mark.parametrize(
    ("term", "name"),
    [
        ("nested cross-validation", "first-evaluation.md"),
        ("confidence interval", "intervals.md"),
        ("hyperparameter", "plans-and-metrics.md"),
        ("validation set", "plans-and-metrics.md"),
        ("ablation", "studies.md"),
        ("learning curve", "studies.md"),
        ("data leakage", "findings.md"),
    ],
)
def test_the_readme_leads_from_a_standard_term_to_its_page(term, name):
    (row,) = [line for line in read(README).splitlines() if re.match(rf"\|.*/{name}\)", line)]
    assert term in row.lower()
    assert term in read(DOCS / name).lower()


def test_ci_runs_the_readmes_test_command():
    assert re.search(r"^make test\b", blocks(read(README), "sh")[0], re.MULTILINE)
    assert "make test" in read(ROOT / ".ci" / "run").splitlines()

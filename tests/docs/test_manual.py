"""The examples of the manual and of --help run, and the manual's links and names hold."""

import importlib
import re
import shlex
from pathlib import Path

import click
import pytest

import heldout as ho
from heldout._cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = main.list_commands(click.Context(main))

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands_in(text):
    lines = text.replace("\\\n", " ").splitlines()
    return [shlex.split(x, comments=True)[1:] for x in lines if x.strip().startswith("heldout ")]


def run_command(cli, words):
    takes_jobs = "jobs" in {p.name for p in main.get_command(None, words[0]).params}
    done = cli(*words, *(["--jobs", 1] if takes_jobs else []))
    assert done.code == 0, done.err
    return done


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    importlib.import_module("matplotlib.pyplot").close("all")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page):
    scope = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), scope)
    assert len(scope) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_in_the_manual_are_understood(page):
    for words in commands_in("\n".join(blocks(page, "(?:sh|text)"))):
        command = main.get_command(None, words[0])
        assert command.make_context(words[0], words[1:]).params


def test_the_first_evaluation_runs(cli):
    for words in commands_in("\n".join(blocks(ROOT / "docs" / "first-evaluation.md", "sh"))):
        run_command(cli, words)
    assert len(Path("predictions.csv").read_text().splitlines()) == 179
    assert Path("wine/report.html").exists()


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_an_example_that_runs(name, cli):
    example = commands_in(cli(name, "--help").out.partition("Example:")[2].partition("\n\n")[0])
    assert name in [words[0] for words in example]
    for words in example:
        run_command(cli, words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_manual_names_everything_public():
    reference, readme = (ROOT / "docs" / "reference.md").read_text(), PAGES[0].read_text()
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in (*ho.__all__, *COMMANDS) if name not in reference] == []
    assert [name for name in (*ho.metrics.__all__, *ho.stats.__all__) if name not in manual] == []
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []

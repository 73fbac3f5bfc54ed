"""Reads the manual's pages, runs their examples, and lists what is wrong with them.

A `python` block is run, and an `output` block quotes what the block before it prints. A `console`
block is one `$ heldout` command and its output. The commands of an `sh` block are only parsed.
"""

import io
import re
import shlex
from contextlib import redirect_stdout
from itertools import pairwise
from pathlib import Path

import click

import heldout as ho
from heldout._cli.main import main
from heldout._models.catalogue.recipes import CATALOGUE
from heldout.metrics._registry import is_built_in

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [*MANUAL, *sorted((ROOT / "benchmarks").rglob("*.md"))]
COMMANDS = {name: main.get_command(None, name) for name in main.list_commands(click.Context(main))}

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# Times depend on the machine, and the size of a pickle on the libraries' versions.
TIME_OR_SIZE = re.compile(r"\d[\d.,]* (?:[nµm]?s|min|[kMG]?B)\b")


def read(page):
    return page.read_text("utf-8")


def blocks(text, *languages):
    return [body for language, body in BLOCK.findall(text) if language in languages]


def commands_in(text):
    lines = [line.strip().removeprefix("$ ") for line in text.replace("\\\n", " ").splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("heldout ")]


def quoted_commands(text):
    return [commands_in(screen.partition("\n")[0])[0] for screen in blocks(text, "console")]


def run_command(cli, words):
    takes_jobs = "n_jobs" in {parameter.name for parameter in COMMANDS[words[0]].params}
    done = cli(*words, *(["--jobs", 1] if takes_jobs else []))
    assert done.code == 0, done.err
    return done.out


def with_real_output(text, cli):
    """The page as it should be: its examples are run, and their output replaces the quoted one."""
    scope, printed = {"__name__": "__main__"}, []

    def run(block):
        language, body = block.groups()
        if language == "python":
            with redirect_stdout(io.StringIO()) as stream:
                exec(compile(body, "example", "exec"), scope)
            printed.append(stream.getvalue())
        elif language == "output":
            body = printed[-1]
        elif language == "console":
            (words,) = quoted_commands(block.group())
            body = body.partition("\n")[0] + "\n" + run_command(cli, words)
        return f"```{language}\n{body}```"

    return BLOCK.sub(run, text)


def comparable(text):
    """The lines without their times and sizes, or the padding that follows from those."""
    return [" ".join(TIME_OR_SIZE.sub("#", line).split()) for line in text.splitlines()]


def command_faults(words):
    """What the command line would refuse in a command whose files exist."""
    if words[0] not in COMMANDS:
        return [f"no command {words[0]}"]
    try:
        COMMANDS[words[0]].make_context(words[0], words[1:])
        for example in (word for word in words if word.startswith("example:")):
            ho.read_data(example)
    except (click.UsageError, ho.InputError) as error:
        return [str(error)]
    known = {"--models": CATALOGUE.__contains__, "--metric": is_built_in}
    return [
        f"no {flag} {name}"
        for flag, value in pairwise(words)
        if flag in known
        for name in value.split(",")
        if not known[flag](name) and not {":", "/"} & set(name)
    ]


def code_spans(text):
    return re.findall(r"`([^`]+)`", BLOCK.sub("", text))


def unknown_flags(text):
    """The flags that the prose mentions and no command has."""
    parameters = [parameter for command in COMMANDS.values() for parameter in command.params]
    known = {flag for p in parameters for flag in (*p.opts, *p.secondary_opts)} | {"--help"}
    spans = [span for span in code_spans(text) if span.startswith(("--", "heldout "))]
    return sorted(set(re.findall(r"--[a-z][a-z-]*", " ".join(spans))) - known)


def undocumented(names, text):
    """The names that open no code span. A word of the prose, or part of a name, does not count."""
    spans = code_spans(text)
    return [n for n in names if not any(re.match(rf"(heldout\.)?{n}(\(|$)", s) for s in spans)]


def broken_links(text, page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", BLOCK.sub("", text)):
        path, _, anchor = link.partition("#")
        linked = page.parent / path if path else page
        if not linked.exists() or (anchor and anchor not in anchors(read(linked))):
            broken.append(link)
    return broken


def anchors(text):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

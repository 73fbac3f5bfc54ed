"""Exit codes tell the truth when standard output or error cannot be written."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
# The program with one more command, which prints from Python and C, warns, and saves a file.
PROGRAM = """
import ctypes, os, sys, types
from heldout._cli import commands, main, options
from heldout._render.description import Description
from heldout._util.errors import warn

class Result:
    findings = [types.SimpleNamespace(severity=sys.argv[1], code="")]
    __str__ = lambda self: "result " * int(sys.argv[2])
    _describe = lambda self: Description(title="", verdict=str(self))

def study(values):
    with open("saved", "w") as file:
        print("epoch 1", flush=True)
        ctypes.CDLL(None).puts(b"epoch 2")
        ctypes.CDLL(None).fflush(None)
        warn("a warning")
        file.write("whole")
    return Result()

command = commands.define(*options.OUTPUT, strict=True)(study)
main._Program.get_command = lambda *_: command
main.main(["try"])
"""


def run(redirections, *words, cwd=None):
    """Descriptor 0 is the writing end of a broken pipe, for the redirections to use."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as broken:
        command = ["sh", "-c", f'exec "$@" {redirections}', "sh", sys.executable, *words]
        return subprocess.run(command, stdin=broken, capture_output=True, text=True, cwd=cwd)


@pytest.mark.parametrize(
    ("redirections", "severity", "length", "code"),
    [
        (">&0 2>&0", "note", 1, 0),
        (">&0 2>&0", "error", 1, 3),
        (">&0", "error", 50_000, 3),
        ("2>&0", "note", 1, 0),
        ("2>/dev/full", "note", 1, 0),
        ("2>&-", "note", 1, 0),
        (">/dev/full", "note", 1, 2),
        (">/dev/full", "error", 50_000, 3),
        (">&-", "note", 1, 2),
        (">&- 2>&- <&-", "note", 1, 2),
    ],
)
def test_the_work_is_done_and_the_code_is_true(redirections, severity, length, code, tmp_path):
    done = run(redirections, "-c", PROGRAM, severity, str(length), cwd=tmp_path)
    assert (done.returncode, (tmp_path / "saved").read_text()) == (code, "whole")
    assert "Traceback" not in done.stderr
    assert "Exception ignored" not in done.stderr
    assert ("could not be written" in done.stderr) == (redirections in (">/dev/full", ">&-"))
    assert done.stdout == ("" if redirections.startswith(">") else "result \n")


@pytest.mark.parametrize(
    ("redirections", "word", "code"),
    [(">/dev/full", "--version", 2), (">&0", "--version", 0), ("2>&0", "nonsense", 2)],
)
def test_so_it_is_for_clicks_own_messages(redirections, word, code):
    done = run(redirections, "-m", "heldout", word)
    assert done.returncode == code
    assert "Traceback" not in done.stderr

"""What goes to standard output, what goes to standard error, and the exit code."""

import contextlib
import errno
import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from typing import Any

import click

from heldout._render.blocks import Paragraph, to_text
from heldout._util.errors import SaveWarning
from heldout._util.streams import shield_streams
from heldout._util.text import escape_controls

MODEL_FAILED, BAD_INPUT, ERROR_FOUND, INTERRUPTED = 1, 2, 3, 130


@contextlib.contextmanager
def truthful_exit() -> Iterator[None]:
    """No failing stream stops a command. Output that was lost turns success into an error."""
    before = sys.stdout, sys.stderr
    out, err = shield_streams()
    try:
        yield
    except SystemExit as stop:
        out.flush()
        if out.failures and not _reader_has_left(failure := out.failures[0]):
            complain(f"error: standard output could not be written: {failure.strerror}.")
            raise SystemExit(stop.code or BAD_INPUT) from None
        raise
    finally:
        err.flush()
        sys.stdout, sys.stderr = before


def _reader_has_left(error: OSError) -> bool:
    """As `head` does, once it has all that it wants. Windows reports that as EINVAL."""
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == errno.EINVAL)


def complain(message: str) -> None:
    click.echo(escape_controls(message), err=True)


def show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    context = click.get_current_context(silent=True)
    if context is not None:
        context.meta.setdefault("warned", set()).add(str(message))
        if issubclass(category, SaveWarning):
            context.meta["save_failed"] = True
    complain(f"warning: {message}")


def emit(text: str) -> None:
    """Print, even to a terminal whose encoding lacks some of the characters."""
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(text.encode(encoding, "replace").decode(encoding))


@contextlib.contextmanager
def only_results_on_stdout() -> Iterator[None]:
    """Send what learners print, even from C or from a worker, to standard error."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        _flush_c_streams()
        os.dup2(saved, 1)
        os.close(saved)


def _flush_c_streams() -> None:
    import ctypes

    ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)


def _share_a_screen() -> bool:
    try:
        if os.name == "nt":
            # There all pipes and consoles have the same inode, 0.
            return sys.stdout.isatty() and sys.stderr.isatty()
        return os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    except (OSError, ValueError):
        return False


def _text(result: Any, context: click.Context) -> str:
    """A result without the notes that stand just above it, as warnings."""
    warned = context.meta.get("warned")
    if not warned or not _share_a_screen():
        return str(result)

    def is_new(paragraph: Paragraph) -> bool:
        return paragraph.text.removeprefix("Test set: ").removeprefix("note: ") not in warned

    blocks = result._blocks()
    return to_text([list(filter(is_new, b)) if isinstance(b, list) else b for b in blocks])


def run_and_show(study: Callable[[], Any], *, as_json: bool, strict: bool = False) -> None:
    """Run a study, print its result, and exit with the code that the result calls for."""
    from heldout._results.provenance import COMMAND

    context = click.get_current_context()
    token = COMMAND.set(shlex.join(["heldout", *context.meta["arguments"]]))
    try:
        with only_results_on_stdout():
            result = study()
    finally:
        COMMAND.reset(token)
    emit(json.dumps(result.to_dict(), allow_nan=False) if as_json else _text(result, context))
    findings = getattr(result, "findings", ())
    if strict and any(finding.severity == "error" for finding in findings):
        sys.exit(ERROR_FOUND)
    if any(finding.code == "model-failed" for finding in findings):
        sys.exit(MODEL_FAILED)
    if context.meta.get("save_failed"):
        sys.exit(BAD_INPUT)

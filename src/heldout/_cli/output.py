"""What goes to standard output, what goes to standard error, and the exit code."""

import contextlib
import errno
import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from heldout._util.errors import SaveWarning
from heldout._util.streams import shield_streams
from heldout._util.text import escape_controls, escape_formula

if TYPE_CHECKING:
    import pandas as pd

MODEL_FAILED, BAD_INPUT, ERROR_FOUND, NOT_MET, INTERRUPTED = 1, 2, 3, 4, 130
# Where a spreadsheet splits at semicolons or tabs, these too could start a cell.
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')
_SIGNED_NUMBER = re.compile(r"[+-][0-9][0-9.,]*")
_WITHIN_LINE = re.compile("(?:[^\t\r\n]|\r(?!\n))+")
# Rows are formatted in batches, so that memory does not grow with the output.
_BATCH_ROWS = 50_000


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
            print_error(f"error: standard output could not be written: {failure.strerror}.")
            raise SystemExit(stop.code or BAD_INPUT) from None
        raise
    finally:
        err.flush()
        sys.stdout, sys.stderr = before


def _reader_has_left(error: OSError) -> bool:
    """As `head` does, once it has all that it wants. Windows reports that as EINVAL."""
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == errno.EINVAL)


def print_error(message: str) -> None:
    click.echo(escape_controls(message), err=True)


def show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    context = click.get_current_context(silent=True)
    if context is not None:
        context.meta.setdefault("warned", set()).add(str(message))
        if issubclass(category, SaveWarning):
            context.meta["save_failed"] = True
    print_error(f"warning: {message}")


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


def text(result: Any) -> str:
    """A result without the notes that stand just above it on the screen, as warnings."""
    from heldout._render.blocks import Paragraph, to_text

    warned = tuple(click.get_current_context().meta.get("warned", ()))
    if not warned or not _share_a_screen():
        return str(result)

    def is_new(paragraph: Paragraph) -> bool:
        return paragraph.style in ("warning", "error") or not paragraph.text.endswith(warned)

    from heldout._results.base import description_of

    blocks = description_of(result).screen()
    return to_text([list(filter(is_new, b)) if isinstance(b, list) else b for b in blocks])


def print_csv(frame: "pd.DataFrame") -> None:
    """Control codes are shown, not sent: even a pipe tends to end in a terminal."""
    encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
    sys.stdout.flush()
    for text in _csv_lines(
        frame, lambda cell: _WITHIN_LINE.sub(lambda m: escape_controls(m[0]), cell)
    ):
        sys.stdout.buffer.write(text.encode(encoding, "replace"))
    sys.stdout.buffer.flush()


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    from heldout._util.files import write_atomically

    write_atomically(path, _csv_lines(frame, str))


def _csv_lines(frame: "pd.DataFrame", shown: Callable[[str], str]) -> Iterator[str]:
    """CSV that a spreadsheet shows and never runs as formulas."""

    def text(value: object) -> str:
        cell = shown(str(value))
        cell = cell if _SIGNED_NUMBER.fullmatch(cell) else escape_formula(cell)
        return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell

    def cells(column: "pd.Series") -> list[str]:
        write = str if column.dtype.kind in "biufM" else text
        pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
        return ["" if missing else write(value) for value, missing in pairs]

    yield ",".join(map(text, frame.columns)) + "\n"
    for start in range(0, len(frame), _BATCH_ROWS):
        columns = [cells(column) for _, column in frame.iloc[start : start + _BATCH_ROWS].items()]
        yield "".join(",".join(row) + "\n" for row in zip(*columns, strict=True))

"""CSV that a spreadsheet shows and never runs."""

import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from heldout._util.files import write_atomically
from heldout._util.text import escape_controls, escape_formula

# Where a spreadsheet splits at semicolons or tabs, these too could start a cell.
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')
_SIGNED_NUMBER = re.compile(r"[+-][0-9][0-9.,]*")
_WITHIN_LINE = re.compile("(?:[^\t\r\n]|\r(?!\n))+")
_BATCH_ROWS = 50_000


def print_csv(frame: pd.DataFrame) -> None:
    """Control codes are shown, not sent: even a pipe tends to end in a terminal."""
    encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
    sys.stdout.flush()
    for text in _lines(frame, lambda cell: _WITHIN_LINE.sub(lambda m: escape_controls(m[0]), cell)):
        sys.stdout.buffer.write(text.encode(encoding, "replace"))
    sys.stdout.buffer.flush()


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    write_atomically(path, _lines(frame, str))


def _lines(frame: pd.DataFrame, shown: Callable[[str], str]) -> Iterator[str]:
    def text(value: object) -> str:
        cell = shown(str(value))
        cell = cell if _SIGNED_NUMBER.fullmatch(cell) else escape_formula(cell)
        return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell

    def cells(column: pd.Series) -> list[str]:
        write = str if column.dtype.kind in "biufM" else text
        pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
        return ["" if missing else write(value) for value, missing in pairs]

    yield ",".join(map(text, frame.columns)) + "\n"
    for start in range(0, len(frame), _BATCH_ROWS):
        columns = [cells(column) for _, column in frame.iloc[start : start + _BATCH_ROWS].items()]
        yield "".join(",".join(row) + "\n" for row in zip(*columns, strict=True))

"""A file's cells, whatever its format, before the types of its columns are inferred."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout._data.schema import ColumnKind
from heldout._util.text import shorten
from heldout._util.types import Array

# One column, as a pyarrow array.
Cells: TypeAlias = Any
TEXT = pa.large_string()
# Fixed-width exports pad with NUL, and DOS ends a file with \x1a.
SPACES = " \t\r\n\xa0\u2009\u202f\u3000\ufeff\0\x1a"
_PROBE_ROWS = 20  # A test or a cast that fails runs to the end, so a few cells are tried first.


@dataclass(eq=False)
class RawTable:
    """The columns of a file, with what was found out and guessed while reading them."""

    name: str
    # A column without a name has an empty one.
    names: list[str]
    columns: list[Cells]
    # The line of the file on which each row starts.
    lines: Array
    # What a line is called in this format.
    line_noun: str = "line"
    # None if the format has no row of names, or the file has none.
    header_line: int | None = None
    no_header: bool = False
    # The kinds that the file itself states, by column name.
    declared: dict[str, ColumnKind] = field(default_factory=dict)
    # The levels of the ordered categories that it states, lowest first.
    levels: dict[str, list[str]] = field(default_factory=dict)
    # The numbers by which Parquet stores the columns that are periods.
    ordinals: dict[str, Cells] = field(default_factory=dict)
    # Only delimited text has one.
    separator: str | None = None
    # The cells such as 1.234 that a workbook holds as text. Its true numbers have no locale.
    ambiguous_text: set[str] = field(default_factory=set)
    # The decimal marks of the columns that are numbers already, and (on demand) of all columns.
    decimals: set[str] = field(default_factory=set)
    shown_decimals: set[str] | None = None
    # The standard missing-value markers that occurred, and the user's own.
    markers: set[str] = field(default_factory=set)
    user_markers: set[str] = field(default_factory=set)
    # The columns of numbers whose values keep all that their text said, or that got a note.
    lossless: set[str] = field(default_factory=set)
    # For dates that became UTC: the name of their zone, or None where each cell has its offset.
    zones: dict[str, str | None] = field(default_factory=dict)
    date_orders: dict[str, str] = field(default_factory=dict)
    # The encoding, if it is not Unicode, and whether quotes were more than text.
    encoding: str | None = None
    quotes: bool = True
    guesses: list[str] = field(default_factory=list)
    column_guesses: dict[str, list[str]] = field(default_factory=dict)
    # Why a column cannot be used, by its name.
    errors: dict[str, str] = field(default_factory=dict)

    def locate(self, row: int) -> str:
        return f"{self.line_noun} {self.lines[row]}"

    def has_locale(self, cells: Cells) -> bool:
        """Whether a point in this column could be a thousands mark."""
        if self.separator is not None or not self.ambiguous_text:
            return self.separator is not None
        return bool(pc.any(pc.is_in(cells, pa.array(list(self.ambiguous_text), TEXT))).as_py())


class SparseColumn:
    """The text of a column that most rows may leave out."""

    def __init__(self, default: str | None = None) -> None:
        self._cells = [default]
        self._rows: list[int] = []

    def add(self, row: int, cell: str | None) -> None:
        self._rows.append(row)
        self._cells.append(cell)

    def filled(self, length: int) -> Cells:
        positions = np.zeros(length, dtype=np.int64)
        positions[self._rows] = np.arange(1, len(self._cells))
        return pa.array(self._cells, TEXT).take(positions)


def is_text(cells: Cells) -> bool:
    return bool(cells.type == TEXT)


def trim(cells: Cells) -> Cells:
    return pc.utf8_trim(cells, SPACES)


def as_mask(flags: Cells) -> Array:
    return np.asarray(flags.fill_null(False))


def matches(cells: Cells, pattern: str) -> Cells:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")


def all_match(cells: Cells, pattern: str) -> bool:
    """Also true if every cell is missing."""
    parts = (cells[:_PROBE_ROWS], cells)
    return all(pc.all(matches(part, pattern), min_count=0).as_py() for part in parts)


def try_cast(cells: Cells, to: pa.DataType) -> Cells | None:
    """None unless every cell converts."""
    try:
        cells[:_PROBE_ROWS].cast(to)
        return cells.cast(to)
    except pa.ArrowInvalid:
        return None


def even_sample(cells: Cells, size: int = 100) -> list[Any]:
    """Values from all over a column."""
    present = cells.drop_null()
    return [present[i].as_py() for i in range(0, len(present), max(1, len(present) // size))]


def empty_rows(columns: Sequence[Cells]) -> Array:
    empty = np.ones(len(columns[0]), dtype=bool)
    for cells in sorted(columns, key=is_text):
        blank = pc.equal(trim(cells), "").fill_null(True) if is_text(cells) else cells.is_null()
        empty &= np.asarray(blank)
        if not empty.any():
            break
    return empty


def suggests_type(count: int, sample: Sized) -> bool:
    """A third is enough to try a type. Its parser then tells typos from a column of text."""
    return 3 * count >= len(sample)


def quoted(cell: object) -> str:
    """A cell in a message."""
    return repr(shorten(str(cell), 40))

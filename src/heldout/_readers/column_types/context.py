"""What the conversion of one column can look up, and how it reports guesses and errors."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from heldout._data.origin import ReadSettings
from heldout._data.schema import Column
from heldout._readers.options import ReadOptions
from heldout._readers.raw_table import Cells, RawTable, as_mask, quoted

# With more distinct values than this, a column is a quantity, whatever words it also holds.
MAX_LEVELS = 20
# Cells that do not parse are typos, and not categories, if there is one for this many that do.
_VALUES_PER_TYPO, _VALUES_PER_TYPO_IN_QUANTITY = 100, 4
_MIN_VALUES_FOR_TWO_TYPOS = 10  # A short column is allowed one typo, and a longer one two.


class ColumnError(Exception):
    """A column cannot be read until the user decides. It is raised only if the column is used."""


@dataclass(frozen=True, eq=False)
class ColumnContext:
    """One column of a raw table, with what the user and the training table say about it."""

    name: str
    raw: RawTable
    options: ReadOptions
    training: ReadSettings
    # The same column of the training table, if there is one.
    known: Column | None
    is_label: bool

    def note(self, guess: str) -> None:
        """`{}` in the guess stands for the names of all the columns that share it."""
        self.raw.column_guesses.setdefault(guess, []).append(self.name)

    def first(self, cells: Cells, flags: Cells) -> str:
        """The first flagged cell and its place, for a message."""
        row = int(np.argmax(as_mask(flags)))
        return f"{quoted(cells[row].as_py())} at {self.raw.locate(row)}"

    def report_unparsed(
        self, cells: Cells, parsed: Cells, kind: str, *, required: bool, fix: str = ""
    ) -> None:
        """A few cells that do not parse are an error. With many, the column is text."""
        unparsed = pc.and_(cells.is_valid(), pc.invert(parsed.fill_null(True)))
        words, values = cells.filter(unparsed), cells.filter(parsed)
        bad, good, example = len(words), len(values), self.first(cells, unparsed)
        few = bad <= max(1 + (good >= _MIN_VALUES_FOR_TWO_TYPOS), good // _VALUES_PER_TYPO)
        quantity = len(values.unique()) > MAX_LEVELS
        minor = len(words.unique()) <= 2 or _VALUES_PER_TYPO_IN_QUANTITY * bad <= good
        # Times of day and periods also serve as categories, but not as that many classes.
        strict = kind in ("number", "date") or (quantity and self.is_label)
        if required or (strict and good > bad and (few or (quantity and minor))):
            more = f" and {bad - 1:,} more that do not fit" if bad > 1 else ""
            as_text = "" if required else ", or read the column as categories with --text"
            raise ColumnError(
                f"holds {kind}s, but has {example}{more}. "
                f"Correct it, or declare it a missing-value marker with --missing{as_text}.{fix}"
            )
        if 2 * good >= bad:
            self.note(f"{{}} as text, since {example} is not a {kind} (--missing)")

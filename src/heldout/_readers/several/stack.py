"""Several files, one below the other. A line's number counts through them all."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager

import numpy as np
import pandas as pd

from heldout._data.columns import refuse_first
from heldout._data.origin import Origin
from heldout._data.schema import match_name
from heldout._readers.labels import read_identifiers
from heldout._readers.options import ExpectedColumns, ReadOptions
from heldout._readers.raw_table import quoted
from heldout._readers.several.identifiers import Identifiers, unify
from heldout._readers.several.names import read_names
from heldout._readers.table import Table, read_table
from heldout._util.errors import HeldoutWarning, warn
from heldout._util.text import count_of


class Stack:
    """The files' tables, what their names say, and the notes on reading them."""

    def __init__(
        self,
        paths: Sequence[str],
        pattern: str | None,
        options: ReadOptions,
        expected: ExpectedColumns,
    ) -> None:
        self.pattern, self.names = pattern, read_names(paths, pattern)
        self.notes: list[str] = []
        # Fifteen files of one program need one note, not fifteen.
        with quietly():
            self.tables = [read_table(path, options, expected, name=path) for path in paths]
        alike = defaultdict(list)
        for table in self.tables:
            alike[table.guesses].append(table)
        for guesses, tables in alike.items():
            if guesses:
                self.note(f"Read {name_of(tables)} with {'; '.join(guesses)}.")
        self.starts = np.cumsum([0, *(len(table.frame) for table in self.tables)])
        self.origin = Origin(name_of(self.tables), locate=self.locate, files=tuple(paths))

    def __len__(self) -> int:
        return int(self.starts[-1])

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            warn(text)

    def locate(self, line: int) -> str:
        file = int(np.searchsorted(self.starts, line, "right")) - 1
        table = self.tables[file]
        return f"{table.locate(line - self.starts[file])} of {table.name}"

    def holders(self, name: str) -> dict[int, str]:
        """What each file that has this column calls it."""
        found = (match_name(name, table.frame.columns.tolist()) for table in self.tables)
        return {file: own for file, own in enumerate(found) if own is not None}

    def find(self, name: str) -> str:
        """A column that every file must have, as the first one calls it."""
        return next(iter([table.find(name, as_text=True) for table in self.tables]))

    def identifiers(self, name: str) -> Identifiers:
        """A column that every line of every file must fill."""
        found = self.unified(name, [read_identifiers(table, name) for table in self.tables])
        what = f"column {name!r} is missing"
        refuse_first(found.codes < 0, what, "Give every line a value.", self.origin, None)
        return found

    def unified(self, name: str, columns: Sequence[pd.Series]) -> Identifiers:
        found = unify(columns)
        if found.merged:
            other, usual = map(quoted, found.merged)
            self.note(f"Matched {name!r} between the files by number, such as {other} to {usual}.")
        return found


def quietly() -> AbstractContextManager[object]:
    return warnings.catch_warnings(action="ignore", category=HeldoutWarning)


def name_of(tables: Iterable[Table]) -> str:
    first, *others = (table.name for table in tables)
    if len(others) > 1:
        return f"{first} and {count_of(len(others), 'other file')}"
    return " and ".join([first, *others])

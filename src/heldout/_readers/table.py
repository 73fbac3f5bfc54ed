"""A file that has been read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from heldout._core.errors import InputError
from heldout._core.schema import Kind, find_column


@dataclass(frozen=True)
class ReadOptions:
    """Overrides of what the reader would guess. Each field is a keyword of `read_data`."""

    header: bool = True


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    name: str
    # Turns a row's position into words such as "line 12".
    locate: Callable[[int], str]
    # What was guessed or dropped.
    notes: tuple[str, ...] = field(default=())

    def find(self, name: str) -> str:
        """The column that a user means by this name."""
        return str(find_column(name, list(self.frame.columns), self.name))


def read_table(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    *,
    kinds: Mapping[str, Kind] | None = None,
) -> Table:
    """`kinds` says how to read some columns: as a model knew them, or as text to pass through."""
    options = options or ReadOptions()
    types = {name: pa.string() for name, kind in (kinds or {}).items() if kind == "text"}
    try:
        table = csv.read_csv(
            path,
            csv.ReadOptions(autogenerate_column_names=not options.header),
            csv.ParseOptions(newlines_in_values=True),
            csv.ConvertOptions(column_types=types, strings_can_be_null=True),
        )
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(f"{path} cannot be read as CSV: {error}") from error
    first_line = 1 + options.header
    return Table(table.to_pandas(), Path(path).name, lambda row: f"line {row + first_line}")

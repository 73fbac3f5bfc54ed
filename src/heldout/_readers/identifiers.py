"""Columns that name things, in which 250.1 and 250.10 are two names and not one number."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from heldout._data.classes import label_text
from heldout._readers.column_types.dates import are_periods
from heldout._readers.column_types.numbers import MAX_EXACT_INTEGER
from heldout._readers.raw_table import TEXT, Cells, all_match, is_text, quoted, trim
from heldout._readers.table import Table
from heldout._util.errors import InputError

# Programs sign an exponent. A key such as 12E3 has no sign.
_WHOLE = r"[-+−]?(?:0|[1-9][0-9]*)(?:[.,][0-9]*)?(?:[eE][+-][0-9]+)?"
_SCIENTIFIC = re.compile(r"-?[0-9](?:[.,]([0-9]+))?[eE]([+-][0-9]+)")
# Spreadsheets shorten keys of twelve digits or more, as in 1.23457E+11. Round numbers are shorter.
_MIN_SHORTENED_KEY, _MIN_SHORTENED_DECIMALS = 1e11, 4


def read_identifiers(table: Table, name: str) -> pd.Series:
    """A column of groups, subgroups or keys."""
    name = table.find(name, as_text=True)
    values = table.frame[name]
    if values.dtype.kind == "f" and table.raw_column and values.abs().max() >= _MIN_SHORTENED_KEY:
        for row, cell in table.as_written(name).dropna().drop_duplicates().items():
            found = _SCIENTIFIC.fullmatch(cell.strip())
            if found and _MIN_SHORTENED_DECIMALS <= len(found[1] or "") < int(found[2]):
                raise InputError(
                    f"column {name!r} has {quoted(cell)} at {table.locate(row)} of {table.name}, "
                    "a key that has lost its last digits, so different keys may have become one. "
                    "Export the keys as text."
                )
    return as_spelled(table, name)


def as_spelled(table: Table, name: str) -> pd.Series:
    """The column as the file spells it, unless its values say the same."""
    values = table.frame[name]
    kind = values.dtype.kind
    if kind not in "iufMm" or name in table.lossless or table.raw_column is None:
        return values
    if not is_text(cells := table.raw_column(name)):
        return values
    cells = pc.if_else(values.notna().to_numpy(), trim(cells), None).cast(TEXT)
    if (kind == "M" and not are_periods(cells)) or (kind in "iuf" and _is_lossless(cells, values)):
        return values
    return cells.to_pandas().rename(name)


def _is_lossless(cells: Cells, values: pd.Series) -> bool:
    """1 and 1.0 do, among whole numbers. Among codes such as 250.01, 250 and 250.0 do not."""
    numbers = values.dropna().to_numpy()
    if np.all(np.floor(numbers) == numbers):
        exact = values.dtype.kind != "f" or np.all(np.abs(numbers) < MAX_EXACT_INTEGER)
        return bool(exact and all_match(cells, _WHOLE))
    spellings = cells.drop_null().unique().to_pylist()
    distinct = pd.unique(numbers).tolist()
    return len(spellings) == len(distinct) and all(
        cell.replace(",", ".").replace("−", "-") in (label_text(number), repr(number))
        or _SCIENTIFIC.fullmatch(cell)
        for cell, number in zip(spellings, distinct, strict=True)
    )

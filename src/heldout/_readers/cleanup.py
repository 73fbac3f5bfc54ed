"""Names the columns of a raw table, and drops the rows and columns that hold no data."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout._readers.formats import limits
from heldout._readers.options import ExpectedColumns
from heldout._readers.raw_table import SPACES, Cells, RawTable, as_mask, empty_rows, is_text, quoted
from heldout._util.errors import InputError, listing
from heldout._util.text import count_of

_MAX_INDEX_LEVELS = 10  # Further unnamed columns at the left are data without names.
_TOTAL_RTOL = 1e-4  # A total may be rounded.
# What pandas and R call an unnamed column once they have read it and saved it again.
_SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__|\.\.\.1")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)


def clean_up(raw: RawTable, expected: ExpectedColumns) -> tuple[str, ...]:
    """Edit the table in place, and return the names of its index columns."""
    if raw.columns:
        _refuse_long_cells(raw)
        # In a lone column, a blank line is the only way to write a missing value.
        lone = len(raw.columns) == 1 and any(len(layout) == 1 for layout in expected.layouts)
        _drop_empty_rows(raw, keep_inner=lone)
    if not raw.columns or not len(raw.lines):
        below = f" below the names at {raw.line_noun} {raw.header_line}" if raw.header_line else ""
        raise InputError(f"{raw.name} has no rows{below}. Save or export the table again.")
    if raw.no_header:
        _name_by_position(raw, expected)
        return ()
    row_names = _name_columns(raw)
    if row_names and not expected.has_row_labels:
        raw.guesses.append(f"the index column {listing(row_names)} as row names")
    return row_names


def _refuse_long_cells(raw: RawTable) -> None:
    for cells in raw.columns:
        if is_text(cells) and cells.nbytes > limits.MAX_CELL_LENGTH:
            if (pc.max(pc.binary_length(cells)).as_py() or 0) <= limits.MAX_CELL_LENGTH:
                continue
            long = as_mask(pc.greater(pc.utf8_length(cells), limits.MAX_CELL_LENGTH))
            if long.any():
                raise limits.long_cell(raw.name, raw.locate(int(np.argmax(long))))


def _drop_empty_rows(raw: RawTable, *, keep_inner: bool) -> None:
    empty = empty_rows(raw.columns)
    end = 0 if empty.all() else len(empty) - int(np.argmin(empty[::-1]))
    raw.columns, raw.lines = [cells[:end] for cells in raw.columns], raw.lines[:end]
    if not keep_inner and (inner := empty[:end]).any():
        first = raw.locate(int(np.argmax(inner)))
        raw.guesses.append(f"{count_of(int(inner.sum()), 'empty row')} left out, from {first}")
        raw.columns = [cells.filter(pa.array(~inner)) for cells in raw.columns]
        raw.lines = raw.lines[~inner]


def _name_columns(raw: RawTable) -> tuple[str, ...]:
    """Name each column, drop those with neither name nor value, and return the index columns."""
    names = [unicodedata.normalize("NFC", given.strip(SPACES)) for given in raw.names]
    _refuse_repeated(names, raw)
    columns: dict[str, Cells] = {}
    index: list[str] = []
    unnamed: list[str] = []
    taken = set(names)
    for position, (given, cells) in enumerate(zip(names, raw.columns, strict=True)):
        if not given and empty_rows([cells]).all():
            continue
        leading = len(index) == len(columns) < _MAX_INDEX_LEVELS
        if _SAVED_INDEX.fullmatch(given) or (leading and not given):
            index.append(given := given or _claim("index", taken))
        elif not given:
            unnamed.append(given := _claim(f"column_{position + 1}", taken))
        columns[given] = cells
    raw.names, raw.columns = list(columns), list(columns.values())
    if unnamed:
        raw.guesses.append(f"{listing(unnamed, most=3)} in place of missing names")
    return tuple(index)


def _claim(name: str, taken: set[str]) -> str:
    """The name, or else the first free one of name_2, name_3, ..."""
    free, number = name, 1
    while free in taken:
        free = f"{name}_{(number := number + 1)}"
    taken.add(free)
    return free


def _refuse_repeated(names: Sequence[str], raw: RawTable) -> None:
    first: dict[str, int] = {}
    for position, name in enumerate(names, start=1):
        if name and first.setdefault(name, position) != position:
            where = f" at {raw.line_noun} {raw.header_line}" if raw.header_line else ""
            fix = ", or add --no-header if this is data" if raw.header_line else ""
            raise InputError(
                f"{raw.name} repeats the column name {quoted(name)}{where}, in columns "
                f"{first[name]} and {position}. Rename one{fix}."
            )


def refuse_totals(raw: RawTable) -> None:
    """A last row that is called a total, and is one, would pass for a huge observation."""
    lasts = (cells[-1].as_py() for cells in raw.columns if is_text(cells))
    if len(raw.lines) <= 2 or not any(last and _TOTAL.fullmatch(last) for last in lasts):
        return
    for cells in raw.columns:
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            values = np.asarray(cells, dtype=float)
            if values[-1] and np.isclose(np.nansum(values[:-1]), values[-1], rtol=_TOTAL_RTOL):
                where = f"{raw.locate(-1)} of {raw.name}"
                raise InputError(f"{where} is a row of totals, not data. Remove it.")


def _name_by_position(raw: RawTable, expected: ExpectedColumns) -> None:
    """Empty columns at the end may be missing values, or only separators too many."""
    width = filled = len(raw.columns)
    while filled > 1 and empty_rows([raw.columns[filled - 1]]).all():
        filled -= 1
    if expected.layouts:
        raw.names = _only_layout(range(filled, width + 1), raw.name, expected)
    else:
        raw.names = default_names(filled)
    del raw.columns[len(raw.names) :]
    if raw.names != default_names(len(raw.names)):
        raw.guesses.append(f"its columns as {listing(raw.names, most=4)}, by position")


def default_names(count: int) -> list[str]:
    return [f"column_{i + 1}" for i in range(count)]


def _only_layout(widths: range, file: str, expected: ExpectedColumns) -> list[str]:
    """Layouts that put the features in the same places are as good as one."""
    fitting = [layout for layout in expected.layouts if len(layout) in widths]
    features = set(expected.layouts[-1])

    def places(layout: Sequence[str]) -> list[int]:
        return [i for i, name in enumerate(layout) if name in features]

    if fitting and all(places(layout) == places(fitting[0]) for layout in fitting):
        return list(fitting[0])
    found = f"{file} has no header, and its {count_of(widths[-1], 'column')}"
    if fitting:
        choices = " or ".join(f"({listing(layout, most=6)})" for layout in fitting[:2])
        raise InputError(f"{found} could be {choices}. Add a first line with their names.")
    counts = " or ".join(str(count) for count in sorted({len(x) for x in expected.layouts}))
    raise InputError(
        f"{found} cannot be matched by position, which takes {counts}. Add a first line with "
        f"their names, from {listing(expected.layouts[0], most=6)}."
    )

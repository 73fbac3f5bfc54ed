"""CSV and TSV.

pyarrow reads a file whose every line is one full row. Any other file, and any error, is left to
the slower reader of `delimited_rows`, which knows the line of each row.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from heldout._data.origin import ReadSettings
from heldout._data.schema import MISSING_MARKERS
from heldout._readers.column_types.numbers import are_plain_floats
from heldout._readers.formats import delimited_rows, limits
from heldout._readers.formats.content import FileContent
from heldout._readers.formats.header import TableStart, TextRow, find_start, usual_width
from heldout._readers.options import ReadOptions
from heldout._readers.raw_table import SPACES, TEXT, Cells, RawTable, empty_rows
from heldout._util.errors import InputError
from heldout._util.text import count_of

_BLOCK_BYTES, _BATCH_CELLS = 1 << 22, 500_000  # How much each reader holds at a time.
_MAX_NARROW_COLUMNS = 200  # Converting more columns from text is slow, even in a small file.
# Given a file's names, the positions of the columns that must stay text.
TextColumns = Callable[[Sequence[str]], Collection[int]]


@dataclass(frozen=True)
class _CsvLayout:
    """How a delimited file is split into rows and cells."""

    file: FileContent
    separator: str
    quotes: bool
    width: int
    # The lines above the first row of data.
    skip: int


def read_delimited(
    file: FileContent, options: ReadOptions, training: ReadSettings, as_text: TextColumns
) -> RawTable:
    """The content is valid UTF-8."""
    stated = delimited_rows.stated_separator(file)
    skip, quotes = max(options.skip_rows or 0, stated is not None), options.quotes
    separator = (
        options.separator
        or stated
        or delimited_rows.guess_separator(file, quotes=quotes, skip=skip)
    )
    quotes = quotes and (training.quotes or separator != training.separator)
    with delimited_rows.long_cells_allowed():
        head = delimited_rows.first_rows(
            delimited_rows.read_rows(file, separator, quotes=quotes, skip=skip)
        )
        if separator == " ":
            # Spaces at the end of a line start no cell.
            head = [TextRow(n, cells if cells[-1] else cells[:-1]) for n, cells in head]
        start = find_start(head, options, file.name, "line")
        names = _names(start, file, separator)
        limits.check_shape(file.name, 1, len(names))
        raw = RawTable(file.name, names, [pa.array([], TEXT)] * len(names), np.arange(0))
        if start.body:
            layout = _CsvLayout(file, separator, quotes, len(names), start.body[0].line - 1)
            # A user's own missing-value markers, such as -999, must be seen as text.
            text = range(len(names)) if options.missing else as_text(names)
            floats = _float_columns(start.body, layout, text, options.decimal)
            if not _read_with_arrow(raw, layout, floats):
                _read_row_by_row(raw, layout)
    raw.no_header, raw.header_line = not start.header, start.header.line if start.header else None
    if separator != "," and not (options.separator or stated):
        name = delimited_rows.SEPARATORS.get(separator, "spaces")
        raw.guesses.append(f"{name} between cells (--separator)")
    if quotes != options.quotes:
        raw.guesses.append("quotes as plain text, as in training")
    raw.guesses += start.guesses
    raw.separator, raw.quotes = separator, quotes
    return raw


def _names(start: TableStart, file: FileContent, separator: str) -> list[str]:
    if start.header is None:
        return [""] * usual_width(start.body)
    names = [cell.strip(SPACES) for cell in start.header.cells]
    widths = {len(row.cells) for row in start.body}
    if separator == " " and names[0] == "#" and widths == {len(names) - 1}:
        # NumPy's savetxt writes the names as a comment.
        return names[1:]
    if widths == {len(names) + 1}:
        if not any(row.cells[-1].strip(SPACES) for row in start.body):
            return [*names, ""]
        if _has_row_names(start.body, file, separator):
            return ["", *names]
    while not names[-1] and len(names) > max(widths, default=0):
        names.pop()
    return names


def _has_row_names(body: list[TextRow], file: FileContent, separator: str) -> bool:
    """R's write.table gives its row names no header. It quotes them, unless told not to."""
    names = [row.cells[0] for row in body]
    if len(set(names)) < len(names):
        return False
    if next(islice(file.lines(), body[0].line - 1, None)).startswith('"'):
        return True
    running = names == [str(number + 1) for number in range(len(names))]
    return (
        separator in "\t " and len(names) > 1 and (running or all(n[:1].isalpha() for n in names))
    )


@dataclass(frozen=True)
class _FloatColumns:
    """The columns that pyarrow may parse itself, which spares holding their text."""

    positions: frozenset[int] = frozenset()
    decimal: str = "."
    markers: frozenset[str] = frozenset()


def _float_columns(
    body: list[TextRow], layout: _CsvLayout, text: Collection[int], decimal: str | None
) -> _FloatColumns:
    rows = [row.cells for row in body if len(row.cells) == layout.width]
    columns = {i: set(cells) for i, cells in enumerate(zip(*rows, strict=True)) if i not in text}
    if layout.file.size <= _BLOCK_BYTES and layout.width <= _MAX_NARROW_COLUMNS:
        # Values that recur may be codes, and in a small file their text costs little.
        columns = {i: cells for i, cells in columns.items() if 2 * len(cells) > len(rows)}
    for mark in decimal or ".,":
        if positions := [i for i, cells in columns.items() if are_plain_floats(cells, mark)]:
            markers = frozenset(cell for i in positions for cell in columns[i] & MISSING_MARKERS)
            return _FloatColumns(frozenset(positions), mark, markers)
    return _FloatColumns()


def _read_with_arrow(raw: RawTable, layout: _CsvLayout, floats: _FloatColumns) -> bool:
    """Fill the table, if each line is one full row."""
    line_count, has_quotes, plain = _scan(layout)
    if not plain:
        return False
    columns = _parse(layout, floats, has_quotes)
    # A row of missing-value markers must not pass for an empty one.
    if floats.positions and (columns is None or (floats.markers and empty_rows(columns).any())):
        columns = _parse(layout, floats := _FloatColumns(), has_quotes)
    if columns is None or (has_quotes and len(columns[0]) != line_count - layout.skip):
        return False
    raw.columns, raw.markers = columns, set(floats.markers)
    raw.lines = np.arange(len(columns[0])) + layout.skip + 1
    raw.decimals = {floats.decimal} if floats.positions else set()
    return True


def _scan(layout: _CsvLayout) -> tuple[int, bool, bool]:
    """The number of lines, whether there are quotes, and whether pyarrow reads them correctly."""
    line_count, rows, has_quotes, spaced, before, last = 0, 0, False, False, b"", b""
    spaced_quote = re.compile(b'" +(?:%s|\n)' % re.escape(layout.separator.encode()))
    for chunk in layout.file.chunks():
        codes = np.frombuffer(chunk, np.uint8)
        line_count += (feeds := int(np.count_nonzero(codes == ord("\n"))))
        # A line may also end in a carriage return alone.
        rows += max(feeds, int(np.count_nonzero(codes == ord("\r"))) if b"\r" in chunk else 0)
        limits.check_shape(layout.file.name, rows - layout.skip, layout.width)
        if layout.quotes and b'"' in chunk:
            has_quotes = True
            # Backwards, the search can start from the quotes, which are rarer than separators.
            spaced = spaced or (
                b' "' in chunk and bool(spaced_quote.search((last[-99:] + chunk)[::-1]))
            )
        before, last = last, chunk
    last_line = (before + last).rstrip(b"\r\n").rpartition(b"\n")[2]
    left_open = has_quotes and last_line.count(b'"') % 2
    plain = not (spaced or left_open or layout.separator == " ")
    return line_count + (not last.endswith(b"\n")), has_quotes, plain


def _parse(layout: _CsvLayout, floats: _FloatColumns, has_quotes: bool) -> list[Cells] | None:
    types = {str(i): pa.float64() if i in floats.positions else TEXT for i in range(layout.width)}
    try:
        table = csv.read_csv(
            layout.file.open(),
            csv.ReadOptions(
                column_names=list(types),
                skip_rows=layout.skip,
                block_size=_BLOCK_BYTES,
                use_threads=layout.file.size > _BLOCK_BYTES,
            ),
            csv.ParseOptions(
                delimiter=layout.separator,
                quote_char='"' if has_quotes else False,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=types,
                null_values=["", *floats.markers],
                decimal_point=floats.decimal,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)


def _read_row_by_row(raw: RawTable, layout: _CsvLayout) -> None:
    rows = _full_rows(layout)
    chunks: list[list[Cells]] = [[] for _ in range(layout.width)]
    lines = []
    while batch := list(islice(rows, 1 + _BATCH_CELLS // layout.width)):
        lines.append(np.array([row.line for row in batch]))
        for i, cells in enumerate(zip(*(row.cells for row in batch), strict=True)):
            chunks[i].append(pa.array(cells, TEXT))
    raw.columns = [pa.chunked_array(column) for column in chunks]
    raw.lines = np.concatenate(lines)


def _full_rows(layout: _CsvLayout) -> Iterator[TextRow]:
    file, width = layout.file, layout.width
    rows = delimited_rows.read_rows(file, layout.separator, quotes=layout.quotes, skip=layout.skip)
    for row in rows:
        if len(row.cells) == width:
            yield row
        elif not row.filled:
            yield TextRow(row.line, [""] * width)
        elif (
            len(row.cells) > width
            and not TextRow(row.line, row.cells[width:]).filled
            and (layout.separator == " " or not row.cells[width - 1])
        ):
            yield TextRow(row.line, row.cells[:width])
        else:
            raise _ragged(row, layout, last=next(rows, None) is None)


def _ragged(row: TextRow, layout: _CsvLayout, *, last: bool) -> InputError:
    if len(row.cells) > layout.width:
        fix = f"Put quotes around a cell that holds {layout.separator!r}, or set --separator."
    elif last:
        fix = "The file may be cut off. Complete the line, or remove it."
    else:
        fix = "Complete the line, or remove it."
    if layout.file.head(1) == b"#":
        fix += " Leave comments out with --skip-rows, and add --no-header if no names follow."
    if layout.separator == "\t":
        fix += " If runs of tabs and spaces separate the cells, add --separator space."
    return InputError(
        f"line {row.line} of {layout.file.name} has {count_of(len(row.cells), 'cell')}, "
        f"but the table has {count_of(layout.width, 'column')}. {fix}"
    )

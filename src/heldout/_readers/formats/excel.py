"""Excel workbooks."""

import datetime
import io
import re
import zipfile
from typing import Any

import numpy as np
import pyarrow as pa

from heldout._data.schema import match_name
from heldout._readers.column_types.numbers import MAX_EXACT_INTEGER
from heldout._readers.formats import limits
from heldout._readers.formats.content import CHUNK_BYTES, FileContent
from heldout._readers.formats.delimited_rows import first_rows
from heldout._readers.formats.header import TableStart, TextRow, find_start
from heldout._readers.options import ReadOptions
from heldout._readers.raw_table import SPACES, TEXT, RawTable
from heldout._util.errors import InputError, describe_error, listing, suggest

_TAG = rb"<(?:\w+:)?%s\b"
_FILLED_CELL = re.compile(
    _TAG % b"c" + rb"""[^<>]*?\sr\s*=\s*["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>"""
)
_UNPLACED_CELL = re.compile(rb"c(?<=[<:]c)(?! r=)\b(?![^<>]*?\sr\s*=)")
_ROW_NUMBER = re.compile(_TAG % b"row" + rb"""[^<>]*?\sr\s*=\s*["'](\d{1,12})""")
_SHARED_CELL = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,12})<""")
_AMBIGUOUS_NUMBER = re.compile(r"\s*[+-]?\d{1,3}\.\d{3}\s*")
# The first and the last row and column of a merged cell, from 0.
_MergedRange = tuple[tuple[int, int], tuple[int, int]]


def read_workbook(file: FileContent, options: ReadOptions) -> RawTable:
    content = file.head(file.size)
    try:
        if content.startswith(b"PK"):
            _check_archive(content, file)
        cells, merged, guesses = _read_sheet(content, options.sheet, file.name)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    # A panic in the Rust parser is no Exception.
    except BaseException as error:
        raise InputError(
            f"{file.name} cannot be read as a workbook ({describe_error(error)}). It may be "
            "damaged, truncated or locked with a password. Save it again as .xlsx or CSV."
        ) from error
    rows = [TextRow(line, [_text(cell) for cell in row]) for line, row in enumerate(cells, start=1)]
    start = find_start(first_rows(rows[options.skip_rows :]), options, file.name, "row")
    guesses += start.guesses + _fill_merged(rows, merged, start, file)
    body = rows[start.body[0].line - 1 :] if start.body else []
    width = len(rows[0].cells)
    names = rows[start.header.line - 1].cells if start.header else [""] * width
    texts = (cell for row in cells for cell in row if isinstance(cell, str))
    return RawTable(
        file.name,
        [cell.strip(SPACES) for cell in names],
        [pa.array([row.cells[i] for row in body], TEXT) for i in range(width)],
        np.array([row.line for row in body]),
        line_noun="row",
        header_line=start.header.line if start.header else None,
        no_header=start.header is None,
        ambiguous_text={text.strip(SPACES) for text in texts if _AMBIGUOUS_NUMBER.fullmatch(text)},
        guesses=guesses,
    )


def _fill_merged(
    rows: list[TextRow], merged: list[_MergedRange], start: TableStart, file: FileContent
) -> list[str]:
    """A merged cell holds for all of its rows. Which of its columns it means cannot be told."""
    first = start.body[0].line - 1 if start.body else len(rows)
    header = start.header.line - 1 if start.header else first
    filled, wide, size = [], [], 0
    for (top, left), (bottom, right) in sorted(merged):
        if bottom < header or top >= len(rows) or left >= len(rows[top].cells):
            continue
        if not (value := rows[top].cells[left]):
            continue
        # Names stay out of the data, and a row that holds nothing else stays empty.
        below = rows[top + 1 : (bottom if top >= first else min(bottom, first - 1)) + 1]
        size += len(value) * len(below)
        limits.check_decompressed(file.name, size, file.stored_size)
        for line, cells in below:
            if any(cells) and not cells[left]:
                rows[line - 1] = TextRow(line, [*cells[:left], value, *cells[left + 1 :]])
                filled.append(top + 1)
        if right > left:
            wide.append(top + 1)
    guesses = {
        "as the value of each of their rows": filled,
        "as the value of their first column only": wide,
    }
    return [f"merged cells {how}, from row {at[0]}" for how, at in guesses.items() if at]


def _read_sheet(
    content: bytes, wanted: str | int | None, name: str
) -> tuple[Any, list[_MergedRange], list[str]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if wanted is not None:
        candidates = [_find_sheet(str(wanted), book.sheet_names, name)]
    else:
        candidates = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    chosen = None
    for title in candidates:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        # A sheet of one column is more often a note than the table.
        if sheet.end is not None and (chosen is None or sheet.width > 1):
            chosen = sheet
            if sheet.width > 1:
                break
    if chosen is None or chosen.end is None:
        return [], [], []
    limits.check_shape(name, chosen.end[0] + 1, chosen.end[1] + 1, limits.MAX_SHEET_CELLS)
    guess = f"sheet {chosen.name!r} of {listing(candidates, most=5)} (--sheet)"
    cells = chosen.to_python(skip_empty_area=False)
    return cells, chosen.merged_cell_ranges, [guess] * (len(candidates) > 1)


def _find_sheet(wanted: str, titles: list[str], name: str) -> str:
    if (title := match_name(wanted, titles)) is not None:
        return str(title)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(titles):
        return titles[int(wanted) - 1]
    raise InputError(f"{name} has no sheet {wanted!r}. {suggest(wanted, titles)}")


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell) if cell.is_integer() and abs(cell) < MAX_EXACT_INTEGER else cell)
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _check_archive(content: bytes, file: FileContent) -> None:
    """The parser builds a sheet's whole rectangle, with a copy of a shared text in each cell."""
    name = file.name
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        if not any(member.filename.lower().endswith("workbook.xml") for member in members):
            raise InputError(
                f"{name} is a zip archive, but not an .xlsx workbook. "
                "Extract it, or save it as .xlsx or CSV."
            )
        size = sum(member.file_size for member in members)
        limits.check_decompressed(name, size, file.stored_size)
        lengths: list[int] = []
        for member in sorted(members, key=lambda m: "sharedstrings" not in m.filename.lower()):
            with archive.open(member) as stream:
                # Reading stops at the stated size, and fails if that was not the true one.
                xml = b"".join(iter(lambda: stream.read(CHUNK_BYTES), b""))
            if "sharedstrings" in member.filename.lower():
                lengths = [len(text) for text in re.split(_TAG % b"si", xml)[1:]]
            elif b"sheetData" in xml:
                limits.check_shape(name, *_extent(xml), limits.MAX_SHEET_CELLS)
                shared = (int(found[1]) for found in _SHARED_CELL.finditer(xml))
                size += sum(lengths[i] for i in shared if i < len(lengths))
                limits.check_decompressed(name, size, file.stored_size)


def _extent(xml: bytes) -> tuple[int, int]:
    rows, letters = 0, set()
    for found in _FILLED_CELL.finditer(xml):
        rows = max(rows, int(found[2]))
        letters.add(found[1])
    numbers = (sum((c - 64) * 26**i for i, c in enumerate(text.upper()[::-1])) for text in letters)
    columns = max(numbers, default=0)
    if _UNPLACED_CELL.search(xml):
        # A cell without an address follows the one before it.
        lines = re.split(_TAG % b"row", xml)
        rows = max([rows, *(int(found[1]) for found in _ROW_NUMBER.finditer(xml)), len(lines)])
        columns += max(len(re.findall(_TAG % b"c", line)) for line in lines)
    return rows, columns

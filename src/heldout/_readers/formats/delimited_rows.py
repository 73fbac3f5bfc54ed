"""Delimited text row by row, with true line numbers; and the guess of its separator."""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from heldout._readers.formats import limits
from heldout._readers.formats.content import FileContent
from heldout._readers.formats.header import NUMBER, TextRow
from heldout._util.errors import InputError

# On a tie the first wins: commas also occur in numbers and in prose.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_TAB = re.compile(r'("[^"]*")|\t')
_ALIGNED = re.compile(r"[\d.]  +[-\d]")
_DECIMAL = re.compile(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")
_FIELD = re.compile(r"[^ \t]+")
# The sample from which the layout is guessed: this many rows, or fewer if they are long.
_HEAD_ROWS, _HEAD_CHARACTERS, _MIN_HEAD_ROWS = 200, 500_000, 4
_MIN_NUMERIC_COLUMNS = 3  # Prose does not have this many, so they need no header as evidence.


@contextlib.contextmanager
def long_cells_allowed() -> Iterator[None]:
    """The csv module keeps its limit for the whole process, so it is put back."""
    before = csv.field_size_limit(limits.MAX_CELL_LENGTH)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def read_rows(file: FileContent, separator: str, *, quotes: bool, skip: int) -> Iterator[TextRow]:
    """The rows below the first `skip` lines."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in islice(file.lines(), skip, None):
            if separator == " " and "\t" in line:
                line = _TAB.sub(lambda found: found[1] or " ", line)
            if separator != " " and '"' not in line:
                limits.check_shape(file.name, 1, line.count(separator) + 1)
            taken.append(line)
            yield line
        if taken:
            raise _open_quote(file.name, number)

    number = skip + 1
    quote = '"' if quotes else None
    try:
        for cells in csv.reader(
            lines(), delimiter=separator, skipinitialspace=True, quotechar=quote
        ):
            if len(taken) > 1 and not _is_well_quoted(taken, separator):
                raise _open_quote(file.name, number)
            yield TextRow(number, cells)
            number += len(taken)
            taken.clear()
    except csv.Error:
        raise limits.long_cell(file.name, f"line {number}") from None


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    """A stray quote swallows the rows down to the next one, which then ends no cell."""
    tidy = (re.sub(f'" +(?={re.escape(separator)}|\r|$)', '"', line) for line in lines)
    try:
        list(csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _open_quote(name: str, line: int) -> InputError:
    return InputError(
        f"line {line} of {name} opens a quote that is not closed. The file may be cut off. "
        "Close the quote, or add --no-quotes if quotes are plain text here."
    )


def first_rows(rows: Iterable[TextRow]) -> list[TextRow]:
    """Enough rows to guess from, without the blank ones."""
    head: list[TextRow] = []
    size = 0
    for row in rows:
        if row.filled:
            head.append(row)
            size += sum(map(len, row.cells)) + len(row.cells)
        if len(head) == _HEAD_ROWS or (size > _HEAD_CHARACTERS and len(head) >= _MIN_HEAD_ROWS):
            break
    return head


def stated_separator(file: FileContent) -> str | None:
    """That of a first line such as `sep=;`, which Excel obeys."""
    stated = re.match(
        rb'(?:\xef\xbb\xbf)?"?sep=([\t -!#-/:-@^|~])"?[,;\t ]*[\r\n]', file.head(200), re.I
    )
    return stated[1].decode() if stated else None


def guess_separator(file: FileContent, *, quotes: bool, skip: int) -> str:
    """The one that cuts the most lines into equally many cells."""
    rows = first_rows(TextRow(0, [line]) for line in islice(file.lines(), skip, None))
    text = "".join(row.cells[0] for row in rows)
    if quotes:
        text = re.sub(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"', "q", text)
    lines = re.split("[\r\n]+", text.strip("\r\n"))

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines)
        most = max((times for count, times in counts.items() if count), default=0)
        at_an_end = separator in lines[0] or (most > 1 and separator in lines[-1])
        return most if at_an_end or 2 * most > len(lines) else 0

    best = max(SEPARATORS, key=agreement)
    if not agreement(best):
        return " " if _is_space_separated(lines) else ","
    # Classic files may align their numbers with spaces, yet hold a tab or decimal commas.
    aligned = best == "\t" and 2 * sum(bool(_ALIGNED.search(x)) for x in lines) > len(lines)
    level = len(_FIELD.findall(lines[0])) == len(_FIELD.findall(lines[-1]))
    commas = (field for line in lines for field in _FIELD.findall(line) if "," in field)
    decimal = best == "," and best not in lines[0] and all(map(_DECIMAL.fullmatch, commas))
    doubtful = level and (aligned or decimal)
    return " " if doubtful and _is_space_separated(lines) else best


def _is_space_separated(lines: list[str]) -> bool:
    """Whether spaces cut the lines into equally many cells, of which some are numbers.

    A lone column of prose or of cells such as "36 months" must not pass.
    """
    first, *rest = [_FIELD.findall(line) for line in lines if not line.startswith("#")] or [[]]
    body = rest[len(rest) // 2 :] or [first]
    width = len(body[0])
    if width < 2 or any(len(row) != width for row in body):
        return False
    columns = zip(*body, strict=True)
    numbers = sum(2 * sum(map(bool, map(NUMBER.fullmatch, c))) > len(c) for c in columns)
    # R gives its row names no header.
    named = len(first) == width or first == ["q"] * (width - 1)
    return (named and numbers >= 1 + (width == 2)) or numbers >= _MIN_NUMERIC_COLUMNS

"""Where a table starts, and whether its first row is names or data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from heldout._readers.column_types.text import NUMERIC_MISSING_MARKERS
from heldout._readers.options import ReadOptions
from heldout._readers.raw_table import SPACES
from heldout._util.errors import InputError
from heldout._util.text import count_of

_MAX_TITLE_ROWS = 50  # No export has a longer preamble.
_SAMPLE_ROWS = 50  # Enough to see whether a column holds numbers.
_MIN_RISING_STEPS = 5  # Fewer numbers in a row of data may rise by chance.
_BLANKS = NUMERIC_MISSING_MARKERS | {""}
NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]{0,40}([eE][+-]?\d+)?", re.ASCII)


class TextRow(NamedTuple):
    """The cells of one row, and the line on which it starts."""

    line: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip(SPACES))]


@dataclass(frozen=True)
class TableStart:
    """The header of a table, if it has one, and its first rows of data."""

    header: TextRow | None
    body: list[TextRow]
    guesses: list[str]


def find_start(
    head: Sequence[TextRow], options: ReadOptions, name: str, line_noun: str
) -> TableStart:
    """`head` is a file's first rows, without the blank ones and those that the user skips."""
    if not head:
        fix = "Skip fewer rows." if options.skip_rows else "Save or export the table again."
        raise InputError(f"{name} is empty: it has no row with a value. {fix}")
    titles = 0 if options.skip_rows is not None else _count_titles(head, options.header)
    first, *rest = head[titles:]
    guesses = []
    if titles:
        skipped = count_of(titles, "title row")
        guesses.append(f"{skipped} above {line_noun} {first.line} left out (--skip-rows)")
    if options.header is False:
        return TableStart(None, [first, *rest], guesses)
    _refuse_second_header(first, rest, name, line_noun)
    if options.header is None and _looks_like_data(first, rest):
        if not _could_be_names(first, rest):
            raise InputError(
                f"{line_noun} {first.line} of {name} looks like data, not column names. "
                "Add --no-header, or --header if these are the names."
            )
        guesses.append(f"the numbers in {line_noun} {first.line} as column names (--no-header)")
    return TableStart(first, rest, guesses)


def _refuse_second_header(
    first: TextRow, rest: Sequence[TextRow], name: str, line_noun: str
) -> None:
    again = [row for row in rest if row.cells == first.cells]
    others = [row for row in rest if row.cells != first.cells]
    tops = _above_numbers(_columns(first, others)) if again else []
    if tops and not any(map(NUMBER.fullmatch, tops)):
        raise InputError(
            f"{line_noun} {again[0].line} of {name} repeats the column names, as when files are "
            "joined. Remove it."
        )


def usual_width(rows: Sequence[TextRow]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _count_titles(head: Sequence[TextRow], header: bool | None) -> int:
    later = head[len(head) // 2 :]
    width = usual_width(later)
    used = len({i for row in later for i, cell in enumerate(row.cells) if cell.strip(SPACES)})
    top = head[: _MAX_TITLE_ROWS + 1]
    # Details of an export are set off from the table by a blank row.
    apart = 0
    for count, (row, below) in enumerate(pairwise(top), start=1):
        if len(row.filled) >= used:
            break
        if below.line > row.line + 1 and len(below.filled) >= used - 1:
            apart = count
            break
    for count in (apart, 0):
        while count < len(top) - 1 and _is_title(top[count], width, used):
            count += 1
        if header is False:
            # A first row of data may well be nearly empty.
            if all(len(row.cells) < width and len(row.filled) == 1 for row in top[apart:count]):
                return count
        elif _is_header(head[count], head[count + 1 :], top[min(apart, count) : count], used):
            return count or _count_wide_titles(top, head, width)
    return apart if header is False else _count_wide_titles(top, head, width)


def _count_wide_titles(top: Sequence[TextRow], head: Sequence[TextRow], width: int) -> int:
    """A title with commas in it looks like names, until better names follow."""
    for count, (above, row) in enumerate(pairwise(top), start=1):
        below = head[count + 1 :]
        set_off = row.line > above.line + 1 and bool(below) and below[0].line == row.line + 1
        if len(above.cells) == width and not set_off:
            break
        if len(row.cells) == width:
            named = len(set(row.filled)) == width and not any(map(NUMBER.fullmatch, row.filled))
            numeric = _above_numbers(_columns(row, below))
            return count if named and numeric and not _repeats_a_value(row, below) else 0
    return 0


def _repeats_a_value(row: TextRow, below: Sequence[TextRow]) -> bool:
    return any(top in values for top, values in _columns(row, below))


def _is_title(row: TextRow, width: int, used: int) -> bool:
    filled = row.filled
    if filled[0].startswith("#") and len(row.cells) != width:
        return True
    if len(filled) >= used:
        return False
    if len(filled) == 1:
        # Of two columns, the first may be an unnamed index.
        return used > 2 or bool(row.cells[0].strip(SPACES))
    return filled[0].endswith(":") or len(filled) <= (used + 1) // 2 < used - 1


def _is_plainly_title(row: TextRow) -> bool:
    return len(row.filled) == 1 or row.filled[0].startswith("#") or row.filled[0].endswith(":")


def _is_header(
    row: TextRow, below: Sequence[TextRow], titles: Sequence[TextRow], used: int
) -> bool:
    """Whether this row is a better header than the titles, which may hold the real one."""
    if _looks_like_data(row, below):
        # The titles go, so that the advice to add --no-header names the right line.
        return bool(titles) and all(len(title.cells) == 1 for title in titles) and used > 2
    if len(row.filled) < used - 1:
        return False
    return all(map(_is_plainly_title, titles)) or bool(_above_numbers(_columns(row, below)))


def _columns(first: TextRow, rest: Sequence[TextRow]) -> list[tuple[str, list[str]]]:
    """Each cell of the first row, with the values below it."""
    rows = [row.cells for row in rest[:_SAMPLE_ROWS] if len(row.cells) == len(first.cells)]
    columns = (
        [cell.strip(SPACES) for cell in cells] for cells in zip(first.cells, *rows, strict=True)
    )
    return [(top, [c for c in below if c not in _BLANKS]) for top, *below in columns]


def _above_numbers(columns: list[tuple[str, list[str]]]) -> list[str]:
    tops = (top for top, below in columns if below and all(map(NUMBER.fullmatch, below)))
    return [top for top in tops if top not in _BLANKS]


def _looks_like_data(first: TextRow, rest: Sequence[TextRow]) -> bool:
    columns = _columns(first, rest)
    if tops := _above_numbers(columns):
        return all(map(NUMBER.fullmatch, tops))
    if not rest:
        return 2 * sum(bool(NUMBER.fullmatch(top)) for top, _ in columns) >= len(columns)
    return sum(top in below for top, below in columns) >= max(2, len(columns) / 2)


def _could_be_names(first: TextRow, rest: Sequence[TextRow]) -> bool:
    """Positions, years and wavelengths rise; classes are whole numbers above probabilities."""
    columns = [(top, below) for top, below in _columns(first, rest) if top]
    if any(top in below for top, below in columns if not NUMBER.fullmatch(top)):
        return False
    numeric = [(top, below) for top, below in columns if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", top)]
    if len(numeric) < 2 or not rest or len({top for top, _ in columns}) < len(columns):
        return False
    steps = [float(b) - float(a) for (a, _), (b, _) in pairwise(numeric)]
    if set(steps) == {1} or (len(steps) >= _MIN_RISING_STEPS and min(steps) > 0):
        return True
    return all("." not in top and not any(map(str.isdigit, below)) for top, below in numeric)

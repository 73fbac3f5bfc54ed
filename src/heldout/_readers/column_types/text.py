"""Columns of text: missing-value markers, and the spellings of categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from heldout._data.schema import MAX_SPELLINGS, MISSING_MARKERS
from heldout._readers.column_types import dates, durations
from heldout._readers.column_types.context import ColumnContext
from heldout._readers.raw_table import TEXT, Cells, even_sample, matches, quoted

# Among numbers and dates these can mean nothing else. Among words they are often real values.
NUMERIC_MISSING_MARKERS = MISSING_MARKERS | {
    "None",
    "none",
    "NONE",
    "-",
    "--",
    "–",
    "—",
    ".",
    "..",
    "-nan",
    "Na",
}

_CODE = re.compile("[A-Z]{2,5}")
_MAX_CODES = 1000  # More than any list of countries or regions has.
_NUMBER = re.compile(r"(-?[0-9]+)(?:\.([0-9]*?)0*)?")
# What a typo may add to a word. Signs and comparisons, as in A+ and <=50K, mean something.
_DECORATION = re.compile(r"""^['"]+|['".,;!]+$|(?<=[^\W\d])[-_ ](?=\w)""")
# Counting values is cheap if a sample of this size has at most this many distinct ones.
_SAMPLE_SIZE, _MAX_DISTINCT_IN_SAMPLE = 30, 25
_NEW_FACTOR = 10  # New rows may bring many more categories than training had.
# How many times commoner than a typo the right spelling is: usually, and for one or two typos.
_USES_PER_TYPO, _MIN_USES_PER_TYPO = 50, 5


def mask_markers(cells: Cells, markers: Collection[str]) -> tuple[Cells, set[str]]:
    """The column with these markers and empty cells as nulls, and the markers that occurred."""
    marked = pc.is_in(cells, pa.array(["", *markers], TEXT))
    if not pc.any(marked).as_py():
        return cells, set()
    found = set(cells.filter(marked).unique().to_pylist()) - {""}
    return pc.if_else(marked, pa.scalar(None, TEXT), cells), found


def mask_user_markers(cells: Cells, markers: Collection[str]) -> tuple[Cells, set[str]]:
    """The same for a user's own markers, of which -999 may also be spelled -999.0 or -999,00."""
    cells, found = mask_markers(cells, markers)
    for number in filter(None, map(_NUMBER.fullmatch, markers)):
        whole, fraction = number.groups()
        # Three zeros could be thousands.
        zeros = f"{fraction}0*" if fraction else "(?:0{1,2}|0{4,})"
        pattern = f"{whole}(?:[.,]{zeros}){'' if fraction else '?'}"
        if pc.any(marked := matches(cells, pattern)).as_py():
            cells = pc.if_else(marked, pa.scalar(None, TEXT), cells)
            found.add(number[0])
    return cells, found


def _holds_codes(cells: Cells) -> bool:
    """Whether "NA" would be at home here, as Namibia or North America."""
    values = set(cells.drop_null().unique()[:_MAX_CODES].to_pylist())
    if not all(map(_CODE.fullmatch, values)) or values <= {"YES", "NO", "OK"}:
        return False
    return "EMEA" in values or 2 * sum(len(value) == 2 for value in values) >= len(values)


def comparison_key(text: str) -> str:
    """The same for spellings that differ only in case and punctuation."""
    return _DECORATION.sub("", unicodedata.normalize("NFKC", text[:200]).casefold())


def is_rare(count: int, common: int) -> bool:
    return count <= max(2, common // _USES_PER_TYPO) and _MIN_USES_PER_TYPO * count <= common


def convert(column: ColumnContext, cells: Cells, literal: Collection[str] | None) -> Cells:
    """`literal` is the missing-value markers that are real values here, or None to guess them."""
    known = column.known.spellings if column.known else ()
    # A few categories are counted once, and then only they need to be looked at.
    few = known or len(set(even_sample(cells, _SAMPLE_SIZE))) <= _MAX_DISTINCT_IN_SAMPLE
    counts = cells.value_counts() if few else None
    values = cells if counts is None else counts.field("values")
    missing = MISSING_MARKERS - set(literal or ())
    present, markers = mask_markers(values, missing)
    if literal is None and "NA" in markers and _holds_codes(present):
        column.note("'NA' in {} as a real value (--missing NA)")
        present, markers = mask_markers(values, missing := missing - {"NA"})
    column.raw.markers |= markers
    if counts is None:
        return _compose(present, present)
    text = _compose(cells if present is values else mask_markers(cells, missing)[0], present)
    if not column.is_label and len(counts) <= MAX_SPELLINGS * (_NEW_FACTOR if known else 1):
        _note_typo(column, text, counts.filter(present.is_valid()), known)
    return text


def _compose(cells: Cells, values: Cells) -> Cells:
    """macOS stores an accent apart from its letter. Both spellings are one value."""
    if pc.all(pc.string_is_ascii(values)).as_py() is not False:
        return cells
    distinct = values.drop_null().unique()
    composed = [unicodedata.normalize("NFC", cell) for cell in distinct.to_pylist()]
    return pa.array(composed, TEXT).take(pc.index_in(cells, distinct))


def _note_typo(column: ColumnContext, cells: Cells, counted: Cells, known: Collection[str]) -> None:
    """Note the first value that is new or rare, and spelled nearly like a usual one."""
    counts = Counter[str]()
    for value, count in zip(*(part.to_pylist() for part in counted.flatten()), strict=True):
        counts[unicodedata.normalize("NFC", value)] += count
    usual = {comparison_key(v): v for v in (*sorted(counts, key=counts.__getitem__), *known)}
    for value, count in counts.items():
        twin = usual[comparison_key(value)]
        if twin != value and value not in known and (twin in known or is_rare(count, counts[twin])):
            where = f"{column.first(cells, pc.equal(cells, value))} in {column.name!r}"
            column.raw.guesses.append(f"{where} as another category than {quoted(twin)}")
            return


def as_categories(values: pd.Series, spellings: Sequence[str]) -> pd.Series | None:
    """Dates or durations as the categories that mean them, such as 2024Q1. None if none do."""
    cells = pa.array(spellings, TEXT)
    if values.dtype.kind == "m":
        readings = [durations.parse_durations(cells)]
    else:
        written = dates.DateText(cells)
        readings = [written.column(written.parse(order)) for order in written.orders()]
    meanings = min(readings, key=lambda reading: reading.null_count)
    others = (r for r in readings if r.null_count == meanings.null_count and r != meanings)
    if meanings.null_count == len(cells) or any(others):
        return None
    spelling = dict(zip(meanings.to_pylist(), spellings, strict=True))
    return values.astype(object).map(lambda v: spelling.get(v, str(v)), na_action="ignore")

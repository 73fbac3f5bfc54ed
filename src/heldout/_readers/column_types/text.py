"""Columns of text: missing-value markers, and the spellings of categories."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from heldout._data.schema import MISSING_MARKERS
from heldout._readers.column_types import dates, durations
from heldout._readers.raw_table import TEXT, Cells, matches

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
_NUMBER = re.compile(r"(-?[0-9]+)(?:\.([0-9]*?)0*)?")


def mask_markers(cells: Cells, markers: Collection[str]) -> tuple[Cells, set[str]]:
    """The column with these marks and empty cells as nulls, and the marks that occurred."""
    marked = pc.is_in(cells, pa.array(["", *markers], TEXT))
    if not pc.any(marked).as_py():
        return cells, set()
    found = set(cells.filter(marked).unique().to_pylist()) - {""}
    return pc.if_else(marked, pa.scalar(None, TEXT), cells), found


def mask_user_markers(cells: Cells, markers: Collection[str]) -> tuple[Cells, set[str]]:
    """The same for a user's own marks, of which -999 may also be spelled -999.0 or -999,00."""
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


def holds_codes(cells: Cells) -> bool:
    """Whether "NA" would be at home here, as Namibia or North America."""
    values = set(cells.drop_null().unique()[:1000].to_pylist())
    if not all(map(_CODE.fullmatch, values)) or values <= {"YES", "NO", "OK"}:
        return False
    return "EMEA" in values or 2 * sum(len(value) == 2 for value in values) >= len(values)


# What a stray may add to a word. Signs and comparisons, as in A+ and <=50K, mean something.
_DECORATION = re.compile(r"""^['"]+|['".,;!]+$|(?<=[^\W\d])[-_ ](?=\w)""")


def comparison_key(text: str) -> str:
    return _DECORATION.sub("", unicodedata.normalize("NFKC", text[:200]).casefold())


def is_rare(count: int, common: int) -> bool:
    return count <= max(2, common // 50) and 5 * count <= common


def misspelled_category(
    counts: Mapping[str, int], known: Collection[str]
) -> tuple[str, str] | None:
    """A value that is new or rare, and the usual one that it is spelled nearly like."""
    usual = {
        comparison_key(value): value for value in (*sorted(counts, key=counts.__getitem__), *known)
    }
    for value, count in counts.items():
        twin = usual[comparison_key(value)]
        if twin != value and value not in known and (twin in known or is_rare(count, counts[twin])):
            return value, twin
    return None


def as_categories(values: pd.Series, spellings: Sequence[str]) -> pd.Series | None:
    """Each value in the spelling that means it. None if the spellings are of no such values."""
    cells = pa.array(spellings, TEXT)
    if values.dtype.kind == "m":
        readings = [durations.parse_durations(cells)]
    else:
        written = dates.DateText(cells)
        readings = [written.column(written.parse(order)) for order in written.orders()]
    meanings = min(readings, key=lambda reading: reading.null_count)
    alternatives = (r for r in readings if r.null_count == meanings.null_count and r != meanings)
    if meanings.null_count == len(cells) or any(alternatives):
        return None
    spelling = dict(zip(meanings.to_pylist(), spellings, strict=True))
    return values.astype(object).map(lambda v: spelling.get(v, str(v)), na_action="ignore")

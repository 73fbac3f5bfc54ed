"""The marks that stand for a missing value."""

import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from heldout._data.schema import MISSING_MARKERS
from heldout._readers.grid import TEXT, Cells, matches

# Among numbers and dates these can mean nothing else. Among words they are often real values.
GAP_MARKS = MISSING_MARKERS | {"None", "none", "NONE", "-", "--", "–", "—", ".", "..", "-nan", "Na"}

_CODE = re.compile("[A-Z]{2,5}")
_NUMBER = re.compile(r"(-?[0-9]+)(?:\.([0-9]*?)0*)?")


def without(cells: Cells, marks: Collection[str]) -> tuple[Cells, set[str]]:
    """The column with these marks and empty cells as nulls, and the marks that occurred."""
    marked = pc.is_in(cells, pa.array(["", *marks], TEXT))
    if not pc.any(marked).as_py():
        return cells, set()
    found = set(cells.filter(marked).unique().to_pylist()) - {""}
    return pc.if_else(marked, pa.scalar(None, TEXT), cells), found


def without_own(cells: Cells, marks: Collection[str]) -> tuple[Cells, set[str]]:
    """The same for a user's own marks, of which -999 may also be spelled -999.0 or -999,00."""
    cells, found = without(cells, marks)
    for number in filter(None, map(_NUMBER.fullmatch, marks)):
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

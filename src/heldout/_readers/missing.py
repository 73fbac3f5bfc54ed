"""The marks that stand for a missing value."""

import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from heldout._core.schema import MISSING_MARKS
from heldout._readers.grid import TEXT, Cells

# Among numbers and dates these can mean nothing else. Among words they are often real values.
GAP_MARKS = MISSING_MARKS | {"None", "none", "NONE", "-", "--", "–", "—", ".", "..", "-nan", "Na"}

_CODE = re.compile("[A-Z]{2,5}")


def without(cells: Cells, marks: Collection[str]) -> tuple[Cells, set[str]]:
    """The column with these marks and empty cells as nulls, and the marks that occurred."""
    marked = pc.is_in(cells, pa.array(["", *marks], TEXT))
    if not pc.any(marked).as_py():
        return cells, set()
    found = set(cells.filter(marked).unique().to_pylist()) - {""}
    return pc.if_else(marked, pa.scalar(None, TEXT), cells), found


def holds_codes(cells: Cells) -> bool:
    """Whether "NA" would be at home here, as Namibia or North America."""
    values = set(cells.drop_null().unique()[:1000].to_pylist())
    if not all(map(_CODE.fullmatch, values)) or values <= {"YES", "NO", "OK"}:
        return False
    return "EMEA" in values or 2 * sum(len(value) == 2 for value in values) >= len(values)

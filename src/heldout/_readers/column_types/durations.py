"""Durations, and times of day as the time since midnight."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout._readers.column_types.context import MAX_LEVELS, ColumnContext
from heldout._readers.raw_table import Cells, as_mask, suggests_type

DURATION = pa.duration("us")
_SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
_CLOCK = r"(?P<hours>\d{1,6}):(?P<minutes>[0-5]\d)"
_SECOND = r"(?P<seconds>[0-5]\d(?:[.,]\d+)?)"
_SPELLINGS = (
    # As spreadsheets, Python and pandas write them. A sign after the days is that of the rest.
    rf"(?:(?P<days>-?\d{{1,5}}) days?,? )?(?P<sign>[+-]?){_CLOCK}:{_SECOND}",
    rf"{_CLOCK}(?::{_SECOND})? ?(?P<half>[ap]m)",
    r"(?P<minutes>\d{1,6}):(?P<seconds>[0-5]\d\.\d+)",
    # ISO 8601, without the years and months, whose length varies.
    r"(?P<minus>-?)p(?:(?P<days>-?\d{1,5})d)?t\B(?:(?P<hours>\d{1,6})h)?"
    r"(?:(?P<minutes>\d{1,6})m)?(?:(?P<seconds>\d{1,9}(?:\.\d+)?)s)?",
)
# 5:14 may start with hours or with minutes, or be a verse or an allele. It is never converted.
TWO_FIELDS = r"-?\d{1,6}:[0-5]\d"
_DAYS = r"(?P<days>-?\d{1,5}) days?"


def looks_like_durations(sample: Collection[str]) -> bool:
    cells = [cell[:60].lower() for cell in sample if ":" in cell or "T" in cell]
    # A few codes that recur, such as the alleles 01:01:01 and 24:02:01, count from 01.
    few = len(set(cells)) <= min(MAX_LEVELS, len(cells) // 2)
    if few and all(re.fullmatch(r"(?!.*00)\d\d:\d\d:\d\d", cell) for cell in cells):
        return False
    counts = (sum(bool(re.fullmatch(spelling, cell)) for cell in cells) for spelling in _SPELLINGS)
    return suggests_type(max(counts), sample)


def convert(column: ColumnContext, cells: Cells, *, required: bool) -> Cells | None:
    """None if the column is text."""
    values = parse_durations(cells)
    if values.null_count > cells.null_count:
        fix = " A duration is written as hours:minutes:seconds."
        column.report_unparsed(cells, values.is_valid(), "duration", required=required, fix=fix)
        return None
    if not required:
        column.note("the times in {} as durations (--text)")
    return values


def parse_durations(cells: Cells) -> Cells:
    """Null where a cell is no duration."""
    distinct = cells.drop_null().unique()
    text, seconds = pc.ascii_lower(distinct), np.full(len(distinct), np.nan)
    for spelling in (*_SPELLINGS, _DAYS):
        if np.isnan(seconds).any():
            found = pc.extract_regex(text, f"^{spelling}$")
            seconds[as_mask(found.is_valid())] = _seconds(found.drop_null())
    whole = np.rint(np.nan_to_num(seconds) * 1e6).astype(np.int64)
    return pa.array(whole, DURATION, mask=np.isnan(seconds)).take(pc.index_in(cells, distinct))


def _seconds(found: Cells) -> Cells:
    fields = {field.name: found.field(field.name) for field in found.type}

    def flagged(name: str, text: str) -> Cells:
        return as_mask(pc.equal(fields[name], text)) if name in fields else False

    parts = dict.fromkeys(_SECONDS, np.zeros(len(found)))
    for name in fields.keys() & _SECONDS.keys():
        digits = pc.utf8_lpad(pc.replace_substring(fields[name], ",", "."), 1, "0")
        parts[name] = np.asarray(digits.cast(pa.float64())) * _SECONDS[name]
    if "half" in fields:
        parts["hours"] = parts["hours"] % 43_200 + 43_200 * flagged("half", "pm")
    days = parts.pop("days")
    total = days + np.where(flagged("sign", "-"), -1, 1) * sum(parts.values())
    return np.where(flagged("minus", "-"), -total, total)

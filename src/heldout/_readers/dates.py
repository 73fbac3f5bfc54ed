"""Dates in the usual spellings. Times with a zone become UTC."""

import re
from collections.abc import Collection
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from heldout._readers.grid import Cells, matches
from heldout._readers.numbers import cast

TIMESTAMP = pa.timestamp("us")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_OF = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), start=1)
    for spelling in (name, name[:3])
}
_NAME = rf"(?P<name>{'|'.join(_MONTH_OF)})\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:[t ,]{1,3}(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
)
_SPELLINGS = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{date}{_TIME}", re.ASCII)
    for date in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<next>\d\d?)(?P=mark){_YEAR}",
        # 1.2.10 is a version.
        rf"(?=\d\d\.\d\d\.|.{{3,5}}\.\d{{4}})(?P<first>\d\d?)\.(?P<next>\d\d?)\.{_YEAR}",
        rf"{_DAY}[- /]?{_NAME}[- /,]{{0,2}}{_YEAR}",
        rf"{_NAME}[- /]{_DAY}[- /,]{{1,2}}{_YEAR}",
        rf"(?P<year>\d{{4}})[- /]{_NAME}[- /]{_DAY}",
        rf"{_NAME}[- /](?P<year>\d{{4}})",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>0[1-9]|1[0-2])",
        r"(?P<month>0[1-9]|1[0-2])/(?P<year>(?:19|20)\d\d)",
    )
]
# As in POSIX, 69 is 1969 and 68 is 2068.
_FIRST_SHORT_YEAR = 69


def looks_dated(sample: Collection[str]) -> bool:
    found = sum(bool(parse_date(cell, True) or parse_date(cell, False)) for cell in sample)
    return 3 * found >= len(sample)


def iso_dates(cells: Cells) -> Cells | None:
    """None unless all cells are ISO 8601, and all or none have a zone."""
    for kind in (TIMESTAMP, pa.timestamp("us", "UTC")):
        if (dates := cast(cells, kind)) is not None:
            return dates.cast(TIMESTAMP)
    return None


def all_dotted(cells: Cells) -> bool:
    """Nobody puts the month first in 03.04.2020."""
    return bool(pc.all(matches(cells, r"\d+\.\d+\..*")).as_py())


def parse_dates(cells: Cells, day_first: bool) -> Cells:
    """Null where a cell is no date."""
    distinct = cells.drop_null().unique()
    dates = pa.array([parse_date(cell, day_first) for cell in distinct.to_pylist()], TIMESTAMP)
    return dates.take(pc.index_in(cells, distinct))


def parse_date(text: str, day_first: bool) -> datetime | None:
    text = text[:80].lower()
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(text):
            try:
                return _date({k: v for k, v in found.groupdict().items() if v}, day_first)
            except (ValueError, OverflowError):
                return None
    return None


def _date(parts: dict[str, str], day_first: bool) -> datetime:
    if "first" in parts:
        pair = parts["first"], parts["next"]
        parts["day"], parts["month"] = pair if day_first else pair[::-1]
    year, hour = int(parts["year"]), int(parts.get("hour", 0))
    if len(parts["year"]) == 2:
        year += 1900 if year >= _FIRST_SHORT_YEAR else 2000
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    month = _MONTH_OF[parts["name"]] if "name" in parts else int(parts["month"])
    zone = parts.get("zone", "z")
    date = datetime.fromisoformat(
        f"{year:04}-{month:02}-{int(parts.get('day', 1)):02}T{hour:02}:"
        f"{parts.get('minute', '00')}:{parts.get('second', '00')}{'Z' if zone.isalpha() else zone}"
    )
    return date.astimezone(UTC).replace(tzinfo=None)

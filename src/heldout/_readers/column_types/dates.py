"""Dates and periods in the usual spellings, and the order of their fields. Zones become UTC."""

import re
from calendar import monthrange
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from heldout._data.zones import OFFSET
from heldout._readers.column_types.context import ColumnContext, ColumnError
from heldout._readers.options import DATE_ORDERS
from heldout._readers.raw_table import Cells, all_match, matches, suggests_type, try_cast
from heldout._util.text import join_words

TIMESTAMP = pa.timestamp("us")
_MONTHS = "january february march april may june july august september october november december"
MONTH_OF = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), start=1)
    for spelling in (name, name[:3])
}
_NAME = rf"(?P<name>{'|'.join(MONTH_OF)})\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
_RECENT = r"(?P<year>(?:1[89]|20)\d\d)"
_TIME = (
    r"(?:[t ,]{1,3}(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
)
# Each stands for its first day.
_PERIODS = (
    rf"{_RECENT}[- ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[- /]?{_RECENT}",
    rf"{_RECENT}[- ]?w(?P<week>\d\d)",
    rf"{_RECENT}m(?P<month>\d\d?)",
    rf"{_RECENT}[- ]{_NAME}",
    rf"{_NAME}-(?P<year>\d\d)",
    r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)/(?P<end>\d{4}-\d\d-\d\d)",
)
_SPELLINGS = [
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{spelling}{_TIME}", re.ASCII)
    for spelling in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"(?P<day>\d\d?)(?P<mark>[-/])(?P<middle>\d\d?)(?P=mark){_YEAR}",
        # 1.2.10 is a version.
        rf"(?=\d\d\.\d\d\.|.{{3,5}}\.\d{{4}})(?P<day>\d\d?)\.(?P<middle>\d\d?)\.{_YEAR}",
        rf"{_DAY}(?P<mark>[- /]?){_NAME}[- /,]{{0,2}}{_YEAR}",
        rf"{_NAME}[- /]{_DAY}[- /,]{{1,2}}{_YEAR}",
        rf"(?P<year>\d{{4}})[- /]{_NAME}[- /]{_DAY}",
        rf"{_NAME}[- /](?P<year>\d{{4}})",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>0[1-9]|1[0-2])",
        r"(?P<month>0[1-9]|1[0-2])/(?P<year>(?:19|20)\d\d)",
    )
] + [re.compile(period, re.ASCII) for period in _PERIODS]
# Spares most words and plain numbers an attempt at each spelling.
_MAYBE = re.compile(r"(?!-?\d*\.?\d*$).{0,40}\d\d")
# Two-digit years start here: as in POSIX, and in ARFF near where Java's moving window does.
_FIRST_YEAR, _FIRST_YEAR_IN_ARFF = 1969, 1950
# Years further apart are no series. 01/01/70 among recent dates stands for "unknown".
_MAX_GAP_IN_SERIES = 40
_MIN_DATES_AS_EVIDENCE = 8  # Fewer distinct dates may look like another order by chance.
_DATES_PER_TYPO = 5  # A typo such as 31/04/20 is a date with the year first, so few prove nothing.
_WHOLE_MONTH_SPAN = 27  # From the first to the last day of the shortest month.


class _DateFields(NamedTuple):
    """A date as it reads with the day first. The year is text, since its length matters."""

    year: str
    month: int
    day: int
    time: timedelta
    # Whether the month, and whether the year, could be the first field instead.
    month_may_lead: bool
    year_may_lead: bool

    def in_order(self, order: str) -> tuple[str, int, int]:
        if order == "year-first" and self.year_may_lead:
            return f"{self.day:02}", self.month, int(self.year)
        if order == "month-first" and self.month_may_lead:
            return self.year, self.day, self.month
        return self.year, self.month, self.day


@dataclass(frozen=True)
class _ParsedDates:
    """A column's distinct cells, read in one order."""

    # None where a cell is no date.
    dates: list[datetime | None]
    # What its two-digit years became, and whether they leave their centuries open.
    short_years: list[int]
    centuries_open: bool

    @property
    def failures(self) -> int:
        return self.dates.count(None)


class DateText:
    """A column of text, with each distinct cell split into its fields once."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.distinct = cells, cells.drop_null().unique()
        self._fields = [_split(cell) for cell in self.distinct.to_pylist()]

    def orders(self) -> list[str]:
        """Those that would read the column differently."""
        month = any(found and found.month_may_lead for found in self._fields)
        year = any(found and found.year_may_lead for found in self._fields)
        return ["day-first", *["month-first"] * month, *["year-first"] * year]

    def parse(self, order: str, start: int = _FIRST_YEAR, *, fixed: bool = False) -> _ParsedDates:
        """Two-digit years fall in the century from `start`, unless that cuts a series in two."""
        ordered = [found and (*found.in_order(order), found.time) for found in self._fields]
        short = {found[0] for found in ordered if found and len(found[0]) == 2}
        fitting = start if fixed or not short else _fitting_century(set(map(int, short)), start)
        start = fitting or start
        years = {year: start + (int(year) - start) % 100 for year in short}

        def moment(year: str, month: int, day: int, time: timedelta) -> datetime | None:
            try:
                return datetime(years.get(year) or int(year), month, day) + time
            except (ValueError, OverflowError):
                return None

        dates = [moment(*found) if found else None for found in ordered]
        return _ParsedDates(dates, sorted(years.values()), not fitting)

    def column(self, parsed: _ParsedDates) -> Cells:
        return pa.array(parsed.dates, TIMESTAMP).take(pc.index_in(self.cells, self.distinct))


def _fitting_century(years: set[int], start: int) -> int | None:
    """The first year of the series. None if several runs of absent years are the longest."""
    full = sorted(start + (year - start) % 100 for year in years)
    gaps = {after: after - before for before, after in pairwise([full[-1] - 100, *full])}
    longest = [year for year, gap in gaps.items() if gap == max(gaps.values())]
    if longest == full[:1] or gaps[full[0]] > _MAX_GAP_IN_SERIES:
        return start
    return longest[0] - 100 if len(longest) == 1 else None


def looks_like_dates(sample: Collection[str]) -> bool:
    fields = [found for cell in sample if _MAYBE.match(cell) and (found := _split(cell))]
    readings = (map(found.in_order, DATE_ORDERS) for found in fields)
    dated = sum(any(0 < month <= 12 and 0 < day <= 31 for _, month, day in r) for r in readings)
    return suggests_type(dated, sample)


def are_periods(cells: Cells) -> bool:
    first = cells.drop_null()[:1].to_pylist()
    return any(re.fullmatch(period, cell.lower()) for cell in first for period in _PERIODS)


def _split(text: str) -> _DateFields | None:
    text = text[:80].lower()
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(text):
            with suppress(ValueError, OverflowError):
                return _fields({k: v for k, v in found.groupdict().items() if v})
            break
    return None


def _fields(parts: dict[str, str]) -> _DateFields:
    year, day = parts["year"], parts.get("day", "1")
    if "week" in parts:
        monday = date.fromisocalendar(int(year), int(parts["week"]), 1)
        return _DateFields(str(monday.year), monday.month, monday.day, timedelta(), False, False)
    if "quarter" in parts:
        month = 3 * int(parts["quarter"]) - 2
    else:
        month = MONTH_OF.get(parts.get("name", "")) or int(parts.get("middle") or parts["month"])
    if "end" in parts and parts["end"] != str(date(int(year), month, int(day)) + timedelta(6)):
        raise ValueError("of intervals, only weeks are told apart by their first days")
    numeric = "middle" in parts
    year_may_lead = len(year) == len(day) == 2 and (numeric or parts.get("mark") in ("-", "/"))
    return _DateFields(year, month, int(day), _since_midnight(parts), numeric, year_may_lead)


def _since_midnight(parts: dict[str, str]) -> timedelta:
    """In UTC, so it may be negative."""
    if "hour" not in parts:
        return timedelta()
    hour, zone = int(parts["hour"]), parts.get("zone", "z")
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    clock = time.fromisoformat(
        f"{hour:02}:{parts['minute']}:{parts.get('second', '00')}{'' if zone.isalpha() else zone}"
    )
    seconds = 3600 * hour + 60 * clock.minute + clock.second
    return timedelta(0, seconds, clock.microsecond) - (clock.utcoffset() or timedelta())


def convert(column: ColumnContext, cells: Cells, *, required: bool) -> Cells | None:
    """None if the column is text."""
    # The fast route: all cells are ISO 8601, and all or none have a zone.
    for kind in (TIMESTAMP, pa.timestamp("us", "UTC")):
        if (values := try_cast(cells, kind)) is not None:
            if kind.tz:
                column.raw.zones[column.name] = None
            return values.cast(TIMESTAMP)
    text, asked, known = DateText(cells), column.options.dates, column.known
    # The number in Mar-24 may be a year or a day.
    short = text.distinct.filter(matches(text.distinct, r"[A-Za-z]+\.?-\d\d"))
    if not required and len(short) and all_match(short, r".*(?:0[1-9]|[12]\d|3[01])"):
        column.note("{} as text, since a day or a year may follow its months")
        return None
    orders = text.orders()
    if asked in orders:
        orders = [asked]
    elif asked == "month-first":
        # The month has a name, so only the year's place was open.
        orders = ["day-first"]
    if known and known.first_release and not asked and "year-first" in orders:
        orders.remove("year-first")
        column.note("the year last in {}, as in training (--dates)")
    usual = _FIRST_YEAR_IN_ARFF if column.raw.declared.get(column.name) == "date" else _FIRST_YEAR
    start = known.first_year if known else usual
    parses = {order: text.parse(order, start, fixed=bool(known)) for order in orders}
    if (order := _choose_order(column, text, parses, required)) is None:
        return None
    if years := parses[order].short_years:
        if parses[order].centuries_open:
            raise ColumnError(
                f"is ambiguous: its two-digit years, as in {column.first(cells, cells.is_valid())}"
                ", do not show which century each is in. Write the years with four digits."
            )
        span = " to ".join(map(str, sorted({years[0], years[-1]})))
        column.note(f"the two-digit years in {{}} as {span}")
    if not required and are_periods(cells):
        column.note("the periods in {} as their first days (--text)")
    if pc.any(pc.match_substring_regex(text.distinct, OFFSET)).as_py():
        column.raw.zones[column.name] = None
    return text.column(parses[order])


def _choose_order(
    column: ColumnContext, text: DateText, parses: Mapping[str, _ParsedDates], required: bool
) -> str | None:
    """None if the column is text."""
    name = str(column.known.name) if column.known else column.name
    trained = column.training.date_orders.get(name, column.training.dates)
    if (usual := parses.get(trained or "")) and not usual.failures:
        if any(p.dates != usual.dates and not p.failures for p in parses.values()):
            column.note(f"the dates in {{}} as {trained}, as in training (--dates)")
        return trained
    order, others = _likeliest_order(text, parses)
    cells, values = text.cells, text.column(parses[order])
    if parses[order].failures:
        mixed = pc.coalesce(*map(text.column, parses.values())).null_count == cells.null_count
        fix = " If the year comes first, add --dates year-first." if others else ""
        kind = "period" if are_periods(cells.filter(values.is_valid())) else "date"
        column.report_unparsed(cells, values.is_valid(), kind, required=required or mixed, fix=fix)
        return None
    if others:
        example = column.first(cells, pc.not_equal(values, text.column(parses[others[0]])))
        flags = join_words([f"--dates {option}" for option in (order, *others)], "or")
        raise ColumnError(
            f"is ambiguous: {example} can be read in more than one order, and no other date "
            f"shows which is right. Add {flags}."
        )
    if any(parsed.dates != parses[order].dates for parsed in parses.values()):
        column.raw.date_orders[column.name] = order
        column.note(f"the dates in {{}} as {order} (--dates)")
    return order


def _likeliest_order(text: DateText, parses: Mapping[str, _ParsedDates]) -> tuple[str, list[str]]:
    """The order that fits best, and the others that fit and cannot be ruled out."""
    usual = [order for order in parses if order != "year-first"] or list(parses)
    order = min(usual, key=lambda order: parses[order].failures)
    count = len(parses[order].dates)
    if parses[order].failures >= min(count, 2 + count // _DATES_PER_TYPO):
        order = min(parses, key=lambda order: parses[order].failures)
    best = parses[order]
    others = [o for o, other in parses.items() if not other.failures and other.dates != best.dates]
    if best.failures:
        return order, others
    # Nobody puts the month first in 03.04.2020.
    if "month-first" in others and all_match(text.distinct, r"\d+\.\d+\..*"):
        others.remove("month-first")
    if others == ["year-first"] and _year_is_last(text, best, parses["year-first"]):
        return order, []
    return order, others


def _year_is_last(text: DateText, last: _ParsedDates, first: _ParsedDates) -> bool:
    """It takes a sign for it and none against. Before a month's name the year is rare."""
    (ours, years), (theirs, their_years) = _signs(last), _signs(first)
    named = not all_match(text.distinct, r"\D*\d+[-/.]\d.*")
    evident = named or (bool(ours) and len(last.dates) >= _MIN_DATES_AS_EVIDENCE)
    better = ours > theirs or (ours == theirs and years < their_years)
    # No year has one digit.
    return (evident and better) or not all_match(text.distinct, r"\D*\d\d.*")


def _signs(parsed: _ParsedDates) -> tuple[set[str], int]:
    """What real dates show and lose once days and years are swapped; and the number of years."""
    days = [found.date() for found in parsed.dates if found]
    signs = {
        "sorted": sorted(days) in (days, days[::-1]),
        "month ends": all(day.day in (1, monthrange(day.year, day.month)[1]) for day in days),
        "whole months": max(d.day for d in days) - min(d.day for d in days) >= _WHOLE_MONTH_SPAN,
    }
    return {sign for sign, shown in signs.items() if shown}, len({day.year for day in days})

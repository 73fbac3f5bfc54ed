"""Spans of time such as "7D", and the clock on which each is counted.

Days and months are counted on the data's local clock, so a day in which the clocks change is
still one day. Hours and less are elapsed time.
"""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

import numpy as np

from heldout._data.rows import CodedColumn
from heldout._util.errors import InputError
from heldout._util.text import count_of
from heldout._util.types import Array

_Scale = Literal["months", "days", "microseconds"]
_DAY = 86_400_000_000
_DAYS_A_MONTH = 365.25 / 12
# Each unit's short spelling, its scale, and its length on that scale. Longest first.
_UNITS: dict[str, tuple[str, _Scale, int]] = {
    "year": ("Y", "months", 12),
    "quarter": ("Q", "months", 3),
    "month": ("M", "months", 1),
    "week": ("W", "days", 7),
    "day": ("D", "days", 1),
    "hour": ("h", "microseconds", 3_600_000_000),
    "minute": ("min", "microseconds", 60_000_000),
    "second": ("s", "microseconds", 1_000_000),
    "millisecond": ("ms", "microseconds", 1_000),
    "microsecond": ("us", "microseconds", 1),
}
# As in pandas, capitals tell these from minutes and milliseconds.
_CAPITALS = {"M": "month", "MS": "month", "ME": "month"}
_SPELLINGS = (
    {short.lower(): unit for unit, (short, _, _) in _UNITS.items() if short != "M"}
    | {unit + ending: unit for unit in _UNITS for ending in ("", "s")}
    | {"yr": "year", "mo": "month", "wk": "week", "hr": "hour", "mins": "minute", "sec": "second"}
)
# Ten thousand years. Far longer spans would overflow a time in microseconds.
_LONGEST = {"months": 120_000, "days": 3_652_425, "microseconds": 3_652_425 * _DAY}
_EXAMPLES = '"12h", "7D", "2W", "3M" or "1Y"'


@dataclass(frozen=True)
class Span:
    """A whole number of one unit of time."""

    count: int
    unit: str

    def __str__(self) -> str:
        return f"{self.count}{_UNITS[self.unit][0]}"

    def __repr__(self) -> str:
        return repr(str(self))

    def __bool__(self) -> bool:
        return self.count > 0

    @property
    def words(self) -> str:
        return count_of(self.count, self.unit)

    @property
    def scale(self) -> _Scale:
        return _UNITS[self.unit][1]

    @property
    def length(self) -> int:
        """On its scale."""
        return self.count * _UNITS[self.unit][2]

    def clock(self, time: CodedColumn) -> Array:
        """Each of `time.values` as the datetime64 from which this span is counted.

        A local clock repeats an hour when it goes back, so the result need not be sorted.
        """
        if self.scale == "microseconds":
            return _as_moments(time.values)
        moments = _without_clock_changes(local_times(time))
        if self.scale == "months":
            # Month ends lie whole months apart, as the days that follow them plainly do.
            following = moments + np.timedelta64(1, "D")
            if np.all(following.astype("M8[D]") == following.astype("M8[M]")):
                return np.asarray(following)
            if _is_monthly(moments):
                return moments.astype("M8[M]").astype("M8[us]")
        return moments

    def shift(self, moments: Any, by: Any) -> Array:
        """Readings of `clock`, `by` whole spans later. A day its month lacks becomes the last."""
        steps = np.asarray(by, np.int64) * self.length
        if self.scale != "months":
            return np.asarray(moments + steps.astype("m8[D]" if self.scale == "days" else "m8[us]"))
        month, day = moments.astype("M8[M]"), moments.astype("M8[D]")
        wanted = month + steps.astype("m8[M]")
        last = (wanted + np.timedelta64(1, "M")) - np.timedelta64(1, "D")
        return np.asarray(np.minimum(wanted + (day - month), last) + (moments - day))

    def phase(self, moments: Array) -> Array:
        """A number for each reading of `clock`, equal for those that lie whole spans apart."""
        if self.scale != "months":
            return moments.astype(np.int64) % (self.length * (_DAY if self.scale == "days" else 1))
        month = moments.astype("M8[M]")
        within = (moments - month).astype(np.int64)
        return np.asarray(month.astype(np.int64) % self.length * 31 * _DAY + within)

    def misfit(self, time: CodedColumn) -> "tuple[str, Span] | None":
        """If the rows recur by a step that this span cuts across: that, and the nearest fit."""
        moments = _without_clock_changes(local_times(time))
        days, rest = np.divmod(np.diff(moments).astype(np.int64), _DAY)
        if self.scale == "microseconds" or len(days) < 2 or rest.any():
            return None
        step, monthly = max(int(np.gcd.reduce(days)), 1), _is_monthly(moments)
        if self.scale == "months":
            if step == 1 or monthly:
                return None
            length = self.length * _DAYS_A_MONTH
        elif monthly and step == 1 and self.length > 1:
            return "whole months", Span(max(round(self.length / _DAYS_A_MONTH), 1), "month")
        elif self.length % step and step % self.length:
            length = self.length
        else:
            return None
        fit = max(round(length / step), 1) * step
        nearest = Span(fit, "day") if fit % 7 else Span(fit // 7, "week")
        return f"multiples of {step} days", nearest

    def require_dates(self, time: CodedColumn | None, name: str, otherwise: str) -> CodedColumn:
        """The time, if this span can be counted on it. `otherwise` is a fix that needs no dates."""
        kind = None if time is None else time.values.dtype.kind
        if time is not None and (kind == "M" or (kind == "m" and self.scale != "months")):
            return time
        if time is None:
            cause, fix = "the data has no time", "Name a column of dates with time= or --time"
        else:
            held = "durations, which have no months" if kind == "m" else "numbers or ranks"
            cause, fix = f"the time holds {held}", "Give the time as dates, such as 2024-03-31"
        raise InputError(f"{name} of {self.words} needs dates, but {cause}. {fix}, or {otherwise}.")


def local_times(time: CodedColumn) -> Array:
    """Each of `time.values`, which are dates or durations, as the data's own clock showed it."""
    return _as_moments(time.values if time.local is None else time.local)


def _without_clock_changes(moments: Array) -> Array:
    """Daily rows that were saved in another zone, such as UTC, move by an hour twice a year."""
    day = np.timedelta64(1, "D")
    days = np.rint((moments - moments[0]) / day).astype(np.int64)
    even = moments[0] + days * day
    daily = np.all(np.diff(days) > 0) and np.ptp(moments - even) <= np.timedelta64(1, "h")
    return np.asarray(even) if daily else moments


def _is_monthly(moments: Array) -> bool:
    """One time a month at most, on a day that may move, as the last working day does."""
    apart = np.diff(moments) >= np.timedelta64(25, "D")
    return bool(np.all(apart & (np.diff(moments.astype("M8[M]").astype(np.int64)) > 0)))


def _as_moments(values: Array) -> Array:
    if values.dtype.kind == "m":
        return np.asarray(np.datetime64(0, "us") + values.astype("m8[us]"))
    return values.astype("M8[us]")


def parse_span(value: object, name: str) -> Span:
    """A span from text, a timedelta or a pandas offset. Messages call it by `name`."""
    span = value if isinstance(value, Span) else _parse(value, name)
    if span is None or span.count < 0:
        raise InputError(
            f"{name} is {value!r}, which is not a span of time. "
            f"Write a whole number and one unit, such as {_EXAMPLES}."
        )
    if span.length > _LONGEST[span.scale]:
        raise InputError(f"{name} is {value!r}, which is over 10,000 years. Use a shorter span.")
    return span


def _parse(value: Any, name: str) -> Span | None:
    if isinstance(value, str):
        return _from_text(value, name)
    if isinstance(value, np.timedelta64):
        unit, step = np.datetime_data(value.dtype)
        if np.isnat(value) or unit == "generic":
            return None
        if unit in ("Y", "M"):
            return _from_text(f"{value.astype(np.int64) * step}{unit}", name)
        value = value.astype("m8[us]").item() if value == value.astype("m8[us]") else None
    if isinstance(value, timedelta):
        return _from_timedelta(value)
    if type(value).__name__ == "DateOffset" and len(value.kwds) == 1:
        ((unit, count),) = value.kwds.items()
        # DateOffset(month=3) means March.
        return _from_text(f"{count * value.n}{unit}", name) if unit.endswith("s") else None
    if type(value).__name__.lower() in _UNITS and hasattr(value, "n"):
        return Span(int(value.n), type(value).__name__.lower())
    return None


def _from_text(text: str, name: str) -> Span | None:
    if not (found := re.fullmatch(r"\s*([0-9]{1,20}) ?([A-Za-z]*)\s*", text)):
        return None
    count, spelled = int(found[1]), found[2]
    if spelled in ("", "m"):
        meant = f'"{count}min" for minutes or "{count}M" for months'
        fix = meant if spelled else f'a unit, as in "{count}D"'
        raise InputError(f"{name} is {text!r}, which is ambiguous. Write {fix}.")
    unit = _CAPITALS.get(spelled) or _SPELLINGS.get(spelled.lower())
    return None if unit is None else Span(count, unit)


def _from_timedelta(value: timedelta) -> Span | None:
    """Whole days are calendar days."""
    if getattr(value, "nanoseconds", 0):
        return None
    length = (value.days * 86_400 + value.seconds) * 1_000_000 + value.microseconds
    if length % _DAY == 0:
        return Span(length // _DAY, "day")
    return next(
        Span(length // size, unit)
        for unit, (_, scale, size) in _UNITS.items()
        if scale == "microseconds" and length % size == 0
    )


def format_times(time: CodedColumn, codes: Array) -> list[str]:
    """These times as their own clock showed them, and no finer than the whole column needs."""
    if time.values.dtype.kind == "m":
        return [str(value) for value in time.values[codes].astype("m8[us]").tolist()]
    if time.values.dtype.kind != "M":
        return [f"{value:.15g}" for value in time.values[codes].tolist()]
    moments = local_times(time)
    units = (moments.astype(f"M8[{unit}]") for unit in ("D", "m", "s", "us"))
    shown = next(rounded for rounded in units if np.all(rounded == moments))
    return [str(moment).replace("T", " ") for moment in shown[codes]]

"""What the local clock showed at each time, which a time in UTC no longer tells."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

import numpy as np

from heldout._data.rows import CodedColumn
from heldout._util.types import Array

OFFSET = r"(?i):\d\d(?:[.,]\d+)? ?(?:[ap]m)? ?(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?\s*$"


def with_local_clock(time: CodedColumn, given: Any, kept: Array) -> CodedColumn:
    """`given` is the column as the user had it, of which `time` holds the `kept` rows."""
    if time.values.dtype.kind != "M":
        return time
    if (zone := _zone_of(given)) is not None:
        return in_zone(time, zone)
    cells = np.asarray(given).reshape(-1)
    if cells.dtype.kind not in "OUT":
        return time
    offsets = _offsets(cells[kept])
    by_time = np.zeros(len(time.values), offsets.dtype)
    by_time[time.codes] = offsets
    # One moment with two offsets: the rows come from several zones, and share only UTC.
    if not offsets.any() or np.any(by_time[time.codes] != offsets):
        return time
    return replace(time, local=time.values + by_time)


def in_zone(time: CodedColumn, zone: Any) -> CodedColumn:
    import pandas as pd

    local = np.asarray(pd.DatetimeIndex(time.values, tz="UTC").tz_convert(zone).tz_localize(None))
    return replace(time, local=None if np.array_equal(local, time.values) else local, zone=zone)


def share_an_offset(first: CodedColumn, second: CodedColumn) -> bool:
    """Whether the two may be on one clock, as far as their offsets from UTC tell."""
    own, other = (
        np.zeros(1, "m8[s]") if time.local is None else np.unique(time.local - time.values)
        for time in (first, second)
    )
    return bool(np.isin(own, other).any())


def with_offsets(time: CodedColumn) -> Array:
    """Its distinct values, in a form from which `with_local_clock` finds the same clock."""
    if time.local is None:
        return time.values
    pairs = zip(*(own.astype("M8[us]").tolist() for own in (time.values, time.local)), strict=True)
    return np.array([at.replace(tzinfo=UTC).astimezone(timezone(own - at)) for at, own in pairs])


def _zone_of(given: Any) -> Any:
    """That of a column of pandas, polars or Arrow, or of a frame's only column."""
    if len(getattr(given, "shape", ())) == 2 and hasattr(given, "columns"):
        given = given[given.columns[0]]
    dtype = getattr(given, "dtype", getattr(given, "type", None))
    dtype = getattr(getattr(dtype, "categories", None), "dtype", dtype)
    dtype = getattr(dtype, "pyarrow_dtype", dtype)
    return getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None)


def _offsets(cells: Array) -> Array:
    """How far each text or object is ahead of UTC."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    if not isinstance(cells[0], str):
        ahead = (cell.utcoffset() if isinstance(cell, datetime) else None for cell in cells)
        seconds = [(offset or timedelta()).total_seconds() for offset in ahead]
        return np.array(seconds, np.int64).astype("m8[s]")
    codes, texts = pd.factorize(cells.astype(object))
    found = pc.extract_regex(pa.array(map(str, texts), pa.string()), OFFSET)
    sign, *parts = (field.fill_null("") for field in found.flatten())
    hours, minutes = (np.asarray(pc.utf8_lpad(part, 1, "0").cast(pa.int64())) for part in parts)
    signed = np.where(np.asarray(pc.equal(sign, "-")), -60, 60) * (60 * hours + minutes)
    return np.asarray(signed.astype("m8[s]")[codes])

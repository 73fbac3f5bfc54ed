"""A run's time as the horizontal axis of a plot."""

import numpy as np

from heldout._data.rows import CodedColumn
from heldout._data.spans import local_times
from heldout._render.style import plain_numbers
from heldout._util.types import Array, Axes

# For ticks of years, months, days, hours, minutes and seconds. By default, only the last tick's
# year would be shown, which misdates the others.
_MONTH, _DAY = "%b\n%Y", "%d %b\n%Y"
_FORMATS = {
    "formats": ["%Y", _MONTH, _DAY, "%H:%M", "%H:%M", "%S.%f"],
    "zero_formats": ["%Y", _MONTH, _DAY, _DAY, "%H:%M", "%H:%M"],
    "offset_formats": ["", "", "", "%d %b %Y", "%d %b %Y", "%d %b %Y %H:%M"],
}


def _is_ranks(time: CodedColumn) -> bool:
    """Whether it only counts the times, as where the order of the rows stands for them."""
    counts = time.values.dtype.kind in "iu"
    return counts and np.array_equal(time.values, np.arange(len(time.values)))


def time_axis(time: CodedColumn, ax: Axes) -> Array:
    """Label the axis, and give the place on it of each of `time.values`."""
    from matplotlib import dates

    if time.values.dtype.kind == "M":
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        formatter = dates.ConciseDateFormatter(locator, **_FORMATS)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(formatter)
        # The ticks plainly are dates, and their second line takes the room of a label.
        return np.asarray(dates.date2num(local_times(time)))  # type: ignore[no-untyped-call]
    if time.values.dtype.kind == "m":
        ax.set_xlabel("Time, in days")
        return np.asarray(time.values.astype("m8[us]") / np.timedelta64(1, "D"))
    if _is_ranks(time):
        ax.set_xlabel("Place in the order of time")
        ax.set_xlim(0, len(time.values))
        plain_numbers(ax.xaxis)
    else:
        ax.set_xlabel("Time")
        ax.ticklabel_format(axis="x", useOffset=False)
    return time.values.astype(float)

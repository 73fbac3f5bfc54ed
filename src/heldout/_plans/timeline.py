"""The rows in order of time, and where a test period, a gap or a window begins among them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from heldout._data.rows import Rows
from heldout._data.spans import Span, format_times
from heldout._data.split import Split
from heldout._util.errors import InputError
from heldout._util.text import count_of
from heldout._util.types import Array

# A number of rows, or a span of time.
Length: TypeAlias = int | Span
_DAY = np.timedelta64(1, "D")


def in_words(length: Length) -> str:
    return length.words if isinstance(length, Span) else count_of(length, "row")


class _Clock(NamedTuple):
    """The distinct times of some rows, as a span is counted on them."""

    readings: Array
    # The same, standing still through the hour that a local clock repeats, so that it is sorted.
    reached: Array


class Timeline:
    """A position is a place in the order of time. Rows of one time keep their own order."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._time = np.arange(len(rows)) if rows.time is None else rows.time.codes
        self.order = np.argsort(self._time, kind="stable")
        # Where each time begins. A cut anywhere else would put one time on both sides.
        self._starts = np.flatnonzero(np.diff(self._time[self.order], prepend=-1))
        self._clocks: dict[str, _Clock] = {}

    def _clock(self, span: Span) -> _Clock:
        if span.scale not in self._clocks:
            time = span.require_dates(self._rows.time, "a span", "use a number of rows")
            readings = span.clock(time)[self._time[self.order[self._starts]]]
            self._clocks[span.scale] = _Clock(readings, np.maximum.accumulate(readings))
        return self._clocks[span.scale]

    def _position(self, times: Any) -> Any:
        """Where the distinct times with these numbers begin, or else where the rows end."""
        within = np.minimum(times, len(self._starts) - 1)
        return np.where(times == within, self._starts[within], len(self.order))

    def _date(self, position: int) -> str:
        assert self._rows.time is not None
        return format_times(self._rows.time, self._time[self.order[[position]]])[0]

    def cuts(self, wanted: Array) -> list[int]:
        """Distinct starts of times, each near a wanted position and none the very first."""
        times, count = len(self._starts), len(wanted)
        self._require_times(count)
        after = np.clip(np.searchsorted(self._starts, wanted), 1, times - 1)
        nearest = after - (wanted - self._starts[after - 1] < self._starts[after] - wanted)
        steps = np.arange(count)
        spaced = np.clip(np.maximum.accumulate(nearest - steps), 1, times - count) + steps
        return [int(cut) for cut in self._starts[spaced]]

    def _require_times(self, splits: int) -> None:
        if (times := len(self._starts)) <= splits:
            fix = f"Use {times - 1} or fewer." if times > 1 else "At least 2 times are needed."
            raise InputError(
                f"the rows have {count_of(times, 'distinct time')}, too few for "
                f"{count_of(splits, 'forward split')}. {fix}"
            )

    def periods(self, count: int, horizon: Length) -> list[int]:
        """Where each of the last `count` test periods begins."""
        size = len(self.order)
        self._require_times(count)
        if isinstance(horizon, Span):
            begins = self._last(horizon, np.arange(count, 0, -1))
            fitting = int(np.count_nonzero(begins))
            held = f"run from {self._date(0)} to {self._date(size - 1)}"
        else:
            fitting, held = min((size - 1) // horizon, count), f"number {size:,}"
        if fitting < count:
            fewer = f", or at most {count_of(fitting, 'fold')}" if fitting else ""
            raise InputError(
                f"{count_of(count, 'test period')} of {in_words(horizon)} would leave nothing to "
                f"train on, since the rows {held}. Use a shorter horizon{fewer}."
            )
        if not isinstance(horizon, Span):
            return self.cuts(size - horizon * np.arange(count, 0, -1))
        if len(empty := np.flatnonzero(np.diff(begins) == 0)):
            after = int(begins[empty[-1]])
            raise InputError(
                f"a horizon of {horizon.words} leaves a test period empty, since no row lies "
                f"between {self._date(after - 1)} and {self._date(after)}. Use a longer horizon, "
                f"a number of rows, or at most {count_of(count - 1 - int(empty[-1]), 'fold')}."
            )
        return [int(begin) for begin in begins]

    def _last(self, span: Span, multiples: Any) -> Any:
        """Where the rows begin that lie less than so many spans before the latest."""
        clock = self._clock(span)
        end, following = clock.readings[-1], clock.readings[-1] + _DAY
        if span.scale == "months" and following.astype("M8[D]") == following.astype("M8[M]"):
            # The month that ends on 30 June begins after 31 May.
            bounds = span.shift(following, -multiples) - _DAY
        else:
            bounds = span.shift(end, -multiples)
        return self._position(np.searchsorted(clock.reached, bounds, side="right"))

    def latest(self, window: Length) -> Array:
        """The rows of the window that ends with the data."""
        if isinstance(window, Span):
            return self.order[int(self._last(window, 1)) :]
        return self.order[-window:]

    def _trained(self, start: int, gap: Length, window: Length | None) -> tuple[int, int]:
        """The first position to train on and the one after the last, for a test from `start`."""
        if isinstance(gap, Span):
            clock = self._clock(gap)
            edge = gap.shift(clock.readings[np.searchsorted(self._starts, start)], -1)
            after = int(np.searchsorted(clock.reached, edge))
            end, slack = int(self._starts[after]), clock.readings[after] - edge
        else:
            end, slack = max(start - gap, 0), np.timedelta64(0, "us")
            after = int(np.searchsorted(self._starts, end))
        if not isinstance(window, Span):
            return 0 if window is None else max(end - window, 0), end
        # The window ends where the gap begins, which it may have to read on another clock.
        clock = self._clock(window)
        begin = window.shift(clock.readings[after] - slack, -1)
        return int(self._starts[np.searchsorted(clock.reached, begin)]), end

    def split(
        self, fold: int, start: int, stop: int, gap: Length, window: Length | None = None
    ) -> Split:
        begin, end = self._trained(start, gap, window)
        if not end:
            since = ""
            if isinstance(gap, Span):
                since = f": they begin on {self._date(0)}, and the block on {self._date(start)}"
            raise InputError(
                f"a gap of {in_words(gap)} leaves none of the {start:,}{' rows' * bool(since)} "
                f"before a test block to train on{since}. Use a smaller gap or fewer folds."
            )
        if window is not None and begin >= end:
            raise InputError(
                f"a window of {in_words(window)} holds no row to train on for the test block from "
                f"{self._date(start)}, since the latest row that it could use is from "
                f"{self._date(end - 1)}. Use a longer window, or a number of rows."
            )
        train, test = self.order[begin:end], self.order[start:stop]
        if (groups := self._rows.groups) is not None:
            train = train[~np.isin(groups.codes[train], groups.codes[test])]
            if not len(train):
                raise InputError(
                    f"every earlier row{' in the window' * bool(begin)} shares a group with a test "
                    "block, so nothing is left to train on. To predict the future of known groups, "
                    "give them as the series (--series or series=); to predict new groups, give "
                    "only the groups."
                )
        return Split(0, fold, len(self._rows), test, train)

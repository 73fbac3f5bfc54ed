"""Each series' earlier values, from which naive forecasts and the scale of MASE are made."""

import numpy as np

from heldout._data.rows import Rows
from heldout._data.spans import Span, parse_span
from heldout._util.types import Array

LAST = "last"
NONE = -1


def season_of(rows: Rows) -> Span | None:
    """That of the rows' baseline, if it is a seasonal one."""
    return None if rows.baseline in (None, LAST) else parse_span(rows.baseline, "the baseline")


def series_codes(rows: Rows) -> Array:
    """Where none is declared, all the rows are one series."""
    return np.zeros(len(rows), dtype=np.intp) if rows.series is None else rows.series.codes


def _stand_ins(season: Span, moments: Array) -> Array:
    """For each time, the one whose forecast it takes, which is nearly always itself.

    An hour that the clocks repeat takes that of the first. In a season of years, 29 February takes
    that of the 28th.
    """
    readings, first, own = np.unique(moments, return_index=True, return_inverse=True)
    if season.scale == "months" and season.length % 12 == 0:
        there_and_back = season.shift(season.shift(readings, -1), 1)
        place = readings.searchsorted(there_and_back)
        first = np.where(readings[place] == there_and_back, first[place], first)
    return np.asarray(first[own])


class History:
    """The rows in cells, one for each series and time.

    The cells of a series that lie whole seasons apart are numbered in a run, by their time.
    """

    def __init__(self, rows: Rows) -> None:
        assert rows.time is not None
        self._rows, self._times = rows, len(rows.time.values)
        run, time = series_codes(rows).astype(np.int64), rows.time.codes
        asking, self._time = run * self._times + time, time
        if (season := season_of(rows)) is not None:
            moments = season.clock(rows.time)
            phase = np.unique(season.phase(moments), return_inverse=True)[1]
            stand_in, first = _stand_ins(season, moments)[time], run * self._times
            runs, run = np.unique(first + phase[time], return_inverse=True)
            place = np.minimum(runs.searchsorted(wanted := first + phase[stand_in]), len(runs) - 1)
            asking = np.where(runs[place] == wanted, place * self._times + stand_in, 0)
        self._keys, self._cell = np.unique(run * self._times + time, return_inverse=True)
        # The key before which each row's forecast is looked for. No cell lies before 0.
        self._asking = asking

    def latest(self, known: Array, wanted: Array, lead: Array | int = 1) -> Array:
        """For each wanted row, the latest earlier cell of its run with a known row, or `NONE`.

        The cell is at least `lead` distinct times earlier.
        """
        cells = np.flatnonzero(np.bincount(self._cell[known]))
        if not len(cells):
            return np.full(len(wanted), NONE)
        own = self._asking[wanted]
        place = self._keys[cells].searchsorted(own - lead, "right") - 1
        same_run = self._keys[cells[place]] // self._times == own // self._times
        return np.where((place >= 0) & same_run, cells[place], NONE)

    def leads(self, cells: Array, wanted: Array) -> Array:
        """By how many distinct times the rows follow their `latest` cells."""
        return np.asarray(self._time[wanted] - self._keys[cells] % self._times)

    def values(self, known: Array) -> Array:
        """For each cell, the mean of its known rows, or their commonest class."""
        cell, truth, size = self._cell[known], self._rows.truth[known], len(self._keys)
        if (classes := self._rows.classes) is None:
            counts = np.maximum(np.bincount(cell, minlength=size), 1)
            return np.asarray(np.bincount(cell, truth, size) / counts)
        pairs, counts = np.unique(cell * len(classes) + truth, return_counts=True)
        cell, label = np.divmod(pairs, len(classes))
        order = np.lexsort((-counts, cell))
        first = order[np.diff(cell[order], prepend=-1) > 0]
        values = np.zeros(size, dtype=np.intp)
        values[cell[first]] = label[first]
        return values


def naive_errors(rows: Rows) -> Array:
    """By series, the mean absolute error of forecasting each row from the earlier ones.

    It is NaN for a series in which no row has an earlier one.
    """
    history, everything = History(rows), np.arange(len(rows))
    cells = history.latest(everything, everything)
    forecast = cells != NONE
    truth = rows.truth[forecast]
    errors = np.abs(truth - history.values(everything)[cells[forecast]])
    # The mean of several equal rows differs from them by rounding.
    errors[errors <= 1e-13 * np.abs(truth)] = 0
    series, count = series_codes(rows)[forecast], len(rows.series.values) if rows.series else 1
    with np.errstate(invalid="ignore"):
        return np.asarray(np.bincount(series, errors, count) / np.bincount(series, None, count))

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


class History:
    """The rows in cells, one for each series and time.

    The cells of a series that lie whole seasons apart are numbered in a run, by their time.
    """

    def __init__(self, rows: Rows) -> None:
        assert rows.time is not None
        self._rows, self._times = rows, len(rows.time.values)
        run = series_codes(rows).astype(np.int64)
        if (season := season_of(rows)) is not None:
            phase = np.unique(season.phase(rows.time), return_inverse=True)[1]
            run = np.unique(run * self._times + phase[rows.time.codes], return_inverse=True)[1]
        self._keys, self._cell = np.unique(run * self._times + rows.time.codes, return_inverse=True)

    def latest(self, known: Array, wanted: Array, lead: Array | int = 1) -> Array:
        """For each wanted row, the latest earlier cell of its run with a known row, or `NONE`.

        The cell is at least `lead` distinct times earlier.
        """
        cells = np.flatnonzero(np.bincount(self._cell[known]))
        if not len(cells):
            return np.full(len(wanted), NONE)
        own = self._keys[self._cell[wanted]]
        place = self._keys[cells].searchsorted(own - lead, "right") - 1
        same_run = self._keys[cells[place]] // self._times == own // self._times
        return np.where((place >= 0) & same_run, cells[place], NONE)

    def leads(self, cells: Array, wanted: Array) -> Array:
        """By how many distinct times the rows follow their `latest` cells."""
        return np.asarray(self._keys[self._cell[wanted]] - self._keys[cells])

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

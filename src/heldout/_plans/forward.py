"""Splits that train on the past and test on what follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._plans.plan import Plan
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError
from heldout._util.text import count_of
from heldout._util.types import Array


def forward(k: int = 8, *, gap: int = 0) -> Plan:
    """Cut time into k + 1 blocks, and test each but the first on a model of all earlier rows.

    Rows of one time stay together. `gap` rows before each test block are left out of its
    training rows, and so are the rows of any group in it. Without a time, row order is the time.
    """
    return Forward(
        whole_number(k, "the number of folds", least=1), whole_number(gap, "the gap", least=0)
    )


@dataclass(frozen=True)
class Forward(Plan):
    """Forward chaining: `k` test blocks in time, each with an expanding training window."""

    k: int
    gap: int = 0

    def _splits(self, data: Dataset, seed: int) -> list[Split]:
        size = len(data)
        timeline = Timeline(data.rows)
        cuts = timeline.cuts(size - size // (self.k + 1) * np.arange(self.k, 0, -1))
        return [
            timeline.split(fold, start, stop, self.gap)
            for fold, (start, stop) in enumerate(pairwise([*cuts, size]))
        ]

    def _describe(self, rows: Rows, splits: Sequence[Split]) -> str:
        return f"{count_of(self.k, 'forward split')} in time{time_suffix(rows, self.gap)}"

    @property
    def _gap(self) -> int:
        return self.gap


def time_suffix(rows: Rows, gap: int) -> str:
    """Which earlier rows are not trained on, as the end of a description."""
    text = f", with a gap of {count_of(gap, 'row')}" if gap else ""
    return text + ("" if rows.groups is None else ", no group on both sides")


class Timeline:
    """The rows in order of time."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        time = np.arange(len(rows)) if rows.time is None else rows.time.codes
        self._order = np.argsort(time, kind="stable")
        # Where each time begins. A cut anywhere else would put one time on both sides.
        self._starts = np.flatnonzero(np.diff(time[self._order], prepend=-1))

    def cuts(self, wanted: Array) -> list[int]:
        """Distinct starts of times, each near a wanted position and none the very first."""
        times, count = len(self._starts), len(wanted)
        if times <= count:
            fix = f"Use {times - 1} or fewer." if times > 1 else "At least 2 times are needed."
            raise InputError(
                f"the rows have {count_of(times, 'distinct time')}, too few for "
                f"{count_of(count, 'forward split')}. {fix}"
            )
        after = np.clip(np.searchsorted(self._starts, wanted), 1, times - 1)
        nearest = after - (wanted - self._starts[after - 1] < self._starts[after] - wanted)
        steps = np.arange(count)
        spaced = np.clip(np.maximum.accumulate(nearest - steps), 1, times - count) + steps
        return [int(cut) for cut in self._starts[spaced]]

    def split(self, fold: int, start: int, stop: int, gap: int) -> Split:
        if gap >= start:
            raise InputError(
                f"a gap of {gap:,} rows leaves none of the {start:,} before a test block to "
                "train on. Use a smaller gap or fewer folds."
            )
        train, test = self._order[: start - gap], self._order[start:stop]
        if (groups := self._rows.groups) is not None:
            train = train[~np.isin(groups.codes[train], groups.codes[test])]
            if not len(train):
                raise InputError(
                    "every earlier row shares a group with a test block, so nothing is left to "
                    "train on. To predict the future of known groups, give them as the series "
                    "(--series or series=); "
                    "to predict new groups, give only the groups."
                )
        return Split(0, fold, len(self._rows), test, train)

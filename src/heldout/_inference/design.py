"""How the predictions came about, which decides how much they can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._core.outputs import Outputs
from heldout._core.rows import Rows
from heldout._core.split import Split
from heldout._core.types import Array
from heldout.metrics._sample import Sample

TIME_BLOCKS = 8


@dataclass(frozen=True, eq=False)
class Design:
    """An observation is one prediction of one row. They follow the splits' test rows in order."""

    rows: Rows
    splits: Sequence[Split]
    # One model, fitted on other rows altogether, made every prediction.
    fixed: bool = False
    # Rank metrics pool the folds, as `score` does, and do not average them.
    pooled: bool = False

    @cached_property
    def row(self) -> Array:
        return np.concatenate([split.test for split in self.splits])

    @cached_property
    def folds(self) -> list[slice]:
        ends = np.cumsum([len(split.test) for split in self.splits]).tolist()
        return [slice(start, end) for start, end in zip([0, *ends[:-1]], ends, strict=True)]

    @cached_property
    def repeat(self) -> Array:
        numbers = np.unique([split.repeat for split in self.splits], return_inverse=True)[1]
        return np.repeat(numbers, [len(split.test) for split in self.splits])

    @cached_property
    def repeats(self) -> int:
        return int(self.repeat.max()) + 1

    @cached_property
    def _observed(self) -> Rows:
        return self.rows.take(self.row)

    def sample(self, outputs: Outputs) -> Sample:
        return Sample.of(self._observed, outputs)

    @cached_property
    def weight(self) -> Array:
        weights = self._observed.weights
        return np.ones(len(self.row)) if weights is None else weights

    @cached_property
    def weighted(self) -> bool:
        return bool(np.ptp(self.weight) > 0)

    @cached_property
    def clustered(self) -> bool:
        return self.rows.groups is not None or self.rows.time is not None

    @cached_property
    def unit(self) -> Array:
        """For each observation, a number from 0 for what is independent: group, block or row."""
        groups, time = self._observed.groups, self._observed.time
        if groups is not None:
            labels = groups.codes
        elif time is not None:
            earlier = np.searchsorted(np.sort(time.codes), time.codes)
            labels = earlier * TIME_BLOCKS // len(earlier)
        else:
            labels = self.row
        return np.asarray((np.cumsum(np.bincount(labels) > 0) - 1)[labels])

    @cached_property
    def units(self) -> int:
        return int(np.count_nonzero(np.bincount(self.unit, self.weight)))

    @property
    def unit_name(self) -> str:
        if self.rows.groups is not None:
            return "group"
        return "row" if self.rows.time is None else "time block"

    @cached_property
    def once(self) -> Array:
        """Each observation's part of its row. Repeats add no observations."""
        return np.asarray(1 / np.bincount(self.row)[self.row])

    @cached_property
    def times_tested(self) -> float:
        return len(self.row) / float(self.once.sum())

    @property
    def overlap(self) -> float:
        """The factor `c` on every variance, for training sets that overlap."""
        if self.fixed:
            return 1.0
        return 2.0 if len(self.rows) < 100 else 1.5

    def size(self, among: Array | None = None) -> float:
        """The effective number of distinct rows among these observations (Kish)."""
        weight = self.weight if among is None else self.weight * among
        squares = float((weight * weight).sum())
        return float(weight.sum()) ** 2 / squares / self.times_tested if squares else 0.0

    def unit_count(self, among: Array) -> float:
        """The effective number of units, were all the rows of each alike."""
        totals = np.bincount(self.unit, self.weight * among)
        return float(totals.sum() ** 2 / (totals @ totals))

    @cached_property
    def _cell(self) -> Array:
        """A number for each unit within each repeat."""
        cell = self.repeat * (int(self.unit.max()) + 1) + self.unit
        return np.unique(cell, return_inverse=True)[1] if self.times_tested < self.repeats else cell

    def variance(self, influence: Array, *, by_unit: bool = True) -> float:
        """The variance of an estimate with these influence values, before `overlap`.

        It is that of one repeat, averaged over the repeats.
        """
        pulls = self.weight * influence
        count = self.size()
        if self.clustered and by_unit:
            pulls, count = np.bincount(self._cell, pulls), self.units
        spread = float(pulls @ pulls) * self.times_tested / float(self.weight.sum()) ** 2
        return spread * count / (count - 1) if count > 1 else spread

    @property
    def degrees_of_freedom(self) -> float:
        return self.units - 1 if self.clustered else max(self.size() - 1, 1)

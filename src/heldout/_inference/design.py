"""How the predictions came about, which decides how much they can be trusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

import numpy as np
from scipy import special

from heldout._data.outputs import Outputs
from heldout._data.rows import CodedColumn, Rows
from heldout._data.split import Split
from heldout._inference.spells import lasting_variance
from heldout._util.types import Array
from heldout.metrics._mase import SplitScales
from heldout.metrics._sample import Sample

# Few enough that blocks of time are nearly independent, and enough to estimate a variance.
TIME_BLOCKS = 8
# With fewer splits as its units, the t quantile would make an interval useless.
MIN_ORIGINS = 3
# Below this many rows, intervals need a larger variance to reach their level in simulations.
FEW_ROWS = 100
# The variance inflation where a learner's instability is unknown, and the most that it is given.
_USUAL_INFLATION, MAX_INFLATION = 1.5, 2.0
# A relative difference, and a variance, that are no more than rounding.
TOLERANCE, NO_VARIANCE = 1e-12, 1e-24
# The p-value below which the folds' class proportions count as different.
_CLASS_SHIFT_P = 0.01
# Instability shows once each row is tested twice, give or take rounding.
_TESTED_TWICE = 1.99


@dataclass(frozen=True, eq=False)
class Design:
    """The rows and their splits. An observation is one test row of one split, in their order."""

    rows: Rows
    splits: Sequence[Split]
    # One model, fitted on other rows altogether, made every prediction.
    fixed: bool = False
    # An AUC pools the folds, as `score` does, and does not average them.
    pooled: bool = False
    # Where only some of the test rows are looked at: the design that they are a part of.
    part_of: "Design | None" = None
    # The number of latest rows that the delivered model trained on, unless that was all of them.
    window_size: int | None = None
    # The repeats are further samples or seeds for the same test rows, whose noise averages out.
    averaged: bool = False
    # Where the repeats are training seeds: their names, by `Split.repeat`.
    seeds: tuple[str, ...] = ()
    # Whether the blocks of time are the splits' test periods.
    by_split: bool = False
    _of_repeats: dict[tuple[int, ...], "Design"] = field(default_factory=dict, init=False)

    def of_repeats(self, repeats: tuple[int, ...]) -> "Design":
        """With only the splits of these repeats."""
        if repeats not in self._of_repeats:
            splits = [split for split in self.splits if split.repeat in repeats]
            self._of_repeats[repeats] = replace(self, splits=splits)
        return self._of_repeats[repeats]

    @cached_property
    def seed_labels(self) -> tuple[str, ...]:
        return tuple(self.seeds[repeat] for repeat in sorted({s.repeat for s in self.splits}))

    @property
    def has_seeds(self) -> bool:
        """Whether there are several."""
        return bool(self.seeds) and self.repeats > 1

    @property
    def sums_repeats(self) -> bool:
        """Whether a variance is that of the mean over the repeats, and not that of one."""
        return self.averaged and self.repeats > 1

    @property
    def copies(self) -> float:
        """How many of the `contributions` each unit has."""
        return 1.0 if self.sums_repeats else self.times_tested

    @cached_property
    def distinct_rows(self) -> Array:
        return np.flatnonzero(np.bincount(self.row))

    def aligned(self, values: Array, of: "Design") -> Array:
        """Values for the observations of a design with other seeds become their rows' means."""
        if of.splits is self.splits or np.array_equal(of.row, self.row):
            return values
        return np.asarray(np.bincount(of.row, values * of.once)[self.row])

    @cached_property
    def as_refitted(self) -> "Design":
        """For labels at cross-fitted thresholds, which were learned on rows that overlap."""
        return replace(self, fixed=False) if self.fixed else self

    @cached_property
    def row(self) -> Array:
        return np.concatenate([split.test for split in self.splits])

    @cached_property
    def folds(self) -> list[slice]:
        ends = np.cumsum([len(split.test) for split in self.splits]).tolist()
        return [slice(start, end) for start, end in zip([0, *ends[:-1]], ends, strict=True)]

    @cached_property
    def fold(self) -> Array:
        """For each observation, the position of its split."""
        return np.repeat(np.arange(len(self.splits)), [len(split.test) for split in self.splits])

    @cached_property
    def training_share(self) -> float:
        if self.part_of is not None:
            return self.part_of.training_share
        return fmean(split.distinct_train_size for split in self.splits) / len(self.rows)

    @property
    def final_size(self) -> int:
        """The delivered model's number of training rows."""
        return (self.part_of or self).window_size or len(self.rows)

    @property
    def final_rows_words(self) -> str:
        return "all the rows" if self.final_size == len(self.rows) else "the last window"

    @property
    def share_of_final(self) -> float:
        """The folds' training rows, as a proportion of the delivered model's."""
        return self.training_share * (len(self.rows) / self.final_size)

    @cached_property
    def repeat(self) -> Array:
        numbers = np.unique([split.repeat for split in self.splits], return_inverse=True)[1]
        return np.asarray(numbers[self.fold])

    @cached_property
    def repeats(self) -> int:
        return int(self.repeat.max()) + 1

    @cached_property
    def as_pooled(self) -> "Design":
        return self if self.pooled else replace(self, pooled=True)

    @cached_property
    def _observed(self) -> Rows:
        return self.rows.take(self.row)

    def sample(self, outputs: Outputs, scaled_as: "Design | None" = None) -> Sample:
        """`scaled_as` is the plan's own design, where this one mirrors its splits."""
        return Sample.of(self._observed, outputs, (scaled_as or self)._scales.of(self.splits))

    @cached_property
    def _scales(self) -> SplitScales:
        return SplitScales(self.rows, self.splits) if self.part_of is None else self.part_of._scales

    @cached_property
    def for_naive_forecasts(self) -> "Design":
        """All of a split's forecasts repeat the same few values, and so share their luck."""
        few = MIN_ORIGINS <= len(self.splits) < TIME_BLOCKS
        return replace(self, by_split=True) if few and self.times_tested == 1 else self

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
        if (groups := self._observed.groups) is not None:
            labels = groups.codes
        elif self.by_split:
            labels = self.fold
        else:
            labels = self.row if self.rows.time is None else self.time_blocks(TIME_BLOCKS)
        return np.asarray((np.cumsum(np.bincount(labels) > 0) - 1)[labels])

    @cached_property
    def classes_differ(self) -> bool:
        """Whether the folds' class proportions differ by far more than chance."""
        if self.part_of is not None:
            return self.part_of.classes_differ
        if self.rows.classes is None:
            return False
        chi_square, df = self.chi_square(self._observed.truth)
        return bool(df and special.chdtrc(df, chi_square) < _CLASS_SHIFT_P)

    @property
    def drifts(self) -> bool:
        """Pooled, a model would then get credit for knowing which period it was fitted on."""
        return self.rows.time is not None and not self.pooled and self.classes_differ

    def chi_square(self, codes: Array) -> tuple[float, int]:
        """Pearson's, of the folds against a code for each observation; its degrees of freedom."""
        codes = np.unique(codes, return_inverse=True)[1]
        width = int(codes.max()) + 1
        counts = np.bincount(self.fold * width + codes, minlength=len(self.splits) * width)
        counts = counts.reshape(-1, width)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(codes)
        return float(((counts - expected) ** 2 / expected).sum()), (len(counts) - 1) * (width - 1)

    @cached_property
    def crossed(self) -> "tuple[Design, Design] | None":
        """With groups and a time: the units that are blocks of time, and groups within a block."""
        if self.rows.groups is None or self.rows.time is None:
            return None
        by_time = replace(self, rows=replace(self.rows, groups=None))
        if by_time.units < 2:
            return None
        cells = np.zeros(len(self.rows), dtype=np.intp)
        cells[self.row] = self.unit * TIME_BLOCKS + by_time.unit
        rows = replace(self.rows, groups=CodedColumn(cells, np.arange(cells.max() + 1)), time=None)
        return by_time, replace(self, rows=rows)

    def time_blocks(self, count: int) -> Array:
        """For each observation, which of some equally full blocks of time it is in."""
        time = self._observed.time
        assert time is not None
        return np.asarray(np.searchsorted(np.sort(time.codes), time.codes) * count // len(self.row))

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
    def variance_inflation(self) -> float:
        """The factor on a variance, for training sets that overlap, if no more is known."""
        if self.fixed:
            return 1.0
        return MAX_INFLATION if len(self.rows) < FEW_ROWS else _USUAL_INFLATION

    def size(self, among: Array | None = None) -> float:
        """The effective number of distinct rows among these observations (Kish)."""
        if among is None:
            return self._size
        if self.rows.weights is None:
            return int(np.count_nonzero(among)) / self.times_tested
        weight = self.weight * among
        squares = float((weight * weight).sum())
        return float(weight.sum()) ** 2 / squares / self.times_tested if squares else 0.0

    @cached_property
    def _size(self) -> float:
        return self.size(np.ones(len(self.row), dtype=bool))

    def unit_count(self, among: Array) -> float:
        """The effective number of units, were all the rows of each alike."""
        totals = np.bincount(self.unit, self.weight * among)
        return float(totals.sum() ** 2 / (totals @ totals))

    @cached_property
    def _cell(self) -> Array:
        """A number for each unit within each repeat."""
        if self.sums_repeats:
            return self.unit
        cell = self.repeat * (int(self.unit.max()) + 1) + self.unit
        return np.unique(cell, return_inverse=True)[1] if self.times_tested < self.repeats else cell

    @cached_property
    def _unit_shares(self) -> Array:
        """Each unit's part of all the weight."""
        return np.asarray(np.bincount(self.unit, self.weight) / self.weight.sum())

    def contributions(self, influence: Array) -> Array:
        """What each unit, in each repeat, adds to the error of an estimate."""
        contributions = self.weight * influence * (math.sqrt(self.copies) / self.weight.sum())
        if not self.clustered:
            if self.sums_repeats:
                contributions = np.bincount(self.unit, contributions)
            size = self.size()
            return np.asarray(contributions * math.sqrt(size / (size - 1) if size > 1 else 1))
        # A large unit draws the mean towards itself, and so seems closer to it than it is.
        scale = math.sqrt(1 - 1 / self.units) / np.maximum(1 - self._unit_shares, TOLERANCE)
        return np.bincount(self._cell, contributions * scale[self.unit])

    def variance(self, influence: Array) -> float:
        """The variance of an estimate with these influence values, before `variance_inflation`.

        Unless `sums_repeats`, it is that of one repeat, averaged over the repeats.
        """
        contributions = self.contributions(influence)
        variance = float(contributions @ contributions)
        if self.crossed is None:
            return variance + self._lasting_variance(influence)
        # Two-way clustering (Cameron, Gelbach and Miller 2011), and never less than either way.
        by_time, by_both = (design.variance(influence) for design in self.crossed)
        return max(variance + by_time - by_both, variance, by_time)

    @cached_property
    def _panel(self) -> tuple[Array, Array] | None:
        """Where the units are blocks of time: each observation's cell among the series by blocks,
        and the cells' weights."""
        rows = self._observed
        if rows.series is None or rows.time is None or rows.groups is not None:
            return None
        series = np.cumsum(np.bincount(rows.series.codes) > 0) - 1
        shape = int(series[-1]) + 1, int(self.unit.max()) + 1
        cell = series[rows.series.codes] * shape[1] + self.unit
        return cell, np.bincount(cell, self.weight, math.prod(shape)).reshape(shape)

    def _lasting_variance(self, influence: Array) -> float:
        if self._panel is None:
            return 0.0
        cell, weights = self._panel
        sums = np.bincount(cell, self.weight * influence, weights.size) / weights.sum()
        return lasting_variance(sums.reshape(weights.shape), weights)

    def informative_units(self, influence: Array) -> float:
        """How many units the variance rests on: fewer, the more a few of them dominate it."""
        squares = self.contributions(influence) ** 2
        if not (total := squares.sum()):
            return 0.0
        return 1 / float(np.sum((squares / total) ** 2)) / self.copies

    def row_variance(self, influence: Array) -> float:
        """What `variance` would be, were the rows independent."""
        contributions = self.weight * influence
        if self.sums_repeats:
            contributions = np.bincount(self.row, contributions)
        squares = float(contributions @ contributions)
        return squares * self.copies / float(self.weight.sum()) ** 2

    @property
    def shows_instability(self) -> bool:
        """Seeds and samples differ though the training rows do not."""
        return not (self.fixed or self.seeds or self.averaged) and self.times_tested > _TESTED_TWICE

    def instability(self, influence: Array) -> float | None:
        """How much of the variance comes from the training rows, as the repeats show it.

        A row's influence differs between repeats only because a part of the training rows does;
        this scales that up to all of them. None where the repeats show nothing.
        """
        if not self.shows_instability:
            return None
        changes = influence - np.bincount(self.row, influence * self.once)[self.row]
        changing, variance = self.variance(changes), self.variance(influence)
        if changing <= TOLERANCE * variance:
            return None
        return changing / variance * self.training_ratio / (1 - 1 / self.times_tested)

    @property
    def training_ratio(self) -> float:
        """A split's training rows over the rows that it leaves out."""
        return self.training_share / max(1 - self.training_share, 1 / len(self.rows))

    @cached_property
    def effective_units(self) -> float:
        """Units of unequal weight count as fewer."""
        return 1 / float(self._unit_shares @ self._unit_shares)

    @property
    def degrees_of_freedom(self) -> float:
        own = max((self.effective_units if self.clustered else self.size()) - 1, 1)
        return own if self.crossed is None else min(own, self.crossed[0].degrees_of_freedom)

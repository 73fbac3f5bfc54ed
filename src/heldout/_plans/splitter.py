"""A scikit-learn splitter, or a list of (train, test) pairs, as a plan."""

import copy
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._plans.plan import Plan
from heldout._util.errors import InputError, describe_error
from heldout._util.seeds import derive_seed
from heldout._util.text import count_of, shorten
from heldout._util.types import Array


@dataclass(frozen=True)
class Splitter(Plan):
    """The user's own splits, followed exactly. A new repeat starts where a row is tested again."""

    splitter: Any

    def _splits(self, data: Dataset, seed: int) -> list[Split]:
        splits: list[Split] = []
        tested = np.zeros(len(data), dtype=bool)
        repeat = fold = 0
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The groups parameter is ignored")
                for train, test in self._pairs(data, seed):
                    if tested[test].any():
                        tested[:], repeat, fold = False, repeat + 1, 0
                    tested[test] = True
                    splits.append(_split(repeat, fold, len(data), train, test))
                    fold += 1
        except (ValueError, TypeError, IndexError) as error:
            cause = error if isinstance(error, InputError) else describe_error(error)
            raise InputError(f"{self._name()} cannot split this data: {cause}") from error
        if not splits:
            raise InputError(f"{self._name()} made no splits. Give a plan with at least one.")
        return splits

    def _pairs(self, data: Dataset, seed: int) -> Any:
        # Not at the top: `score` imports the checks, and must start without scikit-learn.
        from sklearn.model_selection import PredefinedSplit

        splitter = self.splitter
        if isinstance(splitter, PredefinedSplit):
            if len(splitter.test_fold) != data.source_size:
                raise InputError(
                    f"it lists {len(splitter.test_fold):,} rows, not {data.source_size:,}."
                )
            splitter = list(splitter.split())
        if isinstance(splitter, list):
            # Listed positions count the user's rows, those without a target included.
            kept = np.full(data.source_size, -1)
            kept[data.rows.position] = np.arange(len(data))
            sides = ([kept[_positions(side)] for side in pair] for pair in splitter)
            return ([side[side >= 0] for side in pair] for pair in sides)
        if self._lacks_seed:
            splitter = copy.copy(splitter)
            splitter.random_state = derive_seed(seed, "splitter")
        rows = data.rows
        y = rows.truth if rows.classes is None else rows.classes.for_fitting[rows.truth]
        # Cutting an outer fold's features takes longer than splitting, and these only count rows.
        counts_rows = type(splitter).__module__.startswith("sklearn.model_selection.")
        X = np.empty((len(data), 1)) if counts_rows else data.X
        # The copy keeps a RandomState inside the splitter from moving on between calls.
        pairs = copy.deepcopy(splitter).split(X, y, data.groups)
        return ([_positions(side) for side in pair] for pair in pairs)

    @property
    def _lacks_seed(self) -> bool:
        unseeded = getattr(self.splitter, "random_state", 0) is None
        return unseeded and bool(getattr(self.splitter, "shuffle", True))

    def _name(self) -> str:
        if isinstance(self.splitter, list):
            return f"a list of {count_of(len(self.splitter), 'split')}"
        text = " ".join(repr(self.splitter).split())
        return type(self.splitter).__name__ if " at 0x" in text else shorten(text, 100)

    def _describe(self, rows: Rows, splits: Sequence[Split]) -> str:
        return self._name()

    def _in_prose(self, rows: Rows, splits: Sequence[Split]) -> str:
        if isinstance(self.splitter, list):
            return self._name()
        made = f"the {count_of(len(splits), 'split')} of " if len(splits) > 1 else ""
        return made + self._name() + (", seeded by the analysis" if self._lacks_seed else "")

    @property
    def _gap(self) -> int | None:
        from sklearn.model_selection import TimeSeriesSplit

        return int(self.splitter.gap) if isinstance(self.splitter, TimeSeriesSplit) else None


def _positions(side: Any) -> Array:
    positions = np.asarray(side)
    if positions.dtype == bool:
        return np.flatnonzero(positions)
    if positions.size and (positions.dtype.kind not in "iu" or positions.min() < 0):
        raise InputError("splits must hold row positions, counted from 0.")
    return positions.astype(np.intp)


def _split(repeat: int, fold: int, size: int, train: Array, test: Array) -> Split:
    if not len(train) or not len(test):
        raise InputError("a split has no training rows or no test rows.")
    if train.max() >= size:
        raise InputError(f"a split names row {train.max()}, but there are {size:,} rows.")
    split = Split(repeat, fold, size, test)
    return split if np.array_equal(split.train, train) else Split(repeat, fold, size, test, train)

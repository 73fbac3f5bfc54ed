"""One split into training and test rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._plans.forward import time_suffix
from heldout._plans.plan import Plan, stratification_suffix
from heldout._plans.stratification import assign_groups, count_units, shuffled_by_class, strata
from heldout._plans.timeline import Length, Timeline
from heldout._util.arguments import check_proportion
from heldout._util.errors import InputError
from heldout._util.seeds import derive_seed
from heldout._util.types import Array


def holdout(test_size: float = 0.2) -> Plan:
    """Test on a proportion of the rows: stratified, with groups whole; with a time, the latest."""
    return Holdout(check_proportion(test_size, "the test proportion", example=0.2))


@dataclass(frozen=True)
class Holdout(Plan):
    """A single train/test split."""

    test_size: float
    gap: Length = 0

    def _splits(self, data: Dataset, seed: int) -> list[Split]:
        rows = data.rows
        if count_units(rows) < 2:
            unit = "rows" if rows.groups is None else "groups"
            raise InputError(f"a holdout needs at least 2 {unit}, and there is 1. Add more.")
        size = min(max(math.ceil(round(self.test_size * len(rows), 6)), 1), len(rows) - 1)
        if rows.time is not None:
            timeline = Timeline(rows)
            start = timeline.cuts(np.array([len(rows) - size]))[0]
            return [timeline.split(0, start, len(rows), self.gap)]
        rng = np.random.default_rng(derive_seed(seed, "holdout"))
        if rows.groups is None:
            test = _stratified_sample(rows, size, rng)
        else:
            test = np.flatnonzero(assign_groups(rows, [1 - self.test_size, self.test_size], rng))
        return [Split(0, 0, len(rows), test)]

    def _describe(self, rows: Rows, splits: Sequence[Split]) -> str:
        proportion, about = self.test_size, ""
        # Whole groups and whole times can make the test set far from the size that was asked for.
        if splits and abs(len(splits[0].test) - proportion * len(rows)) >= 1:
            proportion = len(splits[0].test) / len(rows)
        elif not splits and (rows.groups is not None or rows.time is not None):
            about = "about "
        size = f"{100 * proportion:.3g}% of the rows"
        if rows.time is not None:
            return f"a holdout of {about}the latest {size}{time_suffix(rows, self.gap)}"
        return f"a holdout of {about}{size}{stratification_suffix(rows)}"


def _stratified_sample(rows: Rows, size: int, rng: np.random.Generator) -> Array:
    sizes = np.bincount(strata(rows))
    quota = sizes * size / len(rows)
    # A class of two or more rows is on both sides, where the sizes allow it.
    least = (sizes > 1).astype(int) if np.count_nonzero(sizes > 1) <= size else 0 * sizes
    most = np.maximum(sizes - 1, 0)
    taken = np.clip(np.floor(quota).astype(int), least, most)
    while taken.sum() < size:
        room = taken < most if np.any(taken < most) else taken < sizes
        taken[np.argmax(np.where(room, quota - taken, -np.inf))] += 1
    while taken.sum() > size:
        taken[np.argmin(np.where(taken > least, quota - taken, np.inf))] -= 1
    by_class = np.split(shuffled_by_class(rows, rng), np.cumsum(sizes)[:-1])
    return np.sort(np.concatenate([part[:n] for part, n in zip(by_class, taken, strict=True)]))

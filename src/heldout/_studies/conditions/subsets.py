"""Nested subsets of each split's training rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._plans.stratification import strata, unit_codes
from heldout._studies.experiment import Experiment
from heldout._util.errors import InputError
from heldout._util.seeds import derive_seed
from heldout._util.types import Array

# The default curve starts where a model has something to learn from, but by this proportion.
MIN_ROWS_A_CLASS, MAX_FIRST_SIZE = 10, 0.3


@dataclass(frozen=True, eq=False)
class NestedSubsets:
    """Growing training sets within each split, each of which holds the smaller ones."""

    # The mean number of training rows at each step, rising.
    sizes: tuple[int, ...]
    # For each split's training rows, the first step that holds them.
    entry: dict[Split, Array]

    def rows_at(self, step: int) -> Callable[[Split], Array]:
        return lambda split: split.train[self.entry[split] <= step]


def listed_points(at: Any) -> list[Any]:
    """The `at` argument as a list of plain values."""
    single = not isinstance(at, Iterable) or isinstance(at, str)
    points = [v.item() if isinstance(v, np.generic) else v for v in ([at] if single else at)]
    if not points:
        raise InputError("`at` lists no point. List some, or leave it out for the default ones.")
    return points


def is_number(value: object) -> bool:
    return (
        isinstance(value, Real) and not isinstance(value, bool) and bool(np.isfinite(float(value)))
    )


def nested_subsets(experiment: Experiment, at: Any, *, default_points: int) -> NestedSubsets:
    """`at` holds proportions of each split's training rows (up to 1), or numbers of rows."""
    splits, rows = experiment.splits, experiment.data.rows
    fewest = min(split.train_size for split in splits)
    asked = _default_proportions(experiment, default_points) if at is None else listed_points(at)
    for size in asked:
        _check_size(size, fewest)
    if not any(asked):
        raise InputError("nothing can be learned from 0 rows. Add a size above 0, such as 0.5.")
    orders, counts = [], []
    for split in splits:
        rng = np.random.default_rng(derive_seed(experiment.fold(split).seed, "subsets"))
        order, stops = _joining_order(rows.take(split.train), rng)
        wanted = [size * split.train_size if size <= 1 else size for size in asked]
        orders.append(order.astype(np.int32))
        counts.append(sorted(stops[np.abs(stops - n).argmin()] if n else 0 for n in wanted))
    # Of sizes that come to the same mean, the last is kept, so that a size of 1 is every row.
    steps = {int(mean): i for i, mean in enumerate(np.mean(counts, axis=0))}
    entry = {
        split: _entry(order, [own[i] for i in steps.values()])
        for split, order, own in zip(splits, orders, counts, strict=True)
    }
    return NestedSubsets(tuple(steps), entry)


def _entry(order: Array, counts: Sequence[int]) -> Array:
    entry = np.empty(len(order), dtype=np.min_scalar_type(len(counts)))
    entry[order] = np.searchsorted(counts, np.arange(len(order)), side="right")
    return entry


def _check_size(size: Any, fewest: int) -> None:
    if not is_number(size) or size < 0 or (size > 1 and size % 1):
        raise InputError(
            "a size is a proportion from 0 to 1, such as 0.5, or a whole number of rows; "
            f"not {size!r}."
        )
    if size > fewest:
        raise InputError(
            f"the size {int(size):,} is beyond the {fewest:,} training rows that every split "
            f"has. Use {fewest:,} or fewer, or proportions up to 1."
        )


def _default_proportions(experiment: Experiment, points: int) -> list[float]:
    """Doublings, or smaller steps where those would start with too little to learn from."""
    classes, rows = experiment.objective.classes, experiment.data.rows
    first = rows.take(min(experiment.splits, key=lambda split: split.train_size).train)
    enough = MIN_ROWS_A_CLASS * (len(classes) if classes else 2) / len(first)
    if rows.groups is not None and rows.time is None:
        enough = max(enough, points / (unit_codes(first).max() + 1))
    least = max(2.0 ** (1 - points), min(enough, MAX_FIRST_SIZE))
    return [float(share) for share in np.geomspace(least, 1, points)]


def _joining_order(rows: Rows, rng: np.random.Generator) -> tuple[Array, Array]:
    """The order in which rows join, and the counts at which a subset may end.

    In time, the latest come first, so that every subset ends where the test rows begin.
    Otherwise whole groups join at random, with the classes in proportion all along.
    """
    if rows.time is not None:
        return np.argsort(rows.time.codes, kind="stable")[::-1], np.arange(1, len(rows) + 1)
    unit, stratum = unit_codes(rows), strata(rows)
    sizes = np.bincount(unit)
    # A group counts towards the rarest class that it holds.
    rarity = np.argsort(np.argsort(np.bincount(stratum), kind="stable"))[stratum]
    kind = np.full(len(sizes), rarity.max())
    np.minimum.at(kind, unit, rarity)
    due = np.empty(len(sizes))
    for level in np.unique(kind):
        members = rng.permutation(np.flatnonzero(kind == level))
        due[members] = (np.arange(len(members)) + 0.5) / len(members)
        due[members[0]] = 0  # Every class is there from the start.
    units = np.argsort(due, kind="stable")
    return np.argsort(np.argsort(units)[unit], kind="stable"), np.cumsum(sizes[units])

"""Cutting the link between features and labels, while keeping what links labels to each other."""

from dataclasses import dataclass, replace

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.rows import Rows
from heldout._plans.stratification import unit_codes
from heldout._util.types import Array

# Groups trade labels within bands of like size. A band is widened until it has this many.
# Wider bands find skill more often, but raise false alarms where size goes with the label.
MIN_GROUPS_A_BAND = 3


@dataclass(frozen=True)
class Permuted:
    """A variant in which each row has another's label, and the weight that went with it.

    Weights travel with labels because they often depend on them, as class weights do.
    """

    seed: int
    # The rows from here on are a separate test set, which keeps its labels to itself.
    boundary: int

    def apply(self, data: Dataset) -> Dataset:
        rows, rng = data.rows, np.random.default_rng(self.seed)
        parts = [part for part in np.split(np.arange(len(rows)), [self.boundary]) if len(part)]
        source = np.concatenate([part[donors(rows.take(part), rng)] for part in parts])
        weights = None if rows.weights is None else rows.weights[source]
        if weights is not None and weights.any():
            weights = weights / weights.mean()
        return data.replace(rows=replace(rows, truth=rows.truth[source], weights=weights))


def donors(rows: Rows, rng: np.random.Generator) -> Array:
    """For each row, the row whose label it takes."""
    if rows.groups is not None:
        return _between_groups(rows, rng)
    if rows.time is not None:
        return _shifted_in_time(rows.time.codes, rng)
    return rng.permutation(len(rows))


def describe_shuffling(rows: Rows) -> str:
    if rows.groups is None:
        return "shuffled among the rows" if rows.time is None else "shifted in time"
    group = unit_codes(rows)
    like = " of like size" if np.ptp(np.bincount(group)) else ""
    moved = "swapped between" if rows.time is None else "shifted in time between"
    first = np.unique(group, return_index=True)[1]
    mixed = np.any(rows.truth != rows.truth[first][group])
    return f"{moved} whole groups{like}" + (", and rotated within each" if mixed else "")


def _shifted_in_time(time: Array, rng: np.random.Generator) -> Array:
    """A rotation keeps runs and cycles, which a shuffle would break and then mistake for skill."""
    order = np.lexsort((rng.random(len(time)), time))
    moments = np.flatnonzero(np.diff(time[order], prepend=-1))
    source = np.empty_like(order)
    source[np.argsort(time, kind="stable")] = np.roll(order, -rng.choice(moments))
    return source


def _between_groups(rows: Rows, rng: np.random.Generator) -> Array:
    """Each group reads another's labels in order, from a random row on and round again."""
    group = unit_codes(rows)
    time = np.zeros(len(rows)) if rows.time is None else rows.time.codes
    order = np.lexsort((time, group))
    sizes = np.bincount(group)
    starts = np.cumsum(sizes) - sizes
    donor = np.arange(len(sizes))
    for band in size_bands(sizes):
        if rows.time is None:
            donor[band] = rng.permutation(band)
        else:
            in_time = band[np.argsort(time[order[starts[band]]], kind="stable")]
            donor[in_time] = np.roll(in_time, rng.integers(len(band)))
    own = group[order]
    place = np.arange(len(rows)) - starts[own] + rng.integers(sizes[donor])[own]
    source = np.empty_like(order)
    source[order] = order[starts[donor[own]] + place % sizes[donor[own]]]
    return source


def size_bands(sizes: Array) -> list[Array]:
    """Groups that may trade labels.

    Where one class has the larger groups, free trade would change the classes' shares of the
    rows, and knowing the commoner class would pass for skill.
    """
    order = np.argsort(sizes, kind="stable")
    cuts = [0]
    for cut in (np.flatnonzero(np.diff(sizes[order])) + 1).tolist():
        if min(cut - cuts[-1], len(sizes) - cut) >= MIN_GROUPS_A_BAND:
            cuts.append(cut)
    return np.split(order, cuts[1:])

"""Assigning rows to parts of given proportions, evenly by class and with groups whole."""

import heapq

import numpy as np

from heldout._data.rows import Rows
from heldout._util.types import Array


def strata(rows: Rows) -> Array:
    return np.zeros(len(rows), dtype=np.intp) if rows.classes is None else rows.truth


def unit_codes(rows: Rows) -> Array:
    """Numbers from 0 for what must stay together: groups, or else single rows."""
    if rows.groups is None:
        return np.arange(len(rows))
    return np.unique(rows.groups.codes, return_inverse=True)[1]


def count_units(rows: Rows) -> int:
    return len(rows) if rows.groups is None else len(np.unique(rows.groups.codes))


def units_per_class(rows: Rows) -> Array:
    """How many rows, or groups, hold each class."""
    if rows.groups is None:
        return np.bincount(strata(rows))
    span = len(rows.groups.values)
    return np.bincount(np.unique(strata(rows) * span + rows.groups.codes) // span)


def shuffled_by_class(rows: Rows, rng: np.random.Generator) -> Array:
    """Row positions, class by class, in random order within each."""
    order = rng.permutation(len(rows))
    return order[np.argsort(strata(rows)[order], kind="stable")]


def assign_groups(rows: Rows, proportions: list[float], rng: np.random.Generator) -> Array:
    """Each row's part. Given as many groups as parts, no part is empty.

    A group counts towards the rarest class that it holds, and goes to the part that is furthest
    from its quota of that class. Rare classes come first, while there is most freedom.
    """
    group, stratum = unit_codes(rows), strata(rows)
    sizes = np.bincount(group)
    rarity = np.argsort(np.argsort(np.bincount(stratum), kind="stable"))[stratum]
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, group, rarity)
    own = np.bincount(group, rarity == rarest[group])
    # A large group that came late would unbalance the parts. The rest stay in random order, so
    # that repeats differ.
    large = np.where(sizes > len(rows) * min(proportions) / 2, sizes, 0)
    order = np.lexsort((rng.random(len(sizes)), -large, rarest))
    part = np.full(len(sizes), -1)
    for level in np.unique(rarest):
        assigned = part[group]
        held = np.bincount(
            assigned[(assigned >= 0) & (rarity == level)], minlength=len(proportions)
        )
        total = np.bincount(assigned[assigned >= 0], minlength=len(proportions))
        heap = [
            (held[i] / proportion, total[i] / proportion, i)
            for i, proportion in enumerate(proportions)
        ]
        heapq.heapify(heap)
        for unit in order[rarest[order] == level].tolist():
            fill, size, i = heap[0]
            part[unit] = i
            heapq.heapreplace(
                heap, (fill + own[unit] / proportions[i], size + sizes[unit] / proportions[i], i)
            )
    return np.asarray(part[group])


def rows_of_parts(part: Array) -> list[Array]:
    order = np.argsort(part, kind="stable")
    return np.split(order, np.cumsum(np.bincount(part))[:-1])

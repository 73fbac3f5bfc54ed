"""The rows on which slices are searched, and the independent rows on which they are confirmed."""

from dataclasses import dataclass, replace

import numpy as np

from heldout._data.rows import CodedColumn, Rows
from heldout._inference.design import TIME_BLOCKS, Design
from heldout._util.text import count_of
from heldout._util.types import Array
from heldout.metrics._sample import Undefined

# With fewer, a half holds too few rows or units for any slice of it to be confirmed.
MIN_ROWS, MIN_UNITS = 100, 10


@dataclass(frozen=True, eq=False)
class Halves:
    """Two sets of observations that share no row, group or block of time."""

    # The whole design, whose time is that of the blocks.
    design: Design
    search: Array
    confirm: Array

    def part(self, observations: Array) -> Design:
        """The design of some observations, which are in rising order."""
        whole = self.design
        tests = np.split(
            whole.row[observations], observations.searchsorted([f.stop for f in whole.folds[:-1]])
        )
        pairs = zip(whole.splits, tests, strict=True)
        splits = [replace(split, test=test) for split, test in pairs if len(test)]
        return Design(whole.rows, splits, whole.fixed, pooled=True, part_of=whole)


def halve(design: Design, among: Array, rng: np.random.Generator) -> Halves:
    """Raises `Undefined` if there is too little to halve. Only those `among` are in a half."""
    rows, counted = design.rows, among & (design.weight > 0)
    if (size := round(design.size(counted))) < MIN_ROWS:
        subject = "the run has" if among.all() else "the metric is about"
        raise Undefined(
            f"{subject} {'the equivalent of ' * design.weighted}{count_of(size, 'tested row')}, "
            f"too few to find slices and confirm them (that takes {MIN_ROWS})"
        )
    sides = []
    if rows.groups is not None or rows.time is None:
        _check_units(design.units, design.unit_name)
        sides.append(_deal(design, rng))
    if rows.time is not None:
        # Blocks alternate, so that both halves span the whole period.
        block = design.time_blocks(2 * TIME_BLOCKS)
        present, block = np.unique(block, return_inverse=True)
        _check_units(len(present), "distinct time")
        sides.append(block % 2 == 1)
        design = replace(design, rows=_in_blocks(rows, design.row, block))
    # With both groups and time, a row that shares one of them with each half is in neither.
    search, confirm = counted & ~np.any(sides, axis=0), counted & np.all(sides, axis=0)
    if min(design.size(search), design.size(confirm)) < MIN_ROWS / 4:
        raise Undefined("the rows do not fall into two independent halves that are large enough")
    return Halves(design, np.flatnonzero(search), np.flatnonzero(confirm))


def _check_units(count: int, name: str) -> None:
    if count < MIN_UNITS:
        raise Undefined(
            f"the tested rows have {count_of(count, name)}, too few to find slices in some "
            f"and confirm them in others (that takes {MIN_UNITS})"
        )


def _deal(design: Design, rng: np.random.Generator) -> Array:
    """Whether each observation confirms. Units of like weight are parted, by lot."""
    weight = np.bincount(design.unit, design.weight)
    shuffled = rng.permutation(len(weight))
    order = shuffled[np.argsort(-weight[shuffled], kind="stable")]
    first = rng.random((len(order) + 1) // 2) < 0.5
    side = np.empty(len(order), dtype=bool)
    side[order] = np.column_stack([first, ~first]).ravel()[: len(order)]
    return np.asarray(side[design.unit])


def _in_blocks(rows: Rows, row: Array, block: Array) -> Rows:
    """Otherwise a slice of one short period would be cut into blocks of its own."""
    codes = np.zeros(len(rows), dtype=np.intp)
    codes[row] = block
    blocks = CodedColumn(codes, np.arange(block.max() + 1))
    return replace(rows, time=blocks) if rows.groups else replace(rows, groups=blocks, time=None)

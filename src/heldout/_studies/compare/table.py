"""Scores line by line, checked and then averaged by system, seed and item."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from heldout._data.classes import distinct_labels, label_text
from heldout._data.columns import as_numbers, is_missing, refuse_first
from heldout._data.origin import Origin
from heldout._data.rows import CodedColumn
from heldout._inference.clusters import Clusters
from heldout._inference.item_scores import ItemScores
from heldout._util.errors import InputError
from heldout._util.types import Array

# Squares of larger scores could overflow, and those of smaller ones vanish.
_MAX_SCORE, _MIN_SCORE = 1e150, 1e-130
_OPTIONS = {"items": ("--item", "items="), "models": ("--model", "models=")}


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """A column of scores for each system, or with the role "models" one column for all."""

    origin: Origin
    scores: Mapping[str, Array]
    # Any of "items", "groups", "seeds" and "models".
    roles: Mapping[str, Array]
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(next(iter(self.scores.values())))

    def coded(self, role: str) -> CodedColumn | None:
        if (column := self.roles.get(role)) is None:
            return None
        what = f"{self.origin.column(role)} is missing"
        refuse_first(is_missing(column), what, "Give every line a value.", self.origin, None)
        values, codes = distinct_labels(column)
        return CodedColumn(codes, values)

    def option(self, role: str) -> str:
        return self.origin.option(*_OPTIONS[role])


def by_system(table: ScoreTable) -> dict[str, ItemScores]:
    if not len(table):
        raise InputError(f"{table.origin.name or 'scores'} holds no lines. Give at least one.")
    seeds, models = table.coded("seeds"), table.coded("models")
    items = _items(table, seeds, models)
    clusters = _clusters(table, items)
    systems = _systems(table, seeds, models)
    scale = _scale([values[lines] for values, lines in systems.values()])
    return {
        name: _item_scores(table, name, values, lines, items, seeds, clusters, scale)
        for name, (values, lines) in systems.items()
    }


def _scale(systems: list[Array]) -> tuple[float, float]:
    """What a wrong and a right answer would score. One system's errors show it for all."""
    least, most = min(map(np.min, systems)), max(map(np.max, systems))
    if least >= 0 and most == 100:
        return 0.0, 100.0
    return (-1.0, 1.0) if least == -1 and most <= 1 else (0.0, 1.0)


def _items(table: ScoreTable, seeds: CodedColumn | None, models: CodedColumn | None) -> CodedColumn:
    if (items := table.coded("items")) is not None:
        return items
    size, runs = len(table), np.zeros(len(table), dtype=np.intp)
    apart = [one for one in (models, seeds) if one is not None and len(one.values) > 1]
    if not apart:
        return CodedColumn(np.arange(size), np.arange(size))
    for one in apart:
        runs = runs * len(one.values) + one.codes
    if seeds is not None and np.bincount(runs).max() == 1:
        # Each line is one seed's score on a whole test set.
        return CodedColumn(np.zeros(size, dtype=np.intp), np.zeros(1, dtype=np.intp))
    raise InputError(
        f"the lines of different {'seeds' if apart[-1] is seeds else 'systems'} can only be paired "
        f"by their items. Name those with {table.option('items')}."
    )


def _clusters(table: ScoreTable, items: CodedColumn) -> Clusters:
    if (groups := table.coded("groups")) is None:
        return Clusters(np.arange(len(items.values)))
    of_item = np.empty(len(items.values), dtype=np.intp)
    of_item[items.codes[::-1]] = groups.codes[::-1]
    if (moved := of_item[items.codes] != groups.codes).any():
        raise InputError(
            f"{table.origin.column('groups')} at {table.origin.row(int(moved.argmax()))} differs "
            f"from an earlier line of the item {_label(items, items.codes[moved.argmax()])}. An "
            "item belongs to one group. If items are numbered within each group, join the two "
            "into one ID."
        )
    return Clusters(of_item)


def _label(column: CodedColumn, code: int) -> str:
    return repr(label_text(column.values[code]))


def _systems(
    table: ScoreTable, seeds: CodedColumn | None, models: CodedColumn | None
) -> dict[str, tuple[Array, Array | slice]]:
    """Each system's column, and which of its lines are the system's."""
    columns = {name: _numbers(table, name, seeds, models) for name in table.scores}
    if models is None:
        return {
            name: (
                values,
                np.flatnonzero(~gaps) if (gaps := np.isnan(values)).any() else slice(None),
            )
            for name, values in columns.items()
        }
    if len(columns) > 1:
        raise InputError(
            f"with {table.option('models')}, the table is long and has one column of scores. Give "
            "one, or leave that out to compare the columns."
        )
    (values,) = columns.values()
    order = np.argsort(models.codes, kind="stable")
    parts = np.split(order, np.cumsum(np.bincount(models.codes))[:-1])
    in_order = sorted(enumerate(parts), key=lambda part: part[1][0])
    return {label_text(models.values[code]): (values, lines) for code, lines in in_order}


def _numbers(
    table: ScoreTable, name: str, seeds: CodedColumn | None, models: CodedColumn | None
) -> Array:
    """Only a whole seed may be missing, since a lone gap is often an answer that failed."""
    values, what = (
        as_numbers(table.scores[name], f"column {name!r}", table.origin),
        f"column {name!r}",
    )
    gaps = np.isnan(values)
    if seeds is not None and models is None and not gaps.all():
        gaps &= np.bincount(seeds.codes, ~gaps)[seeds.codes] > 0
    check_scores(values, gaps, what, table.origin, None)
    return values


def check_scores(
    values: Array, gaps: Array, what: str, origin: Origin, position: Array | None
) -> None:
    fix = "Give it one, such as 0 for an answer that failed, or remove that item for every system."
    refuse_first(gaps, f"{what} has no score", fix, origin, position)
    too_large = np.abs(values) > _MAX_SCORE
    refuse_first(too_large, f"{what} is infinite or too large", "Correct it.", origin, position)


def _item_scores(
    table: ScoreTable,
    name: str,
    values: Array,
    lines: Array | slice,
    items: CodedColumn,
    seeds: CodedColumn | None,
    clusters: Clusters,
    scale: tuple[float, float],
) -> ItemScores:
    values, item, width = values[lines], items.codes[lines], len(items.values)
    own, seed = np.zeros(1, dtype=np.intp), np.zeros(len(values), dtype=np.intp)
    if seeds is not None:
        present = np.bincount(seeds.codes[lines]) > 0
        own, seed = np.flatnonzero(present), (np.cumsum(present) - 1)[seeds.codes[lines]]
    cell = seed * width + item
    # Counting all cells could take far more memory than the lines, so a gap is sought among those.
    counts = np.bincount(
        np.minimum(cell, len(cell)), minlength=min(len(own) * width, len(cell) + 1)
    )
    if not counts[: len(own) * width].all() or len(own) * width > len(cell):
        row, column = divmod(int(np.argmin(np.append(counts[: len(cell)], 0))), width)
        under = f" under the seed {_label(seeds, own[row])}" if seeds and len(own) > 1 else ""
        raise InputError(
            f"{name!r} has no score for the item {_label(items, column)}{under}, which stands at "
            f"{table.origin.row(int(np.argmax(items.codes == column)))}. Every system and seed "
            "must score every item. Add the score, or remove that item for all."
        )
    means = (np.bincount(cell, values) / counts).reshape(len(own), width)
    limits = float(values.min()), float(values.max())
    if 0 < max(map(abs, limits)) < _MIN_SCORE:
        raise InputError(
            f"the scores of {name!r} are too small to compute with. Multiply them by a constant, "
            "or take their logarithms."
        )
    at_ends = np.count_nonzero((values == scale[0]) | (values == scale[1]))
    is_proportion = limits[0] >= scale[0] and limits[1] <= scale[1] and 2 * at_ends > len(values)
    labels = tuple(label_text(seeds.values[code]) for code in own) if seeds else ()
    return ItemScores(means, labels, clusters, len(values), limits, bool(is_proportion), scale)

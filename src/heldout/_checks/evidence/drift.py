"""The feature columns whose distribution differs between the data and a separate test set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from heldout._checks.evidence import binned_shift, names
from heldout._checks.evidence.binned_shift import DECILES, Side
from heldout._checks.evidence.columns import Feature, as_table, read_columns, stack_tables
from heldout._checks.evidence.identifiers import MIN_UNNAMED_GROUPS
from heldout._checks.evidence.profile import DataProfile
from heldout._data.dataset import Dataset
from heldout._data.rows import CodedColumn, Rows
from heldout._data.schema import is_duration
from heldout._util.types import Array

# The usual bound of a population stability index for "little change". A normal column reaches it
# when it moves by a third of a standard deviation.
MIN_PSI = 0.1
# For all the columns together. It is half the usual 5%, since the tests are approximate.
MAX_P = 0.025
# So many rows of a side show any move of that size. A very wide table gives fewer, to save time.
MAX_ROWS, MIN_ROWS, MAX_CELLS = 20_000, 1_000, 20_000_000
# The commonest categories have a bin each. The bins after them are other, new and missing values.
COMMON_CATEGORIES = 30
OTHER, NEW = COMMON_CATEGORIES, COMMON_CATEGORIES + 1
_BLOCK_CELLS = 1_000_000  # Columns are binned so many cells at a time.
_MIN_NONZERO = 0.02  # A sparse column that is emptier on both sides cannot move by `MIN_PSI`.


@dataclass(frozen=True, eq=False)
class Move:
    """A column that moved. Arrays by row hold the training rows first."""

    column: Feature
    psi: float
    p_adjusted: float
    # By side and bin.
    counts: Array
    bins: Array
    # Of a text column, whose values are positions among them.
    categories: Sequence[Any] = ()
    # Whether its numbers are durations.
    in_days: bool = False


class DriftSearch:
    """Compares every column on a sample of each side's rows."""

    def __init__(self, profile: DataProfile, test: Dataset) -> None:
        self._profile, sets = profile, (profile.context.data, test)
        self._tables = [as_table(one.X) for one in sets]
        width = self._tables[0].shape[1]
        most = min(max(MAX_CELLS // max(width, 1), MIN_ROWS), MAX_ROWS)
        rng = profile.rng("drift")
        self._picked = [_sample(one.rows, most, rng) for one in sets]
        self.sides = [
            Side(_with_suspected_groups(profile, one.rows, table).take(at))
            for one, table, at in zip(sets, self._tables, self._picked, strict=True)
        ]
        self.halves = (slice(len(self._picked[0])), slice(len(self._picked[0]), None))
        self.is_sample = any(len(one) > most for one in sets)
        self.width: int = width

    def moves(self) -> list[Move]:
        """The largest first."""
        parts = (
            X.iloc[at] if isinstance(X, pd.DataFrame) else X[at]
            for X, at in zip(self._tables, self._picked, strict=True)
        )
        both = stack_tables(*parts)
        found = self._in_frame(both) if isinstance(both, pd.DataFrame) else self._in_matrix(both)
        return sorted((m for m in found if self._is_news(m.column)), key=lambda move: -move.psi)

    def _in_frame(self, both: pd.DataFrame) -> Iterator[Move]:
        for position, dtype in enumerate(both.dtypes):
            if isinstance(dtype, pd.DatetimeTZDtype):
                # The message quotes dates as the table shows them.
                both.isetitem(position, both.iloc[:, position].dt.tz_localize(None).array)
        columns = read_columns(both, self.sides[0].rows)
        for block in _blocks([column for column in columns if column.kind != "text"], len(both)):
            for move in self._in_numbers(block):
                yield replace(move, in_days=is_duration(both[move.column.label]))
        for position, column in enumerate(columns):
            if column.kind == "text" and not column.holds_documents:
                yield from self._in_categories(column, position)

    def _in_matrix(self, both: Any) -> Iterator[Move]:
        kept = np.arange(self.width)
        if sparse.issparse(both):
            filled = np.maximum(*((both[half] != 0).mean(axis=0) for half in self.halves))
            both, kept = both.tocsc(), np.flatnonzero(filled >= _MIN_NONZERO)
        for block in _blocks(kept.tolist(), both.shape[0]):
            part = both[:, block].toarray() if sparse.issparse(both) else both[:, block]
            pairs = zip(block, part.T.astype(float, copy=False), strict=True)
            yield from self._in_numbers([Feature(i, "number", values) for i, values in pairs])

    def _in_numbers(self, columns: Sequence[Feature]) -> Iterator[Move]:
        bins = binned_shift.decile_bins(np.array([c.values for c in columns], dtype=np.float32))
        for i, found in self._tested(bins, DECILES + 1, ordered=True):
            yield Move(columns[i], *found, bins[i])

    def _in_categories(self, column: Feature, position: int) -> Iterator[Move]:
        try:
            known, seen = pd.factorize(self._tables[0].iloc[:, position])
            later, tested = pd.factorize(self._tables[1].iloc[self._picked[1], position])
        except (TypeError, NotImplementedError):
            # Lists and the like are no categories.
            return
        place, categories = pd.factorize(
            np.concatenate([seen.astype(object), tested.astype(object)])
        )
        later = np.append(place[len(seen) :], -1)[later]
        codes = np.concatenate([known[self._picked[0]], later])
        # A fair test set has new categories as often as a training row's is in no other unit.
        alone = _in_one_unit(known, self._profile.rows)[self._picked[0]]
        sizes = np.bincount(codes[codes >= 0], minlength=len(categories))
        rank = np.argsort(np.argsort(-sizes, kind="stable")).clip(max=OTHER)
        bins = np.where(np.append(alone, later >= len(seen)), NEW, np.append(rank, 0)[codes])
        bins[codes < 0] = NEW + 1
        for _, found in self._tested(bins[None], NEW + 2, ordered=False):
            coded = Feature(column.label, "text", np.where(codes < 0, np.nan, codes))
            yield Move(coded, *found, bins, categories)

    def _tested(
        self, bins: Array, width: int, *, ordered: bool
    ) -> Iterator[tuple[int, tuple[float, float, Array]]]:
        """Of each column that moved: its position, index, adjusted p-value and counts."""
        pairs = list(zip(self.sides, self.halves, strict=True))
        counts = np.stack([side.counts(bins[:, half], width) for side, half in pairs], axis=1)
        psi = binned_shift.stability_terms(counts).sum(axis=1)
        large = np.flatnonzero(psi >= MIN_PSI)
        if not len(large):
            return
        scores = binned_shift.contrasts(counts[large], ordered=ordered)
        sizes = np.array([[side.size] for side in self.sides])
        p = binned_shift.p_values(counts[large], scores, sizes) * self.width
        dependent = any(side.groups is not None or side.time_blocks for side in self.sides)
        for at in np.flatnonzero(p <= MAX_P).tolist():
            i, own = int(large[at]), float(p[at])
            if dependent:
                halves = [bins[i, half] for half in self.halves]
                fewer = binned_shift.effective_sizes(self.sides, halves, scores[at])
                own = binned_shift.p_values(counts[[i]], scores[[at]], *fewer)[0] * self.width
            if own <= MAX_P:
                yield i, (float(psi[i]), float(own), counts[i])

    def _is_news(self, column: Feature) -> bool:
        """Identifiers, groups and the declared time are meant to differ in a test set."""
        profile, rows = self._profile, self.sides[0].rows
        if any(column.label == one.label for one in profile.identifiers):
            return False
        named = names.has_identifier_name(column) and column.is_discrete
        if named and len(column.sizes) >= MIN_UNNAMED_GROUPS:
            return False
        values = column.values[self.halves[0]]
        if rows.groups is not None and _same_partition(values, rows.groups.codes, column):
            return False
        return rows.time is None or not _tells_time(values, rows.time.codes, column)


def _with_suspected_groups(profile: DataProfile, rows: Rows, table: Any) -> Rows:
    """A patient's visits are no more independent for not having been declared a group."""
    if rows.groups is not None or not profile.group_columns or not isinstance(table, pd.DataFrame):
        return rows
    named = table.loc[:, table.columns == profile.group_columns[0].label]
    if named.shape[1] != 1:
        return rows
    codes, values = pd.factorize(named.iloc[:, 0], use_na_sentinel=False)
    return replace(rows, groups=CodedColumn(codes, np.arange(len(values))))


def _sample(rows: Rows, most: int, rng: np.random.Generator) -> Array:
    counted = np.arange(len(rows)) if rows.weights is None else np.flatnonzero(rows.weights)
    return counted if len(counted) <= most else np.sort(rng.choice(counted, most, replace=False))


def _blocks(columns: list[Any], rows: int) -> Iterator[list[Any]]:
    step = max(_BLOCK_CELLS // rows, 1)
    return (columns[start : start + step] for start in range(0, len(columns), step))


def _in_one_unit(codes: Array, rows: Rows) -> Array:
    """Whether each row's code occurs in no other group, or without groups in no other row."""
    units = np.arange(len(codes)) if rows.groups is None else rows.groups.codes
    # Missing values, which have the code -1, come first.
    codes, some_unit = codes + 1, np.zeros(codes.max() + 2, dtype=units.dtype)
    some_unit[codes] = units
    return np.asarray((np.bincount(codes, units != some_unit[codes]) == 0)[codes])


def _same_partition(values: Array, codes: Array, column: Feature) -> bool:
    """Whether the values name the codes. A measurement of each group would differ by group too."""
    if not column.is_discrete:
        return False
    own = pd.factorize(values, use_na_sentinel=False)[0]
    return np.array_equal(own, pd.factorize(codes)[0])


def _tells_time(values: Array, time: Array, column: Feature) -> bool:
    if column.kind == "text":
        return _same_partition(values, time, column)
    order = np.argsort(time, kind="stable")
    steps, later = np.diff(values[order]), np.diff(time[order]) > 0
    # A date may be coarser than the declared time.
    rises = steps[later] >= 0 if column.kind == "date" else steps[later] > 0
    return bool(later.any() and rises.all() and not steps[~later].any())

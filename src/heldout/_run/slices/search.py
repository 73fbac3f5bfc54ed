"""The search for candidate rules. Nothing that it finds is evidence until it is confirmed.

A rule's gain is the part of the loss's variance that it explains, as in a regression tree, in units
of a squared z statistic. The best conditions on one column are each tried with a second column. The
best rule's rows are then set aside, and the search starts again on the others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from heldout._run.slices.columns import Column
from heldout._run.slices.loss import MIN_EXCESS
from heldout._run.slices.rules import Bound, Condition, Missing, OneOf, Range, Rule, selected
from heldout._util.types import Array

MAX_SLICES = 5
# A slice needs this many rows in each half. One with more than this share is the rule, not an
# exception to it.
MIN_SLICE_ROWS, MAX_SHARE = 10, 2 / 3
# More categories in one condition cannot be read at a glance.
_MAX_CATEGORIES = 4
# So many first conditions are tried with so many columns, which keeps the work linear in columns.
_BEAM, _MAX_SECOND_COLUMNS = 6, 100
# The first, coarse cut points. They are closer in the tails, where small slices tend to lie.
_TAIL = np.array([0.002, 0.005, 0.01, 0.025])
_QUANTILES = np.concatenate([_TAIL, np.linspace(0.05, 0.95, 19), 1 - _TAIL[::-1]])
# Chance alone gives the best rule about this gain. Testing it would cost the others power.
_MIN_GAIN = 10.0
# What a further cut point or category must add to the gain, as a number and as a proportion, and
# what a second column must add besides. Chance seldom gives as much.
_CHOICE_COST, _CHOICE_SHARE, _COLUMN_COST = 4.0, 0.04, 5.0
# A rounder cut point may lose this much of the gain, which the data can hardly tell apart.
_ROUNDING_COST, _ROUNDING_SHARE = 2.0, 0.03


class _Found(NamedTuple):
    """A condition, with the gain of the rule that it completes."""

    gain: float
    condition: Condition


@dataclass(frozen=True, eq=False)
class _Pool:
    """The search rows that no earlier rule has taken."""

    # Positions among the search rows, and among all the rows.
    places: Array
    rows: Array
    # For each of them: 1, its weight, and its weighted distance from the mean loss.
    terms: Array
    total: float
    mean: float
    variance: float
    signed: bool

    @classmethod
    def of(cls, places: Array, rows: Array, loss: Array, weight: Array, signed: bool) -> "_Pool":
        loss, weight = loss[places], weight[places]
        # Scaled to sum to the effective number of rows.
        weight = weight * (weight.sum() / (weight @ weight))
        mean = float(np.average(loss, weights=weight))
        variance = float(np.average((loss - mean) ** 2, weights=weight))
        terms = np.array([np.ones(len(loss)), weight, weight * (loss - mean)])
        return cls(places, rows[places], terms, float(weight.sum()), mean, variance, signed)

    def gain(self, sums: Array, *, whole_rule: bool = True) -> Array:
        """Of slices with these sums of `terms`. A first condition need not be a slice itself."""
        count, weight, excess = sums
        total = self.total
        allowed = (count >= MIN_SLICE_ROWS) & (count <= len(self.rows) - MIN_SLICE_ROWS)
        allowed &= (excess > 0) & (weight > 0) & (weight < total)
        weight = np.where(allowed, weight, total / 2)
        inside, outside = excess / weight, -excess / (total - weight)
        if whole_rule:
            scale = np.sqrt(self.variance) if self.signed else self.mean + outside
            allowed &= (weight <= MAX_SHARE * total) & (inside - outside >= MIN_EXCESS * scale)
        return np.where(allowed, excess * (inside - outside) / self.variance, 0)


def _net(gain: Array | float, choices: Array | int) -> Array:
    """A gain, less what its choices beyond the first must earn."""
    further = np.maximum(np.asarray(choices) - 1, 0)
    return np.asarray(gain / (1 + _CHOICE_SHARE * further) - _CHOICE_COST * further)


@cache
def _ranges(bins: int) -> tuple[Array, Array, Array]:
    """Every run of bins: its first, the one after its last, and how many cut points it needs."""
    start, stop = np.triu_indices(bins + 1, 1)
    return start, stop, (start > 0).astype(int) + (stop < bins)


class _Binned:
    """A column's search rows in bins. The last bin holds the missing values."""

    def __init__(self, column: Column, rows: Array) -> None:
        self.column, values = column, column.values[rows]
        missing = np.isnan(values)
        if column.kind == "category":
            self.count, codes = len(column.labels), values
        else:
            finite = np.sort(values[np.isfinite(values)])
            self.cuts = np.unique(finite)
            if len(self.cuts) > len(_QUANTILES):
                at = finite[(_QUANTILES * len(finite)).astype(int)]
                # A value that many rows share gets a bin of its own.
                before = finite[np.maximum(finite.searchsorted(at[1:][at[1:] == at[:-1]]) - 1, 0)]
                self.cuts = np.union1d(at, before)
            self.cuts = self.cuts[self.cuts < np.max(values[~missing], initial=-np.inf)]
            self.count, codes = len(self.cuts) + 1, self.cuts.searchsorted(values)
        self.codes = np.where(missing, self.count, codes).astype(np.min_scalar_type(self.count))

    def best(self, pool: _Pool, places: Array, terms: Array, *, whole_rule: bool = True) -> _Found:
        """The best condition among some rows of the pool."""
        codes = self.codes[places].astype(np.intp)
        sums = np.array([np.bincount(codes, term, self.count + 1) for term in terms])
        if categorical := self.column.kind == "category":
            # A category's mean is shrunk, so that one row does not put it first.
            merit = np.where(
                sums[0, :-1] > 0, sums[2, :-1] / (sums[1, :-1] + MIN_SLICE_ROWS), -np.inf
            )
            order = np.argsort(-merit, kind="stable")[:_MAX_CATEGORIES]
            options, choices = sums[:, order].cumsum(axis=1), np.arange(1, len(order) + 1)
        else:
            start, stop, choices = _ranges(self.count)
            below = sums.cumsum(axis=1) - sums
            options = below[:, stop] - below[:, start]
        gains = pool.gain(np.hstack([sums[:, -1:], options]), whole_rule=whole_rule)
        i = int(np.argmax(_net(gains, np.append(1, choices))))
        condition: Condition = Missing(self.column)
        if i and categorical:
            condition = OneOf(self.column, tuple(sorted(order[:i].tolist())))
        elif i:
            condition = self._range(start[i - 1], stop[i - 1])
        return _Found(float(gains[i]), condition)

    def _range(self, start: int, stop: int) -> Range:
        low = Bound(float(self.cuts[start - 1]), inclusive=False) if start else None
        high = Bound(float(self.cuts[stop - 1]), inclusive=True) if stop < self.count else None
        return Range(self.column, low, high)


def candidates(
    columns: Sequence[Column], rows: Array, loss: Array, weight: Array, *, signed: bool
) -> Iterator[Rule]:
    """The best rule, then the best on the rows that it leaves, and so on."""
    binned = {column: _Binned(column, rows) for column in columns}
    left = np.arange(len(rows))
    for _ in range(MAX_SLICES):
        if len(left) < 2 * MIN_SLICE_ROWS or not np.ptp(loss[left]):
            return
        pool = _Pool.of(left, rows, loss, weight, signed)
        if (rule := _best_rule(binned, pool)) is None:
            return
        if not (rule := _with_round_cuts(rule, pool)):
            return
        yield rule
        left = left[~selected(rule, pool.rows)]


def _merit(gain: float, rule: Rule) -> float:
    choices = sum(max(condition.choices, 1) for condition in rule)
    return float(_net(gain, choices)) - _COLUMN_COST * (len(rule) - 1)


def _best_rule(binned: dict[Column, _Binned], pool: _Pool) -> Rule | None:
    def completions(given: Rule, among: Sequence[_Binned]) -> list[tuple[float, Rule]]:
        inside = selected(given, pool.rows)
        places, terms = pool.places[inside], pool.terms[:, inside]
        taken = [condition.column for condition in given]
        found = (one.best(pool, places, terms) for one in among if one.column not in taken)
        rules = ((gain, (*given, condition)) for gain, condition in found)
        return [(_merit(gain, rule), rule) for gain, rule in rules]

    firsts = [one.best(pool, pool.places, pool.terms, whole_rule=False) for one in binned.values()]
    firsts.sort(key=lambda first: -_merit(first.gain, (first.condition,)))
    leading = [binned[first.condition.column] for first in firsts[:_MAX_SECOND_COLUMNS]]
    rules = completions((), leading)
    for gain, first in firsts[:_BEAM]:
        if gain and (pairs := completions((first,), leading)):
            pair = max(pairs, key=lambda found: found[0])
            # The first condition was chosen without the second, so it is chosen again.
            again = completions(pair[1][1:], [binned[first.column]])
            rules += [pair, *((merit, rule[::-1]) for merit, rule in again)]
    merit, rule = max(rules, key=lambda found: found[0])
    return rule if merit >= _MIN_GAIN else None


def _with_round_cuts(rule: Rule, pool: _Pool) -> Rule:
    conditions = list(rule)
    for i, condition in enumerate(rule):
        if isinstance(condition, Range):
            others = (*conditions[:i], *conditions[i + 1 :])
            if condition.low is not None:
                free = (*others, replace(condition, low=None))
                condition = replace(condition, low=_round_cut(free, pool, lower=True))
            if condition.high is not None:
                free = (*others, replace(condition, high=None))
                condition = replace(condition, high=_round_cut(free, pool, lower=False))
            conditions[i] = condition
    # A range that has lost both bounds may no longer leave out any row.
    return tuple(one for one in conditions if not one.selects(pool.rows).all())


def _round_cut(free: Rule, pool: _Pool, *, lower: bool) -> Bound | None:
    """The roundest bound on the last condition's column that is about as good as the best.

    None if it is about as good to have no bound.
    """
    column, inside = free[-1].column, selected(free, pool.rows)
    values = column.values[pool.rows[inside]]
    order = np.argsort(values, kind="stable")
    values = values[order]
    # The gain of a cut that has so many rows below it.
    below = np.pad(pool.terms[:, inside][:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    gains = pool.gain(below[:, -1:] - below if lower else below)
    distinct = np.unique(values)
    at_values = gains[values.searchsorted(distinct, "right")]
    best, unbounded = at_values.max(), gains[0 if lower else -1]
    enough = max(best * (1 - _ROUNDING_SHARE) - _ROUNDING_COST, best / 2)
    if unbounded >= enough:
        return None
    last_below = float(distinct[at_values.argmax()])
    for cuts in column.roundings(last_below):
        # A value that is on the cut itself falls below it, or else above it.
        stored = np.array(cuts).astype(values.dtype)
        found = gains[np.append(values.searchsorted(stored, "right"), values.searchsorted(stored))]
        if found.max() >= enough:
            falls_above, i = divmod(int(found.argmax()), len(cuts))
            return Bound(cuts[i], inclusive=bool(falls_above) == lower)
    return Bound(last_below, inclusive=not lower)

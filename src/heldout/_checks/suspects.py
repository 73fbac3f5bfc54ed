"""The columns that predict the target well on their own, and how each does it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from heldout._checks.clock import tells_time
from heldout._checks.columns import Column
from heldout._checks.profile import DataProfile
from heldout._checks.skill import (
    balanced_accuracy,
    class_hits,
    class_skill,
    correlation,
    number_skill,
    ranks,
    smoothness,
)
from heldout._util.types import Array

MAX_ROWS, ROWS_OF_RARE_CLASS, MIN_ROWS = 10_000, 100, 12
# Below this smoothness of the target along a column, the column is not worth measuring.
GLIMMER = 0.2
# Luck must be less likely than e to the minus this, after allowing for the number of columns.
LUCK = 9

# "derived": the column can be computed from the target, though not always the other way round.
Form = Literal["copy", "category", "missing", "measurement", "derived"]


@dataclass(frozen=True, eq=False)
class Suspect:
    column: Column
    form: Form
    skill: float
    rows: int
    # The one class, of several, that the column's being missing gives away.
    of_class: int | None = None
    balanced_accuracy: float | None = None
    # Of the rows that it assigns to a class, the smallest share that are of that class.
    precision: float = 1.0
    # Whether the skill is for the ranks of a numeric target, and not for its values.
    ranked: bool = True


def find_suspects(profile: DataProfile) -> list[Suspect]:
    """At most one for each column. A skill that luck could explain does not count."""
    rows, few_groups = _independent_rows(profile)
    truth = profile.rows.truth[rows]
    if len(rows) < MIN_ROWS or truth.min() == truth.max():
        return []
    judge = (_Numbers if profile.rows.classes is None else _Classes)(profile, truth)
    suspects = []
    for column in profile.columns:
        found = [s for s in judge.suspects(column, column.values[rows]) if math.isfinite(s.skill)]
        if any(column is entity.column for entity in profile.entities):
            # Each row without a group counts as one, so those rows weigh far too much.
            found = [s for s in found if s.form != "missing"]
        if few_groups:
            found = [s for s in found if not _names_groups(profile, s)]
        if found:
            # Of near equals the first is kept, whose form is the plainer.
            best = max(suspect.skill for suspect in found)
            plain = [s for s in found if s.skill >= best - (0.03 if s.form == "missing" else 0.005)]
            suspects.append(plain[0])
    return sorted(suspects, key=lambda suspect: -suspect.skill)


def _independent_rows(profile: DataProfile) -> tuple[Array, bool]:
    """Shuffled rows with no copies, and only one of each group if groups share their target.

    Also whether such groups are too few for that.
    """
    few_groups = False
    truth, labels = profile.rows.truth, profile.rows.classes is not None
    rows = profile.rng("leak").permutation(profile.copies.originals)
    if (units := profile.units) is not None:
        together = rows[np.argsort(units[rows], kind="stable")]
        firsts = np.sort(np.unique(units[rows], return_index=True)[1])
        if smoothness(truth[together], labels=labels) > 0.5:
            few_groups = len(firsts) < MIN_ROWS
            rows = rows if few_groups else rows[firsts]
    kept = np.arange(len(rows)) < MAX_ROWS
    if labels and len(rows) > MAX_ROWS:
        # The first rows of each class, for as long as it takes to see enough of it.
        reach = len(rows) * ROWS_OF_RARE_CLASS / np.bincount(truth[rows]).clip(1)
        kept |= np.arange(len(rows)) < reach[truth[rows]]
    return np.asarray(rows[kept]), few_groups


def _names_groups(profile: DataProfile, suspect: Suspect) -> bool:
    """Whether its skill may come from telling the groups apart. That of a copy does not."""
    if any(suspect.column is entity.column for entity in profile.entities):
        return suspect.form != "copy"
    if profile.rows.classes is None:
        return suspect.form != "measurement"
    return suspect.form in ("measurement", "category")


def _order(values: Array) -> Array:
    """A stable order. Without ties the default sort gives the same one, several times faster."""
    order = np.argsort(values)
    return order if (np.diff(values[order]) > 0).all() else np.argsort(values, kind="stable")


def _count_levels(values: Array) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def _is_memorable(column: Column, levels: int, rows: int, few: int) -> bool:
    return levels <= few or (column.is_code and rows >= 10 * levels)


class _Classes:
    def __init__(self, profile: DataProfile, truth: Array) -> None:
        assert profile.rows.classes is not None
        self._labels = profile.rows.classes.values
        self._truth, self._counts = truth, np.bincount(truth)
        self._classes = int(np.count_nonzero(self._counts))
        self._needed = LUCK + math.log(max(len(profile.columns), 1))
        self._in_time = profile.context.in_time
        self._orders = _log_orders(self._counts)

    def suspects(self, column: Column, values: Array) -> Iterator[Suspect]:
        missing, size = np.isnan(values), len(values)
        if 3 <= np.count_nonzero(missing) <= size - 3:
            yield from self._by_missing(column, missing)
        in_order = self._truth[_order(values)]
        if smoothness(in_order, labels=True) < GLIMMER:
            return
        levels, text = _count_levels(values), column.kind == "text"
        few = 2 * self._classes + 1
        right = class_hits(
            values,
            self._truth,
            ordered=not text and not (column.kind == "date" and self._in_time),
            memorable=_is_memorable(column, levels, size, few if not text else max(few, 20)),
        )
        skill = class_skill(right, self._truth)
        if skill * self._orders >= self._needed:
            form: Form = "category" if text or levels <= few else "measurement"
            copy = levels <= self._classes or (not text and self._centres_on_labels(values))
            accuracy, precision = balanced_accuracy(right, self._truth), self._precision(right)
            yield Suspect(column, "copy" if copy else form, skill, size, None, accuracy, precision)

    def _precision(self, right: Array) -> float:
        """Of two classes, a row that is not given its own gets the other. More are pooled."""
        if len(self._counts) != 2:
            return float(right.mean())
        hits = np.bincount(self._truth, right)
        return float(np.min(hits / (hits + (self._counts - hits)[::-1])))

    def _centres_on_labels(self, values: Array) -> bool:
        """Whether the classes' means are 0, 1, ... or their labels, as when noise is added."""
        seen = self._counts > 0
        means = np.bincount(self._truth, values) / self._counts
        errors = np.std(values - means[self._truth]) / np.sqrt(self._counts)
        order = np.argsort(means[seen])
        means, error_bound = means[seen][order], np.clip(4 * errors[seen][order], 0.02, 0.15)
        wanted = [np.arange(self._classes)]
        if self._labels.dtype.kind in "iuf":
            wanted.append(self._labels[: len(seen)][seen])
        return any((np.abs(means - labels) < error_bound).all() for labels in wanted)

    def _by_missing(self, column: Column, missing: Array) -> Iterator[Suspect]:
        """The one class, against all others, that having a value or lacking one marks best."""
        size, counts = len(missing), self._counts
        inside = np.bincount(self._truth[missing], minlength=len(counts))
        skills = np.nan_to_num(inside / counts - (missing.sum() - inside) / (size - counts))
        best = int(np.argmax(np.abs(skills)))
        skill = abs(float(skills[best]))
        marked = missing if skills[best] > 0 else ~missing
        precision = float(np.mean(self._truth[marked] == best))
        orders = _log_orders(np.array([counts[best], size - counts[best]]))
        several = self._classes > 2
        if precision >= (0.7 if several else 0.25) and skill * orders >= self._needed:
            of_class = best if several else None
            yield Suspect(column, "missing", skill, size, of_class, (1 + skill) / 2, precision)


def _log_orders(counts: Array) -> float:
    """The log of the number of ways to deal these classes to the rows."""
    return math.lgamma(counts.sum() + 1) - sum(math.lgamma(count + 1) for count in counts.tolist())


class _Numbers:
    def __init__(self, profile: DataProfile, truth: Array) -> None:
        self._truth, self._ranks = truth / np.abs(truth).max(), ranks(truth)
        self._by_truth = np.argsort(truth, kind="stable")
        self._needed = LUCK + math.log(max(len(profile.columns), 1))
        self._identifiers = profile.identifiers

    def suspects(self, column: Column, values: Array) -> Iterator[Suspect]:
        size, missing = len(values), np.isnan(values)
        if missing.any() and (skill := self._follows(missing.astype(np.intp))) >= 0.8:
            yield Suspect(column, "missing", skill, size)
        order = _order(values)
        if column.kind == "date" or column in self._identifiers or tells_time(column):
            # A target that wanders with time follows these closely, and that is no leak.
            # A file that was sorted by the target before it was numbered is one.
            counts = column.kind == "number" and column in self._identifiers
            if counts and (skill := correlation(ranks(values), self._ranks) ** 2) > 0.9999:
                yield Suspect(column, "derived", skill, size)
            return
        glimmers = smoothness(self._ranks[order], labels=False) >= GLIMMER
        forward = list(self._as_predictor(column, values)) if glimmers else []
        yield from forward
        if column.kind == "text":
            skill = self._follows(np.nan_to_num(values + 1).astype(np.intp))
        else:
            rank = np.empty(size)
            rank[order] = np.searchsorted(values[order], values[order])
            skill = smoothness(rank[self._by_truth], labels=False)
        # A square or a band of the target predicts it only in part, but is fixed by it.
        if skill >= 0.96 and size >= 50 and all(s.skill < skill - 0.03 for s in forward):
            yield Suspect(column, "derived", skill, size)

    def _follows(self, codes: Array) -> float:
        """How nearly some labels are bands of the target. Each band may begin once for free."""
        sizes = np.bincount(codes)
        sizes = sizes[sizes > 0]
        if len(sizes) < 2 or len(codes) - sizes.max() < 15 or len(codes) < 10 * len(sizes):
            return 0.0
        changes = np.count_nonzero(np.diff(codes[self._by_truth])) - (len(sizes) - 1)
        return float(1 - changes / (len(codes) - sizes @ sizes / len(codes)))

    def _as_predictor(self, column: Column, values: Array) -> Iterator[Suspect]:
        size, text = len(values), column.kind == "text"
        memorable = _is_memorable(column, _count_levels(values), size, 20)
        skill = number_skill(values, self._ranks, ordered=not text, memorable=memorable)
        present, ranked = ~np.isnan(values), True
        if not text and skill > 0.5 and present.mean() > 0.8:
            # Noise of one size blurs the ranks of a skewed target, but not its straight line.
            # The ranks must agree in part, since one outlier can make a straight line too.
            pairs = ((values, self._truth), (ranks(values), self._ranks))
            line, of_ranks = (correlation(x[present], y[present]) ** 2 for x, y in pairs)
            skill, ranked = max(skill, line, of_ranks), line < max(skill, of_ranks)
        if skill >= 1 or -(size - 3) / 2 * math.log1p(-skill) >= self._needed:
            yield Suspect(column, "category" if text else "measurement", skill, size, ranked=ranked)

"""The columns that predict the target well on their own, and how each does it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from heldout._checks.evidence.association import (
    autocorrelation,
    balanced_accuracy,
    classification_score,
    correct_predictions,
    correlation,
    ranks,
    regression_score,
)
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.evidence.time_column import is_time_column
from heldout._util.types import Array

MAX_ROWS, ROWS_OF_RARE_CLASS, MIN_ROWS = 10_000, 100, 12
# Below this smoothness of the target along a column, the column is not worth measuring.
GLIMMER = 0.2
# Luck must be less likely than e to the minus this, after allowing for the number of columns.
LUCK = 9

# "derived": the column can be computed from the target, though not always the other way round.
Form = Literal["copy", "category", "missing", "measurement", "derived"]


@dataclass(frozen=True, eq=False)
class Predictor:
    column: Feature
    form: Form
    score: float
    rows: int
    # The one class, of several, that the column's being missing gives away.
    of_class: int | None = None
    balanced_accuracy: float | None = None
    # Of the rows that it assigns to a class, the smallest share that are of that class.
    precision: float = 1.0
    # Whether the skill is for the ranks of a numeric target, and not for its values.
    ranked: bool = True


def find_predictors(profile: DataProfile) -> list[Predictor]:
    """At most one for each column. A skill that luck could explain does not count."""
    rows, few_groups = _independent_rows(profile)
    truth = profile.rows.truth[rows]
    if len(rows) < MIN_ROWS or truth.min() == truth.max():
        return []
    scorer = (_RegressionScorer if profile.rows.classes is None else _ClassificationScorer)(
        profile, truth
    )
    predictors = []
    for column in profile.columns:
        found = [
            s for s in scorer.predictors(column, column.values[rows]) if math.isfinite(s.score)
        ]
        if any(column is entity.column for entity in profile.group_columns):
            # Each row without a group counts as one, so those rows weigh far too much.
            found = [s for s in found if s.form != "missing"]
        if few_groups:
            found = [s for s in found if not _names_groups(profile, s)]
        if found:
            # Of near equals the first is kept, whose form is the plainer.
            best = max(predictor.score for predictor in found)
            plain = [s for s in found if s.score >= best - (0.03 if s.form == "missing" else 0.005)]
            predictors.append(plain[0])
    return sorted(predictors, key=lambda predictor: -predictor.score)


def _independent_rows(profile: DataProfile) -> tuple[Array, bool]:
    """Shuffled rows with no copies, and only one of each group if groups share their target.

    Also whether such groups are too few for that.
    """
    few_groups = False
    truth, categorical = profile.rows.truth, profile.rows.classes is not None
    rows = profile.rng("leak").permutation(profile.duplicates.originals)
    if (group_codes := profile.group_codes) is not None:
        together = rows[np.argsort(group_codes[rows], kind="stable")]
        firsts = np.sort(np.unique(group_codes[rows], return_index=True)[1])
        if autocorrelation(truth[together], categorical=categorical) > 0.5:
            few_groups = len(firsts) < MIN_ROWS
            rows = rows if few_groups else rows[firsts]
    kept = np.arange(len(rows)) < MAX_ROWS
    if categorical and len(rows) > MAX_ROWS:
        # The first rows of each class, for as long as it takes to see enough of it.
        reach = len(rows) * ROWS_OF_RARE_CLASS / np.bincount(truth[rows]).clip(1)
        kept |= np.arange(len(rows)) < reach[truth[rows]]
    return np.asarray(rows[kept]), few_groups


def _names_groups(profile: DataProfile, predictor: Predictor) -> bool:
    """Whether its skill may come from telling the groups apart. That of a copy does not."""
    if any(predictor.column is entity.column for entity in profile.group_columns):
        return predictor.form != "copy"
    if profile.rows.classes is None:
        return predictor.form != "measurement"
    return predictor.form in ("measurement", "category")


def _order(values: Array) -> Array:
    """A stable order. Without ties the default sort gives the same one, several times faster."""
    order = np.argsort(values)
    return order if (np.diff(values[order]) > 0).all() else np.argsort(values, kind="stable")


def _count_levels(values: Array) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def _predicts_by_value(column: Feature, levels: int, rows: int, few: int) -> bool:
    return levels <= few or (column.is_discrete and rows >= 10 * levels)


class _ClassificationScorer:
    def __init__(self, profile: DataProfile, truth: Array) -> None:
        assert profile.rows.classes is not None
        self._labels = profile.rows.classes.values
        self._truth, self._counts = truth, np.bincount(truth)
        self._classes = int(np.count_nonzero(self._counts))
        self._needed = LUCK + math.log(max(len(profile.columns), 1))
        self._in_time = profile.context.in_time
        self._orders = _log_permutations(self._counts)

    def predictors(self, column: Feature, values: Array) -> Iterator[Predictor]:
        missing, size = np.isnan(values), len(values)
        if 3 <= np.count_nonzero(missing) <= size - 3:
            yield from self._by_missing(column, missing)
        in_order = self._truth[_order(values)]
        if autocorrelation(in_order, categorical=True) < GLIMMER:
            return
        levels, text = _count_levels(values), column.kind == "text"
        few = 2 * self._classes + 1
        right = correct_predictions(
            values,
            self._truth,
            ordered=not text and not (column.kind == "date" and self._in_time),
            by_value=_predicts_by_value(column, levels, size, few if not text else max(few, 20)),
        )
        score = classification_score(right, self._truth)
        if score * self._orders >= self._needed:
            form: Form = "category" if text or levels <= few else "measurement"
            copy = levels <= self._classes or (not text and self._centres_on_labels(values))
            accuracy, precision = balanced_accuracy(right, self._truth), self._precision(right)
            yield Predictor(
                column, "copy" if copy else form, score, size, None, accuracy, precision
            )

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

    def _by_missing(self, column: Feature, missing: Array) -> Iterator[Predictor]:
        """The one class, against all others, that having a value or lacking one marks best."""
        size, counts = len(missing), self._counts
        inside = np.bincount(self._truth[missing], minlength=len(counts))
        scores = np.nan_to_num(inside / counts - (missing.sum() - inside) / (size - counts))
        best = int(np.argmax(np.abs(scores)))
        score = abs(float(scores[best]))
        marked = missing if scores[best] > 0 else ~missing
        precision = float(np.mean(self._truth[marked] == best))
        orders = _log_permutations(np.array([counts[best], size - counts[best]]))
        several = self._classes > 2
        if precision >= (0.7 if several else 0.25) and score * orders >= self._needed:
            of_class = best if several else None
            yield Predictor(column, "missing", score, size, of_class, (1 + score) / 2, precision)


def _log_permutations(counts: Array) -> float:
    """The log of the number of ways to deal these classes to the rows."""
    return math.lgamma(counts.sum() + 1) - sum(math.lgamma(count + 1) for count in counts.tolist())


class _RegressionScorer:
    def __init__(self, profile: DataProfile, truth: Array) -> None:
        self._truth, self._ranks = truth / np.abs(truth).max(), ranks(truth)
        self._by_truth = np.argsort(truth, kind="stable")
        self._needed = LUCK + math.log(max(len(profile.columns), 1))
        self._identifiers = profile.identifiers

    def predictors(self, column: Feature, values: Array) -> Iterator[Predictor]:
        size, missing = len(values), np.isnan(values)
        if missing.any() and (score := self._follows(missing.astype(np.intp))) >= 0.8:
            yield Predictor(column, "missing", score, size)
        order = _order(values)
        if column.kind == "date" or column in self._identifiers or is_time_column(column):
            # A target that wanders with time follows these closely, and that is no leak.
            # A file that was sorted by the target before it was numbered is one.
            counts = column.kind == "number" and column in self._identifiers
            if counts and (score := correlation(ranks(values), self._ranks) ** 2) > 0.9999:
                yield Predictor(column, "derived", score, size)
            return
        correlated = autocorrelation(self._ranks[order], categorical=False) >= GLIMMER
        forward = list(self._as_predictor(column, values)) if correlated else []
        yield from forward
        if column.kind == "text":
            score = self._follows(np.nan_to_num(values + 1).astype(np.intp))
        else:
            rank = np.empty(size)
            rank[order] = np.searchsorted(values[order], values[order])
            score = autocorrelation(rank[self._by_truth], categorical=False)
        # A square or a band of the target predicts it only in part, but is fixed by it.
        if score >= 0.96 and size >= 50 and all(s.score < score - 0.03 for s in forward):
            yield Predictor(column, "derived", score, size)

    def _follows(self, codes: Array) -> float:
        """How nearly some labels are bands of the target. Each band may begin once for free."""
        sizes = np.bincount(codes)
        sizes = sizes[sizes > 0]
        if len(sizes) < 2 or len(codes) - sizes.max() < 15 or len(codes) < 10 * len(sizes):
            return 0.0
        changes = np.count_nonzero(np.diff(codes[self._by_truth])) - (len(sizes) - 1)
        return float(1 - changes / (len(codes) - sizes @ sizes / len(codes)))

    def _as_predictor(self, column: Feature, values: Array) -> Iterator[Predictor]:
        size, text = len(values), column.kind == "text"
        by_value = _predicts_by_value(column, _count_levels(values), size, 20)
        score = regression_score(values, self._ranks, ordered=not text, by_value=by_value)
        present, ranked = ~np.isnan(values), True
        if not text and score > 0.5 and present.mean() > 0.8:
            # Noise of one size blurs the ranks of a skewed target, but not its straight line.
            # The ranks must agree in part, since one outlier can make a straight line too.
            pairs = ((values, self._truth), (ranks(values), self._ranks))
            line, of_ranks = (correlation(x[present], y[present]) ** 2 for x, y in pairs)
            score, ranked = max(score, line, of_ranks), line < max(score, of_ranks)
        if score >= 1 or -(size - 3) / 2 * math.log1p(-score) >= self._needed:
            yield Predictor(
                column, "category" if text else "measurement", score, size, ranked=ranked
            )

"""The columns that predict the target well on their own, and how each does it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from heldout._checks.evidence import measures
from heldout._checks.evidence.columns import Feature, likely_predictors
from heldout._checks.evidence.measures import WEAK_CORRELATION, autocorrelation, correlation, ranks
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.evidence.time_column import is_time_column
from heldout._util.types import Array

# Grades of score. The higher a column's grade, the less other evidence it takes to report it.
GOOD, HIGH, VERY_HIGH, NEARLY_EXACT, EXACT = 0.85, 0.9, 0.95, 0.98, 0.9999
MAX_ROWS, ROWS_OF_RARE_CLASS = 10_000, 100  # Sampled for speed, without losing a rare class.
MIN_ROWS, MIN_MISSING = 12, 3  # Fewer rows, or missing values, match a target by chance.
MIN_SURPRISAL = 9  # The score's chance must be under e to the minus this, over all the columns.
MAX_LEVELS, MIN_ROWS_PER_LEVEL = 20, 10  # So few values, or values so common, are categories.
TIE, CLEAR_LEAD = 0.005, 0.03  # The lead needed over a plainer form, and over the form "missing".
LABEL_TOLERANCE = 0.02, 0.15  # Bounds on how far a class's mean may lie from its label.
# Being missing must mark a class this precisely: less so of two classes, where one may be rare.
MIN_BINARY_PRECISION, MIN_MULTICLASS_PRECISION = 0.25, 0.7
# Following the target is weaker evidence than predicting it, so it takes high scores and many rows.
MIN_MISSING_SCORE, MIN_DERIVED_SCORE, MIN_DERIVED_ROWS, MIN_OUTSIDE_BAND = 0.8, 0.96, 50, 15
MIN_RANK_SCORE, MIN_PRESENT = 0.5, 0.8  # Otherwise a few outliers could make a straight line.

# "derived": the column can be computed from the target, though not always the other way round.
Form = Literal["copy", "category", "missing", "measurement", "derived"]


@dataclass(frozen=True, eq=False)
class Predictor:
    """A column, and how well it predicts the target alone: 0 is guessing, 1 is always right."""

    column: Feature
    form: Form
    score: float
    rows: int
    # The one class, of several, that the column's being missing gives away.
    of_class: int | None = None
    balanced_accuracy: float | None = None
    # Of the rows that it assigns to a class, the smallest proportion that are of that class.
    precision: float = 1.0
    # Whether the score is for the ranks of a numeric target, and not for its values.
    ranked: bool = True


def find_predictors(profile: DataProfile) -> list[Predictor]:
    """At most one for each column. A score that chance could explain does not count."""
    rows, few_groups = _independent_rows(profile)
    truth = profile.rows.truth[rows]
    if len(rows) < MIN_ROWS or truth.min() == truth.max():
        return []
    scorer = (_ClassificationScorer if profile.has_classes else _RegressionScorer)(profile, truth)
    predictors = []
    for column in likely_predictors(profile.columns, profile.rows):
        found = [p for p in scorer.score(column, column.values[rows]) if math.isfinite(p.score)]
        if column in profile.group_columns or profile.describes_series(column):
            # Each row without a group counts as one, so those rows weigh far too much.
            found = [p for p in found if p.form != "missing"]
        if few_groups:
            found = [p for p in found if not _identifies_groups(profile, p)]
        best = max((p.score for p in found), default=0)
        # Of near equals the first is kept, whose form is the plainer.
        tied = [p for p in found if p.score >= best - (CLEAR_LEAD if p.form == "missing" else TIE)]
        predictors += tied[:1]
    return sorted(predictors, key=lambda predictor: -predictor.score)


def _independent_rows(profile: DataProfile) -> tuple[Array, bool]:
    """Shuffled rows with no copies, and only one of each group if groups share their target.

    Also whether such groups are too few for that.
    """
    few_groups, truth = False, profile.rows.truth
    rows = profile.rng("leak").permutation(profile.originals)
    if (groups := profile.groups) is not None:
        together = rows[np.argsort(groups[rows], kind="stable")]
        firsts = np.sort(np.unique(groups[rows], return_index=True)[1])
        if autocorrelation(truth[together], categorical=profile.has_classes) > measures.SMOOTH:
            few_groups = len(firsts) < MIN_ROWS
            rows = rows if few_groups else rows[firsts]
    kept = np.arange(len(rows)) < MAX_ROWS
    if profile.has_classes and len(rows) > MAX_ROWS:
        # The first rows of each class, for as long as it takes to see enough of it.
        reach = len(rows) * ROWS_OF_RARE_CLASS / np.bincount(truth[rows]).clip(1)
        kept |= np.arange(len(rows)) < reach[truth[rows]]
    return np.asarray(rows[kept]), few_groups


def _identifies_groups(profile: DataProfile, predictor: Predictor) -> bool:
    """Whether its score may come from telling the groups apart. That of a copy does not."""
    if predictor.column in profile.group_columns or profile.describes_series(predictor.column):
        return predictor.form != "copy"
    if not profile.has_classes:
        return predictor.form != "measurement"
    return predictor.form in ("measurement", "category")


def _order(values: Array) -> Array:
    """A stable order. Without ties the default sort gives the same one, several times faster."""
    order = np.argsort(values)
    return order if (np.diff(values[order]) > 0).all() else np.argsort(values, kind="stable")


def _first_positions(ordered: Array) -> Array:
    """Where each of some sorted values first occurs."""
    distinct = (ordered[1:] > ordered[:-1]).all()
    return np.arange(len(ordered)) if distinct else np.searchsorted(ordered, ordered)


def _count_levels(values: Array) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def _predicts_by_value(column: Feature, levels: int, rows: int, few: int) -> bool:
    return levels <= few or (column.is_discrete and rows >= MIN_ROWS_PER_LEVEL * levels)


class _ClassificationScorer:
    """Scores single columns against classes."""

    def __init__(self, profile: DataProfile, truth: Array) -> None:
        assert profile.rows.classes is not None
        self._labels = profile.rows.classes.values
        self._truth, self._counts = truth, np.bincount(truth)
        self._classes = int(np.count_nonzero(self._counts))
        self._needed = MIN_SURPRISAL + math.log(max(len(profile.columns), 1))
        self._in_time = profile.in_time
        self._permutations = _log_permutations(self._counts)

    def score(self, column: Feature, values: Array) -> Iterator[Predictor]:
        missing, size = np.isnan(values), len(values)
        if MIN_MISSING <= np.count_nonzero(missing) <= size - MIN_MISSING:
            yield from self._by_missing(column, missing)
        if autocorrelation(self._truth[_order(values)], categorical=True) < WEAK_CORRELATION:
            return
        levels, text = _count_levels(values), column.kind == "text"
        few = 2 * self._classes + 1
        ordered = not text and not (column.kind == "date" and self._in_time)
        by_value = _predicts_by_value(column, levels, size, max(few, MAX_LEVELS) if text else few)
        right = measures.correct_predictions(values, self._truth, ordered, by_value)
        score = measures.classification_score(right, self._truth)
        if score * self._permutations >= self._needed:
            form: Form = "category" if text or levels <= few else "measurement"
            if levels <= self._classes or (not text and self._centres_on_labels(values)):
                form = "copy"
            hits, precision = np.bincount(self._truth, right), right.mean()
            if len(self._counts) == 2:
                # Of two classes, a row that is not given its own gets the other. More are pooled.
                precision = np.min(hits / (hits + (self._counts - hits)[::-1]))
            accuracy = float(np.nanmean(hits / self._counts))
            yield Predictor(column, form, score, size, None, accuracy, precision)

    def _centres_on_labels(self, values: Array) -> bool:
        """Whether the classes' means are 0, 1, ... or their labels, as when noise is added."""
        seen = self._counts > 0
        means = np.bincount(self._truth, values) / self._counts
        errors = np.std(values - means[self._truth]) / np.sqrt(self._counts)
        order = np.argsort(means[seen])
        means, error_bound = means[seen][order], np.clip(4 * errors[seen][order], *LABEL_TOLERANCE)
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
        permutations = _log_permutations(np.array([counts[best], size - counts[best]]))
        of_class = best if self._classes > 2 else None
        needed = MIN_BINARY_PRECISION if of_class is None else MIN_MULTICLASS_PRECISION
        if precision >= needed and score * permutations >= self._needed:
            yield Predictor(column, "missing", score, size, of_class, (1 + score) / 2, precision)


def _log_permutations(counts: Array) -> float:
    """The log of the number of ways to assign these classes to the rows."""
    return math.lgamma(counts.sum() + 1) - sum(math.lgamma(count + 1) for count in counts.tolist())


class _RegressionScorer:
    """Scores single columns against a numeric target."""

    def __init__(self, profile: DataProfile, truth: Array) -> None:
        self._truth, self._ranks = truth / np.abs(truth).max(), ranks(truth)
        self._by_truth = np.argsort(truth, kind="stable")
        self._needed = MIN_SURPRISAL + math.log(max(len(profile.columns), 1))
        self._identifiers = profile.identifiers

    def score(self, column: Feature, values: Array) -> Iterator[Predictor]:
        size, missing = len(values), np.isnan(values)
        if missing.any() and (score := self._follows(missing.astype(np.intp))) >= MIN_MISSING_SCORE:
            yield Predictor(column, "missing", score, size)
        order = _order(values)
        if column.kind == "date" or column in self._identifiers or is_time_column(column):
            # A target that wanders with time follows these closely, and that is no leak.
            # A file that was sorted by the target before it was numbered is one.
            counts = column.kind == "number" and column in self._identifiers
            if counts and (score := correlation(ranks(values), self._ranks) ** 2) > EXACT:
                yield Predictor(column, "derived", score, size)
            return
        correlated = autocorrelation(self._ranks[order], categorical=False) >= WEAK_CORRELATION
        forward = list(self._as_predictor(column, values)) if correlated else []
        yield from forward
        if column.kind == "text":
            score = self._follows(np.nan_to_num(values + 1).astype(np.intp))
        else:
            rank = np.empty(size)
            rank[order] = _first_positions(values[order])
            score = autocorrelation(rank[self._by_truth], categorical=False)
        # A square or a band of the target predicts it only in part, but is fixed by it.
        leads = all(predictor.score < score - CLEAR_LEAD for predictor in forward)
        if score >= MIN_DERIVED_SCORE and size >= MIN_DERIVED_ROWS and leads:
            yield Predictor(column, "derived", score, size)

    def _follows(self, codes: Array) -> float:
        """How nearly some labels are bands of the target. Each band may begin once for free."""
        sizes = np.bincount(codes)
        sizes = sizes[sizes > 0]
        outside = len(codes) - sizes.max()
        if outside < MIN_OUTSIDE_BAND or len(codes) < MIN_ROWS_PER_LEVEL * len(sizes):
            return 0.0
        changes = np.count_nonzero(np.diff(codes[self._by_truth])) - (len(sizes) - 1)
        return float(1 - changes / (len(codes) - sizes @ sizes / len(codes)))

    def _as_predictor(self, column: Feature, values: Array) -> Iterator[Predictor]:
        size, text = len(values), column.kind == "text"
        by_value = _predicts_by_value(column, _count_levels(values), size, MAX_LEVELS)
        score = measures.regression_score(values, self._ranks, not text, by_value)
        present, ranked = ~np.isnan(values), True
        if not text and score > MIN_RANK_SCORE and present.mean() > MIN_PRESENT:
            # Noise of one size blurs the ranks of a skewed target, but not its straight line.
            pairs = ((values, self._truth), (ranks(values), self._ranks))
            line, of_ranks = (correlation(x[present], y[present]) ** 2 for x, y in pairs)
            score, ranked = max(score, line, of_ranks), line < max(score, of_ranks)
        if score >= 1 or -(size - 3) / 2 * math.log1p(-score) >= self._needed:
            form: Form = "category" if text else "measurement"
            yield Predictor(column, form, score, size, ranked=ranked)

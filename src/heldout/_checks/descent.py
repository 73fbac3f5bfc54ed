"""Whether a measurement that predicts the target well was made from it.

In y = 3x + noise, x predicts y as well as a noisy copy of y would. Skill cannot tell the two apart,
so a measurement is an error only with a further sign.
"""

import numpy as np
from scipy import special

from heldout._checks.columns import Column
from heldout._checks.skill import ranks
from heldout._checks.survey import Survey
from heldout._checks.suspects import Suspect
from heldout._core.types import Array

_MOST_ROWS, _MOST_COLUMNS, _MOST_LEVELS = 5_000, 200, 50
_LUCK = 0.001
# Class means this many SDs apart are two values with jitter, not two populations.
_JITTER = 30
# An honest shift from a baseline of 0 is seldom so many SDs.
_STEP_FROM_ZERO = 7


class Descent:
    def __init__(self, survey: Survey, suspects: list[Suspect]) -> None:
        self._survey = survey
        self._rows = survey.rng("descent").permutation(survey.copies.originals)[:_MOST_ROWS]
        self._truth = survey.rows.truth[self._rows]
        # Columns that are about as good as a leak say nothing of the rest of the table.
        strong = {suspect.column for suspect in suspects if suspect.skill >= 0.85}
        self._others = [c for c in survey.columns if c not in strong][:_MOST_COLUMNS]

    def seems_made_from_target(self, suspect: Suspect) -> bool:
        """It has the target's name or form, or it supplants columns that do predict the target."""
        if self._is_named_after_target(suspect.column) or self.has_targets_form(suspect):
            return True
        return self._others_predict() and not self._shares_the_work(suspect.column)

    def has_targets_form(self, suspect: Suspect) -> bool:
        values = suspect.column.values[self._rows]
        present = ~np.isnan(values)
        values, truth = values[present], self._truth[present]
        if self._survey.rows.classes is not None:
            return _is_scaled_class(values, truth)
        return bool(suspect.skill > 1 - 1e-7 or np.mean((values - truth) ** 2) < 0.1 * truth.var())

    def _is_named_after_target(self, column: Column) -> bool:
        name = self._survey.origin.columns.get("y", "")
        words = set(Column(name, "number", np.empty(0)).words)
        return bool(words) and words <= set(column.words)

    def _others_predict(self) -> bool:
        """By the best column, or by all of them together."""
        tests = np.array([self._association(column) for column in self._others]).reshape(-1, 2)
        tests = tests[np.isfinite(tests[:, 0]) & (tests[:, 1] > 0)]
        if not len(tests):
            return False
        statistic, freedom = tests.T
        best = special.chdtrc(freedom, statistic).min() * len(tests)
        return bool(min(best, special.chdtrc(freedom.sum(), statistic.sum())) < _LUCK)

    def _association(self, column: Column) -> tuple[float, int]:
        """A chi-squared statistic of a column against the target, and its degrees of freedom."""
        values, classes = column.values[self._rows], self._survey.rows.classes is not None
        values, truth = values[~np.isnan(values)], self._truth[~np.isnan(values)]
        if len(values) < 3:
            return 0.0, 0
        if column.kind == "text":
            target = truth == np.bincount(truth).argmax() if classes else ranks(truth)
            few = len(column.sizes) <= _MOST_LEVELS
            return _between(values, target.astype(float)) if few else (0.0, 0)
        if classes:
            return _between(truth, ranks(values))
        return len(values) * _correlation(ranks(values), ranks(truth)) ** 2, 1

    def _shares_the_work(self, column: Column) -> bool:
        """Among rows of nearly one target, a cause offsets other causes. A copy's noise cannot."""
        if self._survey.rows.classes is not None:
            return False
        pairs = self._rows[np.argsort(self._truth)][: len(self._rows) // 2 * 2].reshape(-1, 2)
        own = np.diff(column.values[pairs]).ravel()
        for other in (other for other in self._others if other.kind == "number"):
            steps = np.diff(other.values[pairs]).ravel()
            known = ~np.isnan(own + steps)
            if (count := int(known.sum())) >= 10:
                link = _correlation(ranks(own[known]), ranks(steps[known]))
                if abs(link) > max(0.4, 4 / count**0.5):
                    return True
        return False


def _is_scaled_class(values: Array, truth: Array) -> bool:
    """Whether the classes sit on points or on equal steps, or one class has just one value."""
    _, level, sizes = np.unique(truth, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return False
    means = np.bincount(level, values) / sizes
    spreads = np.sqrt(np.bincount(level, (values - means[level]) ** 2) / sizes)
    steps, spread = np.diff(np.sort(means)), float(np.sqrt(spreads**2 @ sizes / len(values)))
    if steps.min() > _JITTER * spread or ((spreads == 0) & (sizes >= 5)).any():
        return True
    slack = 3 * spread / sizes.min() ** 0.5
    if len(sizes) == 2:
        return bool(np.abs(means).min() < slack and steps[0] > _STEP_FROM_ZERO * spread)
    return bool(np.abs(steps - steps.mean()).max() < slack)


def _between(groups: Array, values: Array) -> tuple[float, int]:
    _, level, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.bincount(level, values - values.mean())
    return float(np.sum(sums**2 / sizes) / values.var()), len(sizes) - 1


def _correlation(first: Array, second: Array) -> float:
    return float(np.corrcoef(first, second)[0, 1])

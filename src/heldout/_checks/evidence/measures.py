"""Measures of association that several checks use, and the conventions that they share."""

import numpy as np

from heldout._checks.evidence.columns import is_sorted
from heldout._util.types import Array

ALPHA = 0.001  # A strict significance level, since every table gets many tests.
SIGMAS = 3  # A difference of fewer standard errors may be chance.
MIN_SAMPLE = 10  # Fewer rows or values than this show no pattern reliably.
MOST, NEARLY_ALL = 0.9, 0.99  # Proportions that leave room for the slips in real tables.
SMOOTH = 0.5  # Above this autocorrelation, a row's neighbour explains more than it leaves.
WEAK_CORRELATION = 0.2  # Weaker ones are ignored, however significant.
COMMON_VALUE = 20  # A value in one row of this many is a category, and no one's label.
MIN_CLASS_WEIGHT = 5  # A class of fewer rows cannot carry a class's whole weight.


def ranks(values: Array) -> Array:
    """Equal values share their mean rank."""
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - sizes / 2)[level])


def autocorrelation(sequence: Array, *, categorical: bool) -> float:
    """How alike successive values are: 0 as in a shuffle, and 1 when they hardly ever change."""
    if len(sequence) < 3:
        return 0.0
    if categorical:
        steps = float(np.count_nonzero(sequence[1:] != sequence[:-1]))
        chance = 1 - float(np.sum((np.bincount(sequence) / len(sequence)) ** 2))
    else:
        moves, centred = sequence[1:] - sequence[:-1], sequence - sequence.sum() / len(sequence)
        steps, chance = float(moves @ moves), 2 * float(centred @ centred) / len(sequence)
    return 1 - steps / (len(sequence) - 1) / chance if chance > 0 else 0.0


def is_sorted_by_target(truth: Array, *, categorical: bool) -> bool:
    if categorical:
        return bool(np.count_nonzero(np.diff(truth)) < 2 * np.count_nonzero(np.bincount(truth)))
    return is_sorted(truth)


def correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(np.clip(first @ second / np.sqrt(first @ first) / np.sqrt(second @ second), -1, 1))


def chance_level(size: int) -> float:
    """The largest correlation of this many pairs that is weak, or within four standard errors."""
    return float(max(WEAK_CORRELATION, 4 / size**0.5))


def between_groups(groups: Array, values: Array) -> tuple[float, int]:
    """The chi-squared statistic of the groups' means, and its degrees of freedom."""
    _, level, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.bincount(level, values - values.mean())
    return float(np.sum(sums**2 / sizes) / values.var()), len(sizes) - 1


def classification_score(right: Array, truth: Array) -> float:
    """Balanced accuracy, rescaled so that guessing scores 0 and always being right scores 1."""
    counts = np.bincount(truth)
    weights = _class_weights(counts)
    total = counts @ weights
    chance = (counts * weights).max() / total
    return float((weights[truth] @ right / total - chance) / (1 - chance)) if chance < 1 else 0.0


def _class_weights(counts: Array) -> Array:
    return np.asarray(1 / np.maximum(counts, MIN_CLASS_WEIGHT))


def majority_class(values: Array, truth: Array) -> Array:
    """For each row, the class that its value mostly goes with."""
    level = np.unique(values, return_inverse=True)[1]
    return np.asarray(_votes(level, truth, _class_weights(np.bincount(truth)))[1][level])


def correct_predictions(values: Array, truth: Array, ordered: bool, by_value: bool) -> Array:
    """Whether the other rows of its value, or those of the nearest values, predict each row.

    Unless `by_value`, only a very common value is predicted from its own rows. Otherwise
    anything that is constant within a patient would pass for the answer.
    """
    distinct, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    counts = np.bincount(truth)
    right, votes = _votes(level, truth, _class_weights(counts))
    trusted = (sizes > 1) & (by_value | (sizes >= len(values) / COMMON_VALUE) | np.isnan(distinct))
    guess = _neighbour_votes(distinct, votes) if ordered else np.full(len(sizes), counts.argmax())
    return np.where(trusted[level], right, guess[level] == truth)


def _votes(level: Array, truth: Array, weights: Array) -> tuple[Array, Array]:
    """Whether the other rows of its level vote for a row's class, and each level's winner."""
    cells, cell, sizes = np.unique(
        level * len(weights) + truth, return_inverse=True, return_counts=True
    )
    levels, classes = np.divmod(cells, len(weights))
    votes = sizes * weights[classes]
    order = np.lexsort((votes, levels))
    last = np.flatnonzero(np.diff(levels[order], append=-1))
    best, second = order[last], order[last - 1]
    runner_up = np.where((levels[second] == levels[best]) & (second != best), votes[second], 0)
    wins = np.zeros(len(cells), dtype=bool)
    wins[best] = votes[best] - weights[classes[best]] > runner_up
    return wins[cell], classes[best]


def _neighbour_votes(distinct: Array, votes: Array) -> Array:
    """The vote of the values on either side and of the next beyond the nearer one."""
    if len(distinct) < 4:
        return np.full(len(distinct), -1)
    gaps = np.nan_to_num(np.diff(distinct), nan=np.inf)
    side = np.where(np.r_[np.inf, gaps] < np.r_[gaps, np.inf], -1, 1)
    padded, at = np.pad(votes, 2, constant_values=-1), np.arange(len(votes)) + 2
    nearest, beyond, opposite = padded[at + side], padded[at + 2 * side], padded[at - side]
    return np.where((beyond == opposite) & (beyond >= 0), beyond, nearest)


def regression_score(values: Array, truth: Array, ordered: bool, by_value: bool) -> float:
    """The leave-one-out R² of predicting as `correct_predictions` does, by means for votes."""
    distinct, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    centred = truth - truth.mean()
    sums = np.bincount(level, centred)
    guess = np.zeros(len(sizes))
    if ordered and len(sizes) > 3:
        reach = min(1 + len(sizes) // 200, 10)
        window = np.r_[np.ones(reach), 0, np.ones(reach)]
        guess = np.convolve(sums, window, "same") / np.convolve(sizes, window, "same")
    trusted = (sizes > 1) & (by_value | (sizes >= len(values) / COMMON_VALUE) | np.isnan(distinct))
    others = (sums[level] - centred) / np.maximum(sizes[level] - 1, 1)
    errors = centred - np.where(trusted[level], others, guess[level])
    return float(1 - errors @ errors / (centred @ centred))

"""How well one column predicts the target of rows that it has not seen.

A skill of 0 is guessing and 1 is always right: balanced accuracy rescaled, or R².
"""

import numpy as np

from heldout._core.types import Array


def ranks(values: Array) -> Array:
    """Equal values share their mean rank."""
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - sizes / 2)[level])


def smoothness(sequence: Array, *, labels: bool) -> float:
    """How alike successive values are: 0 as in a shuffle, and 1 when they hardly ever change."""
    if len(sequence) < 3:
        return 0.0
    if labels:
        steps = float(np.count_nonzero(sequence[1:] != sequence[:-1]))
        chance = 1 - float(np.sum((np.bincount(sequence) / len(sequence)) ** 2))
    else:
        moves = sequence[1:] - sequence[:-1]
        steps, chance = float(moves @ moves), 2 * float(sequence.var())
    return 1 - steps / (len(sequence) - 1) / chance if chance > 0 else 0.0


def class_skill(values: Array, truth: Array, *, ordered: bool, memorable: bool) -> float:
    """Each row is called as the other rows of its value are, or as those of the nearest values.

    Unless the values are `memorable`, only a very common one speaks for itself. Otherwise
    anything that is constant within a patient would pass for the answer.
    """
    distinct, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    counts = np.bincount(truth)
    # Classes count alike, except that a handful of rows cannot carry a class's whole weight.
    weights = 1 / np.maximum(counts, 5)
    right, majority = _votes(level, truth, weights)
    trusted = (sizes > 1) & (memorable | (sizes >= len(values) / 20) | np.isnan(distinct))
    guess = _nearest_calls(distinct, majority) if ordered else np.full(len(sizes), counts.argmax())
    right = np.where(trusted[level], right, guess[level] == truth)
    total = counts @ weights
    chance = (counts * weights).max() / total
    return float((weights[truth] @ right / total - chance) / (1 - chance)) if chance < 1 else 0.0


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


def _nearest_calls(distinct: Array, calls: Array) -> Array:
    """The vote of the values on either side and of the next beyond the nearer one."""
    if len(distinct) < 4:
        return np.full(len(distinct), -1)
    gaps = np.nan_to_num(np.diff(distinct), nan=np.inf)
    side = np.where(np.r_[np.inf, gaps] < np.r_[gaps, np.inf], -1, 1)
    padded, at = np.pad(calls, 2, constant_values=-1), np.arange(len(calls)) + 2
    nearest, beyond, opposite = padded[at + side], padded[at + 2 * side], padded[at - side]
    return np.where((beyond == opposite) & (beyond >= 0), beyond, nearest)


def number_skill(values: Array, truth: Array, *, ordered: bool, memorable: bool) -> float:
    """As `class_skill`, with the mean in place of the vote."""
    distinct, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    centred = truth - truth.mean()
    sums = np.bincount(level, centred)
    guess = np.zeros(len(sizes))
    if ordered and len(sizes) > 3:
        reach = min(1 + len(sizes) // 200, 10)
        window = np.r_[np.ones(reach), 0, np.ones(reach)]
        guess = np.convolve(sums, window, "same") / np.convolve(sizes, window, "same")
    trusted = (sizes > 1) & (memorable | (sizes >= len(values) / 20) | np.isnan(distinct))
    others = (sums[level] - centred) / np.maximum(sizes[level] - 1, 1)
    errors = centred - np.where(trusted[level], others, guess[level])
    return float(1 - errors @ errors / (centred @ centred))

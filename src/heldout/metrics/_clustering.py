"""Agreement between true and predicted labels as two partitions, whatever the labels are called.

scikit-learn has scorers for these, and they take no weights. Here weights share out the rows, so
that counts of pairs keep the scale of the sample.
"""

import math
from collections.abc import Callable

import numpy as np

from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import OneClass, Sample, Undefined

# A cell's count lies further than this many standard deviations from its mean too seldom to count.
_REACH = 12


def _table(sample: Sample) -> Array:
    counts = sample.confusion * (len(sample) / sample.total)
    if np.count_nonzero(counts.sum(axis=1)) < 2:
        raise OneClass
    return np.asarray(counts[counts.any(axis=1)][:, counts.any(axis=0)])


def _entropy(counts: Array) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def _entropies(table: Array) -> tuple[float, float]:
    return _entropy(table.sum(axis=1)), _entropy(table.sum(axis=0))


def _information(table: Array) -> float:
    return max(sum(_entropies(table)) - _entropy(table), 0.0) if table.shape[1] > 1 else 0.0


def _homogeneity(table: Array) -> float:
    return _information(table) / _entropies(table)[0]


def _completeness(table: Array) -> float:
    return _information(table) / _entropies(table)[1] if table.shape[1] > 1 else 1.0


def _normalised(table: Array) -> float:
    return 2 * _information(table) / sum(_entropies(table))


def _expected_information(table: Array) -> float:
    """Over all tables with these margins, in which each cell is hypergeometric."""
    from scipy.special import gammaln

    def log_choose(n: float, k: Array | float) -> Array:
        return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))

    n, total = round(table.sum()), 0.0
    for a in table.sum(axis=1).round():
        for b in table.sum(axis=0).round():
            mean = a * b / n
            reach = math.ceil(_REACH * (math.sqrt(mean) + 1))
            k = np.arange(max(1, a + b - n, round(mean) - reach), min(a, b, mean + reach) // 1 + 1)
            chance = np.exp(log_choose(a, k) + log_choose(n - a, b - k) - log_choose(n, b))
            total += chance @ (k / n * np.log(k / mean))
    return total


def _adjusted_information(table: Array) -> float:
    expected = _expected_information(table) if table.shape[1] > 1 else 0.0
    return _share(_information(table) - expected, sum(_entropies(table)) / 2 - expected)


def _pairs(table: Array) -> tuple[float, float, float, float]:
    """Pairs of rows together in both partitions, in the true one, in the predicted one, and all."""
    margins = table, table.sum(axis=1), table.sum(axis=0), table.sum()
    both, true, predicted, every = (max(float(np.sum(m * (m - 1))) / 2, 0.0) for m in margins)
    return both, true, predicted, every


def _rand(table: Array) -> float:
    both, true, predicted, every = _pairs(table)
    return 1 - (true + predicted - 2 * both) / every


def _adjusted_rand(table: Array) -> float:
    both, true, predicted, every = _pairs(table)
    chance = true * predicted / every
    return _share(both - chance, (true + predicted) / 2 - chance)


def _fowlkes_mallows(table: Array) -> float:
    both, true, predicted, _ = _pairs(table)
    return _share(both, math.sqrt(true * predicted))


def _share(part: float, whole: float) -> float:
    if whole <= np.finfo(np.float32).eps:
        raise Undefined("no two rows have the same label")
    return float(part / whole)


def _measure(
    name: str, of: Callable[[Array], float], bounds: tuple[float, float] = (0.0, 1.0)
) -> Measure:
    return Measure(name, lambda s: of(_table(s)), True, bounds=bounds, family="bootstrap")


# One predicted label for all rows has the same value in these on any rows.
OF_INFORMATION = (
    _measure("mutual_info_score", _information, (0.0, math.inf)),
    _measure("normalized_mutual_info_score", _normalised),
    _measure("v_measure_score", _normalised),
    _measure("homogeneity_score", _homogeneity),
    _measure("completeness_score", _completeness),
    _measure("adjusted_mutual_info_score", _adjusted_information, (-1.0, 1.0)),
    _measure("adjusted_rand_score", _adjusted_rand, (-0.5, 1.0)),
)
OF_PAIRS = (_measure("rand_score", _rand), _measure("fowlkes_mallows_score", _fowlkes_mallows))

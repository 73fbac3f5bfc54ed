"""A seeded slice of the coverage benchmark, which the t on the fold scores would fail."""

import numpy as np
import pytest
from sklearn import metrics as theirs

from benchmarks.coverage import replicates, settings
from benchmarks.coverage.summaries import Coverage, by_key
from benchmarks.coverage.truth import true_value

LEAST = 0.92
SLICE = {("stump", 150): 30, ("waves, noise", 3000): 15, ("discriminant, 30 columns", 100): 30}
SLICE |= {("linear", 40): 30}


def test_the_default_covers_where_the_fold_t_does_not():
    found = [
        replicates.intervals(setting, np.random.default_rng(seed), seed)
        for setting in settings.INTERVALS
        for seed in range(SLICE.get((setting.name, setting.rows), 0))
    ]
    assert len(found) == sum(SLICE.values())
    coverage = by_key(found, "methods")
    assert coverage["default"].rate >= LEAST > coverage["fold-t"].rate
    assert np.mean([one["warned"] for one in found]) <= 0.1


def test_a_missing_interval_counts_as_a_miss():
    found = Coverage.of([[1, 2, 0, 3], [1, 2, None, None], [1, 2, 1.5, 4.5], [1, 0, -1, 2]])
    assert (found.rate, found.width) == (0.5, 1.5)


@pytest.mark.parametrize(
    ("metric", "function"),
    [
        ("auc", theirs.roc_auc_score),
        ("average_precision", theirs.average_precision_score),
        ("log_loss", theirs.log_loss),
        ("brier", theirs.brier_score_loss),
        ("mcc", theirs.matthews_corrcoef),
        ("kappa", theirs.cohen_kappa_score),
        ("f1", theirs.f1_score),
        ("r2", theirs.r2_score),
    ],
)
def test_the_benchmarks_truth_is_scikit_learns(metric, function):
    rng = np.random.default_rng(0)
    y, p, weights = rng.integers(2, size=80), rng.uniform(0.1, 0.9, 80).round(1), rng.random(80)
    scored = metric in replicates.NEED_PROBABILITIES
    output = np.column_stack([1 - p, p]) if scored else (p > 0.5).astype(int)
    expected = function(y, p if scored else output, sample_weight=weights)
    assert true_value(metric, y, output, weights) == pytest.approx(expected)

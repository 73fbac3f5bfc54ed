"""Many small classes take other routes to the same values and influence values."""

import numpy as np
import pytest
from sklearn import metrics

from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout.metrics import _small_classes
from heldout.metrics._curves import height_at, roc_points
from heldout.metrics._ranking import AUC, AVERAGE_PRECISION
from heldout.metrics._registry import find_measure
from heldout.metrics._sample import Sample

CLASSES, ROWS = 45, 400


def uneven(seed):
    """One large class and an absent one; by the seed, ties, infinities and weights with zeros."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(CLASSES, size=ROWS)
    truth[:90], truth[truth == 7] = 3, 8
    score = rng.normal(size=(ROWS, CLASSES)) + seed % 3 * np.eye(CLASSES)[truth]
    if seed % 2:
        score = np.where(np.abs(score) > 2.5, score * np.inf, score.round())
        score[:, 5] = 0
    weights = rng.random(ROWS) * (rng.random(ROWS) > 0.1) if seed >= 2 else None
    labels = np.where(rng.random(ROWS) < 0.6, truth, rng.permutation(truth))
    return Sample(truth, Outputs(labels, score), Classes(np.arange(CLASSES)), weights)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("measure", [AUC, AVERAGE_PRECISION], ids=lambda measure: measure.name)
def test_bins_give_what_sorting_each_class_gives(measure, seed, monkeypatch):
    sample = uneven(seed)
    monkeypatch.setattr(_small_classes, "_BLOCK", 8 * ROWS)
    assert _small_classes.has_small_classes(sample)
    value, influence = measure.value(sample), measure.influence(sample)
    monkeypatch.setattr(_small_classes, "_MIN_CLASSES", CLASSES + 1)
    assert value == pytest.approx(measure.value(sample), abs=1e-13)
    np.testing.assert_allclose(influence, measure.influence(sample), atol=1e-11)


def test_the_means_are_scikit_learns():
    sample = uneven(2)
    present = np.flatnonzero(sample.class_sizes)
    problem = sample.truth[:, None] == present, sample.score[:, present]
    theirs = {AUC: metrics.roc_auc_score, AVERAGE_PRECISION: metrics.average_precision_score}
    for measure, function in theirs.items():
        expected = function(*problem, sample_weight=sample.weights)
        assert measure.value(sample) == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize("seed", range(4))
def test_the_bins_keep_every_corner_of_a_roc_curve(seed):
    sample, at = uneven(seed), np.random.default_rng(0).random(50)
    rates = _small_classes.binned_roc_rates(sample)
    for code, (fpr, tpr) in zip(np.flatnonzero(sample.class_sizes), rates, strict=True):
        curve = roc_points(sample.truth == code, sample.score[:, code], sample.weights)
        expected = height_at(curve.fpr, curve.tpr, at, top=True)
        np.testing.assert_allclose(height_at(fpr, tpr, at, top=True), expected, atol=1e-12)


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
@pytest.mark.parametrize("seed", [0, 2])
@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("mcc", metrics.matthews_corrcoef),
        ("kappa", metrics.cohen_kappa_score),
    ],
)
def test_influence_values_of_labels_are_the_slopes_in_the_weights(name, function, seed):
    sample, measure, step = uneven(seed), find_measure(name, "multiclass"), 1e-6
    direction = np.random.default_rng(0).random(ROWS) * sample.weight
    before, after = (
        function(sample.truth, sample.prediction, sample_weight=sample.weight + s * direction)
        for s in (-step, step)
    )
    assert measure.value(sample) == pytest.approx((before + after) / 2, abs=1e-10)
    slope = measure.influence(sample) @ direction / sample.total
    assert slope == pytest.approx((after - before) / (2 * step), abs=1e-8)
    assert "confusion" not in vars(sample)

"""miscalibrated fires on probabilities that are clearly off, and not on noise."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

import heldout as ho

pytestmark = pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1500, 2))
Z = X[:, 0] - 3
Y = (RNG.random(len(X)) < expit(Z)).astype(int)


def found(run):
    assert not [finding for finding in run.findings if finding.code == "check-failed"]
    return [finding for finding in run.findings if finding.code == "miscalibrated"]


def test_it_fires_after_smote_and_names_the_cure():
    pipeline = pytest.importorskip("imblearn.pipeline").make_pipeline
    model = pipeline(pytest.importorskip("imblearn.over_sampling").SMOTE(), LogisticRegression())
    (finding,) = found(ho.evaluate({"smote": model}, X, Y, plan=3))
    assert (finding.severity, finding.cure) == ("warning", 'calibrate="sigmoid"')
    assert finding.evidence["observed"] == pytest.approx(Y.mean())
    assert finding.evidence["predicted"] > 0.3
    assert not found(ho.evaluate(LogisticRegression(), X, Y, plan=3))


def test_score_names_each_model_that_is_off():
    scores = {"true": expit(Z), "high": expit(Z + 2.5), "margins": Z, "labels": (Z > -3) * 1.0}
    (finding,) = found(ho.score(Y, scores))
    assert (finding.evidence["model"], finding.cure) == ("high", None)


@pytest.mark.parametrize("positive", [0, 1])
def test_a_rare_class_counts_though_its_gap_is_small(positive):
    z = RNG.normal(-5.5, 1, 20_000)
    y, p = (RNG.random(len(z)) < expit(z)).astype(int), expit(z + 1.3)
    (finding,) = found(ho.score(y, p if positive else 1 - p, positive=positive))
    assert finding.evidence["class"] == "1"
    assert "ece" not in finding.evidence


def test_a_moderate_gap_is_a_warning_only_where_probabilities_count():
    z = RNG.normal(0, 1.5, 60_000)
    y, p = (RNG.random(len(z)) < expit(z)).astype(int), expit(1.8 * z)
    assert [found(ho.score(y, p, metric=m))[0].severity for m in ("auc", "brier")] == [
        "note",
        "warning",
    ]
    assert not found(ho.score(y, expit(1.15 * z)))


def test_many_classes():
    z = RNG.normal(size=(1000, 12))
    y = (z + RNG.gumbel(size=z.shape)).argmax(axis=1)
    assert not found(ho.score(y, probabilities=softmax(z, axis=1)))
    assert found(ho.score(y, probabilities=softmax(3 * z, axis=1)))[0].evidence["ece"] > 0.2
    (finding,) = found(ho.score(y, probabilities=softmax(z + 1.5 * np.eye(12)[4], axis=1)))
    assert finding.evidence["class"] == "4"


def test_small_calibrated_samples_are_left_alone():
    for size in (20, 50, 150) * 10:
        p = RNG.beta(1, 4, size)
        assert not found(ho.score((RNG.random(size) < p) * 1, p, positive=1))

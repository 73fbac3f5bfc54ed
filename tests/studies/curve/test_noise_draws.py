"""The draw of the noise is a source of chance in a curve's intervals and tests."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin

import heldout as ho
from heldout._studies.conditions.draws import DrawVariance
from heldout.metrics._losses import MSE
from heldout.stats import Comparison

Y = np.arange(200) % 2
X = (Y + np.random.default_rng(0).normal(scale=0.3, size=200))[:, None]


class Leaning(ClassifierMixin, BaseEstimator):
    """Learns only which way the feature points, which noisy labels decide for all rows at once."""

    def fit(self, X, y):
        self.classes_, self.rising_ = np.unique(y), np.cov(X[:, 0], y)[0, 1] > 0
        return self

    def predict(self, X):
        return ((X[:, 0] > 0.5) == self.rising_).astype(int)


def curve(**arguments):
    arguments = {"at": [0, 0.5], "plan": ho.kfold(10), "metric": "accuracy"} | arguments
    return ho.learning_curve(Leaning(), X, Y, over="noise", checks=False, **arguments)


OWN = ho.Metric("agreement", score=lambda truth, predicted: np.mean(truth == predicted))


@pytest.mark.parametrize(("metric", "draws"), [("accuracy", 25), (OWN, 4)], ids=["built in", "own"])
def test_with_half_the_labels_flipped_the_intervals_hold_chance(metric, draws):
    misses = np.zeros(2)
    for seed in range(draws):
        clean, noisy = curve(random_state=seed, metric=metric).points
        misses[0] += not noisy.low <= 0.5 <= noisy.high
        misses[1] += not noisy.difference_low <= 0.5 - clean.value <= noisy.difference_high
    assert misses.max() <= np.ceil(0.12 * draws)


def test_the_clean_point_is_that_of_any_other_curve():
    clean = curve().points[0]
    whole = ho.learning_curve(Leaning(), X, Y, at=[1], plan=ho.kfold(10), metric="accuracy")
    assert (clean.low, clean.high) == (whole.points[0].low, whole.points[0].high)


def test_one_split_has_one_draw_and_says_so():
    def causes(**arguments):
        return [finding.evidence.get("cause") for finding in curve(**arguments).findings]

    assert "one-draw" in causes(plan=ho.holdout(0.5))
    assert "one-draw" not in causes(plan=ho.holdout(0.5), noise="features", where="test")
    assert "one-draw" not in causes()


@given(st.floats(-3, 3), st.floats(0.01, 1), st.floats(1e-4, 1), st.integers(1, 30))
def test_a_widened_test_agrees_with_its_interval(difference, error, variance, df):
    reach, p = stats.norm.ppf(0.975) * error, 2 * stats.norm.sf(abs(difference) / error)
    plain = Comparison(difference, difference - reach, difference + reach, p, "paired-t", 0.95)
    wide = DrawVariance(variance, df).widen_test(plain, MSE)
    assert wide.low < plain.low < plain.high < wide.high
    assert (wide.p_value > 0.05) == (wide.low < 0 < wide.high)


def test_with_no_other_chance_it_is_a_t_test():
    test = DrawVariance(0.25, 4).widen_test(Comparison(1.5, 1.5, 1.5, 0.0, "paired-t", 0.95), MSE)
    assert test.p_value == pytest.approx(2 * stats.t.sf(3, 4))

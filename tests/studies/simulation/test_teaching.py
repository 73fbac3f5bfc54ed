"""What the teaching cases are meant to show."""

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import heldout as ho


class Guess(RegressorMixin, BaseEstimator):
    """Every candidate is equally good, so all of the best score's lead is luck."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.fitted_ = True
        return self

    def predict(self, X):
        return X[:, self.column]


def noise(rows, rng):
    return rng.normal(size=(rows, 8)), rng.normal(size=rows)


def simulate(model, replicates):
    return ho.simulate(noise, model, rows=12, replicates=replicates, folds=2, test_rows=3000)


def words(result):
    return " ".join(str(result).split())


def test_the_optimism_of_the_best_tuning_score_is_shown_and_stored(tmp_path):
    result = simulate(ho.Tuned(Guess(), {"column": range(8)}, plan=ho.kfold(2)), 12)
    best = result.estimates.query("estimator == 'best_tuning_score'")
    # The difference of two unit normals has a mean square of 2.
    assert best.tuning_true_loss.to_numpy() == pytest.approx(2, abs=0.2)
    assert result.tuning_optimism.bias == pytest.approx(best.estimate.mean() - 2, abs=0.05)
    assert "below the true mse of the tuning folds' own models" in words(result)
    assert "do not prove it" not in words(result)
    result.save(tmp_path / "saved")
    assert ho.load(tmp_path / "saved").tuning_optimism == result.tuning_optimism


def test_where_it_does_not_show_the_text_says_why():
    result = simulate(ho.Tuned(Ridge(), {"alpha": [1, 1.001]}, plan=ho.kfold(2)), 4)
    assert "do not prove it against the truth" in words(result)
    untuned = simulate(Guess(), 2)
    assert untuned.tuning_optimism is None
    assert "expect it to be optimistic" not in words(untuned)


@pytest.mark.parametrize("metric", ["mse", "r2"])
def test_a_penalty_curve_with_zero_shows_its_u(metric):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(14, 1))
    y = np.sin(2 * np.pi * x[:, 0]) + rng.normal(scale=0.3, size=14)
    model, at = make_pipeline(PolynomialFeatures(9), Ridge()), [0, *np.exp([-18, -10, -5]), 1]
    curve = ho.learning_curve(model, x, y, over="alpha", at=at, plan=ho.kfold(5), metric=metric)
    ax = curve.plot()
    ax.figure.canvas.draw()
    places = (ax.transData - ax.transAxes).transform([(p.x, p.value) for p in curve.points])
    pyplot.close("all")
    assert ((places > 0) & (places < 1)).all()
    assert np.diff(places[:, 0]).min() > 0.1
    # Both arms of the U rise visibly from the best point.
    assert np.abs(places[[0, -1], 1] - places[2, 1]).min() > 0.02

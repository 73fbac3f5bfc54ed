"""Generators and very cheap learners whose risks can be worked out on paper."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


def unit_noise(rows, rng):
    return rng.normal(size=(rows, 1)), rng.normal(size=rows)


def coin_flips(rows, rng):
    return rng.normal(size=(rows, 6)), rng.integers(2, size=rows)


class Mean(RegressorMixin, BaseEstimator):
    def __init__(self, least_rows=1):
        self.least_rows = least_rows

    def fit(self, X, y):
        if len(y) < self.least_rows:
            raise ValueError("too few rows")
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


class SignOf(ClassifierMixin, BaseEstimator):
    """Learns nothing: all that it gains comes from the choice of its column."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict(self, X):
        return (X[:, self.column] > 0).astype(int)

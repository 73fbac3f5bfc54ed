"""Learners in a few lines of NumPy. The benchmark makes millions of fits, so overhead matters."""

from functools import cache

import numpy as np
from scipy import special
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


def _columns(X, columns):
    return X if columns is None else X[:, list(columns)]


class _Learner(BaseEstimator):
    @classmethod
    @cache
    def _get_param_names(cls):
        # Reading the signature again for every copy would take longer than the fit.
        return super()._get_param_names()


class Ridge(RegressorMixin, _Learner):
    """With `keep`, it first picks the columns most correlated with the target: unstable."""

    def __init__(self, penalty=1e-6, columns=None, keep=None):
        self.penalty, self.columns, self.keep = penalty, columns, keep

    def fit(self, X, y, sample_weight=None):
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        self.columns_ = self.columns
        if self.keep is not None:
            self.columns_ = np.argsort(-np.abs((y - y.mean()) @ X))[: self.keep]
        X = _columns(X, self.columns_)
        centre, mean = weight @ X / weight.sum(), weight @ y / weight.sum()
        X = X - centre
        weighted = X.T * weight
        self.coef_ = np.linalg.solve(weighted @ X + self.penalty * np.eye(X.shape[1]), weighted @ y)
        self.intercept_ = mean - centre @ self.coef_
        return self

    def predict(self, X):
        return _columns(X, self.columns_) @ self.coef_ + self.intercept_


class NeighbourMean(RegressorMixin, _Learner):
    def __init__(self, k=5, columns=None):
        self.k, self.columns = k, columns

    def fit(self, X, y):
        self.tree_ = KDTree(_columns(X, self.columns), balanced_tree=False, compact_nodes=False)
        self.y_ = y
        return self

    def predict(self, X):
        _, nearest = self.tree_.query(_columns(X, self.columns), self.k)
        return self.y_[nearest.reshape(len(X), -1)].mean(axis=1)


class _Classifier(ClassifierMixin, _Learner):
    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class NeighbourVote(_Classifier):
    """For the classes 0 and 1."""

    def __init__(self, k=5, columns=None):
        self.k, self.columns = k, columns

    def fit(self, X, y):
        self.classes_ = np.arange(2)
        self.mean_ = NeighbourMean(self.k, self.columns).fit(X, y)
        return self

    def predict_proba(self, X):
        share = self.mean_.predict(X)
        return np.column_stack([1 - share, share])


class Discriminant(_Classifier):
    """Linear discriminant analysis, with a ridge on the covariance."""

    def __init__(self, penalty=0.1, columns=None):
        self.penalty, self.columns = penalty, columns

    def fit(self, X, y):
        X = _columns(X, self.columns)
        self.classes_, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        means = np.eye(len(sizes))[codes].T @ X / sizes[:, None]
        within = X - means[codes]
        covariance = within.T @ within / len(X) + self.penalty * np.eye(X.shape[1])
        self.coef_ = np.linalg.solve(covariance, means.T).T
        self.intercept_ = np.log(sizes) - (means * self.coef_).sum(axis=1) / 2
        return self

    def predict_proba(self, X):
        logits = self.coef_ @ _columns(X, self.columns).T + self.intercept_[:, None]
        return special.softmax(logits, axis=0).T


class Stump(_Classifier):
    """One cut in one column, for the classes 0 and 1. Like columns make it unstable."""

    def __init__(self, columns=None):
        self.columns = columns

    def fit(self, X, y):
        X, self.classes_ = _columns(X, self.columns), np.arange(2)
        order, left = np.argsort(X, axis=0), np.arange(1, len(y))[:, None]
        ones = np.cumsum(y[order], axis=0)[:-1]
        purity = ones**2 / left + (y.sum() - ones) ** 2 / (len(y) - left)
        row, self.column_ = np.unravel_index(purity.argmax(), purity.shape)
        self.cut_ = X[order[row : row + 2, self.column_], self.column_].mean()
        below = ones[row, self.column_]
        self.shares_ = np.array([below + 1, y.sum() - below + 1]) / [row + 3, len(y) - row + 1]
        return self

    def predict_proba(self, X):
        share = self.shares_[(_columns(X, self.columns)[:, self.column_] > self.cut_).astype(int)]
        return np.column_stack([1 - share, share])

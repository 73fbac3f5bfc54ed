"""Small estimators that watch, fail or die on cue."""

import contextlib
import os
import signal
import time
from pathlib import Path
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin


class Spy(ClassifierMixin, BaseEstimator):
    """Column 0 holds each row's id. Every call is logged with the ids that the model was fit on."""

    calls: ClassVar[list] = []

    def __init__(self, level=0):
        self.level = level

    def fit(self, X, y, sample_weight=None, tuning_ids=()):
        self.classes_ = np.unique(y)
        self.fitted_ids_ = frozenset(X[:, 0].astype(int).tolist())
        self.tuning_ids_ = frozenset(tuning_ids)
        self.weights_ = sample_weight
        Spy.calls.append(("fit", self, X[:, 0].astype(int)))
        return self

    def predict_proba(self, X):
        Spy.calls.append(("predict", self, X[:, 0].astype(int)))
        p = 1 / (1 + np.exp(-X[:, 1] * (self.level + 1)))
        return np.column_stack([1 - p, p])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class SpyStep(TransformerMixin, BaseEstimator):
    """Refuses to pass a row on for prediction that its own fit has seen."""

    def fit(self, X, y=None):
        self.seen_ = set(X[:, 0].tolist())
        return self

    def fit_transform(self, X, y=None):
        self.fit(X)
        return X

    def transform(self, X):
        assert not self.seen_ & set(X[:, 0].tolist())
        return X


class OneColumn(ClassifierMixin, BaseEstimator):
    """Thresholds one column, in the direction that suits the training rows."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        values = X[:, self.column]
        self.sign_ = np.sign(values[y == self.classes_[1]].mean() - values.mean())
        return self

    def decision_function(self, X):
        return self.sign_ * X[:, self.column]

    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 0).astype(int)]


class Shrunk(RegressorMixin, BaseEstimator):
    """Ridge regression that can log its fits, dawdle, or fail without a certain row."""

    def __init__(self, alpha=1.0, log=None, seconds=0.0, needs_row=None, deadly=False):
        self.alpha = alpha
        self.log = log
        self.seconds = seconds
        self.needs_row = needs_row
        self.deadly = deadly

    def fit(self, X, y):
        X = np.asarray(X)
        if self.needs_row is not None and self.needs_row not in X[:, 0]:
            if self.deadly:
                os.kill(os.getpid(), signal.SIGKILL)
            raise RuntimeError("my favourite row is gone")
        time.sleep(self.seconds)
        self.coef_ = np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ y)
        if self.log:
            with open(self.log, "a") as log:
                log.write(f"{os.getpid()}\n")
        return self

    def predict(self, X):
        return np.asarray(X) @ self.coef_


class DiesOnce(Shrunk):
    """The first worker to fit it, of all the workers, is killed."""

    def fit(self, X, y):
        with contextlib.suppress(FileExistsError):
            Path(f"{self.log}.died").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)

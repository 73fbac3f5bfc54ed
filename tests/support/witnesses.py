"""Estimators for the tests of curves, lesions and resources."""

import ctypes
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


class Witness(BaseEstimator):
    """Keeps what each fit and the predictions after it were given. It serves either task."""

    seen: ClassVar[list] = []

    def __init__(self, knob=0, other=0):
        self.knob = knob
        self.other = other

    def fit(self, X, y):
        self.visit_ = {"X": X, "y": np.array(y), "knob": self.knob, "other": self.other}
        self.seen.append(self.visit_)
        return self

    def predict(self, X):
        self.visit_["test"] = X
        return np.repeat(self.visit_["y"][0], len(X))


class ReadsColumn(RegressorMixin, BaseEstimator):
    """Predicts one column as it stands, found by its position or by its name."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.predict(X)
        return self

    def predict(self, X):
        return np.asarray(X[self.column] if hasattr(X, "columns") else X[:, self.column])


class NativeHog(ReadsColumn):
    """Takes 40 MB from the C allocator while it fits, as compiled learners do."""

    def fit(self, X, y):
        libc = ctypes.CDLL(None)
        libc.malloc.restype = ctypes.c_void_p
        block = libc.malloc(40_000_000)
        ctypes.memset(block, 1, 40_000_000)
        libc.free(ctypes.c_void_p(block))
        return self


class NumpyHog(ReadsColumn):
    """Takes 80 kB for each training row while it fits, and keeps 8 kB of them."""

    def fit(self, X, y):
        self.kept_ = np.ones((len(X), 10_000))[:, :1_000].copy()
        return self

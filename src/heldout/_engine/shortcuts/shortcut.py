"""What a shortcut is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from heldout._engine.fitting import configure
from heldout._engine.job import CandidateResult, Job
from heldout._engine.shortcuts.preprocessing import PreprocessedFold, learner_of
from heldout._util.types import Array, Estimator, Params


@dataclass(frozen=True, eq=False)
class CandidateFamily:
    """Candidates that differ in one parameter of the learner, on one fold."""

    fold: PreprocessedFold
    shared: Params
    # The parameter as the whole model names it, such as "ridge__alpha".
    swept: str
    values: list[Any]

    def learner(self) -> Estimator:
        """The unfitted learner under the shared hyperparameters. It is only to be looked at."""
        job = self.fold.job
        model = configure(job.estimator, self.shared, job.seed) if self.shared else job.estimator
        return learner_of(model)

    def fit(self, value: Any) -> Estimator:
        return self.fold.fit({**self.shared, self.swept: value})

    def score(
        self, prediction: Array | None, probabilities: Array | None = None, classes: Any = None
    ) -> CandidateResult:
        """The result of a learner that would have said this about the test rows."""
        if probabilities is None:
            return self.fold.score_on(_Predictions(prediction), self.fold.job.test)
        return self.fold.score_on(_Votes(prediction, probabilities, classes), self.fold.job.test)


@dataclass(frozen=True, eq=False)
class Shortcut:
    """A way to score many values of one hyperparameter for the price of one fit."""

    learners: tuple[type, ...]
    parameter: str
    # Whether a value of the parameter is valid, and one that the shortcut knows.
    accepts: Callable[[Any], bool]
    # The results by value. A value that is left out is fitted in the usual way.
    results: Callable[[CandidateFamily], Mapping[Any, CandidateResult]]
    # Whether its scores for this job and learner may round otherwise than the ordinary route's.
    is_inexact: Callable[[Job, Estimator], bool] = lambda job, learner: False


@dataclass(frozen=True, eq=False)
class _Predictions:
    """Stands in for a fitted regressor whose predictions are known."""

    prediction: Array | None

    def predict(self, X: Any) -> Array | None:
        return self.prediction


@dataclass(frozen=True, eq=False)
class _Votes(_Predictions):
    """Stands in for a fitted classifier whose probabilities are known."""

    probabilities: Array
    classes_: Array

    def predict_proba(self, X: Any) -> Array:
        return self.probabilities


def is_count(value: Any) -> bool:
    return type(value) is int and value >= 1


def as_float64(X: Any) -> Array | None:
    """A dense table that scikit-learn computes with in double precision, or else None."""
    if type(X) is pd.DataFrame:
        plain = all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in X.dtypes)
        # scikit-learn refuses names of mixed types.
        if not plain or len({type(name) for name in X.columns}) != 1:
            return None
        X = X.to_numpy(np.result_type(*X.dtypes))
    if type(X) not in (np.ndarray, np.memmap) or X.ndim != 2 or not X.size:
        return None
    return np.asarray(X, np.float64) if X.dtype == np.float64 or X.dtype.kind in "biu" else None

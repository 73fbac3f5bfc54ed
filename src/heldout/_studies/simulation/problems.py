"""The built-in problems, and users' own."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures

from heldout._models.user_code import find_reference
from heldout._plans.kfold import kfold
from heldout._tuning.tuned import Tuned
from heldout._util.errors import InputError, suggest
from heldout._util.types import Array

# From a number of rows and a NumPy random generator to (X, y), or to a `Data`.
DataGenerator: TypeAlias = Callable[[int, np.random.Generator], Any]

NOISE, DEGREE = 0.3, 9
FEATURES, SEPARATION = 5, 2.0
TUNING_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Problem:
    """A distribution to draw data sets from, and what is known about it."""

    name: str
    source: DataGenerator
    # From a number of rows to the models that run unless the user names others.
    models: Callable[[int], Mapping[str, Any]] | None = None
    # By metric, the value that no model can beat.
    best_possible: Mapping[str, float] = field(default_factory=dict)


def noisy_sine(rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
    x = rng.uniform(size=rows)
    return x[:, None], np.sin(2 * np.pi * x) + rng.normal(scale=NOISE, size=rows)


def polynomial_model(rows: int) -> dict[str, Tuned]:
    powers = PolynomialFeatures(DEGREE, include_bias=False)
    pipeline = Pipeline([("powers", powers), ("ridge", Ridge())])
    penalties = [2.0**power for power in range(4, -17, -1)]
    return {"ridge": Tuned(pipeline, {"ridge__alpha": penalties}, plan=kfold(TUNING_FOLDS))}


def two_gaussians(rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Equally likely classes of unit variance, whose means differ in the first feature."""
    y = rng.integers(2, size=rows)
    X = rng.normal(size=(rows, FEATURES))
    X[:, 0] += SEPARATION * (y - 0.5)
    return X, y


def neighbours_model(rows: int) -> dict[str, Tuned]:
    # A tuning fold within a holdout may train on a small part of the rows.
    counts = [k for k in (31, 15, 7, 3, 1) if k <= max(rows // 5, 3)]
    return {"knn": Tuned(KNeighborsClassifier(), {"n_neighbors": counts}, plan=kfold(TUNING_FOLDS))}


_BAYES_ERROR = NormalDist().cdf(-SEPARATION / 2)
_BUILT_IN = (
    Problem(
        "polynomial",
        noisy_sine,
        polynomial_model,
        {"mse": NOISE**2, "rmse": NOISE, "mae": NOISE * math.sqrt(2 / math.pi)},
    ),
    Problem(
        "gaussians",
        two_gaussians,
        neighbours_model,
        {"error": _BAYES_ERROR, "accuracy": 1 - _BAYES_ERROR},
    ),
)
PROBLEMS = {problem.name: problem for problem in _BUILT_IN}


def find_problem(problem: object) -> Problem:
    if isinstance(problem, str) and ":" in problem:
        problem = find_reference(problem)
    elif isinstance(problem, str):
        if problem not in PROBLEMS:
            raise InputError(
                f"unknown problem {problem!r}. {suggest(problem, PROBLEMS)} "
                "For your own, write file.py:name."
            )
        return PROBLEMS[problem]
    if not callable(problem):
        raise InputError(
            "a problem is a name, or a function of (rows, rng) that returns (X, y), "
            f"not {type(problem).__name__}."
        )
    return Problem(getattr(problem, "__name__", "the generator"), problem)

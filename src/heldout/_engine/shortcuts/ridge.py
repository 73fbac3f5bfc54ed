"""One eigendecomposition gives ridge regression's predictions under every penalty.

They differ from the estimator's by rounding, so each comes with a bound on the difference. A
penalty whose bound is not tiny is left out, and close calls are settled by the ordinary route.
"""

import itertools
import math
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from heldout._engine.job import CandidateResult, Job
from heldout._engine.shortcuts.preprocessing import Features, PreprocessedFold
from heldout._engine.shortcuts.ridge_algebra import RidgeProblem, solve_path
from heldout._engine.shortcuts.ridge_scores import PathErrors, is_smooth
from heldout._engine.shortcuts.ridge_sums import by_subtraction
from heldout._engine.shortcuts.shortcut import CandidateFamily, Shortcut, as_float64, is_count
from heldout._util.types import Array, Estimator

# The largest bound that is accepted, as a share of the test rows' RMSE.
MAX_DOUBT = 1e-6
# Stands in for that RMSE, as a share of the targets' standard deviation. Few models do better.
_LEAST_RMSE = 1e-2


def _path(family: CandidateFamily) -> dict[float, CandidateResult]:
    fold, ridge = family.fold, family.learner()
    if not _applies(fold.job, ridge):
        return {}
    penalties = np.array(family.values, dtype=np.float64)
    # Anything that overflows or is missing ends as NaN, and is left out below.
    with np.errstate(all="ignore"):
        if (problem := _problem(fold, ridge)) is None:
            return {}
        score = _by_part if fold.job.parts else _as_a_whole
        results, sound = score(fold, *solve_path(problem, penalties))
    return dict(itertools.compress(zip(family.values, results, strict=True), sound.tolist()))


def _as_a_whole(
    fold: PreprocessedFold, predictions: Array, doubt: Array
) -> tuple[list[CandidateResult], Array]:
    """Each penalty's result, and whether it may stand for the estimator's."""
    errors = PathErrors(predictions, doubt, fold.test.rows)
    scores, bounds = errors.scores(fold.job.measures)
    sound = (doubt <= MAX_DOUBT * errors.rmse) & np.isfinite(scores).all(axis=1)
    return _results(scores, bounds), sound & np.isfinite(bounds)


def _by_part(
    fold: PreprocessedFold, predictions: Array, doubt: Array
) -> tuple[list[CandidateResult], Array]:
    """One part's targets must not decide the route for another, so the training rows' do."""
    tested, parts = fold.test.rows, []
    for part in fold.job.parts:
        # All the doubt may lie in the part's rows.
        own = doubt * math.sqrt(len(tested) / len(part))
        errors = PathErrors(predictions[part], own, tested.take(part))
        parts.append(_results(*errors.scores(fold.job.measures)))
    sound = doubt <= MAX_DOUBT * _LEAST_RMSE * fold.train.rows.truth.std()
    sound &= np.isfinite(predictions).all(axis=0)
    return [CandidateResult(parts=own) for own in zip(*parts, strict=True)], sound


def _results(scores: Array, bounds: Array) -> list[CandidateResult]:
    return [
        CandidateResult(scores=tuple(row), error_bound=bound)
        for row, bound in zip(scores.tolist(), bounds.tolist(), strict=True)
    ]


def _applies(job: Job, ridge: Estimator) -> bool:
    return bool(job.measures) and _is_direct(ridge) and all(map(is_smooth, job.measures))


def _is_direct(ridge: Estimator) -> bool:
    """Iterative solvers stop short of the exact solution."""
    solved_exactly = ridge.solver in ("auto", "cholesky", "svd") and ridge.positive is False
    valid = (
        type(ridge.fit_intercept) is type(ridge.copy_X) is bool
        and (ridge.max_iter is None or is_count(ridge.max_iter))
        and _is_penalty(ridge.tol)
        and (ridge.random_state is None or _is_seed(ridge.random_state))
    )
    return solved_exactly and valid


def _is_penalty(value: Any) -> bool:
    return type(value) in (int, float, np.float64) and 0 <= value < math.inf


def _is_seed(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**32


def _problem(fold: PreprocessedFold, ridge: Estimator) -> RidgeProblem | None:
    last: Any = fold.steps[-1] if fold.steps else None
    # Scaling is part of the same sums, and the scaler's own checks take longer than they do.
    standard = type(last) is StandardScaler and last.with_mean is last.with_std is True
    if standard and ridge.fit_intercept:
        problem = by_subtraction(fold, scale=True) if len(fold.steps) == 1 else None
        if problem := problem or _from_rows(fold, fold.before_last_step, centre=True, scale=True):
            return problem
    plain = ridge.fit_intercept and not fold.steps
    problem = by_subtraction(fold, scale=False) if plain else None
    return problem or _from_rows(fold, fold.prepared, centre=ridge.fit_intercept, scale=False)


def _from_rows(
    fold: PreprocessedFold, features: Features, *, centre: bool, scale: bool
) -> RidgeProblem | None:
    train, test = map(as_float64, features)
    if train is None or test is None:
        return None
    return RidgeProblem.of(train, test, fold.train.rows, centre=centre, scale=scale)


PATH = Shortcut((Ridge,), "alpha", _is_penalty, _path, is_inexact=_applies)

"""One eigendecomposition gives ridge regression's predictions under every penalty.

They differ from the estimator's by rounding, so each comes with a bound on the difference. A
penalty whose bound is not tiny is left out, and close calls are settled by the ordinary route.
"""

import math
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from heldout._data.rows import Rows
from heldout._engine.job import CandidateResult, Job
from heldout._engine.shortcuts.preprocessing import Features, PreprocessedFold
from heldout._engine.shortcuts.ridge_algebra import RidgeProblem, solve_path
from heldout._engine.shortcuts.ridge_sums import by_subtraction
from heldout._engine.shortcuts.shortcut import CandidateFamily, Shortcut, as_float64, is_count
from heldout._util.types import Array, Estimator
from heldout.metrics._losses import MAE, MSE, R2, RMSE
from heldout.metrics._measure import Measure

# The largest bound that is accepted, as a share of the test rows' RMSE.
MAX_DOUBT = 1e-6
# Stands in for that RMSE, as a share of the targets' standard deviation. Few models do better.
_LEAST_RMSE = 1e-2


def _path(family: CandidateFamily) -> dict[float, CandidateResult]:
    fold, ridge = family.fold, family.learner()
    measures = fold.job.measures
    if not _applies(fold.job, ridge):
        return {}
    penalties = np.array(family.values, dtype=np.float64)
    # Anything that overflows or is missing ends as NaN, and is left out below.
    with np.errstate(all="ignore"):
        if (problem := _problem(fold, ridge)) is None:
            return {}
        predictions, doubt = solve_path(problem, penalties)
        if fold.job.parts:
            results, sound = _by_part(fold, predictions, doubt)
        else:
            scored = _scores(predictions, doubt, fold.test.rows)
            results = _results(scored, measures)
            sound = doubt <= MAX_DOUBT * scored[RMSE.name][0]
            sound &= np.isfinite([scored[measure.name][0] for measure in measures]).all(axis=0)
    rows = zip(family.values, results, sound.tolist(), strict=True)
    return {value: result for value, result, ok in rows if ok}


def _by_part(
    fold: PreprocessedFold, predictions: Array, doubt: Array
) -> tuple[list[CandidateResult], Array]:
    """One part's targets must not decide the route for another, so the training rows' do."""
    tested, parts = fold.test.rows, []
    for part in fold.job.parts:
        # All the doubt may lie in the part's rows.
        own = doubt * math.sqrt(len(tested) / len(part))
        scored = _scores(predictions[part], own, tested.take(part))
        parts.append(_results(scored, fold.job.measures))
    sound = doubt <= MAX_DOUBT * _LEAST_RMSE * fold.train.rows.truth.std()
    sound &= np.isfinite(predictions).all(axis=0)
    return [CandidateResult(parts=own) for own in zip(*parts, strict=True)], sound


def _results(
    scored: dict[str, tuple[Array, Array]], measures: tuple[Measure, ...]
) -> list[CandidateResult]:
    scores = np.column_stack([scored[measure.name][0] for measure in measures]).tolist()
    bounds = np.nan_to_num(scored[measures[0].name][1]).tolist()
    return [
        CandidateResult(scores=tuple(row), error_bound=bound)
        for row, bound in zip(scores, bounds, strict=True)
    ]


def _applies(job: Job, ridge: Estimator) -> bool:
    return bool(job.measures) and _is_direct(ridge) and all(map(_is_smooth, job.measures))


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


def _is_smooth(measure: Measure) -> bool:
    """A user's own metric may jump at the least change of a prediction."""
    # By module-level functions, which unlike closures are still the same objects in a worker.
    return any((measure.loss or measure.value) is (m.loss or m.value) for m in (MSE, RMSE, MAE, R2))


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


def _scores(predictions: Array, doubt: Array, rows: Rows) -> dict[str, tuple[Array, Array]]:
    """Each measure under every penalty, and the most that the doubt could move it."""
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    share = weights / weights.sum()
    errors = predictions - rows.truth[:, None]
    mse = share @ errors**2
    rmse = np.sqrt(mse)
    # The doubt is a plain root mean square, and heavy rows may hold most of it.
    moved = doubt * math.sqrt(len(rows) * share.max()) + 1e-14 * rmse
    squares_moved = moved * (2 * rmse + moved)
    counted = rows.truth[weights > 0]
    spread = share @ (rows.truth - share @ rows.truth) ** 2 if np.ptp(counted) else np.nan
    # The mean that the spread is taken around has its own rounding.
    spread_moved = 1e-14 + (1e-15 * np.abs(counted).max()) ** 2 / spread
    return {
        MSE.name: (mse, squares_moved),
        RMSE.name: (rmse, moved),
        MAE.name: (share @ np.abs(errors), moved),
        R2.name: (1 - mse / spread, (squares_moved + mse * spread_moved) / spread + 1e-15),
    }


PATH = Shortcut((Ridge,), "alpha", _is_penalty, _path, is_inexact=_applies)

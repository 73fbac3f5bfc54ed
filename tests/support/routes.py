"""One inner job by both routes, on awkward data, with a count of the fits that each made."""

import contextlib
import functools
from dataclasses import dataclass, replace
from unittest import mock

import numpy as np
from hypothesis import strategies as st
from sklearn.model_selection import ParameterGrid

from heldout._data.dataset import Dataset
from heldout._engine.execute import run_job
from heldout._engine.job import Job

SHAPES = {
    "plain": lambda X, rng: X,
    "tied": lambda X, rng: np.round(X),
    "repeated rows": lambda X, rng: X[rng.integers(len(X) // 2, size=len(X))],
    "constant column": lambda X, rng: np.column_stack([X, np.full(len(X), 0.1)]),
    "twin columns": lambda X, rng: np.column_stack([X, X[:, 0]]),
    "collinear": lambda X, rng: X[:, :1] + X * 10.0 ** -rng.integers(2, 10),
    "far from zero": lambda X, rng: X + 10.0 ** rng.integers(2, 12),
    "unlike scales": lambda X, rng: X * 10.0 ** rng.integers(-6, 7, X.shape[1]),
    "outlier": lambda X, rng: X * np.where(np.arange(len(X)) == rng.integers(9), 1e7, 1)[:, None],
    "ten columns": lambda X, rng: np.column_stack([X, rng.normal(size=(len(X), 6))]),
    "ten tied columns": lambda X, rng: rng.integers(2, size=(len(X), 10)) / 3 + 1e3,
    "wide": lambda X, rng: np.column_stack([X, rng.normal(size=(len(X), 2 * len(X)))]),
    "wide and tied": lambda X, rng: rng.integers(2, size=(len(X), 20)) / 3,
}


def make_data(seed=0, shape="plain", *, classes=0, weighted=False, rows=48):
    """Of three classes or four, one is rare and never among `both_routes`' training rows."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    y = X[:, 0] - X[:, 1] + rng.normal(size=rows)
    if classes:
        y = np.array(["a", "c", "d"])[np.digitize(y, [0] if classes < 4 else [-0.5, 0.5])]
        if classes > 2:
            y[[0, 3]] = "b"
    weights = rng.choice([0, 0.3, 1, 7], rows) if weighted else None
    task = "classification" if classes else "regression"
    return Dataset(SHAPES[shape](X, rng), y, weights=weights, task=task)


def awkward_data(classes=(0,), **fixed):
    return st.builds(
        make_data,
        st.integers(0, 10**6),
        st.sampled_from(list(SHAPES)),
        classes=st.sampled_from(classes),
        weighted=st.booleans(),
        **{name: st.just(value) for name, value in fixed.items()},
    )


@contextlib.contextmanager
def counting_fits(kind):
    fits, fit = [], kind.fit

    @functools.wraps(fit)
    def counted(self, *arguments, **named):
        fits.append(self)
        return fit(self, *arguments, **named)

    with mock.patch.object(kind, "fit", counted):
        yield fits


@dataclass(frozen=True)
class Routes:
    quick: object
    ordinary: object
    # How often the quick route fitted the class that was watched.
    fits: int

    def pairs(self):
        assert set(self.quick.warnings) == set(self.ordinary.warnings)
        for quick, ordinary in zip(self.quick.results, self.ordinary.results, strict=True):
            assert quick.error == ordinary.error
            if quick.error is None:
                yield quick, ordinary

    def assert_identical(self):
        """To the last bit. Returns how many candidates could be fitted."""
        pairs = list(self.pairs())
        for quick, ordinary in pairs:
            assert quick.error_bound == 0
            np.testing.assert_array_equal(quick.scores, ordinary.scores)
            if ordinary.outputs is not None:
                for part in ("prediction", "score", "probabilistic"):
                    np.testing.assert_array_equal(
                        getattr(quick.outputs, part), getattr(ordinary.outputs, part), strict=True
                    )
        return len(pairs)


def inner_job(model, grid, data, every=3, **settings):
    rows = np.arange(len(data))
    candidates = tuple(ParameterGrid(grid))
    job = Job(
        model, candidates, rows[rows % every > 0], rows[::every], 5, inner=True, shortcuts=True
    )
    return replace(job, **settings)


def both_routes(model, grid, data, watch, **settings):
    job = inner_job(model, grid, data, **settings)
    with counting_fits(watch) as fits:
        quick = run_job(job, data)
    return Routes(quick, run_job(replace(job, shortcuts=False), data), len(fits))

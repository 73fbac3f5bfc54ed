"""The linear algebra of the ridge path, and how far rounding can move its answers."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from heldout._data.rows import Rows
from heldout._util.types import Array

_EPSILON = float(np.finfo(np.float64).eps)
# The bound is of first order, and has to cover the estimator's rounding as well as the path's.
_SAFETY = 16
# Towards 1e16 the estimator warns, or changes its solver.
_MAX_CONDITION = 1e14
# A column whose spread is a smaller part of its mean may count as constant to the scaler.
_MIN_SPREAD = 1e-6
# The squares of smaller spreads lose digits.
_UNDERFLOW = 1e-100


class Product(NamedTuple):
    """The matrix `table @ factor`, which costs less to use than to form."""

    table: Array
    factor: Array
    # The products of the table's columns.
    gram: Array


@dataclass(frozen=True, eq=False)
class RidgeProblem:
    """Centred and weighted. The predictions are `offset + cross @ inv(gram + penalty) @ target`.

    With more columns than rows these are the products of rows, and otherwise of columns.
    """

    gram: Array
    target: Array
    cross: Array | Product
    offset: float
    # The length of the centred y, and of the means that were taken from the columns.
    y_length: float
    centre_length: float
    rows: int
    wide: bool
    # How many times larger than usual the rounding in the products may be.
    cancellation: float = 1.0

    @classmethod
    def of(
        cls, X: Array, test: Array, rows: Rows, *, centre: bool, scale: bool
    ) -> "RidgeProblem | None":
        """With `scale`, as after a `StandardScaler`; None if the real one has to be asked."""
        y, size = rows.truth, len(X)
        share = (
            np.full(size, 1 / size) if rows.weights is None else rows.weights / rows.weights.sum()
        )
        means, offset = (share @ X, float(share @ y)) if centre else (np.zeros(X.shape[1]), 0.0)
        X, test, y = X - means, test - means, y - offset
        spread = np.ones(len(means))
        if scale:
            # A pipeline gives its scaler no weights.
            plain = X if rows.weights is None else X - X.mean(axis=0)
            spread = np.sqrt(np.einsum("ij,ij->j", plain, plain) / size)
            if not varies(spread, means):
                return None
        if rows.weights is not None:
            roots = np.sqrt(rows.weights)
            X *= roots[:, None]
            y *= roots
        test /= spread
        lengths = float(np.linalg.norm(y)), float(np.linalg.norm(means / spread))
        if X.shape[1] > size:
            X /= spread
            return cls(X @ X.T, y, test @ X.T, offset, *lengths, size, wide=True)
        gram = X.T @ X / np.outer(spread, spread)
        return cls(gram, y @ X / spread, test, offset, *lengths, size, wide=False)


def varies(spread: Array, means: Array) -> bool:
    """Whether the scaler surely takes no column for a constant."""
    return bool((spread > _MIN_SPREAD * np.abs(means) + _UNDERFLOW).all())


def solve_path(problem: RidgeProblem, penalties: Array) -> tuple[Array, Array]:
    """Test rows by penalties, and for each penalty a bound on the root mean square of the error."""
    values, vectors = np.linalg.eigh(problem.gram)
    values = np.maximum(values, 0)
    inverse = 1 / (values[:, None] + penalties)
    solutions = (problem.target @ vectors)[:, None] * inverse
    predictions, reach = _on_test_rows(problem.cross, vectors, solutions)
    predictions += problem.offset

    # Rounding acts as a small error in the equations, which the inverse carries to the test rows.
    largest, lengths = values[-1], np.sqrt(_squared_lengths(solutions))
    target_error = problem.y_length * (1 if problem.wide else math.sqrt(largest))
    residual = (largest + penalties) * lengths + target_error
    solving = np.sqrt(reach @ inverse**2) * residual * problem.cancellation
    # Means and products round too, in step with the size of the coefficients.
    coefficients = lengths * (math.sqrt(largest) if problem.wide else 1)
    centring = math.sqrt(problem.rows) * (
        problem.centre_length * coefficients + abs(problem.offset)
    )
    doubt = _SAFETY * _EPSILON * (solving + centring + math.sqrt(reach.sum()) * lengths)
    condition = len(values) * (largest + penalties) * inverse[0]
    return predictions, np.where(condition < _MAX_CONDITION, doubt, np.inf)


def _on_test_rows(cross: Array | Product, vectors: Array, solutions: Array) -> tuple[Array, Array]:
    """The predictions, and at least the test rows' mean square along each eigenvector."""
    if not isinstance(cross, Product):
        rotated = cross @ vectors
        return rotated @ solutions, _squared_lengths(rotated) / len(cross)
    table, gram, basis = cross.table, cross.gram, cross.factor @ vectors
    squares = np.einsum("ij,ij->j", basis, gram @ basis)
    rounding = _SAFETY * _EPSILON * (np.sqrt(gram.diagonal()) @ np.abs(basis)) ** 2
    return table @ (basis @ solutions), (np.abs(squares) + rounding) / len(table)


def _squared_lengths(columns: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", columns, columns))

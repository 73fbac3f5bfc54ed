"""Noise and missing values.

The draws depend on the seed and never on the amount, so what a small amount corrupts, a larger
one corrupts too, in the same direction. Scales and replacements come from training rows alone.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from heldout._data.dataset import Dataset
from heldout._data.schema import column_kind, is_duration
from heldout._studies.conditions.columns import edit_columns
from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class LabelNoise:
    """A share of the training labels become another class; numbers get normal noise."""

    amount: float
    seed: int
    train: Array

    def apply(self, data: Dataset) -> Dataset:
        rng, rows, train = np.random.default_rng(self.seed), data.rows, np.unique(self.train)
        truth = rows.truth.copy()
        if rows.classes is None:
            truth[train] += self.amount * truth[train].std() * rng.standard_normal(len(train))
        else:
            order, shifts = rng.permutation(train), rng.integers(1, len(rows.classes), len(train))
            wrong = order[: round(self.amount * len(train))]
            truth[wrong] = (truth[wrong] + shifts[: len(wrong)]) % len(rows.classes)
        return data.replace(rows=replace(rows, truth=truth))


@dataclass(frozen=True, eq=False)
class _CellDamage:
    """A random change to the features of the training rows, the test rows or both."""

    amount: float
    seed: int
    train: Array
    # "train", "test" or "both".
    where: str

    def apply(self, data: Dataset) -> Dataset:
        exposed = np.full(len(data), self.where != "train")
        exposed[self.train] = self.where != "test"

        def edit(position: int, values: pd.Series) -> pd.Series:
            return self._damage(values, exposed, np.random.default_rng([self.seed, position]))

        return data.replace(X=edit_columns(data.X, edit))

    def _damage(self, values: pd.Series, exposed: Array, rng: np.random.Generator) -> pd.Series:
        raise NotImplementedError


class FeatureNoise(_CellDamage):
    """Numbers get normal noise. In other columns a share of the cells is drawn afresh."""

    def _damage(self, values: pd.Series, exposed: Array, rng: np.random.Generator) -> pd.Series:
        size = len(values)
        if column_kind(values) == "number" and not is_duration(values):
            numbers = pd.Series(values.to_numpy(dtype=np.float64, na_value=np.nan))
            spread = np.nan_to_num(numbers.iloc[self.train].std(ddof=0))
            return numbers + self.amount * spread * exposed * rng.standard_normal(size)
        redrawn = exposed & (rng.random(size) < self.amount)
        source = np.where(redrawn, rng.choice(self.train, size), np.arange(size))
        return values.take(source).reset_index(drop=True)


class MissingCells(_CellDamage):
    """Each cell goes missing with this probability, whatever it or its row holds."""

    def _damage(self, values: pd.Series, exposed: Array, rng: np.random.Generator) -> pd.Series:
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biu":
            values = values.astype(np.float64)
        return values.mask(exposed & (rng.random(len(values)) < self.amount))

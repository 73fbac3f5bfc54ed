"""The cluster-robust variance of a mean, and its degrees of freedom."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class Clusters:
    """Which independent unit each item belongs to, numbered from 0."""

    codes: Array

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.codes).astype(np.float64)

    @cached_property
    def shares(self) -> Array:
        return self.sizes / len(self.codes)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def effective_count(self) -> float:
        return 1 / float(self.shares @ self.shares)

    def contributions(self, values: Array) -> Array:
        """What each cluster adds to the error of the items' mean."""
        centred = (values - values.mean()) / len(values)
        return centred if len(self) == len(values) else np.bincount(self.codes, centred)

    def variance(self, values: Array) -> tuple[float, float]:
        """Of the items' mean, with its degrees of freedom.

        This is CR2, with the degrees of freedom of Imbens and Kolesár (2016), and scaled to be
        unbiased under the same random-effects model. Equal sizes give the usual CR1 and G - 1.
        """
        squares, count = self.contributions(values) ** 2, len(self)
        if not np.ptp(self.sizes):
            return float(squares.sum()) * count / (count - 1), count - 1.0
        share, correlation = self.shares, self._intraclass_correlation(values, squares)
        own = share * (1 + (self.sizes - 1) * correlation)
        own, weight = own / own.sum(), 1 / (1 - share)
        # The contributions' covariance is then diag(own) + share ⊗ other + other ⊗ share.
        other = share / 2 - own
        mean = float(weight @ (own + 2 * share * other))
        square = (
            weight**2 @ (own * (own + 4 * share * other))
            + 2 * (weight @ (share * other)) ** 2
            + 2 * (weight @ share**2) * (weight @ other**2)
        )
        return float(weight @ squares) / mean, float(np.clip(mean**2 / square, 1, count - 1))

    def _intraclass_correlation(self, values: Array, squares: Array) -> float:
        """By the one-way analysis of variance."""
        items, count = len(values), len(self)
        between = float(squares @ (items**2 / self.sizes))
        within = max(float(values.var()) * items - between, 0) / (items - count)
        size = items * (1 - 1 / self.effective_count) / (count - 1)
        shared = max(between / (count - 1) - within, 0) / size
        return shared / (shared + within) if shared else 0.0

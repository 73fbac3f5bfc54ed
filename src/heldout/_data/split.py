"""One division of the rows into training and test rows."""

from dataclasses import dataclass

import numpy as np

from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class Split:
    """Positions among `size` rows. Within a repeat, no row is tested twice."""

    repeat: int
    fold: int
    size: int
    test: Array
    # None means all the other rows; storing those would make leave-one-out quadratic in memory.
    listed_train: Array | None = None

    @property
    def train(self) -> Array:
        if self.listed_train is not None:
            return self.listed_train
        keep = np.ones(self.size, dtype=bool)
        keep[self.test] = False
        return np.flatnonzero(keep)

    @property
    def train_size(self) -> int:
        return self.size - len(self.test) if self.listed_train is None else len(self.listed_train)

    @property
    def distinct_train_size(self) -> int:
        """Less than `train_size` where rows were drawn with replacement, as by a bootstrap."""
        if self.listed_train is None:
            return self.train_size
        return int(np.count_nonzero(np.bincount(self.listed_train)))

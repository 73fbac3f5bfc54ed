"""The one input of every metric."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout._data.rows import CostColumns, Rows, take_costs
from heldout._util.types import Array


class Undefined(Exception):
    """A metric has no value on this sample. The message is the reason."""


class OneClass(Undefined):
    """A metric that compares the classes has rows of one class only."""

    def __str__(self) -> str:
        return "only one class is present"


@dataclass(frozen=True, eq=False)
class Scales:
    """What MASE divides each row's error by. No other metric waits for them."""

    compute: Callable[[], Array]

    @cached_property
    def values(self) -> Array:
        """Raises `Undefined` if some row has none."""
        return self.compute()

    def take(self, rows: Array | slice) -> "Scales":
        return Scales(partial(self._of, rows))

    def _of(self, rows: Array | slice) -> Array:
        return self.values[rows]


@dataclass(frozen=True, eq=False)
class Sample:
    """The true values of some rows, with one model's outputs for them."""

    truth: Array
    outputs: Outputs
    classes: Classes | None = None
    weights: Array | None = None
    cost_columns: CostColumns | None = None
    scales: Scales | None = None

    @classmethod
    def of(cls, rows: Rows, outputs: Outputs, scales: Scales | None = None) -> "Sample":
        return cls(rows.truth, outputs, rows.classes, rows.weights, rows.cost_columns, scales)

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Array | slice) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        costs = take_costs(self.cost_columns, rows)
        outputs, scales = self.outputs.take(rows), self.scales and self.scales.take(rows)
        return Sample(self.truth[rows], outputs, self.classes, weights, costs, scales)

    @cached_property
    def weight(self) -> Array:
        """The weights, or ones."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def total(self) -> float:
        total = float(len(self) if self.weights is None else self.weights.sum())
        if not total:
            raise Undefined("no row has any weight")
        return total

    def mean(self, values: Array) -> float:
        if self.weights is None and values.dtype == bool:
            return int(np.count_nonzero(values)) / self.total
        weighted = values if self.weights is None else values * self.weights
        return float(np.sum(weighted, dtype=np.float64)) / self.total

    @property
    def class_count(self) -> int:
        assert self.classes is not None
        return len(self.classes)

    @property
    def class_sizes(self) -> Array:
        return np.bincount(self.truth, self.weights, self.class_count)

    @property
    def rarest_class(self) -> int:
        sizes = self.class_sizes
        return int(np.argmin(np.where(sizes > 0, sizes, np.inf)))

    @property
    def positive(self) -> int:
        assert self.classes is not None
        assert self.classes.positive is not None
        return self.classes.positive

    @property
    def prediction(self) -> Array:
        if self.outputs.prediction is None:
            raise Undefined("the model gives no predictions")
        return self.outputs.prediction

    @property
    def score(self) -> Array:
        if self.outputs.score is None:
            raise Undefined("the model gives no scores, only predictions")
        return self.outputs.score

    @property
    def probability(self) -> Array:
        """The scores, provided that they are probabilities."""
        if self.outputs.score is None or not self.outputs.probabilistic:
            raise Undefined("the model gives no probabilities")
        return self.outputs.score

    @cached_property
    def cell(self) -> Array:
        """Each row's position in the flattened confusion matrix."""
        return np.asarray(self.truth.astype(np.intp) * self.class_count + self.prediction)

    @cached_property
    def confusion(self) -> Array:
        """Weighted counts with true classes as rows: integers or float64, whatever the scores."""
        k = self.class_count
        return np.bincount(self.cell, self.weights, k * k).reshape(k, k)

    @cached_property
    def margins(self) -> tuple[Array, Array, Array]:
        """The confusion matrix's diagonal, the sums of its rows and the sums of its columns."""
        if (k := self.class_count) ** 2 <= len(self):
            counts = self.confusion.astype(np.float64)
            return counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
        # The matrix would be larger than the rows.
        truth, prediction, weight = self.truth, self.prediction, self.weight.astype(np.float64)
        correct = np.bincount(truth, weight * (truth == prediction), k)
        return correct, np.bincount(truth, weight, k), np.bincount(prediction, weight, k)

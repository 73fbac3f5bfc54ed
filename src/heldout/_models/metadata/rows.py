"""What is known of the rows of one fit, beside their features and labels."""

from dataclasses import dataclass

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.rows import CodedColumn
from heldout._data.zones import with_offsets
from heldout._plans.forward import needs_dates
from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class Metadata:
    """A value for each row of a fit, or None. Times are ranks."""

    weights: Array | None = None
    groups: Array | None = None
    time: Array | None = None
    # The column whose distinct values those ranks count.
    times: CodedColumn | None = None

    @classmethod
    def of(cls, data: Dataset) -> "Metadata":
        time = data.rows.time
        return cls(data.weights, data.groups, None if time is None else time.codes, time)

    @property
    def _columns(self) -> tuple[Array | None, ...]:
        return self.weights, self.groups, self.time

    @property
    def size(self) -> int:
        """The number of rows; 0 when nothing is known of them."""
        return next((len(own) for own in self._columns if own is not None), 0)

    def take(self, rows: Array) -> "Metadata":
        weights, groups, time = (None if own is None else own[rows] for own in self._columns)
        return Metadata(weights, groups, time, self.times)

    def time_for(self, model: object) -> Array:
        """Ranks, or the dates themselves for a model whose own plan has a span of time."""
        assert self.time is not None
        if self.times is None or not needs_dates(getattr(model, "plan", None)):
            return self.time
        return np.asarray(with_offsets(self.times)[self.time])


class TellsItsKeywords:
    """An estimator whose `fit` takes keywords that depend on the instance, and not on its class."""

    def takes(self, argument: str) -> bool:
        raise NotImplementedError

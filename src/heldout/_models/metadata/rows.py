"""What is known of the rows of one fit, beside their features and labels."""

from dataclasses import dataclass

from heldout._data.dataset import Dataset
from heldout._util.types import Array


@dataclass(frozen=True, eq=False)
class Metadata:
    """A value for each row of a fit, or None. Times are ranks."""

    weights: Array | None = None
    groups: Array | None = None
    time: Array | None = None

    @classmethod
    def of(cls, data: Dataset) -> "Metadata":
        time = data.rows.time
        return cls(data.weights, data.groups, None if time is None else time.codes)

    @property
    def size(self) -> int:
        """The number of rows; 0 when nothing is known of them."""
        return next((len(own) for own in vars(self).values() if own is not None), 0)

    def take(self, rows: Array) -> "Metadata":
        return Metadata(*(None if own is None else own[rows] for own in vars(self).values()))


class TellsItsKeywords:
    """An estimator whose `fit` takes keywords that depend on the instance, and not on its class."""

    def takes(self, argument: str) -> bool:
        raise NotImplementedError

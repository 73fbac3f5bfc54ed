"""The table that users pass in: the public face of a `Dataset`."""

from typing import Any

from heldout._data.dataset import Dataset
from heldout._util.text import count_of
from heldout._util.types import Array, Task


class Data:
    """Features and a target, with any groups, times, series and weights.

    Rows pair by position. pandas inputs whose indexes are in different orders get a warning.

    Args:
        X: An array, a sparse matrix, a pandas or polars frame, or a list of texts.
        y: Labels or numbers. Rows without one are left out, with a warning.
        groups: Rows of one group (a patient, a speaker) are never split between training and test.
        time: Numbers, dates or ordered categories. Models then train on earlier rows than they
            are tested on.
        series: Stores or sensors that recur in the future: a value for each row, or the name of a
            column of X. Unlike groups, they are on both sides of a split, and may be a feature.
        weights: Relative importance, for fitting and scoring. They are scaled to mean 1.
        positive: The positive class of two.
        task: "classification" or "regression". By default the estimator's kind decides, and
            failing that the target: text, two values or at most 20 whole numbers are classes.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        time: Any = None,
        series: Any = None,
        weights: Any = None,
        positive: object = None,
        task: str | None = None,
    ) -> None:
        self._dataset = Dataset(
            X,
            y,
            groups=groups,
            time=time,
            series=series,
            weights=weights,
            positive=positive,
            task=task,
        )

    @property
    def X(self) -> Any:
        """The features of the rows that have a target."""
        return self._dataset.X

    @property
    def y(self) -> Array:
        return self._dataset.y

    @property
    def groups(self) -> Array | None:
        return self._dataset.groups

    @property
    def time(self) -> Array | None:
        return self._dataset.time

    @property
    def series(self) -> Array | None:
        return self._dataset.series

    @property
    def weights(self) -> Array | None:
        return self._dataset.weights

    @property
    def task(self) -> Task:
        """One of "binary", "multiclass" and "regression"."""
        return self._dataset.task

    @property
    def classes(self) -> tuple[Any, ...] | None:
        """Sorted, or in the order of an ordered categorical."""
        return self._dataset.classes

    @property
    def positive(self) -> Any:
        return self._dataset.positive

    def __len__(self) -> int:
        return len(self._dataset)

    def __repr__(self) -> str:
        positive = "" if self.positive is None else f", positive={self.positive!r}"
        return f"<Data: {count_of(len(self), 'row')}, {self.task}{positive}>"


def wrap(dataset: Dataset) -> Data:
    data = object.__new__(Data)
    data._dataset = dataset
    return data


def unwrap(value: Any) -> Any:
    """The `Dataset` behind a `Data`. Anything else comes back as it is."""
    return value._dataset if isinstance(value, Data) else value

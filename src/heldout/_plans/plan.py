"""The base class of plans, and what the rest of heldout asks of one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from heldout._data.data import Data, unwrap
from heldout._data.dataset import Dataset
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._plans.timeline import Length


class Plan(ABC):
    """A way to split data. Made by `holdout`, `kfold`, `leave_one_out` or `forward`."""

    def splits(self, data: Data | Dataset, seed: int = 0) -> list[Split]:
        """The splits of this data, each with `train` and `test` positions."""
        return self._splits(unwrap(data), seed)

    @abstractmethod
    def _splits(self, data: Dataset, seed: int) -> list[Split]: ...

    @abstractmethod
    def _describe(self, rows: Rows, splits: Sequence[Split]) -> str: ...

    def _in_prose(self, rows: Rows, splits: Sequence[Split]) -> str:
        return self._describe(rows, splits)

    @property
    def _gap(self) -> Length | None:
        return None


def describe_plan(plan: Plan, rows: Rows, splits: Sequence[Split] = ()) -> str:
    """The plan in words, as it runs on these rows. Its splits, if given, make sizes exact."""
    return plan._describe(rows, splits)


def describe_plan_in_prose(plan: Plan, rows: Rows, splits: Sequence[Split] = ()) -> str:
    """The same, worded to follow "using" in a methods paragraph."""
    return plan._in_prose(rows, splits)


def time_gap(plan: Plan | None) -> Length | None:
    """What is left out before each test block. None unless the plan takes rows to be in time."""
    return None if plan is None else plan._gap


def stratification_suffix(rows: Rows) -> str:
    """How rows are assigned to folds, as the end of a description."""
    stratified = "" if rows.classes is None else ", stratified"
    return stratified + ("" if rows.groups is None else ", groups kept whole")

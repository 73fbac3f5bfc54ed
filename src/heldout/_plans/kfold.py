"""Repeated k-fold cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._plans.plan import Plan, stratification_suffix
from heldout._plans.stratification import (
    assign_groups,
    count_units,
    rows_of_parts,
    shuffled_by_class,
)
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError
from heldout._util.seeds import derive_seed
from heldout._util.text import count_of
from heldout._util.types import Array


def kfold(k: int = 10, *, repeats: int = 1) -> Plan:
    """Test every row once in each repeat, in `k` shuffled folds: stratified, with groups whole.

    Data with a time is never shuffled: there this means `forward(k)`.
    """
    return KFold(
        whole_number(k, "the number of folds", least=2),
        whole_number(repeats, "the number of repeats", least=1),
    )


@dataclass(frozen=True)
class KFold(Plan):
    """Repeated k-fold cross-validation, stratified and with groups kept whole."""

    k: int
    repeats: int = 1

    def _splits(self, data: Dataset, seed: int) -> list[Split]:
        self._check(data)
        return [
            Split(repeat, fold, len(data), test)
            for repeat in range(self.repeats)
            for fold, test in enumerate(
                self._test_folds(data.rows, derive_seed(seed, "kfold", repeat))
            )
        ]

    def _test_folds(self, rows: Rows, seed: int) -> list[Array]:
        rng = np.random.default_rng(seed)
        if rows.groups is not None:
            return rows_of_parts(assign_groups(rows, [1 / self.k] * self.k, rng))
        order = shuffled_by_class(rows, rng)
        return [np.sort(order[fold :: self.k]) for fold in range(self.k)]

    def _check(self, data: Dataset) -> None:
        units = count_units(data.rows)
        if units >= self.k:
            return
        grouped = data.rows.groups is not None
        what = data.origin.column("groups") if grouped else "the data"
        fix = f"Use {units} folds or fewer." if units > 1 else "At least 2 are needed."
        found = count_of(units, "group" if grouped else "row")
        raise InputError(f"{what} has {found}, too few for {self.k} folds. {fix}")

    def _describe(self, rows: Rows, splits: Sequence[Split]) -> str:
        return f"{self.repeats} x {self.k}-fold cross-validation{stratification_suffix(rows)}"

    def _in_prose(self, rows: Rows, splits: Sequence[Split]) -> str:
        repeats = f"{self.repeats} repeats of " if self.repeats > 1 else ""
        stratified = "" if rows.classes is None else "stratified "
        groups = "" if rows.groups is None else ", groups kept whole"
        return f"{repeats}{stratified}{self.k}-fold cross-validation{groups}"

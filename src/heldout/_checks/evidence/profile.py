"""What several checks need to know about the data, each worked out once."""

from functools import cached_property

import numpy as np

from heldout._checks.context import PreFitContext
from heldout._checks.evidence.columns import Feature, as_table, read_columns
from heldout._checks.evidence.duplicates import Duplicates, find_duplicates
from heldout._checks.evidence.groups import GroupColumn, find_group_columns
from heldout._checks.evidence.identifiers import why_identifier
from heldout._checks.evidence.time_column import TimeColumn, find_time_column
from heldout._data.features import as_pandas
from heldout._plans.splitter import Splitter
from heldout._util.seeds import derive_seed
from heldout._util.types import Array


class DataProfile:
    def __init__(self, context: PreFitContext) -> None:
        self.context = context
        self.rows = context.data.rows
        self.origin = context.data.origin

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.context.seed, "checks", purpose))

    @cached_property
    def columns(self) -> list[Feature]:
        return read_columns(self.context.data.X, self.rows)

    @cached_property
    def identifiers(self) -> dict[Feature, str]:
        """The columns that name single rows, and what gives each away."""
        alone = len(self.columns) == 1
        reasons = {} if alone else {c: why_identifier(c, self.rows) for c in self.columns}
        return {column: reason for column, reason in reasons.items() if reason}

    @cached_property
    def duplicates(self) -> Duplicates:
        columns = [column for column in self.columns if column not in self.identifiers]
        return find_duplicates(self.context.data.X, columns, self.rows.truth)

    @cached_property
    def group_columns(self) -> list[GroupColumn]:
        """The columns that look like undeclared groups, the likeliest first."""
        if self.rows.groups is not None:
            return []
        return find_group_columns(
            self.columns, self.rows, self.duplicates.originals, self.rng("entities")
        )

    @cached_property
    def group_codes(self) -> Array | None:
        """Each row's group, whether declared or suspected."""
        if self.rows.groups is not None:
            return self.rows.groups.codes
        return self.group_columns[0].column.codes if self.group_columns else None

    @cached_property
    def time_column(self) -> TimeColumn | None:
        originals, rng = self.duplicates.originals, self.rng("clock")
        return find_time_column(self.columns, self.identifiers, self.rows, originals, rng)

    @property
    def shuffles(self) -> bool:
        """Whether the rows are split with no regard to time."""
        return self.context.plan is not None and not self.context.in_time

    def tested_with_known_value(self, column: Feature) -> int:
        """How many test rows have a value in this column that their training rows also have."""
        data, test = self.context.data, self.context.test
        if test is None:
            return int(self.seen_in_training(column.codes).sum())
        label = column.label
        known, tested = (
            as_pandas(X[:, [label]].toarray())[0] if hasattr(X, "toarray") else as_pandas(X)[label]
            for X in (as_table(side.X) for side in (data, test))
        )
        return int(np.count_nonzero(tested.isin(known.dropna())))

    def seen_in_training(self, codes: Array) -> Array:
        """The rows that are tested on a model of some row with the same code."""
        plan, groups = self.context.plan, self.rows.groups
        splits = self.context.splits
        if not isinstance(plan, Splitter) and len(splits) == len(codes) and groups is None:
            return np.asarray(np.bincount(codes)[codes] > 1)
        found = np.zeros(len(codes), dtype=bool)
        sizes = np.bincount(codes)
        for split in splits:
            if split.repeat and not isinstance(plan, Splitter):
                break
            tested = codes[split.test]
            if split.listed_train is None:
                _, inverse, counts = np.unique(tested, return_inverse=True, return_counts=True)
                found[split.test] |= sizes[tested] > counts[inverse]
            else:
                found[split.test] |= np.isin(tested, codes[split.listed_train], kind="table")
        return found

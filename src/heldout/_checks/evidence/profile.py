"""What several checks need to know about the data."""

from functools import cached_property

import numpy as np

from heldout._checks.context import PreFitContext
from heldout._checks.evidence.columns import Feature, as_table, read_columns
from heldout._checks.evidence.duplicates import find_duplicates
from heldout._checks.evidence.identifiers import find_group_columns, why_identifier
from heldout._checks.evidence.time_column import TimeColumn, find_time_column
from heldout._data.features import as_pandas
from heldout._data.rows import is_fixed_within
from heldout._plans.plan import time_gap
from heldout._plans.splitter import Splitter
from heldout._util.seeds import derive_seed
from heldout._util.types import Array


class DataProfile:
    """The facts about the data that checks share, each worked out on first use."""

    def __init__(self, context: PreFitContext) -> None:
        self.context, self.rows, self.origin = context, context.data.rows, context.data.origin
        self.has_classes = self.rows.classes is not None
        self.has_splitter = isinstance(context.plan, Splitter)
        # Whether the user has said that the rows follow each other in time.
        self.in_time = time_gap(context.plan) is not None or self.rows.time is not None
        self.shuffles = context.plan is not None and not self.in_time

    def rng(self, purpose: str) -> np.random.Generator:
        """The purpose is part of the seed, so rewording it changes what is sampled."""
        return np.random.default_rng(derive_seed(self.context.seed, "checks", purpose))

    def role_columns(self, role: str) -> tuple[str, ...]:
        """The name of the column behind a role such as "y", if it has one."""
        return (self.origin.columns[role],) if role in self.origin.columns else ()

    @cached_property
    def target(self) -> Feature:
        name, values = self.origin.columns.get("y", ""), self.rows.truth.astype(float)
        return Feature(name, "text" if self.has_classes else "number", values)

    @cached_property
    def columns(self) -> list[Feature]:
        return read_columns(self.context.data.X, self.rows)

    def describes_series(self, column: Feature) -> bool:
        """Whether it is the declared series, or a fact about each, such as its name or region."""
        series = self.rows.series
        return series is not None and is_fixed_within(column.values, series.codes)

    @cached_property
    def identifiers(self) -> dict[Feature, str]:
        """The columns that identify single rows, each with the reason to think so."""
        columns = self.columns if len(self.columns) > 1 else []
        found = {c: reason for c in columns if (reason := why_identifier(c, self.rows))}
        return {c: reason for c, reason in found.items() if not self.describes_series(c)}

    @cached_property
    def non_identifiers(self) -> list[Feature]:
        return [column for column in self.columns if column not in self.identifiers]

    @cached_property
    def original_of(self) -> Array:
        """For each row, the first row that it duplicates, or else itself."""
        return find_duplicates(self.context.data.X, self.non_identifiers, self.rows.truth)

    @cached_property
    def originals(self) -> Array:
        return np.flatnonzero(self.original_of == np.arange(len(self.rows)))

    @cached_property
    def group_columns(self) -> list[Feature]:
        """The columns that look like undeclared groups, the likeliest first."""
        if self.rows.groups is not None or len(self.columns) == 1:
            return []
        classes, rng = len(self.rows.classes or ()), self.rng("entities")
        columns, known = self.columns, self.describes_series
        return find_group_columns(columns, self.target, classes, self.originals, rng, known)

    @cached_property
    def groups(self) -> Array | None:
        """Each row's group, whether declared or suspected, or else its series."""
        if self.rows.groups is not None:
            return self.rows.groups.codes
        if self.group_columns:
            return self.group_columns[0].codes
        return None if self.rows.series is None else self.rows.series.codes

    @cached_property
    def time(self) -> TimeColumn | None:
        """The feature that looks like an undeclared time."""
        return find_time_column(self.non_identifiers, self.rows, self.originals, self.rng("clock"))

    def tested_with_known_value(self, column: Feature) -> int:
        """How many test rows have a value in this column that their training rows also have."""
        data, test, label = self.context.data, self.context.test, column.label
        if test is None:
            return int(self.seen_in_training(column.codes).sum())
        known, tested = (
            as_pandas(X[:, [label]].toarray())[0] if hasattr(X, "toarray") else as_pandas(X)[label]
            for X in (as_table(side.X) for side in (data, test))
        )
        return int(np.count_nonzero(tested.isin(known.dropna())))

    def seen_in_training(self, codes: Array) -> Array:
        """Whether each row is tested on a model that was trained on a row with the same code."""
        splits, sizes = self.context.splits, np.bincount(codes)
        if not self.has_splitter and len(splits) == len(codes) and self.rows.groups is None:
            return np.asarray(sizes[codes] > 1)
        found = np.zeros(len(codes), dtype=bool)
        for split in splits:
            if split.repeat and not self.has_splitter:
                break
            tested = codes[split.test]
            if split.listed_train is None:
                _, inverse, counts = np.unique(tested, return_inverse=True, return_counts=True)
                found[split.test] |= sizes[tested] > counts[inverse]
            else:
                found[split.test] |= np.isin(tested, codes[split.listed_train], kind="table")
        return found

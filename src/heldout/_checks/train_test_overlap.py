"""train-test-overlap: rows or groups on both sides of a separate test set or a splitter."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from heldout._checks import fixes
from heldout._checks.evidence.columns import Feature, read_columns, stack_tables
from heldout._checks.evidence.duplicates import find_duplicates, row_keys
from heldout._checks.evidence.measures import MOST
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding
from heldout._data.classes import label_text
from heldout._data.dataset import Dataset
from heldout._data.rows import Rows
from heldout._plans.defaults import feasible_folds
from heldout._plans.kfold import KFold
from heldout._util.text import count_of, join_words
from heldout._util.types import Array

CODE = "train-test-overlap"
# Real tables hold the odd pair of equal rows, and a fair split may part one.
MIN_ROWS, MIN_PROPORTION = 3, 0.01
MIN_Z = 4.5  # An excess of matches by fewer standard errors may be chance.


def check(profile: DataProfile) -> Iterator[Finding]:
    if (test := profile.context.test) is not None:
        yield from _rows_in_test_set(profile, test)
        yield from _groups_in_test_set(profile, test)
    elif profile.has_splitter:
        yield from _across_splitter(profile)


def _rows_in_test_set(profile: DataProfile, test: Dataset) -> Iterator[Finding]:
    size, X = len(profile.rows), stack_tables(profile.context.data.X, test.X)
    truth = np.concatenate([profile.rows.truth, test.rows.truth])
    # A copy is still one after it has been given a new number.
    ids = {column.label for column in profile.identifiers}
    both = read_columns(X, Rows(truth, profile.rows.classes, np.arange(len(truth))))
    compared = [column for column in both if column.label not in ids]
    source = find_duplicates(X, compared, truth)[size:]
    if len(both) == X.shape[1]:
        keys = row_keys((column.values for column in compared), truth)
        source = np.minimum(source, _excess_matches(keys, size))
    identifiers = [column for column in both if column.label in ids]
    for key in identifiers:
        source = np.minimum(source, _same_by_identifier(key, both, truth, size))
    if not (count := int(np.count_nonzero(source < size))):
        return
    first = int(np.argmax(source < size))
    copy, original = int(test.rows.position[first]), int(profile.rows.position[source[first]])
    matters = count >= max(min(MIN_ROWS, len(test)), MIN_PROPORTION * len(test))
    pair = size + first, source[first]
    renamed = [repr(c.label) for c in identifiers if c.values[pair[0]] != c.values[pair[1]]]
    apart = f", apart from {join_words(renamed)}" if renamed else ""
    message = (
        f"The training rows hold {count:,} of the {count_of(len(test), 'test row')}: "
        f"{test.origin.row(copy)} of the test set, for one, is {profile.origin.row(original)} "
        f"of the data{apart}. Remove them from one side."
    )
    evidence = {"shared_rows": count, "test_rows": len(test), "example": [original, copy]}
    yield Finding(CODE, "error" if matters else "warning", message, evidence=evidence)


def _excess_matches(keys: Array, size: int) -> Array:
    """For each test row, an equal training row, if far more have one than chance allows.

    After a fair split, a test row has a match in training as often as a training row has.
    """
    tested = np.arange(size, len(keys))
    codes = pd.factorize(keys)[0]
    first = np.unique(codes, return_index=True)[1][codes[tested]]
    fair = np.mean(np.bincount(codes[:size])[codes[:size]] > 1)
    found = np.mean(first < size)
    pooled = (fair * size + found * len(tested)) / len(keys)
    # Matches in training come in pairs, which doubles their variance.
    error = np.sqrt(pooled * (1 - pooled) * (2 / size + 1 / len(tested)))
    # Training rows without any match may have had theirs removed, and then show nothing of chance.
    return np.where((first < size) & (fair > 0) & (found - fair > MIN_Z * error), first, tested)


def _same_by_identifier(key: Feature, columns: Sequence[Feature], truth: Array, size: int) -> Array:
    """For each test row, the row with its identifier and all its values, or else its own place.

    This finds rows whose other values are too common to tell. Two sets may also be numbered
    apart, each from 1, and then rows with one number mostly differ.
    """
    tested = np.arange(size, len(truth))
    codes = pd.factorize(key.values, use_na_sentinel=False)[0]
    first = np.unique(codes, return_index=True)[1][codes[tested]]
    known = (first < size) & ~np.isnan(key.values[tested])
    same = known.copy()
    for values in (truth, *(column.values for column in columns)):
        own, other = values[tested], values[first]
        same &= (own == other) | (np.isnan(own) & np.isnan(other))
    return np.where(same & (same.sum() >= max(MOST * known.sum(), MIN_ROWS)), first, tested)


def _groups_in_test_set(profile: DataProfile, test: Dataset) -> Iterator[Finding]:
    own, other = profile.rows.groups, test.rows.groups
    if own is None or other is None:
        return
    known, tested = (
        {label_text(value) for value in side.values[np.unique(side.codes)].tolist()}
        for side in (own, other)
    )
    if shared := sorted(known & tested):
        message = (
            f"The training rows hold {len(shared):,} of the test set's "
            f"{count_of(len(tested), 'group')}, such as {shared[0]!r}. "
            "Move each group wholly to one side."
        )
        evidence = {"shared_groups": len(shared), "test_groups": len(tested)}
        yield Finding(CODE, "error", message, profile.role_columns("groups"), evidence)


def _across_splitter(profile: DataProfile) -> Iterator[Finding]:
    listed = any(split.listed_train is not None for split in profile.context.splits)
    if listed and (count := int(profile.seen_in_training(np.arange(len(profile.rows))).sum())):
        cure = _own_folds(profile)
        message = (
            f"The splitter tests {count_of(count, 'row')} that it also trains on. "
            f"Keep its sides apart{f', or use {cure}' if cure else ''}."
        )
        yield Finding(CODE, "error", message, (), {"shared_rows": count}, cure)
    if (groups := profile.rows.groups) is None:
        return
    if count := len(np.unique(groups.codes[profile.seen_in_training(groups.codes)])):
        cure = _own_folds(profile)
        message = (
            f"The splitter puts {count_of(count, 'group')} on both sides of a split. Use one "
            f"that keeps groups whole, such as GroupKFold{f', or {cure}' if cure else ''}."
        )
        columns = profile.role_columns("groups")
        yield Finding(CODE, "error", message, columns, {"shared_groups": count}, cure)


def _own_folds(profile: DataProfile) -> str | None:
    k = feasible_folds(profile.rows)
    return f"plan=kfold({k})" if fixes.try_plan(profile, profile.rows, KFold(k)) else None

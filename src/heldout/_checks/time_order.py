"""Dated or drifting rows that are about to be shuffled."""

from collections.abc import Iterator

import numpy as np

from heldout._checks import fixes
from heldout._checks.evidence import names
from heldout._checks.evidence.association import is_sorted_by_target
from heldout._checks.evidence.columns import Feature, is_sorted
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.evidence.time_column import MAX_ROWS, TimeColumn, find_drift
from heldout._checks.finding import Finding
from heldout._plans.splitter import Splitter
from heldout._util.text import count_of
from heldout._util.types import Array

# Without a date, only a target that moves this smoothly is taken for a series.
SERIES = 0.95
_IF_FOR_FUTURE = "If the model is meant for the future"


def check(profile: DataProfile) -> Iterator[Finding]:
    if isinstance(profile.context.plan, Splitter) and profile.rows.time is not None:
        yield from _against_declared_time(profile, profile.rows.time.codes)
    if not profile.shuffles:
        return
    if profile.time_column is not None:
        yield from _dated(profile, profile.time_column)
    else:
        yield from _drifting(profile)


def _against_declared_time(profile: DataProfile, time: Array) -> Iterator[Finding]:
    """A splitter is followed exactly, though it knows nothing of the time."""
    splits = profile.context.splits
    if count := sum(bool(time[s.train].max() > time[s.test].min()) for s in splits):
        name, fix = profile.origin.columns.get("time"), fixes.forward(profile)
        yield Finding(
            "time-order",
            "warning",
            f"The rows have times, but in {count:,} of {count_of(len(splits), 'split')} the "
            f"splitter trains on later rows than it tests. {_IF_FOR_FUTURE}, {fix.advice}.",
            () if name is None else (name,),
            {"splits": count},
            fix.cure,
        )


def _dated(profile: DataProfile, time_column: TimeColumn) -> Iterator[Finding]:
    column, drift = time_column.column, time_column.drift
    if column.kind != "text" and not _trains_on_later(profile, column.values):
        return
    fix = fixes.time(profile, column)
    recurring = [
        e.column
        for e in profile.group_columns
        if not fixes.goes_with_time(profile, e.column, column)
    ]
    if recurring and fix.cure and drift is None:
        # The groups' finding carries the fix, and the two cannot both be followed.
        fix = fixes.Fix(f"declare it as the time, and do not group by {recurring[0].name!r}")
    what = "holds dates" if column.kind != "number" else "seems to count time"
    if drift is not None:
        what += f", and {drift.in_words} with it"
    plan = (
        "The plan ignores it"
        if column.kind == "text"
        else "The plan trains on later rows than it tests"
    )
    yield Finding(
        "time-order",
        "note" if drift is None else "warning",
        f"{fixes.quoted(column)} {what}. {plan}. {_IF_FOR_FUTURE}, {fix.advice}.",
        (column.name, *(other.name for other in time_column.others)),
        {"moments": len(column.sizes), "sorted": column.is_sorted},
        fix.cure,
    )


def _trains_on_later(profile: DataProfile, time: Array) -> bool:
    return any(np.nanmax(time[s.train]) > np.nanmin(time[s.test]) for s in profile.context.splits)


def _drifting(profile: DataProfile) -> Iterator[Finding]:
    rows, categorical = profile.duplicates.originals, profile.rows.classes is not None
    if not _trains_on_later(profile, np.arange(len(profile.rows))):
        return
    if (group_codes := profile.group_codes) is not None:
        # Rows of one group are alike for another reason.
        rows = rows[np.sort(np.unique(group_codes[rows], return_index=True)[1])]
    rows = rows[:: len(rows) // MAX_ROWS + 1]
    truth = profile.rows.truth[rows]
    features = [column for column in profile.columns if column not in profile.identifiers]
    if is_sorted_by_target(truth, categorical=categorical):
        return
    drift = find_drift(features, profile.rows, rows)
    if drift is None or any(_explains_order(column) for column in profile.columns):
        return
    counter = next((c for c in profile.identifiers if c.kind == "number" and _rises(c)), None)
    fix = fixes.forward(profile) if counter is None else fixes.time(profile, counter)
    if profile.group_columns and fix.cure:
        fix = fixes.Fix("test on the last rows, in place of grouping")
    # Files are put in order for many reasons, and most leave runs of equal targets.
    wanders = drift.of_target and not categorical and np.mean(np.diff(truth) != 0) > 0.8
    yield Finding(
        "time-order",
        "warning"
        if wanders and drift.proportion >= SERIES and profile.group_codes is None
        else "note",
        f"{drift.in_words.capitalize()} with the order of the rows, which the plan ignores. If "
        f"that order is time, and the model is meant for the future, {fix.advice}.",
        () if counter is None else (counter.name,),
        {"drift": round(drift.proportion, 3)},
        fix.cure,
    )


def _explains_order(column: Feature) -> bool:
    """Whether the file was sorted by it: by a name, a category or a quantity other than time."""
    if names.has_time_name(column):
        return False
    if column.kind == "text":
        if len(column.sizes) > 0.9 * len(column.values):
            lettered = not any(map(str.isdigit, "".join(column.examples)))
            return lettered and is_sorted(np.char.lower(column.examples))
        return len(column.sizes) > 2 and column.in_blocks
    return (
        column.is_sorted
        and len(column.sizes) > 2
        and (names.has_quantity_name(column) or len(column.sizes) < len(column.values) / 3)
    )


def _rises(column: Feature) -> bool:
    return bool((np.diff(column.values) > 0).all())

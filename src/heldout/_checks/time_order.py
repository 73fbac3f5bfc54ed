"""time-order: dated or drifting rows that are about to be shuffled."""

from collections.abc import Iterator

import numpy as np

from heldout._checks import fixes
from heldout._checks.evidence import measures, names
from heldout._checks.evidence.columns import Feature, is_sorted
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.evidence.time_column import MAX_ROWS, TimeColumn, find_drift
from heldout._checks.finding import Finding, Severity
from heldout._data.rows import CodedColumn
from heldout._util.text import count_of
from heldout._util.types import Array

CODE = "time-order"
# Files are sorted for many reasons, and most leave runs of equal targets. So without a date, only a
# target that drifts this much, and changes in this proportion of the rows, is taken for a series.
SERIES_DRIFT, SERIES_CHANGES = 0.95, 0.8
ROWS_PER_CATEGORY = 3  # A sorted number whose values recur this often is a category, not a counter.
_IF_FOR_FUTURE = "If the model is meant for the future"


def check(profile: DataProfile) -> Iterator[Finding]:
    if profile.has_splitter and profile.rows.time is not None:
        yield from _against_declared_time(profile, profile.rows.time.codes)
    if profile.context.test is not None:
        yield from _against_test_set(profile, profile.context.test.rows.time)
    if profile.shuffles:
        yield from _dated(profile, profile.time) if profile.time else _drifting(profile)


def _against_declared_time(profile: DataProfile, time: Array) -> Iterator[Finding]:
    """A splitter is followed exactly, though it knows nothing of the time."""
    if count := sum(_trains_on_later(profile, time)):
        fix, splits = fixes.forward(profile), count_of(len(profile.context.splits), "split")
        message = (
            f"The rows have times, but in {count:,} of {splits} the splitter trains on later rows "
            f"than it tests. {_IF_FOR_FUTURE}, {fix.advice}."
        )
        columns = profile.role_columns("time")
        yield Finding(CODE, "warning", message, columns, {"splits": count}, fix.cure)


def _against_test_set(profile: DataProfile, tested: CodedColumn | None) -> Iterator[Finding]:
    if tested is None or (trained := profile.rows.time) is None:
        return
    kinds = {side.values.dtype.kind for side in (trained, tested)}
    if len(kinds) > 1 and kinds & {"M", "m"}:
        return
    if count := int(np.count_nonzero(tested.decode() < trained.decode().max())):
        message = (
            f"The training rows reach later in time than {count:,} of the "
            f"{count_of(len(tested.codes), 'test row')}. {_IF_FOR_FUTURE}, test only on rows "
            "that follow them all."
        )
        yield Finding(CODE, "warning", message, profile.role_columns("time"), {"splits": 1})


def _dated(profile: DataProfile, time: TimeColumn) -> Iterator[Finding]:
    column, drift, text = time.column, time.drift, time.column.kind == "text"
    if not text and not any(_trains_on_later(profile, column.values)):
        return
    fix = fixes.time(profile, column)
    recurring = [c for c in profile.group_columns if not fixes.goes_with_time(profile, c, column)]
    if recurring and fix.cure and drift is None:
        # The groups' finding carries the fix, and the two cannot both be followed.
        fix = fixes.Fix(f"declare it as the time, and do not group by {recurring[0].name!r}")
    what = "holds dates" if column.kind != "number" else "seems to count time"
    what += f", and {drift.in_words} with it" if drift else ""
    fault = "ignores it" if text else "trains on later rows than it tests"
    message = f"{column.title} {what}. The plan {fault}. {_IF_FOR_FUTURE}, {fix.advice}."
    columns = (column.name, *(other.name for other in time.others))
    evidence = {"moments": len(column.sizes), "sorted": column.is_sorted}
    yield Finding(CODE, "warning" if drift else "note", message, columns, evidence, fix.cure)


def _trains_on_later(profile: DataProfile, time: Array) -> Iterator[bool]:
    for split in profile.context.splits:
        yield bool(np.nanmax(time[split.train]) > np.nanmin(time[split.test]))


def _drifting(profile: DataProfile) -> Iterator[Finding]:
    if not any(_trains_on_later(profile, np.arange(len(profile.rows)))):
        return
    rows, groups = profile.originals, profile.groups
    if groups is not None:
        # Rows of one group are alike for another reason.
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
    rows = rows[:: len(rows) // MAX_ROWS + 1]
    truth = profile.rows.truth[rows]
    if measures.is_sorted_by_target(truth, categorical=profile.has_classes):
        return
    drift = find_drift(profile.non_identifiers, profile.rows, rows)
    if drift is None or any(_explains_order(column) for column in profile.columns):
        return
    numbers = (column for column in profile.identifiers if column.kind == "number")
    counter = next((column for column in numbers if (np.diff(column.values) > 0).all()), None)
    fix = fixes.forward(profile) if counter is None else fixes.time(profile, counter)
    if profile.group_columns and fix.cure:
        fix = fixes.Fix("test on the last rows, in place of grouping")
    series = drift.of_target and drift.proportion >= SERIES_DRIFT and not profile.has_classes
    series = series and np.mean(np.diff(truth) != 0) > SERIES_CHANGES
    severity: Severity = "warning" if series and groups is None else "note"
    message = (
        f"{drift.in_words.capitalize()} with the order of the rows, which the plan ignores. If "
        f"that order is time, and the model is meant for the future, {fix.advice}."
    )
    columns = () if counter is None else (counter.name,)
    yield Finding(CODE, severity, message, columns, {"drift": round(drift.proportion, 3)}, fix.cure)


def _explains_order(column: Feature) -> bool:
    """Whether the file was sorted by it: by a name, a category or a quantity other than time."""
    if names.has_time_name(column):
        return False
    count, size = len(column.sizes), len(column.values)
    if column.kind != "text":
        quantity = names.has_quantity_name(column) or count < size / ROWS_PER_CATEGORY
        return column.is_sorted and count > 2 and quantity
    if count > measures.MOST * size:
        lettered = not any(map(str.isdigit, "".join(column.examples)))
        return lettered and is_sorted(np.char.lower(column.examples))
    return count > 2 and column.in_blocks

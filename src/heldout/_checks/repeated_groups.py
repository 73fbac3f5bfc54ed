"""repeated-groups: an undeclared patient, speaker or customer column."""

from collections.abc import Iterator

from heldout._checks import fixes
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding, Severity
from heldout._util.text import count_of


def check(profile: DataProfile) -> Iterator[Finding]:
    # Predicting the future of known customers is a fair question.
    severity: Severity = "note" if profile.in_time else "warning"
    scope = "The estimates are for the future of known groups. " if profile.in_time else ""
    first, likeliest = None, next(iter(profile.group_columns), None)
    for column in profile.group_columns:
        if not (shared := profile.tested_with_known_value(column)):
            continue
        groups, size, fix = len(column.sizes), float(column.sizes.mean()), _fix(profile, column)
        if first is not None and fix.cure:
            # Only one column can be the groups.
            fix = fixes.Fix(f"make this column the groups in place of {first.name!r}")
        first = column if fix.cure else first
        message = (
            f"{column.title} marks groups of similar rows: {groups:,} values, with {size:,.1f} "
            f"rows each on average. For {count_of(shared, 'test row')}, the model is trained on "
            f"the same group. {scope}If the model is meant for new groups, {fix.advice}."
        )
        if profile.rows.time is not None and profile.rows.series is None and column is likeliest:
            message += f" If they recur in the future, {fixes.series(profile, column).advice}."
        counts = {"groups": groups, "rows_per_group": round(size, 2), "test_rows_affected": shared}
        yield Finding("repeated-groups", severity, message, (column.name,), counts, fix.cure)


def _fix(profile: DataProfile, column: Feature) -> fixes.Fix:
    if profile.context.test is not None:
        return fixes.Fix("move each group wholly to the training or the test set")
    instead = "split by these groups in place of the time: they recur, which rules out both"
    if profile.in_time:
        return fixes.group_in_time(profile, column) or fixes.Fix(instead)
    time = profile.time if profile.shuffles else None
    if time and time.drift and not fixes.goes_with_time(profile, column, time.column):
        # The time's finding carries the fix, and the two cannot both be followed.
        timed = fixes.time(profile, time.column).cure
        return fixes.Fix(instead) if timed else fixes.group(profile, column)
    return fixes.group(profile, column)

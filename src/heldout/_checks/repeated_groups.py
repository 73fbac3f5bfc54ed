"""An undeclared patient, speaker or customer column."""

from collections.abc import Iterator

from heldout._checks import fixes
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding
from heldout._util.text import count_of


def check(profile: DataProfile) -> Iterator[Finding]:
    first = None
    for entity in profile.group_columns:
        column = entity.column
        if not (shared := profile.tested_with_known_value(column)):
            continue
        groups, size = len(column.sizes), float(column.sizes.mean())
        fix = _fix(profile, column)
        if first is not None and fix.cure:
            # Only one column can be the groups.
            fix = fixes.Fix(f"make this column the groups in place of {first.name!r}")
        first = column if fix.cure else first
        # Predicting the future of known customers is a fair question.
        in_time = profile.context.in_time
        scope = "The estimates are for the future of known groups. " if in_time else ""
        yield Finding(
            "repeated-groups",
            "note" if in_time else "warning",
            f"{fixes.quoted(column)} marks groups of similar rows: {groups:,} values, with "
            f"{size:,.1f} rows each on average. For {count_of(shared, 'test row')}, the model is "
            f"trained on the same group. {scope}If the model is meant for new groups, "
            f"{fix.advice}.",
            (column.name,),
            {"groups": groups, "rows_per_group": round(size, 2), "test_rows_affected": shared},
            fix.cure,
        )


def _fix(profile: DataProfile, column: Feature) -> fixes.Fix:
    if profile.context.test is not None:
        return fixes.Fix("move each group wholly to the training or the test set")
    instead = fixes.Fix(
        "split by these groups in place of the time: they recur, which rules out both"
    )
    if profile.context.in_time:
        return fixes.group_in_time(profile, column) or instead
    time_column = profile.time_column if profile.shuffles else None
    if (
        time_column
        and time_column.drift
        and not fixes.goes_with_time(profile, column, time_column.column)
    ):
        # The time's finding carries the fix, and the two cannot both be followed.
        return (
            instead
            if fixes.time(profile, time_column.column).cure
            else fixes.group(profile, column)
        )
    return fixes.group(profile, column)

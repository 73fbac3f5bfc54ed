"""id-column: identifiers and running numbers used as features."""

from collections.abc import Iterator

from heldout._checks import fixes
from heldout._checks.evidence import names
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.identifiers import MIN_UNNAMED_GROUPS
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding, Severity


def check(profile: DataProfile) -> Iterator[Finding]:
    found = {column: why for column in profile.columns if (why := _why(profile, column))}
    for column, (severity, reason) in found.items():
        fix = fixes.drop(profile, column, with_others=len(found) - 1)
        advice = f"If the model is meant for new groups, {fix.advice}."
        message = (
            f"{column.title} {reason}. What a model learns from an identifier does not "
            f"hold for new ones. {advice if severity == 'note' else fix.sentence}"
        )
        evidence = {"distinct": len(column.sizes), "rows": len(profile.rows)}
        yield Finding("id-column", severity, message, (column.name,), evidence, fix.cure)


def _why(profile: DataProfile, column: Feature) -> tuple[Severity, str] | None:
    if reason := profile.identifiers.get(column):
        return "warning", reason
    if not (names.has_identifier_name(column) and column.is_discrete):
        return None
    if len(column.sizes) < MIN_UNNAMED_GROUPS or column.missing > len(column.values) / 2:
        return None
    if profile.describes_series(column):
        return None
    if not profile.tested_with_known_value(column):
        return "warning", "is named like an identifier, and no test row's value occurs in training"
    # A store that recurs in the future is a fair feature. Elsewhere `repeated-groups` warns.
    if not profile.in_time and column in profile.group_columns:
        return "note", f"identifies {len(column.sizes):,} groups of rows"
    return None

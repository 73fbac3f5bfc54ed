"""Identifiers and running numbers used as features."""

from collections.abc import Iterator

from heldout._checks import fixes
from heldout._checks.evidence import names
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.groups import MIN_UNNAMED_GROUPS
from heldout._checks.evidence.profile import DataProfile
from heldout._checks.finding import Finding, Severity


def check(profile: DataProfile) -> Iterator[Finding]:
    found = {column: why for column in profile.columns if (why := _why(profile, column))}
    for column, (severity, reason) in found.items():
        fix = fixes.drop(profile, column, with_others=len(found) - 1)
        advice = f"If the model is meant for new groups, {fix.advice}."
        yield Finding(
            "id-column",
            severity,
            f"{fixes.quoted(column)} {reason}. What a model learns from an identifier does not "
            f"hold for new ones. {advice if severity == 'note' else fix.sentence}",
            (column.name,),
            {"distinct": len(column.sizes), "rows": len(profile.rows)},
            fix.cure,
        )


def _why(profile: DataProfile, column: Feature) -> tuple[Severity, str] | None:
    if reason := profile.identifiers.get(column):
        return "warning", reason
    named = names.has_id_name(column) or names.has_group_name(column)
    if not (named and column.is_discrete and len(column.sizes) >= MIN_UNNAMED_GROUPS):
        return None
    if column.missing > len(column.values) / 2:
        return None
    if not profile.tested_with_known_value(column):
        return "warning", "is named like an identifier, and no test row's value occurs in training"
    # A store that recurs in the future is a fair feature. Elsewhere `repeated-groups` warns.
    if not profile.context.in_time and any(e.column is column for e in profile.group_columns):
        return "note", f"identifies {len(column.sizes):,} groups of rows"
    return None

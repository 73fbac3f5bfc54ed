"""Identifiers and running numbers used as features."""

from collections.abc import Iterator

from heldout._checks import fixes, names
from heldout._checks.columns import Column
from heldout._checks.entities import MIN_UNNAMED_GROUPS
from heldout._checks.finding import Finding, Severity
from heldout._checks.profile import DataProfile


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


def _why(profile: DataProfile, column: Column) -> tuple[Severity, str] | None:
    if reason := profile.identifiers.get(column):
        return "warning", reason
    named = names.has_id_name(column) or names.has_entity_name(column)
    if not (named and column.is_code and len(column.sizes) >= MIN_UNNAMED_GROUPS):
        return None
    if column.missing > len(column.values) / 2:
        return None
    if not profile.tested_with_known_value(column):
        return "warning", "is named like an identifier, and no test row's value occurs in training"
    # A store that recurs in the future is a fair feature. Elsewhere `repeated-groups` warns.
    if not profile.context.in_time and any(e.column is column for e in profile.entities):
        return "note", f"identifies {len(column.sizes):,} groups of rows"
    return None

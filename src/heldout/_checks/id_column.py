"""Identifiers and running numbers used as features."""

from collections.abc import Iterator

from heldout._checks import fixes, names
from heldout._checks.columns import Column
from heldout._checks.entities import MIN_UNNAMED_GROUPS
from heldout._checks.finding import Finding, Severity
from heldout._checks.profile import Survey


def check(survey: Survey) -> Iterator[Finding]:
    found = {column: why for column in survey.columns if (why := _why(survey, column))}
    for column, (severity, reason) in found.items():
        fix = fixes.drop(survey, column, with_others=len(found) - 1)
        advice = f"If the model is meant for new groups, {fix.advice}."
        yield Finding(
            "id-column",
            severity,
            f"{fixes.quoted(column)} {reason}. What a model learns from an identifier does not "
            f"hold for new ones. {advice if severity == 'note' else fix.sentence}",
            (column.name,),
            {"distinct": len(column.sizes), "rows": len(survey.rows)},
            fix.cure,
        )


def _why(survey: Survey, column: Column) -> tuple[Severity, str] | None:
    if reason := survey.identifiers.get(column):
        return "warning", reason
    named = names.has_id_name(column) or names.has_entity_name(column)
    if not (named and column.is_code and len(column.sizes) >= MIN_UNNAMED_GROUPS):
        return None
    if column.missing > len(column.values) / 2:
        return None
    if not survey.tested_with_known_value(column):
        return "warning", "is named like an identifier, and no test row's value occurs in training"
    # A store that recurs in the future is a fair feature. Elsewhere `repeated-groups` warns.
    if not survey.context.in_time and any(e.column is column for e in survey.entities):
        return "note", f"identifies {len(column.sizes):,} groups of rows"
    return None

"""Identifiers and running numbers used as features."""

from collections.abc import Iterator

from heldout._checks import cures
from heldout._checks.entities import FEWEST_UNNAMED_GROUPS, has_entity_name, has_id_name
from heldout._checks.survey import Survey
from heldout._core.finding import Finding


def check(survey: Survey) -> Iterator[Finding]:
    for column in survey.columns:
        reason = survey.identifiers.get(column)
        named = has_id_name(column) or has_entity_name(column)
        if not reason and named and column.is_code and len(column.sizes) >= FEWEST_UNNAMED_GROUPS:
            reason = f"is named like an identifier and has {len(column.sizes):,} values"
        if reason:
            cure = cures.drop(survey, column)
            yield Finding(
                "id-column",
                "warning",
                f"{cures.quoted(column)} {reason}. What a model learns from an identifier does "
                f"not hold for new ones. Leave it out with {cure}.",
                (column.name,),
                {"distinct": len(column.sizes), "rows": len(survey.rows)},
                cure,
            )

"""An undeclared patient, speaker or customer column."""

from collections.abc import Iterator

import numpy as np

from heldout._checks import cures
from heldout._checks.columns import as_table
from heldout._checks.entities import Entity
from heldout._checks.survey import Survey
from heldout._core.features import as_pandas
from heldout._core.finding import Finding


def check(survey: Survey) -> Iterator[Finding]:
    for entity in survey.entities:
        if not (shared := _tested_rows_of_known_groups(survey, entity)):
            continue
        column, cure = entity.column, cures.group(survey, entity.column)
        groups, size = len(column.sizes), float(column.sizes.mean())
        why = "is named like a group" if entity.named else "marks rows that are alike"
        yield Finding(
            "repeated-groups",
            # Predicting the future of known customers is a fair question.
            "note" if survey.context.in_time else "warning",
            f"{cures.quoted(column)} {why}: {groups:,} values with {size:,.1f} rows each, which "
            "fall on both sides of a split. If the model is meant for new ones, keep each "
            f"together with {cure}.",
            (column.name,),
            {"groups": groups, "rows_per_group": round(size, 2), "test_rows_affected": shared},
            cure,
        )


def _tested_rows_of_known_groups(survey: Survey, entity: Entity) -> int:
    data, test = survey.context.data, survey.context.test
    if test is None:
        return int(survey.straddling(entity.codes).sum())
    tables = (as_table(side.X) for side in (data, test))
    label = entity.column.label
    known, tested = (
        as_pandas(X[:, [label]].toarray())[0] if hasattr(X, "toarray") else as_pandas(X)[label]
        for X in tables
    )
    return int(np.count_nonzero(tested.isin(known.dropna())))

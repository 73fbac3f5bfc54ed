"""Per-item scores from a file's columns."""

from collections.abc import Mapping, Sequence

from heldout._data.columns import as_column
from heldout._data.origin import Origin
from heldout._readers.labels import read_identifiers
from heldout._readers.spellings import spelling_notes
from heldout._readers.table import Table
from heldout._studies.compare.habits import refuse_means
from heldout._studies.compare.table import ScoreTable
from heldout._util.errors import InputError, warn


def table_from_file(table: Table, names: Sequence[str], roles: Mapping[str, str]) -> ScoreTable:
    refuse_means(table, names)
    found = {role: table.find(name, as_text=True) for role, name in roles.items()}
    columns = [table.find(name) for name in names]
    check_names(columns, found)
    by_role = {role: as_column(read_identifiers(table, name), name) for role, name in found.items()}
    notes = spelling_notes(found["groups"], by_role["groups"]) if "groups" in found else []
    for note in notes:
        warn(note)
    return ScoreTable(
        Origin(table.name, found, table.locate),
        {name: as_column(table.frame[name], name) for name in columns},
        by_role,
        (*table.notes, *notes),
    )


def check_names(columns: Sequence[str], roles: Mapping[str, str]) -> None:
    if not columns:
        raise InputError("--scores names no column. Give each system's, as in --scores A,B.")
    for name in columns:
        if [*columns, *roles.values()].count(name) > 1:
            raise InputError(f"column {name!r} is named twice. Name it once.")

"""The columns that describe the rows, and so must say the same in every file."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from heldout._data.classes import MAX_CLASSES, label_text
from heldout._readers.labels import read_labels
from heldout._readers.several.identifiers import unify
from heldout._readers.several.stack import Stack, name_of, quietly
from heldout._util.types import Array


def stacked(
    stack: Stack, columns: Mapping[int, pd.Series], *, by_number: bool = True
) -> tuple[Array, Array]:
    """One array for the whole stack from some files' columns, and the lines that it holds for."""
    own = list(columns.values())
    if all(column.dtype.kind in "biuf" for column in own):
        values = np.concatenate([column.to_numpy() for column in own])
    else:
        values = unify(own, by_number=by_number).at(slice(None))
    lines = np.concatenate([np.arange(*stack.starts[file : file + 2]) for file in columns])
    if len(lines) == len(stack):
        return values, lines
    source = np.zeros(len(stack), dtype=np.intp)
    source[lines] = np.arange(len(lines))
    return values[source], lines


def labels_alike(
    stack: Stack, names: Mapping[int, list[str]], task: str | None
) -> dict[int, list[pd.Series]]:
    """Each file's truth and then its predictions, spelled as the first file's truth is."""
    labels: dict[int, list[pd.Series]] = {}
    known: list[object] = []
    files_of = defaultdict(list)
    for file, own in names.items():
        with quietly():
            columns, notes = read_labels(stack.tables[file], own, task=task, known=known)
        for note in notes:
            files_of[note].append(stack.tables[file])
        if not labels and len(classes := columns[0].dropna().unique()) <= MAX_CLASSES:
            known = classes.tolist()
        labels[file] = [_in_type_of(known, column) for column in columns]
    for note, tables in files_of.items():
        stack.note(f"In {name_of(tables)}: {note}")
    return labels


def _in_type_of(known: list[object], column: pd.Series) -> pd.Series:
    """Labels that were respelled are text, even where the first file has numbers or booleans."""
    if not known or isinstance(known[0], str) or column.dtype.kind != "O":
        return column
    typed = {label_text(label): label for label in known}
    present = column.dropna().unique()
    if not all(label_text(label) in typed for label in present):
        return column
    return column.map({label: typed[label_text(label)] for label in present})

"""Identifiers that may be one, spelled in two ways."""

import pandas as pd

from heldout._readers.column_types.text import comparison_key
from heldout._readers.raw_table import quoted
from heldout._util.types import Array

_MAX_LABELS = 1000  # More than that are keys, in which case may well matter.


def spelling_notes(name: str, column: Array, kind: str = "groups") -> list[str]:
    """Only the user can tell whether 'Math' and 'math' are one topic."""
    labels = pd.unique(column) if column.dtype.kind == "O" else ()
    usual: dict[str, str] = {}
    for label in labels if len(labels) <= _MAX_LABELS else ():
        if isinstance(label, str) and usual.setdefault(comparison_key(label), label) != label:
            pair = f"{quoted(usual[comparison_key(label)])} and {quoted(label)}"
            return [f"Kept {pair} in {name!r} as different {kind}, though spelled alike."]
    return []

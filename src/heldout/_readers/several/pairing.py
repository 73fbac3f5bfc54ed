"""The checks that several files speak of the same items, and say the same about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heldout._data.classes import label_text
from heldout._data.columns import is_missing
from heldout._readers.raw_table import quoted
from heldout._readers.several.identifiers import Identifiers
from heldout._readers.several.parts import Part
from heldout._readers.several.stack import Stack
from heldout._util.errors import InputError
from heldout._util.text import count_of
from heldout._util.types import Array

# One file may hold a quantity as a float32, and another as a float64.
_RELATIVE_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Keys:
    """What pairs the lines: an ID, and in a repeated cross-validation also its repeat."""

    stack: Stack
    ids: Identifiers
    codes: Array
    # By the name of its column.
    within: Mapping[str, Identifiers]

    @classmethod
    def of(cls, stack: Stack, ids: Identifiers, within: Mapping[str, Identifiers]) -> "Keys":
        codes = ids.codes
        for one in within.values():
            codes = pd.factorize(codes * len(one.values) + one.codes)[0]
        return cls(stack, ids, codes, within)

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    def label(self, line: int) -> str:
        more = "".join(f" with {name} {one.label(line)}" for name, one in self.within.items())
        return f"the ID {self.ids.label(line)}{more}"

    def first_lines(self, lines: Array) -> Array:
        """Each key's first line among these, which must hold them all."""
        first = np.empty(self.count, dtype=np.intp)
        first[self.codes[lines[::-1]]] = lines[::-1]
        return first


def check_ids(keys: Keys, parts: Sequence[Part], *, samples: bool, doubled_fix: str) -> None:
    """Every part has every key: once, or with `samples` as often as it has each other key."""
    holders = np.zeros(keys.count, dtype=np.intp)
    for part in parts:
        holders[keys.codes[part.lines]] += 1
    # Most files are taken to be right, so that the first one can be at fault too.
    holders *= 2
    holders[keys.codes[parts[0].lines]] += 1
    usual = holders > len(parts)
    for part in parts:
        own = keys.codes[part.lines]
        counts = np.bincount(own, minlength=len(usual))
        expected = int(np.bincount(counts[counts > 0]).argmax()) if samples else 1
        if (uneven := counts[own] != expected).any():
            lines = part.lines[own == own[uneven.argmax()]]
            raise _uneven(keys, part, lines, expected, doubled_fix)
        if (usual != (counts > 0)).any():
            raise _unmatched(keys, parts, part, usual & (counts == 0), ~usual[own])


def _uneven(keys: Keys, part: Part, lines: Array, expected: int, fix: str) -> InputError:
    table, start = keys.stack.tables[part.file], keys.stack.starts[part.file]
    first, last = (table.locate(int(line - start)) for line in lines[[0, -1]])
    if expected == 1:
        return InputError(
            f"{part.name} has {keys.label(lines[0])} more than once, at {first} and {last}. {fix}"
        )
    return InputError(
        f"{part.name} has {keys.label(lines[0])} on {count_of(len(lines), 'line')}, the last at "
        f"{last}, but most IDs on {expected}. {fix}"
    )


def _unmatched(
    keys: Keys, parts: Sequence[Part], part: Part, missing: Array, extra: Array
) -> InputError:
    faults = []
    if missing.any():
        line = int(missing[keys.codes].argmax())
        more = f" and {missing.sum() - 1:,} more" if missing.sum() > 1 else ""
        faults.append(f"lacks {keys.label(line)} ({keys.stack.locate(line)}){more}")
    if extra.any():
        line, count = int(part.lines[extra.argmax()]), len(set(keys.codes[part.lines[extra]]))
        other = next(one for one in parts if keys.codes[line] not in keys.codes[one.lines])
        where = keys.stack.tables[part.file].locate(line - keys.stack.starts[part.file])
        more = f" and {count - 1:,} more" if count > 1 else ""
        faults.append(f"has {keys.label(line)} ({where}){more}, which {other.name} lacks")
    return InputError(
        f"{part.name} {', and '.join(faults)}. Every model and seed needs the same IDs. Correct "
        "the file, or keep only the IDs that all have."
    )


def first_difference(values: Array, lines: Array, reference: Array) -> int | None:
    """The position among `lines` of the first whose value is not that at its `reference`."""
    ours, theirs = values[lines], values[reference]
    same = (ours == theirs) | (is_missing(ours) & is_missing(theirs))
    if values.dtype.kind == "f" and not same.all():
        fractions = (ours != np.floor(ours)) | (theirs != np.floor(theirs))
        same |= fractions & np.isclose(ours, theirs, rtol=_RELATIVE_TOLERANCE, atol=0)
    return None if same.all() else int(same.argmin())


def check_agreement(
    keys: Keys, name: str, column: Identifiers | Array, lines: Array, fix: str
) -> Array:
    """Refuse a column that differs among the lines of a key. Returns each key's first line."""
    reference = (found := keys.first_lines(lines))[keys.codes[lines]]
    values = column.codes if isinstance(column, Identifiers) else column
    if (position := first_difference(values, lines, reference)) is None:
        return found
    pair = np.array([lines[position], reference[position]])
    cells = column.at(pair) if isinstance(column, Identifiers) else column[pair]
    ours, theirs = (
        f"{'nothing' if gap else quoted(label_text(cell))} at {keys.stack.locate(line)}"
        for cell, gap, line in zip(cells, is_missing(cells), pair, strict=True)
    )
    raise InputError(
        f"column {name!r} differs for {keys.label(pair[0])}: it has {ours}, but {theirs}. {fix}"
    )

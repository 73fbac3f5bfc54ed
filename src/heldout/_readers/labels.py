"""One spelling for each class.

Labels that differ only by case can be different classes, such as the letters a and A. So only
numbers, yes/no words and plain strays are merged.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

import pandas as pd

from heldout._core.classes import MAX_CLASSES, label_text
from heldout._core.errors import listing, warn
from heldout._readers.grid import quoted
from heldout._readers.table import Table

_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_ANSWERS = _WORDS | {"y": True, "t": True, "1": True, "n": False, "f": False, "0": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,18})?")


def read_labels(
    table: Table, names: Sequence[str], *, known: Sequence[object] = ()
) -> tuple[list[pd.Series], tuple[str, ...]]:
    """The named columns with their labels spelled alike, and notes, which are also warned.

    The `known` classes set the spelling, or else the first column does. Numbers pass untouched.
    """
    found = [table.find(name) for name in names]
    columns = [table.frame[name] for name in found]
    kinds = {column.dtype.kind for column in columns} | {pd.Index([c]).dtype.kind for c in known}
    exact = table.options.exact_labels or set(names) & set(table.options.text)
    if exact or kinds <= set("iuf") or kinds == {"b"} or "M" in kinds:
        return columns, ()
    counts = [_count(column) for column in columns]
    if max(map(len, counts)) > 2 * MAX_CLASSES:
        return columns, ()
    classes = [label_text(label) for label in known]
    spelling = _match(classes or _merge(counts[0]), counts)
    notes = _notes(spelling, bool(known))
    for note in notes:
        warn(note)
    if len(kinds) == 1 and all(label == merged for label, merged in spelling.items()):
        return columns, notes
    return [_respell(column, spelling) for column in columns], notes


def _count(column: pd.Series) -> Counter[str]:
    counts: Counter[str] = Counter()
    for label, count in column.value_counts(sort=False).items():
        counts[label_text(label)] += count
    return counts


def _respell(column: pd.Series, spelling: dict[str, str]) -> pd.Series:
    return column.map({label: spelling[label_text(label)] for label in column.dropna().unique()})


def _folded(label: str) -> str:
    if _NUMBER.fullmatch(label):
        return f"{Decimal(label).normalize():f}"
    return " ".join(label.casefold().split())


def _meanings(labels: Iterable[str]) -> dict[str, object]:
    """Labels with the same meaning may be one class."""
    folded: dict[str, object] = {label: _folded(label) for label in labels}
    if {_ANSWERS.get(str(word)) for word in folded.values()} == {True, False}:
        return {label: _ANSWERS[str(word)] for label, word in folded.items()}
    return folded


def _merge(counts: Counter[str]) -> list[str]:
    """The labels of one column that are classes, the commonest first."""
    meanings = _meanings(counts)
    # Of a and A alone, neither is a stray: there would be one class left.
    several = len(set(meanings.values())) > 1
    usual: dict[object, str] = {}
    classes = []
    for label, count in counts.most_common():
        meaning = meanings[label]
        common = counts[usual.setdefault(meaning, label)]
        certain = isinstance(meaning, bool) or meaning in _WORDS or _NUMBER.fullmatch(label)
        stray = several and count <= max(2, common // 50) and 5 * count <= common
        if usual[meaning] == label or not (certain or stray):
            classes.append(label)
    return classes


def _match(classes: Sequence[str], counts: Sequence[Counter[str]]) -> dict[str, str]:
    """The class of each label. One that means no class stays as it is."""
    labels = [*classes, *(label for column in counts for label in column)]
    meanings, exact = _meanings(labels), set(classes)
    class_of = {meanings[label]: label for label in reversed(classes)}
    return {
        label: label if label in exact else class_of.setdefault(meanings[label], label)
        for label in labels
    }


def _notes(spelling: dict[str, str], known: bool) -> tuple[str, ...]:
    merged = [f"{quoted(a)} as {quoted(b)}" for a, b in spelling.items() if a != b]
    notes = []
    if merged:
        more = f" and {len(merged) - 6} more" if len(merged) > 6 else ""
        notes.append(f"Took the label {', '.join(merged[:6])}{more} (--exact-labels).")
    alike = defaultdict(list)
    for label in dict.fromkeys(spelling.values()):
        alike[_folded(label)].append(label)
    if not known and (apart := [x for group in alike.values() if len(group) > 1 for x in group]):
        notes.append(f"Kept {listing(apart, most=6)} as different classes, though spelled alike.")
    return tuple(notes)

"""Columns whose spelling matters: class labels, and identifiers such as 250.1 and 250.10.

Labels that differ only by case can be different classes, such as the letters a and A. So only
whole numbers, yes/no words and obvious typos are merged.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from heldout._data.classes import MAX_CLASSES, label_text
from heldout._data.columns import MAX_WHOLE_NUMBER_CLASSES
from heldout._data.subgroups import as_quantity
from heldout._readers.column_types.dates import are_periods
from heldout._readers.column_types.numbers import MAX_EXACT_INTEGER, equivalent_spellings
from heldout._readers.column_types.text import NUMERIC_MISSING_MARKERS, comparison_key, is_rare
from heldout._readers.raw_table import TEXT, Cells, all_match, is_text, quoted, trim
from heldout._readers.table import Table
from heldout._util.errors import InputError, listing, warn
from heldout._util.text import count_of

_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_ANSWERS = _WORDS | {"y": True, "t": True, "1": True, "n": False, "f": False, "0": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,13})(\.[0-9]{1,14})?")
_MIN_SIMILARITY = 0.65  # Low enough for two swapped letters of three, as in 'yse'.
_MAX_CLASSES_COMPARED = 50  # Typos are looked for among the commonest, as each pair is slow.
_MAX_LISTED = 6
# Programs sign an exponent. A key such as 12E3 has no sign.
_WHOLE = r"[-+−]?(?:0|[1-9][0-9]*)(?:[.,][0-9]*)?(?:[eE][+-][0-9]+)?"
_SCIENTIFIC = re.compile(r"-?[0-9](?:[.,]([0-9]+))?[eE]([+-][0-9]+)")
# Spreadsheets shorten keys of twelve digits or more, as in 1.23457E+11. Round numbers are shorter.
_MIN_SHORTENED_KEY, _MIN_SHORTENED_DECIMALS = 1e11, 4


def read_labels(
    table: Table, names: Sequence[str], *, task: str | None, known: Sequence[object] = ()
) -> tuple[list[pd.Series], tuple[str, ...]]:
    """A target and any predictions of it, and notes, which are also warned.

    Labels are spelled alike: as the `known` classes are, or else as in the first column.
    """
    found = [table.find(name) for name in names]
    columns, notes = _as_labels_or_numbers(table, found, task)
    if task != "regression" and not (
        table.options.exact_labels or set(names) & set(table.options.text)
    ):
        columns, remarks = _unify_spellings(table, columns, known)
        notes += remarks
    for note in notes:
        warn(note)
    return columns, tuple(notes)


def _as_labels_or_numbers(
    table: Table, names: list[str], task: str | None
) -> tuple[list[pd.Series], list[str]]:
    """Classes keep their spelling. A quantity is a number, and a duration is seconds."""
    columns, notes = [table.frame[name] for name in names], []
    # The first rows tell most quantities from classes.
    count = 0 if task else columns[0][: 10 * MAX_CLASSES].nunique()
    count = columns[0].nunique() if not task and count <= MAX_CLASSES else count
    whole = [c.dtype.kind != "f" or not (np.floor(c) < c).any() for c in columns]
    few = count <= (MAX_WHOLE_NUMBER_CLASSES if whole[0] else 2)
    if task != "regression" and (few or columns[0].dtype.kind in "OM"):
        # Beside whole numbers, predictions with fractions are no labels.
        default_names = whole[0] and columns[0].dtype.kind in "iuf"
        columns = [
            column if default_names and not is_whole else _as_spelled(table, name)
            for name, column, is_whole in zip(names, columns, whole, strict=True)
        ]
    elif task is None and count <= MAX_CLASSES and not whole[0]:
        cells = pa.array(table.as_written(names[0]).astype(str).str.strip())
        if twins := equivalent_spellings(cells):
            both = f"{listing(twins, most=3)} in {names[0]!r} as one number"
            notes.append(f"Read {both}. If they are labels, add --task classification.")
    if timed := [column.name for column in columns if column.dtype.kind == "m"]:
        notes.append(f"Read the durations in {listing(timed, most=3)} as seconds.")
    return [c.dt.total_seconds() if c.dtype.kind == "m" else c for c in columns], notes


def _unify_spellings(
    table: Table, columns: list[pd.Series], known: Sequence[object]
) -> tuple[list[pd.Series], list[str]]:
    kinds = {column.dtype.kind for column in columns} | {pd.Index([c]).dtype.kind for c in known}
    if kinds <= set("iuf") or kinds == {"b"} or "M" in kinds:
        return columns, []
    counts = [_count(column) for column in columns]
    if max(map(len, counts)) > 2 * MAX_CLASSES:
        return columns, []
    classes = [label_text(label) for label in known]
    spelling = _match(classes or _merge(counts[0]), counts)
    if len(kinds) > 1 or any(label != merged for label, merged in spelling.items()):
        columns = [_relabel(column, spelling) for column in columns]
    notes = _notes(spelling, bool(known))
    return columns, notes if known else notes + _suspect_classes(table, columns)


def _count(column: pd.Series) -> Counter[str]:
    counts: Counter[str] = Counter()
    for label, count in column.value_counts(sort=False).items():
        counts[label_text(label)] += count
    return counts


def _relabel(column: pd.Series, spelling: dict[str, str]) -> pd.Series:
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
    # Of a and A alone, neither is a typo: there would be one class left.
    several = len(set(meanings.values())) > 1
    # Among codes such as 250.01, every digit counts.
    coded = any(_NUMBER.fullmatch(label) and "." in _folded(label) for label in counts)
    usual: dict[object, str] = {}
    classes = []
    for label, count in counts.most_common():
        meaning = meanings[label]
        common = counts[usual.setdefault(meaning, label)]
        if _NUMBER.fullmatch(label):
            same = not coded
        else:
            answer = isinstance(meaning, bool) or meaning in _WORDS
            same = answer or (several and is_rare(count, common))
        if usual[meaning] == label or not same:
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


def _notes(spelling: dict[str, str], known: bool) -> list[str]:
    merged = [f"{quoted(a)} as {quoted(b)}" for a, b in spelling.items() if a != b]
    notes = []
    if merged:
        more = f" and {len(merged) - _MAX_LISTED} more" if len(merged) > _MAX_LISTED else ""
        notes.append(f"Read the label {', '.join(merged[:_MAX_LISTED])}{more} (--exact-labels).")
    alike = defaultdict(list)
    for label in dict.fromkeys(spelling.values()):
        alike[_folded(label)].append(label)
    if not known and (apart := [x for group in alike.values() if len(group) > 1 for x in group]):
        notes.append(f"Kept {listing(apart, most=6)} as different classes, though spelled alike.")
    return notes


def _suspect_classes(table: Table, columns: Sequence[pd.Series]) -> list[str]:
    """Only the user can tell whether 'yse' is a typo for 'yes', so it is kept and reported."""
    counts = sum(map(_count, columns), Counter[str]())
    ranked, suspects = counts.most_common(), {}
    for position, (label, count) in enumerate(ranked):
        for usual, common in ranked[: min(position, _MAX_CLASSES_COMPARED)]:
            if _folded(label) != _folded(usual) and _resembles(label, usual, count, common):
                suspects[label] = f"is spelled nearly like {quoted(usual)}"
                break
        if (
            label in NUMERIC_MISSING_MARKERS
            and not label.isalpha()
            and is_rare(count, ranked[0][1])
        ):
            suspects[label] = "may mark a missing value (--missing)"
    if not suspects:
        return []
    label, reason = next(iter(suspects.items()))
    hits = (column.map(label_text, na_action="ignore") == label for column in columns)
    row = next(int(hit.argmax()) for hit in hits if hit.any())
    others = (
        f" The same holds for {listing(list(suspects)[1:], most=5)}." if len(suspects) > 1 else ""
    )
    return [
        f"Kept {quoted(label)} ({count_of(counts[label], 'time')}, first at {table.locate(row)}) "
        f"as a class of its own, though it {reason}.{others}"
    ]


def _resembles(label: str, usual: str, count: int, common: int) -> bool:
    ours, theirs = comparison_key(label), comparison_key(usual)
    if ours == theirs:
        return True
    if not is_rare(count, common):
        return False
    if ours in _ANSWERS and _ANSWERS[ours] == _ANSWERS.get(theirs):
        return True
    # Classes that are numbered or signed differ on purpose.
    if re.findall(r"[\d<>+-]", ours) != re.findall(r"[\d<>+-]", theirs):
        return False
    shortened = bool(ours) and theirs.startswith(ours)
    return shortened or SequenceMatcher(None, ours, theirs).ratio() >= _MIN_SIMILARITY


def read_identifiers(table: Table, name: str) -> pd.Series:
    """A column of groups, subgroups or keys."""
    name = table.find(name, as_text=True)
    values = table.frame[name]
    if values.dtype.kind == "f" and table.raw_column and values.abs().max() >= _MIN_SHORTENED_KEY:
        for row, cell in table.as_written(name).dropna().drop_duplicates().items():
            found = _SCIENTIFIC.fullmatch(cell.strip())
            if found and _MIN_SHORTENED_DECIMALS <= len(found[1] or "") < int(found[2]):
                raise InputError(
                    f"column {name!r} has {quoted(cell)} at {table.locate(row)} of {table.name}, "
                    "a key that has lost its last digits, so different keys may have become one. "
                    "Export the keys as text."
                )
    return _as_spelled(table, name)


def read_subgroups(table: Table, name: str) -> pd.Series:
    """Numbers that will be banded stay numbers, though the file spells them as 2.50 or 1,200."""
    name = table.find(name, as_text=True)
    spelled, values = read_identifiers(table, name), table.frame[name]
    if values.dtype.kind not in "iuf" or spelled.dtype.kind in "iuf":
        return spelled
    is_code = spelled.str.match(r"0\d|\d{16}").any()
    return spelled if is_code or as_quantity(values.to_numpy(), name, None) is None else values


def _as_spelled(table: Table, name: str) -> pd.Series:
    """The column as the file spells it, unless its values say the same."""
    values = table.frame[name]
    kind = values.dtype.kind
    if kind not in "iufMm" or name in table.lossless or table.raw_column is None:
        return values
    if not is_text(cells := table.raw_column(name)):
        return values
    cells = pc.if_else(values.notna().to_numpy(), trim(cells), None).cast(TEXT)
    if (kind == "M" and not are_periods(cells)) or (kind in "iuf" and _is_lossless(cells, values)):
        return values
    return cells.to_pandas().rename(name)


def _is_lossless(cells: Cells, values: pd.Series) -> bool:
    """1 and 1.0 do, among whole numbers. Among codes such as 250.01, 250 and 250.0 do not."""
    numbers = values.dropna().to_numpy()
    if np.all(np.floor(numbers) == numbers):
        exact = values.dtype.kind != "f" or np.all(np.abs(numbers) < MAX_EXACT_INTEGER)
        return bool(exact and all_match(cells, _WHOLE))
    spellings = cells.drop_null().unique().to_pylist()
    distinct = pd.unique(numbers).tolist()
    return len(spellings) == len(distinct) and all(
        cell.replace(",", ".").replace("−", "-") in (label_text(number), repr(number))
        or _SCIENTIFIC.fullmatch(cell)
        for cell, number in zip(spellings, distinct, strict=True)
    )

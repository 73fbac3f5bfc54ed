"""Which lines and columns of several files belong to which model and seed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heldout._data.classes import label_text
from heldout._data.columns import refuse_first
from heldout._readers.several.identifiers import Identifiers, unify
from heldout._readers.several.names import MODEL, SEED, pattern_by_folder
from heldout._readers.several.stack import Stack
from heldout._util.errors import InputError, listing
from heldout._util.types import Array

_SEEDED = re.compile(r"seed\D?\d", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Part:
    """The lines of one file that share a seed, and a model if a column names that."""

    file: int
    # Their numbers in the stack, in rising order.
    lines: Array
    # The code of the seed, or 0 if there are no seeds.
    seed: int
    # What messages call it, such as "a.csv (seed '3')".
    name: str
    # Each model that it holds, with that model's columns as the file calls them.
    models: dict[str, tuple[str, ...]]


def read_seeds(stack: Stack, column: str | None) -> Identifiers | None:
    """From the names or from a column. If both give them, they must agree."""
    seeds = None if column is None else stack.identifiers(column)
    if stack.names[0].seed is None:
        return seeds
    texts = [str(name.seed) for name in stack.names]
    named = [pd.Series([int(text) if text.isdecimal() else text]) for text in texts]
    file = np.repeat(np.arange(len(named)), np.diff(stack.starts))
    if seeds is None:
        by_file = unify(named)
        return Identifiers(by_file.codes[file], by_file.values)
    codes = unify([*named, pd.Series(seeds.values)]).codes
    refuse_first(
        codes[file] != codes[len(named) + seeds.codes],
        f"column {column!r} differs from the seed in the file's name",
        f"Correct it, or use only one of --seed-column and {SEED}.",
        stack.origin,
        None,
    )
    return seeds


def split_parts(
    stack: Stack,
    names: Sequence[str],
    seeds: Identifiers | None,
    *,
    model_column: str | None = None,
    one_model: str | None = None,
) -> list[Part]:
    """Each of `names` is a model's column, unless they all are `one_model`'s, as for classes."""
    models = None
    if model_column is not None:
        if stack.pattern is not None and stack.names[0].model is not None:
            raise InputError(f"--model and {MODEL} both name the systems. Use one.")
        if len(names) > 1:
            raise InputError("with --model, the files are long. Give one column of scores.")
        models = stack.identifiers(model_column)
    by_file, parts = _models_by_file(stack, names, one_model), []
    for file, own in enumerate(by_file):
        for lines in _split(stack, file, [one for one in (models, seeds) if one is not None]):
            first, about, held = int(lines[0]), [], own
            if models is not None:
                about.append(f"system {models.label(first)}")
                held = {label_text(models.values[models.codes[first]]): next(iter(own.values()))}
            if seeds is not None and stack.names[file].seed is None:
                about.append(f"seed {seeds.label(first)}")
            name = stack.tables[file].name + (f" ({', '.join(about)})" if about else "")
            parts.append(Part(file, lines, int(seeds.codes[first]) if seeds else 0, name, held))
    _refuse_twins(stack, parts, seeds)
    return parts


def _split(stack: Stack, file: int, by: Sequence[Identifiers]) -> Iterator[Array]:
    lines = np.arange(stack.starts[file], stack.starts[file + 1])
    key = np.zeros(len(lines), dtype=np.intp)
    for one in by:
        key = key * len(one.values) + one.codes[lines]
    key = pd.factorize(key)[0]
    yield from np.split(lines[np.argsort(key, kind="stable")], np.cumsum(np.bincount(key))[:-1])


def _models_by_file(
    stack: Stack, names: Sequence[str], one_model: str | None
) -> list[dict[str, tuple[str, ...]]]:
    if one_model is not None:
        return [
            {name.model or one_model: tuple(map(table.find, names))}
            for name, table in zip(stack.names, stack.tables, strict=True)
        ]
    held = _columns_by_file(stack, names)
    if stack.names[0].model is None:
        fullest = max(held, key=len)
        for table, own in zip(stack.tables, held, strict=True):
            if len(own) < len(fullest):
                lacking = listing(name for name in fullest if name not in own)
                stack.note(f"{table.name} has no column {lacking}, and counts only for the rest.")
        return [{name: (column,) for name, column in own.items()} for own in held]
    if all(len(own) == 1 for own in held):
        if stack.pattern is None and all(_SEEDED.search(str(n.model)) for n in stack.names):
            stack.note(
                "Each file counts as a model of its own. If the names hold seeds, say so, as in "
                f'--name-pattern "{MODEL}_seed{SEED}".'
            )
        return [
            {str(n.model): tuple(own.values())} for n, own in zip(stack.names, held, strict=True)
        ]
    if stack.pattern is None:
        stack.note(
            "Each column of each file counts as a model of its own. If the files are seeds of the "
            f'same models, say so, as in --name-pattern "*{SEED}".'
        )
    return [
        {f"{file.model}/{name}": (column,) for name, column in own.items()}
        for file, own in zip(stack.names, held, strict=True)
    ]


def _columns_by_file(stack: Stack, names: Sequence[str]) -> list[dict[str, str]]:
    """Every file needs one of the columns, and every column a file."""
    held: list[dict[str, str]] = [{} for _ in stack.tables]
    for name in names:
        holders = stack.holders(name) or {0: stack.find(name)}
        for file, own in holders.items():
            if own in held[file].values():
                raise InputError(f"column {own!r} is named twice. Name it once.")
            held[file][next(iter(holders.values()))] = stack.tables[file].find(own)
    for table, own_columns in zip(stack.tables, held, strict=True):
        if not own_columns:
            table.find(names[0])
    return held


def _refuse_twins(stack: Stack, parts: Sequence[Part], seeds: Identifiers | None) -> None:
    seen: dict[tuple[str, int], Part] = {}
    for part in parts:
        for model in part.models:
            if (twin := seen.setdefault((model, part.seed), part)) is part:
                continue
            first, second = (stack.names[one.file].path for one in (twin, part))
            under = f" under the seed {seeds.label(int(part.lines[0]))}" if seeds else ""
            example = pattern_by_folder(first, second) or f"{MODEL}_seed{SEED}"
            raise InputError(
                f"{first} and {second} both hold the model {model!r}{under}. Leave one out, or "
                f'tell them apart by their names, as in --name-pattern "{example}".'
            )

"""Per-item scores from several files, joined by their items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from heldout._data.columns import as_column, as_numbers
from heldout._readers.several.pairing import Keys, check_agreement, check_ids
from heldout._readers.several.parts import Part, read_seeds, split_parts
from heldout._readers.several.stack import Stack
from heldout._readers.spellings import spelling_notes
from heldout._studies.compare.files import check_names
from heldout._studies.compare.habits import refuse_means
from heldout._studies.compare.result import METRIC
from heldout._studies.compare.table import ScoreTable, check_scores
from heldout._util.types import Array

_DOUBLED = (
    "Within a file and seed, every item needs the same number of samples. Remove a doubled line, "
    "or name the seeds with --seed-column. If the numbers differ on purpose, put all the lines "
    "into one file, with --model."
)
_ONE_GROUP = (
    "An item belongs to one group. If items are numbered within each group, join the two into "
    "one ID."
)


def table_from_files(stack: Stack, names: Sequence[str], roles: Mapping[str, str]) -> ScoreTable:
    for table in stack.tables:
        refuse_means(table, names)
    found = {role: stack.find(name) for role, name in roles.items()}
    check_names([stack.holders(name).get(0, name) for name in names], found)
    seeds = read_seeds(stack, found.get("seeds"))
    parts = split_parts(stack, names, seeds, model_column=found.get("models"))
    keys = Keys.of(stack, stack.identifiers(found["items"]), {})
    coded = {"items": keys.ids} | ({"seeds": seeds} if seeds else {})
    if "groups" in found:
        coded["groups"] = groups = stack.identifiers(found["groups"])
        check_agreement(keys, found["groups"], groups, np.arange(len(stack)), _ONE_GROUP)
        for note in spelling_notes(found["groups"], groups.values):
            stack.note(note)
    check_ids(keys, parts, samples=True, doubled_fix=_DOUBLED)
    scored, lines = list(_scores(stack, parts)), np.concatenate([part.lines for part in parts])
    systems, long = list(dict.fromkeys(model for model, _, _ in scored)), {}
    by_columns = stack.names[0].model is None and "models" not in found
    if by_columns and len(scored) == len(systems) * len(parts):
        scores = {s: np.concatenate([v for m, _, v in scored if m == s]) for s in systems}
    else:
        columns = {part.models[model][0].casefold() for model, part, _ in scored}
        metric = names[0] if len(columns) == 1 and not by_columns else METRIC
        scores = {metric: np.concatenate([values for _, _, values in scored])}
        lines = np.concatenate([part.lines for _, part, _ in scored])
        models = np.array([model for model, _, _ in scored], dtype=object)
        long["models"] = np.repeat(models, [len(values) for _, _, values in scored])
    return ScoreTable(
        replace(stack.origin, columns=found, locate=lambda line: stack.locate(lines[line])),
        scores,
        {role: column.at(lines) for role, column in coded.items()} | long,
        tuple(stack.notes),
    )


def _scores(stack: Stack, parts: Sequence[Part]) -> Iterator[tuple[str, Part, Array]]:
    """As in one wide table, a model's column may be empty for a whole seed that it lacks."""
    read = []
    for part in parts:
        frame, own = stack.tables[part.file].frame, part.lines - stack.starts[part.file]
        for model, (name,) in part.models.items():
            what, column = f"column {name!r}", as_column(frame[name].take(own), name)
            read.append((model, part, what, as_numbers(column, what, stack.origin, part.lines)))
    filled = {model for model, _, _, values in read if not np.isnan(values).all()}
    for model, part, what, values in read:
        gaps = np.isnan(values)
        if not (gaps.all() and model in filled and len(part.models) > 1):
            check_scores(values, gaps, what, stack.origin, part.lines)
            yield model, part, values

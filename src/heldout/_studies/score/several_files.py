"""Predictions from several files, joined by their row IDs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from heldout._data.columns import as_column
from heldout._data.cost_columns import named_columns
from heldout._data.subgroups import names_in
from heldout._readers.labels import read_subgroups
from heldout._readers.several.identifiers import Identifiers
from heldout._readers.several.pairing import Keys, check_agreement, check_ids, first_difference
from heldout._readers.several.parts import Part, read_seeds, split_parts
from heldout._readers.several.shared_columns import labels_alike, stacked
from heldout._readers.several.stack import Stack
from heldout._readers.table import Table
from heldout._studies.score import sources
from heldout._studies.score.features import with_file_features
from heldout._studies.score.table import ModelColumns, PredictionTable, by_roles, is_by
from heldout._util.errors import InputError, listing
from heldout._util.types import Array
from heldout.metrics._raw_outputs import OutputKind, RawOutputs

_DOUBLED = (
    "Remove the doubled line. If the lines come from several seeds or repeats, name those with "
    "--seed-column or --repeat."
)
_DIFFERS = "Check that the files are of one test set, and that their IDs mean the same rows."
_FOLDS_DIFFER = "Models can only be paired on the same folds. Correct it, or leave out --fold."


def table_from_files(
    stack: Stack,
    kind: OutputKind,
    names: Sequence[str],
    roles: Mapping[str, str | None],
    task: str | None,
    cost_names: Sequence[str] = (),
    *,
    explain: bool = False,
) -> PredictionTable:
    """As one wide table would be: each seed has the rows in the order of the first file."""
    found = _find_roles(stack, roles)
    sources.check_outputs(kind, [stack.holders(n).get(0, n) for n in names], found["y"])
    seeds = read_seeds(stack, found.get("seeds"))
    one_model = sources.UNNAMED_MODEL if kind == "probabilities" else None
    parts = split_parts(stack, names, seeds, one_model=one_model)
    keys = _keys(stack, found, parts[0])
    check_ids(keys, parts, samples=False, doubled_fix=_DOUBLED)
    order = keys.codes[parts[0].lines]
    seed_codes = list(dict.fromkeys(part.seed for part in parts))
    key_of_line = np.tile(order, len(seed_codes))

    def agreed(name: str, columns: Mapping[int, pd.Series]) -> Array:
        # A truth of 01 is not taken for 1, or its file's predictions would all count as wrong.
        values, lines = stacked(stack, columns, by_number=name != found["y"])
        return np.asarray(values[check_agreement(keys, name, values, lines, _DIFFERS)][key_of_line])

    truth, outputs = _truth_and_outputs(stack, kind, found["y"], parts, task)
    _refuse_empty(stack, parts, outputs)
    by_role = {"y": agreed(found["y"], truth)}
    if "weights" in found:
        by_role["weights"] = agreed(found["weights"], _read(stack, found["weights"], _numbers))
    for role in ("rows", "repeats", "groups", "folds"):
        if role in found:
            by_role[role] = _agreed_identifiers(keys, found[role], role)[key_of_line]
    if seeds is not None:
        by_role["seeds"] = np.repeat(seeds.values[seed_codes], len(order))
    by_name = {name: by_role[role] for role, name in found.items()}
    for role, name in _find_subgroups(stack, roles.get("by")).items():
        found[role] = name
        own = by_name.get(name)
        by_role[role] = agreed(name, _read(stack, name, read_subgroups)) if own is None else own
    for name in cost_names:
        if not stack.holders(name):
            named_columns(stack.tables[0].frame, [name], stack.tables[0].name)
    costs = {name: agreed(name, _read(stack, name, _numbers)) for name in cost_names}
    models, source = _models(keys, kind, parts, outputs, seed_codes)
    origin = replace(stack.origin, columns=found, locate=lambda line: stack.locate(source[line]))
    levels = sources.role_levels({r: _ordered(stack, n, by_role[r]) for r, n in found.items()})
    table = PredictionTable(origin, by_role, models, levels=levels, cost_columns=costs or None)
    used = [*names, *(name for role, name in found.items() if not is_by(role))]
    features = _features(keys, used, key_of_line) if explain else None
    table = sources.checked(replace(table, notes=tuple(stack.notes)))
    return table if features is None else with_file_features(table, features, ())


def _find_roles(stack: Stack, roles: Mapping[str, str | None]) -> dict[str, str]:
    found = {r: stack.find(name) for r, name in roles.items() if name is not None and r != "by"}
    is_implied = "folds" in found and "repeats" not in found
    if is_implied and all("repeat" in table.frame for table in stack.tables):
        found["repeats"] = "repeat"
        stack.notes.append("These columns were also used, because of their names: 'repeat'.")
    return found


def _find_subgroups(stack: Stack, by: str | None) -> dict[str, str]:
    """Like costs and features, they need only be in one file."""
    present = list(dict.fromkeys(name for table in stack.tables for name in table.frame))
    listed = [] if by is None else names_in(by, present)
    names = [next(iter(stack.holders(name).values()), None) or stack.find(name) for name in listed]
    return dict(zip(by_roles(len(names)), names, strict=True))


def _keys(stack: Stack, found: Mapping[str, str], first: Part) -> Keys:
    ids, within = stack.identifiers(found["rows"]), found.get("repeats")
    if within is None and "folds" in found:
        # Where every row has several lines, labels such as Fold1.Rep2 tell them apart.
        counts = np.bincount(ids.codes[first.lines])
        within = found["folds"] if counts[counts > 0].min() > 1 else None
    return Keys.of(stack, ids, {} if within is None else {within: stack.identifiers(within)})


def _agreed_identifiers(keys: Keys, name: str, role: str) -> Array:
    column: Identifiers = keys.ids if role == "rows" else keys.stack.identifiers(name)
    fix = _FOLDS_DIFFER if role == "folds" else _DIFFERS
    return column.at(check_agreement(keys, name, column, np.arange(len(keys.stack)), fix))


def _numbers(table: Table, name: str) -> pd.Series:
    return table.frame[table.find(name)]


def _read(stack: Stack, name: str, read: Callable[[Table, str], pd.Series]) -> dict[int, pd.Series]:
    return {file: read(stack.tables[file], own) for file, own in stack.holders(name).items()}


def _ordered(stack: Stack, name: str, values: Array) -> pd.Series | Array:
    """With the order of its categories, if a file states one."""
    for file, own in stack.holders(name).items():
        if own in stack.tables[file].levels:
            return stack.tables[file].with_order(own, pd.Series(values))
    return values


def _truth_and_outputs(
    stack: Stack, kind: OutputKind, truth: str, parts: Sequence[Part], task: str | None
) -> tuple[dict[int, pd.Series], dict[tuple[int, str], pd.Series]]:
    """By file, and by file and column."""
    used = dict.fromkeys((p.file, n) for p in parts for own in p.models.values() for n in own)
    outputs = {(file, name): stack.tables[file].frame[name] for file, name in used}
    labelled = {file: [table.find(truth)] for file, table in enumerate(stack.tables)}
    for file, name in used if kind == "predictions" else ():
        labelled[file].append(name)
    labels = labels_alike(stack, labelled, task)
    for file, own in labelled.items():
        outputs |= {(file, n): column for n, column in zip(own[1:], labels[file][1:], strict=True)}
    ordered = {(f, name): stack.tables[f].with_order(name, c) for (f, name), c in outputs.items()}
    return {file: own[0] for file, own in labels.items()}, ordered


def _refuse_empty(
    stack: Stack, parts: Sequence[Part], outputs: Mapping[tuple[int, str], pd.Series]
) -> None:
    """Beside other models' columns, an empty one is a seed that its model lacks. Not so alone."""
    for part in parts:
        (name, *_), *others = part.models.values()
        cells = outputs[part.file, name].take(part.lines - stack.starts[part.file])
        if not others and cells.isna().all():
            raise InputError(
                f"column {name!r} is empty in {part.name}. Save the predictions again, or leave "
                "that run out."
            )


def _models(
    keys: Keys,
    kind: OutputKind,
    parts: Sequence[Part],
    outputs: Mapping[tuple[int, str], pd.Series],
    seed_codes: Sequence[int],
) -> tuple[dict[str, ModelColumns], Array]:
    """Also the line of the stack that each of their positions stands for."""
    order, starts = keys.codes[parts[0].lines], keys.stack.starts
    lines = {part: keys.first_lines(part.lines)[order] for part in parts}
    of_model: dict[str, dict[int, Part]] = {}
    for part in parts:
        for model in part.models:
            of_model.setdefault(model, {})[part.seed] = part
    of_seed, size = {part.seed: part for part in parts[::-1]}, len(order) * len(seed_codes)
    models, source = {}, []
    for number, (model, own) in enumerate(of_model.items()):
        names, columns = next(iter(own.values())).models[model], {}
        for i, name in enumerate(names):
            pieces = [
                outputs[part.file, part.models[model][i]]
                .take(lines[part] - starts[part.file])
                .set_axis(pd.RangeIndex(len(order)) + place * len(order))
                for place, part in enumerate(map(own.get, seed_codes))
                if part is not None
            ]
            # The cells of a seed that the model lacks stay empty.
            columns[name] = pd.concat(pieces).reindex(pd.RangeIndex(size))
        values = pd.DataFrame(columns) if len(names) > 1 else columns[names[0]]
        raw = RawOutputs.of(kind, f"column {model if len(names) > 1 else names[0]!r}", values, size)
        models[model] = ModelColumns((raw,), np.arange(size) + number * size)
        source += [lines[own.get(seed, of_seed[seed])] for seed in seed_codes]
    return models, np.concatenate(source)


def _features(keys: Keys, used: Collection[str], key_of_line: Array) -> Table:
    """A column that differs between the files describes the models, and not the rows."""
    stack, columns, errors, differing = keys.stack, {}, {}, []
    seen = {(file, own) for name in used for file, own in stack.holders(name).items()}
    for file, table in enumerate(stack.tables):
        for name in table.frame:
            if (file, name) in seen or name in table.row_names:
                continue
            holders = stack.holders(name)
            seen |= set(holders.items())
            values, lines = stacked(
                stack, {f: stack.tables[f].frame[n] for f, n in holders.items()}
            )
            first = keys.first_lines(lines)
            if name in table.errors:
                errors[name] = f"in {table.name}, {table.errors[name]}"
            elif first_difference(values, lines, first[keys.codes[lines]]) is not None:
                differing.append(name)
                continue
            columns[name] = as_column(values[first[key_of_line]], name)
    if differing:
        stack.note(f"--explain leaves out what differs between the files: {listing(differing)}.")
    if not columns:
        raise InputError(
            "--explain needs columns that describe the rows, but the files have none. Add the "
            "features to one of them."
        )
    return Table(pd.DataFrame(columns), str(stack.origin.name), stack.locate, errors=errors)

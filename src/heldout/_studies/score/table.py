"""Predictions made elsewhere, as columns of equal length, and the design that they describe."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from heldout._data import columns
from heldout._data.categories import Levels, with_level_order
from heldout._data.classes import distinct_labels, label_text
from heldout._data.cost_columns import as_costs
from heldout._data.origin import Origin
from heldout._data.outputs import Outputs
from heldout._data.rows import CodedColumn, CostColumns, Rows, take_costs
from heldout._data.split import Split
from heldout._data.subgroups import distinct_columns, subgroup_column
from heldout._inference.design import Design
from heldout._studies.score.repeats import (
    assign_repeats,
    count_named_repeats,
    infer_repeats,
    times_seen,
)
from heldout._studies.score.seeds import Seeds
from heldout._util.errors import InputError, warn
from heldout._util.text import count_of
from heldout._util.types import Array
from heldout.metrics._losses import probability_of_truth
from heldout.metrics._raw_outputs import RawOutputs, decimals_of
from heldout.metrics._validation import OutputValidator


@dataclass(frozen=True, eq=False)
class ModelColumns:
    """One model's columns: its scores, its predicted labels, or both."""

    raw_outputs: tuple[RawOutputs, ...]
    # Where each of its lines stands in the user's data.
    position: Array

    def take(self, lines: Array) -> "ModelColumns":
        return ModelColumns(
            tuple(raw.take(lines) for raw in self.raw_outputs), self.position[lines]
        )


@dataclass(frozen=True, eq=False)
class PredictionTable:
    """Every model's predictions side by side. A line predicts one row, which may have several."""

    origin: Origin
    # "y", and any of "groups", "weights", "folds", "repeats", "seeds", "rows" and the `by_roles`.
    roles: Mapping[str, Array]
    models: Mapping[str, ModelColumns]
    notes: tuple[str, ...] = ()
    # By role, where its column is an ordered categorical.
    levels: Mapping[str, Levels | None] = field(default_factory=dict)
    # A line for each line of the user's data, of which `position` says which are meant.
    features: pd.DataFrame | None = None
    # As they were given.
    cost_columns: CostColumns | None = None

    @property
    def position(self) -> Array:
        return next(iter(self.models.values())).position

    def take(self, lines: Array) -> "PredictionTable":
        return replace(
            self,
            roles={role: column[lines] for role, column in self.roles.items()},
            models={name: model.take(lines) for name, model in self.models.items()},
            cost_columns=take_costs(self.cost_columns, lines),
        )

    def coded(self, role: str) -> CodedColumn:
        what, column = f"{self.origin.column(role)} is missing", self.roles[role]
        fix = "Give every row a value."
        columns.refuse_first(columns.is_missing(column), what, fix, self.origin, self.position)
        values, codes = distinct_labels(column)
        return CodedColumn(codes, values)


@dataclass(frozen=True, eq=False)
class ValidatedPredictions:
    """A prediction table as splits, and each model's outputs on them."""

    design: Design
    # Scores have no predicted labels yet.
    outputs: Mapping[str, Outputs]
    fold_labels: tuple[object, ...]
    notes: tuple[str, ...]
    # Where each row's first line stands in the user's data.
    first_lines: Array
    # Of the models that lack some seeds, and have outputs only for the others: those repeats.
    own_seeds: Mapping[str, tuple[int, ...]]

    def design_of(self, name: str) -> Design:
        own = self.own_seeds.get(name)
        return self.design if own is None else self.design.of_repeats(own)


def by_roles(count: int) -> list[str]:
    """One for each column of subgroups."""
    return [f"by {number}" if number > 1 else "by" for number in range(1, count + 1)]


def is_by(role: str) -> bool:
    return role.partition(" ")[0] == "by"


def validate_predictions(
    table: PredictionTable, task: str | None, positive: object
) -> ValidatedPredictions:
    table = _with_truth(table)
    seeds = _seeds(table)
    table, own_seeds = _without_absent_seeds(table, seeds) if seeds else (table, {})
    lines = _rows_by_line(table, task, positive)
    row, first = _identify_rows(table, lines)
    rows = lines.take(first)
    if "rows" in table.roles and table.roles["rows"].dtype.kind in "iu":
        rows = replace(rows, position=table.roles["rows"][first])
    by_line = {name: _outputs(own, table.origin, lines) for name, own in table.models.items()}
    fold, labels = _folds(table)
    repeat, repeat_notes = (
        (seeds.codes, []) if seeds else _repeats(table, row, fold, labels, lines, by_line)
    )
    for note in repeat_notes:
        warn(note)
    splits, order = _splits(row, fold, repeat, len(rows))
    fixed = "folds" not in table.roles
    # Repeats of a cross-validation share their training rows, whose effect does not average out.
    averaged = fixed and bool(repeat.any())
    design = Design(
        rows, splits, fixed, pooled=True, averaged=averaged, seeds=seeds.labels if seeds else ()
    )
    kept = {name: order[np.isin(repeat[order], own)] for name, own in own_seeds.items()}
    outputs = {name: own.take(kept.get(name, order)) for name, own in by_line.items()}
    found = ValidatedPredictions(design, outputs, labels, (), table.position[first], own_seeds)
    notes = (
        *_two_column_notes(table, outputs),
        *_ordinal_score_notes(table),
        *_rounding_notes(found),
        *([_samples_note(table.origin)] if averaged and not seeds else []),
    )
    return replace(found, notes=(*table.notes, *repeat_notes, *notes))


def _seeds(table: PredictionTable) -> Seeds | None:
    if "seeds" not in table.roles:
        return None
    if "rows" not in table.roles:
        raise InputError(
            f"{table.origin.column('seeds')} needs {table.origin.option('--row', 'rows=')} too: "
            "the row IDs, so that each row counts once, however many seeds predict it."
        )
    return Seeds.of(table.coded("seeds"), table.coded("rows"), table.origin, table.position)


def _without_absent_seeds(
    table: PredictionTable, seeds: Seeds
) -> tuple[PredictionTable, dict[str, tuple[int, ...]]]:
    """Stand-ins fill a seed that a model lacks, only so that it can be checked like any other.

    With the table come the seeds that each such model has.
    """
    models, own_seeds = dict(table.models), {}
    for name, model in table.models.items():
        gaps = [columns.is_missing(column) for raw in model.raw_outputs for column in raw.columns]
        if 0 < len(present := seeds.with_values(np.all(gaps, axis=0))) < len(seeds.labels):
            own_seeds[name] = present
            models[name] = replace(model.take(seeds.stand_ins(present)), position=model.position)
    return replace(table, models=models), own_seeds


def _samples_note(origin: Origin) -> str:
    return (
        "A row's several lines count as samples from one fitted model. For training runs give "
        f"{origin.option('--seed-column', 'seeds=')}, for cross-validation "
        f"{origin.option('--fold', 'folds=')}, and for related rows "
        f"{origin.option('--group', 'groups=')}."
    )


def _ordinal_score_notes(table: PredictionTable) -> list[str]:
    return [
        f"The scores of {name} are ordered categories, numbered from 0 for "
        f"{label_text(levels[0])!r} to {len(levels) - 1} for {label_text(levels[-1])!r}. "
        "Thresholds are on that scale."
        for name, model in table.models.items()
        if (levels := model.raw_outputs[0].levels)
    ]


def _rounding_notes(found: ValidatedPredictions) -> Iterator[str]:
    for name, own in found.outputs.items():
        design = found.design_of(name)
        if own.score is None or not own.probabilistic or not (decimals := decimals_of(own.score)):
            continue
        if count := int(np.count_nonzero(probability_of_truth(design.sample(own)) == 0)):
            yield (
                f"The probabilities of {name} have {count_of(decimals, 'decimal')}, and the true "
                f"class has exactly 0 in {count_of(count, 'prediction')}. Each has a log loss of "
                "36, so the mean is too high if they were rounded. Save more digits to avoid that."
            )


def _two_column_notes(table: PredictionTable, outputs: Mapping[str, Outputs]) -> list[str]:
    """Two columns of raw scores could as well have been meant as two models."""
    return [
        f"The two columns of {name} are read as one model, one column per class. Its score "
        "is the positive column minus the other. For two models, pass a dict."
        for name, model in table.models.items()
        if len(model.raw_outputs[0].columns) == 2 and not outputs[name].probabilistic
    ]


def _with_truth(table: PredictionTable) -> PredictionTable:
    missing = columns.is_missing(table.roles["y"])
    if missing.all():
        raise InputError(f"{table.origin.column('y')} holds no values. Give the true values.")
    if not missing.any():
        return table
    first = table.origin.row(table.position[missing.argmax()])
    note = (
        f"Left out {count_of(int(missing.sum()), 'row')} with nothing in "
        f"{table.origin.column('y')}, the first at {first}."
    )
    warn(note)
    return replace(table.take(~missing), notes=(*table.notes, note))


def _rows_by_line(table: PredictionTable, task: str | None, positive: object) -> Rows:
    origin, position, roles = table.origin, table.position, table.roles
    validator = OutputValidator(origin, position)
    raw_outputs = [raw for model in table.models.values() for raw in model.raw_outputs]
    positions = [model.position for model in table.models.values() for _ in model.raw_outputs]
    truth, classes = validator.truth(roles["y"], raw_outputs, task, positive, positions)
    validator.require_positive(classes)
    groups = columns.as_groups(roles["groups"], origin, position) if "groups" in roles else None
    by = [
        subgroup_column(roles[role], origin.columns[role], table.levels.get(role), groups)
        for role in filter(is_by, roles)
    ]
    return Rows(
        truth,
        with_level_order(classes, table.levels.get("y")),
        position,
        columns.as_weights(roles["weights"], origin, position) if "weights" in roles else None,
        groups,
        by=distinct_columns(by),
        cost_columns=table.cost_columns and as_costs(table.cost_columns, origin, position),
    )


def _outputs(model: ModelColumns, origin: Origin, lines: Rows) -> Outputs:
    validator = OutputValidator(origin, model.position)
    first, *labels = (validator.outputs(raw, lines.classes) for raw in model.raw_outputs)
    if first.score is not None and first.score.dtype.kind in "iu":
        raise InputError(
            f"{model.raw_outputs[0].name} holds integers too large to tell apart as floats. "
            "Subtract the smallest from them all, which keeps their order."
        )
    return replace(first, prediction=labels[0].prediction) if labels else first


def _identify_rows(table: PredictionTable, lines: Rows) -> tuple[Array, Array]:
    """Each line's row, and each row's first line."""
    if "rows" not in table.roles:
        return np.arange(len(lines)), np.arange(len(lines))
    row = table.coded("rows").codes
    first = np.unique(row, return_index=True)[1]
    facts = {"y": lines.truth, "weights": lines.weights}
    facts["groups"] = None if lines.groups is None else lines.groups.codes
    facts |= zip(filter(is_by, table.roles), (own.codes for own in lines.by), strict=True)
    named = {table.origin.column(role): values for role, values in facts.items()}
    named |= {f"the cost column {n!r}": own for n, own in (lines.cost_columns or {}).items()}
    for name, values in named.items():
        if values is not None:
            columns.refuse_first(
                values != values[first[row]],
                f"{name} differs from an earlier line of the same row",
                f"Correct {table.origin.column('rows')}, which must identify the rows, "
                "or rename it if it means something else.",
                table.origin,
                table.position,
            )
    return row, first


def _folds(table: PredictionTable) -> tuple[Array, tuple[object, ...]]:
    """Each line's fold, and the labels of the folds as JSON will store them: dates become text."""
    if "folds" not in table.roles:
        return np.zeros(len(table.position), dtype=np.intp), ()
    folds = table.coded("folds")
    labels = folds.values if folds.values.dtype.kind in "biuf" else folds.values.astype(str)
    return folds.codes, tuple(labels.tolist())


def _splits(row: Array, fold: Array, repeat: Array, size: int) -> tuple[list[Split], Array]:
    """The splits, and the lines in their order."""
    cell = repeat * (fold.max() + 1) + fold
    order = np.argsort(cell, kind="stable")
    tests = np.split(order, np.flatnonzero(np.diff(cell[order])) + 1)
    return [Split(int(repeat[t[0]]), int(fold[t[0]]), size, row[t]) for t in tests], order


def _repeats(
    table: PredictionTable,
    row: Array,
    fold: Array,
    labels: Sequence[object],
    lines: Rows,
    outputs: Mapping[str, Outputs],
) -> tuple[Array, list[str]]:
    """Each line's repeat, and what to warn of."""
    texts = [label_text(label) for label in labels]
    if "rows" not in table.roles:
        return np.zeros(len(row), dtype=np.intp), _repeats_without_rows(table, texts)
    if "repeats" in table.roles:
        return _named_repeats(table, row), []
    if (repeat := infer_repeats(row, fold, texts)) is not None:
        return repeat, []
    arrays = (part for own in outputs.values() for part in (own.score, own.prediction))
    ties = [part if part.ndim == 1 else part[:, 0] for part in arrays if part is not None]
    note = (
        f"The repeats share the labels in {table.origin.column('folds')}, and the order of the "
        "lines does not tell them apart. Each row still counts once, but the per-fold values mix "
        f"the repeats. Name them with {table.origin.option('--repeat', 'repeats=')}."
    )
    repeat = assign_repeats(row, fold, lines.groups.codes if lines.groups else None, ties)
    return repeat, [note] if labels else []


def _repeats_without_rows(table: PredictionTable, fold_labels: Sequence[str]) -> list[str]:
    option = table.origin.option("--row", "rows=")
    if "repeats" in table.roles and table.coded("repeats").codes.any():
        raise InputError(
            f"{table.origin.column('repeats')} holds several repeats, which need {option} too: "
            "the row IDs, so that each row counts once."
        )
    if (count := count_named_repeats(fold_labels)) < 2:
        return []
    return [
        f"The labels in {table.origin.column('folds')} name {count} repeats, but every line counts "
        f"as a new row, so the confidence intervals are too narrow. Give row IDs with {option}."
    ]


def _named_repeats(table: PredictionTable, row: Array) -> Array:
    repeat = table.coded("repeats").codes
    twice = times_seen(repeat * (row.max() + 1) + row) > 0
    what = f"{table.origin.column('rows')} names a row for the second time in one repeat"
    fix = "Give each model its own column, and each row one line per repeat."
    columns.refuse_first(twice, what, fix, table.origin, table.position)
    return repeat

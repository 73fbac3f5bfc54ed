"""Predictions made elsewhere, as columns of equal length, and the design that they describe."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from heldout._core import columns
from heldout._core.classes import distinct_labels
from heldout._core.errors import InputError, warn
from heldout._core.origin import Origin
from heldout._core.outputs import Outputs
from heldout._core.rows import Coded, Rows
from heldout._core.split import Split
from heldout._core.text import count_of
from heldout._core.types import Array
from heldout._inference.design import Design
from heldout.metrics._given import Given
from heldout.metrics._intake import Intake


@dataclass(frozen=True, eq=False)
class Entrant:
    """One model's columns: its scores, its calls, or both."""

    givens: tuple[Given, ...]
    # Where each of its lines stands in the user's data.
    position: Array

    def take(self, lines: Array) -> "Entrant":
        return Entrant(tuple(given.take(lines) for given in self.givens), self.position[lines])


@dataclass(frozen=True, eq=False)
class Sheet:
    """A line is one prediction of one row by every model."""

    origin: Origin
    # "y", and any of "groups", "weights", "by", "folds", "repeats" and "rows".
    roles: Mapping[str, Array]
    models: Mapping[str, Entrant]
    notes: tuple[str, ...] = ()

    @property
    def position(self) -> Array:
        return next(iter(self.models.values())).position

    def take(self, lines: Array) -> "Sheet":
        return replace(
            self,
            roles={role: column[lines] for role, column in self.roles.items()},
            models={name: entrant.take(lines) for name, entrant in self.models.items()},
        )

    def coded(self, role: str) -> Coded:
        what, column = f"{self.origin.column(role)} is missing", self.roles[role]
        cure = "Give every row a value."
        columns.refuse_first(columns.is_missing(column), what, cure, self.origin, self.position)
        values, codes = distinct_labels(column)
        return Coded(codes, values)


@dataclass(frozen=True, eq=False)
class Scored:
    design: Design
    # For the design's observations. Scores have no calls yet.
    outputs: Mapping[str, Outputs]
    fold_labels: tuple[object, ...]
    notes: tuple[str, ...]


def read_sheet(sheet: Sheet, task: str | None, positive: object) -> Scored:
    sheet = _with_truth(sheet)
    lines = _lines(sheet, task, positive)
    row, first = _identify_rows(sheet, lines)
    rows = lines.take(first)
    if "rows" in sheet.roles and sheet.roles["rows"].dtype.kind in "iu":
        rows = replace(rows, position=sheet.roles["rows"][first])
    splits, order, labels = _splits(sheet, row, len(rows))
    design = Design(rows, splits, fixed="folds" not in sheet.roles, pooled=True)
    outputs = {n: _outputs(e, sheet.origin, lines).take(order) for n, e in sheet.models.items()}
    return Scored(design, outputs, labels, (*sheet.notes, *_two_logits(sheet, outputs)))


def _two_logits(sheet: Sheet, outputs: Mapping[str, Outputs]) -> list[str]:
    """They could as well have been meant as two models."""
    return [
        f"The two columns of {name} are taken as one model's, a column a class. Its score is the "
        "positive class's minus the other's. For two models, pass a dict."
        for name, entrant in sheet.models.items()
        if len(entrant.givens[0].columns) == 2 and not outputs[name].probabilistic
    ]


def _with_truth(sheet: Sheet) -> Sheet:
    missing = columns.is_missing(sheet.roles["y"])
    if missing.all():
        raise InputError(f"{sheet.origin.column('y')} holds no values. Some rows need a truth.")
    if not missing.any():
        return sheet
    first = sheet.origin.row(sheet.position[missing.argmax()])
    note = (
        f"Left out {count_of(int(missing.sum()), 'row')} with nothing in "
        f"{sheet.origin.column('y')}, the first at {first}."
    )
    warn(note)
    return replace(sheet.take(~missing), notes=(*sheet.notes, note))


def _lines(sheet: Sheet, task: str | None, positive: object) -> Rows:
    origin, position, roles = sheet.origin, sheet.position, sheet.roles
    intake = Intake(origin, position)
    givens = [given for entrant in sheet.models.values() for given in entrant.givens]
    truth, classes = intake.truth(roles["y"], givens, task, positive)
    intake.require_positive(classes)
    by = origin.columns.get("by", "by")
    return Rows(
        truth,
        classes,
        position,
        columns.as_weights(roles["weights"], origin, position) if "weights" in roles else None,
        columns.as_groups(roles["groups"], origin, position) if "groups" in roles else None,
        by=columns.as_subgroups(roles["by"], by) if "by" in roles else None,
    )


def _outputs(entrant: Entrant, origin: Origin, lines: Rows) -> Outputs:
    intake = Intake(origin, entrant.position)
    first, *calls = (intake.outputs(given, lines.classes) for given in entrant.givens)
    if first.score is not None and first.score.dtype.kind in "iu":
        raise InputError(
            f"{entrant.givens[0].name} holds whole numbers too large to tell apart as floats. "
            "Subtract the smallest from them all, which keeps their order."
        )
    return replace(first, prediction=calls[0].prediction) if calls else first


def _identify_rows(sheet: Sheet, lines: Rows) -> tuple[Array, Array]:
    """Each line's row, and each row's first line."""
    if "rows" not in sheet.roles:
        return np.arange(len(lines)), np.arange(len(lines))
    row = sheet.coded("rows").codes
    first = np.unique(row, return_index=True)[1]
    facts = {"y": lines.truth, "weights": lines.weights}
    facts |= {role: own.codes for role in ("groups", "by") if (own := getattr(lines, role))}
    for role, values in facts.items():
        if values is not None:
            columns.refuse_first(
                values != values[first[row]],
                f"{sheet.origin.column(role)} differs from an earlier line of the same row",
                f"Correct {sheet.origin.column('rows')}, which must identify the rows, "
                "or rename it if it means something else.",
                sheet.origin,
                sheet.position,
            )
    return row, first


def _splits(sheet: Sheet, row: Array, size: int) -> tuple[list[Split], Array, tuple[object, ...]]:
    """The splits, the lines in their order, and the labels of the folds."""
    fold = np.zeros(len(row), dtype=np.intp)
    labels: tuple[object, ...] = ()
    if "folds" in sheet.roles:
        folds = sheet.coded("folds")
        fold, labels = folds.codes, _plain_labels(folds.values)
    repeat = _repeats(sheet, row)
    cell = repeat * (fold.max() + 1) + fold
    order = np.argsort(cell, kind="stable")
    tests = np.split(order, np.flatnonzero(np.diff(cell[order])) + 1)
    splits = [Split(int(repeat[t[0]]), int(fold[t[0]]), size, row[t]) for t in tests]
    return splits, order, labels


def _plain_labels(values: Array) -> tuple[object, ...]:
    """As JSON will store them: dates become text."""
    return tuple((values if values.dtype.kind in "biuf" else values.astype(str)).tolist())


def _repeats(sheet: Sheet, row: Array) -> Array:
    """Unless they are named, a row's first line is in the first repeat, its second in the next."""
    if "rows" not in sheet.roles:
        if "repeats" in sheet.roles and sheet.coded("repeats").codes.any():
            option = sheet.origin.option("--row", "rows=")
            raise InputError(
                f"{sheet.origin.column('repeats')} holds several repeats, which need {option} too: "
                "what identifies a row, so that it counts once."
            )
        return np.zeros(len(row), dtype=np.intp)
    if "repeats" not in sheet.roles:
        return _times_seen(row)
    repeat = sheet.coded("repeats").codes
    twice = _times_seen(repeat * (row.max() + 1) + row) > 0
    what = f"{sheet.origin.column('rows')} names a row for the second time in one repeat"
    cure = "Give each model its own column, and each row one line a repeat."
    columns.refuse_first(twice, what, cure, sheet.origin, sheet.position)
    return repeat


def _times_seen(keys: Array) -> Array:
    """How many earlier entries equal each."""
    order = np.argsort(keys, kind="stable")
    seen = np.empty(len(keys), dtype=np.intp)
    seen[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return seen

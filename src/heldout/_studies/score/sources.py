"""The ways of handing predictions to `score`: arrays, a file's columns, or a run's own table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from heldout._data.categories import Levels, ordered_levels
from heldout._data.classes import Classes, distinct_labels, label_text
from heldout._data.columns import as_column, as_identifiers, is_missing, refuse_first
from heldout._data.cost_columns import named_columns
from heldout._data.indexes import check_index_order, indexes_of
from heldout._data.origin import Origin
from heldout._data.subgroups import category_levels, columns_of, names_in
from heldout._readers.labels import read_identifiers, read_labels, read_subgroups
from heldout._readers.table import Table
from heldout._run.record import BASELINE, DELIVERED
from heldout._studies.score.table import ModelColumns, PredictionTable, by_roles, is_by
from heldout._util.errors import InputError
from heldout._util.text import join_words
from heldout._util.types import Array
from heldout.metrics._raw_outputs import OutputKind, RawOutputs, is_table
from heldout.metrics._validation import code_of, column_labels

UNNAMED_MODEL = "model"
# The columns of `Run.predictions` that say which prediction a line holds.
_INDEX_COLUMNS = {"repeats": "repeat", "folds": "fold", "rows": "row"}


def table_from_arrays(
    truth: Any, outputs: Mapping[OutputKind, Any], roles: Mapping[str, Any]
) -> PredictionTable:
    outputs = {kind: values for kind, values in outputs.items() if values is not None}
    roles = {role: values for role, values in roles.items() if values is not None}
    roles, by = _with_columns_of_by(roles, truth)
    if not outputs and _is_run_table(truth) and "truth" in truth.columns:
        return _table_from_run(truth, roles, by)
    if len(outputs) != 1:
        raise InputError("give exactly one of scores, predictions= and probabilities=.")
    ((kind, values),) = outputs.items()
    labels = as_column(truth, "truth")
    named = {
        role: (as_identifiers if role in ("rows", "groups") else as_column)(
            column, role, len(labels)
        )
        for role, column in roles.items()
    }
    models = _models(kind, _name_models(kind, values, labels), len(labels))
    parts: dict[str, Any] = {kind: values}
    if isinstance(values, Mapping):
        parts = {f"{kind} {str(name)!r}": part for name, part in values.items()}
    notes = check_index_order(indexes_of({"truth": truth, **parts, **roles}))
    origin, levels = Origin(columns={"y": "truth", **by}), role_levels({"y": truth, **roles})
    return checked(PredictionTable(origin, {"y": labels, **named}, models, notes, levels))


def _with_columns_of_by(
    roles: Mapping[str, Any], truth: Any
) -> tuple[dict[str, Any], dict[str, str]]:
    """With a role for each column of `by`, and those columns' names by role."""
    roles, names = dict(roles), {}
    given = columns_of(roles["by"], np.shape(truth)[:1]) if "by" in roles else []
    for role, (name, values) in zip(by_roles(len(given)), given, strict=True):
        if values is None:
            raise InputError(
                f"by names the column {name!r}, but there is no table to find it in. Pass the "
                "values: one column, or a frame or a dict of several."
            )
        roles[role], names[role] = values, name
    return roles, names


def _models(
    kind: OutputKind, named: Iterable[tuple[str, str, Any]], size: int
) -> dict[str, ModelColumns]:
    lines = np.arange(size)
    return {n: ModelColumns((RawOutputs.of(kind, what, v, size),), lines) for n, what, v in named}


def role_levels(roles: Mapping[str, Any]) -> dict[str, Levels | None]:
    return {
        role: (category_levels if is_by(role) else ordered_levels)(column)
        for role, column in roles.items()
    }


def _name_models(kind: OutputKind, values: Any, truth: Array) -> list[tuple[str, str, Any]]:
    """Each model's name, what messages call it, and its values."""
    if isinstance(values, Mapping):
        if kind == "probabilities" and not any(map(is_table, values.values())):
            import pandas as pd

            frame = pd.DataFrame({k: as_column(v, repr(k), len(truth)) for k, v in values.items()})
            return [(UNNAMED_MODEL, kind, frame)]
        return [(str(name), f"column {str(name)!r}", column) for name, column in values.items()]
    if hasattr(values, "columns") and not _scores_classes(kind, values, truth):
        return [(str(name), f"column {str(name)!r}", values[name]) for name in values.columns]
    name = getattr(values, "name", None)
    usable = isinstance(name, str) and name not in ("", BASELINE, DELIVERED)
    return [(str(name), f"column {name!r}", values) if usable else (UNNAMED_MODEL, kind, values)]


def _scores_classes(kind: OutputKind, frame: Any, truth: Array) -> bool:
    """Whether a frame has a column for each class, and not one for each model."""
    if kind != "scores" or not is_table(frame):
        return kind == "probabilities"
    classes = Classes(distinct_labels(truth[~is_missing(truth)])[0])
    names = column_labels(classes, [label_text(name) for name in frame.columns])
    return set(range(len(classes))) <= {code_of(classes, name) for name in names}


def table_from_file(
    table: Table,
    kind: OutputKind,
    names: Sequence[str],
    roles: Mapping[str, str | None],
    task: str | None,
    cost_names: Sequence[str] = (),
) -> PredictionTable:
    if (by := roles.get("by")) is not None:
        listed = names_in(by, table.frame.columns.tolist())
        roles = {**roles, **dict(zip(by_roles(len(listed)), listed, strict=True))}
    found = {
        role: table.find(name, as_text=role not in ("y", "weights"))
        for role, name in roles.items()
        if name is not None
    }
    columns = [table.find(name) for name in names]
    check_outputs(kind, columns, found["y"])
    labelled = [found["y"], *(columns if kind == "predictions" else ())]
    spelled, remarks = read_labels(table, labelled, task=task)
    frame, notes = table.frame.copy(deep=False), (*table.notes, *remarks)
    for name, column in zip(labelled, spelled, strict=True):
        frame[name] = column
    if implied := _implied_index_columns(frame, found):
        found |= implied
        named = join_words([repr(name) for name in implied.values()])
        notes = (*notes, f"These columns were also used, because of their names: {named}.")
    # A column that is also a key keeps its spelling.
    subgroups = set(found.values()) - {name for role, name in found.items() if not is_by(role)}
    for role, name in found.items():
        if role not in ("y", "weights") and name not in (*labelled, *columns):
            frame[name] = (read_subgroups if name in subgroups else read_identifiers)(table, name)
    for name in {*columns, *found.values()} & table.levels.keys():
        frame[name] = table.with_order(name, frame[name])
    outputs = {UNNAMED_MODEL: frame[columns]} if kind == "probabilities" else frame[columns]
    models = _models(kind, ((n, f"column {n!r}", v) for n, v in outputs.items()), len(frame))
    by_role = {role: as_column(frame[name], name) for role, name in found.items()}
    levels = role_levels({role: frame[name] for role, name in found.items()})
    origin = Origin(table.name, found, table.locate)
    costs = named_columns(table.frame, cost_names, table.name) or None
    table.require(map(table.find, cost_names))
    predictions = PredictionTable(origin, by_role, models, notes, levels, cost_columns=costs)
    if _is_run_table(frame) and len(models) == 1 and "model" not in columns:
        predictions = _unstacked(predictions, as_column(read_identifiers(table, "model"), "model"))
    return checked(predictions)


def _implied_index_columns(frame: Any, found: Mapping[str, str]) -> dict[str, str]:
    """Beside folds, `row` and `repeat` mean what they do in a run's table.

    To overlook them would count every repeat as more data.
    """
    if "folds" not in found and not _is_run_table(frame):
        return {}
    return {role: n for role, n in _INDEX_COLUMNS.items() if n in frame and role not in found}


def check_outputs(kind: OutputKind, columns: Sequence[str], truth: str) -> None:
    for name in columns:
        if name == truth:
            raise InputError(f"column {name!r} is the truth, and cannot be a prediction too.")
        if columns.count(name) > 1:
            raise InputError(f"column {name!r} is named twice. Name it once.")
    if kind == "probabilities" and len(columns) < 2:
        raise InputError("--probabilities needs a column for each class. For one, use --scores.")


def _is_run_table(frame: Any) -> bool:
    return {"model", *_INDEX_COLUMNS.values()} <= set(getattr(frame, "columns", ()))


def _table_from_run(frame: Any, roles: Mapping[str, Any], by: Mapping[str, str]) -> PredictionTable:
    """The models keep their own labels, which may come from thresholds tuned inside each fold."""
    size, names = len(frame), {"y": "truth", **_INDEX_COLUMNS}
    names |= {"seeds": "seed"} if "seed" in frame.columns else {}
    by_class = [name for name in frame.columns if str(name).startswith("p_")]
    raw_outputs = [RawOutputs.of("scores", "the scores", frame[by_class], size)] if by_class else []
    kinds: dict[str, OutputKind] = {"score": "scores", "prediction": "predictions"}
    for name, kind in kinds.items():
        if name in frame.columns:
            raw_outputs.append(RawOutputs.of(kind, f"column {name!r}", frame[name], size))
    if not raw_outputs:
        raise InputError("the table has no column 'prediction' or 'score'. Pass run.predictions.")
    columns = {role: frame[name] for role, name in names.items()} | dict(roles)
    predictions = PredictionTable(
        Origin(columns={**names, **by}),
        {role: as_column(column, role, size) for role, column in columns.items()},
        {UNNAMED_MODEL: ModelColumns(tuple(raw_outputs), np.arange(size))},
        check_index_order(indexes_of({"the table": frame, **roles})),
        role_levels(columns),
    )
    predictions = _unstacked(predictions, as_column(frame["model"], "model"), keep_names=True)
    models = {name: _without_empty_columns(model) for name, model in predictions.models.items()}
    return checked(replace(predictions, models=models))


def _without_empty_columns(model: ModelColumns) -> ModelColumns:
    """A run's table also has the columns that only other models fill."""
    raw_outputs = tuple(raw for raw in model.raw_outputs if not is_missing(raw.columns[0]).all())
    return replace(model, raw_outputs=raw_outputs or model.raw_outputs)


def _unstacked(
    predictions: PredictionTable, model_names: Array, *, keep_names: bool = False
) -> PredictionTable:
    """From long format to a column per model. `score` makes its own baseline."""
    what, fix = "column 'model' is missing", "Give every line a model."
    refuse_first(is_missing(model_names), what, fix, predictions.origin, None)
    (model,) = predictions.models.values()
    names, code = distinct_labels(model_names)
    own = [i for i in dict.fromkeys(code.tolist()) if names[i] != BASELINE]
    if not own or (len(names) == 1 and not keep_names):
        return predictions
    keys = np.array([predictions.coded(role).codes for role in ("rows", "folds", "repeats", "y")])
    order = np.lexsort(keys[:3])
    lines = {label_text(names[i]): order[code[order] == i] for i in own}
    first, *_ = lines
    for name, theirs in lines.items():
        if not np.array_equal(keys[:, theirs], keys[:, lines[first]]):
            raise InputError(
                f"{first!r} and {name!r} were not tested on the same rows in the same folds, so "
                "they cannot be paired. Score each by itself."
            )
    models = {name: model.take(theirs) for name, theirs in lines.items()}
    return replace(predictions.take(lines[first]), models=models)


def checked(predictions: PredictionTable) -> PredictionTable:
    if not predictions.models:
        raise InputError("there are no predictions to evaluate. Give those of at least one model.")
    if not len(predictions.position):
        raise InputError(f"{predictions.origin.name or 'truth'} holds no rows. Give at least one.")
    # A run reserves these names, so a user's model that has one is renamed.
    taken = {name: f"{name} (given)" for name in (BASELINE, DELIVERED)}
    return replace(predictions, models={taken.get(n, n): m for n, m in predictions.models.items()})

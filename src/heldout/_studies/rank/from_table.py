"""Scores from a table: a row for each data set, for each model, or for each pair of the two."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from heldout._data.classes import label_text
from heldout._data.columns import is_missing, refuse_first
from heldout._data.origin import Origin
from heldout._readers.labels import read_identifiers
from heldout._readers.options import ReadOptions
from heldout._readers.table import Table, read_table
from heldout._studies.rank.scores import Scores, chosen_models, first_repeated
from heldout._util.errors import InputError, describe_error, listing
from heldout._util.types import Array
from heldout.stats._inputs import as_decimals

# Headings of the columns, and labels of the rows, that hold something other than scores.
_DATASET = re.compile(r"(data.?sets?|data|tasks?|problems?)(.?(name|id))?", re.IGNORECASE)
_MODEL = re.compile(r"(model|classifier|algorithm|learner|method)s?(.?name)?", re.IGNORECASE)
_ID = re.compile(r"|index|unnamed.*|(.*[ _])?id", re.IGNORECASE)
_SPLIT = re.compile(r"(fold|split|seed|repeat|run)s?", re.IGNORECASE)
_SUMMARY = re.compile(r"(mean|average|avg\.?|median|total|overall)(.rank)?", re.IGNORECASE)
_SPLITS_ARE_NO_DATASETS = (
    "Each row is taken for an independent data set. Splits of one data set are not, and their "
    "p-values are too small: use heldout.stats.corrected_t."
)


def as_table(given: Any) -> Table:
    if isinstance(given, Table):
        return given
    if isinstance(given, str | PathLike):
        return read_table(given, ReadOptions())
    try:
        if hasattr(given, "columns") and not isinstance(given, pd.DataFrame):
            given = {name: np.asarray(given[name]) for name in given.columns}
        frame = pd.DataFrame(dict(given) if isinstance(given, Mapping) else given)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"rank needs a table of scores, or several runs ({describe_error(error)})."
        ) from None
    if any(frame.index.names) or frame.index.inferred_type == "string":
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    frame = frame.rename(columns=str)
    if (name := first_repeated(list(frame.columns))) is not None:
        raise InputError(f"the table has two columns named {name!r}. Rename one.")
    return Table(frame, "the table", lambda row: f"row {row}")


def scores_from_table(
    table: Table,
    *,
    dataset: str | None,
    model: str | None,
    metric: str | None,
    models: Sequence[str] | None,
    higher_is_better: bool | None,
) -> Scores:
    if higher_is_better is None:
        raise InputError(
            "say which scores are better: --higher-is-better (such as accuracy) or "
            "--lower-is-better (such as error). In Python, pass higher_is_better=True or False."
        )
    if table.frame.empty:
        raise InputError(f"{table.name} holds no scores.")
    dataset, model = _label_columns(table, dataset, model)
    notes: list[str] = []
    kept = (dataset, model, metric, *(models or ()))
    if ids := [name for name in table.frame if _is_id(table, name) and name not in kept]:
        table = replace(table, frame=table.frame.drop(columns=ids))
        notes.append(f"Left out, as row numbers or ids: {listing(ids)}.")
    if dataset is not None and model is not None:
        metric = _score_column(table, metric, (dataset, model))
        wide = _from_long(table, dataset, model, metric, models, notes)
    elif model is not None:
        wide = _from_wide(table, model, None).T
        wide = wide[chosen_models(models, list(wide.columns), table.name)]
        notes.append(f"Each row is a model, named by column {model!r}.")
    else:
        wide = _from_wide(table, dataset, models)
    if dataset is not None and _SPLIT.fullmatch(dataset):
        notes.append(_SPLITS_ARE_NO_DATASETS)
    if summaries := list(filter(_SUMMARY.fullmatch, wide.index)):
        wide = wide.drop(index=summaries)
        notes.append(f"Left out, as a summary of the data sets: {listing(summaries)}.")
    values = _complete(wide)
    names = list(wide.index), list(wide.columns)
    return Scores(*names, values, metric, higher_is_better, table.name, notes)


def _is_text(table: Table, name: str) -> bool:
    """Mostly text: a few bad cells in a column of scores must be refused, not hide the model."""
    cells = table.frame[name].dropna().astype(str)
    numbers = pd.to_numeric(cells, errors="coerce").count()
    return name not in table.errors and bool(numbers < len(cells) - numbers)


def _is_id(table: Table, name: str) -> bool:
    """Numbers that would otherwise pass for a model's scores."""
    return bool(_ID.fullmatch(name)) and not _is_text(table, name)


def _label_columns(
    table: Table, dataset: str | None, model: str | None
) -> tuple[str | None, str | None]:
    """The columns that name the data sets and the models: those given, or else those headed so."""
    dataset = None if dataset is None else table.find(dataset, as_text=True)
    model = None if model is None else table.find(model, as_text=True)
    free = [name for name in table.frame if name not in (dataset, model)]
    texts = [name for name in free if _is_text(table, name)]
    if dataset is None:
        dataset = next(filter(_DATASET.fullmatch, texts + free), None)
    if model is None:
        model = next(filter(_MODEL.fullmatch, texts), None)
    if dataset is None and model is None:
        first = next((name for name in free if not _is_id(table, name)), None)
        if first is not None and (first in texts or _SPLIT.fullmatch(first)):
            dataset = first
    return dataset, model


def _labels(table: Table, name: str) -> list[str]:
    column, origin = np.asarray(read_identifiers(table, name)), Origin(locate=table.locate)
    refuse_first(is_missing(column), f"column {name!r} is empty", "Name it.", origin, None)
    return [label_text(value) for value in column]


def _numbers(table: Table, name: str) -> Array:
    table.require([name])
    if _is_text(table, name):
        raise InputError(
            f"column {name!r} holds text, not scores. If it names the data sets or the models, "
            "say so with --dataset or --model; otherwise choose the columns with --models."
        )
    column = np.asarray(table.frame[name])
    return as_decimals(column, f"column {name!r}", Origin(locate=table.locate))


def _from_wide(table: Table, label: str | None, wanted: Sequence[str] | None) -> pd.DataFrame:
    names = chosen_models(wanted, [n for n in table.frame.columns if n != label], table.name)
    columns = {name: _numbers(table, name) for name in names}
    positions = range(len(table.frame))
    rows = [table.locate(i) for i in positions] if label is None else _labels(table, label)
    if (row := first_repeated(rows)) is not None:
        raise InputError(
            f"{row!r} has several rows in {table.name}. Average them into one: "
            "folds and repeats are not further data sets."
        )
    return pd.DataFrame(columns, index=rows)


def _score_column(table: Table, metric: str | None, labels: tuple[str, str]) -> str:
    if labels[0] == labels[1]:
        raise InputError(f"column {labels[0]!r} cannot name both the data sets and the models.")
    if metric is not None:
        return table.find(metric)
    rest = [n for n in table.frame.columns if n not in labels and not _SPLIT.fullmatch(n)]
    if len(rest) != 1:
        raise InputError(
            f"name the column of scores with --metric: {listing(table.frame.columns)}."
        )
    return str(rest[0])


def _from_long(
    table: Table,
    dataset: str,
    model: str,
    metric: str,
    wanted: Sequence[str] | None,
    notes: list[str],
) -> pd.DataFrame:
    sets, models = _labels(table, dataset), _labels(table, model)
    cells = pd.Series(_numbers(table, metric), index=[sets, models]).groupby(level=[0, 1])
    if (cells.size() > 1).any():
        notes.append("Rows of the same model and data set are averaged.")
    # One missing fold leaves its mean missing.
    means = cells.mean().where(cells.count() == cells.size()).unstack()
    chosen = chosen_models(wanted, list(dict.fromkeys(models)), table.name)
    return means.loc[list(dict.fromkeys(sets)), chosen]


def _complete(wide: pd.DataFrame) -> Array:
    values: Array = wide.to_numpy(dtype=np.float64)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"{wide.columns[column]!r} has no finite score on {wide.index[row]!r}. "
            "Ranks need them all: fill it in, remove that data set, or choose other --models."
        )
    return values

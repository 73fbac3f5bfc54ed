"""Which columns of a table of scores hold something other than scores."""

import re

import pandas as pd

from heldout._readers.table import Table

_DATASET = re.compile(r"(data.?sets?|data|tasks?|problems?)(.?(name|id))?", re.IGNORECASE)
_MODEL = re.compile(r"(model|classifier|algorithm|learner|method)s?(.?name)?", re.IGNORECASE)
_ID = re.compile(r"|index|unnamed.*|(.*[ _])?id", re.IGNORECASE)
SPLIT = re.compile(r"(fold|split|seed|repeat|run)s?", re.IGNORECASE)


def is_text(table: Table, name: str) -> bool:
    """Mostly text: a few bad cells in a column of scores must be refused, not hide the model."""
    cells = table.frame[name].dropna().astype(str)
    return name not in table.errors and bool(
        pd.to_numeric(cells, errors="coerce").isna().mean() > 0.5
    )


def is_id(table: Table, name: str) -> bool:
    """Numbers that would otherwise pass for a model's scores."""
    return bool(_ID.fullmatch(name)) and not is_text(table, name)


def label_columns(
    table: Table, dataset: str | None, model: str | None
) -> tuple[str | None, str | None]:
    """The columns that name the data sets and the models: those given, or else those headed so."""
    dataset = None if dataset is None else table.find(dataset, as_text=True)
    model = None if model is None else table.find(model, as_text=True)
    free = [name for name in table.frame if name not in (dataset, model)]
    texts = [name for name in free if is_text(table, name)]
    if dataset is None:
        dataset = next(filter(_DATASET.fullmatch, texts + free), None)
    if model is None:
        model = next(filter(_MODEL.fullmatch, texts), None)
    if dataset is None and model is None:
        first = next((name for name in free if not is_id(table, name)), None)
        if first is not None and (first in texts or SPLIT.fullmatch(first)):
            dataset = first
    return dataset, model

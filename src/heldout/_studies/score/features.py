"""The features of scored rows, in which weak slices are searched."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from heldout._data.features import accept_features
from heldout._data.indexes import check_index_order, indexes_of
from heldout._data.schema import find_column
from heldout._data.subgroups import columns_of
from heldout._readers.table import Table
from heldout._run.row_features import RowFeatures, as_feature_table
from heldout._studies.score.table import PredictionTable, ValidatedPredictions, is_by
from heldout._util.errors import InputError, listing, warn
from heldout._util.text import count_of


def with_given_features(table: PredictionTable, features: Any, truth: Any) -> PredictionTable:
    """`truth` is as the user gave it: the true values, or a run's table."""
    frame, size = _as_frame(features), len(truth)
    if len(frame) != size:
        raise InputError(
            f"features has {count_of(len(frame), 'row')}, but truth has {size:,}. Rows pair by "
            "position, so give one for each prediction."
            + " For a run's table, that is X.iloc[predictions['row']]."
            * ("rows" in table.roles)
        )
    # A run's table is numbered afresh, whatever the index of its features.
    paired = {} if hasattr(truth, "columns") else {"truth": truth, "features": features}
    notes = check_index_order(indexes_of(paired))
    return replace(table, features=frame, notes=(*table.notes, *notes))


def by_from_features(by: Any, features: Any) -> Any:
    """With the values of each column that it only names."""
    if by is None or features is None:
        return by
    frame = _as_frame(features)
    given = columns_of(by, [len(frame)])
    if all(values is not None for _, values in given):
        return by
    return [
        frame[find_column(name, frame.columns.tolist(), "features")] if values is None else values
        for name, values in given
    ]


def _as_frame(features: Any) -> pd.DataFrame:
    if isinstance(features, pd.DataFrame) and not features.columns.is_unique:
        repeated = features.columns[features.columns.duplicated()][0]
        raise InputError(f"features has two columns named {repeated!r}. Rename one.")
    try:
        table = pd.DataFrame(features) if isinstance(features, dict) else accept_features(features)
    except (InputError, ValueError):
        table = None
    frame = as_feature_table(np.asarray(table) if _is_column(table) else table)
    if frame is None or not frame.shape[1]:
        raise InputError(
            "features must be a data frame or a two-dimensional array, with at least one column "
            "and a row for each prediction."
        )
    return frame


def _is_column(values: Any) -> bool:
    return isinstance(values, list) and not any(isinstance(one, dict) for one in values[:1])


def with_file_features(
    predictions: PredictionTable, table: Table, outputs: Collection[str]
) -> PredictionTable:
    """The columns that have no other role. Subgroups are features too."""
    roles = [name for role, name in predictions.origin.columns.items() if not is_by(role)]
    used = {*roles, *outputs, *table.row_names}
    if {"model", "repeat", "fold", "row"} <= set(table.frame):
        # A run's own table holds its other outputs as well.
        used |= {"model", "prediction", "score", *(n for n in table.frame if n.startswith("p_"))}
    others, notes = [name for name in table.frame if name not in used], predictions.notes
    for name in [name for name in others if name in table.errors]:
        notes += (f"--explain leaves out a column: {table.errors[name]}",)
        warn(notes[-1])
        others.remove(name)
    if not others:
        raise InputError(
            f"--explain needs columns that describe the rows, but {table.name} has only "
            f"{listing(table.frame.columns.tolist())}. Add the features to the file."
        )
    return replace(predictions, features=as_feature_table(table.frame[others]), notes=notes)


def features_by_row(table: PredictionTable, validated: ValidatedPredictions) -> RowFeatures | None:
    """A row that was predicted several times has the features of its first line."""
    if (frame := table.features) is None:
        return None
    rows = np.arange(len(first := validated.first_lines))
    if len(frame) != len(rows) or not np.array_equal(first, rows):
        frame = frame.take(first).reset_index(drop=True)
    return RowFeatures(frame, rows)

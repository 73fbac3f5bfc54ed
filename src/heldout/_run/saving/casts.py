"""What gives new rows their training dtypes in an export, from other libraries' functions.

A service often gets one row, in which pandas takes a gap for an object or for a float, whatever the
column holds.
"""

import itertools
import operator
import sys
from collections.abc import Sequence
from functools import partial, reduce
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
import pandas as pd

from heldout._data import dtypes
from heldout._data.schema import Column
from heldout._models.plain_steps import AS_STRINGS, Function, as_categorical, composed
from heldout._run.feature_schema import known_levels

# These packages know a category by its value. Other code may rely on its code or its order.
_BY_VALUE = (
    *("sklearn", "numpy", "scipy", "imblearn", "catboost", "lightgbm", "_loss"),
    *sys.stdlib_module_names,
)
_OBJECTS = methodcaller("astype", object)
# Given a frame of one column, as MLflow does, a vectorizer would read only its name.
AS_TEXTS: Sequence[Function] = (
    *(pd.DataFrame, _OBJECTS, methodcaller("to_numpy", object, False, "")),
    partial(np.squeeze, axis=1),
)


def column_casts(
    columns: Sequence[Column], code: Sequence[Any], *, converts: bool
) -> list[Function | None]:
    """`code` is what the model is made of. `converts` is for a model that takes any dtype."""
    by_value = all(part.__module__.partition(".")[0] in _BY_VALUE for part in code)
    chains = [_for_encoder(c) if converts else _to_dtype(c, by_value) for c in columns]
    return [composed(chain) if chain else None for chain in chains]


def _for_encoder(column: Column) -> list[Function]:
    if column.dtype in ("float16", "float32"):
        return [methodcaller("astype", column.dtype)]
    if (zone := dtypes.time_zone(column.dtype)) is not None and str(zone) != "UTC":
        # This refuses a time without a zone, which the encoder would take for UTC.
        steps = (pd.Timestamp, methodcaller("tz_convert", "UTC"))
        return [_OBJECTS, *(methodcaller("map", step, "ignore") for step in steps)]
    if column.first_release and column.kind == "number":
        # It may be a duration, so it is divided by a day if it is one, and else by 1.
        units = dict.fromkeys("biufO", 1) | {"m": pd.Timedelta(days=1)}
        unit = composed([attrgetter("dtype.kind"), partial(operator.getitem, units)])
        both = partial(map, operator.call, [methodcaller("copy"), unit])
        return [itertools.repeat, both, partial(reduce, operator.truediv)]
    return []


def _to_dtype(column: Column, by_value: bool) -> list[Function]:
    if (levels := known_levels(column)) is not None:
        if not by_value:
            plain = levels if column.levels else levels.tolist()
            return as_categorical(plain, bool(column.ordered))
        # This keeps an unseen value apart from a missing one.
        as_text = _as_text() if levels.inferred_type == "string" else []
        return [*as_text, methodcaller("astype", "category")]
    if (dtype := dtypes.parse_dtype(column.dtype)) is None:
        return []
    if column.dtype == "str":
        return _as_text()
    if isinstance(dtype, np.dtype) and dtype.kind in "biu":
        # With a gap, these become floats.
        return [methodcaller("to_numpy"), pd.to_numeric]
    gaps = [methodcaller("where", pd.notna, None)] if column.missing_is_none else []
    return [methodcaller("astype", column.dtype), *gaps]


def _as_text() -> list[Function]:
    """A gap stays one. Before pandas 3, text has no dtype of its own."""
    gaps = methodcaller("where", pd.notna, np.nan)
    return [*AS_STRINGS, gaps, methodcaller("astype", pd.Series(["text"]).dtype.name)]

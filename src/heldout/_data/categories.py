"""Ordered categories, whose order a plain array would lose."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from heldout._data.classes import Classes, label_text
from heldout._util.types import Array

# Lowest first.
Levels: TypeAlias = tuple[Any, ...]


def ordered_levels(values: Any) -> Levels | None:
    """The levels of an ordered pandas or Arrow categorical, or of a polars Enum."""
    if getattr(getattr(values, "type", None), "ordered", False):
        values = values.to_pandas()
    one_column = getattr(values, "shape", ())[1:] == (1,) and hasattr(values, "dtypes")
    dtype: Any = next(iter(values.dtypes)) if one_column else getattr(values, "dtype", None)
    if getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum":
        return tuple(dtype.categories.to_list())
    return None


def rating_levels(values: Any) -> Levels | None:
    """The levels of ordered scores, unless they are rising numbers, which stand for themselves."""
    if (levels := ordered_levels(values)) is None:
        return None
    try:
        return None if np.all(np.diff([float(level) for level in levels]) > 0) else levels
    except (TypeError, ValueError):
        return levels


def level_ranks(column: Array, levels: Levels) -> Array:
    """Each row's level, counted from 0, and NaN where it has none."""
    import pandas as pd

    ranks = pd.Index(levels).get_indexer(column)
    return np.where(ranks < 0, np.nan, ranks)


def level_order(labels: Sequence[Any] | Array, levels: Levels) -> Array:
    """The positions that put distinct labels in the order of the levels. Any others come last."""
    rank = {label_text(level): i for i, level in enumerate(levels)}
    return np.argsort([rank.get(label_text(label), len(rank)) for label in labels], kind="stable")


def with_level_order(classes: Classes | None, levels: Levels | None) -> Classes | None:
    if classes is None or levels is None:
        return classes
    order = level_order(classes.names, levels)
    return replace(classes, order=tuple(order.tolist())) if np.any(np.diff(order) < 0) else classes

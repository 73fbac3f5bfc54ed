"""A percentile bootstrap of rows or of groups, for any statistic."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from heldout._data.categories import ordered_levels
from heldout._data.columns import as_column
from heldout._data.indexes import check_index_order, indexes_of
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError
from heldout._util.types import Array
from heldout.stats._cell_counts import CellMetric, cell_metric
from heldout.stats._inputs import as_level, group_codes
from heldout.stats._results import SampledEstimate

# Drawing one cell's count costs about as much as drawing this many rows.
_ROWS_PER_CELL = 20


def bootstrap(
    statistic: Callable[..., float],
    *columns: ArrayLike,
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    draws: int = 2000,
    level: float = 0.95,
    random_state: int = 0,
    **options: Any,
) -> SampledEstimate:
    """`statistic(*columns, **options)` with a percentile interval.

    All columns, and any `weights`, are redrawn together: by rows, or by whole `groups`. A draw
    on which the statistic is NaN or raises ValueError is left out, and `reason` says so.
    """
    level, draws = as_level(level), whole_number(draws, "draws", least=2)
    rng = np.random.default_rng(whole_number(random_state, "random_state", least=0))
    arrays = _as_arrays(statistic, columns)
    size = len(arrays[0])
    _refuse_columns_among(options, size)
    group = group_codes(groups, size)
    named = {} if weights is None else {"weights": as_column(weights, "weights", size)}
    numbered = {f"column {i + 1}": column for i, column in enumerate(columns)}
    if check_index_order(indexes_of(numbered | {"groups": groups, "weights": weights})):
        # Left to itself, pandas would align the value's columns but not those of the draws.
        columns = tuple(map(_without_index, columns))
    value = _one_number(statistic(*columns, **named, **options))
    if not math.isfinite(value):
        reason = "the statistic has no finite value on these rows"
        return SampledEstimate(None, None, None, level, "bootstrap", reason, variance=None)

    def on_rows(rows: Array) -> float:
        drawn = [_take(column, array, rows) for column, array in zip(columns, arrays, strict=True)]
        try:
            return float(statistic(*drawn, **{k: v[rows] for k, v in named.items()}, **options))
        except (ValueError, ZeroDivisionError):
            return math.nan

    if metric := cell_metric(statistic, *columns, **named, **options):
        values = [metric.value(counts) for counts in _drawn_counts(metric, group, draws, rng)]
    else:
        with warnings.catch_warnings(action="ignore"):
            values = [on_rows(rows) for rows in _drawn_rows(size, group, draws, rng)]
    return _percentiles(value, np.array(values), level)


def _as_arrays(statistic: object, columns: Sequence[ArrayLike]) -> list[Array]:
    if not callable(statistic) or not columns:
        raise InputError(
            "pass a function and then its columns, as in bootstrap(heldout.metrics.auc, y, scores)."
        )
    arrays = [np.asarray(column) for column in columns]
    sizes = [len(array) if array.ndim else 1 for array in arrays]
    if len(set(sizes)) > 1 or sizes[0] < 2:
        raise InputError(
            f"the columns have {', '.join(f'{size:,}' for size in sizes)} rows. "
            "Rows pair by position, so they need equal lengths, of at least 2."
        )
    return [_with_levels(column, array) for column, array in zip(columns, arrays, strict=True)]


def _without_index(column: Any) -> Any:
    return column.reset_index(drop=True) if hasattr(column, "iloc") else column


def _with_levels(column: Any, array: Array) -> Any:
    """Ordered categories stay ordered in the draws."""
    if array.ndim > 1 or (levels := ordered_levels(column)) is None:
        return array
    import pandas as pd

    return pd.Categorical(array, levels, ordered=True)


def _refuse_columns_among(options: dict[str, Any], size: int) -> None:
    for name, option in options.items():
        if isinstance(option, Sized) and not isinstance(option, str) and len(option) == size:
            raise InputError(
                f"{name}= holds a value for each row, but options are not redrawn. "
                "Pass it as one more column, to a function that takes it by position."
            )


def _take(column: Any, array: Array, rows: Array) -> Any:
    """A frame stays a frame, since its column names may name the classes."""
    if hasattr(column, "columns"):
        return getattr(column, "iloc", column)[rows]
    return array[rows]


def _one_number(value: Any) -> float:
    if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
        raise InputError(f"the statistic must return one number, not {type(value).__name__}.")
    return float(value)


def _drawn_rows(
    size: int, group: Array | None, draws: int, rng: np.random.Generator
) -> Iterator[Array]:
    units = size if group is None else int(group.max()) + 1
    for _ in range(draws):
        drawn = rng.integers(units, size=units)
        if group is not None:
            drawn = np.repeat(np.arange(size), np.bincount(drawn, minlength=units)[group])
        yield drawn


def _drawn_counts(
    metric: CellMetric, group: Array | None, draws: int, rng: np.random.Generator
) -> Iterator[Array]:
    size, weights = len(metric.cell), metric.weights
    if group is None and weights is None and metric.cells * _ROWS_PER_CELL <= size:
        proportions = np.bincount(metric.cell, minlength=metric.cells) / size
        yield from (rng.multinomial(size, proportions) for _ in range(draws))
        return
    # The smallest type keeps the look-up table in the processor's cache.
    cell = metric.cell.astype(np.min_scalar_type(metric.cells))
    for rows in _drawn_rows(size, group, draws, rng):
        yield np.bincount(cell.take(rows), None if weights is None else weights[rows], metric.cells)


def _percentiles(value: float, values: Array, level: float) -> SampledEstimate:
    defined = values[np.isfinite(values)]
    lost = len(values) - len(defined)
    reason = f"{lost:,} of {len(values):,} bootstrap samples gave no value" if lost else None
    if lost >= len(defined):
        return SampledEstimate(value, None, None, level, "bootstrap", reason, variance=None)
    low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2]).tolist()
    if low == high:
        reason = (
            reason or "the bootstrap samples hardly vary, so the interval may be far too narrow"
        )
    variance = float(defined.var(ddof=1))
    return SampledEstimate(value, low, high, level, "bootstrap", reason, variance=variance)

"""pandas objects and SciPy distributions, described by what their public constructors take.

Their own state differs between versions, and restoring a distribution's runs source code.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype
from scipy import stats


def describe(value: Any) -> tuple[str, list[Any]] | None:
    """A name in `_CONSTRUCTORS` and its arguments, or None for any other kind of object."""
    if value is pd.NA or value is pd.NaT:
        return "missing", [value is pd.NaT]
    if isinstance(value, stats.distributions.rv_frozen) and _is_named(value.dist):
        return "distribution", [value.dist.name, value.args, value.kwds]
    if not type(value).__module__.startswith("pandas"):
        return None
    match value:
        case pd.DataFrame():
            return "frame", [[c.array for _, c in value.items()], value.index, value.columns]
        case pd.Series():
            return "series", [value.array, value.index, value.name]
        case pd.MultiIndex():
            return "multi-index", [list(value.levels), list(value.codes), list(value.names)]
        case pd.Index():
            return "index", [value.array, value.name]
        case pd.arrays.NumpyExtensionArray() if not isinstance(value.dtype, pd.StringDtype):
            return "numpy", [np.asarray(value)]
        case ExtensionArray():
            return "array", [value.to_numpy(object), value.dtype]
        case pd.CategoricalDtype():
            return "categories", [value.categories, value.ordered]
        case ExtensionDtype():
            return "dtype", [str(value)]
        case pd.Timestamp():
            return "timestamp", [value.to_datetime64(), value.tz and str(value.tz)]
        case pd.Timedelta():
            return "timedelta", [value.to_timedelta64()]
        case pd.Period():
            return "period", [value.ordinal, value.freqstr]
        case pd.Interval():
            return "interval", [value.left, value.right, value.closed]
    return None


def restore(name: str, arguments: list[Any]) -> Any:
    return _CONSTRUCTORS[name](*arguments)


def _is_named(family: Any) -> bool:
    return type(vars(stats).get(family.name)) is type(family)


def _distribution(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if not isinstance(family := vars(stats).get(name), stats.rv_continuous | stats.rv_discrete):
        raise ValueError(f"scipy.stats has no distribution {name!r}")
    return family(*arguments, **keywords)


def _series(array: Any, index: pd.Index, name: Any = None) -> pd.Series:
    # Without the dtype, pandas would infer another from objects.
    return pd.Series(array, index, array.dtype, name)


def _frame(arrays: list[Any], index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    rows = pd.RangeIndex(len(index))
    frame = pd.DataFrame(dict(enumerate(_series(array, rows) for array in arrays)), rows)
    return frame.set_axis(index).set_axis(columns, axis="columns")


def _timestamp(moment: np.datetime64, zone: str | None) -> pd.Timestamp:
    return pd.Timestamp(moment, tz="UTC").tz_convert(zone)


_CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "missing": lambda is_time: pd.NaT if is_time else pd.NA,
    "distribution": _distribution,
    "frame": _frame,
    "series": _series,
    "multi-index": lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    "index": lambda array, name: pd.Index(array, array.dtype, name=name, tupleize_cols=False),
    "numpy": np.asarray,
    "array": pd.array,
    "categories": pd.CategoricalDtype,
    "dtype": pd.api.types.pandas_dtype,
    "timestamp": _timestamp,
    "timedelta": pd.Timedelta,
    "period": lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    "interval": pd.Interval,
}

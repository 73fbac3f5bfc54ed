"""Recording a column's dtype as JSON, and giving it to new rows wherever no value is lost."""

import contextlib
import functools
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from heldout._data.classes import label_text
from heldout._util.types import Array, Json

# The libraries of frames, other than pandas, that new rows are converted to.
LIBRARIES = ("polars", "pyarrow")
_MAX_DTYPES = 64  # A table has few, however many columns it has.
_WITHOUT_ARGUMENTS = (
    *(f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)),
    *("Boolean", "Categorical", "Date", "Float32", "Float64", "String", "Time"),
)


def dtype_name(values: pd.Series) -> str | None:
    """As pandas spells it, or "date" for objects that are dates. None if it has no spelling."""
    dtype = values.dtype
    if isinstance(dtype, pd.StringDtype) and dtype.na_value is pd.NA:
        return "string" if dtype == pd.StringDtype() else f"string[{dtype.storage}]"
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_string(dtype.pyarrow_dtype):
        return "utf8[pyarrow]"  # Its own text is that of the dtype above.
    if types.is_object_dtype(dtype) and types.infer_dtype(values, skipna=True) == "date":
        return "date"
    return str(dtype) if parse_dtype(str(dtype)) is not None else None


@functools.lru_cache(maxsize=_MAX_DTYPES)
def parse_dtype(name: str | None) -> Any:
    """None for one that this version of pandas lacks."""
    with contextlib.suppress(TypeError, ValueError, NotImplementedError):
        return name and types.pandas_dtype(name)
    return None


def with_dtype(values: pd.Series, name: str | None) -> pd.Series:
    """Values of the right kind in that dtype. Those that it cannot hold keep a wider one."""
    if name == "date" and values.dtype.kind == "M":
        whole_days = (values.dropna() == values.dropna().dt.normalize()).all()
        return values.dt.date if whole_days else values
    if (dtype := parse_dtype(name)) is None or values.dtype == dtype:
        return values
    if types.is_object_dtype(dtype):
        return values.astype(object).where(values.notna(), np.nan)
    if types.is_string_dtype(dtype):
        if not isinstance(dtype, pd.StringDtype | pd.ArrowDtype):
            return values  # "str", before pandas 3.
        if types.infer_dtype(values, skipna=True) != "string":
            values = values.astype(object).map(label_text, na_action="ignore")
        return values.astype(dtype)
    if isinstance(dtype, pd.PeriodDtype) and values.dtype.kind == "M":
        return values.dt.tz_localize(None).dt.to_period(dtype.freq)
    # A duration counts as a number, and pandas would convert either to the other.
    if (dtype.kind == "m") != (types.infer_dtype(values).startswith("timedelta")):
        return values if values.notna().any() else _cast(values.astype(object), dtype)
    if dtype.kind == "f":
        return _as_floats(values).astype(dtype)
    converted = _cast(values, dtype)
    if converted is values and dtype.kind in "biu" and values.dtype != np.int64:
        return _as_floats(values).astype(float if isinstance(dtype, np.dtype) else "Float64")
    return converted


def _as_floats(values: pd.Series) -> pd.Series:
    return pd.Series(values.to_numpy(np.float64, na_value=np.nan), values.index)


def _cast(values: pd.Series, dtype: Any) -> pd.Series:
    """The very same object if any value would change."""
    present = values.notna().to_numpy()
    with contextlib.suppress(TypeError, ValueError, OverflowError), np.errstate(invalid="ignore"):
        converted = values.astype(dtype)
        same_gaps = np.array_equal(converted.notna(), present)
        if same_gaps and (converted[present] == values[present]).all():
            return converted
    return values


def time_zone(name: str | None) -> Any:
    dtype = parse_dtype(name)
    return getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)


def has_zone(texts: pd.Series) -> Array:
    """Whether each date, as it was written, ends with a time and its zone."""
    ending = r"(?i):\d\d(?:[.,]\d+)? ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)\s*$"
    return np.asarray(texts.astype(str).str.contains(ending, na=False), bool)


def describe_levels(levels: pd.Index) -> Json | None:
    """Levels that JSON lacks: the bands that `pandas.cut` makes, and dates."""
    if isinstance(levels, pd.IntervalIndex) and levels.left.dtype.kind in "iuf":
        return {
            "left": levels.left.tolist(),
            "right": levels.right.tolist(),
            "closed": levels.closed,
        }
    if isinstance(levels, pd.DatetimeIndex) and levels.tz is None:
        return {"dates": [level.isoformat() for level in levels], "unit": levels.unit}
    return None


def restore_levels(described: Json) -> pd.Index:
    if "dates" in described:
        return pd.to_datetime(described["dates"], format="ISO8601").as_unit(described["unit"])
    return pd.IntervalIndex.from_arrays(**described)


def library_of(X: Any) -> str | None:
    library = type(X).__module__.partition(".")[0]
    return library if library in LIBRARIES else None


def native_dtypes(X: Any) -> list[Json | None]:
    """Of a frame that is not pandas': the name and the arguments of each dtype, in Narwhals."""
    return [_describe_native(dtype) for dtype in nw.from_native(X).collect_schema().dtypes()]


def _describe_native(dtype: Any) -> Json | None:
    name = type(dtype).__name__
    arguments = {
        "Datetime": ("time_unit", "time_zone"),
        "Duration": ("time_unit",),
        "Enum": ("categories",),
    }.get(name)
    if arguments is None:
        return {"name": name} if name in _WITHOUT_ARGUMENTS else None
    found = {key: getattr(dtype, key) for key in arguments}
    return {"name": name} | {k: list(v) if isinstance(v, tuple) else v for k, v in found.items()}


def as_native(frame: pd.DataFrame, library: str, dtypes: list[Json | None]) -> Any:
    """The frame in that library, with each of these dtypes that can hold its column."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    native = nw.from_arrow(table, backend="polars" if library == "polars" else "pyarrow")
    for name, described in zip(native.columns, dtypes, strict=True):
        if described is None:
            continue
        arguments, column = dict(described), native[name]
        dtype = getattr(nw.dtypes, arguments.pop("name"))(**arguments)
        if dtype.is_integer() and column.dtype.is_float() and (frame[name] % 1).any():
            continue
        # Each library has its own errors for a number that is too large, or an unknown level.
        with contextlib.suppress(Exception):
            native = native.with_columns(column.cast(dtype))
    return native.to_native()

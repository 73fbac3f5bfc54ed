"""Parquet. Its columns keep the types that it states."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from heldout._data.schema import period_starts
from heldout._readers.column_types.dates import TIMESTAMP
from heldout._readers.column_types.numbers import MAX_EXACT_INTEGER
from heldout._readers.formats import limits
from heldout._readers.formats.content import FileContent
from heldout._readers.raw_table import TEXT, Cells, RawTable, is_text
from heldout._util.errors import InputError, describe_error

# Texts that share their beginnings are measured this many rows at a time.
_DELTA_ROWS = 256
# Rare flags and sorted columns compress to almost nothing, but a real table's rows still differ. A
# file that spends a byte on this many rows may fill each cell with this many bytes.
_ROWS_PER_BYTE, _CELL_BYTES = 20, 64


def read_parquet(file: FileContent) -> RawTable:
    try:
        return _read(file)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{file.name} is a damaged or truncated Parquet file ({describe_error(error)}). "
            "Copy or export it again."
        ) from error


def _read(file: FileContent) -> RawTable:
    from pyarrow import parquet

    metadata = parquet.read_metadata(file.open())
    limits.check_shape(file.name, metadata.num_rows, metadata.num_columns)
    schema = metadata.schema.to_arrow_schema()
    # What cannot be used is never decompressed.
    unusable = {field.name: field.type for field in schema if _storage(field.type).num_fields}
    unusable |= {c.name: "intervals" for c in metadata.schema if c.converted_type == "INTERVAL"}
    flat = set(schema.names) - unusable.keys()
    table = _decompress(file, metadata, [field for field in schema if field.name in flat])
    raw = RawTable(file.name, schema.names, [], np.arange(metadata.num_rows) + 1, line_noun="row")
    # Asking for a column named a.b also brings the field b of a record named a.
    columns = (i for i, name in enumerate(table.column_names) if name in flat)
    for name in raw.names:
        cells = pa.nulls(metadata.num_rows, TEXT)
        if name in flat:
            column = table.select([next(columns)])
            try:
                cells = _plain(column)
                if _frequency(column.field(0)):
                    raw.ordinals[name] = column.column(0).cast(pa.int64())
                if zone := getattr(column.field(0).type, "tz", None):
                    raw.zones[name] = zone
                if getattr(column.field(0).type, "ordered", False):
                    levels = column.column(0).combine_chunks().dictionary
                    raw.levels[name] = levels.cast(TEXT).to_pylist()
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                unusable[name] = column.field(0).type
        raw.columns.append(cells)
        if is_text(cells):
            raw.declared[name] = "text"
    for name, dtype in unusable.items():
        raw.errors[name] = (
            f"column {name!r} holds {dtype}, which cannot be read as one number, date or text per "
            "row. Convert it."
        )
    return raw


def _decompress(file: FileContent, metadata: Any, fields: list[Any]) -> Any:
    """The sizes that the file states are those of values still encoded, so they are counted."""
    from pyarrow import parquet

    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    limits.check_decompressed(file.name, sum(g.total_byte_size for g in groups), file.stored_size)
    real = metadata.num_rows <= _ROWS_PER_BYTE * file.stored_size
    free = real * _CELL_BYTES * metadata.num_rows * len(fields)
    size = metadata.num_rows * sum(_width(field.type) for field in fields)
    limits.check_decompressed(file.name, size, file.stored_size, free)
    texts = {field.name for field in fields if _is_string(field.type)}
    chunks = (group.column(i) for group in groups for i in range(group.num_columns) if texts)
    deltas = texts & {c.path_in_schema for c in chunks if any("DELTA" in e for e in c.encodings)}
    # As dictionaries, texts that repeat are measured before they are copied into every row.
    reader = parquet.ParquetFile(
        file.open(), read_dictionary=list(texts - deltas), coerce_int96_timestamp_unit="us"
    )
    for name in deltas:
        for batch in reader.iter_batches(_DELTA_ROWS, columns=[name]):
            size += batch.nbytes
            limits.check_decompressed(file.name, size, file.stored_size, free)
    table = reader.read(list(dict.fromkeys(field.name for field in fields)))
    table.validate(full=True)
    size += sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
        for cells in table.columns
        if pa.types.is_dictionary(cells.type) and _is_string(cells.type.value_type)
        for chunk in cells.chunks
    )
    limits.check_decompressed(file.name, size, file.stored_size, free)
    return table


def _storage(dtype: pa.DataType) -> pa.DataType:
    return getattr(dtype, "storage_type", dtype)


def _width(dtype: pa.DataType) -> int:
    """The bytes of a value. A text has an offset, and its letters are counted apart."""
    try:
        return max(1, int(_storage(dtype).bit_width) // 8)
    except ValueError:
        return 8


def _is_string(dtype: pa.DataType) -> bool:
    return dtype in (pa.string(), TEXT, pa.string_view(), pa.binary(), pa.large_binary())


def _plain(column: Any) -> Cells:
    """A table's one column as numbers, booleans, durations, timestamps without a zone, or text."""
    field, cells, types = column.field(0), column.column(0), pa.types
    dtype = field.type
    if frequency := _frequency(field):
        ordinals = cells.cast(pa.int64()).fill_null(np.iinfo(np.int64).min)
        periods = pd.PeriodIndex.from_ordinals(np.asarray(ordinals), freq=frequency)
        return pa.array(period_starts(periods), from_pandas=True)
    if types.is_decimal(dtype) and dtype.scale == 0:
        # Databases export their keys so, and a float would round long ones.
        try:
            cells, dtype = cells.cast(pa.int64()), pa.int64()
        except pa.ArrowInvalid:
            return cells.cast(TEXT)
    if types.is_integer(dtype):
        rounded = cells.null_count and np.any(abs(np.asarray(cells, float)) >= MAX_EXACT_INTEGER)
        return cells.cast(TEXT) if rounded else cells
    if types.is_floating(dtype) or types.is_boolean(dtype) or types.is_duration(dtype):
        return cells
    if types.is_timestamp(dtype) or types.is_date(dtype):
        return pc.cast(cells, options=pc.CastOptions(TIMESTAMP, allow_time_truncate=True))
    if types.is_decimal(dtype) or types.is_null(dtype):
        return cells.cast(TEXT).cast(pa.float64())
    return cells.cast(TEXT)


def _frequency(field: Any) -> str | None:
    """That of pandas' periods, which pyarrow knows as a type only once pandas has written one."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(metadata[b"ARROW:extension:metadata"]).get("freq"))
    return getattr(field.type, "freq", None)

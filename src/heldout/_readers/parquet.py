"""Parquet. Its columns keep the kinds that it states."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout._core.errors import InputError, describe_error
from heldout._readers import limits
from heldout._readers.dates import TIMESTAMP
from heldout._readers.grid import TEXT, Cells, Grid, is_text
from heldout._readers.source import Source


def read_parquet(source: Source) -> Grid:
    try:
        table = _read(source)
        grid = Grid(table.column_names, [], np.arange(table.num_rows) + 1, unit="row")
        grid.columns = [
            _plain(name, cells, grid) for name, cells in zip(grid.names, table.columns, strict=True)
        ]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{source.name} is a damaged or truncated Parquet file ({describe_error(error)}). "
            "Copy or export it again."
        ) from error
    grid.declared = {
        n: "text" for n, cells in zip(grid.names, grid.columns, strict=True) if is_text(cells)
    }
    return grid


def _read(source: Source) -> Any:
    from pyarrow import parquet

    metadata = parquet.read_metadata(source.open())
    limits.check_shape(source.name, metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    limits.check_unpacked(source.name, sum(group.total_byte_size for group in groups), source.size)
    # As dictionaries, texts that repeat are measured before they are copied into every row.
    flat = [field.name for field in metadata.schema.to_arrow_schema() if _is_string(field.type)]
    table = parquet.ParquetFile(source.open(), read_dictionary=flat).read()
    table.validate(full=True)
    size = sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
        for cells in table.columns
        if pa.types.is_dictionary(cells.type) and _is_string(cells.type.value_type)
        for chunk in cells.chunks
    )
    limits.check_size(source.name, size)
    return table


def _is_string(kind: pa.DataType) -> bool:
    return kind in (pa.string(), TEXT, pa.string_view(), pa.binary(), pa.large_binary())


def _plain(name: str, cells: Cells, grid: Grid) -> Cells:
    """Numbers, booleans, timestamps without a zone, or text."""
    kind, types = cells.type, pa.types
    if types.is_integer(kind):
        rounded = cells.null_count and np.any(np.abs(np.asarray(cells, dtype=float)) >= 2**53)
        return cells.cast(TEXT) if rounded else cells
    if types.is_floating(kind) or types.is_boolean(kind) or types.is_duration(kind):
        return cells
    if types.is_timestamp(kind) or types.is_date(kind):
        return cells.cast(TIMESTAMP, safe=False)
    if types.is_decimal(kind) or types.is_null(kind):
        return cells.cast(TEXT).cast(pa.float64())
    try:
        return cells.cast(TEXT)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        grid.faults[name] = (
            f"column {name!r} holds {kind}, not one value a row. Leave it out with --drop."
        )
        return pa.nulls(len(cells), TEXT)

"""How a stored folder's tables and its manifest are written."""

import json
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, BinaryIO, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

_one_line = json.JSONEncoder(allow_nan=False).encode
# A table, or a function that makes its parts one at a time. The first has the schema of all.
Table: TypeAlias = pa.Table | Callable[[], Iterator[pa.Table]]


def write_parquet(table: Table, file: BinaryIO) -> None:
    parts = table() if callable(table) else iter([table])
    first = next(parts)
    # Most scores are distinct. Listing their values first takes five times as long, and more room.
    listed = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    with pq.ParquetWriter(
        file, first.schema, use_dictionary=listed, write_statistics=False
    ) as writer:
        for part in filter(len, chain([first], parts)):
            writer.write_table(part)
            # Before the next one is made.
            del part


def json_text(value: Any, indent: str = "") -> str:
    """Indented JSON, with a list of plain values on one line, as suits a confusion matrix."""
    inner = f"{indent} "
    if value and isinstance(value, dict):
        ends, items = (
            "{}",
            [f"{_one_line(str(k))}: {json_text(v, inner)}" for k, v in value.items()],
        )
    elif value and isinstance(value, list) and isinstance(value[0], dict | list):
        ends, items = "[]", [json_text(item, inner) for item in value]
    else:
        return _one_line(value)
    lines = f",\n{inner}".join(items)
    return f"{ends[0]}\n{inner}{lines}\n{indent}{ends[1]}"

"""JSON Lines: one object a line.

pyarrow's reader would round long whole numbers, and refuse a column with a marker such as "NA"
among its numbers. So values stay text here, and are converted like the cells of a CSV file.
"""

import json
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from heldout._readers.formats import limits
from heldout._readers.formats.content import FileContent
from heldout._readers.raw_table import SPACES, RawTable, SparseColumn, quoted
from heldout._util.errors import InputError


def read_json_lines(file: FileContent) -> RawTable:
    decoder = json.JSONDecoder(
        parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_object
    )
    columns: defaultdict[str, SparseColumn] = defaultdict(SparseColumn)
    lines: list[int] = []
    errors: dict[str, str] = {}
    for number, line in enumerate(file.lines(), start=1):
        if not (line := line.strip(SPACES)):
            continue
        for name, value in _record(decoder, line, f"line {number} of {file.name}").items():
            if isinstance(value, list | dict):
                errors.setdefault(
                    name,
                    f"column {name!r} has a list or an object at line {number}, not one value. "
                    "Flatten it.",
                )
            columns[name].add(len(lines), None if value is None else str(value))
        lines.append(number)
        limits.check_shape(file.name, len(lines), len(columns), limits.MAX_SPARSE_CELLS)
    cells = [column.filled(len(lines)) for column in columns.values()]
    return RawTable(file.name, list(columns), cells, np.array(lines), errors=errors)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"it repeats the name {quoted(name)}")
    return record


def _record(decoder: json.JSONDecoder, line: str, where: str) -> dict[str, Any]:
    try:
        record = decoder.decode(line)
        if not isinstance(record, dict):
            raise ValueError("it is a list or a bare value")
        if "\\u" in line:
            # Half of a surrogate pair is valid JSON, but no text.
            json.dumps(record, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        reason = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise InputError(
            f"{where} is not one whole JSON object ({reason}). "
            'Write each row on a line of its own, as in {"age": 41, "paid": true}.'
        ) from None
    return record

"""The fields and tables that the results of curves, lesions and resource studies share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from heldout._checks.finding import Finding
from heldout._render.blocks import Block, Paragraph
from heldout._render.result import Result
from heldout._render.summary import Summary
from heldout._util.types import Json, Task


class TableRow(Result):
    """One row of a study's table."""

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(", ".join(f"{key}: {value}" for key, value in self.to_dict().items()))]


@dataclass(frozen=True, eq=False, repr=False)
class SharedFields:
    """The fields that open these results, as the runner of conditions gives them."""

    task: Task
    rows: int
    positive: str | None
    metric: str
    higher_is_better: bool
    level: float
    plan: Mapping[str, Any]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    provenance: Json


def frame_of(rows: Sequence[TableRow], row_class: type[Any]) -> pd.DataFrame:
    """A column for each field, with NaN for an undefined number."""
    columns = {}
    for column in fields(row_class):
        values = [getattr(row, column.name) for row in rows]
        has_none = column.type is Any and None in values
        dtype = float if column.type == float | None else object if has_none else None
        columns[column.name] = pd.Series(values, dtype=dtype)
    return Summary(columns)

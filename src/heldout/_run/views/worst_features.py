"""The features of the worst rows, in the report."""

import numpy as np
import pandas as pd

from heldout._render.blocks import Paragraph, TextTable
from heldout._render.description import Folded, Part
from heldout._run import tables
from heldout._run.row_features import free_name
from heldout._run.state import RunState
from heldout._util.text import count_of, shorten

# More columns would not fit beside the errors.
_MAX_BESIDE, _MAX_WIDTH = 5, 60
_MAX_NAME, _MAX_CELL, _MAX_TEXT = 24, 24, 200


def beside(table: TextTable, run: RunState) -> list[Part]:
    """The table of the worst rows with their features. Those that slices name come first."""
    if run.features is None:
        return [table]
    worst = tables.worst_observations(run.estimates, run.main_predictions, len(table.rows))[0]
    if not run.features.holds(rows := run.record.design_of(run.main_predictions).row[worst]):
        return [table]
    values = run.features.values(rows)
    named = [name for found in run.slices or () for name in found.columns]
    first = list(dict.fromkeys([*named, *values.columns]))[:_MAX_BESIDE]
    most = _MAX_TEXT if len(first) == 1 else _MAX_CELL
    columns = [_cells(values[name], most) for name in first]
    widths = [
        max(map(len, [name[:_MAX_NAME], *own])) for name, own in zip(first, columns, strict=True)
    ]
    first = first[: max(int((np.cumsum(widths) <= _MAX_WIDTH).sum()), 1)]
    cells = zip(*columns[: len(first)], strict=True)
    header = [*table.header, *(free_name(shorten(name, _MAX_NAME), table.header) for name in first)]
    lines = [[*line, *own] for line, own in zip(table.rows, cells, strict=True)]
    parts: list[Part] = [TextTable(header, lines, table.text_columns)]
    if len(first) < values.shape[1]:
        header = ["feature", *(f"row {line[0]}" for line in table.rows)]
        lines = [[shorten(str(n), 2 * _MAX_NAME), *_cells(own, most)] for n, own in values.items()]
        title = f"All {count_of(len(lines), 'feature')} of these rows"
        parts.append(Folded(title, [TextTable(header, lines)]))
    return [*parts, Paragraph("These values are from your data. Mind that if you share this page.")]


def _cells(column: pd.Series, most: int) -> list[str]:
    return [shorten(_cell(value), most) for value in column.tolist()]


def _cell(value: object) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "missing"
    if isinstance(value, float | np.floating):
        # A large number may be an identifier, which needs all its digits.
        return f"{value:.0f}" if 1e5 <= abs(float(value)) < 1e16 else f"{value:.5g}"
    if isinstance(value, pd.Timestamp):
        return str(value.tz_localize(None)).removesuffix(" 00:00:00")
    return str(value)

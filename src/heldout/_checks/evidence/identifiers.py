"""Columns that name single rows instead of measuring them."""

import re

import numpy as np

from heldout._checks.evidence import names
from heldout._checks.evidence.association import autocorrelation, ranks
from heldout._checks.evidence.columns import Feature
from heldout._data.rows import Rows

MIN_ROWS = 20
# Times of day, durations, amounts and percentages that were left as text.
_QUANTITY = re.compile(r"\d+:\d\d(:\d\d)?(\.\d+)?( ?[AP]M)?|[$€£][\d,.]+|-?[\d,.]+ ?[%$€£]")


def why_identifier(column: Feature, rows: Rows) -> str | None:
    """What shows that a column names single rows, or None if nothing does."""
    if not column.is_discrete or column.sizes.sum() < MIN_ROWS:
        return None
    distinct, filled = len(column.sizes), int(column.sizes.sum())
    if distinct < 0.9 * filled or filled < 0.9 * len(column.values):
        return None
    if column.kind == "text":
        quantities = all(_QUANTITY.fullmatch(text) for text in column.examples)
        # Longer texts are documents.
        if quantities or column.holds_written_dates or column.words_per_text >= 5:
            return None
        return "has a different text in nearly every row"
    named = names.has_id_name(column) or names.has_group_name(column)
    if distinct >= 0.99 * filled and _numbers_the_rows(column, rows, named):
        return "is a running number"
    return "is named like an identifier and differs in nearly every row" if named else None


def _numbers_the_rows(column: Feature, rows: Rows, named: bool) -> bool:
    """Years, ages and doses may also run in steps of one, and are features."""
    low, high, steps = np.nanmin(column.values), np.nanmax(column.values), np.diff(column.values)
    compact, rising = high - low < 2 * column.sizes.sum(), bool((steps > 0).all())
    if named or (names.has_serial_name(column) and not names.has_quantity_name(column)):
        return bool(compact or rising)
    if names.has_quantity_name(column) or not (compact or (rising and np.ptp(steps) == 0)):
        return False
    if low in (0, 1) and compact:
        return True
    categorical = rows.classes is not None
    along = rows.truth[np.argsort(column.values)]
    return autocorrelation(along if categorical else ranks(along), categorical=categorical) < 0.5

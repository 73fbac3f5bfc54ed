"""The column that dates the rows, and whether anything changes as time passes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from heldout._checks.evidence import names
from heldout._checks.evidence.association import autocorrelation, ranks
from heldout._checks.evidence.columns import Feature
from heldout._data.rows import Rows
from heldout._util.types import Array

MIN_ROWS, MIN_MOMENTS, BLOCKS, MAX_ROWS, PROBED_COLUMNS = 30, 4, 10, 20_000, 8
# The share of the variation that a row's neighbour, or its tenth of the table, must explain.
NEIGHBOURS, TREND = 0.35, 0.2
# The same along a column of dates, where the order is known to be time.
DATED_DRIFT = 0.05


@dataclass(frozen=True)
class Drift:
    # The share of the variation that goes with the order.
    proportion: float
    of_target: bool

    @property
    def in_words(self) -> str:
        return "the target drifts" if self.of_target else "several features drift"


@dataclass(frozen=True, eq=False)
class TimeColumn:
    column: Feature
    # Further columns that tell the time.
    others: tuple[Feature, ...]
    drift: Drift | None


def find_time_column(
    columns: Sequence[Feature],
    identifiers: Collection[Feature],
    rows: Rows,
    originals: Array,
    rng: np.random.Generator,
) -> TimeColumn | None:
    dated = [column for column in columns if column not in identifiers and is_time_column(column)]
    if not dated:
        return None
    # Only one column can be the time: at best a complete one, which the rows follow closely.
    best = min(
        dated,
        key=lambda c: (c.kind == "text", bool(c.missing), not c.is_sorted, -len(c.sizes)),
    )
    others = tuple(column for column in dated if column is not best)
    if best.kind == "text":
        return TimeColumn(best, others, None)
    # Rows of one moment are shuffled, since their order in the file is not one of time.
    picked = rng.permutation(originals[~np.isnan(best.values[originals])])[:MAX_ROWS]
    picked = picked[np.argsort(best.values[picked], kind="stable")]
    features = [c for c in columns if c not in identifiers and c not in dated]
    return TimeColumn(best, others, find_drift(features, rows, picked, DATED_DRIFT))


def is_time_column(column: Feature) -> bool:
    """Whether its values are dates, or count time as its name says."""
    dates = column.kind == "date" or column.holds_written_dates
    if names.has_birth_name(column) or not (dates or names.has_time_name(column)):
        return False
    if len(column.sizes) < MIN_MOMENTS or column.missing > 0.1 * len(column.values):
        return False
    if dates or column.kind == "text":
        return dates
    if _holds_numeric_dates(column):
        return True
    # A number called "time" or "year" may be a duration or a vintage, unless the rows follow it.
    if not column.is_sorted:
        return False
    if names.has_date_name(column) or names.has_year_name(column):
        return True
    # Sorted durations have uneven steps, and a clock ticks.
    steps = np.diff(np.unique(column.values))
    return bool(np.isclose(steps, np.median(steps), rtol=0.05).mean() >= 0.8)


def _holds_numeric_dates(column: Feature) -> bool:
    """Under a fitting name: 20240131, a spreadsheet's day number, or seconds or less since 1970."""
    if not (names.has_date_name(column) or column.words[-1] == "time"):
        return False
    low, high = np.nanmin(column.values), np.nanmax(column.values)
    spans = [(1.8e7, 2.1e7), *((3e8 * unit, 4e9 * unit) for unit in (1, 1e3, 1e6, 1e9))]
    spans += [(2e4, 6e4)] if names.has_date_name(column) else []
    return any(first <= low and high <= last for first, last in spans)


def find_drift(
    features: Sequence[Feature], rows: Rows, order: Array, at_least: float | None = None
) -> Drift | None:
    """What goes with this order of the rows: the target, or failing that most of the features."""
    if len(order) < MIN_ROWS:
        return None
    if proportion := _drift(rows.truth[order], rows.classes is not None, at_least):
        return Drift(proportion, of_target=True)
    measured = [c for c in features if c.kind == "number" and not names.has_time_name(c)]
    probed = measured[:: len(measured) // PROBED_COLUMNS + 1]
    proportions = [
        proportion for column in probed if (proportion := _drift(column.values[order], False))
    ]
    if len(proportions) < max(2, len(probed) / 2):
        return None
    return Drift(float(np.median(proportions)), of_target=False)


def _drift(values: Array, categorical: bool, at_least: float | None = None) -> float:
    """The share of the variation that goes with the order, or 0 if it is small or may be luck."""
    if not categorical:
        values = values[~np.isnan(values)]
        if len(values) < MIN_ROWS:
            return 0.0
        # Two outliers side by side are no drift.
        values = ranks(values)
    size = len(values)
    local = autocorrelation(values, categorical=categorical)
    commonest = np.bincount(values.astype(np.intp))
    if size - commonest.max() < 10:
        return 0.0
    series = (values == commonest.argmax()).astype(float) if categorical else values
    block = np.arange(size) * BLOCKS // size
    sums = np.bincount(block, series - series.mean())
    trend = float(np.sum(sums**2 / np.bincount(block)) / (size * series.var()))
    # Without drift, local has a variance of about 1 / size, and size * trend is chi-squared on 9.
    return max(
        local if local >= max(at_least or NEIGHBOURS, 4.5 / size**0.5) else 0.0,
        trend if trend >= max(at_least or TREND, 40 / size) else 0.0,
    )

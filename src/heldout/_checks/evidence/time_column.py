"""The column that dates the rows, and whether anything changes as time passes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout._checks.evidence import names
from heldout._checks.evidence.columns import Feature
from heldout._checks.evidence.measures import MIN_SAMPLE, autocorrelation, between_groups, ranks
from heldout._data.rows import Rows
from heldout._util.types import Array

MIN_ROWS, MIN_TIMES = 30, 4  # Fewer rows show no drift, and fewer times are categories.
MAX_ROWS, MAX_COLUMNS = 20_000, 8  # Sampled for speed.
# The proportion of variance that a row's neighbour, or its block of the table, must explain.
MIN_AUTOCORRELATION, MIN_TREND, BLOCKS = 0.35, 0.2, 10
# Chance seldom passes these: as the z score of the first, or chi-squared on 9 of the second.
MIN_Z, MIN_CHI2 = 4.5, 40
MIN_DATED_DRIFT = 0.05  # Less will do along a column of dates, where the order is known to be time.
MAX_MISSING = 0.1  # A date that is often missing marks an event, and does not date the rows.
STEP_TOLERANCE, MIN_EVEN_STEPS = 0.05, 0.8  # Time passes in even steps; sorted durations do not.


@dataclass(frozen=True)
class Drift:
    """A change along the order of the rows, with the proportion of variance that it explains."""

    proportion: float
    of_target: bool

    @property
    def in_words(self) -> str:
        return "the target drifts" if self.of_target else "several features drift"


@dataclass(frozen=True, eq=False)
class TimeColumn:
    """The feature that best dates the rows, any others that do, and what drifts with it."""

    column: Feature
    others: tuple[Feature, ...]
    drift: Drift | None


def find_time_column(
    columns: Sequence[Feature], rows: Rows, originals: Array, rng: np.random.Generator
) -> TimeColumn | None:
    dated = [column for column in columns if is_time_column(column)]
    if not dated:
        return None
    # Only one column can be the time: at best a complete one, which the rows follow closely.
    best = min(
        dated, key=lambda c: (c.kind == "text", c.missing > 0, not c.is_sorted, -c.sizes.size)
    )
    others = tuple(column for column in dated if column is not best)
    if best.kind == "text":
        return TimeColumn(best, others, None)
    # Rows of one time are shuffled, since their order in the file is not one of time.
    picked = rng.permutation(originals[~np.isnan(best.values[originals])])[:MAX_ROWS]
    picked = picked[np.argsort(best.values[picked], kind="stable")]
    features = [c for c in columns if c not in dated]
    return TimeColumn(best, others, find_drift(features, rows, picked, MIN_DATED_DRIFT))


def is_time_column(column: Feature) -> bool:
    """Whether its values are dates, or count time as its name says."""
    dates = column.kind == "date" or column.holds_written_dates
    if names.BIRTH.intersection(column.words) or not (dates or names.has_time_name(column)):
        return False
    if len(column.sizes) < MIN_TIMES or column.missing > MAX_MISSING * len(column.values):
        return False
    if dates or column.kind == "text":
        return dates
    if _holds_numeric_dates(column):
        return True
    # A number called "time" or "year" may be a duration or a vintage, unless the rows follow it.
    if not column.is_sorted:
        return False
    if names.has_date_name(column) or names.YEARS.intersection(column.words):
        return True
    steps = np.diff(np.unique(column.values))
    return bool(np.isclose(steps, np.median(steps), rtol=STEP_TOLERANCE).mean() >= MIN_EVEN_STEPS)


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
    probed = measured[:: len(measured) // MAX_COLUMNS + 1]
    drifts = [drift for column in probed if (drift := _drift(column.values[order], False))]
    if len(drifts) < max(2, len(probed) / 2):
        return None
    return Drift(float(np.median(drifts)), of_target=False)


def _drift(values: Array, categorical: bool, at_least: float | None = None) -> float:
    """The proportion of variance that the order explains, or 0 if it is small or may be chance."""
    if not categorical:
        values = values[~np.isnan(values)]
        if len(values) < MIN_ROWS:
            return 0.0
        # Two outliers side by side are no drift.
        values = ranks(values)
    size = len(values)
    local = autocorrelation(values, categorical=categorical)
    commonest = np.bincount(values.astype(np.intp))
    if size - commonest.max() < MIN_SAMPLE:
        return 0.0
    series = (values == commonest.argmax()).astype(float) if categorical else values
    trend = between_groups(np.arange(size) * BLOCKS // size, series)[0] / size
    return max(
        local if local >= max(at_least or MIN_AUTOCORRELATION, MIN_Z / size**0.5) else 0.0,
        trend if trend >= max(at_least or MIN_TREND, MIN_CHI2 / size) else 0.0,
    )

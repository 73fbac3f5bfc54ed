"""Dated or drifting rows that are about to be shuffled."""

from collections.abc import Iterator

import numpy as np

from heldout._checks import cures
from heldout._checks.columns import Column
from heldout._checks.skill import ranks, smoothness
from heldout._checks.survey import Survey
from heldout._core.finding import Finding
from heldout._core.text import count_of
from heldout._core.types import Array
from heldout._plans.splitter import Splitter

_MOMENTS = {"date", "datetime", "timestamp"}
_PERIODS = _MOMENTS | {"time", "year", "yr", "quarter", "month", "week", "day", "hour", "period"}
_BIRTH = {"birth", "birthday", "birthdate", "born", "dob"}
FEWEST_ROWS, FEWEST_MOMENTS, BLOCKS, MOST_ROWS = 30, 4, 10, 20_000
# The share of the variation that a row's neighbour, or its tenth of the table, must explain.
NEIGHBOURS, TREND = 0.35, 0.2


def check(survey: Survey) -> Iterator[Finding]:
    if isinstance(survey.context.plan, Splitter) and survey.rows.time is not None:
        yield from _against_declared_time(survey, survey.rows.time.codes)
    if survey.context.in_time or not _tests_the_past(survey):
        return
    dated = [column for column in survey.columns if _tells_time(column)]
    if dated:
        # Only one column can be the time: a complete one, and at best one that the rows follow.
        best = min(dated, key=lambda c: (bool(np.isnan(c.values).any()), not _is_sorted(c.values)))
        cure = cures.time(survey, best)
        yield Finding(
            "time-order",
            "warning",
            f"{cures.quoted(best)} dates the rows, but the plan trains on later rows than it "
            f"tests. If the model is meant for the future, use {cure}.",
            (best.name, *(column.name for column in dated if column is not best)),
            {"moments": len(best.sizes), "sorted": _is_sorted(best.values)},
            cure,
        )
    else:
        yield from _drifting(survey)


def _against_declared_time(survey: Survey, time: Array) -> Iterator[Finding]:
    """A splitter is followed exactly, though it knows nothing of the time."""
    splits = survey.context.splits
    if count := sum(bool(time[s.train].max() > time[s.test].min()) for s in splits):
        name, cure = survey.origin.columns.get("time"), "plan=forward()"
        yield Finding(
            "time-order",
            "warning",
            f"The rows have times, but in {count:,} of {count_of(len(splits), 'split')} the "
            "splitter trains on later rows than it tests. If the model is meant for the future, "
            f"use {cure}.",
            () if name is None else (name,),
            {"splits": count},
            cure,
        )


def _tests_the_past(survey: Survey) -> bool:
    plan, splits = survey.context.plan, survey.context.splits
    if isinstance(plan, Splitter):
        return any(split.train.max() > split.test.min() for split in splits)
    return plan is not None


def _is_sorted(values: Array) -> bool:
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def _tells_time(column: Column) -> bool:
    words = set(column.words)
    if words & _BIRTH or not (column.kind == "date" or words & _PERIODS):
        return False
    if len(column.sizes) < FEWEST_MOMENTS or column.sizes.sum() < 0.9 * len(column.values):
        return False
    if column.kind == "date" or column.words[-1] in _MOMENTS:
        return True
    # A number called "time" or "year" may be a duration or a vintage, unless the rows follow it.
    return column.kind == "number" and _is_sorted(column.values)


def _drifting(survey: Survey) -> Iterator[Finding]:
    rows = survey.copies.originals
    if (units := survey.units) is not None:
        # Rows of one group are alike for another reason.
        rows = rows[np.sort(np.unique(units[rows], return_index=True)[1])]
    rows = rows[:: len(rows) // MOST_ROWS + 1]
    truth, labels = survey.rows.truth[rows], survey.rows.classes is not None
    if len(rows) < FEWEST_ROWS or _is_sorted_by_target(truth, labels):
        return
    subject, drift = "The target drifts", _drift(truth, labels)
    if not drift:
        measured = [c for c in survey.columns if c.kind == "number" and c not in survey.identifiers]
        drifts = [
            _drift(column.values[rows], False) for column in measured[:: len(measured) // 8 + 1]
        ]
        if np.count_nonzero(drifts) < max(2, len(drifts) / 2):
            return
        subject, drift = "The features drift", float(np.median([d for d in drifts if d]))
    counter = next((c for c in survey.identifiers if c.kind == "number" and _rises(c)), None)
    cure = cures.time(survey, counter)
    if counter is None:
        cure = survey.origin.option(cure, "plan=forward()")
    yield Finding(
        "time-order",
        "warning" if drift >= 0.5 else "note",
        f"{subject} with the order of the rows, which the plan shuffles. If that order is time, "
        f"and the model is meant for the future, use {cure}.",
        () if counter is None else (counter.name,),
        {"drift": round(drift, 3)},
        cure,
    )


def _rises(column: Column) -> bool:
    return bool((np.diff(column.values) > 0).all())


def _is_sorted_by_target(truth: Array, labels: bool) -> bool:
    if labels:
        return bool(np.count_nonzero(np.diff(truth)) < 2 * np.count_nonzero(np.bincount(truth)))
    return _is_sorted(truth)


def _drift(values: Array, labels: bool) -> float:
    """The share of the variation that goes with the order, or 0 if it is small or may be luck."""
    if not labels:
        values = values[~np.isnan(values)]
        if len(values) < FEWEST_ROWS:
            return 0.0
        # Two outliers side by side are no drift.
        values = ranks(values)
    size = len(values)
    local = smoothness(values, labels=labels)
    commonest = np.bincount(values.astype(np.intp))
    if size - commonest.max() < 10:
        return 0.0
    series = (values == commonest.argmax()).astype(float) if labels else values
    block = np.arange(size) * BLOCKS // size
    sums = np.bincount(block, series - series.mean())
    trend = float(np.sum(sums**2 / np.bincount(block)) / (size * series.var()))
    # Without drift, local has a variance of about 1 / size, and size * trend is chi-squared on 9.
    return max(
        local if local >= max(NEIGHBOURS, 4.5 / size**0.5) else 0.0,
        trend if trend >= max(TREND, 40 / size) else 0.0,
    )

"""Which plan runs: the user's, fitted to the data's time, or else a default."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.rows import CodedColumn, Rows
from heldout._data.spans import Span
from heldout._plans.forward import Forward, needs_dates
from heldout._plans.holdout import Holdout
from heldout._plans.kfold import KFold, kfold
from heldout._plans.plan import Plan, time_gap
from heldout._plans.splitter import Splitter
from heldout._plans.stratification import count_units, units_per_class
from heldout._plans.timeline import Length
from heldout._util.errors import InputError

MAX_ROWS_TO_REPEAT, REPEATS = 2_000, 3  # Small data gains most from repeats, and affords them.
MAX_ROWS_TO_FOLD, TEST_SIZE = 200_000, 0.2  # With more rows, one test set is precise enough.
OUTER_FOLDS, FORWARD_FOLDS, INNER_FOLDS = 10, 8, 3  # Inner folds multiply the cost of every fit.
MIN_ROWS_TO_TUNE = 4  # Of each of two classes, so that inner splits of the first rows can learn.
# Short test periods take more inner folds, up to a limit, until so many rows are tested.
MIN_TESTED_TO_TUNE, MAX_INNER_PERIODS = 30, 10
# In time, a fit on a small part of the past says little of one on all of it, and may well fail.
MIN_TRAINED_IN_TIME = 0.2


def as_plan(plan: object) -> Plan:
    if isinstance(plan, Plan):
        return plan
    if isinstance(plan, Integral):
        return kfold(int(plan))
    if not isinstance(plan, str | type):
        if hasattr(plan, "split"):
            return Splitter(plan)
        if isinstance(plan, Iterable):
            return Splitter(list(plan))
    raise InputError(
        f"{plan!r} is not a plan. Use kfold(10), holdout(0.2), leave_one_out(), forward(8) "
        "or a scikit-learn splitter."
    )


def outer_plan(plan: object, data: Dataset) -> Plan:
    if plan is not None:
        return _adapt_to_time(as_plan(plan), data.rows, gap=0)
    if len(data) > MAX_ROWS_TO_FOLD:
        return Holdout(TEST_SIZE)
    if data.rows.time is not None:
        return _longest_forward(data, FORWARD_FOLDS, gap=0)
    return KFold(feasible_folds(data.rows), REPEATS if len(data) <= MAX_ROWS_TO_REPEAT else 1)


def inner_plan(plan: object, data: Dataset, gap: Length, horizon: Length | None = None) -> Plan:
    """The plan for tuning on `data`, some training rows, which lie within any outer window.

    It inherits the outer plan's gap, and its horizon if these rows have room for that.
    """
    if plan is not None:
        own = _adapt_to_time(as_plan(plan), data.rows, gap)
        # Under a plain gap in rows, a forward plan of the user's own is followed exactly.
        if not isinstance(own, Forward) or (horizon is None and not isinstance(gap, Span)):
            return own
        own = replace(own, gap=own.gap or gap)
        if own.horizon is None and _has_room(inherited := replace(own, horizon=horizon), data):
            return inherited
        return own
    if data.rows.time is not None:
        by_horizon = None if horizon is None else _forward_by_horizon(data, gap, horizon)
        return by_horizon or _longest_forward(data, INNER_FOLDS, gap)
    if data.rows.groups is not None and count_units(data.rows) < 2:
        raise InputError(
            "they hold one group. Tuning inside folds needs at least 3 groups in all; "
            "with fewer, evaluate one model of your own that has no grid."
        )
    return KFold(feasible_folds(data.rows, INNER_FOLDS))


def with_row_order_as_time(data: Dataset, plan: Plan) -> Dataset:
    """A forward plan on data without a time says that the rows are in order; tuning must know."""
    if time_gap(plan) is None or data.rows.time is not None or needs_dates(plan):
        return data
    order = np.arange(len(data))
    return data.replace(rows=replace(data.rows, time=CodedColumn(order, order)))


def feasible_folds(rows: Rows, max_folds: int = OUTER_FOLDS) -> int:
    """As many folds as can each hold every class. No number of folds helps a class of one."""
    holders = units_per_class(rows)
    return max(min(max_folds, count_units(rows), *holders[holders > 1].tolist()), 2)


def _adapt_to_time(plan: Plan, rows: Rows, gap: Length) -> Plan:
    if rows.time is None:
        return plan
    if isinstance(plan, KFold):
        return Forward(plan.k, gap)
    return replace(plan, gap=gap) if isinstance(plan, Holdout) else plan


def _has_room(plan: Forward, data: Dataset) -> bool:
    """Whether its first split has enough to learn from."""
    with suppress(InputError):
        first = plan.splits(data)[0].train
        varied = data.rows.classes is None or bool(np.ptp(data.rows.truth[first]))
        return varied and len(first) >= max(MIN_TRAINED_IN_TIME * len(data), 2)
    return False


def _forward_by_horizon(data: Dataset, gap: Length, horizon: Length) -> Plan | None:
    try:
        period = len(Forward(1, gap, horizon=horizon).splits(data)[0].test)
    except InputError:
        return None
    most = min(max(-(-MIN_TESTED_TO_TUNE // period), INNER_FOLDS), MAX_INNER_PERIODS)
    plans = (Forward(k, gap, horizon=horizon) for k in range(most, 0, -1))
    return next((plan for plan in plans if _has_room(plan, data)), None)


def _longest_forward(data: Dataset, max_folds: int, gap: Length) -> Plan:
    """The most forward splits whose first training rows are enough to learn and tune on."""
    rows = data.rows
    least = MIN_ROWS_TO_TUNE if max_folds > INNER_FOLDS else 1
    for k in range(max_folds, 1, -1):
        try:
            first = Forward(k, gap).splits(data)[0].train
        except InputError:
            continue
        assert rows.time is not None
        times = len(np.unique(rows.time.codes[first]))
        varied = rows.classes is None or np.sum(np.bincount(rows.truth[first]) >= least) > 1
        if varied and times >= min(least, 2) and len(first) >= 2 * least:
            return Forward(k, gap)
    return Forward(1, gap)

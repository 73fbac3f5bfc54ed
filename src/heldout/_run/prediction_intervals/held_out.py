"""Which of a run's errors set its model's prediction intervals, and which rows then check them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from heldout._inference.design import TIME_BLOCKS, Design
from heldout._results import split_text
from heldout._run.estimates import RunEstimates
from heldout._run.prediction_intervals.quantiles import HeldOut, interval_table, target_limits
from heldout._run.prediction_intervals.table import IntervalTable
from heldout._run.record import Record
from heldout._util.types import Array

# More rows would cost time, and move only the levels above 0.999.
_MAX_ROWS = 200_000
# The check sets the intervals anew for each of so many parts.
_MAX_PARTS = 10


def delivers_regression(record: Record) -> bool:
    return record.fitted_here and record.task == "regression" and record.final is not None


def held_out(estimates: RunEstimates) -> HeldOut:
    """One line for each of the design's observations, those of no weight included.

    They are the delivered model's own, even in folds that selected another: the intervals follow
    a model's bias, and another model's would misplace them.
    """
    design, sample = estimates.record.design, estimates.sample(str(estimates.record.delivered))
    weight, groups = design.weight * design.once, design.rows.groups
    return HeldOut(
        np.asarray(sample.prediction, dtype=np.float64),
        np.asarray(sample.truth, dtype=np.float64),
        weight / (weight.max() or 1),
        design.row,
        None if groups is None else groups.codes[design.row],
    )


def at_most(rows: HeldOut, count: int) -> HeldOut:
    """A fixed random choice of so many distinct rows, each with all its predictions."""
    if len(distinct := np.flatnonzero(np.bincount(rows.row))) <= count:
        return rows
    kept = np.zeros(distinct[-1] + 1, dtype=bool)
    kept[np.random.default_rng(0).choice(distinct, count, replace=False)] = True
    return rows.take(np.flatnonzero(kept[rows.row]))


def table_of(estimates: RunEstimates) -> IntervalTable | str:
    """The delivered regression model's intervals, or the reason why the run can set none."""
    record, design = estimates.record, estimates.record.design
    if record.results[str(record.delivered)].has_seen_test_rows:
        return (
            "the model was trained on the rows that tested it, so its errors there are too small. "
            "Test it on newer rows, with test= or --test"
        )
    if not record.delivers_trained and split_text.splits_testing_training_rows(design):
        return (
            "the plan tested rows that the models were trained on, so their errors are too small. "
            "Use a plan that keeps the two apart"
        )
    rows = held_out(estimates)
    if not (counted := rows.weight > 0).any():
        return "every tested row has a weight of zero. Give some of them a weight"
    truth, weights = np.asarray(design.rows.truth, dtype=np.float64), design.rows.weights
    limits = target_limits(truth if weights is None else truth[weights > 0])
    return interval_table(at_most(rows.take(counted), _MAX_ROWS), limits)


def cross_fitting(design: Design) -> Iterator[tuple[Array, Array]]:
    """Pairs of masks over the observations: those that set intervals, and those that check them."""
    if design.rows.time is not None:
        yield from _forward(design, design.rows.time.codes)
        return
    if len(design.splits) > 1:
        # A row belongs to the fold that first tested it, so no repeat puts it on both sides.
        first = np.full(len(design.rows), len(design.splits))
        np.minimum.at(first, design.row, design.fold)
        part = first[design.row] % _MAX_PARTS
    else:
        part = np.random.default_rng(0).permutation(design.unit.max() + 1)[design.unit] % _MAX_PARTS
    for own in np.flatnonzero(np.bincount(part)):
        yield part != own, part == own


def _forward(design: Design, times: Array) -> Iterator[tuple[Array, Array]]:
    """Only errors that were known when a period's model was trained set that period's intervals."""
    time = times[design.row]
    spans = [(time[fold].min(), time[fold].max()) for fold in design.folds]
    if len(spans) > 1 and all(one[1] < later[0] for one, later in pairwise(spans)):
        # The first period has no earlier errors.
        for folds in np.array_split(np.arange(1, len(spans)), min(len(spans) - 1, _MAX_PARTS)):
            start, train = spans[folds[0]][0], design.splits[folds[0]].train
            known = min(times[train].max(), start - 1)
            yield time <= known, (start <= time) & (time <= spans[folds[-1]][1])
        return
    block = design.time_blocks(TIME_BLOCKS)
    for own in np.unique(block)[1:]:
        yield block < own, block == own

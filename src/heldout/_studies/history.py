"""What a naive baseline and MASE need of the training rows, checked before any fitting."""

from dataclasses import replace

import numpy as np

from heldout._data.classes import label_text
from heldout._data.dataset import Dataset
from heldout._data.history import LAST, season_of, series_codes
from heldout._data.outputs import Outputs
from heldout._data.spans import parse_span
from heldout._inference.design import Design
from heldout._inference.naive import NaiveForecast
from heldout._util.errors import InputError
from heldout._util.text import count_of
from heldout.metrics._mase import MASE
from heldout.metrics._sample import Undefined


def with_baseline(data: Dataset, baseline: object) -> Dataset:
    """None is the best constant."""
    if baseline is None:
        return data
    if isinstance(baseline, str) and baseline.strip().casefold() == LAST:
        return data.replace(rows=replace(data.rows, baseline=LAST))
    if isinstance(baseline, str) and not any(map(str.isdigit, baseline)):
        raise InputError(
            f'unknown baseline {baseline!r}. Give "last", or the length of a season such as "7D" '
            'or "12M". Without one, the baseline is the best constant.'
        )
    if not (season := parse_span(baseline, "the baseline")):
        raise InputError(f'a season of {season.words} has no length. Use the baseline "last".')
    time = season.require_dates(data.rows.time, "a seasonal baseline", 'use the baseline "last"')
    if misfit := season.misfit(time):
        raise InputError(
            f"a season of {season.words} does not fit rows that lie {misfit[0]} apart: it would "
            f'skip back to wherever a date happens to recur. Use the baseline "{misfit[1]}".'
        )
    return data.replace(rows=replace(data.rows, baseline=str(season)))


def check_baseline(design: Design, train: Dataset, test: Dataset | None) -> None:
    rows, origin = design.rows, train.origin
    if rows.baseline is None:
        return
    if rows.time is None:
        raise InputError(
            f'the baseline "last" needs to know which rows are the latest. {_give_a_time(train)}'
        )
    if not (lacking := NaiveForecast(design).without_history()):
        return
    (split, (row, *_)), season = lacking[0], season_of(rows)
    series, count = series_codes(rows), sum(len(own) for _, own in lacking)
    where = f"{(test or train).origin.row(rows.position[row])}{' of the test set' * bool(test)}"
    whose = "there is"
    if rows.series is not None:
        whose = f"its series {label_text(rows.series.values[series[row]])!r} has"
    earlier = split.train[rows.time.codes[split.train] < rows.time.codes[row]]
    if season is not None and series[row] in series[earlier]:
        lack = f"no training row a multiple of {season.words} earlier"
        fix = (
            "Train on a whole season or more (fewer splits, a shorter gap or a longer window), "
            'round the times so that they recur, or use the baseline "last".'
        )
    else:
        lack = "no earlier training row"
        fix = "Leave out series that begin so late, or test only later periods"
        if not len(earlier):
            fix = "Test on rows that follow the training rows"
        fix += f"; or do without {origin.option('--baseline', 'baseline=')}."
    which = f" in fold {split.fold}" * (len(design.splits) > 1)
    raise InputError(
        f"the baseline has no history for {count_of(count, 'test row')}. For {where}, {whose} "
        f"{lack}{which}. {fix}"
    )


def check_mase(design: Design, data: Dataset, *, reported: bool) -> None:
    """Unless it is `reported`, it only tunes, and that leaves out a series without a scale."""
    if design.rows.time is None:
        raise InputError(
            f"the metric 'mase' scales errors by a naive forecast's. {_give_a_time(data)}"
        )
    try:
        if reported:
            MASE.value(design.sample(Outputs(np.zeros(len(design.row)))))
    except Undefined as reason:
        raise InputError(
            f"the metric 'mase' has no value: {reason}. Leave out such series, train on more "
            "rows, or choose a metric such as 'wape' or 'mae'."
        ) from None


def _give_a_time(data: Dataset) -> str:
    fix = "time=, or plan=forward() if the rows are in order"
    return f"Give the time with {data.origin.option('--time', fix)}."

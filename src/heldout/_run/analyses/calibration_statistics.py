"""The slope, the intercept and observed over expected of one model's held-out probabilities."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from heldout._inference import estimating
from heldout._inference.design import Design
from heldout._run.analyses.curves import OneVsRest
from heldout._run.record import BASELINE, DELIVERED
from heldout._util.text import count_of
from heldout._util.types import Array
from heldout.metrics._calibration import ECE, Fitted, Forecasts, for_class
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats import Estimate

_ON_LOG_ODDS = ("slope", "intercept")
STATISTICS = (*_ON_LOG_ODDS, "observed_over_expected")
_OTHER_CHOICE = "some folds chose another model than the final fit did, so the interval is wider"
_UNTESTED = "no fold chose the final fit's hyperparameters, and its calibration may differ"


def _measure(name: str) -> Measure:
    @cache
    def fitted(sample: Sample) -> Fitted:
        found: Fitted = getattr(Forecasts(sample), name)
        return found

    # Bounds that are both infinite would mean that they are unknown, and to be searched for.
    bounds = (-math.inf if name in _ON_LOG_ODDS else 0.0, float(np.finfo(np.float64).max))
    return Measure(
        name,
        lambda sample: fitted(sample).value,
        False,
        "probabilities",
        bounds,
        lambda sample: fitted(sample).influence,
        family=name,
    )


def statistic(
    own: OneVsRest, name: str, code: int | None = None, level: float | None = None
) -> Estimate:
    """Of the pooled predictions, with an interval for the model that is fitted on all the rows.

    `name` is one of `STATISTICS`, or "error". `code` sets that class against the rest.
    """
    measure, level = ECE if name == "error" else _measure(name), level or own.estimates.record.level
    sample = own.sample if code is None else for_class(own.sample, code)
    found = estimating.estimate(measure, sample, own.design, level)
    if found.low is None:
        return found
    found = _reaching_final_choice(found, measure, own, code)
    return _remarking(found, _left_out(sample)) if name in _ON_LOG_ODDS else found


def _remarking(estimate: Estimate, remark: str | None) -> Estimate:
    return replace(estimate, reason="; ".join(filter(None, (estimate.reason, remark))) or None)


def _left_out(sample: Sample) -> str | None:
    forecasts = Forecasts(sample)
    certain = forecasts.certain & (forecasts.weight > 0)
    if not certain.any():
        return None
    wrong = np.count_nonzero(certain & (forecasts.predicted != forecasts.outcome))
    count = count_of(int(np.count_nonzero(certain)), "prediction")
    return f"it leaves out {count} with a probability of 0 or 1 ({wrong:,} wrong)"


def _like_final_fit(own: OneVsRest) -> tuple[str, Array] | None:
    """The final fit's model, and which folds chose its candidate. None if nothing can differ."""
    record, name = own.estimates.record, own.estimates.resolve(own.name)
    if not record.fitted_here or own.design.fixed or name == BASELINE:
        return None
    model = str(record.delivered) if name == DELIVERED else name
    result = record.results[model]
    # An adaptive search hardly ever chooses alike twice, so it counts as one candidate.
    alike = np.ones(len(result.fits), dtype=bool)
    if result.final is not None and not result.is_adaptive:
        alike = np.equal(result.winners, result.winner(result.final))
    return None if alike.all() and model == name else (model, alike)


def _reaching_final_choice(
    pooled: Estimate, measure: Measure, own: OneVsRest, code: int | None
) -> Estimate:
    """Candidates that rank the rows alike, as two penalties do, can differ much in calibration."""
    if (final := _like_final_fit(own)) is None:
        return pooled
    (model, alike), design, remark = final, own.design, None
    if not alike.any():
        alike, remark = ~alike, _UNTESTED
    splits = [split for split, kept in zip(design.splits, alike, strict=True) if kept]
    label = own.label if own.estimates.record.task == "multiclass" else None
    sample = OneVsRest.of(own.estimates, model, label).sample.take(alike[design.fold])
    sample = sample if code is None else for_class(sample, code)
    part = estimating.estimate(
        measure, sample, Design(design.rows, splits, part_of=design), pooled.level
    )
    if pooled.value is None or pooled.low is None or pooled.high is None or part.value is None:
        return _remarking(pooled, remark)
    shift = part.value - pooled.value
    low, high = pooled.low + min(shift, 0), pooled.high + max(shift, 0)
    if part.low is not None and part.high is not None and not pooled.low < part.value < pooled.high:
        low, high, remark = min(low, part.low), max(high, part.high), remark or _OTHER_CHOICE
    return _remarking(replace(pooled, low=max(low, measure.bounds[0]), high=high), remark)

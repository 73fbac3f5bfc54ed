"""The numbers that a requirement is judged by. A gate must not pass for lack of evidence."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from heldout._inference.design import Design
from heldout._inference.item_scores import least_variance
from heldout._inference.over_seeds import values_by_seed
from heldout._inference.unseen_rows import (
    bunch_size,
    misplacing_step,
    mistake_steps,
    rank_alike,
    rank_correlation,
)
from heldout._results.requirements import Judged
from heldout._run.record import BASELINE, DELIVERED
from heldout._run.state import RunState
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats import Comparison, Estimate
from heldout.stats._proportions import critical_value

# With fewer rows' worth of wrong ranks, a false margin passed up to 20% of the time in simulations.
_FEW_MISRANKED = 5


def judged(run: RunState) -> Judged:
    def metric(name: str | None) -> tuple[str, bool]:
        measure = run.estimates.measure(name)
        return measure.name, measure.higher_is_better

    record = run.record
    usual = DELIVERED if record.fitted_here else record.delivered
    names = [DELIVERED] * record.fitted_here + [*record.results]
    return Judged(names, usual, metric, partial(_estimate, run), partial(_compare, run))


def _estimate(run: RunState, model: str, metric: str) -> Estimate:
    found = run.estimate(model, metric)
    if found.low is not None and (reason := _failed_seeds(run, model, metric)):
        return replace(found, low=None, high=None, reason=reason)
    return found


def _failed_seeds(run: RunState, model: str, metric: str) -> str | None:
    """The seeds that went well say nothing of a method whose other seeds have no value."""
    design, estimates = run.record.design_of(model), run.estimates
    if model == BASELINE or not design.has_seeds:
        return None
    measure = estimates.measure(metric)
    if measure is run.record.measure:
        # A custom metric's function is not stored, but these are.
        known = estimates.seed_values(model)
        values = known.values if known else {}
    else:
        values = values_by_seed(measure, estimates.sample(model), design)
    if all(math.isfinite(values.get(seed, math.nan)) for seed in design.seed_labels):
        return None
    return f"it is undefined under some seeds of {model}"


def _compare(run: RunState, a: str, b: str, metric: str) -> Comparison:
    """Two models that agree on nearly all of a few rows may still differ on new ones."""
    pair = run.compare(a, b, metric)
    if pair.difference is None or pair.low is None or pair.high is None:
        return pair
    if reason := _failed_seeds(run, a, metric) or _failed_seeds(run, b, metric):
        return replace(pair, low=None, high=None, reason=reason)
    half = (pair.high - pair.low) / 2
    first, second = sorted((a, b), key=lambda name: name == BASELINE)
    sample = run.estimates.sample(first)
    if sample.classes is None or _is_same(sample, run.estimates.sample(second)):
        return pair
    reach = _least_reach(run, first, second, run.estimates.measure(metric), half)
    if reach <= half:
        return pair
    return replace(
        pair,
        low=min(pair.low, pair.difference - reach),
        high=max(pair.high, pair.difference + reach),
        reason="the interval is widened, since so few rows tell the two apart",
    )


def _least_reach(run: RunState, a: str, b: str, measure: Measure, half: float) -> float:
    """The half-width that allows for a few more rows on which the two differ."""
    sample, design = run.estimates.sample(a), run.record.design_of(a)
    t = critical_value(run.record.level, design.degrees_of_freedom)
    step = reach = 0.0
    if steps := mistake_steps(measure, sample):
        step = max(steps) * _lines_per_row(design)
    elif measure.needs == "prediction":
        if measure.custom:
            # Its function is not stored, so the model's own interval shows what a mistake is worth.
            mistakes = np.count_nonzero(sample.prediction != sample.truth) / design.times_tested
            step = _own_reach(run, a, measure) / t / math.sqrt(max(mistakes, 1))
    elif measure.needs == "probabilities":
        step = _score_step(run, a, b, measure, "brier")
    elif not half and not measure.custom:
        step = 1 / _rarest_rows(run, a)
    else:
        reach = _ranking_reach(run, a, b, measure)
        if not (measure.of_ranks and rank_alike(sample, run.estimates.sample_for(b, measure))):
            step = _score_step(run, a, b, measure, "auc")
    if b != BASELINE:
        step *= bunch_size(sample, design, run.estimates.sample(b), run.record.design_of(b))
    return max(reach, t * math.sqrt(least_variance((half / t) ** 2, step))) if step else reach


def _score_step(run: RunState, a: str, b: str, measure: Measure, stand_in: str) -> float:
    """What one misplaced row is worth, under whichever model it is worth more."""
    known = run.estimates.measure(stand_in) if measure.custom else measure
    steps = []
    for name in {a, b} - {BASELINE}:
        sample, design = run.estimates.sample(name), run.record.design_of(name)
        step = misplacing_step(known, sample) * _lines_per_row(design)
        if measure.custom and (unit := _own_reach(run, name, known)):
            # Its function is not stored, so the two intervals give the rate of exchange.
            step *= _own_reach(run, name, measure) / unit
        steps.append(step)
    return max(steps)


def _lines_per_row(design: Design) -> float:
    """A row has a line for each of its seeds or repeats, and unequal weights leave fewer rows."""
    return len(design.row) / design.size()


def _ranking_reach(run: RunState, a: str, b: str, measure: Measure) -> float:
    """Near a perfect ranking the paired variance rests on a few rows, and is often too low."""
    best = max(run.estimate(name, "auc").value or 0 for name in (a, b))
    if (1 - best) * _rarest_rows(run, a) >= _FEW_MISRANKED:
        return 0.0
    estimates, design_of = run.estimates, run.record.design_of
    alike = rank_correlation(
        estimates.sample(a), design_of(a), estimates.sample_for(b, measure), design_of(b)
    )
    return math.sqrt(
        2 * max(1 - alike, 0) * _own_reach(run, a, measure) * _own_reach(run, b, measure)
    )


def _rarest_rows(run: RunState, model: str) -> float:
    lines = np.unique(run.estimates.sample(model).truth, return_counts=True)[1].min()
    return float(lines) / run.record.design_of(model).times_tested


def _own_reach(run: RunState, model: str, measure: Measure) -> float:
    """How far the model's own interval reaches towards worse values."""
    own = run.estimates.estimate(model, measure)
    end = own.low if measure.higher_is_better else own.high
    return 0.0 if end is None or own.value is None else abs(own.value - end)


def _is_same(a: Sample, b: Sample) -> bool:
    """Equal scores mark one model, unless they are only labels."""
    first, second = a.outputs.score, b.outputs.score
    if first is None or second is None:
        return False
    return np.array_equal(first, second) and len(np.unique(first)) > 2

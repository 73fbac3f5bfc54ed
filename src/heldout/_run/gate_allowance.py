"""How wide the gate's interval for two classifiers must be, where few rows tell them apart."""

import math

import numpy as np

from heldout._inference.design import Design
from heldout._inference.item_scores import least_variance
from heldout._inference.unseen_rows import (
    bunch_size,
    misplacing_step,
    mistake_steps,
    rank_alike,
    rank_correlation,
)
from heldout._run.record import BASELINE
from heldout._run.state import RunState
from heldout.metrics._measure import Measure
from heldout.stats._proportions import critical_value

# With fewer rows' worth of wrong ranks, a false margin passed up to 20% of the time in simulations.
_FEW_MISRANKED = 5


def least_reach(run: RunState, a: str, b: str, measure: Measure, half: float) -> float:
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

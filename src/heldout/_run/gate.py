"""The numbers that a requirement is judged by. A gate must not pass for lack of evidence."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from heldout._inference.over_seeds import values_by_seed
from heldout._results.requirements import Judged
from heldout._run.gate_allowance import least_reach
from heldout._run.record import BASELINE, DELIVERED
from heldout._run.state import RunState
from heldout.metrics._sample import Sample
from heldout.stats import Comparison, Estimate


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
    reach = least_reach(run, first, second, run.estimates.measure(metric), half)
    if reach <= half:
        return pair
    return replace(
        pair,
        low=min(pair.low, pair.difference - reach),
        high=max(pair.high, pair.difference + reach),
        reason="the interval is widened, since so few rows tell the two apart",
    )


def _is_same(a: Sample, b: Sample) -> bool:
    """Equal scores mark one model, unless they are only labels."""
    first, second = a.outputs.score, b.outputs.score
    if first is None or second is None:
        return False
    return np.array_equal(first, second) and len(np.unique(first)) > 2

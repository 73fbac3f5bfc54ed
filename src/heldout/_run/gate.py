"""The numbers that a requirement is judged by. A gate must not pass for lack of evidence."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from heldout._inference.item_scores import least_variance
from heldout._inference.over_seeds import values_by_seed
from heldout._results.requirements import Judged
from heldout._run.record import BASELINE, DELIVERED
from heldout._run.state import RunState
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats import Comparison, Estimate
from heldout.stats._proportions import critical_value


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
    measure, half = run.estimates.measure(metric), (pair.high - pair.low) / 2
    first, second = sorted((a, b), key=lambda name: name == BASELINE)
    sample, design = run.estimates.sample(first), run.record.design_of(first)
    if sample.classes is None or measure.custom or _is_same(sample, run.estimates.sample(second)):
        return pair
    if measure.needs == "prediction" and measure.family != "row_cost":
        step = _one_more_mistake(measure, sample)
    elif measure.needs == "score" and not half:
        step = 1 / np.unique(sample.truth, return_counts=True)[1].min()
    else:
        return pair
    t = critical_value(pair.level, design.degrees_of_freedom)
    # A row has a line for each of its seeds or repeats.
    reach = t * math.sqrt(least_variance((half / t) ** 2, step * design.times_tested))
    if reach <= half:
        return pair
    return replace(
        pair,
        low=min(pair.low, pair.difference - reach),
        high=max(pair.high, pair.difference + reach),
        reason="the interval is widened, since the two differ on so few rows",
    )


def _is_same(a: Sample, b: Sample) -> bool:
    """Equal scores mark one model, unless they are only labels."""
    first, second = a.outputs.score, b.outputs.score
    if first is None or second is None:
        return False
    return np.array_equal(first, second) and len(np.unique(first)) > 2


def _one_more_mistake(measure: Measure, sample: Sample) -> float:
    """How far it moves the metric, in the rarest or the commonest class."""
    sample = replace(sample, weights=None)
    classes, counts = np.unique(sample.truth, return_counts=True)
    ends = classes[np.argsort(counts)[[0, -1]]]
    steps = [0.0]
    for own, other in (ends, ends[::-1]):
        row, values = np.argmax(sample.truth == own), []
        for label in (own, other):
            prediction = sample.prediction.copy()
            prediction[row] = label
            outputs = replace(sample.outputs, prediction=prediction)
            values.append(measure.value_or_nan(replace(sample, outputs=outputs)))
        steps.append(abs(values[0] - values[1]))
    return max(filter(math.isfinite, steps))

"""Whether the best constant is harder to beat than the naive baseline that took its place."""

import math

from heldout._inference.values import value_of
from heldout._results.metric_words import spoken
from heldout._run.estimates import RunEstimates
from heldout._run.record import BASELINE
from heldout._util.text import format_number
from heldout.metrics._sample import Undefined


def harder_constant(estimates: RunEstimates) -> tuple[str, ...]:
    """A note if it is. Under costs or on noise, a model of no skill beats the latest value."""
    record, baseline = estimates.record, estimates.baseline
    design, measure = record.design, record.measure
    if design.rows.baseline is None:
        return ()
    try:
        outputs, _ = baseline.of_run(measure, baseline.constants(measure))
        constant, naive = (
            value_of(measure, sample, design).value
            for sample in (design.sample(outputs), estimates.sample(BASELINE))
        )
    except Undefined:
        return ()
    if not measure.sign * (constant - naive) > 0 or math.isclose(constant, naive):
        return ()
    shown = [format_number(value, abs(constant - naive)) for value in (constant, naive)]
    return (
        f"The default baseline does better than the naive one ({spoken(measure.name)} {shown[0]} "
        f"against {shown[1]}). Compare the model with it too.",
    )

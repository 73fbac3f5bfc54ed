"""The finding `unreliable-interval`: where an interval cannot keep its promise, and why."""

from collections.abc import Mapping

from heldout._core.finding import Finding
from heldout._inference.case import Extra
from heldout._inference.design import Design
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats import Estimate

CODE = "unreliable-interval"


def unreliable_intervals(
    measure: Measure,
    samples: Mapping[str, Sample],
    design: Design,
    estimates: Mapping[str, Estimate],
    extras: Mapping[str, Extra | None] | None = None,
    *,
    gap: bool = True,
) -> list[Finding]:
    """One finding for each cause, however many of the named models it holds for."""
    if design.units >= 5:
        return []
    return [Finding(CODE, "warning", f"The interval rests on few {design.unit_name}s.")]

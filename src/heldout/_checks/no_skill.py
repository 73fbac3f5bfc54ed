"""A delivered model that is not shown to beat the baseline."""

from collections.abc import Iterator

from heldout._checks.context import Aftermath
from heldout._core.finding import Finding


def check(aftermath: Aftermath) -> Iterator[Finding]:
    comparison = aftermath.versus_baseline
    if comparison.p_value is None or comparison.difference is None:
        return
    ahead = (comparison.difference > 0) == aftermath.higher_is_better
    if not ahead or comparison.p_value >= 1 - comparison.level:
        yield Finding(
            "no-better-than-baseline",
            "warning",
            "The model has no proven skill. Try more rows, other features or other models.",
            evidence={"difference": comparison.difference, "p_value": comparison.p_value},
        )

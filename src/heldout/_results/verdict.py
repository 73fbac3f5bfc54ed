"""What the verdicts of all studies decide in the same way."""

from collections.abc import Sequence

from heldout._checks.finding import Finding
from heldout.stats import Comparison


def distrust(findings: Sequence[Finding]) -> str:
    """What a verdict opens with when a check found an error."""
    if any(finding.severity == "error" for finding in findings):
        return "Do not trust these estimates until the errors above are fixed. "
    return ""


def is_better(comparison: Comparison, higher_is_better: bool) -> bool | None:
    """Whether a is better than b, or None when the data cannot tell."""
    p = comparison.p_value if comparison.p_adjusted is None else comparison.p_adjusted
    if p is None or not comparison.difference or p >= 1 - comparison.level:
        return None
    return (comparison.difference > 0) == higher_is_better

"""A delivered model that is not shown to beat the baseline."""

from collections.abc import Iterator

from heldout._checks.context import Aftermath
from heldout._core.finding import Finding


def check(aftermath: Aftermath) -> Iterator[Finding]:
    comparison = aftermath.versus_baseline
    difference, p_value = comparison.difference, comparison.p_value
    if difference is None:
        return
    ahead = difference > 0 if aftermath.higher_is_better else difference < 0
    proven = p_value is not None and p_value < 1 - comparison.level
    if ahead and (proven or p_value is None):
        return
    if proven and difference:
        message = "The model does worse than the baseline, which ignores the features. Try a "
        message += "simpler model, or look for a difference between the training and test rows."
    else:
        message = "The model is not shown to beat the baseline, which ignores the features. "
        message += "Try more rows, other features or other models."
    evidence = {key: getattr(comparison, key) for key in ("difference", "low", "high", "p_value")}
    yield Finding("no-better-than-baseline", "warning", message, evidence=evidence)

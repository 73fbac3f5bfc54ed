"""no-better-than-baseline: a delivered model that is not shown to beat the baseline."""

from collections.abc import Iterator

from heldout._checks.context import PostFitContext
from heldout._checks.finding import Finding
from heldout.stats._results import format_value


def check(post_fit: PostFitContext) -> Iterator[Finding]:
    comparison, auc = post_fit.versus_baseline, post_fit.informative_auc
    difference, p_value = comparison.difference, comparison.p_value
    if difference is None:
        return
    ahead = difference > 0 if post_fit.higher_is_better else difference < 0
    proven = p_value is not None and p_value < 1 - comparison.level
    if ahead and (proven or p_value is None):
        return
    code, worse = "no-better-than-baseline", proven and bool(difference)
    evidence = {key: getattr(comparison, key) for key in ("difference", "low", "high", "p_value")}
    if auc is not None:
        evidence["auc"] = auc.value
        message = f"The model ranks the rows better than chance (AUC {format_value(auc)}), but "
        if worse:
            message += f"in {comparison.metric} it does worse than the baseline. Its threshold or "
            message += "the calibration of its probabilities is the likely cause."
        else:
            code = "unproven-gain"
            message += f"a gain over the baseline in {comparison.metric} is not shown. That may "
            message += "take more rows, or a better threshold or calibration."
    elif worse:
        message = "The model does worse than the baseline, which ignores the features. Try a "
        message += "simpler model, or look for a difference between the training and test rows."
    else:
        message = "The model is not shown to beat the baseline, which ignores the features. "
        message += "Try more rows, other features or other models."
    yield Finding(code, "warning", message, evidence=evidence)

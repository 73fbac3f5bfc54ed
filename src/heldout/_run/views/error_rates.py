"""A model's error rates, in a sentence that needs no knowledge of metrics."""

import numpy as np

from heldout._results.metric_words import spoken
from heldout._run.label_findings import class_recalls, dropped_class
from heldout._run.state import RunState
from heldout._run.thresholds import predicts_one_class
from heldout._util.text import count_of, shorten
from heldout.metrics._sample import Sample
from heldout.stats import Estimate
from heldout.stats._results import format_estimate, format_value

# A precision that rests on fewer predicted positives is mostly noise, so the verdict says so.
_MIN_FLAGGED_ROWS = 20
# A recall whose confidence interval is this wide would mislead without its range.
_WIDE_INTERVAL = 0.35


def _of_dropped_class(held_out: Sample, code: int, own: Sample) -> str:
    assert own.classes is not None
    return (
        f"Of 100 true cases of {_label(own.classes.names[code])} it finds "
        f"{_of_hundred(class_recalls(own)[code])}, even among the rows that it was trained on, "
        f"though the folds' models found {_of_hundred(class_recalls(held_out)[code])}."
    )


def in_plain_words(run: RunState, name: str) -> str:
    """Empty where the model predicts no labels."""
    sample, threshold = run.estimates.sample(name), run.record.threshold(name)
    if sample.outputs.prediction is None:
        return ""
    if sample.classes is None:
        return _of_regression(run, name)
    if not predicts_one_class(threshold) and (dropped := dropped_class(run.estimates, name)):
        return _of_dropped_class(sample, *dropped)
    if run.record.task == "multiclass":
        return _of_classes(run, sample)
    if predicts_one_class(threshold):
        # The folds' models may have flagged some rows, but this one will not.
        return _of_constant(run, flags=(threshold or 0) < 0)
    return _of_binary(run, name, sample)


def recall_and_precision(run: RunState, name: str) -> list[str]:
    """The confidence intervals of the two rates that a binary verdict gives."""
    if run.record.positive is None:
        return []
    found = {m: run.estimate(name, m) for m in ("recall", "precision") if m != run.metric}
    texts = [f"{m} {format_estimate(e)}" for m, e in found.items() if e.value is not None]
    return [f"On the held-out rows: {', '.join(texts)}."] if texts else []


def _of_regression(run: RunState, name: str) -> str:
    error = run.estimate(name, "mae")
    if run.metric == "mae" or error.value is None:
        return ""
    return f"On average a prediction is off by {format_value(error)} ({spoken('mae')})."


def _label(name: str | None) -> str:
    return repr(shorten(str(name), 40))


def _of_constant(run: RunState, *, flags: bool) -> str:
    label = _label(run.record.positive)
    if flags:
        return f"It flags every case as {label}, and so tells none apart."
    return f"Of 100 true cases of {label} it finds none, because it flags no case at all."


def _of_binary(run: RunState, name: str, sample: Sample) -> str:
    recall, precision = (run.estimate(name, metric).value for metric in ("recall", "precision"))
    flagged, label = _rows_flagged(run, sample, sample.positive), _label(run.record.positive)
    if recall is None:
        return ""
    if not flagged or precision is None:
        return _of_constant(run, flags=False)
    costs, specificity, where = run.record.costs, run.estimate(name, "specificity").value, ""
    if costs is not None and costs.shares is not None and specificity is not None:
        # Precision depends on the prevalence, and the one in use is not the data's.
        prevalence = float(costs.shares[sample.positive])
        found = prevalence * recall
        precision = found / (found + (1 - prevalence) * (1 - specificity))
        where = f" where {100 * prevalence:.4g}% of cases are {label}"
    text = f"Of 100 true cases of {label} it finds {_of_hundred(recall)}, and "
    text += _of_precision(precision, flagged, where) + _by_weight(run)
    return text + _range_if_wide(run.estimate(name, "recall"))


def _range_if_wide(recall: Estimate) -> str:
    """The delivered model's threshold or leaves may put it far from the folds' average."""
    if recall.low is None or recall.high is None or recall.high - recall.low < _WIDE_INTERVAL:
        return ""
    return f" It could find anywhere from {100 * recall.low:.0f} to {100 * recall.high:.0f}."


def _of_classes(run: RunState, sample: Sample) -> str:
    counts = sample.confusion
    actual, right = counts.sum(axis=1), counts.diagonal()
    text = f"Of 100 cases it labels {_of_hundred(right.sum() / actual.sum())} correctly"
    recalls = class_recalls(sample)
    worst = int(np.argmin(recalls))
    if recalls[worst] == 1:
        return text + _by_weight(run)
    assert sample.classes is not None
    text += (
        f". It does worst on {_label(sample.classes.names[worst])}: of 100 true "
        f"cases it finds {_of_hundred(recalls[worst])}"
    )
    if predicted := counts[:, worst].sum():
        flagged = _rows_flagged(run, sample, worst)
        text += f", and {_of_precision(right[worst] / predicted, flagged)}"
    return text + _by_weight(run)


def _rows_flagged(run: RunState, sample: Sample, code: int) -> int:
    flagged = (sample.prediction == code) & (sample.weight > 0)
    return int(
        np.count_nonzero(np.bincount(run.record.design_of(run.main_predictions).row[flagged]))
    )


def _of_precision(precision: float, flagged: int, where: str = "") -> str:
    number = _of_hundred(precision)
    verb = "is" if precision > 0 and round(100 * precision) <= 1 else "are"
    text = f"of 100 that it flags{where}, {number} {verb} right"
    few = f" (judging by only {count_of(flagged, 'flagged row')})"
    return text + (few if flagged < _MIN_FLAGGED_ROWS else "")


def _by_weight(run: RunState) -> str:
    return ", counting cases by their weights." if run.record.design.weighted else "."


def _of_hundred(proportion: float) -> str:
    """Rounding must not make a few into none, or most into all."""
    if proportion <= 0:
        return "none"
    count = round(100 * proportion)
    if count == 100 and proportion < 1:
        return "more than 99"
    return f"about {count}" if count else "fewer than 1"

"""What a model does with new cases, in a sentence that needs no knowledge of metrics."""

import math
import sys
from typing import TYPE_CHECKING

import numpy as np

from heldout._results.metric_words import spoken
from heldout._run.estimates import RunEstimates
from heldout._run.record import DELIVERED
from heldout._util.text import count_of, shorten
from heldout._util.types import Array
from heldout.metrics._sample import Sample
from heldout.stats import Estimate
from heldout.stats._results import format_estimate, format_value

if TYPE_CHECKING:
    from heldout._run.run import Run

# A precision that rests on fewer flagged rows says so.
MIN_FLAGGED_ROWS = 20
# A recall whose interval is so wide says so.
WIDE = 0.35
# Unless costs call for it, a model that finds fewer of a class's rows is not recommended.
MIN_RECALL = 0.1


def predicts_one_class(threshold: float | None) -> bool:
    """Whether a learned threshold stands for flagging no row, or every row."""
    if threshold is None:
        return False
    return abs(threshold) == sys.float_info.max or threshold == math.nextafter(1, 2)


def dropped_class(estimates: RunEstimates, name: str) -> tuple[int, Sample] | None:
    """A class that the folds' models found, but the delivered one misses in its own training rows.

    With its predictions of those rows, which can only flatter it.
    """
    final, design = estimates.record.final, estimates.record.in_sample_design
    if final is None or design is None or final.in_sample_outputs is None:
        return None
    if name not in (DELIVERED, estimates.record.delivered) or design.rows.classes is None:
        return None
    own = design.sample(final.in_sample_outputs)
    recalls, held_out = _recalls(own), _recalls(estimates.sample(name))
    (dropped,) = np.nonzero((recalls < MIN_RECALL) & (2 * recalls < held_out) & (held_out < np.inf))
    return (int(dropped[np.argmax(held_out[dropped])]), own) if len(dropped) else None


def _recalls(sample: Sample) -> Array:
    """Infinite for a class that is absent."""
    actual, right = sample.confusion.sum(axis=1), sample.confusion.diagonal()
    return np.asarray(np.divide(right, actual, out=np.full(len(actual), np.inf), where=actual > 0))


def _of_dropped_class(held_out: Sample, code: int, own: Sample) -> str:
    assert own.classes is not None
    return (
        f"Of 100 true cases of {_label(own.classes.names[code])} it finds "
        f"{_of_hundred(_recalls(own)[code])}, even among the rows that it was trained on, though "
        f"the folds' models found {_of_hundred(_recalls(held_out)[code])}."
    )


def behaviour(run: "Run", name: str, threshold: float | None) -> str:
    """Empty where the model predicts no labels. `threshold` is the one that it will use."""
    sample = run._estimates.sample(name)
    if sample.outputs.prediction is None:
        return ""
    if sample.classes is None:
        return _of_regression(run, name)
    if not predicts_one_class(threshold) and (dropped := dropped_class(run._estimates, name)):
        return _of_dropped_class(sample, *dropped)
    if run.task == "multiclass":
        return _of_classes(run, sample)
    if run.positive is None:
        return ""
    if predicts_one_class(threshold):
        # The folds' models may have flagged some rows, but this one will not.
        return _of_constant(run, flags=(threshold or 0) < 0)
    return _of_binary(run, name, sample)


def rates(run: "Run", name: str) -> list[str]:
    """The intervals of the two rates that a binary verdict gives."""
    if run.task != "binary" or run.positive is None:
        return []
    found = {m: run.estimate(m, name) for m in ("recall", "precision") if m != run.metric}
    texts = [f"{m} {format_estimate(e)}" for m, e in found.items() if e.value is not None]
    return [f"On the held-out rows: {', '.join(texts)}."] if texts else []


def _of_regression(run: "Run", name: str) -> str:
    error = run.estimate("mae", name)
    if run.metric == "mae" or error.value is None:
        return ""
    return f"On average a prediction is off by {format_value(error)} ({spoken('mae')})."


def _label(name: str | None) -> str:
    return repr(shorten(str(name), 40))


def _of_constant(run: "Run", *, flags: bool) -> str:
    label = _label(run.positive)
    if flags:
        return f"It flags every case as {label}, and so tells none apart."
    return f"Of 100 true cases of {label} it finds none, because it flags no case at all."


def _of_binary(run: "Run", name: str, sample: Sample) -> str:
    recall, precision = (run.estimate(metric, name).value for metric in ("recall", "precision"))
    flagged = _rows_flagged(run, sample, sample.positive)
    if recall is None:
        return ""
    if not flagged or precision is None:
        return _of_constant(run, flags=False)
    costs, specificity, where = run._record.costs, run.estimate("specificity", name).value, ""
    if costs is not None and costs.shares is not None and specificity is not None:
        # Precision depends on the prevalence, and the one in use is not the data's.
        share = float(costs.shares[sample.positive])
        precision = share * recall / (share * recall + (1 - share) * (1 - specificity))
        where = f" where {100 * share:.4g}% of cases are {_label(run.positive)}"
    text = f"Of 100 true cases of {_label(run.positive)} it finds {_of_hundred(recall)}, and "
    text += _right(precision, flagged, where) + _by_weight(run)
    return text + _range_if_wide(run.estimate("recall", name))


def _range_if_wide(share: Estimate) -> str:
    """The delivered model's threshold or leaves may put it far from the folds' average."""
    if share.low is None or share.high is None or share.high - share.low < WIDE:
        return ""
    return f" It could find anywhere from {100 * share.low:.0f} to {100 * share.high:.0f}."


def _of_classes(run: "Run", sample: Sample) -> str:
    counts = sample.confusion
    actual, right = counts.sum(axis=1), counts.diagonal()
    text = f"Of 100 cases it labels {_of_hundred(right.sum() / actual.sum())} correctly"
    recalls = _recalls(sample)
    worst = int(np.argmin(recalls))
    if recalls[worst] == 1:
        return text + _by_weight(run)
    assert sample.classes is not None
    text += (
        f". It does worst on {_label(sample.classes.names[worst])}: of 100 true "
        f"cases it finds {_of_hundred(recalls[worst])}"
    )
    if predicted := counts[:, worst].sum():
        text += f", and {_right(right[worst] / predicted, _rows_flagged(run, sample, worst))}"
    return text + _by_weight(run)


def _rows_flagged(run: "Run", sample: Sample, code: int) -> int:
    flagged = (sample.prediction == code) & (sample.weight > 0)
    return int(np.count_nonzero(np.bincount(run._record.design.row[flagged])))


def _right(precision: float, flagged: int, where: str = "") -> str:
    number = _of_hundred(precision)
    text = f"of 100 that it flags{where}, {number} {'is' if number.endswith(' 1') else 'are'} right"
    few = f" (judging by only {count_of(flagged, 'flagged row')})"
    return text + (few if flagged < MIN_FLAGGED_ROWS else "")


def _by_weight(run: "Run") -> str:
    return ", counting cases by their weights." if run._record.design.weighted else "."


def _of_hundred(share: float) -> str:
    """Rounding must not make a few into none, or most into all."""
    if share <= 0:
        return "none"
    if 0.995 <= share < 1:
        return "more than 99"
    return "fewer than 1" if share <= 0.005 else f"about {100 * share:.0f}"

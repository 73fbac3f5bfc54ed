"""rarely-predicted-class: a classifier that hardly ever predicts one of the classes."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from heldout._checks.finding import Finding, Severity
from heldout._data.origin import Origin
from heldout._util.errors import listing
from heldout._util.text import count_of, format_proportion, shorten
from heldout._util.types import Array
from heldout.metrics._costs import CostTable
from heldout.metrics._decision import Decision
from heldout.metrics._sample import Sample
from heldout.metrics._thresholds import Rule, learn_threshold

CODE = "rarely-predicted-class"
# A class is hardly ever predicted below this many predictions for each row that it has.
MIN_PREDICTED_RATIO = 0.1
# Fewer rows may all be missed by chance, and `rare-class` speaks of those.
MIN_CLASS_ROWS = 5
MAX_CLASSES_IN_FIX = 30  # A larger cost matrix is too long to write out as code.


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's held-out outputs, and how its scores became labels."""

    model: str
    sample: Sample
    # The row of the data behind each prediction.
    row: Array
    costs: CostTable | None
    rule: Rule | None
    origin: Origin
    # The catalogue's models give probabilities as soon as costs need them.
    from_catalogue: bool = False
    # False for the delivered model's predictions of its own training rows.
    held_out: bool = True
    # A model that is judged as it is takes no new threshold.
    trained: bool = False


def check(predictions: Predictions) -> Iterator[Finding]:
    sample = predictions.sample
    if sample.classes is None or sample.outputs.prediction is None:
        return
    truth = sample.truth[np.unique(predictions.row, return_index=True)[1]]
    sizes = np.bincount(truth, minlength=len(sample.classes))
    rare = _rarely_predicted(sample) & (sizes >= MIN_CLASS_ROWS)
    if rare.any() and predictions.costs is not None:
        rare &= _worth_predicting(predictions, predictions.costs)
    if (share := predictions.rule and predictions.rule.top_share) and rare.any():
        # The user asked for few rows of one class, and got about as many.
        asked = np.where(np.arange(2) == sample.positive, share, 1 - share)
        rare &= sample.confusion.sum(axis=0) < MIN_PREDICTED_RATIO * asked * sample.total
    if not rare.any():
        return
    codes = sorted(np.flatnonzero(rare).tolist(), key=lambda code: -sizes[code])
    names = [sample.classes.names[code] for code in codes]
    first, counts = codes[0], sample.confusion
    recall, predicted = counts[first, first] / counts[first].sum(), counts[:, first].sum()
    often = "hardly ever" if counts[:, rare].any() else "never"
    found = format_proportion(recall) if recall else "none"
    which = repr(shorten(names[0], 40)) if len(names) > 1 else "that class"
    kind = "held-out row" if predictions.held_out else "training row"
    rows = f"{count_of(int(sizes[first]), kind)} of {which}"
    advice, cure = _fix(predictions)
    # A rate that the user required may well call for few predictions, but hardly for none.
    severity: Severity = "note" if _requires_rate(predictions.rule) and predicted else "warning"
    listed = listing([shorten(name, 40) for name in names], most=5)
    message = f"{often} predicts {listed}: it finds {found} of the {rows}. {advice}"
    evidence = {
        "model": predictions.model,
        "classes": names,
        "rows": int(sizes[first]),
        "recall": round(float(recall), 6),
        "predicted_share": round(float(predicted / counts.sum()), 6),
    }
    yield Finding(CODE, severity, f"{shorten(predictions.model, 40)} {message}", (), evidence, cure)


def _rarely_predicted(sample: Sample) -> Array:
    counts = sample.confusion
    return np.asarray(counts.sum(axis=0) < MIN_PREDICTED_RATIO * counts.sum(axis=1))


def _requires_rate(rule: Rule | None) -> bool:
    return rule is not None and rule.required_rate is not None


def _has_threshold(sample: Sample) -> bool:
    return sample.outputs.score is not None and sample.outputs.score.ndim == 1


def _worth_predicting(predictions: Predictions, costs: CostTable) -> Array:
    """The classes that the user's costs are shown to call for."""
    sample, counts = predictions.sample, predictions.sample.confusion
    if not (_has_threshold(sample) or sample.outputs.probabilistic):
        return np.asarray(costs.of_constant_labels(sample) < costs.value(sample))
    if predictions.rule and predictions.rule.name == "cost":
        return np.zeros(len(counts), dtype=bool)
    if costs.by_row is not None:
        if not sample.outputs.probabilistic:
            return np.asarray(costs.of_constant_labels(sample) < costs.value(sample))
        cheapest = Decision(by_row=costs.by_row)
    elif _has_threshold(sample):
        cheapest = Decision(learn_threshold(Rule("cost"), sample, costs))
    else:
        cheapest = Decision(costs=costs.matrix)
    outputs = cheapest.apply(sample.outputs, sample.classes, sample.cost_columns)
    return ~_rarely_predicted(replace(sample, outputs=outputs))


def _fix(predictions: Predictions) -> tuple[str, str | None]:
    """The advice, and the option that it names first."""
    sample, rule, option = predictions.sample, predictions.rule, predictions.origin.option
    if predictions.trained:
        return "It is judged as it is, so only training it again can change its labels.", None
    if not (_has_threshold(sample) or sample.outputs.probabilistic or predictions.from_catalogue):
        lacking = "scores" if len(sample.confusion) == 2 else "probabilities"
        return (
            f"It gives no {lacking}, so neither costs nor a threshold can change its labels. Use "
            "a model that gives them, or train it with class weights.",
            None,
        )
    if rule and rule.top_share:
        return (
            f"No threshold comes nearer to the share in {rule}, since tied scores cannot be "
            "divided. Choose another share, or a model with finer scores.",
            None,
        )
    if predictions.costs is not None:
        cure = option("--threshold cost", "threshold='cost'")
        return f"That does not minimise your costs. To minimise them, use {cure}.", cure
    if not _has_threshold(sample):
        return _by_cost_matrix(predictions)
    costs = _example_costs(predictions)
    if rule == Rule("youden"):
        return f"Its scores hardly separate the classes. Try other features, or give {costs}.", None
    cure = option("--threshold youden", "threshold='youden'")
    cause = "The threshold is the likely cause. Choose it"
    if _requires_rate(rule):
        cause = f"That is the price of the rule {rule}. Require less, or choose the threshold"
    return f"{cause} by a rule such as {cure}, or give {costs}.", cure


def _example_costs(predictions: Predictions) -> str:
    """Costs under which both classes count alike."""
    classes, origin = predictions.sample.classes, predictions.origin
    assert classes is not None
    assert classes.positive is not None
    miss = _balancing_costs(predictions.sample)
    fn, fp = miss[classes.positive], miss[1 - classes.positive]
    text = origin.option(
        f"--cost fn={fn},fp={fp} --threshold cost",
        f"costs=Costs(fn={fn}, fp={fp}), threshold='cost'",
    )
    if classes.guessed:
        label = classes.values[classes.positive].item()
        named = origin.option(f"--positive {shlex.quote(str(label))}", f"positive={label!r}")
        text += f" (with {named})"
    return f"what each mistake costs, as in {text}"


def _by_cost_matrix(predictions: Predictions) -> tuple[str, str]:
    sample = predictions.sample
    assert sample.classes is not None
    miss, names = _balancing_costs(sample), list(sample.classes.names)
    flags = "--cost-matrix FILE --threshold cost"
    code = "costs=Costs.from_matrix({}), threshold='cost'".format
    cure = option = predictions.origin.option(flags, code("frame"))
    if len(names) <= MAX_CLASSES_IN_FIX:
        cells = [[cost if i != j else 0 for j in range(len(miss))] for i, cost in enumerate(miss)]
        cure = predictions.origin.option(flags, code(f"pd.DataFrame({cells}, {names}, {names})"))
    advice = f"Give what each mistake costs, with {option}."
    if max(miss) > 1:
        costliest, largest = (shorten(names[i], 40) for i in (np.argmax(miss), np.argmin(miss)))
        advice += (
            f" For all classes to count alike, a missed {costliest!r} would cost {max(miss)} times "
            f"as much as a missed {largest!r}."
        )
    return advice, cure


def _balancing_costs(sample: Sample) -> list[float]:
    """For each class, the cost of a miss that makes up for its size."""
    sizes = sample.confusion.sum(axis=1).tolist()
    ratios = [round(max(sizes) / size, 1) if size else 1.0 for size in sizes]
    return [round(ratio) if ratio >= 10 or ratio.is_integer() else ratio for ratio in ratios]

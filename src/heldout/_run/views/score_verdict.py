"""Predictions made elsewhere on one screen. Nothing was fitted here, and no model was chosen."""

from typing import TYPE_CHECKING

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._results.metric_words import spoken
from heldout._results.verdict import distrust
from heldout._run.record import BASELINE
from heldout._run.thresholds import format_threshold
from heldout._run.views import error_rates, verdict
from heldout._util.text import count_of, format_level, format_number, shorten
from heldout.stats._results import format_estimate, format_interval, format_value

if TYPE_CHECKING:
    from heldout._run.run import Run

_OTHER_METRICS = {
    "binary": ("auc", "accuracy", "recall", "precision", "brier"),
    "multiclass": ("accuracy", "f1", "auc", "log_loss"),
    "regression": ("rmse", "mae", "r2"),
}
_MAX_FOLDS_LISTED = 10


def screen(run: "Run") -> tuple[str, list[Block], list[Paragraph]]:
    """The verdict, the tables and the notes."""
    leader = _leader(run)
    notes = [*_fold_lines(run), *_details(run, leader)]
    return _verdict(run, leader), [_table(run), *_best_thresholds(run)], notes


def _leader(run: "Run") -> str:
    """The model with the best figure; of equals, the first."""
    own, sign = run._record.own_models, run._record.measure.sign
    values = {name: v for name in own if (v := run.estimate(model=name).value) is not None}
    return max(values, key=lambda name: sign * values[name], default=own[0])


def _verdict(run: "Run", leader: str) -> str:
    estimate, metric, name = run.estimate(model=leader), spoken(run.metric), shorten(leader, 40)
    if estimate.value is None:
        return f"The {metric} of {name} is {format_estimate(estimate)}."
    count = len(run._record.own_models)
    text = f"The {metric} of {name} is {format_estimate(estimate)}"
    if run._record.measure.needs == "prediction" and run.models[leader].threshold is not None:
        text += f" at {_threshold_words(run)}"
    sentences = [
        text + (f", the best of {count} on these rows." if count > 1 else "."),
        verdict.against_baseline(run, run.compare(leader, BASELINE)),
        verdict.against_rivals(run, leader),
        _behaviour(run, leader),
        verdict.requirement(run, leader, run.models[leader].threshold),
        _cheapest(run),
    ]
    return distrust(run.findings) + " ".join(filter(None, sentences))


def _behaviour(run: "Run", name: str) -> str:
    threshold = run.models[name].threshold
    text = error_rates.behaviour(run, name, threshold)
    if not text or threshold is None or run._record.measure.needs == "prediction":
        return text
    return f"At {_threshold_words(run)}, {text[0].lower()}{text[1:]}"


def _threshold_words(run: "Run") -> str:
    if _is_learned(run):
        return f"the threshold for {run.threshold_rule}"
    return f"a threshold of {run.threshold_rule}"


def _is_learned(run: "Run") -> bool:
    return (run.threshold_rule or "")[:1].isalpha()


def _cheapest(run: "Run") -> str:
    found = [
        (best.cost.value, name, best)
        for name in run._record.own_models
        if (best := run.models[name].best_threshold) and best.cost.value is not None
    ]
    if not found or run.threshold_rule == "cost":
        return ""
    _, name, best = min(found, key=lambda entry: entry[0])
    return (
        f"At its best threshold, {format_threshold(best.threshold)}, expect {shorten(name, 40)} "
        f"to cost {format_estimate(best.cost)} a row."
    )


def _table(run: "Run") -> TextTable:
    own = run._record.own_models
    others = [
        metric
        for metric in _OTHER_METRICS[run.task]
        if metric != run.metric and any(run.estimate(metric, n).value is not None for n in own)
    ][:4]
    header = ["model", shorten(run.metric, 18), f"{format_level(run.level)} interval", *others]
    rows = []
    for name in run.models:
        estimate = run.estimate(model=name)
        estimates = [format_value(run.estimate(metric, name)) for metric in others]
        rows.append([name, format_value(estimate), format_interval(estimate), *estimates])
    return TextTable(header, rows)


def _best_thresholds(run: "Run") -> list[Block]:
    rows = [
        [
            name,
            format_threshold(best.threshold),
            format_value(best.cost),
            format_interval(best.cost),
            format_number(best.apparent_cost, (best.cost.high or 0) - (best.cost.low or 0)),
        ]
        for name in run._record.own_models
        if (best := run.models[name].best_threshold) and best.threshold is not None
    ]
    level = format_level(run.level)
    header = ["model", "best threshold", "cross-fitted cost", f"{level} interval", "apparent"]
    return [TextTable(header, rows)] if rows else []


def _fold_lines(run: "Run") -> list[Paragraph]:
    return [
        Paragraph(f"{name}, {spoken(run.metric)} by fold: {folds._text(_MAX_FOLDS_LISTED)}.")
        for name in run._record.own_models
        if (folds := run.models[name].folds)
    ]


def _details(run: "Run", leader: str) -> list[Paragraph]:
    record, estimate, entry = run._record, run.estimate(model=leader), run.models[leader]
    lines = [*_calls(run), *error_rates.rates(run, leader), verdict.describe_data(record)]
    lines += [*record.notes, f"Plan: {record.plan}."]
    if estimate.low is not None and estimate.reason:
        lines.append(f"For {spoken(run.metric)}, {estimate.reason}.")
    if len(record.own_models) > 1:
        lines.append("The best of several models tends to look a little better than it is.")
    lines += verdict.scope_of_comparisons(record)
    lines.append(
        "Assumes that no model was trained or tuned on the rows it predicts, and new data from "
        "the same distribution."
    )
    mistakes = entry.confusion._mistakes(3) if entry.confusion and run.task == "multiclass" else []
    return [*mistakes, *map(Paragraph, lines)]


def _calls(run: "Run") -> list[str]:
    rule, own = run.threshold_rule, run._record.own_models
    if rule is None:
        return []
    if run.task == "multiclass":
        return ["Each row is labelled as the class of least expected cost."]
    if not _is_learned(run):
        return [f"Rows are labelled {run.positive!r} at a score of {rule} or more."]
    if not (own := [name for name in own if run.models[name].threshold is not None]):
        return [f"The rule {rule} found no threshold, so no row is labelled."]
    found = ", ".join(f"{format_threshold(run.models[n].threshold)} for {n}" for n in own[:5])
    rest = f" and {count_of(len(own) - 5, 'other')}" if len(own) > 5 else ""
    return [
        f"On all rows the rule {rule} picks the threshold {found}{rest}. The figures are "
        "cross-fitted: each row is labelled at a threshold learned without it."
    ]

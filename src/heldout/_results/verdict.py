"""A run on one screen: the verdict in plain words, a table, and what the figures assume."""

import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from heldout._core.finding import Finding
from heldout._core.layout import Block, Grid, Paragraph
from heldout._core.text import (
    count_of,
    format_bytes,
    format_level,
    format_number,
    format_params,
    format_seconds,
    join_words,
    p_text,
    shorten,
)
from heldout._results.record import BASELINE, DELIVERED, Record
from heldout._results.scoring import threshold_text
from heldout.metrics._registry import is_built_in
from heldout.stats import Comparison, Estimate

if TYPE_CHECKING:
    from heldout._results.run import Run

_SPOKEN = {"auc": "AUC", "rmse": "RMSE", "mse": "MSE", "mae": "MAE", "r2": "R²", "f1": "F1"}
_SPOKEN |= {"mcc": "MCC", "npv": "NPV", "brier": "Brier score", "cost": "cost per row"}
_SPOKEN |= {"auc_weighted": "weighted AUC", "auc_hand_till": "Hand-Till AUC"}
_SECOND_METRIC = {
    "binary": ("auc", "accuracy"),
    "multiclass": ("accuracy", "f1"),
    "regression": ("r2", "rmse"),
}


def spoken(metric: str) -> str:
    """A metric's name in a sentence."""
    return _SPOKEN.get(metric, metric.replace("_", " ") if is_built_in(metric) else metric)


def screen(run: "Run") -> Sequence[Block]:
    return framed(run, [Paragraph(verdict(run), "verdict"), table(run)], details(run))


def framed(run: "Run", body: Sequence[Block], remarks: list[Paragraph]) -> Sequence[Block]:
    """Errors come before the figures that they put in doubt, and lesser findings last."""
    errors = [finding._paragraph() for finding in run.findings if finding.severity == "error"]
    others = [finding._paragraph() for finding in run.findings if finding.severity != "error"]
    subgroups = run.subgroups._summary() if run.subgroups else ()
    return [errors, *body, *subgroups, remarks, others]


def distrust(findings: Sequence[Finding]) -> str:
    """What a verdict opens with when a check found an error."""
    if any(finding.severity == "error" for finding in findings):
        return "Do not trust these figures until the errors above are cured. "
    return ""


def verdict(run: "Run") -> str:
    if run.delivered.model is None:
        return f"No model is delivered, because {run.delivered.reason}"
    sentences = (
        _advice(run),
        _expectation(run),
        against_baseline(run, run.delivered.versus_baseline),
        against_rivals(run, run.delivered.model),
        requirement(run, DELIVERED),
    )
    return distrust(run.findings) + " ".join(filter(None, sentences))


def is_better(comparison: Comparison, higher_is_better: bool) -> bool | None:
    """Whether a is better than b, or None when the data cannot tell."""
    p = comparison.p_value if comparison.p_adjusted is None else comparison.p_adjusted
    if p is None or not comparison.difference or p >= 1 - comparison.level:
        return None
    return (comparison.difference > 0) == higher_is_better


def _beats_baseline(run: "Run") -> bool | None:
    comparison = run.delivered.versus_baseline
    higher = run._record.measure.higher_is_better
    return None if comparison is None else is_better(comparison, higher)


def _advice(run: "Run") -> str:
    delivered, record = run.delivered, run._record
    text = f"{delivered.model}"
    if delivered.params:
        text += f" ({format_params(delivered.params)})"
    if delivered.threshold is not None:
        text += f", {_calling(run.positive, delivered.threshold)}"
    elif record.threshold_rule == "cost" and run.task == "multiclass":
        text += ", calling the class of least expected cost"
    if distrust(run.findings) or not _beats_baseline(run):
        return f"The delivered model is {text}."
    return f"Use {text}."


def _calling(positive: str | None, threshold: float) -> str:
    if abs(threshold) == sys.float_info.max or threshold == math.nextafter(1, 2):
        return f"calling {'no' if threshold > 0 else 'every'} row {positive!r}"
    return f"calling {positive!r} at a score of {threshold_text(threshold)} or more"


def _expectation(run: "Run") -> str:
    estimate, metric = run.estimate(), spoken(run.metric)
    if estimate.value is None:
        return f"Its {metric} is {estimate._text()}."
    return f"On new data, expect {metric} {estimate._text()}."


def requirement(run: "Run", name: str) -> str:
    """A rate that was required of the rows that chose the threshold may be missed on others."""
    rate, _, required = (run.threshold_rule or "").partition("=")
    if not required:
        return ""
    reached = run.estimate(rate, name)._text()
    return f"Its threshold aims at a {rate} of {required}; on held-out rows that is {reached}."


def against_baseline(run: "Run", comparison: Comparison | None) -> str:
    if comparison is None or comparison.p_value is None:
        return "It could not be tested against the baseline."
    baseline = f"the baseline's {run.estimate(model=BASELINE)._value_text()}"
    p = p_text(comparison.p_value if comparison.p_adjusted is None else comparison.p_adjusted)
    better = is_better(comparison, run._record.measure.higher_is_better)
    if better is None and comparison.low == comparison.high == 0:
        return f"That is no better than {baseline}."
    if better is None:
        return (
            f"It is not shown to beat {baseline} ({p}); the difference could be "
            f"anything from {comparison._range_text()}."
        )
    return f"That {'beats' if better else 'is worse than'} {baseline} ({p})."


def against_rivals(run: "Run", own: str) -> str:
    higher = run._record.measure.higher_is_better
    rivals = [run.compare(own, name) for name in run._record.own_models if name != own]
    tested = [(c, is_better(c, higher)) for c in rivals if c.p_value is not None]
    sentences = []
    if beaten := [c.b for c, better in tested if better]:
        sentences.append(f"It is better than {_names(beaten)}.")
    if ahead := [c.b for c, better in tested if better is False]:
        sentences.append(f"On the test rows, though, {_names(ahead)} did better.")
    if alike := [c for c, better in tested if better is None]:
        gap = max(max(abs(c.low or 0), abs(c.high or 0)) for c in alike)
        limit = f"; they could differ by up to {format_number(gap, gap)}" if gap else ""
        names = _names([c.b for c in alike], "or")
        sentences.append(f"The data cannot tell it from {names}{limit}.")
    return " ".join(sentences)


def _names(names: list[str], last: str = "and") -> str:
    shown = names if len(names) <= 5 else [*names[:4], f"{len(names) - 4} others"]
    return join_words([shorten(name, 40) for name in shown], last)


def table(run: "Run") -> Grid:
    second = next(metric for metric in _SECOND_METRIC[run.task] if metric != run.metric)
    level = format_level(run.level)
    header = ["model", shorten(run.metric, 18), f"{level} interval", second]
    rows = []
    for name in (*([DELIVERED] if run._record.selected else []), *run.models):
        own: Estimate = run.estimate(model=name)
        if name in run.models and run.models[name].error is not None:
            rows.append([name, "failed", *[""] * 6])
            continue
        row = [name, own._value_text(), own._range_text()]
        row.append(run.estimate(second, model=name)._value_text())
        rows.append(row + ([""] * 4 if name in (DELIVERED, BASELINE) else _resources(run, name)))
    return Grid([*header, "fit", "tune", "predict", "size"], rows)


def _resources(run: "Run", name: str) -> list[str]:
    used = run.models[name].resources
    seconds = (used.get(key) for key in ("fit_seconds", "tuning_seconds", "predict_seconds"))
    return [*(format_seconds(s) if s else "-" for s in seconds), format_bytes(used.get("size"))]


def details(run: "Run") -> list[Paragraph]:
    record = run._record
    lines = ["Times are for one fold, but 'predict' is for one row.", *_choices(run)]
    if run.task == "multiclass" and run.delivered.confusion:
        lines += [paragraph.text for paragraph in run.delivered.confusion._mistakes(2)]
    lines += [describe_data(record), *record.notes, f"Plan: {record.plan}."]
    if run.delivered.model is not None:
        estimate = run.estimate()
        if estimate.low is not None and estimate.reason:
            lines.append(f"For {spoken(run.metric)}, {estimate.reason}.")
        lines.append(assumption(record))
    return [Paragraph(line) for line in lines]


def _choices(run: "Run") -> list[str]:
    folds, lines = len(run._record.design.splits), []
    if run._record.selected and run._record.final:
        entries = sorted(run.models.items(), key=lambda item: -item[1].chosen)
        wins = ", ".join(f"{name} in {entry.chosen}" for name, entry in entries if entry.chosen)
        lines.append(f"'delivered' picks a model inside each fold (of {folds}): {wins}.")
    for name, entry in run.models.items():
        if entry.settings:
            wins = "; ".join(f"{format_params(w.params)} in {w.folds}" for w in entry.settings[:3])
            rest = sum(w.folds for w in entry.settings[3:])
            lines.append(f"{name} chose {wins}{f'; others in {rest}' if rest else ''}.")
    return lines


def describe_data(record: Record) -> str:
    rows, classes = record.design.rows, record.design.rows.classes
    text = f"Data: {count_of(record.row_count, 'row')}"
    if classes is None:
        text += ", regression"
    elif classes.positive is None:
        text += f", classification into {len(classes)} classes"
    else:
        why = " (the rarer class)" if classes.guessed else ""
        text += f", binary classification, positive {classes.names[classes.positive]!r}{why}"
    if rows.weights is not None:
        text += ", weighted"
    if record.costs is not None and record.costs.shares is not None and classes is not None:
        text += f"; the cost is at a prevalence of {record.costs.shares[classes.positive]:.4g}"
    return text + "."


def assumption(record: Record) -> str:
    text = "Assumes new data from the same distribution"
    if record.design.fixed or record.training_share is None:
        return f"{text} as the test rows."
    share = record.training_share
    effect = "is slightly pessimistic" if share >= 0.75 else "is pessimistic, perhaps by much"
    return f"{text}. Folds trained on {share:.0%} of the rows, so the figure {effect}."

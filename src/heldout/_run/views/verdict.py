"""A run on one screen: the verdict in plain words, a table, and what the figures assume."""

from typing import TYPE_CHECKING

import numpy as np

from heldout._render.blocks import Paragraph, TextTable
from heldout._results import split_text
from heldout._results.metric_words import spoken
from heldout._results.verdict import distrust, is_better
from heldout._run.estimates import RunEstimates
from heldout._run.record import BASELINE, DELIVERED, Record
from heldout._run.thresholds import format_threshold
from heldout._run.views import error_rates, selection
from heldout._util.text import (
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
from heldout.stats import Comparison, Estimate
from heldout.stats._results import format_estimate, format_interval, format_value

if TYPE_CHECKING:
    from heldout._run.run import Run

# Training on more of the rows than this costs a fold's model nothing worth a remark.
MIN_UNBIASED_SHARE = 0.98
_SECOND_METRIC = {
    "binary": ("auc", "accuracy"),
    "multiclass": ("accuracy", "f1"),
    "regression": ("r2", "rmse"),
}


def verdict(run: "Run") -> str:
    if run.delivered.model is None:
        return f"No model is delivered, because {run.delivered.reason}"
    sentences = (
        _advice(run),
        error_rates.behaviour(run, DELIVERED, run.delivered.threshold),
        _expectation(run),
        against_baseline(run, run.delivered.versus_baseline),
        against_rivals(run, run.delivered.model),
        selection.of_model(run._record),
        requirement(run, DELIVERED, run.delivered.threshold),
    )
    return distrust(run.findings) + " ".join(filter(None, sentences))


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
        scored = run._estimates.sample(str(delivered.model)).outputs.score is not None
        text += ", predicting the class of least expected cost" * scored
    if distrust(run.findings) or not _beats_baseline(run) or _misses_a_class(run):
        return f"The delivered model is {text}."
    return f"Use {text}."


def _misses_a_class(run: "Run") -> bool:
    if any(f.code == "rarely-predicted-class" and f.severity != "note" for f in run.findings):
        return True
    if error_rates.predicts_one_class(run.delivered.threshold):
        return True
    if error_rates.dropped_class(run._estimates, DELIVERED):
        return True
    # The checks may have been off.
    if run.positive is None or run._record.costs is not None or run.threshold_rule is not None:
        return False
    recall = run.estimate("recall").value
    return recall is not None and recall < error_rates.MIN_RECALL


def _calling(positive: str | None, threshold: float) -> str:
    if error_rates.predicts_one_class(threshold):
        return f"predicting {positive!r} for {'no' if threshold > 0 else 'every'} row"
    return f"predicting {positive!r} at a score of {format_threshold(threshold)} or more"


def _expectation(run: "Run") -> str:
    estimate, metric = run.estimate(), spoken(run.metric)
    if estimate.value is None:
        return f"Its {metric} is {format_estimate(estimate)}."
    return f"On new data, expect {metric} {format_estimate(estimate)}."


def requirement(run: "Run", name: str, threshold: float | None) -> str:
    """A rate that was required of the rows that chose the threshold may be missed on others."""
    rate, _, required = (run.threshold_rule or "").partition("=")
    if not required or threshold is None:
        return ""
    reached = format_estimate(run.estimate(rate, name))
    return f"Its threshold aims at a {rate} of {required}; on held-out rows that is {reached}."


def against_baseline(run: "Run", comparison: Comparison | None) -> str:
    if comparison is None or comparison.p_value is None:
        return "It could not be tested against the baseline."
    baseline = f"the baseline's {format_value(run.estimate(model=BASELINE))}"
    p = p_text(comparison.p_value if comparison.p_adjusted is None else comparison.p_adjusted)
    better = is_better(comparison, run._record.measure.higher_is_better)
    if better:
        return f"That beats {baseline} ({p})."
    if better is not None:
        text = f"That is worse than {baseline} ({p})."
    elif comparison.low == comparison.high == 0:
        text = f"That equals {baseline}."
    else:
        text = (
            f"That is not shown to beat {baseline} ({p}); the difference could be "
            f"anything from {format_interval(comparison)}."
        )
    if (auc := informative_auc(run._estimates, comparison.a)) is not None:
        text += (
            f" Its scores do rank the cases better than chance, with AUC {format_estimate(auc)}."
        )
    return text


def informative_auc(estimates: RunEstimates, name: str) -> Estimate | None:
    """The model's AUC where that shows skill that the run's own metric may not."""
    measure = estimates.measures.get("auc")
    if measure is None or measure.name == estimates.record.measure.name:
        return None
    auc = estimates.estimate(name, measure)
    return auc if auc.low is not None and auc.low > 0.5 else None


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


def table(run: "Run") -> TextTable:
    second = next(metric for metric in _SECOND_METRIC[run.task] if metric != run.metric)
    level = format_level(run.level)
    header = ["model", shorten(run.metric, 18), f"{level} interval", second]
    rows = []
    for name in (*([DELIVERED] if run._record.selected else []), *run.models):
        own: Estimate = run.estimate(model=name)
        if name in run.models and run.models[name].error is not None:
            rows.append([name, "failed", *[""] * 6])
            continue
        row = [name, format_value(own), format_interval(own)]
        row.append(format_value(run.estimate(second, model=name)))
        rows.append(row + ([""] * 4 if name in (DELIVERED, BASELINE) else _resources(run, name)))
    return TextTable([*header, "fit", "tune", "predict", "size"], rows)


def _resources(run: "Run", name: str) -> list[str]:
    used = run.models[name].resources
    seconds = (used.get(key) for key in ("fit_seconds", "tuning_seconds", "predict_seconds"))
    return [*(format_seconds(s) if s else "-" for s in seconds), format_bytes(used.get("size"))]


def details(run: "Run") -> list[Paragraph]:
    record = run._record
    lines = _choices(run)
    if run.task == "multiclass" and run.delivered.confusion:
        lines += [paragraph.text for paragraph in run.delivered.confusion._mistakes(2)]
    if run.delivered.model is not None:
        lines += error_rates.rates(run, DELIVERED)
    lines += [describe_data(record), *record.notes, f"Plan: {record.plan}."]
    if run.delivered.model is not None:
        estimate = run.estimate()
        if estimate.low is not None and estimate.reason:
            lines.append(f"For {spoken(run.metric)}, {estimate.reason}.")
        lines += [*scope_of_comparisons(record), assumption(record)]
    return [Paragraph(line) for line in lines]


def times(record: Record) -> str:
    """What the table's times are."""
    splits = record.design.splits
    means = "Times are means over the folds. " if len(splits) > 1 else ""
    batch = round(len(record.design.row) / len(splits))
    if batch == 1:
        return f"{means}'predict' is the time of a test batch, per row."
    about = "" if all(len(split.test) == batch for split in splits) else "about "
    return (
        f"{means}'predict' is the time of a batch of {about}{batch:,} rows, per row. A row on its "
        "own takes longer, as a resource study shows."
    )


def scope_of_comparisons(record: Record) -> list[str]:
    if len(record.own_models) < 2:
        return []
    return ["Comparisons are of these fitted models, not of their algorithms in general."]


def _choices(run: "Run") -> list[str]:
    record, lines = run._record, []
    folds = len(record.design.splits)
    if record.selected and record.final:
        entries = sorted(run.models.items(), key=lambda item: -item[1].chosen)
        wins = ", ".join(f"{name} in {entry.chosen}" for name, entry in entries if entry.chosen)
        lines.append(
            f"'delivered' picks a model inside each fold (of {folds}): {wins}."
            if folds > 1
            else f"'delivered' picks a model on the training rows: {record.choices[0]}."
        )
    elif record.final and len(record.own_models) > 1:
        lines.append(f"{record.delivered} is delivered as the first model; no choice was made.")
    for name, entry in run.models.items():
        if entry.settings and folds == 1:
            lines.append(f"{name} chose {format_params(entry.settings[0].params)}.")
        elif entry.settings:
            wins = "; ".join(f"{format_params(w.params)} in {w.folds}" for w in entry.settings[:3])
            rest = sum(w.folds for w in entry.settings[3:])
            lines.append(f"{name} chose {wins}{f'; others in {rest}' if rest else ''}.")
    return [*lines, *filter(None, [selection.of_hyperparameters(record)])]


def describe_data(record: Record) -> str:
    rows, classes = record.design.rows, record.design.rows.classes
    text = f"Data: {count_of(record.row_count, 'row')}"
    if classes is None:
        text += ", regression"
    elif classes.positive is None:
        text += f", classification into {count_of(len(classes), 'class', 'classes')}"
    else:
        events = np.count_nonzero(rows.truth[: record.row_count] == classes.positive)
        why = " (the rarer class)" if 2 * events < record.row_count else " (a guess)"
        text += f", binary classification, positive {classes.names[classes.positive]!r}"
        text += f"{why * classes.guessed} in {count_of(int(events), 'row')}"
    if record.design.weighted:
        text += ", weighted"
    if record.costs is not None and record.costs.shares is not None and classes is not None:
        text += f"; the cost is at a prevalence of {record.costs.shares[classes.positive]:.4g}"
    return text + "."


def assumption(record: Record) -> str:
    text, design = "Assumes new data from the same distribution", record.design
    if design.fixed or (share := record.training_share) is None:
        return f"{text} as the test rows."
    effect = "slightly pessimistic" if share >= 0.75 else "pessimistic, perhaps by much"
    effect = f", so the figure tends to be {effect}"
    if split_text.splits_testing_training_rows(design):
        effect = ", among them rows that were then tested, so the figure is optimistic"
    elif split_text.splits_sharing_groups(design):
        effect = (
            ", among them rows of the tested groups, so for new groups the figure is optimistic"
        )
    elif split_text.splits_training_on_later_rows(design):
        effect = ", among them rows later than those tested, so the figure may be optimistic"
    elif share >= MIN_UNBIASED_SHARE:
        effect = ""
    subject = "Folds" if len(design.splits) > 1 else "The tested model"
    return f"{text}. {subject} trained on {split_text.trained_on(design)}{effect}."

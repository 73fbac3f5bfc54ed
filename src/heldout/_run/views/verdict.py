"""A run on one screen: the verdict in plain words, a table, and what the estimates assume."""

import numpy as np

from heldout._render.blocks import TextTable
from heldout._results import split_text
from heldout._results.metric_words import spoken
from heldout._results.pair_text import against_others, named
from heldout._results.verdict import distrust, is_better
from heldout._run.analyses.confusion import commonest_mistakes
from heldout._run.label_findings import MIN_RECALL, dropped_class
from heldout._run.record import BASELINE, DELIVERED, Record
from heldout._run.state import RunState
from heldout._run.thresholds import format_threshold, predicts_one_class
from heldout._run.views import error_rates, selection
from heldout._run.views.baseline import baseline_notes
from heldout._run.views.flagged import share_flagged
from heldout._util.text import (
    count_of,
    format_bytes,
    format_level,
    format_params,
    format_seconds,
    p_text,
    shorten,
)
from heldout.stats import Comparison, Estimate
from heldout.stats._results import format_estimate, format_interval, format_value

# Training on a larger proportion of the rows costs a fold's model nothing worth a remark.
_MIN_UNBIASED_PROPORTION = 0.98
# Below this, as with two or three folds, the pessimistic bias can be large.
_MIN_SLIGHTLY_BIASED_PROPORTION = 0.75
_SECOND_METRIC = {
    "binary": ("auc", "accuracy"),
    "multiclass": ("accuracy", "f1"),
    "regression": ("r2", "rmse"),
}


def verdict(run: RunState) -> str:
    if run.delivered.model is None:
        return f"No model is delivered, because {run.delivered.reason}"
    sentences = (
        _recommendation(run),
        error_rates.in_plain_words(run, DELIVERED),
        _expectation(run),
        against_baseline(run, run.delivered.versus_baseline),
        against_other_models(run, run.delivered.model),
        selection.unusual_model(run.record),
        required_rate(run, DELIVERED),
    )
    return distrust(run.record.findings) + " ".join(filter(None, sentences))


def _recommendation(run: RunState) -> str:
    delivered, record = run.delivered, run.record
    text = f"{delivered.model}{' as it is' * record.delivers_trained}"
    if delivered.params:
        text += f" ({format_params(delivered.params)})"
    if delivered.threshold is not None:
        text += f", {_decision(record.positive, delivered.threshold)}"
    elif record.rule is not None and record.task == "multiclass" and not record.delivers_trained:
        scored = run.estimates.sample(str(delivered.model)).outputs.score is not None
        text += ", predicting the class of least expected cost" * scored
    elif record.rule is not None and record.rule.by_row and not record.delivers_trained:
        text += ", deciding each row by its own expected cost"
    versus = delivered.versus_baseline
    beats_baseline = versus is not None and is_better(versus, record.measure.higher_is_better)
    doubted = distrust(record.findings) or _misses_a_class(run) or _is_outdone(run)
    if doubted or not beats_baseline:
        return f"The delivered model is {text}."
    unchecked = any(
        f.code == "trained-model"
        and f.evidence["model"] == delivered.model
        and f.severity != "note"
        for f in record.findings
    )
    return f"Use {text}{', provided that it has not seen the test rows' * unchecked}."


def _is_outdone(run: RunState) -> bool:
    """Beside a trained model or part, nobody is told to use what the test rows show is worse."""
    record, own = run.record, str(run.delivered.model)
    if not any(finding.code in ("trained-model", "frozen-part") for finding in record.findings):
        return False
    pairs = (run.compare(own, name) for name in _fair_rivals(record, own))
    return any(is_better(pair, record.measure.higher_is_better) is False for pair in pairs)


def _fair_rivals(record: Record, own: str) -> list[str]:
    return [n for n in record.own_models if n != own and not record.results[n].has_seen_test_rows]


def _misses_a_class(run: RunState) -> bool:
    record = run.record
    if any(f.code == "rarely-predicted-class" and f.severity != "note" for f in record.findings):
        return True
    if predicts_one_class(run.delivered.threshold) or dropped_class(run.estimates, DELIVERED):
        return True
    # The checks may have been off.
    if record.positive is None or record.costs is not None or record.rule is not None:
        return False
    recall = run.estimate(DELIVERED, "recall").value
    return recall is not None and recall < MIN_RECALL


def _decision(positive: str | None, threshold: float) -> str:
    if predicts_one_class(threshold):
        return f"predicting {positive!r} for {'no' if threshold > 0 else 'every'} row"
    return f"predicting {positive!r} at a score of {format_threshold(threshold)} or more"


def _expectation(run: RunState) -> str:
    estimate, metric = run.estimate(DELIVERED), spoken(run.metric)
    if estimate.value is None:
        return f"Its {metric} is {format_estimate(estimate)}."
    return f"On new data, expect {metric} {headline(estimate)}."


def headline(estimate: Estimate) -> str:
    """A verdict's main estimate says in full what the later ones call an interval."""
    if estimate.low is None or estimate.method == "exact":
        return format_estimate(estimate)
    level, bounds = format_level(estimate.level), format_interval(estimate)
    return f"{format_value(estimate)} ({level} confidence interval {bounds})"


def required_rate(run: RunState, name: str) -> str:
    """A rate that was required of the rows that chose the threshold may be missed on others."""
    rule = None if run.record.is_trained(name) else run.record.rule
    if rule is None or run.record.threshold(name) is None:
        return ""
    if rule.top_share is not None:
        return share_flagged(run, name, rule.top_share)
    if not (rate := rule.required_rate):
        return ""
    reached = format_estimate(run.estimate(name, rate))
    return f"Its threshold aims at a {rate} of {rule.value}; on held-out rows that is {reached}."


def against_baseline(run: RunState, comparison: Comparison | None) -> str:
    if comparison is None or comparison.p_value is None:
        return "It could not be tested against the baseline."
    naive = "naive " * bool(run.record.design.rows.baseline)
    baseline = f"the {naive}baseline's {format_value(run.estimate(BASELINE))}"
    p = p_text(comparison.p_value if comparison.p_adjusted is None else comparison.p_adjusted)
    better = is_better(comparison, run.record.measure.higher_is_better)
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
    if (auc := run.estimates.informative_auc(comparison.a)) is not None:
        text += f" Its scores do rank cases better than chance, with AUC {format_estimate(auc)}."
    return text


def against_other_models(run: RunState, own: str) -> str:
    higher = run.record.measure.higher_is_better
    pairs = [run.compare(own, name) for name in _fair_rivals(run.record, own)]
    record = run.record
    unit = (
        "test " * (record.fitted_here and len(record.design.splits) == 1) + record.design.unit_name
    )
    sentences = against_others(pairs, higher, run.uncertainty, unit, len(run.comparisons))
    if unfair := [n for n in run.record.own_models if n not in (own, *(c.b for c in pairs))]:
        sentences.append(f"It cannot be compared with {named(unfair)}, which saw the test rows.")
    return " ".join(sentences)


def tables(run: RunState) -> list[TextTable]:
    second = next(metric for metric in _SECOND_METRIC[run.record.task] if metric != run.metric)
    header, rows = estimates_table(run, [second])
    for name, row in zip(run.record.names, rows, strict=True):
        if name != DELIVERED and run.models[name].error is not None:
            row[1:] = ["failed", *[""] * 6]
        else:
            row += [""] * 4 if name in (DELIVERED, BASELINE) else _resources(run, name)
    return [TextTable([*header, "fit", "tune", "predict", "size"], rows)]


def estimates_table(run: RunState, others: list[str]) -> tuple[list[str], list[list[str]]]:
    """The header, and for each model the run's metric, its interval and the other metrics."""
    level, rows = format_level(run.record.level), []
    for name in run.record.names:
        own, more = run.estimate(name), (run.estimate(name, metric) for metric in others)
        rows.append([name, format_value(own), format_interval(own), *map(format_value, more)])
    return ["model", shorten(run.metric, 18), f"{level} interval", *others], rows


def _resources(run: RunState, name: str) -> list[str]:
    used = run.models[name].resources
    seconds = (used.get(key) for key in ("fit_seconds", "tuning_seconds", "predict_seconds"))
    return [*(format_seconds(s) if s else "-" for s in seconds), format_bytes(used.get("size"))]


def notes(run: RunState) -> list[str]:
    if run.delivered.model is None:
        return [*selection.fold_choices(run), *data_and_plan(run.record)]
    return [
        *selection.fold_choices(run),
        *commonest_mistakes(run.delivered.confusion, 2),
        *error_rates.recall_and_precision(run, DELIVERED),
        *data_and_plan(run.record),
        *baseline_notes(run.record),
        *caveats(run, DELIVERED),
        _assumption(run.record),
    ]


def times(record: Record) -> str:
    """A note on what the table's times mean."""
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


def caveats(run: RunState, name: str) -> list[str]:
    estimate, lines = run.estimate(name), []
    if estimate.low is not None and estimate.reason:
        lines.append(f"For {spoken(run.metric)}, {estimate.reason}.")
    if run.record.fitted_here and len(run.record.own_models) > 1:
        lines.append("Comparisons are of these fitted models, not of their algorithms in general.")
    return lines


def data_and_plan(record: Record) -> list[str]:
    rows, classes = record.design.rows, record.classes
    text = f"Data: {count_of(record.row_count, 'row')}"
    if rows.series is not None:
        text += f" in {len(np.unique(rows.series.codes[: record.row_count])):,} series"
    if classes is None:
        text += ", regression"
    elif classes.positive is None:
        text += f", classification into {count_of(len(classes), 'class', 'classes')}"
    else:
        events = np.count_nonzero(rows.truth[: record.row_count] == classes.positive)
        why = " (the rarer class)" if 2 * events < record.row_count else " (a guess)"
        text += f", binary classification, positive {record.positive!r}"
        text += f"{why * classes.guessed} in {count_of(int(events), 'row')}"
    if record.design.weighted:
        text += ", weighted"
    if record.costs is not None and record.costs.shares is not None and classes is not None:
        text += f"; the cost is at a prevalence of {record.costs.shares[classes.positive]:.4g}"
    inner = dict.fromkeys(filter(None, (one.tuning_plan for one in record.results.values())))
    tuning = f" Inner plan: {'; '.join(inner)}." if inner else ""
    return [f"{text}.", *record.notes, f"Plan: {record.plan}.{tuning}"]


def _assumption(record: Record) -> str:
    text, design = "Assumes new data from the same distribution", record.design
    if design.fixed or record.delivers_trained or (proportion := record.training_share) is None:
        return f"{text} as the test rows."
    if split_text.splits_testing_training_rows(design):
        effect = ", among them rows that were then tested, so the estimate is optimistic"
    elif split_text.splits_sharing_groups(design):
        effect = ", among them rows of tested groups, so for new groups the estimate is optimistic"
    elif split_text.splits_training_on_later_rows(design):
        effect = ", among them rows later than those tested, so the estimate may be optimistic"
    elif proportion >= _MIN_UNBIASED_PROPORTION:
        effect = ""
    elif proportion >= _MIN_SLIGHTLY_BIASED_PROPORTION:
        effect = ", so the estimate tends to be slightly pessimistic"
    else:
        effect = ", so the estimate tends to be pessimistic, perhaps by much"
    subject = "Folds" if len(design.splits) > 1 else "The tested model"
    trained = split_text.trained_on(design)
    if (size := design.window_size) is not None:
        trained += f", and the delivered model on the last window ({count_of(size, 'row')})"
    return f"{text}. {subject} trained on {trained}{effect}."

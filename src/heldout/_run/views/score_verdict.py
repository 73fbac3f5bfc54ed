"""Predictions made elsewhere on one screen. Nothing was fitted here, and no model was chosen."""

from heldout._render.blocks import TextTable
from heldout._results.metric_words import spoken
from heldout._results.pair_text import MAX_NAMES
from heldout._results.verdict import distrust
from heldout._run.analyses.confusion import commonest_mistakes
from heldout._run.model_evaluations import format_fold_values
from heldout._run.record import BASELINE, Record
from heldout._run.state import RunState
from heldout._run.thresholds import BestThreshold, format_threshold
from heldout._run.views import error_rates, seeds
from heldout._run.views import verdict as shared
from heldout._util.text import count_of, format_level, format_number, shorten
from heldout.metrics._thresholds import Rule
from heldout.stats._results import format_estimate, format_interval, format_value

_OTHER_METRICS = {
    "binary": ("auc", "accuracy", "recall", "precision", "brier"),
    "multiclass": ("accuracy", "f1", "auc", "log_loss"),
    "regression": ("rmse", "mae", "r2"),
}
# As many as the usual ten folds; the JSON has them all.
_MAX_FOLDS_LISTED = 10


def verdict(run: RunState) -> str:
    record, name = run.record, run.main_model
    estimate, count = run.estimate(name), len(record.own_models)
    text = f"The {spoken(run.metric)} of {shorten(name, 40)} is {shared.headline(estimate)}"
    if estimate.value is None:
        return f"{text}."
    rates = error_rates.in_plain_words(run, name)
    if (rule := record.rule) is not None and record.threshold(name) is not None:
        threshold = f"the threshold for {rule}" if rule.learned else f"a threshold of {rule}"
        if record.measure.needs == "prediction":
            text += f" at {threshold}"
        elif rates:
            rates = f"At {threshold}, {rates[0].lower()}{rates[1:]}"
    sentences = [
        text + (f", the best of {count} on these rows." if count > 1 else "."),
        shared.against_baseline(run, run.compare(name, BASELINE)),
        shared.against_other_models(run, name),
        seeds.what_limits(run),
        rates,
        shared.required_rate(run, name),
        _cheapest(run),
    ]
    return distrust(record.findings) + " ".join(filter(None, sentences))


def _best_thresholds(run: RunState) -> dict[str, BestThreshold]:
    found = run.record.best_thresholds.items()
    return {name: best for name, best in found if name != BASELINE and best.threshold is not None}


def _cheapest(run: RunState) -> str:
    found = _best_thresholds(run)
    costs = {name: best.cost.value for name, best in found.items() if best.cost.value is not None}
    if not costs or run.record.rule == Rule("cost"):
        return ""
    best = found[name := min(costs, key=costs.__getitem__)]
    return (
        f"At its best threshold, {format_threshold(best.threshold)}, expect {shorten(name, 40)} "
        f"to cost {format_estimate(best.cost)} per row."
    )


def tables(run: RunState) -> list[TextTable]:
    own = run.record.own_models
    others = [
        metric
        for metric in _OTHER_METRICS[run.record.task]
        if metric != run.metric and any(run.estimate(n, metric).value is not None for n in own)
    ]
    if seeds.has_seeds(run):
        estimates = seeds.with_seed_columns(run, *shared.estimates_table(run, others[:2]))
    else:
        estimates = TextTable(*shared.estimates_table(run, others[:4]))
    rows = [
        [
            *(name, format_threshold(best.threshold)),
            *(format_value(best.cost), format_interval(best.cost)),
            format_number(best.apparent_cost, (best.cost.high or 0) - (best.cost.low or 0)),
        ]
        for name, best in _best_thresholds(run).items()
    ]
    interval = f"{format_level(run.record.level)} interval"
    header = ["model", "best threshold", "cross-fitted cost", interval, "apparent cost"]
    return [estimates, TextTable(header, rows)] if rows else [estimates]


def notes(run: RunState) -> list[str]:
    record, main = run.record, run.main_model
    lines = [
        f"{name}, {spoken(run.metric)} by fold: {format_fold_values(folds, _MAX_FOLDS_LISTED)}."
        for name in record.own_models
        if (folds := run.models[name].folds)
    ]
    lines += [*commonest_mistakes(run.models[main].confusion, 3), *_labelling(run.record)]
    lines += [*error_rates.recall_and_precision(run, main), *shared.data_and_plan(record)]
    lines += shared.caveats(run, main)
    if record.design.seeds:
        lines.append(seeds.scope(run))
    elif len(record.own_models) > 1:
        lines.append("With one seed each, the claims are about these fitted models only.")
    if len(record.own_models) > 1:
        lines.append("The estimate of the best of several models tends to be slightly optimistic.")
    lines.append(
        "Assumes that no model was trained or tuned on the rows it predicts, and new data from "
        "the same distribution."
        + " The claim is about this fitted model only."
        * (len(record.own_models) == 1 and not record.design.seeds)
    )
    return lines


def _labelling(record: Record) -> list[str]:
    """How scores became predicted labels."""
    if (rule := record.rule) is None:
        return []
    if record.task == "multiclass":
        return ["Each row is labelled as the class of least expected cost."]
    if rule.by_row:
        return [
            f"A row is labelled {record.positive!r} where that has the least expected cost for it."
        ]
    if not rule.learned:
        return [f"Rows are labelled {record.positive!r} at a score of {rule} or more."]
    if not (own := [name for name in record.own_models if record.threshold(name) is not None]):
        return [f"The rule {rule} found no threshold, so no row is labelled."]
    named, others = own[:MAX_NAMES], own[MAX_NAMES:]
    found = ", ".join(f"{format_threshold(record.threshold(name))} for {name}" for name in named)
    rest = f" and {count_of(len(others), 'other')}" if others else ""
    return [
        f"On all rows the rule {rule} picks the threshold {found}{rest}. The estimates are "
        "cross-fitted: each row is labelled at a threshold learned without it."
    ]

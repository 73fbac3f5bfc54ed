"""A run's methods, as a paragraph for a paper. It says only what the record shows."""

import re
from collections.abc import Iterable, Sequence

from heldout._core.text import count_of, join_words
from heldout._results.pages.inference_text import interval_sentences, name_of_test
from heldout._results.record import BASELINE, Record
from heldout._results.run import Run
from heldout._results.verdict import spoken

_RULES = {"cost": "minimise the cost", "youden": "maximise Youden's index"}
_MOST_NAMED = 8


def methods_of(run: Run) -> str:
    record = run._record
    fitted = record.study == "evaluate"
    estimates = [run.estimate(model=name) for name in (None, *record.own_models)]
    return sentences(
        _setting(run),
        *((_tuning(record), _selection(record)) if fitted else ()),
        _metric(run),
        _costs(run),
        _threshold(run),
        interval_sentences(estimates, record.design),
        _tests(run),
        _delivery(record) if fitted else None,
    )


def sentences(*some: str | None) -> str:
    return " ".join(filter(None, some))


def named_models(names: Iterable[str]) -> str:
    own = [name for name in names if name != BASELINE]
    counted = "one model" if len(own) == 1 else f"{len(own)} models"
    return f"{counted} ({join_words(own)})" if len(own) <= _MOST_NAMED else counted


def data_words(rows: int, task: str, positive: str | None = None) -> str:
    kind = task if task == "regression" else f"{task} classification"
    kind += "" if positive is None else f", with {positive!r} as the positive class"
    return f"{count_of(rows, 'row')} ({kind})"


def plan_words(plan: str) -> str:
    """A plan's description, to follow "using"."""
    plan = re.sub(r"(\d+-fold cross-validation), stratified", r"stratified \1", plan)
    return re.sub(r"^(\d+) x ", r"\1 repeats of ", plan.removeprefix("1 x "))


def _setting(run: Run) -> str:
    record, models = run._record, named_models(run.models)
    task = f"{len(run.classes or ())}-class" if run.task == "multiclass" else run.task
    data = data_words(run.rows, task, run.positive)
    if record.study == "score":
        text = f"We evaluated existing predictions of {models} on {data}"
        text += "." if record.design.fixed else f", as {record.plan}."
    elif record.design.fixed:
        text = f"We trained {models} on {data}, and evaluated on {record.plan}."
    else:
        text = f"We evaluated {models} on {data}, using {plan_words(record.plan)}."
    failed = [name for name, entry in run.models.items() if entry.error]
    return sentences(
        text,
        "The rows were weighted." if record.design.weighted else None,
        f"Fitting failed for {_some(failed)}." if failed else None,
    )


def _some(names: Sequence[str]) -> str:
    return join_words(names) if len(names) <= _MOST_NAMED else count_of(len(names), "model")


def _tuning(record: Record) -> str:
    alike: dict[tuple[str | None, str | None], list[str]] = {}
    for name in record.own_models:
        if len((trial := record.trials[name]).candidates) > 1:
            tuned = f"{name} ({len(trial.candidates)} candidates)"
            alike.setdefault((trial.tuning_metric, trial.tuning_plan), []).append(tuned)
    return " ".join(
        f"The hyperparameters of {_some(names)} were tuned for {spoken(str(metric))} within each "
        f"training set, using {plan_words(plan) if plan else 'inner splits'}."
        for (metric, plan), names in alike.items()
    )


def _selection(record: Record) -> str:
    if not record.selected:
        return ""
    return (
        "The choice among the models was made within each training set, by inner validation "
        "scores, so that the estimate for the delivered model includes that choice."
    )


def _metric(run: Run) -> str:
    record, text = run._record, f"The primary metric was {spoken(run.metric)}"
    if len(record.design.splits) > 1:
        by_fold = record.measure.by_fold and not record.design.pooled
        text += ", averaged over the folds" if by_fold else ", pooled over the held-out predictions"
    return f"{text}."


def _costs(run: Run) -> str:
    costs, classes = run._record.costs, run._record.design.rows.classes
    if costs is None or classes is None:
        return ""
    if (p := classes.positive) is None:
        return "Calls were charged by a cost matrix."
    n = 1 - p
    cells = {"false positive": (n, p), "true positive": (p, p), "true negative": (n, n)}
    others = [f"a {name} {costs.matrix[at]:g}" for name, at in cells.items() if costs.matrix[at]]
    text = join_words([f"A false negative cost {costs.matrix[p, n]:g}", *others])
    return text + ("." if costs.shares is None else f", at a prevalence of {costs.shares[p]:g}.")


def _threshold(run: Run) -> str:
    if (rule := run.threshold_rule) is None:
        return ""
    if run.task == "multiclass":
        return "Each row was assigned the class of least expected cost."
    if not rule[0].isalpha():
        return f"Rows were called positive at a score of {rule} or more."
    name, _, required = rule.partition("=")
    aim = _RULES.get(name, f"reach a {name} of at least {required}")
    how = "from inner splits of each training set"
    if run._record.study == "score":
        how = "by cross-fitting, so never on the rows that it called"
    return f"The decision threshold was chosen to {aim}, {how}."


def _tests(run: Run) -> str:
    tested = [pair for pair in run.comparisons if pair.p_value is not None]
    if not tested:
        return ""
    tests = join_words([*dict.fromkeys(name_of_test(pair.method) for pair in tested)])
    others = "Models were compared with each other and" if tested[1:] else "The model was compared"
    text = f"{others} with a baseline ({run.models[BASELINE].description}) by {tests}"
    return text + (f", with Holm's correction for {len(tested)} pairs." if tested[1:] else ".")


def _delivery(record: Record) -> str:
    if record.final is None or record.design.fixed:
        return ""
    return f"The delivered model ({record.final.model}) came from the same procedure on all rows."

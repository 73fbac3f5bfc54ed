"""The sentences that the methods paragraphs of all studies share. Each may be empty."""

from collections.abc import Iterable, Sequence

import numpy as np

from heldout._data.rows import Rows
from heldout._inference.design import Design
from heldout._inference.values import Value, parts_of
from heldout._plans.timeline import in_words
from heldout._plans.validation import validation_words
from heldout._results import split_text
from heldout._results.inference_text import name_of_test
from heldout._results.metric_words import spoken
from heldout._results.setup import DataSummary, Setup
from heldout._util.errors import listing
from heldout._util.text import count_of, join_words
from heldout._util.types import Array
from heldout.stats import Comparison

# A longer list of names is given as a count.
MAX_NAMED = 8
_RULES = {"cost": "minimise the cost", "youden": "maximise Youden's index"}


def sentences(*some: str | None) -> str:
    return " ".join(filter(None, some))


def some_of(names: Sequence[str]) -> str:
    return join_words(names) if len(names) <= MAX_NAMED else count_of(len(names), "model")


def named_models(names: Iterable[str]) -> str:
    own = list(names)
    counted = "one model" if len(own) == 1 else f"{len(own)} models"
    return f"{counted} ({join_words(own)})" if len(own) <= MAX_NAMED else counted


def task_words(task: str) -> str:
    return task if task == "regression" else f"{task} classification"


def data_words(rows: int, task: str, positive: str | None = None) -> str:
    kind = task_words(task)
    kind += "" if positive is None else f", with {positive!r} as the positive class"
    return f"{count_of(rows, 'row')} ({kind})"


def procedure(setup: Setup, *, whole_folds: bool = True, selecting: bool = False) -> str:
    """How the models were fitted and measured, from the data to the decision threshold."""
    return sentences(
        setting(setup),
        data(setup),
        splits(setup, training=whole_folds),
        models(setup),
        weights(setup),
        tuning(setup),
        selection(setup) if selecting else None,
        metric(setup),
        costs(setup),
        threshold(setup),
    )


def setting(setup: Setup) -> str:
    """The models, the rows and the plan."""
    subject = f"{named_models(setup.models)} on {rows_words(setup)}"
    trained = [model.trained for model in setup.models.values()]
    if setup.test is not None and all(trained):
        return f"We evaluated {named_models(setup.models)} on {setup.plan}."
    if setup.test is not None and any(trained):
        fitted = named_models(name for name, model in setup.models.items() if not model.trained)
        return (
            f"We trained {fitted} on {rows_words(setup)}, and evaluated "
            f"{named_models(setup.models)} on {setup.plan}."
        )
    if setup.test is not None:
        return f"We trained {subject}, and evaluated on {setup.plan}."
    return f"We evaluated {subject}, using {setup.plan}."


def rows_words(setup: Setup) -> str:
    rows = setup.data.rows
    classes, task = rows.classes, str(rows.task)
    positive = None if not classes or classes.positive is None else classes.names[classes.positive]
    task = f"{len(classes)}-class" if classes and positive is None else task
    return data_words(len(rows), task, positive)


def data(setup: Setup) -> str:
    """The features, events, exclusions and missing values, of a separate test set too."""
    texts = [_of_data(setup.data, "The data" if setup.test is None else "The training data")]
    if setup.test is not None:
        texts.append(_of_data(setup.test, "The test set"))
    if unused := setup.data.unused_columns:
        names = listing(unused, most=MAX_NAMED)
        texts.append(f"Of the file's columns, {names} {_was(unused)} not used.")
    return sentences(*texts)


def _was(some: Sequence[object]) -> str:
    return "was" if len(some) == 1 else "were"


def _of_data(summary: DataSummary, subject: str) -> str:
    rows = summary.rows
    facts = [] if summary.features is None else [count_of(summary.features, "feature")]
    if rows.groups is not None:
        facts.append(count_of(len(np.unique(rows.groups.codes)), "group"))
    if rows.series is not None:
        facts.append(f"{len(np.unique(rows.series.codes)):,} series")
    facts += filter(None, [_class_sizes(rows)])
    missing = None
    if summary.missing_values:
        missing = (
            f"It had {count_of(summary.missing_values, 'missing feature value')}, in "
            f"{count_of(summary.incomplete_rows, 'row')}; no row was excluded for that."
        )
    elif summary.missing_values == 0:
        missing = "It had no missing feature values."
    text = f"{subject} had {join_words(facts)}" if facts else ""
    if excluded := summary.without_target:
        rows_text = f"{count_of(excluded, 'row')} with no target"
        text = f"{text}, after we excluded {rows_text}" if text else f"We excluded {rows_text}"
    return sentences(text and f"{text}.", missing)


def _class_sizes(rows: Rows) -> str:
    if (classes := rows.classes) is None:
        return ""
    sizes = np.bincount(rows.truth, minlength=len(classes)).tolist()
    if classes.positive is not None:
        events = sizes[classes.positive]
        return f"{count_of(events, 'event')} (rows of the positive class, {events / len(rows):.1%})"
    if len(classes) > MAX_NAMED:
        return f"classes of {_span(np.array(sizes))} rows"
    each = [f"{size:,} of {name!r}" for name, size in zip(classes.names, sizes, strict=True)]
    return f"{count_of(len(classes), 'class', 'classes')} (rows: {', '.join(each)})"


def _span(counts: Array) -> str:
    least, most = int(counts.min()), int(counts.max())
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def splits(setup: Setup, *, training: bool = True) -> str:
    """What the splits really did. `training` is off where a study trains on parts of them."""
    design = setup.design
    if design.fixed:
        return ""
    if setup.models and all(model.trained for model in setup.models.values()):
        return tested(design)
    subject = "The folds" if len(design.splits) > 1 else "The split"
    faults = {
        "tested rows that were also training rows": split_text.splits_testing_training_rows,
        "had a group on both sides": split_text.splits_sharing_groups,
        "trained on rows later than test rows": split_text.splits_training_on_later_rows,
    }
    counts = {fault: count(design) for fault, count in faults.items()}
    by_order = design.rows.time is not None and setup.data.rows.time is None
    return sentences(
        "The order of the rows stood for their time." if by_order else None,
        f"{subject} {'trained' if training else 'could train'} on {split_text.trained_on(design)}.",
        tested(design),
        *(f"{_of_splits(design, count)} {fault}." for fault, count in counts.items() if count),
    )


def _of_splits(design: Design, count: int) -> str:
    total = len(design.splits)
    return "The split" if total == 1 else f"Of the {total:,} splits, {count:,}"


def tested(design: Design) -> str:
    times, classes = split_text.times_tested(design), design.rows.classes
    ever = times > 0
    how_often = _span(times[ever])
    how_often = {"1": "once", "2": "twice"}.get(how_often, f"{how_often} times")
    if ever.all():
        return f"Every row was tested {how_often}."
    events = ""
    if classes is not None and classes.positive is not None:
        count = int(np.count_nonzero(design.rows.truth[ever] == classes.positive))
        events = f" ({count_of(count, 'event')})"
    count, never = int(ever.sum()), int((~ever).sum())
    return (
        f"Of the rows, {count:,}{events} {'was' if count == 1 else 'were'} tested {how_often}, "
        f"and {never:,} never."
    )


def models(setup: Setup) -> str:
    """Each learner, and what stood in front of it."""
    known = {name: model for name, model in setup.models.items() if model.learner is not None}
    alike: dict[tuple[str, ...], list[str]] = {}
    for name, model in known.items():
        alike.setdefault(model.preprocessing, []).append(name)
    alike.pop((), None)
    texts = [f"The model {name} was {model.learner}." for name, model in known.items()]
    texts += [f"Preprocessing for {some_of(n)} was {_steps(steps)}." for steps, n in alike.items()]
    if prefitted := [name for name, model in known.items() if model.prefitted]:
        texts.append(f"Part of {some_of(prefitted)} was fitted beforehand, and not refitted.")
    elif alike:
        texts.append("These steps were fitted on the training rows alone.")
    if trained := [name for name, model in known.items() if model.trained]:
        texts.append(
            f"We judged {some_of(trained)} as trained beforehand, with no refitting, tuning or new "
            "threshold."
        )
    missing = any(part and part.missing_values for part in (setup.data, setup.test))
    if as_given := [name for name, model in known.items() if missing and model.takes_missing]:
        texts.append(f"For {some_of(as_given)}, missing values went to the learner unfilled.")
    if aside := [name for name, model in known.items() if model.sets_rows_aside]:
        texts.append(f"Each fit of {some_of(aside)} kept part of its rows as a validation set.")
    texts += [
        f"The model {name} was refitted on the last {in_words(model.window)} of its training rows."
        for name, model in known.items()
        if model.window is not None
    ]
    return sentences(*texts, *_early_stopping(setup))


def _early_stopping(setup: Setup) -> list[str]:
    alike: dict[tuple[int, str], list[str]] = {}
    rows = setup.design.rows
    fifth = "a random fifth" if rows.time is None else "the latest fifth"
    for name, model in setup.models.items():
        if model.early_stopping is not None:
            part = f"{fifth} of its training rows"
            if model.horizon is not None:
                part = validation_words(model.horizon, "its training rows")
            part += f", after a gap of {in_words(model.gap)}" if model.gap and rows.time else ""
            alike.setdefault((model.early_stopping, part), []).append(name)
    whole = "" if rows.groups is None else ", with groups kept whole"
    return [
        f"Each fit of {some_of(names)} chose its number of boosting rounds by early stopping, "
        f"after {count_of(patience, 'round')} without improvement on a validation set ({part}"
        f"{whole}), and was then repeated on all its training rows with that number."
        for (patience, part), names in alike.items()
    ]


def failed(names: Sequence[str]) -> str:
    if not names:
        return ""
    return f"Fitting failed for {some_of(names)}, which {_was(names)} left without estimates."


def _steps(steps: Sequence[str]) -> str:
    """A step's own words may hold an "and"."""
    return ", then ".join(steps)


def weights(setup: Setup) -> str:
    if not np.ptp(1 if setup.design.rows.weights is None else setup.design.rows.weights):
        return ""
    known = {n: m for n, m in setup.models.items() if m.takes_weights is not None}
    failed = [name for name, model in known.items() if model.failed_with_weights]
    weighted = {n: m for n, m in known.items() if m.takes_weights and n not in failed}
    left_out = [name for name, model in known.items() if not model.takes_weights] + [
        f"the {join_words(model.unweighted_parts)} in {name}"
        for name, model in weighted.items()
        if model.unweighted_parts
    ]
    but = f", except for {some_of(left_out)}" if left_out else ""
    text = "The rows were weighted" + (", though not in fitting" if known and not failed else "")
    return sentences(
        f"The rows were weighted, in fitting too{but}." if weighted else f"{text}.",
        f"Where {some_of(failed)} failed with the weights, the fit was made without them."
        if failed
        else None,
        "Resampled rows kept their weights, and any synthetic row took that of the nearest row of "
        "its class."
        if any(model.resampled for model in weighted.values())
        else None,
    )


def _within(setup: Setup) -> str:
    return "each training set" if len(setup.design.splits) > 1 else "the training rows"


def tuning(setup: Setup) -> str:
    alike: dict[tuple[str | None, str | None], list[str]] = {}
    for name, model in setup.models.items():
        if model.candidates > 1:
            tuned = f"{name} ({model.search or f'{model.candidates:,} candidates'})"
            alike.setdefault((model.tuning_metric, model.tuning_plan), []).append(tuned)
    return " ".join(
        f"The hyperparameters of {some_of(names)} were tuned for {spoken(str(metric))} within "
        f"{_within(setup)}, using {plan or 'inner splits'}."
        for (metric, plan), names in alike.items()
    )


def selection(setup: Setup, among: str = "the models") -> str:
    names = [name for name, model in setup.models.items() if not model.scored_with_rivals]
    return (
        f"The choice among {among} was made within {_within(setup)}, by their "
        f"{spoken(setup.measure.name)} {_on_inner_splits(setup, names)}, so that the "
        "estimate includes that choice."
    )


def _on_inner_splits(setup: Setup, names: Iterable[str]) -> str:
    """The inner plan is named unless the sentence on tuning has done so."""
    own = [setup.models[name] for name in names]
    named = {model.tuning_plan for model in setup.models.values() if model.candidates > 1}
    plans = [p for p in dict.fromkeys(model.tuning_plan for model in own) if p and p not in named]
    if not plans:
        return "on inner splits"
    others = any(model.tuning_plan in named for model in own)
    return f"on inner splits ({join_words([*plans, *['those of the tuning'] * others], 'or')})"


def calibration(setup: Setup) -> str:
    fitted = [name for name, model in setup.models.items() if not model.trained]
    if setup.calibrate is None or not fitted:
        return ""
    how = "isotonic regression" if setup.calibrate == "isotonic" else "Platt's sigmoid method"
    if setup.design.rows.task == "multiclass":
        how += ", one class against the rest and then normalised"
    return (
        f"The scores of {some_of(fitted)} were calibrated by {how}, using the predictions made "
        f"{_on_inner_splits(setup, fitted)} of {_within(setup)}."
    )


def costs(setup: Setup) -> str:
    table, classes = setup.costs, setup.design.rows.classes
    if table is None or classes is None:
        return ""
    if (p := classes.positive) is None:
        return "Predicted labels were charged by a cost matrix."
    if (own := table.by_row) is not None:
        fn, *rest = (f"the row's {c}" if isinstance(c, str) else f"{c:g}" for c in own.cells)
        kinds = ("false positive", "true positive", "true negative")
        others = [f"a {kind} {cost}" for kind, cost in zip(kinds, rest, strict=True) if cost != "0"]
        return f"{join_words([f'A false negative cost {fn}', *others])}."
    n = 1 - p
    cells = {"false positive": (n, p), "true positive": (p, p), "true negative": (n, n)}
    others = [f"a {name} {table.matrix[at]:g}" for name, at in cells.items() if table.matrix[at]]
    text = join_words([f"A false negative cost {table.matrix[p, n]:g}", *others])
    return text + ("." if table.shares is None else f", at a prevalence of {table.shares[p]:g}.")


def threshold(setup: Setup, *, cross_fitted: bool = False) -> str:
    if (rule := setup.rule) is None:
        return ""
    fitted = {name: model for name, model in setup.models.items() if not model.trained}
    scored = [name for name, model in fitted.items() if model.gives_scores]
    unscored = [name for name in fitted if name not in scored]
    own = f"For lack of scores, {some_of(unscored)} predicted labels without a decision rule."
    if not scored:
        return own if unscored else ""
    if setup.design.rows.task == "multiclass":
        text = "Each row was assigned the class of least expected cost."
    elif rule.by_row:
        text = "Each row was assigned the class of least expected cost under its own costs."
    elif not rule.learned:
        text = f"Rows were labelled positive at a score of {rule} or more."
    else:
        aim = _RULES.get(rule.name, f"reach a {rule.name} of at least {rule.value}")
        if rule.top_share is not None:
            aim = f"flag the {100 * rule.top_share:.4g}% of rows with the highest scores"
        how = f"{_on_inner_splits(setup, scored)} of {_within(setup)}"
        how = "by cross-fitting, so never on the rows that it labelled" if cross_fitted else how
        text = f"The decision threshold was chosen to {aim}, {how}."
    if len(fitted) < len(setup.models):
        text = f"For {some_of(scored)}, {text[0].lower()}{text[1:]}"
    return sentences(text, own if unscored else None)


def metric(setup: Setup) -> str:
    """How the folds' predictions became one value, and which folds had none."""
    design, parts = setup.design, parts_of(setup.measure, setup.design)
    text = f"The primary metric was {spoken(setup.measure.name)}"
    if len(design.splits) == 1:
        return f"{text}."
    if design.has_seeds:
        most = max((len(value.left_out) for value in setup.log.values), default=0)
        lost = f" Up to {count_of(most, 'seed')} of a model had no value, and did not count."
        return f"{text}, computed under each seed and then averaged.{lost * bool(most)}"
    ranks = " Scores whose scale differed between the folds entered as ranks within their fold."
    ranks *= setup.log.ranked
    if len(parts) == 1:
        return f"{text}, pooled over the held-out predictions.{ranks}"
    by_fold = len(parts) == len(design.splits)
    how = "averaged over the folds" if by_fold else "pooled within each repeat and then averaged"
    sizes = [len(design.row[part]) for part in parts]
    return sentences(
        f"{text}, {how}.{ranks}", left_out(setup.log.values, sizes, "fold" if by_fold else "repeat")
    )


def left_out(values: Sequence[Value], sizes: Sequence[int], noun: str) -> str:
    """`sizes` holds each part's number of predictions."""
    if not any(value.left_out for value in values):
        return ""
    most = max(values, key=lambda value: len(value.left_out))
    count, why = len(most.left_out), f" ({most.why_left_out})" if most.why_left_out else ""
    which = f"{count:,} of the {count_of(len(sizes), noun)}"
    if len({value.left_out for value in values}) > 1:
        return f"Depending on the model, up to {which} had no value{why} and were left out."
    rows = count_of(sum(sizes[part] for part in most.left_out), "prediction")
    return f"It had no value in {which}{why}, which {_was(most.left_out)} left out with {rows}."


def tests_used(comparisons: Iterable[Comparison]) -> str:
    """To follow "by"; empty if there was no test."""
    methods = (pair.method for pair in comparisons if pair.p_value is not None)
    return join_words([*dict.fromkeys(map(name_of_test, methods))])

"""The text that curves, lesions and resource studies share."""

from collections.abc import Iterable, Sequence

from heldout._checks.finding import finding_paragraph
from heldout._render.blocks import Paragraph, TextTable
from heldout._render.description import Description, Plot
from heldout._results import setup_text
from heldout._results.inference_text import interval_sentences
from heldout._results.metric_words import direction, explained, spoken
from heldout._results.setup import Setup
from heldout._results.setup_text import data_words, named_models, sentences, task_words
from heldout._results.verdict import distrust
from heldout._studies.conditions.result import SharedFields
from heldout._util.text import count_of, format_level, format_number, join_words, shorten


def sign_of(study: SharedFields) -> int:
    """Multiply by this to make higher better."""
    return 1 if study.higher_is_better else -1


def axis_label(study: SharedFields) -> str:
    return direction(spoken(study.metric), study.higher_is_better)


def describe_study(
    study: SharedFields,
    title: str,
    verdict: str,
    tables: Sequence[TextTable],
    notes: Sequence[str],
    plots: Sequence[Plot],
    models: Iterable[str],
) -> Description:
    """A study's own parts of its description, with the findings, the data and the plan added."""
    positive = "" if study.positive is None else f", positive {study.positive!r}"
    data = f"Data: {count_of(study.rows, 'row')}, {task_words(study.task)}{positive}."
    notes = [*notes, data, *study.notes, f"Plan: {study.plan['description']}."]
    return Description(
        title=title,
        verdict=distrust(study.findings) + verdict,
        findings=[finding_paragraph(finding) for finding in study.findings],
        tables=tables,
        notes=[Paragraph(note) for note in notes],
        explanation=explained(study.metric, study.task, study.positive, study.higher_is_better),
        plots=plots,
        models=list(models),
    )


def trained_models(study: SharedFields) -> list[str]:
    """Those that were judged as they are, and so were refitted under no condition."""
    return [one.evidence["model"] for one in study.findings if one.code == "trained-model"]


def number_within(value: float | None, low: float | None, high: float | None) -> str:
    """A number with the digits that its interval supports."""
    return format_number(value, None if low is None or high is None else high - low)


def signed_within(value: float | None, low: float | None, high: float | None) -> str:
    text = number_within(value, low, high)
    return f"+{text}" if value and value > 0 and text.strip("0.") else text


def range_text(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return "n/a"
    return f"{number_within(low, low, high)} to {number_within(high, low, high)}"


def listed_names(names: Sequence[str], last: str = "and") -> str:
    """Long names are shortened, and a long list ends with a count."""
    most = setup_text.MAX_NAMED
    shown = [shorten(name, 40) for name in names[: most if len(names) <= most else most - 1]]
    rest = [f"{len(names) - len(shown)} others"] if len(shown) < len(names) else []
    return join_words(shown + rest, last)


def reason_notes(failures: Iterable[tuple[str, str, str]]) -> list[str]:
    """A line for each model and reason, from (model, where, reason)."""
    places: dict[tuple[str, str], list[str]] = {}
    for model, where, reason in failures:
        places.setdefault((model, reason), []).append(where)
    return [
        f"{model} {listed_names(wheres)}: {shorten(reason, 300)}"
        for (model, reason), wheres in places.items()
    ]


def setting_text(
    study: SharedFields, setup: Setup | None, models: Iterable[str], *, whole_folds: bool = True
) -> str:
    """How the methods paragraph opens."""
    if setup is not None:
        failed = [one.evidence["model"] for one in study.findings if one.code == "model-failed"]
        procedure = setup_text.procedure(setup, whole_folds=whole_folds)
        return sentences(procedure, setup_text.failed(failed))
    # It was stored without its methods, and with none of the facts behind them but these.
    return sentences(
        f"We measured the {spoken(study.metric)} of {named_models(models)} on "
        f"{data_words(study.rows, study.task, study.positive)}, using {study.plan['description']}.",
        *study.notes,
    )


def interval_text(study: SharedFields, setup: Setup | None) -> str:
    if setup is None:
        return f"Confidence intervals were at the level of {format_level(study.level)}."
    text = interval_sentences(setup.log.estimates, setup.design)
    drawn = " Where training rows were corrupted, intervals and tests allowed for that random draw."
    return text + drawn * (setup.log.drawn and bool(text))


def tested_by(setup: Setup | None) -> str:
    tests = setup_text.tests_used(setup.log.comparisons) if setup else ""
    return f"tested by {tests}" if tests else "paired"


def count_undefined(values: Iterable[float | None], noun: str) -> str:
    listed = list(values)
    count = sum(value is None for value in listed)
    return f"Of {count_of(len(listed), noun)}, {count:,} had no value." if count else ""


def sizes_are_means(study: SharedFields) -> str:
    """Fractions of unequal folds, and whole groups, make a point's sizes differ between splits."""
    return " Sizes are means over the splits." if study.plan["splits"] > 1 else ""

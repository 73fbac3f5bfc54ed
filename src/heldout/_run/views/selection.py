"""What the folds chose, and why the choice made on all the rows may be another."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.result import to_json
from heldout._results.metric_words import spoken
from heldout._run.model_evaluations import SelectionCount, inner_scores_table
from heldout._run.record import Record
from heldout._run.state import RunState
from heldout._util.text import (
    count_of,
    format_number,
    format_param_value,
    format_params,
    join_words,
    shorten,
)

T = TypeVar("T")
# A larger grid would bury the rest of the screen. The JSON has every candidate.
_MAX_CANDIDATES_PRINTED = 60
# The rarer choices are only counted, so that a model's note stays one line or two.
_MAX_CHOICES_NAMED = 3


def fold_choices(run: RunState) -> list[str]:
    """How often each model, and each model's hyperparameters, were chosen."""
    record, lines = run.record, []
    folds = len(record.design.splits)
    if rivals := record.compared_on_test_rows:
        lines.append(
            f"{join_words(rivals)} competed on the test rows, since a trained model has no fair "
            "inner score. In a close contest, the winner's estimate is slightly optimistic."
        )
    if record.selected and record.final:
        models = sorted(run.models.items(), key=lambda item: -item[1].chosen)
        wins = ", ".join(f"{name} in {model.chosen}" for name, model in models if model.chosen)
        if record.delivers_trained or len(record.fitted_models) == 1 < len(record.own_models):
            lines.append(f"'delivered' is {record.delivered}.")
        elif folds > 1:
            lines.append(f"'delivered' selects a model inside each of the {folds} folds: {wins}.")
        else:
            lines.append(f"'delivered' selects a model on the training rows: {record.choices[0]}.")
    elif record.final and len(record.own_models) > 1:
        lines.append(f"{record.delivered} is delivered as the first model; no choice was made.")
    for name, model in run.models.items():
        if model.settings and folds == 1:
            lines.append(f"{name} chose {format_params(model.settings[0].params)}.")
        elif ranges := _ranges(model.settings):
            lines.append(f"{name} chose {ranges} in different folds.")
        elif named := model.settings[:_MAX_CHOICES_NAMED]:
            wins = "; ".join(f"{format_params(one.params)} in {one.folds}" for one in named)
            rest = sum(one.folds for one in model.settings[len(named) :])
            lines.append(f"{name} chose {wins}{f'; others in {rest}' if rest else ''}.")
    return [*lines, *filter(None, [_unusual_hyperparameters(record)])]


def _ranges(choices: Sequence[SelectionCount]) -> str:
    """Where the commonest choices are a minority, as in a continuous search, their extent."""
    folds = [choice.folds for choice in choices]
    scattered = len(folds) > _MAX_CHOICES_NAMED and folds[0] == 1
    if not scattered and 2 * sum(folds[:_MAX_CHOICES_NAMED]) >= sum(folds):
        return ""
    texts = []
    for name in dict.fromkeys(name for choice in choices for name in choice.params):
        values = [choice.params[name] for choice in choices if name in choice.params]
        shown = list(dict.fromkeys(map(format_param_value, values)))
        if len(shown) > 1 and all(type(value) in (int, float) for value in values):
            extent = " to ".join(map(format_param_value, (min(values), max(values))))
        else:
            others = ["others"] if len(shown) > _MAX_CHOICES_NAMED else []
            extent = join_words(shown[:_MAX_CHOICES_NAMED] + others, "or")
        texts.append(f"{name.rsplit('__', 1)[-1]}={extent}")
    return "; ".join(texts)


def unusual_model(record: Record) -> str:
    """Empty where no model won more folds than the delivered one."""
    if (own := record.delivered) is None or not record.selected:
        return ""
    if (usual := _usual(record.choices, own)) is None:
        return ""
    names, finals = (shorten(own, 40), shorten(usual, 40)), record.final_tunings
    scores = [finals[n].best_inner_score if n in finals else math.nan for n in (own, usual)]
    if record.measure.sign * (scores[0] - scores[1]) < 0 and not math.isclose(*scores):
        # The two are means over different inner folds, and only the common ones were compared.
        scores = [math.nan, math.nan]
    return (
        f"{_wins(record, names[1], record.choices.count(usual))}, but "
        f"{_final_choice(record, *names, record.measure.name, *scores)}. The estimate is for this "
        "way of choosing, whichever model it picks."
    )


def _unusual_hyperparameters(record: Record) -> str:
    """The same for the delivered model's own grid."""
    if record.delivered is None or (final := record.final) is None:
        return ""
    result = record.results[record.delivered]
    # A stored run holds its candidates as JSON.
    candidates, own, winners = to_json(result.candidates), result.winner(final), result.winners
    if (usual := _usual(winners, own)) is None or candidates[usual] == candidates[own]:
        return ""
    if winners.count(usual) < 2 <= len(winners):
        # No two folds agree, so there is no usual choice.
        return ""
    names = [format_params(candidates[i]) or "the defaults" for i in (own, usual)]
    inner = result.scores(final)
    scores = [inner[i] if inner else math.nan for i in (own, usual)]
    return (
        f"{_wins(record, names[1], winners.count(usual))} for {shorten(record.delivered, 40)}, but "
        f"{_final_choice(record, names[0], names[1], str(result.tuning_metric), *scores)}."
    )


def _usual(winners: Sequence[T], own: T) -> T | None:
    counts = Counter(winners)
    usual = max(counts, key=lambda winner: counts[winner], default=own)
    return usual if counts[usual] > counts[own] else None


def _wins(record: Record, usual: str, count: int) -> str:
    folds = len(record.design.splits)
    if folds == 1:
        return f"The tested split chose {usual}"
    return f"The folds chose {usual} in {count} of {folds}"


def _final_rows(record: Record) -> str:
    return "all rows" if record.design.window_size is None else "the last window"


def _final_choice(
    record: Record, own: str, usual: str, metric: str, score: float, other: float
) -> str:
    rows = _final_rows(record)
    if math.isnan(score) or math.isnan(other):
        return f"the same tuning on {rows} chose {own}"
    if math.isclose(score, other, rel_tol=1e-12):
        return f"on {rows} their inner {spoken(metric)} ties, and {own} is listed first"
    # Enough digits to show the difference, and never fewer than three.
    width = min(10 * abs(score - other), max(abs(score), abs(other)) / 10)
    return (
        f"on {rows} {own} has the better inner {spoken(metric)} "
        f"({format_number(score, width)} against {format_number(other, width)})"
    )


def training_scores(run: RunState) -> list[Block]:
    """Scores on the rows that were fitted or tuned on, if `training_loss` asked for them."""
    rows = [
        [name, format_number(model.training), format_number(run.estimate(name).value)]
        for name, model in run.models.items()
        if model.training is not None
    ]
    if not rows:
        return []
    metric = shorten(run.metric, 18)
    blocks: list[Block] = [
        Paragraph("The folds' models on their own training rows, which is optimistically biased:"),
        TextTable(["model", f"training {metric}", f"held-out {metric}"], rows),
    ]
    if not (lines := run.delivered.inner_scores):
        return blocks
    shown = [line for i, line in enumerate(lines) if i < _MAX_CANDIDATES_PRINTED or line.chosen]
    rows_used = _final_rows(run.record)
    text = f"The inner scores on {rows_used}, which made the final choice. The best is optimistic:"
    blocks += [Paragraph(text), inner_scores_table(shown)]
    if rest := len(lines) - len(shown):
        blocks.append(Paragraph(f"The JSON has the other {count_of(rest, 'candidate')}."))
    return blocks

"""Why the choice made on all the rows is not the one that the folds usually made."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from heldout._render.result import to_json
from heldout._results.metric_words import spoken
from heldout._run.record import Record
from heldout._util.text import format_number, format_params, shorten

T = TypeVar("T")


def of_model(record: Record) -> str:
    """Empty where no model won more folds than the delivered one."""
    if (own := record.delivered) is None or not record.selected:
        return ""
    if (usual := _usual(record.choices, own)) is None:
        return ""
    names, finals = (shorten(own, 40), shorten(usual, 40)), record.final_tunings
    scores = [finals[n].best_inner_score if n in finals else math.nan for n in (own, usual)]
    return (
        f"{_wins(record, names[1], record.choices.count(usual))}, but "
        f"{_on_all_rows(*names, record.measure.name, *scores)}. The estimate is for this way of "
        "choosing, whichever model it picks."
    )


def of_hyperparameters(record: Record) -> str:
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
        f"{_on_all_rows(names[0], names[1], str(result.tuning_metric), scores[0], scores[1])}."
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


def _on_all_rows(own: str, usual: str, metric: str, score: float, other: float) -> str:
    if math.isnan(score) or math.isnan(other):
        return f"the same tuning on all rows chose {own}"
    if math.isclose(score, other, rel_tol=1e-12):
        return f"on all rows their inner {spoken(metric)} ties, and {own} is listed first"
    # Enough digits to show the difference, and never fewer than three.
    width = min(10 * abs(score - other), max(abs(score), abs(other)) / 10)
    return (
        f"on all rows {own} has the better inner {spoken(metric)} "
        f"({format_number(score, width)} against {format_number(other, width)})"
    )

"""A run's feature importance on its screen, in its report and in its methods."""

from heldout._render.blocks import Block, Paragraph
from heldout._render.description import Folded, Part, Plot, Section
from heldout._render.page import MAX_TABLE_ROWS
from heldout._results.metric_words import spoken
from heldout._run.analyses.importance import (
    correlation_notes,
    how_many_matter,
    how_to_read,
    importance_table,
    why_none,
)
from heldout._run.state import RunState
from heldout._util.text import count_of, format_level

_MAX_ON_SCREEN = 5


def on_screen(run: RunState) -> list[Block]:
    """Features that may be noise are not listed beside the verdict."""
    if (found := run.importance) is None:
        return []
    if not found:
        return [why_none(found)]
    table = [importance_table(found, _MAX_ON_SCREEN)] if found.clear else []
    return [*table, [Paragraph(how_many_matter(found)), *correlation_notes(found, 1)]]


def section(run: RunState) -> Section:
    if not (found := run.importance):
        return Section("Feature importance", [] if found is None else [why_none(found)])
    caption = (
        f"How much worse the {spoken(found.metric)} gets when a feature is shuffled, with its "
        f"{format_level(found.level)} confidence interval. A filled dot is clearly above zero. It "
        "shows what the model relies on, and not what causes the target."
    )
    parts: list[Part] = [Plot("What the delivered model relies on", caption, found.plot)]
    parts += [how_to_read(found), *correlation_notes(found, 10)]
    table = Folded("The figures", [importance_table(found, MAX_TABLE_ROWS)])
    return Section("Feature importance", [*parts, table])


def methods(run: RunState) -> str:
    if not (found := run.importance):
        return ""
    whose = "the delivered model" if run.record.design.fixed else "each fold's own model"
    return (
        f"Feature importance was the worsening of the {spoken(found.metric)} when each of "
        f"{count_of(len(found), 'feature')} was permuted among {count_of(found.rows, 'test row')} "
        f"and predicted by {whose}, without refitting. Its t intervals allowed for the dependence "
        "between rows that exchanged values."
    )

"""A run's weak slices on its screen, in its report and in its methods."""

from heldout._render.blocks import Block, Paragraph
from heldout._render.description import Plot, Section
from heldout._results.metric_words import spoken
from heldout._run.analyses.slices import how_to_read, slices_table, why_none
from heldout._run.slices.loss import CAP_QUANTILE, MIN_EXCESS
from heldout._run.state import RunState
from heldout._run.tables import STORED_WORST
from heldout._util.text import format_level, shorten

_MAX_ON_SCREEN = 3


def on_screen(run: RunState) -> list[Block]:
    if not run.slices:
        return []
    # Otherwise the same rows would have two losses, here and among the subgroups.
    half = Paragraph("The losses are from the half of the held-out rows that confirmed each rule.")
    return [slices_table(run.slices, _MAX_ON_SCREEN), half]


def notes(run: RunState) -> list[Paragraph]:
    if (found := run.slices) is None:
        return []
    # The reason why there was no search is among the record's notes.
    lines = [] if found or found.reason else [why_none(found)]
    if run.features is not None:
        text = f"A saved folder holds the features of each model's {STORED_WORST} worst rows."
        lines.append(Paragraph(text))
    return lines


def section(run: RunState) -> Section:
    if not (found := run.slices):
        return Section("Weak slices", [])
    subject = "the delivered model" if run.record.fitted_here else shorten(found.model, 40)
    caption = (
        f"The loss in each slice, with its {format_level(found.level)} confidence interval and, in "
        "brackets, its number of rows. A slice may be hard for any model: it shows where "
        "predictions deserve less trust, and not why."
    )
    plot = Plot(f"Where {subject} does worst", caption, found.plot)
    text = how_to_read(found)
    if run.record.measure.of_ranks:
        text += f" The run's {spoken(run.metric)} has no loss for each row, so it cannot be used."
    return Section("Weak slices", [plot, slices_table(found), Paragraph(text)])


def methods(run: RunState) -> str:
    if (found := run.slices) is None or found.metric is None:
        return ""
    rows = run.record.design.rows
    ways = [*["by group"] * bool(rows.groups), *["in alternating blocks of time"] * bool(rows.time)]
    capped = f", on losses capped at their {CAP_QUANTILE} quantile" * (rows.classes is None)
    ratio = " (of the log ratio of the losses, where both were positive)" * bool(ways)
    return (
        f"To find weak slices, the held-out rows were halved {' and '.join(ways) or 'at random'}. "
        f"Rules on one or two features were searched for a high {spoken(found.metric)} in one "
        f"half, and tested in the other by t tests{ratio} with Holm's correction{capped}. A slice "
        f"was reported if its loss was also at least {MIN_EXCESS:.0%} above that of the other rows."
    )

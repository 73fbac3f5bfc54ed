"""The delivered model's prediction intervals, on the screen, in the report and in the methods."""

from heldout._render.blocks import Paragraph
from heldout._render.description import Part, Plot, Section
from heldout._run.prediction_intervals.coverage import blocks, can_plot, falls_short
from heldout._run.state import RunState
from heldout._util.text import format_level, format_number
from heldout.stats._results import format_interval, format_value

_TITLE = "Prediction intervals"


def on_screen(run: RunState) -> list[Paragraph]:
    if (found := run.prediction_intervals) is None or found.coverage.value is None:
        return []
    bounds = "" if found.coverage.low is None else f" ({format_interval(found.coverage)})"
    text = (
        f"{format_level(found.level)} prediction intervals cover {'only ' * falls_short(found)}"
        f"{format_value(found.coverage)}{bounds}; mean width {format_number(found.mean_width)}."
    )
    return [Paragraph(text)]


def section(run: RunState) -> Section:
    if (found := run.prediction_intervals) is None:
        return Section(_TITLE, [])
    parts: list[Part] = [*blocks(found)]
    if can_plot(found):
        caption = (
            "Find a prediction along the bottom: the shaded range above it is its interval. The "
            "dots are held-out rows, or a sample of them, and about one in ten should lie outside."
        )
        title = f"The delivered model's {format_level(found.level)} prediction intervals"
        parts.insert(1, Plot(title, caption, found.plot))
    return Section(_TITLE, parts)


def methods(run: RunState) -> str:
    if (found := run.prediction_intervals) is None or found.coverage.value is None:
        return ""
    others = "earlier periods" if run.record.design.rows.time is not None else "other rows"
    return (
        "Prediction intervals came from quantiles of the held-out errors within overlapping bands "
        f"of the prediction, and their coverage was measured with the errors of {others} only."
    )

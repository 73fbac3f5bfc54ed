"""The report's calibration curves, with their slopes and intercepts."""

from collections.abc import Sequence

from heldout._render.blocks import Paragraph, TextTable
from heldout._render.description import Folded, Part
from heldout._run.analyses.calibration import Calibration
from heldout._run.analyses.calibration_statistics import STATISTICS
from heldout._util.text import format_level, shorten
from heldout.stats import Estimate
from heldout.stats._results import format_interval, format_value


def statistics(curves: Sequence[Calibration]) -> list[Part]:
    header = ["model", *(name.replace("_", " ") for name in STATISTICS)]
    rows = [[own.model, *(_cell(getattr(own, name)) for name in STATISTICS)] for own in curves]
    guide = (
        "Perfect calibration has a slope of 1, an intercept of 0, and as many events as expected. "
        "A slope below 1 means that the probabilities are too extreme, and an intercept below 0 "
        f"that they are too high. In brackets are {format_level(curves[0].level)} confidence "
        "intervals."
    )
    if curves[0].label is None:
        guide += " The event is that a row's likeliest class is right."
    remarks = [remark for own in curves for remark in _remarks(own)]
    parts: list[Part] = [TextTable(header, rows), Paragraph(guide)]
    return [*parts, Folded("Remarks on these figures", [remarks])] if remarks else parts


def _remarks(own: Calibration) -> list[Paragraph]:
    """Each reason once, with the statistics that it is about."""
    about: dict[str, list[str]] = {}
    for name in STATISTICS:
        if reason := getattr(own, name).reason:
            about.setdefault(reason, []).append(name.replace("_", " "))
    model = shorten(own.model, 40)
    return [Paragraph(f"{model} ({', '.join(names)}): {why}.") for why, names in about.items()]


def _cell(estimate: Estimate) -> str:
    bounds = "" if estimate.low is None else f" ({format_interval(estimate)})"
    return format_value(estimate) + bounds

"""A value and its interval for each model, one under another."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from heldout._render.style import (
    GREY,
    INK,
    distinct_labels,
    model_styles,
    new_axes,
    plain_label,
    plain_numbers,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The baseline may stretch the axis to this many times what the models need.
_MAX_STRETCH = 4


@dataclass(frozen=True)
class IntervalRow:
    value: float | None
    low: float | None
    high: float | None
    # The value as it is written.
    text: str
    filled: bool = True


def draw_intervals(
    ax: "Axes | None", spans: Mapping[str, IntervalRow], label: str, *, zero: bool = False
) -> "Axes":
    """A baseline so far off that it would squeeze the models together is an arrow at the edge."""
    ax = new_axes(ax, (5.7, 1.1 + len(spans) * (0.36 if len(spans) < 10 else 0.26)))
    styles, side = model_styles(spans), _far_side(spans, zero)
    if zero:
        ax.axvline(0, color=INK, linewidth=0.9)
    for y, (model, span) in enumerate(spans.items()):
        colour, edge = styles[model]["color"], ax.get_yaxis_transform()
        ax.text(1.02, y, span.text, transform=edge, va="center", color=INK)
        if model == "baseline" and side:
            x, arrow, align = (0.01, "← {}", "left") if side < 0 else (0.99, "{} →", "right")
            text = arrow.format("off the scale")
            ax.text(x, y, text, transform=edge, ha=align, va="center", color=GREY, size="small")
        elif span.value is not None:
            ax.plot(np.array([span.low, span.high], dtype=float), [y, y], color=colour, lw=2.2)
            marker = "o" if model == "baseline" else styles[model]["marker"]
            ax.plot(span.value, y, marker, color=colour, mfc=colour if span.filled else "white")
    ax.set_yticks(range(len(spans)), distinct_labels(list(spans), 24))
    ax.set(ylim=(len(spans) - 0.5, -0.5), xlabel=plain_label(label, 80))
    plain_numbers(ax.xaxis)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(False, axis="y")
    return ax


def _far_side(spans: Mapping[str, IntervalRow], zero: bool) -> int:
    """-1 or 1 if the baseline is far to the left or the right of the models, else 0."""
    others = [span for model, span in spans.items() if model != "baseline"]
    ends = [end for span in others for end in (span.value, span.low, span.high) if end is not None]
    value = spans["baseline"].value if "baseline" in spans else None
    if value is None or not ends:
        return 0
    ends += [0.0] * zero
    far = 0 < _MAX_STRETCH * np.ptp(ends) < np.ptp([*ends, value])
    return int(np.sign(value - ends[0])) if far else 0

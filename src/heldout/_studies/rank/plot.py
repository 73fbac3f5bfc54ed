"""The critical-difference diagram: models hang from a ruler of mean ranks."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from heldout._render.style import GREY, INK, distinct_labels, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Heights are in lines of text, downwards from the ruler.
_BAR_SPACING = 0.45
_LINE_INCHES, _LETTER_INCHES, _RULER_INCHES = 0.24, 0.075, 4.2
_LONGEST_NAME = 36
_BAR_COLOUR = "#0072B2"


def draw_critical_difference(
    mean_ranks: Mapping[str, float],
    groups: Sequence[Sequence[str]],
    critical: float | None,
    caption: str,
    ax: "Axes | None" = None,
) -> "Axes":
    """`mean_ranks` is best first, and so is each of the `groups` that a bar joins."""
    count = len(mean_ranks)
    names = distinct_labels(list(mean_ranks), _LONGEST_NAME)
    labels = [f"{name} ({mean_ranks[m]:.2f})" for name, m in zip(names, mean_ranks, strict=True)]
    first_line = 0.9 + _BAR_SPACING * len(groups)
    top, bottom = -1.3 if critical is None else -2.8, first_line + math.ceil(count / 2) + 0.8
    width = _RULER_INCHES + 2 * _LETTER_INCHES * max(*map(len, labels), 16)
    ax = new_axes(ax, (width, _LINE_INCHES * (bottom - top) + 0.2), (width - _RULER_INCHES, 0.2))
    ax.set_axis_off()
    margin = 0.04 * (count - 1)
    ax.set(xlim=(1 - margin, count + margin), ylim=(bottom, top))
    _ruler(ax, count)
    if critical is not None:
        _critical_span(ax, critical, count)
    for i, (label, mean) in enumerate(zip(labels, mean_ranks.values(), strict=True)):
        # The outermost models take the highest lines, so that no two lines cross.
        left = i < count / 2
        line, edge = first_line + min(i, count - 1 - i), 1 - margin if left else count + margin
        ax.plot([mean, mean, edge], [0, line, line], color=GREY, linewidth=0.9)
        ax.annotate(
            label,
            (edge, line),
            (-4 if left else 4, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
            fontsize=9,
            annotation_clip=False,
        )
    for i, group in enumerate(groups):
        ends, height = [mean_ranks[group[0]], mean_ranks[group[-1]]], _BAR_SPACING * (i + 1)
        ax.plot(ends, [height] * 2, "o-", color=_BAR_COLOUR, linewidth=3, markersize=3, gid="group")
    ax.text((1 + count) / 2, bottom, caption, ha="center", fontsize=8)
    return ax


def _ruler(ax: "Axes", count: int) -> None:
    ticks = range(1, count + 1, math.ceil(count / 20))
    ax.plot([1, count], [0, 0], color=INK, linewidth=1.1)
    ax.vlines(ticks, -0.25, 0, color=INK, linewidth=1.1)
    for tick in ticks:
        ax.text(tick, -0.35, str(tick), ha="center", va="bottom", fontsize=9)


def _critical_span(ax: "Axes", critical: float, count: int) -> None:
    text = f"critical difference {critical:.2f}"
    if critical <= count - 1:
        ax.plot([1, 1 + critical], [-1.6, -1.6], "|-", color=INK, linewidth=1.1)
    else:
        text += ", more than any two ranks can differ"
    ax.text(1, -1.9, text, va="bottom", fontsize=9)

"""What the plots of a classifier's curves share. Several models can use the same axes."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from heldout._render.style import GREY, distinct_labels, model_styles, new_axes, plain_label
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# What a model without skill, or with perfect calibration, would draw.
REFERENCE_LINE: dict[str, Any] = {"color": GREY, "linewidth": 1.2, "linestyle": ":"}
# More points than pixels only make a report larger.
_MAX_POINTS = 2000


def line_style(
    model: str, models: Sequence[str], remark: str | None = None, *, marker: bool = False
) -> dict[str, Any]:
    """`models` are all of the run's, so that each keeps its colour in every plot."""
    names = [*dict.fromkeys([*models, model])]
    label = distinct_labels(names, 22)[names.index(model)] + (f" ({remark})" if remark else "")
    return model_styles(models)[model] | {"label": label} | ({} if marker else {"marker": None})


def unit_square(ax: "Axes | None", x: str, y: str, *, diagonal: bool = True) -> "Axes":
    ax = new_axes(ax, (6.4, 4.6))
    if diagonal and not ax.lines:
        ax.plot([0, 1], [0, 1], **REFERENCE_LINE)
    ax.set(xlabel=x, ylabel=y, xlim=(-0.015, 1.015), ylim=(-0.015, 1.015))
    return ax


def thinned(x: Array, y: Array, *more: Array) -> list[Array]:
    """The points that draw the same line: the first and the last in each tiny cell."""
    if len(x) <= _MAX_POINTS:
        return [x, y, *more]
    cells = [np.floor((v - v.min()) / (np.ptp(v) or 1) * _MAX_POINTS / 2) for v in (x, y)]
    moves = np.any(np.diff(cells) != 0, axis=0)
    kept = np.append(True, moves) | np.append(moves, True)
    return [values[kept] for values in (x, y, *more)]


def write_reason(ax: "Axes", model: str, reason: str) -> "Axes":
    """In place of a curve that is undefined."""
    text = textwrap.fill(f"{plain_label(model)}: {reason}", 60)
    height = 0.9 - 0.08 * len(ax.texts)
    ax.text(0.03, height, text, transform=ax.transAxes, color=GREY, fontsize="small")
    return ax

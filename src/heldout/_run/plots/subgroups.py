"""A metric and its interval for each subgroup."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from heldout._render.style import distinct_labels, legend_below, model_styles, new_axes, plain_label
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_subgroups(
    ax: "Axes | None",
    by: str,
    metric: str,
    subgroups: Sequence[tuple[str, int]],
    spans: Mapping[str, Array],
) -> "Axes":
    """`spans` has, for each model, a row of value, low and high for each subgroup."""
    height = 1.2 + len(subgroups) * max(0.25, 0.11 * (len(spans) + 1))
    ax = new_axes(ax, (5.6, min(max(height, 2.4, 0.2 * len(spans) + 1), 24)))
    styles, places = model_styles(spans), np.arange(len(subgroups))
    names = distinct_labels(list(spans), 22)
    for i, (model, span) in enumerate(spans.items()):
        y, style = places + 0.7 * ((i + 0.5) / len(spans) - 0.5), styles[model]
        ax.hlines(y, span[:, 1], span[:, 2], color=style["color"], linewidth=1.2)
        ax.plot(span[:, 0], y, style["marker"], color=style["color"], ms=4, label=names[i])
    values = zip(distinct_labels([value for value, _ in subgroups], 22), subgroups, strict=True)
    ax.set_yticks(places, [f"{label} ({rows:,})" for label, (_, rows) in values])
    ax.set(xlabel=plain_label(metric), ylabel=f"{plain_label(by)} (rows)")
    ax.set_ylim(len(subgroups) - 0.5, -0.5)
    ax.grid(False, axis="y")
    return legend_below(ax)

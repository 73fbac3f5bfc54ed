"""What removing each part does to each model."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from heldout._render.style import (
    GREY,
    INK,
    distinct_labels,
    legend_below,
    model_styles,
    new_axes,
    plain_label,
)
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_lesions(
    ax: "Axes | None", parts: Sequence[str], by_model: Mapping[str, Array], label: str, hidden: int
) -> "Axes":
    """Each model has a row a part: difference, low, high, and whether it is significant."""
    ax = new_axes(ax, (6.0, max(2.4, 1.3 + len(parts) * (0.16 + 0.09 * len(by_model)))))
    ax.axvline(0, color=INK, linewidth=0.8)
    styles, names = model_styles(by_model), distinct_labels(list(by_model))
    for i, (model, table) in enumerate(by_model.items()):
        difference, low, high, significant = table.T
        y = np.arange(len(parts)) + 0.7 * ((i + 0.5) / len(by_model) - 0.5)
        colour, marker = styles[model]["color"], styles[model]["marker"]
        ax.hlines(y, low, high, color=colour, linewidth=1.4)
        faces = [colour if filled == 1 else "white" for filled in significant]
        ax.scatter(difference, y, 26, faces, marker=marker, edgecolors=colour, zorder=3)
        ax.plot([], [], color=colour, marker=marker, markersize=5, label=names[i])
    ax.scatter([], [], 26, "white", edgecolors=GREY, label="not significant (Holm)")
    ax.set_yticks(range(len(parts)), distinct_labels(parts))
    ax.set_ylim(max(len(parts), 1) - 0.5, -0.5)
    ax.set_xlabel(plain_label(label, 70))
    ax.set_ylabel(f"without ({hidden:,} more not shown)" if hidden else "without")
    return legend_below(ax)

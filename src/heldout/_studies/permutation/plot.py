"""The picture of a permutation test."""

from typing import TYPE_CHECKING

import numpy as np

from heldout._render.style import GREY, model_styles, new_axes, plain_label
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_permutations(
    permuted: Array, real: float, metric: str, p_text: str, ax: "Axes | None"
) -> "Axes":
    ax = new_axes(ax)
    # Values that differ only by rounding cannot be cut into bins.
    values = np.array([float(f"{value:.10g}") for value in permuted])
    span = np.ptp([*values, real]) or 1.0
    ends = None
    if len(values) and not np.ptp(values):
        ends = (values[0] - span / 50, values[0] + span / 50)
    ax.hist(values, "sturges", range=ends, color=GREY, edgecolor="white", label="permuted labels")
    colour = model_styles(["real"])["real"]["color"]
    ax.axvline(real, color=colour, linewidth=2, label=f"real labels ({p_text})")
    ax.set(xlabel=plain_label(metric), ylabel="permutations")
    ax.locator_params(axis="y", integer=True)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax

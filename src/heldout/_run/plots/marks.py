"""What a report adds to the curves of a classifier: where its calls stand on them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from heldout._render.style import INK, model_styles
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def mark_hull(ax: "Axes", fpr: Array, tpr: Array) -> None:
    ax.plot(fpr, tpr, color=INK, linewidth=0.9, linestyle="--", label="convex hull")


def mark_operating_points(ax: "Axes", points: Mapping[str, tuple[float, float]]) -> None:
    styles = model_styles(points)
    for model, (x, y) in points.items():
        ax.plot(x, y, "o", color=styles[model]["color"], mec=INK, ms=8, zorder=5, clip_on=False)
    if points:
        ax.plot([], [], "o", color="white", mec=INK, ms=8, label="operating point")


def mark_threshold(ax: "Axes", threshold: float) -> None:
    low, high = ax.get_xlim()
    if low <= threshold <= high:
        ax.axvline(threshold, color=INK, linewidth=0.9, linestyle="--", label="threshold in use")

"""What the fits of a run chose, and what they took."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from heldout._render.style import INK, distinct_labels, model_styles, new_axes, plain_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Chosen:
    """One setting of one model, and the folds in which it won."""

    model: str
    setting: str
    folds: Sequence[int]


def draw_settings(ax: "Axes | None", lines: Sequence[Chosen], folds: int, label: str) -> "Axes":
    ax = new_axes(ax, (4.7 if folds <= 12 else 5.7, 1.0 + 0.25 * len(lines)))
    styles = model_styles(dict.fromkeys(line.model for line in lines))
    for y, line in enumerate(lines):
        style: dict[str, Any] = styles[line.model] | {"linestyle": "none"}
        ax.plot(line.folds, [y] * len(line.folds), markersize=6 if folds <= 30 else 3, **style)
    labels = [f"{plain_label(line.model, 16)}: {plain_label(line.setting, 36)}" for line in lines]
    ax.set_yticks(range(len(lines)), labels, fontsize=9)
    ax.set(xlim=(-0.6, folds - 0.4), ylim=(len(lines) - 0.5, -0.5), xlabel=label)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.grid(False, axis="x")
    return ax


def draw_usage(
    ax: "Axes | None",
    models: Sequence[str],
    panels: Mapping[str, tuple[Sequence[float | None], Callable[[float | None], str]]],
) -> "Axes":
    """Each panel has a heading, an amount for each model, and the way to write one."""
    ax = new_axes(ax, (6.2, 1.2 + 0.28 * len(models)))
    styles, places = model_styles(models), range(len(models))
    colours = [styles[model]["color"] for model in models]
    for left, (heading, (amounts, show)) in enumerate(panels.items()):
        known = np.nan_to_num(np.array(amounts, dtype=float))
        lengths = 0.56 * known / (known.max() or 1)
        ax.barh(places, lengths, 0.6, left, color=colours)
        ax.axvline(left, color=INK, linewidth=0.6)
        ax.text(left, 1.04, heading, transform=ax.get_xaxis_transform(), va="bottom")
        for y, length, amount in zip(places, lengths, amounts, strict=True):
            ax.text(left + length + 0.03, y, show(amount), va="center", fontsize=9)
    ax.set_yticks(places, distinct_labels(models, 24))
    ax.set(xticks=[], xlim=(0, len(panels)), ylim=(len(models) - 0.5, -0.5))
    ax.spines["bottom"].set_visible(False)
    ax.grid(False)
    return ax

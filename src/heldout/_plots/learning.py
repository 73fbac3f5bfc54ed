"""Learning curves with their confidence bars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from heldout._core.types import Array
from heldout._plots.style import (
    GREY,
    INK,
    distinct_labels,
    legend_below,
    model_styles,
    new_axes,
    plain_label,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_TICKS = 10


@dataclass(frozen=True, eq=False)
class Series:
    """One model at every x, with NaN where it has no value."""

    value: Array
    low: Array
    high: Array
    training: Array
    best: int | None


def draw_learning_curves(
    ax: "Axes | None",
    xs: Sequence[Any],
    series: Mapping[str, Series],
    baseline: float | None,
    labels: tuple[str, str],
) -> "Axes":
    ax = new_axes(ax, (6.4, 4.2))
    places, styles = set_x_axis(ax, xs), model_styles(series)
    names = distinct_labels(list(series))
    for i, (model, own) in enumerate(series.items()):
        steps = (i - (len(series) - 1) / 2) * min(1, 8 / len(series))
        x, style = _nudged(ax, places, steps), styles[model]
        unfitted = int(np.isnan(own.value).sum())
        label = names[i] + (f" (no value at {unfitted} of {len(xs)})" if unfitted else "")
        ax.plot(x, own.value, markersize=4, label=label, **style)
        # Lines, unlike a collection of them, keep the legend off the bars.
        ax.plot([x, x], [own.low, own.high], color=style["color"], linewidth=1.2)
        ax.plot(x, own.training, color=style["color"], linestyle="--", linewidth=1, alpha=0.7)
        if own.best is not None:
            _star(ax, [x[own.best]], [own.value[own.best]], style["color"])
    if any(np.isfinite(own.training).any() for own in series.values()):
        ax.plot([], [], color=GREY, linestyle="--", linewidth=1, label="on the training rows")
    if any(own.best is not None for own in series.values()):
        _star(ax, [], [], GREY, "best point (optimistic)")
    _mark_baseline(ax, baseline)
    ax.set_xlabel(plain_label(labels[0], 80))
    ax.set_ylabel(plain_label(labels[1], 60))
    return legend_below(ax)


def set_x_axis(ax: "Axes", xs: Sequence[Any]) -> Array:
    """Where each x goes: on the scale that spreads them best, or in a row if any is no number."""
    numeric = all(isinstance(x, int | float) and not isinstance(x, bool) for x in xs)
    places = np.array(xs, dtype=float) if numeric else np.arange(len(xs), dtype=float)
    if numeric and len(xs) > 2 and places.min() > 0 and _gap(np.log(places)) > _gap(places):
        ax.set_xscale("log")
    crowded = numeric and len(xs) > 2 and ax.get_xscale() == "linear" and _gap(places) < 0.04
    if not numeric or (len(xs) <= MOST_TICKS and not crowded):
        texts = [f"{x:,.10g}" if numeric and x >= 1 else f"{x:.3g}" if numeric else x for x in xs]
        ax.set_xticks(places, [plain_label(text, 14) for text in texts])
        ax.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    return places


def _gap(places: Array) -> float:
    """The smallest step, as a share of the whole range."""
    return float(np.diff(np.sort(places)).min() / (np.ptp(places) or 1))


def _nudged(ax: "Axes", places: Array, steps: float) -> Array:
    """A little to one side, so that the models' bars do not hide each other."""
    if ax.get_xscale() == "log":
        return np.asarray(places * (places.max() / places.min()) ** (0.008 * steps))
    return np.asarray(places + 0.008 * steps * np.ptp(places))


def _star(ax: "Axes", x: list[Any], y: list[Any], colour: str, label: str | None = None) -> None:
    ax.scatter(x, y, s=170, marker="*", color=colour, edgecolors=INK, zorder=5, label=label)


def _mark_baseline(ax: "Axes", baseline: float | None) -> None:
    """Only where it is near, since a far one would flatten the curves."""
    low, high = ax.get_ylim()
    if baseline is not None and abs(baseline - (low + high) / 2) < high - low:
        ax.axhline(baseline, color=GREY, linestyle=":", label="baseline")

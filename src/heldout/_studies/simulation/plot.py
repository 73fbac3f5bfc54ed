"""Plots of the errors that estimators make."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from heldout._render.style import INK, model_styles, new_axes, plain_label
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_errors(errors: Mapping[str, Array], label: str, ax: "Axes | None") -> "Axes":
    """A line for each estimator. The tails are left out, since one error can dwarf the rest."""
    ax = new_axes(ax, (6.8, 3.8))
    colour = model_styles(["errors"])["errors"]["color"]
    ax.axvline(0, color=INK, linewidth=0.8)
    drawn = [(place, values) for place, values in enumerate(errors.values()) if len(values)]
    places = [place for place, _ in drawn]
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    low, lower, median, upper, high = np.array([np.quantile(v, levels) for _, v in drawn]).T
    ax.hlines(places, low, high, color=colour, linewidth=1.2, label="middle 90%")
    ax.hlines(places, lower, upper, color=colour, linewidth=10, alpha=0.45, label="middle half")
    ax.plot(median, places, "|", color=INK, markersize=13, markeredgewidth=2, label="median")
    means = [values.mean() for _, values in drawn]
    ax.plot(means, places, "D", color=INK, markerfacecolor="white", markersize=5, label="mean")
    names = [name if len(values) else f"{name} (n/a)" for name, values in errors.items()]
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_xlabel(f"{plain_label(label, 60)} (below 0 is optimistic)")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, fontsize="small")
    return ax


def draw_sweep(
    series: Mapping[str, Mapping[float, Array]],
    swept: str,
    label: str,
    ax: "Axes | None",
    *,
    log: bool,
) -> "Axes":
    """Each estimator's median error along the sweep, in a band that holds the middle half."""
    ax = new_axes(ax)
    ax.axhline(0, color=INK, linewidth=0.8)
    for name, style in ((name, model_styles(series)[name]) for name in series):
        lower, median, upper = np.array([_quartiles(v) for v in series[name].values()]).T
        points = list(series[name])
        ax.plot(points, median, **style, label=f"{name}: median and middle half")
        ax.fill_between(points, lower, upper, color=style["color"], alpha=0.18, linewidth=0)
    if log:
        ax.set_xscale("log")
        ax.minorticks_off()
    ticks = sorted({x for points in series.values() for x in points})
    ax.set_xticks(ticks, [f"{x:.3g}" for x in ticks])
    ax.set(xlabel=swept, ylabel=plain_label(label, 60))
    ax.legend(frameon=False)
    return ax


def _quartiles(values: Array) -> Array:
    return np.quantile(values, [0.25, 0.5, 0.75]) if len(values) else np.full(3, np.nan)

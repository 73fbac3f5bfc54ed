"""Quality against cost, and cost against the number of training rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from heldout._render.line_plot import set_x_axis
from heldout._render.style import GREY, legend_below, model_styles, new_axes, plain_label
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# An axis that spans more than the first factor has a tick a decade; under the second, even ticks.
_WIDE_RANGE, _NARROW_RANGE = 300, 5


def draw_frontier(
    ax: "Axes | None",
    by_model: Mapping[str, Array],
    unbeaten: Sequence[str],
    labels: tuple[str, str],
    show: Callable[[float], str],
) -> "Axes":
    """Each model has its cost, value, low and high. The unbeaten come cheapest first."""
    ax = new_axes(ax)
    styles = model_styles(by_model)
    if len(unbeaten) > 1:
        costs, values = np.array([by_model[model][:2] for model in unbeaten]).T
        ax.step(costs, values, where="post", color=GREY, linewidth=1, label="best for the cost")
    for model, (cost, value, low, high) in by_model.items():
        colour, marker = styles[model]["color"], styles[model]["marker"]
        face = colour if model in unbeaten else "white"
        state = "no value" if np.isnan(cost + value) else "" if model in unbeaten else "beaten"
        label = plain_label(model) + (f" ({state})" if state else "")
        ax.vlines(cost, low, high, color=colour, linewidth=1.2)
        ax.scatter(
            [cost], [value], 50, face, marker=marker, edgecolors=colour, label=label, zorder=3
        )
    if unbeaten:
        ax.set_xscale("log")
        ax.set_xlim(_at_least_doubling(*ax.get_xlim()))
        _label_in_units(ax.xaxis, show)
    ax.set_xlabel(labels[0])
    ax.set_ylabel(plain_label(labels[1], 60))
    return legend_below(ax)


def draw_growth(
    ax: "Axes | None", by_model: Mapping[str, Array], label: str, show: Callable[[float], str]
) -> "Axes":
    """Each model has a row for each size: the cost, then the number of training rows."""
    ax = new_axes(ax)
    places = set_x_axis(ax, next(iter(by_model.values()))[:, 1].tolist())
    styles = model_styles(by_model)
    for model, table in by_model.items():
        ax.plot(places, table[:, 0], markersize=4, label=plain_label(model), **styles[model])
    if any((table[:, 0] > 0).any() for table in by_model.values()):
        ax.set_yscale("log")
        ax.set_ylim(_at_least_doubling(*ax.get_ylim()))
        _label_in_units(ax.yaxis, show)
    ax.set_xlabel("training rows")
    ax.set_ylabel(label)
    return legend_below(ax)


def _at_least_doubling(low: float, high: float) -> tuple[float, float]:
    """On a narrower axis, the noise of a timing would look like a steep change."""
    stretch = max(2 * low / high, 1) ** 0.5
    return low / stretch, high * stretch


def _label_in_units(axis: "Axis", show: Callable[[float], str]) -> None:
    from matplotlib import ticker

    low, high = axis.get_view_interval()
    steps = (1.0,) if high > _WIDE_RANGE * low else (1.0, 2.0, 5.0)
    narrow = high < _NARROW_RANGE * low
    axis.set_major_locator(ticker.MaxNLocator(5) if narrow else ticker.LogLocator(subs=steps))
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: show(value)))
    axis.set_minor_locator(ticker.NullLocator())

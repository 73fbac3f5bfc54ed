"""The errors of a regression. However many rows there are, the picture stays small."""

from typing import TYPE_CHECKING

import numpy as np

from heldout._render.style import GREY, INK, legend_below, model_styles, new_axes, plain_numbers
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DOTS = 3000
_MIN_IN_A_STRIP, _MAX_STRIPS = 40, 20
_RESIDUAL = "Truth minus prediction"


def draw_residuals(ax: "Axes | None", model: str, predicted: Array, residuals: Array) -> "Axes":
    """Dots, or for many rows shaded cells, under the median and the middle 90%."""
    ax, colour = new_axes(ax, (6.0, 4.0)), _colour(model)
    if len(residuals) <= MAX_DOTS:
        faint = {"alpha": 0.6 if len(residuals) < 500 else 0.3, "linewidths": 0}
        ax.scatter(predicted, residuals, 11, colour, rasterized=True, **faint)  # type: ignore[arg-type]
    else:
        _shade(ax, predicted, residuals, colour)
    ax.axhline(0, color=GREY, linewidth=1)
    if (strips := min(len(residuals) // _MIN_IN_A_STRIP, _MAX_STRIPS)) > 1:
        parts = np.array_split(np.argsort(predicted), strips)
        x = [np.median(predicted[part]) for part in parts]
        low, middle, high = np.array(
            [np.quantile(residuals[p], [0.05, 0.5, 0.95]) for p in parts]
        ).T
        ax.plot(x, middle, color=INK, linewidth=1.6, label="median")
        ax.plot(x, low, color=INK, linewidth=0.9, linestyle="--", label="middle 90%")
        ax.plot(x, high, color=INK, linewidth=0.9, linestyle="--")
        legend_below(ax)
    ax.set(xlabel="Prediction", ylabel=_RESIDUAL)
    plain_numbers(ax.xaxis, ax.yaxis)
    return ax


def draw_residual_counts(ax: "Axes | None", model: str, residuals: Array) -> "Axes":
    """The outermost bars also hold all that lies beyond them."""
    ax, ends = new_axes(ax, (6.0, 4.0)), _bulk(residuals)
    bins = int(np.clip(np.sqrt(len(residuals)), 5, 60))
    counts, edges = np.histogram(np.clip(residuals, *ends), bins, ends)
    ax.stairs(counts, edges, fill=True, color=_colour(model), alpha=0.75)
    ax.axvline(0, color=INK, linewidth=0.9)
    ax.set(xlabel=_RESIDUAL, ylabel="Predictions")
    plain_numbers(ax.xaxis, ax.yaxis)
    return ax


def _colour(model: str) -> str:
    return str(model_styles([model])[model]["color"])


def _bulk(values: Array) -> tuple[float, float]:
    """The range of all but the last thousandth at each end. It is never too narrow to cut up."""
    low, high = np.quantile(values, [0.001, 0.999], method="nearest").tolist()
    margin = max(abs(low), abs(high)) * 1e-6 or 1
    return (low, high) if high - low > margin else (low - margin, high + margin)


def _shade(ax: "Axes", x: Array, y: Array, colour: str) -> None:
    from matplotlib.colors import LinearSegmentedColormap, LogNorm, to_rgba

    across, up = _bulk(x), _bulk(y)
    counts, *edges = np.histogram2d(np.clip(x, *across), np.clip(y, *up), (70, 50), (across, up))
    shades = LinearSegmentedColormap.from_list("", [to_rgba(colour, 0.15), to_rgba(colour)])
    scale = LogNorm(1, max(counts.max(), 2))
    ax.pcolormesh(*edges, np.ma.masked_equal(counts.T, 0), cmap=shades, norm=scale, rasterized=True)

"""Learning curves with their confidence intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._render.style import (
    GREY,
    INK,
    Colour,
    label_once,
    legend_below,
    new_axes,
    plain_label,
)
from heldout._util.types import Array, Axes

# More labels than this, or neighbours closer than this fraction of the axis, would overlap.
MAX_TICKS, _MIN_LABEL_GAP = 10, 0.04
# Points this fraction of a linear axis apart are clear without a symmetric logarithmic scale.
_CLEAR_GAP = 0.1
# Values that span this factor get a logarithmic axis, and so does an R² below minus the second.
_WIDE_RANGE, _FAR_BELOW_ZERO = 20, 5


@dataclass(frozen=True, eq=False)
class Series:
    """One model at every x, with NaN where it has no value."""

    value: Array
    low: Array
    high: Array
    training: Array
    best: int | None


def draw_learning_curves(
    ax: Axes | None,
    xs: Sequence[Any],
    series: Mapping[str, Series],
    baseline: float | None,
    labels: tuple[str, str],
    styles: Mapping[str, Mapping[str, Any]],
) -> Axes:
    ax = new_axes(ax, (6.4, 4.2))
    places = set_x_axis(ax, xs)
    for i, (model, own) in enumerate(series.items()):
        steps = (i - (len(series) - 1) / 2) * min(1, 8 / len(series))
        x, style = _nudged(ax, places, steps), styles[model]
        unfitted = int(np.isnan(own.value).sum())
        label = style["label"] + (f" (no value at {unfitted} of {len(xs)})" if unfitted else "")
        ax.plot(x, own.value, markersize=4, **{**style, "label": label})
        # Lines, unlike a collection of them, keep the legend off the bars.
        ax.plot([x, x], [own.low, own.high], color=style["color"], linewidth=1.2)
        ax.plot(x, own.training, color=style["color"], linestyle="--", linewidth=1, alpha=0.7)
        if own.best is not None:
            _star(ax, [x[own.best]], [own.value[own.best]], style["color"])
    if any(np.isfinite(own.training).any() for own in series.values()):
        dashed = label_once(ax, "on the training rows")
        ax.plot([], [], color=GREY, linestyle="--", linewidth=1, label=dashed)
    if any(own.best is not None for own in series.values()):
        _star(ax, [], [], GREY, label_once(ax, "best point (optimistic)"))
    _fit_y_axis(ax, list(series.values()))
    _mark_baseline(ax, baseline)
    ax.set_xlabel(plain_label(labels[0], 80))
    ax.set_ylabel(plain_label(labels[1], 60))
    return legend_below(ax)


def set_x_axis(ax: Axes, xs: Sequence[Any]) -> Array:
    """Where each x goes: on the scale that spreads them best, or in a row if any is no number."""
    numeric = all(map(_is_number, xs))
    places = np.array(xs, dtype=float) if numeric else np.arange(len(xs), dtype=float)
    if numeric and len(xs) > 2:
        _spread_out(ax, places)
    crowded = (
        numeric and len(xs) > 2 and ax.get_xscale() == "linear" and _gap(places) < _MIN_LABEL_GAP
    )
    if not numeric or (len(xs) <= MAX_TICKS and not crowded):
        ax.set_xticks(places, [plain_label(_tick_text(x), 14) for x in xs])
        ax.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
    return places


def _is_number(x: Any) -> bool:
    return isinstance(x, int | float) and not isinstance(x, bool)


def _tick_text(x: Any) -> str:
    if not _is_number(x):
        return str(x)
    return f"{x:,.10g}" if x >= 1 and x % 1 == 0 else f"{x:,.0f}" if x >= 1000 else f"{x:.3g}"


def _spread_out(ax: Axes, places: Array) -> None:
    """A logarithmic scale where that helps. A 0 goes a step to the left of the smallest value."""
    if places.min() < 0:
        return
    decades = np.log10(places[places > 0])
    if places.min() > 0:
        if _gap(decades) > _gap(places):
            ax.set_xscale("log")
        return
    step = np.ptp(decades) / min(len(decades) - 1, MAX_TICKS)
    if _gap(places) < min(_gap(np.append(decades, decades.min() - step)), _CLEAR_GAP):
        ax.set_xscale("symlog", linthresh=10 ** decades.min(), linscale=step)
        ax.locator_params(axis="x", numticks=7)


def _fit_y_axis(ax: Axes, series: Sequence[Series]) -> None:
    """One point that is far worse than the rest, as without a penalty, must not flatten them."""
    values, training = np.concatenate([[own.value, own.training] for own in series], axis=1)
    bests = [own.value[own.best] for own in series if own.best is not None]
    if not bests:
        return
    values = values[np.isfinite(values)]
    # Only for a loss: this scale would squeeze the good end of a metric such as recall.
    if min(bests) == values.min() and 0 < _WIDE_RANGE * values.min() < values.max():
        top = min(ax.dataLim.y1, 10 * values.max())
        ax.set_yscale("log")
        # A training error can be all but 0, and is then left to run off the bottom.
        lowest = max(np.nanmin([*training, values.min()]), values.min() / 100)
        ax.set_ylim(lowest / 3, 2 * top, auto=None)
    elif values.min() < -_FAR_BELOW_ZERO and -1 < values.max() <= 1:
        ax.set_yscale("symlog", linthresh=1, linscale=2)
        ax.set_ylim(2 * ax.dataLim.y0, 1.1, auto=None)


def _gap(places: Array) -> float:
    """The smallest step, as a fraction of the whole range."""
    return float(np.diff(np.sort(places)).min() / (np.ptp(places) or 1))


def _nudged(ax: Axes, places: Array, steps: float) -> Array:
    """A little to one side, so that the models' bars do not hide each other."""
    scale = ax.xaxis.get_transform()
    along = scale.transform(places)
    return np.asarray(scale.inverted().transform(along + 0.008 * steps * np.ptp(along)))


def _star(ax: Axes, x: list[Any], y: list[Any], colour: Colour, label: str | None = None) -> None:
    ax.scatter(x, y, s=170, marker="*", color=colour, edgecolors=INK, zorder=5, label=label)


def _mark_baseline(ax: Axes, baseline: float | None) -> None:
    """Only where it is near, since a far one would flatten the curves."""
    low, high = ax.get_ylim()
    if baseline is not None and abs(baseline - (low + high) / 2) < high - low:
        ax.axhline(baseline, color=GREY, linestyle=":", label=label_once(ax, "baseline"))

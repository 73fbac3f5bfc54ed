"""ROC, precision-recall, calibration and cost curves. Several models can share the axes."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from heldout._render.style import (
    GREY,
    INK,
    add_legend,
    distinct_labels,
    model_styles,
    new_axes,
    plain_label,
)
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SQUARE = (6.4, 4.6)
_MAX_POINTS = 2000


@dataclass(frozen=True, eq=False)
class Line:
    model: str
    # All of the run's models, so that each keeps its colour in every picture.
    models: Sequence[str]
    x: Array
    y: Array
    remark: str | None = None

    def style(self, *, marker: bool = False) -> dict[str, Any]:
        style = model_styles(self.models)[self.model]
        names = [*dict.fromkeys([*self.models, self.model])]
        label = distinct_labels(names, 22)[names.index(self.model)] + (
            f" ({self.remark})" if self.remark else ""
        )
        return style | {"label": label} | ({} if marker else {"marker": None})


def draw_roc(
    ax: "Axes | None", line: Line, band: tuple[Array, Array] | None, reason: str | None
) -> "Axes":
    ax = _unit_square(ax, "False positive rate", "True positive rate", diagonal=True)
    if reason is not None:
        return _explain(ax, line, reason)
    shown = _thinned(line.x, line.y)
    ax.plot(line.x[shown], line.y[shown], **line.style())
    if band is not None:
        low, high = (bound[shown] for bound in band)
        ax.fill_between(line.x[shown], low, high, color=line.style()["color"], alpha=0.14, lw=0)
    return add_legend(ax, "lower right")


def draw_hull(
    ax: "Axes | None", lines: Sequence[Line], fpr: Array, tpr: Array, owners: Sequence[str]
) -> "Axes":
    ax = _unit_square(ax, "False positive rate", "True positive rate", diagonal=True)
    for line in lines:
        own, shown = np.array(owners) == line.model, _thinned(line.x, line.y)
        style = line.style()
        ax.plot(line.x[shown], line.y[shown], **style, alpha=1 if own.any() else 0.4, lw=1.2)
        marker = line.style(marker=True)["marker"]
        ax.plot(fpr[own], tpr[own], marker, color=style["color"], markersize=4.5, zorder=4)
    ax.plot(fpr, tpr, color=INK, linewidth=1, linestyle="--", label="convex hull", zorder=3)
    return add_legend(ax, "lower right")


def draw_precision_recall(
    ax: "Axes | None", line: Line, chance: float | None, reason: str | None
) -> "Axes":
    ax = _unit_square(ax, "Recall", "Precision", diagonal=False)
    if reason is not None or chance is None:
        return _explain(ax, line, str(reason))
    ax.axhline(chance, color=GREY, linewidth=1.2, linestyle=":")
    x, y = np.append(0, line.x), np.append(line.y[0], line.y)
    shown = _thinned(x, y)
    ax.step(x[shown], y[shown], where="pre", **line.style())
    return add_legend(ax, "best")


def draw_calibration(
    ax: "Axes | None",
    line: Line,
    bounds: tuple[Array, Array],
    label: str | None,
    reason: str | None,
) -> "Axes":
    of = "the likeliest class" if label is None else f"'{plain_label(label)}'"
    ax = _unit_square(ax, f"Predicted probability of {of}", "Observed share", diagonal=True)
    if reason is not None:
        return _explain(ax, line, reason)
    ax.vlines(line.x, *bounds, color=line.style()["color"], alpha=0.5, linewidth=1)
    ax.plot(line.x, line.y, **line.style(marker=True), markersize=4)
    return add_legend(ax, "upper left")


def draw_costs(ax: "Axes | None", line: Line, reason: str | None) -> "Axes":
    """The first cost is that of calling no row, and the last that of calling all."""
    ax = new_axes(ax, (6.4, 4.4))
    ax.set(xlabel="Threshold", ylabel="Cost per row, on these rows")
    if reason is not None:
        return _explain(ax, line, reason)
    if not ax.lines:
        constant = min(line.y[0], line.y[-1])
        ax.axhline(constant, color=GREY, linewidth=1.2, linestyle=":", label="best constant call")
    finite = np.isfinite(line.x)
    x, y, style = line.x[finite], line.y[finite], line.style()
    shown = _thinned(x, y)
    # Thresholds fall, and a cost holds down to the next of them.
    ax.step(x[shown], y[shown], where="post", **style)
    if finite[best := int(line.y.argmin())]:
        ax.plot(line.x[best], line.y[best], "o", color=style["color"], markersize=5)
    return add_legend(ax, "best")


def _unit_square(ax: "Axes | None", x: str, y: str, *, diagonal: bool) -> "Axes":
    ax = new_axes(ax, _SQUARE)
    if diagonal and not ax.lines:
        ax.plot([0, 1], [0, 1], color=GREY, linewidth=1.2, linestyle=":")
    ax.set(xlabel=x, ylabel=y, xlim=(-0.015, 1.015), ylim=(-0.015, 1.015))
    return ax


def _thinned(x: Array, y: Array) -> Array:
    """Points that draw the same picture: the first and the last in each tiny cell."""
    if len(x) <= _MAX_POINTS:
        return np.arange(len(x))
    cells = [np.floor((v - v.min()) / (np.ptp(v) or 1) * _MAX_POINTS / 2) for v in (x, y)]
    moves = np.any(np.diff(cells) != 0, axis=0)
    return np.flatnonzero(np.append(True, moves) | np.append(moves, True))


def _explain(ax: "Axes", line: Line, reason: str) -> "Axes":
    text = textwrap.fill(f"{plain_label(line.model)}: {reason}", 60)
    height = 0.9 - 0.08 * len(ax.texts)
    ax.text(0.03, height, text, transform=ax.transAxes, color=GREY, fontsize="small")
    return ax

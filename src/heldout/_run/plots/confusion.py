"""A confusion matrix as a heat map."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from heldout._render.style import INK, distinct_labels, new_axes
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_WITH_COUNTS = 20
_MAX_NAMED = 60


def draw_confusion(ax: "Axes | None", labels: Sequence[str], counts: Array) -> "Axes":
    from matplotlib.colors import PowerNorm
    from matplotlib.ticker import PercentFormatter

    k = len(labels)
    side = min(3.6 + 0.2 * k, 10)
    ax = new_axes(ax, (side + 1, side))
    ax.grid(False)
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)
    # Mistakes are small shares, which a linear scale would leave white.
    image = ax.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), interpolation="nearest")
    ax.figure.colorbar(
        image, ax=ax, shrink=0.7, label="Share of the true class", format=PercentFormatter(1, 0)
    ).set_ticks([0, 0.01, 0.05, 0.1, 0.25, 0.5, 1])
    ticks, size = range(0, k, -(-k // _MAX_NAMED)), 10 if k <= 10 else 8 if k <= 30 else 7
    names = distinct_labels(labels, 18)[:: ticks.step]
    upright = max(map(len, names)) * len(names) > 40
    ax.set_xticks(ticks, names, fontsize=size, rotation=90 if upright else 0)
    ax.set_yticks(ticks, names, fontsize=size)
    ax.set(xlabel="Called", ylabel="Truth")
    if k <= _MAX_WITH_COUNTS:
        for (i, j), count in np.ndenumerate(counts):
            if count or k <= 5:
                colour = "white" if shares[i, j] > 0.4 else INK
                ax.text(j, i, _short(count, k), ha="center", va="center", color=colour, size=size)
    return ax


def _short(count: float, classes: int) -> str:
    if classes > 5 and count >= 1000:
        return f"{count / 1e6:.3g}M" if count >= 999_500 else f"{count / 1e3:.3g}k"
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"

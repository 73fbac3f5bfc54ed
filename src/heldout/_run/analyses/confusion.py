"""A confusion matrix, as a table and as a heat map."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.printable import printable
from heldout._render.result import Result
from heldout._render.style import INK, Colour, add_title, chosen_colour, distinct_labels, new_axes
from heldout._util.arguments import whole_number
from heldout._util.text import shorten
from heldout._util.types import Array, Axes
from heldout.metrics._sample import Sample

# With more classes, the counts fit neither a line of text nor a plot's cells.
_MAX_CLASSES_WITH_COUNTS = 20
# With more, the names on an axis overlap, so only some are written.
_MAX_CLASSES_NAMED, _SOME_NAMES = 60, 20
# With more cells along a side, a single one is too small to see, so neighbours are merged.
_MAX_CELLS = 150
# Up to this many, a cell has room for every digit, and zeros do not crowd the plot.
FEW_CLASSES = 5
# How bright red, green and blue look (ITU-R BT.601), and below what a cell needs white text.
_LUMA, _DARK = (0.299, 0.587, 0.114), 0.5


@dataclass(frozen=True)
class Confusion(Result):
    """Counts with true classes as rows and predicted classes as columns.

    With weights, the counts are sums of weights. A row counts each time that it was tested.
    """

    labels: tuple[str, ...]
    counts: tuple[tuple[float, ...], ...]
    repeats: int = 1

    @cached_property
    def _matrix(self) -> Array:
        return np.array(self.counts)

    def to_frame(self) -> pd.DataFrame:
        return printable(
            pd.DataFrame(
                self.counts,
                index=pd.Index(self.labels, name="truth"),
                columns=pd.Index(self.labels, name="prediction"),
            )
        )

    def rates(self) -> pd.DataFrame:
        """Each class against the rest: its count, recall, precision, specificity and F1."""
        counts = self._matrix
        right, actual, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
        others = actual.sum() - actual
        with np.errstate(divide="ignore", invalid="ignore"):
            columns = {
                "count": actual,
                "recall": right / actual,
                "precision": right / predicted,
                "specificity": 1 - (predicted - right) / others,
                "f1": 2 * right / (actual + predicted),
            }
        return printable(pd.DataFrame(columns, index=pd.Index(self.labels, name="class")))

    def most_confused(self, n: int = 10) -> pd.DataFrame:
        """The commonest mistakes. `share` is the proportion of the true class's rows."""
        counts, labels = self._matrix, np.array(self.labels)
        true, predicted = np.nonzero((counts != 0) & ~np.eye(len(counts), dtype=bool))
        count = counts[true, predicted]
        table = pd.DataFrame(
            {"truth": labels[true], "prediction": labels[predicted], "count": count}
        )
        table["share"] = count / counts.sum(axis=1)[true]
        table = table.sort_values(["count", "share"], ascending=False, ignore_index=True)
        return printable(table.head(whole_number(n, "the number of pairs", least=1)))

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """A cell's shade is its proportion of the true class, up to `color`. `label` is a title."""
        return add_title(_draw(ax, self.labels, self._matrix, color), label)

    def _blocks(self) -> Sequence[Block]:
        return [confusion_table(self), confusion_notes(self)]


def confusion_of(sample: Sample, repeats: int) -> Confusion | None:
    """None where there are no predicted labels."""
    if sample.classes is None or sample.outputs.prediction is None:
        return None
    codes = sample.classes.shown_codes
    matrix = sample.confusion[np.ix_(codes, codes)]
    # Among many classes most cells are zero, and these share one object.
    counts, filled = np.empty(matrix.shape, dtype=object), matrix != 0
    counts.fill(matrix.dtype.type(0).item())
    counts[filled] = matrix[filled]
    return Confusion(sample.classes.shown_names, tuple(map(tuple, counts.tolist())), repeats)


def confusion_table(confusion: Confusion) -> TextTable:
    rates, labels = confusion.rates(), confusion.labels
    header, counts = ["class", "count"], rates[["count"]].to_numpy()
    if len(labels) <= _MAX_CLASSES_WITH_COUNTS:
        header = ["true \\ predicted", *(shorten(label, 20) for label in labels)]
        counts = np.array(confusion.counts)
    lines = zip(labels, counts, rates[["recall", "precision"]].to_numpy(), strict=True)
    rows = [
        [label, *map(_count_text, cells), *("n/a" if np.isnan(r) else f"{r:.3f}" for r in own)]
        for label, cells, own in lines
    ]
    return TextTable([*header, "recall", "precision"], rows)


def confusion_notes(confusion: Confusion) -> list[Paragraph]:
    notes = commonest_mistakes(confusion, 5)
    if confusion.repeats > 1:
        notes.append(f"A row is counted once for each of its {confusion.repeats} predictions.")
    return [Paragraph(note) for note in notes]


def commonest_mistakes(confusion: Confusion | None, most: int) -> list[str]:
    """A sentence, where there are more than two classes."""
    if confusion is None or len(confusion.labels) <= 2:
        return []
    pairs = [
        f"{shorten(true, 20)!r} predicted as {shorten(predicted, 20)!r} ({proportion:.0%})"
        for true, predicted, _, proportion in confusion.most_confused(most).itertuples(index=False)
    ]
    return [f"Most confused: {', '.join(pairs)}."] if pairs else []


def _count_text(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 or count == int(count) else f"{count:.3g}"


def _draw(ax: Axes | None, labels: Sequence[str], counts: Array, color: Colour | None) -> Axes:
    from matplotlib.colors import LinearSegmentedColormap, PowerNorm
    from matplotlib.ticker import PercentFormatter

    k = len(labels)
    side = min(3.6 + 0.2 * k, 10)
    ax = new_axes(ax, (side + 1, side))
    ax.grid(False)
    totals = counts.sum(axis=1, keepdims=True)
    proportions = counts / np.where(totals > 0, totals, 1)
    merged = math.ceil(k / _MAX_CELLS)
    starts = np.arange(0, k, merged)
    shades = np.maximum.reduceat(np.maximum.reduceat(proportions, starts), starts, axis=1)
    end = len(starts) * merged - 0.5
    # Unresampled, a cell is one pixel in a report, whatever the size of the plot.
    resampling = "nearest" if merged == 1 else "none"
    # Mistakes are small proportions, which a linear scale would leave white.
    image = ax.imshow(
        shades,
        interpolation=resampling,
        extent=(-0.5, end, end, -0.5),
        cmap="Blues"
        if color is None
        else LinearSegmentedColormap.from_list("", ["white", chosen_colour(color)]),
        norm=PowerNorm(0.5, 0, 1),
    )
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.7, format=PercentFormatter(1, 0))
    largest = f" (the largest in each block of {merged} by {merged} cells)" * (merged > 1)
    bar.set_label(f"Proportion of the true class{largest}")
    bar.set_ticks([0, 0.01, 0.05, 0.1, 0.25, 0.5, 1])
    ticks = range(0, k, 1 if k <= _MAX_CLASSES_NAMED else math.ceil(k / _SOME_NAMES))
    size = 10 if k <= 10 else 8 if k <= 30 else 7
    names = distinct_labels(labels, 18)[:: ticks.step]
    upright = max(map(len, names)) * len(names) > 40
    ax.set_xticks(ticks, names, fontsize=size, rotation=90 if upright else 0)
    ax.set_yticks(ticks, names, fontsize=size)
    ax.set(xlabel="Predicted label", ylabel="True label")
    if k <= _MAX_CLASSES_WITH_COUNTS:
        for (i, j), count in np.ndenumerate(counts):
            if count or k <= FEW_CLASSES:
                brightness = np.dot(image.to_rgba(proportions[i, j])[:3], _LUMA)
                colour = "white" if brightness < _DARK else INK
                ax.text(j, i, _cell(count, k), ha="center", va="center", color=colour, size=size)
    return ax


def _cell(count: float, classes: int) -> str:
    if classes > FEW_CLASSES and count >= 1000:
        return f"{count / 1e6:.3g}M" if count >= 999_500 else f"{count / 1e3:.3g}k"
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"

"""A confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.printable import printable
from heldout._render.result import Result
from heldout._run.plots.confusion import draw_confusion
from heldout._util.arguments import whole_number
from heldout._util.text import shorten
from heldout.metrics._sample import Sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_CLASSES_PRINTED = 20


@dataclass(frozen=True)
class Confusion(Result):
    """Counts with true classes as rows and called classes as columns.

    With weights, the counts are sums of weights. A row counts each time that it was tested.
    """

    labels: tuple[str, ...]
    counts: tuple[tuple[float, ...], ...]
    repeats: int = 1

    @classmethod
    def _of(cls, sample: Sample, repeats: int) -> "Confusion":
        assert sample.classes is not None
        codes = sample.classes.shown_codes
        counts = sample.confusion[np.ix_(codes, codes)].tolist()
        return cls(sample.classes.shown_names, tuple(map(tuple, counts)), repeats)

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
        counts = np.array(self.counts)
        right, actual, called = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
        others = actual.sum() - actual
        with np.errstate(divide="ignore", invalid="ignore"):
            columns = {
                "count": actual,
                "recall": right / actual,
                "precision": right / called,
                "specificity": 1 - (called - right) / others,
                "f1": 2 * right / (actual + called),
            }
        return printable(pd.DataFrame(columns, index=pd.Index(self.labels, name="class")))

    def most_confused(self, n: int = 10) -> pd.DataFrame:
        """The commonest mistakes. `share` is of the true class's rows."""
        counts, labels = np.array(self.counts), np.array(self.labels)
        true, called = np.nonzero(counts * ~np.eye(len(counts), dtype=bool))
        count = counts[true, called]
        table = pd.DataFrame({"truth": labels[true], "prediction": labels[called], "count": count})
        table["share"] = count / counts.sum(axis=1)[true]
        table = table.sort_values(["count", "share"], ascending=False, ignore_index=True)
        return printable(table.head(whole_number(n, "the number of pairs", least=1)))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A cell's shade is its share of the true class."""
        return draw_confusion(ax, self.labels, np.array(self.counts))

    def _mistakes(self, most: int) -> list[Paragraph]:
        pairs = [
            f"{shorten(true, 20)!r} called {shorten(called, 20)!r} ({share:.0%})"
            for true, called, _, share in self.most_confused(most).itertuples(index=False)
        ]
        return [Paragraph(f"Most confused: {', '.join(pairs)}.")] if pairs else []

    def _blocks(self) -> Sequence[Block]:
        matrix = len(self.labels) <= _MAX_CLASSES_PRINTED
        rates = self.rates()
        header = ["truth \\ called", *(shorten(label, 20) for label in self.labels)]
        header = header if matrix else ["class", "count"]
        counts = self.counts if matrix else rates[["count"]].to_numpy()
        rows = [
            [label, *map(_count_text, cells), *(f"{r:.3f}".replace("nan", "n/a") for r in shares)]
            for label, cells, shares in zip(
                self.labels, counts, rates[["recall", "precision"]].to_numpy(), strict=True
            )
        ]
        remarks = self._mistakes(5) if len(self.labels) > 2 else []
        if self.repeats > 1:
            text = f"A row is counted in each of the {self.repeats} repeats that tested it."
            remarks.append(Paragraph(text))
        return [TextTable([*header, "recall", "precision"], rows), remarks]


def _count_text(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 or count == int(count) else f"{count:.3g}"

"""A confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from heldout._core.layout import Block, Grid, Paragraph
from heldout._core.result import Result
from heldout._core.text import shorten
from heldout.metrics._sample import Sample


@dataclass(frozen=True)
class Confusion(Result):
    """Counts with true classes as rows and called classes as columns.

    With weights, the counts are sums of weights. With repeats, a row is counted in each.
    """

    labels: tuple[str, ...]
    counts: tuple[tuple[float, ...], ...]
    repeats: int = 1

    @classmethod
    def _of(cls, sample: Sample, repeats: int) -> "Confusion":
        assert sample.classes is not None
        return cls(sample.classes.names, tuple(map(tuple, sample.confusion.tolist())), repeats)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            self.counts,
            index=pd.Index(self.labels, name="truth"),
            columns=pd.Index(self.labels, name="prediction"),
        )

    def _blocks(self) -> Sequence[Block]:
        header = ["truth \\ called", *(shorten(label, 20) for label in self.labels)]
        rows = [
            [label, *(f"{count:,.0f}" for count in counts)]
            for label, counts in zip(self.labels, self.counts, strict=True)
        ]
        repeated = f"Each row of the data is counted in each of {self.repeats} repeats."
        return [Grid(header, rows), [Paragraph(repeated)] if self.repeats > 1 else []]

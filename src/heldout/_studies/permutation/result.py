"""What `permutation_test` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from heldout._checks.finding import Finding, finding_paragraph
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.summary import Summary
from heldout._results.tabled import Tabled
from heldout._store.folder import StoredFolder
from heldout._studies.permutation.plot import draw_permutations
from heldout._util.text import count_of, format_level, format_number, join_words
from heldout._util.types import Array, Json

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest(Tabled):
    """The metric on the real labels (`value`) beside its values on `permuted` ones.

    A permutation that has no value is None, counts in `as_good`, and is explained in `findings`.
    """

    _kind: ClassVar[str] = "permutation_test"

    task: str
    rows: int
    models: tuple[str, ...]
    plan: str
    shuffling: str
    metric: str
    value: float
    permutations: int
    as_good: int
    p_value: float
    level: float
    permuted: tuple[float | None, ...]
    notes: tuple[str, ...]
    findings: tuple[Finding, ...]
    provenance: Json

    def to_frame(self) -> pd.DataFrame:
        """The metric's value on the real labels, in the first row, and on each permutation."""
        labels = ["real", *["permuted"] * self.permutations]
        values = np.array([self.value, *self.permuted], dtype=float)
        return Summary({"labels": labels, "value": values})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A histogram of the permutations' values, with the real one marked."""
        return draw_permutations(self._defined, self.value, self.metric, self._p_text, ax)

    @property
    def _defined(self) -> Array:
        return np.array([value for value in self.permuted if value is not None])

    @property
    def _p_text(self) -> str:
        return f"p = {self.p_value:.3g}"

    def _blocks(self) -> Sequence[Block]:
        chosen = ", and so was the choice of a model" if len(self.models) > 1 else ""
        method = (
            f"{join_words(self.models)} on {count_of(self.rows, 'row')}, by {self.plan}. Labels "
            f"were {self.shuffling}. All fitting and tuning was done again each time{chosen}."
        )
        return [
            Paragraph(self._verdict(), "verdict"),
            self._grid(),
            Paragraph(f"Tested: {method}"),
            [
                *(finding_paragraph(finding) for finding in self.findings),
                *map(Paragraph, self.notes),
            ],
        ]

    def _verdict(self) -> str:
        alpha = round(1 - self.level, 12)
        evidence = (
            f"{self.as_good or 'none'} of {count_of(self.permutations, 'permutation')} of the "
            f"labels did as well as the real ones ({self._p_text})"
        )
        if self.p_value <= alpha:
            if any(finding.severity == "error" for finding in self.findings):
                return f"Better than chance, but the error below may be the cause: {evidence}."
            return f"This procedure has skill: {evidence}."
        if 1 / (1 + self.permutations) > alpha:
            needed = math.ceil(1 / alpha) - 1
            return f"Too few permutations to tell: {evidence}. Use at least {needed}."
        return f"No skill was found: {evidence}. That does not show that there is none."

    def _grid(self) -> TextTable:
        header = ("labels", self.metric, f"middle {format_level(self.level)}")
        if not len(values := self._defined):
            return TextTable(header, [("real", format_number(self.value), "")])
        low, high = np.quantile(values, [(1 - self.level) / 2, (1 + self.level) / 2]).tolist()
        width = (high - low) / 5
        real, mean, *ends = (
            format_number(v, width) for v in (self.value, values.mean(), low, high)
        )
        return TextTable(header, [("real", real, ""), ("permuted", mean, " to ".join(ends))])

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        return cls(**cls._fields_from(stored.manifest))

"""The fields and tables of a ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from heldout._render.blocks import Block, Paragraph
from heldout._render.printable import printable
from heldout._render.result import Result
from heldout._render.summary import Summary
from heldout._results.base import StudyResult
from heldout._util.text import format_p
from heldout._util.types import Json
from heldout.stats._multiple_comparisons import OmnibusTest


@dataclass(frozen=True)
class RankedPair(Result):
    """Two models, of which `a` has the better mean rank or an equal one."""

    a: str
    b: str
    # In mean rank, a minus b.
    difference: float
    # The data sets on which a is better, equal and worse.
    wins: int
    ties: int
    losses: int
    p_nemenyi: float
    p_wilcoxon: float
    p_wilcoxon_holm: float
    # The model that the ranking's `post_hoc` test shows to be better, if either.
    better: str | None

    def _blocks(self) -> Sequence[Block]:
        return [
            Paragraph(
                f"{self.a} against {self.b}: won {self.wins}, tied {self.ties}, "
                f"lost {self.losses}; p {format_p(self.p_nemenyi)} (Nemenyi), "
                f"{format_p(self.p_wilcoxon_holm)} (Wilcoxon-Holm)"
            )
        ]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RankingResult(StudyResult):
    """The fields and tables of a `Ranking`."""

    metric: str | None
    higher_is_better: bool
    level: float
    post_hoc: str
    datasets: tuple[str, ...]
    # Each model's score on each of the data sets.
    scores: Mapping[str, tuple[float, ...]]
    mean_ranks: Mapping[str, float]
    friedman: OmnibusTest
    iman_davenport: OmnibusTest
    # Nemenyi's for all pairs, and Bonferroni and Dunn's for one model against the others.
    critical_difference: float
    critical_difference_to_control: float
    comparisons: tuple[RankedPair, ...]
    notes: tuple[str, ...]
    provenance: Json
    _kind: ClassVar[str] = "ranking"

    @property
    def groups(self) -> tuple[tuple[str, ...], ...]:
        """The longest runs of neighbours in rank among which no difference is shown."""
        names = list(self.mean_ranks)
        place = {name: i for i, name in enumerate(names)}
        # A run that ends at a model starts after every model that differs from one within it.
        starts = [0] * len(names)
        for pair in self.comparisons:
            if pair.better is not None:
                for end in range(place[pair.b], len(names)):
                    starts[end] = max(starts[end], place[pair.a] + 1)
        return tuple(
            tuple(names[start : end + 1])
            for end, start in enumerate(starts)
            if start < end and start not in starts[end + 1 :]
        )

    def summary(self) -> Summary:
        """Each model's mean rank, its median score, and how many others it is shown to beat."""
        winners = [pair.better for pair in self.comparisons]
        columns = {
            "mean_rank": dict(self.mean_ranks),
            "median": pd.DataFrame(dict(self.scores)).median(),
            "beats": {name: winners.count(name) for name in self.mean_ranks},
        }
        return Summary(columns, index=pd.Index(list(self.mean_ranks), name="model"))

    @property
    def pairs(self) -> pd.DataFrame:
        """`comparisons` as a table."""
        return printable(pd.DataFrame([pair.to_dict() for pair in self.comparisons]))

    def to_dict(self) -> Json:
        return super().to_dict() | {"groups": [list(group) for group in self.groups]}

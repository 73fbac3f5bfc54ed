"""The result of `rank`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from heldout._render.blocks import Block, Paragraph
from heldout._render.printable import printable
from heldout._render.result import Result
from heldout._render.summary import Summary
from heldout._results.tabled import Storable
from heldout._store.folder import StoredFolder
from heldout._studies.rank.report import TEST_NAMES, screen
from heldout._util.text import format_level, format_p
from heldout._util.types import Json
from heldout.stats._multiple_comparisons import OmnibusTest

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
class Ranking(Storable):
    """Models by their mean rank over data sets, best first. Rank 1 is best."""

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
        """A row a model: its mean rank, its median score, and how many it is shown to beat."""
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

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The critical-difference diagram. A bar joins models that the test cannot tell apart."""
        from heldout._studies.rank.plot import draw_critical_difference

        critical = self.critical_difference if self.post_hoc == "nemenyi" else None
        caption = (
            f"Mean rank on {len(self.datasets):,} data sets; 1 is best. A bar joins models "
            f"not shown to differ ({TEST_NAMES[self.post_hoc]}, {format_level(self.level)})."
        )
        return draw_critical_difference(self.mean_ranks, self.groups, critical, caption, ax)

    def to_dict(self) -> Json:
        return super().to_dict() | {"groups": [list(group) for group in self.groups]}

    def _blocks(self) -> Sequence[Block]:
        return screen(self)

    def __repr__(self) -> str:
        return str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ranking._from_dict, (self.to_dict(),)

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        return cls._from_dict(stored.manifest)

    @classmethod
    def _from_dict(cls, stored: Json) -> Self:
        plain = (
            *("metric", "higher_is_better", "level", "post_hoc", "mean_ranks", "provenance"),
            *("critical_difference", "critical_difference_to_control"),
        )
        return cls(
            **{key: stored[key] for key in plain},
            datasets=tuple(stored["datasets"]),
            scores={name: tuple(scores) for name, scores in stored["scores"].items()},
            friedman=_omnibus(**stored["friedman"]),
            iman_davenport=_omnibus(**stored["iman_davenport"]),
            comparisons=tuple(RankedPair(**pair) for pair in stored["comparisons"]),
            notes=tuple(stored["notes"]),
        )


def _omnibus(df: Any, **estimates: Any) -> OmnibusTest:
    # JSON holds an infinite F as text.
    numbers = {name: float(value) for name, value in estimates.items()}
    return OmnibusTest(tuple(df) if isinstance(df, list) else df, **numbers)

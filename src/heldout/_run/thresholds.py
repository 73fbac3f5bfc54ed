"""What a run of predictions made elsewhere knows beyond its record."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from heldout._render.blocks import Block, Paragraph
from heldout._render.result import Result
from heldout._util.text import format_number
from heldout._util.types import Json
from heldout.stats import Estimate
from heldout.stats._results import format_estimate


@dataclass(frozen=True)
class BestThreshold(Result):
    """The threshold of least cost on all rows, what it appears to cost, and what it will cost.

    `cost` is cross-fitted: each row is called at a threshold that was learned without it.
    """

    threshold: float | None
    apparent_cost: float | None
    cost: Estimate
    reason: str | None = None

    @classmethod
    def _lacking(cls, reason: str, level: float) -> "BestThreshold":
        return cls(None, None, Estimate(None, None, None, level, "none", reason), reason)

    def _blocks(self) -> Sequence[Block]:
        if self.threshold is None:
            return [Paragraph(f"There is no best threshold: {self.reason}.")]
        return [
            Paragraph(
                f"The threshold {format_threshold(self.threshold)} costs "
                f"{format_estimate(self.cost)} a row. "
                f"On the rows that chose it, it seems to cost {format_number(self.apparent_cost)}."
            )
        ]


@dataclass(frozen=True)
class FoldValues(Result):
    """The run's metric in each fold, and its mean over the folds where it is defined."""

    metric: str
    labels: tuple[str, ...]
    values: tuple[float | None, ...]
    mean: float | None
    reason: str | None = None

    @classmethod
    def _of(cls, metric: str, labels: Sequence[str], values: Sequence[float]) -> "FoldValues":
        defined = [value for value in values if not math.isnan(value)]
        lacking = len(values) - len(defined)
        return cls(
            metric,
            tuple(labels),
            tuple(None if math.isnan(value) else value for value in values),
            fmean(defined) if defined else None,
            f"undefined in {lacking} of {len(values)} folds" if lacking else None,
        )

    def _text(self, most: int) -> str:
        text = ", ".join(map(format_number, self.values[:most]))
        if len(self.values) > most:
            text += f" and {len(self.values) - most:,} more"
        mean = f"mean {format_number(self.mean)}"
        if self.reason is None:
            return f"{text}; {mean}"
        return f"{text}; {self.reason}" + ("" if self.mean is None else f", the others' {mean}")

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(f"{self.metric} by fold: {self._text(len(self.values))}.")]


@dataclass(frozen=True, eq=False)
class Scoring:
    # By model: the threshold that was given, or that the rule picks on all the rows.
    thresholds: Mapping[str, float | None]
    best: Mapping[str, BestThreshold]
    # The user's names of the folds, by their numbers. Empty without folds.
    folds: tuple[object, ...] = ()

    @classmethod
    def restore(cls, manifest: Json) -> "Scoring":
        models = manifest["models"]
        best = {n: m["best_threshold"] for n, m in models.items() if "best_threshold" in m}
        return cls(
            {name: model.get("threshold") for name, model in models.items()},
            {n: BestThreshold(**b | {"cost": Estimate(**b["cost"])}) for n, b in best.items()},
            tuple(manifest["details"]["fold_labels"]),
        )


def format_threshold(threshold: float | None) -> str:
    """The extremes stand for calling no row, and every row."""
    if threshold is None:
        return "n/a"
    if abs(threshold) > 1e308 or threshold == math.nextafter(1, 2):
        return "above every score" if threshold > 0 else "below every score"
    # Near 1, it is the distance from 1 that needs three digits.
    nines = -math.floor(math.log10(1 - threshold)) - 1 if 0.99 < threshold < 1 else 0
    return f"{threshold:,.0f}" if 1000 <= abs(threshold) < 1e15 else f"{threshold:.{3 + nines}g}"

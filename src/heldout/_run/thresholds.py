"""Decision thresholds: the one of least cost, the extreme ones, and how they are written."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from heldout._render.blocks import Block, Paragraph
from heldout._render.result import Result
from heldout._util.text import format_number
from heldout.stats import Estimate
from heldout.stats._results import format_estimate


@dataclass(frozen=True)
class BestThreshold(Result):
    """The threshold of least cost on all rows, with its apparent and its expected cost.

    `cost` is cross-fitted: each row is labelled at a threshold that was learned without it.
    """

    threshold: float | None
    apparent_cost: float | None
    cost: Estimate
    reason: str | None = None

    def _blocks(self) -> Sequence[Block]:
        return [best_threshold_sentence(self)]


def best_threshold_sentence(best: BestThreshold) -> Paragraph:
    if best.threshold is None:
        return Paragraph(f"There is no best threshold: {best.reason}.")
    return Paragraph(
        f"The threshold {format_threshold(best.threshold)} costs {format_estimate(best.cost)} per "
        f"row. On the rows that chose it, it seems to cost {format_number(best.apparent_cost)}."
    )


def predicts_one_class(threshold: float | None) -> bool:
    """Whether a learned threshold is one of those that stand for no row, or for every row."""
    return threshold in (sys.float_info.max, -sys.float_info.max, math.nextafter(1, 2))


def format_threshold(threshold: float | None) -> str:
    if threshold is None:
        return "n/a"
    if predicts_one_class(threshold):
        return "above every score" if threshold > 0 else "below every score"
    # Near 1, it is the distance from 1 that needs three digits.
    nines = -math.floor(math.log10(1 - threshold)) - 1 if 0.99 < threshold < 1 else 0
    return f"{threshold:,.0f}" if 1000 <= abs(threshold) < 1e15 else f"{threshold:.{3 + nines}g}"

"""The lines of a learning curve's tables."""

from dataclasses import dataclass
from typing import Any

from heldout._studies.conditions.result import Line


@dataclass(frozen=True)
class Point(Line):
    """One model at one x. A point that could not be fitted has no value, and a `reason`.

    `difference` is this point minus the model's reference point, paired row by row: the largest
    size, the least corruption, or a parameter's best value.
    """

    model: str
    x: Any
    value: float | None
    low: float | None
    high: float | None
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None
    # On a parameter curve: the metric on the training rows, and the mark of the best point.
    training: float | None = None
    optimistic: bool = False
    reason: str | None = None


@dataclass(frozen=True)
class Trend(Line):
    """The paired change from x = `start` to x = `end`, where the curve ends."""

    model: str
    start: Any
    end: Any
    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None
    # "improving", "worsening", or "unclear" when the data cannot tell.
    direction: str


@dataclass(frozen=True)
class Crossing(Line):
    """`overtaking` is behind `overtaken` at x = `start`, and ahead at x = `end`."""

    overtaking: str
    overtaken: str
    start: Any
    end: Any
    # Each model is significantly ahead somewhere on its own side of the crossing.
    clear: bool

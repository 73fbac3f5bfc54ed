"""An estimate with its confidence interval, and a difference with its test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from heldout._render.blocks import Block, Paragraph
from heldout._render.result import Result
from heldout._util.text import format_level, format_number, format_p


@dataclass(frozen=True)
class Estimate(Result):
    """A value and its confidence interval. What is undefined is None, and `reason` says why.

    `reason` also says when some folds had no value and were left out.
    """

    value: float | None
    low: float | None
    high: float | None
    level: float
    method: str
    reason: str | None = None

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(format_estimate(self))]


@dataclass(frozen=True)
class Comparison(Result):
    """The difference a minus b, its confidence interval, and a two-sided p-value.

    `p_adjusted` is after Holm's correction for all the pairs of a run.
    """

    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None
    method: str
    level: float = 0.95
    a: str = "a"
    b: str = "b"
    metric: str | None = None
    p_adjusted: float | None = None
    reason: str | None = None

    def _text(self) -> str:
        text = f"{self.a} minus {self.b}" + (f" in {self.metric}" if self.metric else "")
        text += f": {format_value(self)}"
        if self.low is not None:
            text += f" ({format_level(self.level)} confidence interval {format_interval(self)})"
        if self.p_value is None:
            return f"{text}; no test: {self.reason}"
        text += f", p {format_p(self.p_value)}"
        if self.p_adjusted is not None:
            text += f" ({format_p(self.p_adjusted)} after Holm's correction)"
        return text

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(self._text())]


@dataclass(frozen=True, kw_only=True)
class SampledEstimate(Estimate):
    """An estimate that knows its sampling variance."""

    variance: float | None

    @property
    def standard_error(self) -> float | None:
        return None if self.variance is None else math.sqrt(self.variance)

    def _blocks(self) -> Sequence[Block]:
        caveat = f"; {self.reason}" if self.reason and self.low is not None else ""
        return [Paragraph(format_estimate(self) + caveat)]


@dataclass(frozen=True, kw_only=True)
class PairedTest(Comparison):
    """A comparison with the statistic behind its p-value. An F statistic has two `df`."""

    statistic: float | None
    df: int | tuple[int, int] | None = None
    standard_error: float | None = None

    def _details(self) -> list[str]:
        df = " and ".join(map(str, self.df)) if isinstance(self.df, tuple) else self.df
        return [f"statistic {format_number(self.statistic)}", *([f"df {df}"] if df else [])]

    def _blocks(self) -> Sequence[Block]:
        caveat = f"; {self.reason}" if self.reason and self.p_value is not None else ""
        details = f"{self.method}: {', '.join(self._details())}{caveat}"
        return [[Paragraph(self._text()), Paragraph(details)]]


def reversed_pair(pair: Comparison) -> Comparison:
    difference, low, high = (v and -v for v in (pair.difference, pair.high, pair.low))
    return replace(pair, a=pair.b, b=pair.a, difference=difference, low=low, high=high)


def _width(result: Estimate | Comparison) -> float | None:
    return None if result.low is None or result.high is None else result.high - result.low


def format_value(result: Estimate | Comparison) -> str:
    """The value or the difference, with as many digits as its interval supports."""
    value = result.value if isinstance(result, Estimate) else result.difference
    return format_number(value, _width(result))


def format_interval(result: Estimate | Comparison) -> str:
    if result.method == "exact":
        return "exact"
    if (width := _width(result)) is None:
        return "n/a"
    return f"{format_number(result.low, width)} to {format_number(result.high, width)}"


def format_estimate(estimate: Estimate) -> str:
    """The value with its interval, or with the reason why it has none."""
    if estimate.value is None:
        return f"undefined: {estimate.reason}"
    value, interval = format_value(estimate), format_interval(estimate)
    if estimate.low is None:
        return f"{value} (no interval: {estimate.reason})"
    if estimate.method == "exact":
        return f"{value} (exact)"
    return f"{value} ({format_level(estimate.level)} confidence interval {interval})"

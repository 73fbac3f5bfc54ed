"""A value with its interval, and a difference with its test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from heldout._render.blocks import Block, Paragraph
from heldout._render.result import Result
from heldout._util.text import format_level, format_number, format_p


def _width(low: float | None, high: float | None) -> float | None:
    return None if low is None or high is None else high - low


def _range_text(low: float | None, high: float | None) -> str:
    width = _width(low, high)
    return (
        "n/a" if width is None else f"{format_number(low, width)} to {format_number(high, width)}"
    )


@dataclass(frozen=True)
class Estimate(Result):
    """A value and its interval. What is undefined is None, and `reason` says why.

    `reason` also says when some folds had no value and were left out.
    """

    value: float | None
    low: float | None
    high: float | None
    level: float
    method: str
    reason: str | None = None

    def _value_text(self) -> str:
        return format_number(self.value, _width(self.low, self.high))

    def _range_text(self) -> str:
        return "exact" if self.method == "exact" else _range_text(self.low, self.high)

    def _text(self) -> str:
        if self.value is None:
            return f"undefined: {self.reason}"
        if self.low is None:
            return f"{self._value_text()} (no interval: {self.reason})"
        if self.method == "exact":
            return f"{self._value_text()} (exact)"
        return f"{self._value_text()} ({format_level(self.level)} interval {self._range_text()})"

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(self._text())]


@dataclass(frozen=True)
class Comparison(Result):
    """The difference a minus b, its interval, and a two-sided p-value.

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

    def _value_text(self) -> str:
        return format_number(self.difference, _width(self.low, self.high))

    def _range_text(self) -> str:
        return _range_text(self.low, self.high)

    def _text(self) -> str:
        text = f"{self.a} minus {self.b}" + (f" in {self.metric}" if self.metric else "")
        text += f": {self._value_text()}"
        if self.low is not None:
            text += f" ({format_level(self.level)} interval {self._range_text()})"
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
        return [Paragraph(self._text() + caveat)]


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

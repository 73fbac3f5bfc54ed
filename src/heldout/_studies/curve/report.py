"""A learning curve in plain words, and as a table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from heldout._render.blocks import TextTable
from heldout._studies.conditions.result import (
    number_within,
    range_text,
    reasons,
    signed_within,
    some_of,
)
from heldout._studies.curve.lines import Crossing, Point, Trend
from heldout._util.text import format_level, format_number, p_text, shorten
from heldout.stats._results import format_value

if TYPE_CHECKING:
    from heldout._studies.curve.result import LearningCurve

# Doubling the rows surely moved the model by less than this share of its lead over the baseline.
LEVELLED_OFF = 0.02
_REFERENCE = {"size": "the largest size", "parameter": "the best point"}


@dataclass(frozen=True)
class CurveText:
    curve: "LearningCurve"

    def verdict(self) -> str:
        trends = {trend.model: trend for trend in self.curve.trends}
        sentences = [
            self._of_model(model, [p for p in points if p.value is not None], trends.get(model))
            for model, points in self.curve._by_model.items()
        ]
        return " ".join([*sentences, *self._crossings()])

    def _of_model(self, model: str, fitted: list[Point], trend: Trend | None) -> str:
        if not fitted:
            return f"{model} has no value at any point."
        if trend is None and len(fitted) == 1:
            return f"{model} has a value at {self._at(fitted[0].x)} only, so it shows no trend."
        if self.curve.over == "parameter":
            return self._of_parameter(fitted, trend)
        assert trend is not None
        if self.curve.over == "size":
            return self._of_size(trend, fitted[-1])
        effect = {"worsening": "gets worse", "improving": "improves"}.get(trend.direction)
        first, last = (number_within(p.value, p.low, p.high) for p in (fitted[0], fitted[-1]))
        return (
            f"{model} {effect or 'is not shown to suffer'} from {self._span(trend)}: its "
            f"{self.curve._spoken} goes from {first} to {last}, by {_change(trend)}."
        )

    def _of_size(self, trend: Trend, last: Point) -> str:
        state, advice = {
            "improving": ("is still improving", ", so more rows should help"),
            "worsening": ("is getting worse", ""),
            "unclear": ("is not clearly improving", ""),
        }[trend.direction]
        lead = self.curve._sign * ((last.value or 0) - (self.curve.baseline.value or 0))
        bounds = [abs(bound) for bound in (trend.low, trend.high) if bound is not None]
        doubled = trend.end >= 1.5 * trend.start
        if doubled and bounds and max(bounds) < LEVELLED_OFF * lead:
            state, advice = "has levelled off", ", so more rows should add little"
        return (
            f"{trend.model} {state}: from {self._span(trend)} its {self.curve._spoken} "
            f"changes by {_change(trend)}{advice}."
        )

    def _of_parameter(self, fitted: list[Point], trend: Trend | None) -> str:
        best = next(point for point in fitted if point.optimistic)
        text = (
            f"{best.model} does best at {self._at(best.x)}, with {self.curve._spoken} "
            f"{number_within(best.value, best.low, best.high)}. That figure is optimistic, "
            "because the point was picked on the rows that judge it."
        )
        alike = [
            x_text(p.x)
            for p in fitted
            if p is not best and (p.difference_low or 0) <= 0 <= (p.difference_high or 0)
        ]
        if alike:
            text += f" The data cannot tell it from {some_of(alike, 'or')}."
        if trend is not None and best is fitted[-1] and trend.direction == "improving":
            text += " The curve is still improving at its end, so try larger values."
        elif trend and best is fitted[0] and best.x != 0 and x_text(fitted[1].x) not in alike:
            text += " The curve is still improving towards its start, so try smaller values."
        return text

    def _crossings(self) -> list[str]:
        points = self.curve._by_model.values()
        if sum(sum(p.value is not None for p in own) > 1 for own in points) < 2:
            return []
        by_pair: dict[frozenset[str], list[Crossing]] = {}
        for crossing in self.curve.crossings:
            pair = frozenset((crossing.overtaking, crossing.overtaken))
            by_pair.setdefault(pair, []).append(crossing)
        sentences = [text for own in by_pair.values() for text in self._of_pair(own)]
        return sentences or ["The curves do not cross."]

    def _of_pair(self, crossings: list[Crossing]) -> list[str]:
        clear = [crossing for crossing in crossings if crossing.clear]
        first = crossings[0]
        if not clear and len(crossings) > 1:
            return [
                f"{first.overtaken} and {first.overtaking} cross {len(crossings)} times, "
                "which could be chance."
            ]
        doubt = "" if clear else ", though that could be chance"
        return [
            f"{c.overtaking} overtakes {c.overtaken} between {self._span(c, 'and')}{doubt}."
            for c in clear or crossings
        ]

    def _at(self, x: Any) -> str:
        if self.curve.over == "parameter":
            return f"{self.curve.x_label} = {x_text(x)}"
        return f"{x_text(x)} {'rows' if self.curve.over == 'size' else self.curve.over}"

    def _span(self, line: Trend | Crossing, word: str = "to") -> str:
        if self.curve.over == "parameter":
            return f"{self._at(line.start)} {word} {x_text(line.end)}"
        return f"{x_text(line.start)} {word} {self._at(line.end)}"

    def table(self) -> TextTable:
        curve, parameter = self.curve, self.curve.over == "parameter"
        x = curve.x_label if parameter else "rows" if curve.over == "size" else curve.over
        header = ["model", shorten(x, 18), shorten(curve.metric, 18)]
        header += [f"{format_level(curve.level)} interval", "change", "its interval"]
        rows = [self._row(point) for point in curve.points]
        if not parameter:
            return TextTable(header, rows)
        # Rounded to a wide interval, the values would lose the shape that this table is for.
        rows = [
            [*row[:2], _finely(p.training, p), _finely(p.value, p), *row[3:]]
            for row, p in zip(rows, curve.points, strict=True)
        ]
        return TextTable([*header[:2], "training", *header[2:]], rows)

    @staticmethod
    def _row(point: Point) -> list[str]:
        row = [point.model, x_text(point.x)]
        if point.value is None:
            return [*row, "n/a", "see below", "", ""]
        row += [
            number_within(point.value, point.low, point.high),
            range_text(point.low, point.high),
        ]
        if point.difference is None:
            return [*row, *(("best", "(optimistic)") if point.optimistic else ("", ""))]
        bounds = point.difference_low, point.difference_high
        return [*row, signed_within(point.difference, *bounds), range_text(*bounds)]

    def details(self) -> list[str]:
        curve = self.curve
        lines = reasons(
            (p.model, f"at {self._at(p.x)}", p.reason) for p in curve.points if p.reason
        )
        if curve.over in ("noise", "missing"):
            lines.append(f"'{curve.over}' is the {curve.x_label}.")
        reference = _REFERENCE.get(curve.over, "the first point")
        lines.append(f"'change' is the paired difference from {reference}.")
        if curve.over == "parameter":
            lines.append("For an honest figure with this parameter tuned, use evaluate.")
        if curve.baseline.value is not None:
            lines.append(f"The baseline's {curve._spoken} is {format_value(curve.baseline)}.")
        return lines


def x_text(x: Any) -> str:
    if isinstance(x, bool) or not isinstance(x, int | float):
        return shorten(str(x), 24)
    return f"{x:,}" if isinstance(x, int) else f"{x:.6g}"


def _finely(value: float | None, point: Point) -> str:
    """With three digits, or more if the interval supports them."""
    width = abs(value or 0) / 10
    if point.low is not None and point.high is not None:
        width = min(width, point.high - point.low)
    return format_number(value, width)


def _change(trend: Trend) -> str:
    change = signed_within(trend.difference, trend.low, trend.high)
    if trend.low is None:
        return change
    return f"{change} ({range_text(trend.low, trend.high)}, {p_text(trend.p_value)})"

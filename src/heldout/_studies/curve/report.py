"""A learning curve's text, plot and methods paragraph."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._render.blocks import TextTable
from heldout._render.description import Description, Plot
from heldout._render.line_plot import Series, draw_learning_curves
from heldout._render.style import Colour, series_styles
from heldout._results.metric_words import spoken
from heldout._results.setup_text import sentences
from heldout._studies.conditions.report import (
    axis_label,
    count_undefined,
    describe_study,
    interval_text,
    listed_names,
    number_within,
    range_text,
    reason_notes,
    setting_text,
    sign_of,
    signed_within,
    sizes_are_means,
    tested_by,
    trained_models,
)
from heldout._studies.curve.result import Crossing, CurveResult, Point, Trend
from heldout._util.text import format_level, format_number, join_words, p_text, shorten
from heldout._util.types import Axes
from heldout.stats._results import format_value

# A curve has levelled off if doubling the rows surely moved the model by less than this fraction
# of its lead over the baseline. A last step of the second factor is near enough to a doubling.
_LEVELLED_OFF, _NEAR_DOUBLING = 0.02, 1.5
# More values of x than this would swamp the methods paragraph.
_MAX_POINTS_LISTED = 12
_REFERENCE = {"size": "the largest size", "parameter": "the best point"}


@dataclass(frozen=True, eq=False, repr=False)
class LearningCurve(CurveResult):
    """Models measured at several points, on the same splits and with the same random draws."""

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """Every model's curve with its confidence intervals."""
        series = {}
        for model, points in self._by_model.items():
            numbers = [(p.value, p.low, p.high, p.training) for p in points]
            best = next((i for i, point in enumerate(points) if point.optimistic), None)
            value, low, high, training = np.array(numbers, dtype=float).T
            series[model] = Series(value, low, high, training, best)
        return draw_learning_curves(
            ax,
            self._xs,
            series,
            self.baseline.value,
            (self.x_label, axis_label(self)),
            series_styles([*series], color, label),
        )

    def _describe(self) -> Description:
        advice = {
            "size": "A curve that is still improving at the right would gain from more rows.",
            "parameter": "A growing gap to the dashed line, which is on the training rows, is "
            "overfitting. The best point is picked with hindsight, so its value is optimistic.",
        }.get(self.over, "The flatter a curve, the better that model stands up to the damage.")
        caption = (
            f"Each dot is measured on held-out rows, and its bar is the {format_level(self.level)} "
            f"confidence interval. {advice}"
        )
        plot = Plot(f"The {spoken(self.metric)} against {self.x_label}", caption, self.plot)
        return describe_study(
            self,
            "Learning curve",
            self._verdict(),
            [self._table()],
            self._notes(),
            [plot],
            self._by_model,
        )

    def _methods(self) -> str:
        xs = [f"{x:.6g}" if isinstance(x, float) else str(x) for x in self._xs]
        many = len(xs) > _MAX_POINTS_LISTED
        at = f"{len(xs)} values from {xs[0]} to {xs[-1]}" if many else join_words(xs)
        by_size, paired = self.over == "size", len(xs) > 1
        return sentences(
            setting_text(self, self._setup, self._by_model, whole_folds=not by_size),
            f"The curve was taken over {self.x_label}, at {at}." + sizes_are_means(self) * by_size,
            "Each training set contained the smaller ones." if by_size and paired else None,
            count_undefined((point.value for point in self.points), "point"),
            interval_text(self, self._setup),
            f"All points shared their splits, and their differences were {tested_by(self._setup)}."
            if paired
            else None,
        )

    def _verdict(self) -> str:
        trends = {trend.model: trend for trend in self.trends}
        texts = [
            self._of_model(model, [p for p in points if p.value is not None], trends.get(model))
            for model, points in self._by_model.items()
        ]
        return " ".join([*texts, *self._crossings()])

    def _of_model(self, model: str, fitted: list[Point], trend: Trend | None) -> str:
        if not fitted:
            return f"{model} has no value at any point."
        if trend is None and len(fitted) == 1:
            return f"{model} has a value at {self._at(fitted[0].x)} only, so it shows no trend."
        if model in trained_models(self) and len({point.value for point in fitted}) == 1:
            value = number_within(fitted[0].value, fitted[0].low, fitted[0].high)
            return (
                f"{model} is not refitted, so no change to the training rows reaches it: its "
                f"{spoken(self.metric)} is {value} at every point."
            )
        if self.over == "parameter":
            return self._of_parameter(fitted, trend)
        assert trend is not None
        if self.over == "size":
            return self._of_size(trend, fitted[-1])
        effect = {"worsening": "gets worse", "improving": "improves"}.get(trend.direction)
        first, last = (number_within(p.value, p.low, p.high) for p in (fitted[0], fitted[-1]))
        return (
            f"{model} {effect or 'is not shown to suffer'} from {self._span(trend)}: its "
            f"{spoken(self.metric)} goes from {first} to {last}, by {_change(trend)}."
        )

    def _of_size(self, trend: Trend, last: Point) -> str:
        state, advice = {
            "improving": ("is still improving", ", so more rows should help"),
            "worsening": ("is getting worse", ""),
            "unclear": ("is not clearly improving", ""),
        }[trend.direction]
        lead = sign_of(self) * ((last.value or 0) - (self.baseline.value or 0))
        bounds = [abs(bound) for bound in (trend.low, trend.high) if bound is not None]
        doubled = trend.end >= _NEAR_DOUBLING * trend.start
        if doubled and bounds and max(bounds) < _LEVELLED_OFF * lead:
            state, advice = "has levelled off", ", so more rows should add little"
        return (
            f"{trend.model} {state}: from {self._span(trend)} its {spoken(self.metric)} "
            f"changes by {_change(trend)}{advice}."
        )

    def _of_parameter(self, fitted: list[Point], trend: Trend | None) -> str:
        best = next(point for point in fitted if point.optimistic)
        text = (
            f"{best.model} does best at {self._at(best.x)}, with {spoken(self.metric)} "
            f"{number_within(best.value, best.low, best.high)}. That estimate is optimistic, "
            "because the point was picked on the rows that judge it."
        )
        alike = [
            _x_text(p.x)
            for p in fitted
            if p is not best and (p.difference_low or 0) <= 0 <= (p.difference_high or 0)
        ]
        if alike:
            text += f" The data cannot tell it from {listed_names(alike, 'or')}."
        if trend is not None and best is fitted[-1] and trend.direction == "improving":
            text += " The curve is still improving at its end, so try larger values."
        elif trend and best is fitted[0] and best.x != 0 and _x_text(fitted[1].x) not in alike:
            text += " The curve is still improving towards its start, so try smaller values."
        return text

    def _crossings(self) -> list[str]:
        points = self._by_model.values()
        if sum(sum(p.value is not None for p in own) > 1 for own in points) < 2:
            return []
        by_pair: dict[frozenset[str], list[Crossing]] = {}
        for crossing in self.crossings:
            pair = frozenset((crossing.overtaking, crossing.overtaken))
            by_pair.setdefault(pair, []).append(crossing)
        texts = [text for own in by_pair.values() for text in self._of_pair(own)]
        return texts or ["The curves do not cross."]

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
        if self.over == "parameter":
            return f"{self.x_label} = {_x_text(x)}"
        return f"{_x_text(x)} {'rows' if self.over == 'size' else self.over}"

    def _span(self, row: Trend | Crossing, word: str = "to") -> str:
        if self.over == "parameter":
            return f"{self._at(row.start)} {word} {_x_text(row.end)}"
        return f"{_x_text(row.start)} {word} {self._at(row.end)}"

    def _table(self) -> TextTable:
        parameter = self.over == "parameter"
        x = self.x_label if parameter else "rows" if self.over == "size" else self.over
        header = ["model", shorten(x, 18), shorten(self.metric, 18)]
        header += [f"{format_level(self.level)} interval", "change", "its interval"]
        rows = [self._row(point) for point in self.points]
        if not parameter:
            return TextTable(header, rows)
        # Rounded to a wide interval, the values would lose the shape that this table is for.
        rows = [
            [*row[:2], _finely(p.training, p), _finely(p.value, p), *row[3:]]
            for row, p in zip(rows, self.points, strict=True)
        ]
        return TextTable([*header[:2], "training", *header[2:]], rows)

    @staticmethod
    def _row(point: Point) -> list[str]:
        row = [point.model, _x_text(point.x)]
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

    def _notes(self) -> list[str]:
        lines = reason_notes(
            (p.model, f"at {self._at(p.x)}", p.reason) for p in self.points if p.reason
        )
        if self.over in ("noise", "missing"):
            lines.append(f"'{self.over}' is the {self.x_label}.")
        reference = _REFERENCE.get(self.over, "the first point")
        lines.append(f"'change' is the paired difference from {reference}.")
        if self.over == "parameter":
            lines.append("For an unbiased estimate with this hyperparameter tuned, use evaluate.")
        if self.baseline.value is not None:
            lines.append(f"The baseline's {spoken(self.metric)} is {format_value(self.baseline)}.")
        return lines


def _x_text(x: Any) -> str:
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

"""A resource study's text, plots and methods paragraph."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from heldout._render.blocks import TextTable
from heldout._render.description import Description, Plot
from heldout._render.line_plot import set_x_axis
from heldout._render.style import (
    GREY,
    Colour,
    label_once,
    legend_below,
    new_axes,
    plain_label,
    series_styles,
)
from heldout._results.metric_words import spoken
from heldout._results.setup_text import sentences
from heldout._studies.conditions.report import (
    axis_label,
    count_undefined,
    describe_study,
    interval_text,
    listed_names,
    number_within,
    reason_notes,
    setting_text,
    sign_of,
    sizes_are_means,
)
from heldout._studies.resources.result import Payback, ResourceResult, Usage
from heldout._util.errors import InputError, suggest
from heldout._util.text import count_of, format_bytes, format_seconds, join_words, shorten
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
# An axis that spans more than the first factor has a tick a decade; under the second, even ticks.
_WIDE_RANGE, _NARROW_RANGE = 300, 5


@dataclass(frozen=True)
class _Resource:
    """How one computing cost is named in a table and in a sentence, and how it is formatted."""

    heading: str
    words: str
    show: Callable[[float | None], str]


RESOURCES = {
    "learn_seconds": _Resource("learn", "time to learn", format_seconds),
    "row_seconds": _Resource("one row", "time for one row", format_seconds),
    "bulk_seconds": _Resource("in bulk", "time per row in bulk", format_seconds),
    "size": _Resource("size", "model size", format_bytes),
    "peak_memory": _Resource("memory", "peak memory", format_bytes),
}
_MEMORY_METHODS = {
    "resident": "the larger of the rise in the process's resident memory and of what Python traces",
    "traced": "what Python traces, which misses native allocations such as scikit-learn's trees",
}


@dataclass(frozen=True, eq=False, repr=False)
class ResourceStudy(ResourceResult):
    """What each model costs to learn, to apply and to keep, beside how good it is."""

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        resource: str = "learn_seconds",
        color: Colour | None = None,
        label: str | None = None,
    ) -> "Axes":
        """Quality against one resource at the largest size, with the unbeaten models joined."""
        used = self._numbers(resource, "value", "low", "high")
        last = {model: table[-1] for model, table in used.items()}
        words, show = RESOURCES[resource].words, RESOURCES[resource].show
        labels, styles = (words, axis_label(self)), series_styles([*last], color, label)
        return draw_frontier(ax, last, self.frontier[resource], labels, show, styles)

    def plot_growth(
        self,
        ax: "Axes | None" = None,
        *,
        resource: str = "learn_seconds",
        color: Colour | None = None,
        label: str | None = None,
    ) -> "Axes":
        """One resource against the number of training rows."""
        used = self._numbers(resource, "x")
        styles = series_styles([*used], color, label)
        return draw_growth(ax, used, RESOURCES[resource].words, RESOURCES[resource].show, styles)

    def _numbers(self, resource: str, *others: str) -> dict[str, Array]:
        if resource not in RESOURCES:
            raise InputError(f"there is no resource {resource!r}. {suggest(resource, RESOURCES)}")
        by_model = self.to_frame().groupby("model", sort=False)
        return {m: np.asarray(own[[resource, *others]], dtype=float) for m, own in by_model}

    def _describe(self) -> Description:
        largest = [point for point in self.points if point.x == self.points[-1].x]
        verdict = " ".join([*self._best(largest), *self._unbeaten()])
        tables = [t for t in (self._table(), self._growth_table(), self._payback_table()) if t.rows]
        beaten = "Left is cheaper. A hollow dot is beaten by a model both cheaper and better."
        steep = "The steeper a line, the more each further row costs."
        by_prediction_time = partial(self.plot, resource="row_seconds")
        plots = [
            Plot("Quality against the time to learn", beaten, self.plot),
            Plot("Quality against the time to predict", beaten, by_prediction_time),
            Plot("How the time to learn grows", steep, self.plot_growth),
            Plot("How the model grows", steep, partial(self.plot_growth, resource="size")),
        ]
        return describe_study(
            self, "Resource study", verdict, tables, self._notes(), plots, self.growth
        )

    def _methods(self) -> str:
        sizes = [f"{x:,}" for x in dict.fromkeys(point.x for point in self.points)]
        memory = "resident and traced" if self.memory_method == "resident" else "traced Python"
        return sentences(
            setting_text(self, self._setup, self.growth, whole_folds=False),
            f"At {join_words(sizes)} training rows we recorded the time to tune and fit, the time "
            "to predict a single row, the time per row of a batch, the size of the model, and the "
            f"peak of {memory} memory in a fit.{sizes_are_means(self)}",
            "Times are medians over the splits, and memory is that of one split."
            if self.plan["splits"] > 1
            else None,
            count_undefined((point.value for point in self.points), "point"),
            interval_text(self, self._setup),
        )

    def _best(self, largest: list[Usage]) -> list[str]:
        rows = count_of(largest[0].x, "training row")
        fitted = [point for point in largest if point.value is not None]
        if not fitted:
            return [f"No model has a value on {rows}."]
        best = max(fitted, key=lambda point: sign_of(self) * (point.value or 0))
        value = f"{spoken(self.metric)} {number_within(best.value, best.low, best.high)}"
        verb = "scores best, with" if len(fitted) > 1 else "has"
        return [
            f"On {rows}, {best.model} {verb} {value}.",
            f"It learns in {format_seconds(best.learn_seconds)}",
            f"and predicts one row in {format_seconds(best.row_seconds)}.",
            *(_payback_text(own) for own in self.paybacks if own.model == best.model),
        ]

    def _unbeaten(self) -> list[str]:
        alike: dict[tuple[str, ...], list[str]] = {}
        for resource, models in self.frontier.items():
            alike.setdefault(tuple(sorted(models)), []).append(RESOURCES[resource].words)
        listed = "; ".join(
            f"{listed_names(models)} ({'all costs' if len(alike) == 1 else ', '.join(words)})"
            for models, words in alike.items()
            if models
        )
        opening = f"The models that no other beats on both {spoken(self.metric)} and cost"
        return [f"{opening}: {listed}."] if listed and len(self.growth) > 1 else []

    def _table(self) -> TextTable:
        rows = [
            [p.model, f"{p.x:,}", number_within(p.value, p.low, p.high)]
            + [resource.show(getattr(p, name)) for name, resource in RESOURCES.items()]
            for p in self.points
        ]
        headings = (resource.heading for resource in RESOURCES.values())
        return TextTable(["model", "rows", shorten(self.metric, 18), *headings], rows)

    def _growth_table(self) -> TextTable:
        rows = [
            [model, *("n/a" if p is None else f"{round(p, 1) + 0:.1f}" for p in powers.values())]
            for model, powers in self.growth.items()
            if any(power is not None for power in powers.values())
        ]
        headings = (resource.heading for resource in RESOURCES.values())
        return TextTable(["grows as rows to the power", *headings], rows)

    def _payback_table(self) -> TextTable:
        rows = [
            [p.model, _ratio(p.speedup), _ratio(p.bulk_speedup)]
            + [
                "never" if uses is None else f"{uses:,}"
                for uses in (p.break_even_uses, p.break_even_uses_with_labels)
            ]
            for p in self.paybacks
        ]
        return TextTable(["model", "speed-up", "in bulk", "uses to repay", "with labelling"], rows)

    def _notes(self) -> list[str]:
        lines = reason_notes(
            (p.model, f"at {p.x:,} rows", p.reason) for p in self.points if p.reason
        )
        if self.reference_seconds is not None:
            lines.append(
                f"The reference takes {format_seconds(self.reference_seconds)} a use. 'with "
                "labelling' also repays one use of it for each training row."
            )
        return [
            *lines,
            "Times are medians over the splits, on one thread. 'learn' includes tuning, and "
            "'in bulk' is the time per row of a large batch.",
            f"'memory' is the peak of one fit: {_MEMORY_METHODS[self.memory_method]}.",
            "Models are ranked here by their estimates alone; evaluate tests the differences.",
        ]


def _payback_text(payback: Payback) -> str:
    if payback.break_even_uses is None:
        return "That is no faster than the reference, so row by row it never repays its training."
    return (
        f"That is {_ratio(payback.speedup)} times as fast as the reference, and repays the "
        f"training after {count_of(payback.break_even_uses, 'use')}."
    )


def _ratio(ratio: float) -> str:
    places = max(1 - math.floor(math.log10(ratio)), 0)
    return f"{float(f'{ratio:.2g}'):,.{places}f}"


def draw_frontier(
    ax: "Axes | None",
    by_model: Mapping[str, Array],
    unbeaten: Sequence[str],
    labels: tuple[str, str],
    show: Callable[[float], str],
    styles: Mapping[str, Mapping[str, Any]],
) -> "Axes":
    """Each model has its cost, value, low and high. The unbeaten come cheapest first."""
    ax = new_axes(ax)
    if len(unbeaten) > 1:
        costs, values = np.array([by_model[model][:2] for model in unbeaten]).T
        frontier = label_once(ax, "best for the cost")
        ax.step(costs, values, where="post", color=GREY, linewidth=1, label=frontier)
    for model, (cost, value, low, high) in by_model.items():
        colour, marker = styles[model]["color"], styles[model]["marker"]
        face = colour if model in unbeaten else "white"
        state = "no value" if np.isnan(cost + value) else "" if model in unbeaten else "beaten"
        label = styles[model]["label"] + (f" ({state})" if state else "")
        ax.vlines(cost, low, high, color=colour, linewidth=1.2)
        ax.scatter(
            [cost],
            [value],
            50,
            facecolors=[face],
            marker=marker,
            edgecolors=colour,
            label=label,
            zorder=3,
        )
    if unbeaten:
        ax.set_xscale("log")
        ax.set_xlim(_at_least_doubling(*ax.get_xlim()), auto=None)
        _label_in_units(ax.xaxis, show)
    ax.set_xlabel(labels[0])
    ax.set_ylabel(plain_label(labels[1], 60))
    return legend_below(ax)


def draw_growth(
    ax: "Axes | None",
    by_model: Mapping[str, Array],
    label: str,
    show: Callable[[float], str],
    styles: Mapping[str, Mapping[str, Any]],
) -> "Axes":
    """Each model has a row for each size: the cost, then the number of training rows."""
    ax = new_axes(ax)
    places = set_x_axis(ax, next(iter(by_model.values()))[:, 1].tolist())
    for model, table in by_model.items():
        ax.plot(places, table[:, 0], markersize=4, **styles[model])
    if any((table[:, 0] > 0).any() for table in by_model.values()):
        ax.set_yscale("log")
        ax.set_ylim(_at_least_doubling(*ax.get_ylim()), auto=None)
        _label_in_units(ax.yaxis, show)
    ax.set_xlabel("training rows")
    ax.set_ylabel(label)
    return legend_below(ax)


def _at_least_doubling(low: float, high: float) -> tuple[float, float]:
    """On a narrower axis, the noise of a timing would look like a steep change."""
    stretch = max(2 * low / high, 1) ** 0.5
    return low / stretch, high * stretch


def _label_in_units(axis: "Axis", show: Callable[[float], str]) -> None:
    from matplotlib import ticker

    low, high = axis.get_view_interval()
    steps = (1.0,) if high > _WIDE_RANGE * low else (1.0, 2.0, 5.0)
    narrow = high < _NARROW_RANGE * low
    axis.set_major_locator(ticker.MaxNLocator(5) if narrow else ticker.LogLocator(subs=steps))
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: show(value)))
    axis.set_minor_locator(ticker.NullLocator())

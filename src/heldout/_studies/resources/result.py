"""The result of `resources`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from heldout._render.blocks import Block, TextTable
from heldout._store.folder import StoredFolder
from heldout._studies.conditions.result import (
    Line,
    StudyResult,
    frame_of,
    number_within,
    reasons,
    some_of,
)
from heldout._util.errors import InputError, suggest
from heldout._util.text import count_of, format_bytes, format_seconds, shorten
from heldout._util.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class _Resource:
    heading: str
    words: str
    show: Callable[[float | None], str]


RESOURCES = {
    "learn_seconds": _Resource("learn", "time to learn", format_seconds),
    "row_seconds": _Resource("one row", "time for one row", format_seconds),
    "bulk_seconds": _Resource("in bulk", "time a row in bulk", format_seconds),
    "size": _Resource("size", "model size", format_bytes),
    "peak_memory": _Resource("memory", "peak memory", format_bytes),
}
_MEMORY_METHODS = {
    "resident": "the larger of the rise in the process's resident memory and of what Python traces",
    "traced": "what Python traces, which misses native allocations such as scikit-learn's trees",
}


@dataclass(frozen=True)
class Usage(Line):
    """One model on x training rows. Times are seconds, and sizes bytes."""

    model: str
    x: int
    value: float | None
    low: float | None
    high: float | None
    # Tuning and the fit that follows it; and that fit alone.
    learn_seconds: float | None = None
    fit_seconds: float | None = None
    # A call with one row; and each row of a large call.
    row_seconds: float | None = None
    bulk_seconds: float | None = None
    size: float | None = None
    peak_memory: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Payback(Line):
    """A model against the procedure that it replaces, one use being one row."""

    model: str
    speedup: float
    bulk_speedup: float
    # The uses that repay the training; and that also repay a reference call a training row.
    break_even_uses: int | None
    break_even_uses_with_labels: int | None
    reason: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class ResourceStudy(StudyResult):
    """What each model costs to learn, to apply and to keep, beside how good it is."""

    points: tuple[Usage, ...]
    # By model and resource: the power of the training rows that it grows as.
    growth: Mapping[str, Mapping[str, float | None]]
    # By resource: the models that no other beats on both it and quality, cheapest first.
    frontier: Mapping[str, Sequence[str]]
    # "resident", or "traced" where the system cannot report native memory.
    memory_method: str
    reference_seconds: float | None
    paybacks: tuple[Payback, ...]
    _kind: ClassVar[str] = "resources"

    def to_frame(self) -> pd.DataFrame:
        """A row for each model at each size."""
        return frame_of(self.points, Usage)

    def plot(self, ax: "Axes | None" = None, *, resource: str = "learn_seconds") -> "Axes":
        """Quality against one resource at the largest size, with the unbeaten models joined."""
        from heldout._studies.resources.plot import draw_frontier

        used = self._numbers(resource, "value", "low", "high")
        last = {model: table[-1] for model, table in used.items()}
        words, show = RESOURCES[resource].words, RESOURCES[resource].show
        return draw_frontier(ax, last, self.frontier[resource], (words, self._axis_label), show)

    def plot_growth(self, ax: "Axes | None" = None, *, resource: str = "learn_seconds") -> "Axes":
        """One resource against the number of training rows."""
        from heldout._studies.resources.plot import draw_growth

        used = self._numbers(resource, "x")
        return draw_growth(ax, used, RESOURCES[resource].words, RESOURCES[resource].show)

    def _numbers(self, resource: str, *others: str) -> dict[str, Array]:
        if resource not in RESOURCES:
            raise InputError(f"there is no resource {resource!r}. {suggest(resource, RESOURCES)}")
        by_model = self.to_frame().groupby("model", sort=False)
        return {m: np.asarray(own[[resource, *others]], dtype=float) for m, own in by_model}

    def _blocks(self) -> Sequence[Block]:
        largest = [point for point in self.points if point.x == self.points[-1].x]
        tables = [self._table(), self._growth_table(), self._payback_table()]
        verdict = " ".join([*self._best(largest), *self._unbeaten()])
        return self._screen(verdict, [table for table in tables if table.rows], self._details())

    def _best(self, largest: list[Usage]) -> list[str]:
        rows = count_of(largest[0].x, "training row")
        fitted = [point for point in largest if point.value is not None]
        if not fitted:
            return [f"No model has a value on {rows}."]
        best = max(fitted, key=lambda point: self._sign * (point.value or 0))
        value = f"{self._spoken} {number_within(best.value, best.low, best.high)}"
        verb = "scores best, with" if len(fitted) > 1 else "has"
        return [
            f"On {rows}, {best.model} {verb} {value}.",
            f"It learns in {format_seconds(best.learn_seconds)}",
            f"and answers one row in {format_seconds(best.row_seconds)}.",
            *(_payback_text(own) for own in self.paybacks if own.model == best.model),
        ]

    def _unbeaten(self) -> list[str]:
        alike: dict[tuple[str, ...], list[str]] = {}
        for resource, models in self.frontier.items():
            alike.setdefault(tuple(sorted(models)), []).append(RESOURCES[resource].words)
        listed = "; ".join(
            f"{some_of(models)} ({'all costs' if len(alike) == 1 else ', '.join(words)})"
            for models, words in alike.items()
            if models
        )
        opening = f"The models that no other beats on both {self._spoken} and cost"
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

    def _details(self) -> list[str]:
        lines = reasons((p.model, f"at {p.x:,} rows", p.reason) for p in self.points if p.reason)
        if self.reference_seconds is not None:
            lines.append(
                f"The reference takes {format_seconds(self.reference_seconds)} a use. 'with "
                "labelling' also repays one use of it for each training row."
            )
        return [
            *lines,
            "Times are medians over the splits, on one thread. 'learn' includes tuning, and "
            "'in bulk' is a row's part of a large call.",
            f"'memory' is the peak of one fit: {_MEMORY_METHODS[self.memory_method]}.",
            "Models are ranked here by their estimates alone; evaluate tests the differences.",
        ]

    @classmethod
    def _restore(cls, stored: StoredFolder) -> Self:
        own = cls._fields_from(stored.manifest)
        own["points"] = Usage._all_from(own["points"])
        own["paybacks"] = Payback._all_from(own["paybacks"])
        return cls(**own)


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

"""Every metric again, for each value of a column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from heldout._data.classes import label_text
from heldout._data.rows import CodedColumn
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.printable import printable
from heldout._render.result import Result
from heldout._run.analyses.subgroup_estimates import SubgroupEstimates
from heldout._run.estimates import MetricEstimates, RunEstimates
from heldout._run.model_evaluations import metrics_table
from heldout._run.plots import subgroups as pictures
from heldout._run.record import BASELINE, DELIVERED, Record
from heldout._util.text import count_of, format_level, join_words, shorten
from heldout._util.types import Array, Json
from heldout.stats import Estimate
from heldout.stats._results import format_interval, format_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_SUBGROUPS = 100
_MAX_ON_SCREEN = 12
# Many groups that are smaller on average are patients or the like, and tell nothing one by one.
_MIN_CENTRE_ROWS = 20


@dataclass(frozen=True, eq=False)
class Subgroup(Result):
    value: str
    rows: int
    # Estimates by model, then by metric.
    models: Mapping[str, Mapping[str, Estimate]]
    # How many of its rows are of the positive class, where there are two classes.
    events: int | None = None

    def to_dict(self) -> Json:
        return {k: v for k, v in super().to_dict().items() if v is not None}

    def _blocks(self) -> Sequence[Block]:
        blocks: list[Block] = [Paragraph(f"{self.value}: {count_of(self.rows, 'row')}")]
        for name, metrics in self.models.items():
            blocks += [Paragraph(name), metrics_table(metrics)]
        return blocks


@dataclass(frozen=True, eq=False)
class Subgroups(Result):
    """The same predictions, judged apart for each value of the column `by`.

    Only the 100 largest subgroups are kept; `omitted` counts the others.
    """

    by: str
    metric: str
    entries: tuple[Subgroup, ...]
    omitted: int = 0

    @classmethod
    def _from_dict(cls, stored: Json) -> "Subgroups":
        def estimates(metrics: Json) -> Mapping[str, Estimate]:
            return MappingProxyType({name: Estimate(**e) for name, e in metrics.items()})

        entries = tuple(
            Subgroup(**e | {"models": {n: estimates(m) for n, m in e["models"].items()}})
            for e in stored["entries"]
        )
        return cls(stored["by"], stored["metric"], entries, stored["omitted"])

    def to_frame(self) -> pd.DataFrame:
        """A row for each subgroup, model and metric."""
        lines = [
            (entry.value, entry.rows, model, metric, e.value, e.low, e.high)
            for entry in self.entries
            for model, metrics in entry.models.items()
            for metric, e in metrics.items()
        ]
        numbers = ["value", "low", "high"]
        frame = pd.DataFrame(lines, columns=["subgroup", "rows", "model", "metric", *numbers])
        return printable(frame.astype(dict.fromkeys(numbers, float)))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The run's metric with its interval."""
        spans = {
            model: np.array([(e.value, e.low, e.high) for e in self._of(model)], dtype=float)
            for model in self._shown_models()
        }
        labels = [(entry.value, entry.rows) for entry in self.entries]
        return pictures.draw_subgroups(ax, self.by, self.metric, labels, spans)

    def _of(self, model: str) -> list[Estimate]:
        return [entry.models[model][self.metric] for entry in self.entries]

    def _shown_models(self) -> list[str]:
        return [name for name in self.entries[0].models if name != BASELINE]

    def _blocks(self) -> Sequence[Block]:
        return self._table(self._shown_models(), len(self.entries))

    def _summary(self) -> Sequence[Block]:
        """What fits on a run's screen: the delivered procedure, or else the first models."""
        models = self._shown_models()
        return self._table(models[: 1 if DELIVERED in models else 2], _MAX_ON_SCREEN)

    def _table(self, models: list[str], most: int) -> Sequence[Block]:
        shown = _largest(np.array([entry.rows for entry in self.entries]), most)
        header = [f"{self.metric} by {shorten(self.by, 24)}", "rows"]
        rows = [[shorten(self.entries[i].value, 30), f"{self.entries[i].rows:,}"] for i in shown]
        if self.entries[0].events is not None:
            header.append("events")
            for row, i in zip(rows, shown, strict=True):
                row.append(f"{self.entries[i].events:,}")
        for model in models:
            estimates = self._of(model)
            header += [shorten(model, 18), f"{format_level(estimates[0].level)} interval"]
            for row, i in zip(rows, shown, strict=True):
                row += [format_value(estimates[i]), format_interval(estimates[i])]
        rest = self.omitted + len(self.entries) - len(shown)
        more = [Paragraph(f"Not shown: {count_of(rest, 'smaller subgroup')}.")] if rest else []
        return [TextTable(header, rows), [*self._remarks(models, shown), *more]]

    def _remarks(self, models: list[str], shown: list[int]) -> list[Paragraph]:
        """Why a value or an interval is missing, or what it is about."""
        values: dict[str, dict[str, None]] = {}
        for entry in (self.entries[i] for i in shown):
            for model in models:
                if reason := entry.models[model][self.metric].reason:
                    values.setdefault(reason, {})[shorten(entry.value, 30)] = None
        return [
            Paragraph(f"For {join_words(list(own))}: {reason}.") for reason, own in values.items()
        ]


def _largest(sizes: Array, most: int) -> list[int]:
    return sorted(np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes))].tolist())


def subgroups_of(estimates: RunEstimates) -> Subgroups | None:
    record, design = estimates.record, estimates.record.design
    if (by := design.rows.by or _centres(record)) is None:
        return None
    tested, classes = np.unique(design.row), design.rows.classes
    sizes, entries = np.bincount(by.codes[tested]), []
    positive = None if classes is None else classes.positive
    events = np.bincount(by.codes[tested], design.rows.truth[tested] == positive)
    names = [*([DELIVERED] if record.selected else []), *record.results]
    for code in _largest(sizes, MAX_SUBGROUPS):
        own = SubgroupEstimates(estimates, by.codes == code)
        models = MappingProxyType({name: MetricEstimates(own, name) for name in names})
        count = None if positive is None else int(events[code])
        entries.append(Subgroup(label_text(by.values[code]), int(sizes[code]), models, count))
    unnamed = "group" if design.rows.by is None else "subgroup"
    column = unnamed if by.name in (None, "by", "groups") else str(by.name)
    omitted = int(np.count_nonzero(sizes)) - len(entries)
    return Subgroups(column, record.measure.name, tuple(entries), omitted)


def _centres(record: Record) -> CodedColumn | None:
    """The groups, where they are left out one at a time and are as large as hospitals."""
    design, groups = record.design, record.design.rows.groups
    if groups is None or not 2 <= len(design.splits) == design.units:
        return None
    if design.units > _MAX_ON_SCREEN and len(design.row) < _MIN_CENTRE_ROWS * design.units:
        return None
    alone = all(not np.ptp(groups.codes[split.test]) for split in design.splits)
    return groups if alone else None

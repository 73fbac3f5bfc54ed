"""Every metric again, for each value of a column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np
import pandas as pd

from heldout._data.classes import label_text
from heldout._data.outputs import Outputs
from heldout._data.rows import CodedColumn
from heldout._inference.design import Design
from heldout._inference.estimating import DEFAULT
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.printable import printable
from heldout._render.result import Result
from heldout._render.style import distinct_labels, legend_below, model_styles, new_axes, plain_label
from heldout._run.estimates import MetricEstimates, RunEstimates, metrics_table
from heldout._run.record import BASELINE, DELIVERED, Record
from heldout._util.text import count_of, format_level, join_words, shorten
from heldout._util.types import Array, Axes, Json
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats import Estimate
from heldout.stats._results import format_interval, format_value

# Each subgroup costs every model's intervals again, so only the largest are kept.
MAX_SUBGROUPS = 100
# More would push a run's verdict off the screen.
_MAX_ON_SCREEN = 12
# Many groups that are smaller on average are patients or the like, and tell nothing one by one.
_MIN_CENTRE_ROWS = 20
_ONE_GROUP = "the interval is for new rows of that group, not for other groups"


@dataclass(frozen=True, eq=False)
class Subgroup(Result):
    """The estimates on the rows that share one value of the column."""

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
    """The same predictions, evaluated separately for each value of the column `by`.

    Only the 100 largest subgroups are kept; `omitted` counts the others.
    """

    by: str
    metric: str
    entries: tuple[Subgroup, ...]
    omitted: int = 0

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

    def plot(self, ax: Axes | None = None) -> Axes:
        """The run's metric with its confidence interval."""
        models, count = _without_baseline(self), len(self.entries)
        height = 1.2 + count * max(0.25, 0.11 * (len(models) + 1))
        ax = new_axes(ax, (5.6, min(max(height, 2.4, 0.2 * len(models) + 1), 24)))
        styles, names = model_styles(models), distinct_labels(models, 22)
        for i, model in enumerate(models):
            own = (entry.models[model][self.metric] for entry in self.entries)
            value, low, high = np.array([(e.value, e.low, e.high) for e in own], dtype=float).T
            y, style = np.arange(count) + 0.7 * ((i + 0.5) / len(models) - 0.5), styles[model]
            ax.hlines(y, low, high, color=style["color"], linewidth=1.2)
            ax.plot(value, y, style["marker"], color=style["color"], ms=4, label=names[i])
        labels = distinct_labels([entry.value for entry in self.entries], 22)
        ticks = [f"{labels[i]} ({entry.rows:,})" for i, entry in enumerate(self.entries)]
        ax.set_yticks(range(count), ticks)
        ax.set(xlabel=plain_label(self.metric), ylabel=f"{plain_label(self.by)} (rows)")
        ax.set_ylim(count - 0.5, -0.5)
        ax.grid(False, axis="y")
        return legend_below(ax)

    def _blocks(self) -> Sequence[Block]:
        return subgroups_table(self, _without_baseline(self))


def _without_baseline(subgroups: Subgroups) -> list[str]:
    return [name for name in subgroups.entries[0].models if name != BASELINE]


def short_subgroups_table(subgroups: Subgroups) -> list[Block]:
    """What fits on a run's screen: the delivered procedure, or else the first models."""
    models = _without_baseline(subgroups)
    return subgroups_table(subgroups, models[: 1 if DELIVERED in models else 2], _MAX_ON_SCREEN)


def subgroups_table(found: Subgroups, models: list[str], most: int = MAX_SUBGROUPS) -> list[Block]:
    """The table, then why a value or an interval is missing, or what it is about."""
    shown = largest_subgroups(found, most)
    header = [f"{found.metric} by {shorten(found.by, 24)}", "rows"]
    header += ["events"] * (shown[0].events is not None)
    for model in models:
        level = format_level(shown[0].models[model][found.metric].level)
        header += [shorten(model, 18), f"{level} interval"]
    rows, by_reason = [], dict[str, dict[str, None]]()
    for entry in shown:
        value = shorten(entry.value, 30)
        rows.append([value, *(f"{n:,}" for n in (entry.rows, entry.events) if n is not None)])
        for estimate in (entry.models[model][found.metric] for model in models):
            rows[-1] += [format_value(estimate), format_interval(estimate)]
            if estimate.reason:
                by_reason.setdefault(estimate.reason, {})[value] = None
    notes = [f"For {join_words(list(values))}: {reason}." for reason, values in by_reason.items()]
    if rest := found.omitted + len(found.entries) - len(shown):
        notes.append(f"Not shown: {count_of(rest, 'smaller subgroup')}.")
    return [TextTable(header, rows), [Paragraph(note) for note in notes]]


def largest_subgroups(found: Subgroups, most: int) -> list[Subgroup]:
    return [found.entries[i] for i in _largest(np.array([e.rows for e in found.entries]), most)]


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
    for code in _largest(sizes, MAX_SUBGROUPS):
        own = _SubgroupEstimates(estimates, by.codes == code)
        models = MappingProxyType({name: MetricEstimates(own, name) for name in record.names})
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


class _SubgroupEstimates(RunEstimates):
    """The estimates on one subgroup's rows.

    A fold holds too few of them for an AUC of its own, so the folds are pooled, except where the
    classes drift in time, which pooling would count as skill.
    """

    def __init__(self, whole: RunEstimates, member: Array) -> None:
        self._whole, self._observed = whole, np.flatnonzero(member[whole.record.design.row])
        super().__init__(_within(whole.record, member))

    def sample_for(self, name: str, measure: Measure) -> Sample:
        if measure.of_ranks:
            return self._whole.scores_on_one_scale(name).take(self._observed)
        if name != BASELINE or self._whole.is_stored_baseline(measure):
            return self.sample(name)
        return self.record.design.sample(
            self._whole.baseline.outputs_of_part(measure, self._observed)
        )

    def estimate(self, name: str, measure: Measure, interval: str | None = None) -> Estimate:
        found = super().estimate(name, measure, interval)
        alone = self.record.design.rows.groups is not self._whole.record.design.rows.groups
        return replace(found, reason=_ONE_GROUP) if alone and found.low is not None else found


def _within(record: Record, member: Array) -> Record:
    design, rows, in_sample = record.design, record.design.rows, record.in_sample_design
    kept = np.array([member[split.test].any() for split in design.splits])
    if rows.groups is not None and not np.ptp(rows.groups.codes[design.row[member[design.row]]]):
        # One group has no variance between groups, so its rows are the units.
        rows = replace(rows, groups=None)

    def part(whole: Design) -> Design:
        splits = (split for split, keep in zip(whole.splits, kept, strict=True) if keep)
        own = [replace(split, test=split.test[member[split.test]]) for split in splits]
        return Design(rows, own, whole.fixed, pooled=not design.drifts, part_of=whole)

    wholes = [whole for whole in (design, in_sample) if whole is not None]
    observed = {whole: np.flatnonzero(member[whole.row] & kept[whole.fold]) for whole in wholes}

    def taken(outputs: Outputs | None, whole: Design | None) -> Outputs | None:
        if outputs is None or whole is None or not len(observed[whole]):
            return None
        return outputs.take(observed[whole])

    results = {
        name: replace(
            result,
            outputs=taken(result.outputs, design),
            fits=tuple(fit for fit, keep in zip(result.fits, kept, strict=False) if keep),
            in_sample_outputs=taken(result.in_sample_outputs, in_sample),
            final=(final := result.final)
            and replace(final, in_sample_outputs=taken(final.in_sample_outputs, in_sample)),
        )
        for name, result in record.results.items()
    }
    return replace(
        record,
        design=part(design),
        results=results,
        in_sample_design=in_sample and part(in_sample),
        # Further fits, and the methods that rest on them, describe all the rows.
        interval=DEFAULT if record.fitted_here else record.interval,
        extra_design=None,
        extra_choices=(),
        choices=tuple(name for name, keep in zip(record.choices, kept, strict=False) if keep),
    )

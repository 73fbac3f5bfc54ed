"""Every metric again, for each value of a column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType

import numpy as np
import pandas as pd

from heldout._data.classes import label_text
from heldout._data.outputs import Outputs
from heldout._data.rows import CodedColumn
from heldout._inference import gap
from heldout._inference.design import Design
from heldout._inference.estimating import DEFAULT, with_holm
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.printable import printable
from heldout._render.result import Result, fields_from_json
from heldout._render.style import (
    Colour,
    distinct_labels,
    legend_below,
    new_axes,
    plain_label,
    series_styles,
)
from heldout._run.estimates import MetricEstimates, RunEstimates, metrics_table
from heldout._run.record import BASELINE, DELIVERED, Record
from heldout._util.errors import InputError
from heldout._util.text import count_of, format_level, join_words, p_text, shorten
from heldout._util.types import Array, Axes, Json
from heldout.metrics._custom import Metric
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample
from heldout.stats import Comparison, Estimate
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
    _gaps: "_Gaps | None" = field(default=None, repr=False)

    def gap(self, metric: str | Metric | None = None, model: str | None = None) -> Comparison:
        """Test whether the subgroups differ. It gives the pair with the clearest difference.

        The p-value and the confidence interval allow for all the pairs of this column, and
        `p_adjusted` for the other columns too.
        """
        if self._gaps is None:
            raise InputError("only the subgroups of a run can be tested.")
        return self._gaps.of(self.by, metric, model)

    def to_dict(self) -> Json:
        return super().to_dict() | ({"gap": self.gap().to_dict()} if self._reports_gap else {})

    @property
    def _reports_gap(self) -> bool:
        return self._gaps is not None and self._gaps.is_reported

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

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """The run's metric with its confidence interval."""
        named = [(entry.value, entry) for entry in self.entries]
        return plot_subgroups(named, self.by, self.metric, ax, color, label, naive_baseline(self))

    def _blocks(self) -> Sequence[Block]:
        return subgroups_blocks(self)

    def _gap_sentence(self, *, name_model: bool) -> list[str]:
        if self._gaps is None or not self._reports_gap or len(self.entries) < 2:
            return []
        found, whose = self.gap(), f" for {shorten(self._gaps.model, 18)}" * name_model
        if (p := found.p_value if found.p_adjusted is None else found.p_adjusted) is None:
            return [f"The gap is not tested, because {found.reason}."]
        test = p_text(p) + " after Holm's correction" * (found.p_adjusted is not None)
        differ = "The subgroups differ" if p < 1 - found.level else "No gap is shown"
        pair = f"{shorten(found.a, 30)!r} minus {shorten(found.b, 30)!r}"
        return [
            f"{differ}{whose} ({test}): {pair} is {format_value(found)} ({format_interval(found)})."
        ]


def plot_subgroups(
    named: Sequence[tuple[str, Subgroup]],
    title: str,
    metric: str,
    ax: Axes | None,
    color: Colour | None,
    label: str | None,
    further: Sequence[str] = (),
) -> Axes:
    texts, entries = zip(*named, strict=True)
    models = [name for name in entries[0].models if name != BASELINE or name in further]
    count = len(entries)
    height = 1.2 + count * max(0.25, 0.11 * (len(models) + 1))
    styles = series_styles(models, color, label, 22)
    ax = new_axes(ax, (5.6, min(max(height, 2.4, 0.2 * len(models) + 1), 24)))
    for i, model in enumerate(models):
        own = (entry.models[model][metric] for entry in entries)
        value, low, high = np.array([(e.value, e.low, e.high) for e in own], dtype=float).T
        y, style = np.arange(count) + 0.7 * ((i + 0.5) / len(models) - 0.5), styles[model]
        ax.hlines(y, low, high, color=style["color"], linewidth=1.2)
        ax.plot(value, y, style["marker"], color=style["color"], ms=4, label=style["label"])
    labels = distinct_labels(texts, 28)
    ax.set_yticks(range(count), [f"{labels[i]} ({e.rows:,})" for i, e in enumerate(entries)])
    ax.set(xlabel=plain_label(metric), ylabel=f"{plain_label(title)} (rows)")
    ax.set_ylim(count - 0.5, -0.5)
    ax.grid(False, axis="y")
    return legend_below(ax)


def has_tested_gap(subgroups: Subgroups) -> bool:
    return subgroups._reports_gap and subgroups.gap().p_value is not None


def subgroups_blocks(subgroups: Subgroups) -> list[Block]:
    return subgroups_table(subgroups, _without_baseline(subgroups))


def naive_baseline(subgroups: Subgroups) -> list[str]:
    """Its name if it is one. A constant tells nothing subgroup by subgroup, but a forecast does."""
    return [BASELINE] if subgroups._gaps and subgroups._gaps.has_naive_baseline else []


def _without_baseline(subgroups: Subgroups) -> list[str]:
    return [name for name in subgroups.entries[0].models if name != BASELINE]


def short_subgroups_tables(columns: Sequence[Subgroups]) -> list[Block]:
    """What fits on a run's screen: the delivered procedure, or else the first models."""
    blocks: list[Block] = []
    for found in columns:
        models, most = _without_baseline(found), _MAX_ON_SCREEN // min(len(columns), 2)
        alone = DELIVERED in models or naive_baseline(found)
        blocks += subgroups_table(found, models[: 1 if alone else 2], most)
    return blocks


def subgroups_table(found: Subgroups, models: list[str], most: int = MAX_SUBGROUPS) -> list[Block]:
    """The table, then why a value or an interval is missing, or what it is about."""
    shown = largest_subgroups(found, most)
    header = [f"{found.metric} by {shorten(found.by, 24)}", "rows"]
    header += ["events"] * (shown[0].events is not None)
    columns = [*models, *naive_baseline(found)]
    for model in columns:
        level = format_level(shown[0].models[model][found.metric].level)
        header += [shorten(model, 18), f"{level} interval"]
    rows, by_reason = [], dict[tuple[str, str], dict[str, None]]()
    for entry in shown:
        value = shorten(entry.value, 30)
        rows.append([value, *(f"{n:,}" for n in (entry.rows, entry.events) if n is not None)])
        estimates = {model: entry.models[model][found.metric] for model in columns}
        shared = len({estimate.reason for estimate in estimates.values()}) == 1
        for model, estimate in estimates.items():
            rows[-1] += [format_value(estimate), format_interval(estimate)]
            if estimate.reason:
                whose = "" if shared else f"{shorten(model, 18)} in "
                by_reason.setdefault((whose, estimate.reason), {})[value] = None
    notes = [
        f"For {whose}{join_words(list(values))}: {reason}."
        for (whose, reason), values in by_reason.items()
    ]
    if rest := found.omitted + len(found.entries) - len(shown):
        notes.append(f"Not shown: {count_of(rest, 'smaller subgroup')}.")
    notes += found._gap_sentence(
        name_model=len(_without_baseline(found)) > 1 and models != [DELIVERED]
    )
    return [TextTable(header, rows), [Paragraph(note) for note in notes]]


def largest_subgroups(found: Subgroups, most: int) -> list[Subgroup]:
    return [found.entries[i] for i in _largest(np.array([e.rows for e in found.entries]), most)]


def _largest(sizes: Array, most: int) -> list[int]:
    return sorted(np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes))].tolist())


def subgroups_of(estimates: RunEstimates) -> tuple[Subgroups, ...]:
    """One for each column."""
    gaps = _Gaps(estimates)
    return tuple(_of_column(estimates, by, name, gaps) for name, by in gaps.columns.items())


def restore_subgroups(
    estimates: RunEstimates, reported: Json | list[Json]
) -> tuple[Subgroups, ...]:
    columns = reported if isinstance(reported, list) else [reported]
    gaps = _Gaps(estimates, columns)
    return tuple(Subgroups(**fields_from_json(Subgroups, one), _gaps=gaps) for one in columns)


def _of_column(estimates: RunEstimates, by: CodedColumn, name: str, gaps: "_Gaps") -> Subgroups:
    record, design = estimates.record, estimates.record.design
    tested, classes = np.unique(design.row), design.rows.classes
    sizes, entries = np.bincount(by.codes[tested]), []
    positive = None if classes is None else classes.positive
    events = np.bincount(by.codes[tested], design.rows.truth[tested] == positive)
    for code in _largest(sizes, MAX_SUBGROUPS):
        own = _SubgroupEstimates(estimates, by.codes == code)
        models = MappingProxyType({name: MetricEstimates(own, name) for name in record.names})
        count = None if positive is None else int(events[code])
        entries.append(Subgroup(label_text(by.values[code]), int(sizes[code]), models, count))
    omitted = int(np.count_nonzero(sizes)) - len(entries)
    return Subgroups(name, record.measure.name, tuple(entries), omitted, gaps)


class _Gaps:
    """The tests of every column's gap, each computed when it is first asked for."""

    def __init__(self, estimates: RunEstimates, stored: Sequence[Json] = ()) -> None:
        self._estimates, record = estimates, estimates.record
        self.model = DELIVERED if record.selected else record.delivered or DELIVERED
        self.has_naive_baseline = record.design.rows.baseline is not None
        columns = record.design.rows.by or tuple(filter(None, [_centres(record)]))
        unnamed = "subgroup" if record.design.rows.by else "group"
        names = [str(by.name) for by in columns]
        if len(columns) == 1 and columns[0].name in (None, "by", "groups"):
            names = [unnamed]
        self.columns = dict(zip([one["by"] for one in stored] or names, columns, strict=False))
        # A run from before there was a test stays as it reported itself.
        self.is_reported = all("gap" in one for one in stored)
        self._known: dict[tuple[str, Measure], dict[str, Comparison]] = {}
        if stored and self.is_reported:
            own = estimates.resolve(DELIVERED), record.measure
            self._known[own] = {one["by"]: Comparison(**one["gap"]) for one in stored}

    def of(self, column: str, metric: str | Metric | None, model: str | None) -> Comparison:
        estimates = self._estimates
        key = estimates.resolve(estimates.name(model)), estimates.measure(metric)
        if key not in self._known:
            tests = [self._test(by, *key) for by in self.columns.values()]
            family = with_holm(tests) if tests[1:] else tests
            self._known[key] = dict(zip(self.columns, family, strict=True))
        return self._known[key][column]

    def _test(self, by: CodedColumn, name: str, measure: Measure) -> Comparison:
        record = self._estimates.record
        sizes, sides = np.bincount(by.codes[np.unique(record.design.row)]), []
        codes = _largest(sizes * (sizes >= gap.MIN_ROWS), MAX_SUBGROUPS)
        level = gap.level_for(len(codes), measure)
        for code in codes:
            own = _SubgroupEstimates(self._estimates, by.codes == code, level)
            if (found := own.estimate(name, measure)).low is not None:
                part, sample = own.record.design_of(name), own.sample_for(name, measure)
                by_unit = gap.errors_by_unit(measure, sample, part, record.design)
                text = label_text(by.values[code])
                sides.append(gap.Side(text, found, part.degrees_of_freedom, by_unit))
        tested = gap.clearest_gap(sides, measure.name, record.level)
        return replace(tested, reason=self._estimates.error(name) or tested.reason)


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

    def __init__(self, whole: RunEstimates, member: Array, level: float | None = None) -> None:
        self._whole, self._member = whole, member
        record = _within(whole.record, member)
        # Another level is for the test of the gap, which always rests on the default intervals.
        super().__init__(replace(record, level=level, interval=DEFAULT) if level else record)

    def sample_for(self, name: str, measure: Measure) -> Sample:
        if measure.of_ranks:
            return self._whole.scores_on_one_scale(name).take(self._observed(name))
        if name != BASELINE or self._whole.is_stored_baseline(measure):
            return self.sample(name)
        return self.record.design.sample(
            self._whole.baseline.outputs_of_part(measure, self._observed(name))
        )

    def _observed(self, name: str) -> Array:
        return np.flatnonzero(self._member[self._whole.record.design_of(name).row])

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
        return replace(whole, rows=rows, splits=own, pooled=not design.drifts, part_of=whole)

    wholes = [whole for whole in (design, in_sample) if whole is not None]
    observed = {whole: np.flatnonzero(member[whole.row] & kept[whole.fold]) for whole in wholes}

    observed |= {
        own: np.flatnonzero(member[own.row]) for own in map(record.design_of, record.own_seeds)
    }

    def kept_of(name: str) -> Sequence[bool] | Array:
        own = record.design_of(name)
        return kept if own is design else [bool(member[split.test].any()) for split in own.splits]

    def taken(outputs: Outputs | None, whole: Design | None) -> Outputs | None:
        if outputs is None or whole is None or not len(observed[whole]):
            return None
        return outputs.take(observed[whole])

    results = {
        name: replace(
            result,
            outputs=taken(result.outputs, record.design_of(name)),
            fits=tuple(fit for fit, keep in zip(result.fits, kept_of(name), strict=False) if keep),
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

"""A comparison's verdict, tables, plots and methods paragraph."""

from dataclasses import dataclass

from heldout._render.blocks import Paragraph, TextTable
from heldout._render.description import Description, Folded, Part, Plot, Section
from heldout._render.style import Colour, add_title, chosen_colour, model_styles
from heldout._results.metric_words import direction
from heldout._results.pair_text import against_others
from heldout._results.pair_views import IntervalRow, Pairs, draw_intervals
from heldout._results.seed_values import scope, seed_cells, what_limits
from heldout._results.setup_text import sentences
from heldout._studies.compare.result import METRIC, ComparisonResult, uncertainty_of
from heldout._util.text import count_of, format_level, format_number, shorten
from heldout._util.types import Axes
from heldout.stats import Comparison
from heldout.stats._results import format_estimate, format_interval, format_value

# More rows than these would not fit on a screen.
_MAX_PAIRS_PRINTED, _MAX_PLOTTED = 6, 25
_INTERVALS = {
    "wilson": "Wilson's score method at the effective number of scores",
    "t": "Student's t",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComparisonStudy(ComparisonResult):
    """Each system's mean of per-item scores, and a paired test of every two."""

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """The best systems' means with their confidence intervals, and a tick for each seed."""
        shown = {name: self.models[name] for name in self._ranked[:_MAX_PLOTTED]}
        rows = {
            name: IntervalRow(e.value, e.low, e.high, format_value(e)) for name, e in shown.items()
        }
        styles = model_styles(self.models)
        for style in styles.values():
            style["color"] = chosen_colour(color, style["color"])
        text = direction(f"mean {self.metric}", self.higher_is_better)
        ax = draw_intervals(ax, rows, text, styles=styles)
        for y, (name, mean) in enumerate(shown.items()):
            values = list(mean.seeds.values.values()) if mean.seeds else []
            ax.plot(values, [y + 0.25] * len(values), "|", color=styles[name]["color"], ms=5)
        return add_title(ax, label)

    @property
    def _ranked(self) -> list[str]:
        sign = -1 if self.higher_is_better else 1
        return sorted(self.models, key=lambda name: sign * (self.models[name].value or 0))

    @property
    def _unit(self) -> str:
        return "item" if self.groups is None else "group"

    @property
    def _has_seeds(self) -> bool:
        return any(mean.seeds for mean in self.models.values())

    @property
    def _against_best(self) -> list[Comparison]:
        best, *others = self._ranked
        return [self.compare(best, other) for other in others]

    def _verdict(self) -> str:
        best, count, pairs = self._ranked[0], len(self.models), self._against_best
        whose = f" of {shorten(best, 40)}" * (best != self.metric or count > 1)
        text = f"The mean {self.metric}{whose} is {format_estimate(self.models[best])}"
        tied = pairs and not pairs[0].difference
        text += f", {'tied for ' * bool(tied)}the best of {count} on these items." if pairs else "."
        if not pairs:
            return text
        said = against_others(
            pairs,
            self.higher_is_better,
            lambda pair: uncertainty_of(self, pair.a, pair.b),
            self._unit,
            len(self.comparisons),
        )
        untested = next((pair for pair in pairs if pair.p_value is None), None)
        if untested is not None:
            said.append(f"It is not tested against {shorten(untested.b, 40)}: {untested.reason}.")
        closest = uncertainty_of(self, best, pairs[0].b)
        return sentences(text, *said, what_limits(closest, self.level, self._unit))

    def _means_table(self) -> TextTable:
        header = ["model", shorten(self.metric, 18), f"{format_level(self.level)} interval"]
        rows = [
            [
                name,
                format_value(mean),
                format_interval(mean),
                *seed_cells(mean.seeds) * self._has_seeds,
            ]
            for name in self._ranked
            for mean in [self.models[name]]
        ]
        return TextTable(header + ["seeds", "seed SD"] * self._has_seeds, rows)

    def _data(self) -> str:
        if self.items == 1 and self._has_seeds:
            return "one score for each seed"
        grouped = "" if self.groups is None else f" in {count_of(self.groups, 'group')}"
        return f"{count_of(self.items, 'item')}{grouped}"

    def _scope(self) -> str:
        option = "--seed-column" if self.provenance.get("command") else "seeds="
        return scope({name: mean.seeds for name, mean in self.models.items()}, option)

    def _notes(self) -> list[str]:
        lines = [f"Data: {self._data()}, on {count_of(self.lines, 'line')}.", *self.notes]
        lines.append(self._scope())
        if self.items == 1:
            return [*lines, "Without per-item scores, the intervals hold for this test set only."]
        if len(self.models) > 1:
            lines.append("The mean of the best of several systems tends to be slightly optimistic.")
        return [*lines, f"Assumes that the {self._unit}s are independent, and like those to come."]

    def _describe(self) -> Description:
        pairs = Pairs(self.comparisons, self.higher_is_better, self.level)
        best, means = self._ranked[0], self._means_table()
        printed = self._against_best + pairs.without(best) * (len(pairs.all) <= _MAX_PAIRS_PRINTED)
        notes = [Paragraph(note) for note in self._notes()]
        caption = (
            f"A dot is a system's mean, and its line is the {format_level(self.level)} confidence "
            f"interval.{' The ticks below it are its seeds.' * self._has_seeds}"
        )
        left_out = set(self._ranked[_MAX_PLOTTED:])
        remark = f" The plot leaves out the worst {len(left_out):,}." * bool(left_out)

        def sections(_: Description) -> list[Section]:
            plot = Plot("How good each system is", caption + remark, self.plot)
            return [
                Section("Systems", [plot, means, *self._seed_table()]),
                pairs.section(best, self.metric, left_out, remark, self._scope()),
                Section("Notes", [notes]),
            ]

        better = "Higher" if self.higher_is_better else "Lower"
        return Description(
            title="Comparison of per-item scores",
            verdict=self._verdict(),
            tables=[means, *([pairs.table(printed)] if printed else [])],
            notes=notes,
            explanation=f"Every item counts equally in a system's mean. {better} is better.",
            models=list(self.models),
            build_sections=sections,
        )

    def _seed_table(self) -> list[Part]:
        rows = [
            [name, seed, format_number(value, mean.seeds.sd)]
            for name, mean in self.models.items()
            if mean.seeds
            for seed, value in mean.seeds.values.items()
        ]
        table = TextTable(["model", "seed", self.metric], rows, 2)
        return [Folded("Each seed's mean", [table])] if rows else []

    def _methods(self) -> str:
        used = dict.fromkeys(
            _INTERVALS[m.method] for m in self.models.values() if m.low is not None
        )
        counts = sorted({len(m.seeds.values) if m.seeds else 1 for m in self.models.values()})
        seeds = f"{counts[0]} to {counts[-1]}" if counts[1:] else str(counts[0])
        tests = sum(pair.p_value is not None for pair in self.comparisons)
        scores = "scores" if self.metric == METRIC else f"values of {self.metric}"
        return sentences(
            f"We averaged the {scores} of {count_of(len(self.models), 'system')} over "
            f"{self._data()}.",
            "Every item counted equally, however many scores it had."
            * (1 < self.items < self.lines),
            f"Each system was trained with {seeds} seeds, which were averaged too."
            * self._has_seeds,
            f"The {format_level(self.level)} confidence intervals used {' or '.join(used)}."
            * bool(used),
            (
                "Variances were cluster-robust (CR2), with the groups as clusters and the "
                "degrees of freedom of Imbens and Kolesár (2016)."
            )
            * (self.groups is not None),
            (
                "Seeds and items were crossed random effects, and the variance between seeds "
                "had its own t quantile."
            )
            * (self._has_seeds and self.items > 1),
            "Systems were compared by two-sided paired t-tests." * bool(tests),
            f"The p-values were adjusted for {tests} tests by Holm's method." * (tests > 1),
        )

"""A ranking's text, plot and methods paragraph."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.description import Description, Plot
from heldout._render.style import (
    GREY,
    INK,
    Colour,
    add_title,
    chosen_colour,
    distinct_labels,
    new_axes,
)
from heldout._results.metric_words import spoken
from heldout._results.setup_text import named_models
from heldout._studies.rank.result import RankedPair, RankingResult
from heldout._util.text import count_of, format_level, format_number, format_p, join_words
from heldout._util.types import Axes
from heldout.stats._multiple_comparisons import OmnibusTest

TEST_NAMES = {"nemenyi": "Nemenyi", "wilcoxon": "Wilcoxon-Holm"}
_TESTS_IN_FULL = {
    "nemenyi": "Nemenyi's test",
    "wilcoxon": "Wilcoxon's signed-rank test with Holm's correction",
}
# Longer lists would not be read. Fifteen pairs are those of six models.
_MAX_PAIRS, _MAX_NAMES = 15, 5
# Heights are in lines of text, downwards from the ruler.
_BAR_SPACING = 0.45
_LINE_INCHES, _LETTER_INCHES, _RULER_INCHES = 0.24, 0.075, 4.2
_LONGEST_NAME = 36


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(RankingResult):
    """Models by their mean rank over data sets, best first. Rank 1 is best."""

    def plot(
        self, ax: Axes | None = None, *, color: Colour | None = None, label: str | None = None
    ) -> Axes:
        """The critical-difference diagram. A bar joins models that the test cannot tell apart.

        `color` is that of the bars, and `label` is a title.
        """
        critical = self.critical_difference if self.post_hoc == "nemenyi" else None
        caption = (
            f"Mean rank on {len(self.datasets):,} data sets; 1 is best.\nA bar joins models "
            f"not shown to differ ({TEST_NAMES[self.post_hoc]}, {format_level(self.level)})."
        )
        ax = draw_critical_difference(self.mean_ranks, self.groups, critical, caption, ax, color)
        return add_title(ax, label)

    def _describe(self) -> Description:
        better = "higher" if self.higher_is_better else "lower"
        heading = (
            f"{len(self.mean_ranks)} models on {len(self.datasets):,} data sets; "
            f"{better} {self.metric + ' ' if self.metric else ''}is better."
        )
        critical = (
            f"Nemenyi's critical difference in mean rank is {self.critical_difference:.2f} "
            f"at {format_level(self.level)}."
        )
        tests = [
            _test_row("Friedman chi-square", self.friedman),
            _test_row("Iman-Davenport F", self.iman_davenport),
        ]
        caption = (
            "Each model hangs from its mean rank, the best at the left. Two models are shown to "
            "differ only if no bar joins them."
        )
        header = ["do all rank alike?", "df", "statistic", "p", "no tie correction"]
        alike = TextTable(header, tests)
        return Description(
            title="Ranking",
            preface=[Paragraph(heading)],
            verdict=self._verdict(),
            tables=[self._models_table(), alike, *self._pairs_table(), Paragraph(critical)],
            notes=[Paragraph(f"note: {note}", "note") for note in self.notes],
            plots=[Plot("Mean ranks", caption, self.plot)],
        )

    def _methods(self) -> str:
        return (
            f"We ranked {named_models(self.mean_ranks)} by {spoken(self.metric or 'score')} on "
            f"each of {count_of(len(self.datasets), 'data set')}, giving ties their mean rank. "
            "Friedman's test, corrected for ties, asked whether all models rank alike, and pairs "
            f"were compared by {_TESTS_IN_FULL[self.post_hoc]} at a significance level of "
            f"{1 - self.level:.6g}."
        )

    def _verdict(self) -> str:
        (best, lowest), *others = self.mean_ranks.items()
        level_with = [name for name, mean in others if mean == lowest]
        text = f"{best} has the best mean rank, {lowest:.2f}"
        text += f", level with {_names(level_with)}. " if level_with else ". "
        friedman = f"Friedman p {format_p(self.friedman.p_value)}"
        if others[1:] and self.friedman.p_value >= 1 - self.level:
            return text + (
                f"Chance could explain the order ({friedman}), so no model is shown to be "
                "better than another. That does not make them equal."
            )
        if others[1:]:
            text += f"Not all models rank alike ({friedman}). "
        own = [pair for pair in self.comparisons if pair.a == best]
        outcomes = {
            "is better than": [pair.b for pair in own if pair.better == best],
            "is worse than": [pair.b for pair in own if pair.better == pair.b],
            "cannot be told from": [pair.b for pair in own if pair.better is None],
        }
        found = [f"{words} {_names(names)}" for words, names in outcomes.items() if names]
        test = f"{TEST_NAMES[self.post_hoc]} test at {format_level(self.level)}"
        return f"{text}By the {test}, {best} {', and '.join(found)}."

    def _models_table(self) -> TextTable:
        rows = [
            [name, f"{mean_rank:.2f}", format_number(median), str(beats)]
            for name, mean_rank, median, beats in self.summary().itertuples()
        ]
        header = ["model", "mean rank", f"median {self.metric or 'score'}", "shown to beat"]
        return TextTable(header, rows)

    def _pairs_table(self) -> list[Block]:
        pairs, best = self.comparisons, self.comparisons[0].a
        header = ["won-tied-lost", "Nemenyi p", "Wilcoxon-Holm p"]
        if len(pairs) <= _MAX_PAIRS:
            rows = [[pair.a, pair.b, *_pair_cells(pair)] for pair in pairs]
            return [TextTable(["model", "against", *header], rows, text_columns=2)]
        rows = [[pair.b, *_pair_cells(pair)] for pair in pairs if pair.a == best]
        return [
            TextTable(["the best against", *header], rows),
            Paragraph(f"The p-values allow for all {len(pairs):,} pairs, which --json lists."),
        ]


def _names(names: list[str]) -> str:
    return join_words(names) if len(names) <= _MAX_NAMES else count_of(len(names), "other model")


def _test_row(name: str, test: OmnibusTest) -> list[str]:
    df = ", ".join(map(str, test.df)) if isinstance(test.df, tuple) else str(test.df)
    plain = f"{test.uncorrected_statistic:.2f}, p {format_p(test.uncorrected_p_value)}"
    return [name, df, f"{test.statistic:.2f}", format_p(test.p_value), plain]


def _pair_cells(pair: RankedPair) -> list[str]:
    record = f"{pair.wins}-{pair.ties}-{pair.losses}"
    return [record, format_p(pair.p_nemenyi), format_p(pair.p_wilcoxon_holm)]


def draw_critical_difference(
    mean_ranks: Mapping[str, float],
    groups: Sequence[Sequence[str]],
    critical: float | None,
    caption: str,
    ax: Axes | None = None,
    color: Colour | None = None,
) -> Axes:
    """`mean_ranks` is best first, and so is each of the `groups` that a bar joins."""
    count, colour = len(mean_ranks), chosen_colour(color)
    names = distinct_labels(list(mean_ranks), _LONGEST_NAME)
    labels = [f"{name} ({mean_ranks[m]:.2f})" for name, m in zip(names, mean_ranks, strict=True)]
    first_line = 0.9 + _BAR_SPACING * len(groups)
    top, bottom = -1.3 if critical is None else -2.8, first_line + math.ceil(count / 2) + 0.8
    width = _RULER_INCHES + 2 * _LETTER_INCHES * max(*map(len, labels), 16)
    ax = new_axes(ax, (width, _LINE_INCHES * (bottom - top) + 0.2), (width - _RULER_INCHES, 0.2))
    ax.set_axis_off()
    margin = 0.04 * (count - 1)
    ax.set(xlim=(1 - margin, count + margin), ylim=(bottom, top))
    _ruler(ax, count)
    if critical is not None:
        _critical_span(ax, critical, count)
    for i, (label, mean) in enumerate(zip(labels, mean_ranks.values(), strict=True)):
        # The outermost models take the highest lines, so that no two lines cross.
        left = i < count / 2
        line, edge = first_line + min(i, count - 1 - i), 1 - margin if left else count + margin
        ax.plot([mean, mean, edge], [0, line, line], color=GREY, linewidth=0.9)
        ax.annotate(
            label,
            (edge, line),
            (-4 if left else 4, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
            fontsize=9,
            annotation_clip=False,
        )
    for i, group in enumerate(groups):
        ends, height = [mean_ranks[group[0]], mean_ranks[group[-1]]], _BAR_SPACING * (i + 1)
        ax.plot(ends, [height] * 2, "o-", color=colour, linewidth=3, markersize=3, gid="group")
    ax.text((1 + count) / 2, bottom, caption, ha="center", fontsize=8)
    return ax


def _ruler(ax: Axes, count: int) -> None:
    ticks = range(1, count + 1, math.ceil(count / 20))
    ax.plot([1, count], [0, 0], color=INK, linewidth=1.1)
    ax.vlines(ticks, -0.25, 0, color=INK, linewidth=1.1)
    for tick in ticks:
        ax.text(tick, -0.35, str(tick), ha="center", va="bottom", fontsize=9)


def _critical_span(ax: Axes, critical: float, count: int) -> None:
    text = f"critical difference {critical:.2f}"
    if critical <= count - 1:
        ax.plot([1, 1 + critical], [-1.6, -1.6], "|-", color=INK, linewidth=1.1)
    else:
        text += ", more than any two ranks can differ"
    ax.text(1, -1.9, text, va="bottom", fontsize=9)

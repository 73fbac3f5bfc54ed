"""A ranking's text, plot and methods paragraph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.description import Description, Plot
from heldout._results.metric_words import spoken
from heldout._results.setup_text import named_models
from heldout._studies.rank.plot import draw_critical_difference
from heldout._studies.rank.result import RankedPair, RankingResult
from heldout._util.text import count_of, format_level, format_number, format_p, join_words
from heldout.stats._multiple_comparisons import OmnibusTest

if TYPE_CHECKING:
    from matplotlib.axes import Axes


TEST_NAMES = {"nemenyi": "Nemenyi", "wilcoxon": "Wilcoxon-Holm"}
_TESTS_IN_FULL = {
    "nemenyi": "Nemenyi's test",
    "wilcoxon": "Wilcoxon's signed-rank test with Holm's correction",
}
# Longer lists would not be read. Fifteen pairs are those of six models.
_MAX_PAIRS, _MAX_NAMES = 15, 5


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(RankingResult):
    """Models by their mean rank over data sets, best first. Rank 1 is best."""

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The critical-difference diagram. A bar joins models that the test cannot tell apart."""
        critical = self.critical_difference if self.post_hoc == "nemenyi" else None
        caption = (
            f"Mean rank on {len(self.datasets):,} data sets; 1 is best.\nA bar joins models "
            f"not shown to differ ({TEST_NAMES[self.post_hoc]}, {format_level(self.level)})."
        )
        return draw_critical_difference(self.mean_ranks, self.groups, critical, caption, ax)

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

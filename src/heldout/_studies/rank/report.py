"""What a ranking shows."""

from statistics import median
from typing import TYPE_CHECKING

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._util.text import count_of, format_level, format_number, format_p, join_words
from heldout.stats._multiple_comparisons import OmnibusTest

if TYPE_CHECKING:
    from heldout._studies.rank.result import RankedPair, Ranking

TEST_NAMES = {"nemenyi": "Nemenyi", "wilcoxon": "Wilcoxon-Holm"}
_MAX_PAIRS = 15
_MAX_NAMES = 5


def screen(ranking: "Ranking") -> list[Block]:
    direction = "higher" if ranking.higher_is_better else "lower"
    heading = (
        f"{len(ranking.mean_ranks)} models on {len(ranking.datasets):,} data sets; "
        f"{direction} {ranking.metric + ' ' if ranking.metric else ''}is better."
    )
    critical = (
        f"Nemenyi's critical difference in mean rank is {ranking.critical_difference:.2f} "
        f"at {format_level(ranking.level)}."
    )
    tests = [
        _test_row("Friedman chi-square", ranking.friedman),
        _test_row("Iman-Davenport F", ranking.iman_davenport),
    ]
    return [
        Paragraph(heading),
        Paragraph(_verdict(ranking), "verdict"),
        _models(ranking),
        TextTable(["do all rank alike?", "df", "statistic", "p", "no tie correction"], tests),
        *_pairs(ranking),
        Paragraph(critical),
        [Paragraph(f"note: {note}", "note") for note in ranking.notes],
    ]


def _names(names: list[str]) -> str:
    return join_words(names) if len(names) <= _MAX_NAMES else count_of(len(names), "other model")


def _verdict(ranking: "Ranking") -> str:
    (best, lowest), *others = ranking.mean_ranks.items()
    level_with = [name for name, mean in others if mean == lowest]
    text = f"{best} has the best mean rank, {lowest:.2f}"
    text += f", level with {_names(level_with)}. " if level_with else ". "
    friedman = f"Friedman p {format_p(ranking.friedman.p_value)}"
    if others[1:] and ranking.friedman.p_value >= 1 - ranking.level:
        return text + (
            f"Chance could explain the order ({friedman}), so no model is shown to be "
            "better than another. That does not make them equal."
        )
    if others[1:]:
        text += f"Not all models rank alike ({friedman}). "
    own = [pair for pair in ranking.comparisons if pair.a == best]
    outcomes = {
        "is better than": [pair.b for pair in own if pair.better == best],
        "is worse than": [pair.b for pair in own if pair.better == pair.b],
        "cannot be told from": [pair.b for pair in own if pair.better is None],
    }
    found = [f"{words} {_names(names)}" for words, names in outcomes.items() if names]
    test = f"{TEST_NAMES[ranking.post_hoc]} test at {format_level(ranking.level)}"
    return f"{text}By the {test}, {best} {', and '.join(found)}."


def _models(ranking: "Ranking") -> TextTable:
    winners = [pair.better for pair in ranking.comparisons]
    rows = [
        [name, f"{mean:.2f}", format_number(median(ranking.scores[name])), str(winners.count(name))]
        for name, mean in ranking.mean_ranks.items()
    ]
    return TextTable(
        ["model", "mean rank", f"median {ranking.metric or 'score'}", "shown to beat"], rows
    )


def _test_row(name: str, test: OmnibusTest) -> list[str]:
    df = ", ".join(map(str, test.df)) if isinstance(test.df, tuple) else str(test.df)
    plain = f"{test.uncorrected_statistic:.2f}, p {format_p(test.uncorrected_p_value)}"
    return [name, df, f"{test.statistic:.2f}", format_p(test.p_value), plain]


def _pairs(ranking: "Ranking") -> list[Block]:
    pairs, best = ranking.comparisons, ranking.comparisons[0].a
    header = ["won-tied-lost", "Nemenyi p", "Wilcoxon-Holm p"]
    if len(pairs) <= _MAX_PAIRS:
        rows = [[pair.a, pair.b, *_estimates(pair)] for pair in pairs]
        return [TextTable(["model", "against", *header], rows, text_columns=2)]
    rows = [[pair.b, *_estimates(pair)] for pair in pairs if pair.a == best]
    return [
        TextTable(["the best against", *header], rows),
        Paragraph(f"The p-values allow for all {len(pairs):,} pairs, which --json lists."),
    ]


def _estimates(pair: "RankedPair") -> list[str]:
    record = f"{pair.wins}-{pair.ties}-{pair.losses}"
    return [record, format_p(pair.p_nemenyi), format_p(pair.p_wilcoxon_holm)]

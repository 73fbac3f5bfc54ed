"""A run's models with their intervals, and their paired differences."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.description import Folded, Part, Plot, Section
from heldout._results.metric_words import direction, spoken
from heldout._results.verdict import is_better
from heldout._run.plots.spans import IntervalRow, draw_intervals
from heldout._run.record import BASELINE, DELIVERED
from heldout._run.run import Run
from heldout._run.views.plotted_models import PlottedModels
from heldout._util.text import format_level, format_p, shorten
from heldout.stats import Comparison, Estimate
from heldout.stats._results import format_interval, format_value

_MAX_PAIRS_UNFOLDED = 10
_SCOPE = (
    "A difference is between the fitted models. The same algorithms, trained on other rows or "
    "with other seeds, may differ otherwise."
)


def models(run: Run, tables: Sequence[Block]) -> Section:
    record = run._record
    names = [*([DELIVERED] if record.selected else []), *run.models]
    estimates = {name: run.estimate(model=name) for name in names}
    spans = {
        name: IntervalRow(e.value, e.low, e.high, format_value(e)) for name, e in estimates.items()
    }
    caption = (
        f"A dot is the estimate on held-out rows, and its line the {format_level(run.level)} "
        f"interval. The baseline ignores the features, and always gives "
        f"{run.models[BASELINE].description}."
    )
    if not record.first_release:
        caption += " In every other metric, it is the best constant for that metric."
    if record.selected:
        caption += " 'delivered' is the whole procedure, with the choice of a model included."
    label = direction(spoken(run.metric), record.measure.higher_is_better)
    picture = Plot(
        "How good each model is", caption, partial(draw_intervals, spans=spans, label=label)
    )
    described = [[name, entry.description] for name, entry in run.models.items()]
    return Section(
        "Models",
        [
            picture,
            *tables,
            Folded(
                f"Every metric, with its {format_level(run.level)} interval", _metrics(run, names)
            ),
            Folded("What each model is", [TextTable(["model", "description"], described, 2)]),
        ],
    )


def _metrics(run: Run, names: list[str]) -> list[TextTable]:
    def cell(estimate: Estimate) -> str:
        bounds = "" if estimate.low is None else f" ({format_interval(estimate)})"
        return format_value(estimate) + bounds

    metrics = list(run.models[BASELINE].metrics)
    cells = [[cell(run.estimate(metric, name)) for metric in metrics] for name in names]
    # The longer list runs down the page.
    if len(names) <= 5:
        rows = [list(row) for row in zip(metrics, *cells, strict=True)]
        return [TextTable(["metric", *(shorten(name, 24) for name in names)], rows)]
    rows = [[name, *own] for name, own in zip(names, cells, strict=True)]
    return [TextTable(["model", *(shorten(metric, 24) for metric in metrics)], rows)]


def differences(run: Run, plotted: PlottedModels) -> Section:
    pairs = [pair for pair in run.comparisons if pair.difference is not None]
    own = [c if c.a == plotted.lead else _reversed(c) for c in pairs if plotted.lead in (c.a, c.b)]
    if not own:
        return Section("Paired differences", [])
    higher, lead = run._record.measure.higher_is_better, shorten(plotted.lead, 24)
    spans = {
        c.b: IntervalRow(
            c.difference, c.low, c.high, format_value(c), is_better(c, higher) is not None
        )
        for c in own
    }
    caption = (
        f"{'Right' if higher else 'Left'} of zero, {lead} is the better one. A filled dot is a "
        "clear difference, and a hollow one could be chance. Both models of a pair are judged on "
        "the same rows, so a difference can be clear even where their own intervals overlap."
    )
    label = f"{shorten(spoken(run.metric), 24)}: {lead} minus the other"
    draw = partial(draw_intervals, spans=spans, label=label, zero=True)
    parts: list[Part] = [Plot(f"{lead} against each other model", caption, draw)]
    others = [pair for pair in pairs if plotted.lead not in (pair.a, pair.b)]
    if len(pairs) <= _MAX_PAIRS_UNFOLDED:
        parts.append(_pair_table(run, own + others))
    else:
        parts += [_pair_table(run, own), Folded("The other pairs", [_pair_table(run, others)])]
    tested = sum(pair.p_value is not None for pair in pairs)
    holm = f"Holm p allows for testing {tested} pairs; the intervals do not. " * (tested > 1)
    parts.append(Paragraph(holm + _SCOPE))
    return Section("Paired differences", parts)


def _reversed(pair: Comparison) -> Comparison:
    difference, low, high = (v and -v for v in (pair.difference, pair.high, pair.low))
    return replace(pair, a=pair.b, b=pair.a, difference=difference, low=low, high=high)


def _pair_table(run: Run, pairs: Sequence[Comparison]) -> TextTable:
    words = {True: "better", False: "worse", None: "unclear"}
    rows = [
        [
            *(pair.a, pair.b, format_value(pair), format_interval(pair), format_p(pair.p_adjusted)),
            words[is_better(pair, run._record.measure.higher_is_better)],
        ]
        for pair in pairs
    ]
    interval = f"{format_level(run.level)} interval"
    return TextTable(
        ["model", "against", "difference", interval, "Holm p", "the model is"], rows, 2
    )

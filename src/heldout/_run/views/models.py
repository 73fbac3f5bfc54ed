"""A run's models with their confidence intervals, and their paired differences."""

from collections.abc import Sequence
from functools import partial

from heldout._render.blocks import Block, TextTable
from heldout._render.description import Folded, Plot, Section
from heldout._results.metric_words import direction, spoken
from heldout._results.pair_views import IntervalRow, Pairs, draw_intervals
from heldout._run.record import BASELINE
from heldout._run.state import RunState
from heldout._run.views import seeds
from heldout._util.text import count_of, format_level, shorten
from heldout.stats import Estimate
from heldout.stats._results import format_interval, format_value

# More columns of values with their intervals do not fit across the page.
_MAX_MODEL_COLUMNS = 5
# A plot with a row for more models than this does not fit on a screen.
_MAX_MODELS_PLOTTED = 25
_SCOPE = (
    "A difference is between the fitted models. The same algorithms, trained on other rows or "
    "with other seeds, may differ otherwise."
)


def left_out_of_plots(run: RunState) -> tuple[set[str], str]:
    """The models that get no row in a plot, and what its caption says of that."""
    if len(own := run.record.own_models) <= _MAX_MODELS_PLOTTED:
        return set(), ""
    rest = set(own).difference(run.best_models(_MAX_MODELS_PLOTTED))
    return (
        rest,
        f" The plot leaves out the {count_of(len(rest), 'model')} with the worst estimates.",
    )


def estimates(run: RunState, tables: Sequence[Block]) -> Section:
    record, level = run.record, format_level(run.record.level)
    left_out, remark = left_out_of_plots(run)
    found = {name: run.estimate(name) for name in record.names if name not in left_out}
    rows = {name: IntervalRow(e.value, e.low, e.high, format_value(e)) for name, e in found.items()}
    caption = (
        f"A dot is the estimate on held-out rows, and its line is the {level} confidence interval. "
        f"The baseline ignores the features, and predicts {run.models[BASELINE].description}."
    )
    if not record.first_release and record.design.rows.baseline is None:
        caption += " In every other metric, it is the best constant for that metric."
    if record.selected and not record.delivers_trained:
        caption += " 'delivered' is the whole procedure, including the selection of a model."
    label = direction(spoken(run.metric), record.measure.higher_is_better)
    plot = Plot(
        "How good each model is", caption + remark, partial(draw_intervals, rows=rows, label=label)
    )
    metrics = Folded(f"Every metric, with its {level} confidence interval", [_metrics(run)])
    described = [[name, model.description] for name, model in run.models.items()]
    descriptions = Folded("What each model is", [TextTable(["model", "description"], described, 2)])
    return Section("Models", [plot, *tables, *seeds.each_seed(run), metrics, descriptions])


def _metrics(run: RunState) -> TextTable:
    def cell(estimate: Estimate) -> str:
        bounds = "" if estimate.low is None else f" ({format_interval(estimate)})"
        return format_value(estimate) + bounds

    metrics, names = list(run.estimates.measures), run.record.names
    cells = [[cell(run.estimate(name, metric)) for metric in metrics] for name in names]
    # The longer list runs down the page.
    if len(names) <= _MAX_MODEL_COLUMNS:
        rows = [list(row) for row in zip(metrics, *cells, strict=True)]
        return TextTable(["metric", *(shorten(name, 24) for name in names)], rows)
    rows = [[name, *own] for name, own in zip(names, cells, strict=True)]
    return TextTable(["model", *(shorten(metric, 24) for metric in metrics)], rows)


def differences(run: RunState) -> Section:
    pairs = Pairs(run.comparisons, run.record.measure.higher_is_better, run.record.level)
    scope = seeds.scope(run) if seeds.has_seeds(run) else _SCOPE
    return pairs.section(run.main_model, spoken(run.metric), *left_out_of_plots(run), scope)

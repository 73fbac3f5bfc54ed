"""Where a run's predictions go wrong: by class, by size, by subgroup and by row."""

from dataclasses import replace
from functools import partial

import numpy as np

from heldout._data.classes import label_text
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.description import Folded, Part, Plot, Section
from heldout._render.page import MAX_TABLE_ROWS
from heldout._render.style import GREY, INK, legend_below, model_styles, new_axes, plain_numbers
from heldout._results.metric_words import spoken
from heldout._run import tables
from heldout._run.analyses.confusion import FEW_CLASSES, Confusion, confusion_notes, confusion_table
from heldout._run.analyses.subgroups import Subgroups, largest_subgroups, subgroups_table
from heldout._run.record import BASELINE, DELIVERED
from heldout._run.state import RunState
from heldout._run.views import worst_features
from heldout._util.text import count_of, format_level, format_number, shorten
from heldout._util.types import Array, Axes

# With more subgroups or more models, the rows of the plot are too close to read.
_MAX_SUBGROUPS_PLOTTED, _MAX_MODELS_PER_SUBGROUP = 25, 3
# More dots hide each other and swell the report, so their density is shaded instead.
_MAX_DOTS = 3000
# A bin of predictions needs this many rows to have two beyond its 5% quantile.
_MIN_ROWS_PER_BIN, _MAX_BINS = 40, 20
_RESIDUAL = "Residual (true minus predicted)"


def _subject(run: RunState) -> str:
    name = run.main_predictions
    return "the delivered model" if name == DELIVERED else shorten(name, 40)


def confusion(run: RunState) -> Section:
    main = run.main_predictions
    if (own := (run.delivered if main == DELIVERED else run.models[main]).confusion) is None:
        return Section("Confusion matrix", [])
    caption = (
        "Each row is a true class, and each column a predicted label. The diagonal holds the "
        "correct predictions; a dark cell off it is a common mistake."
    )
    parts: list[Part] = [Plot(f"The confusion matrix of {_subject(run)}", caption, own.plot)]
    table, notes = _table(own), confusion_notes(own)
    few = len(own.labels) <= FEW_CLASSES
    parts += [table, notes] if few else [notes, Folded("As a table", [table])]
    for name in run.plotted_models:
        if name != main and (other := run.models[name].confusion) is not None:
            blocks: list[Block] = [_table(other), confusion_notes(other)]
            parts.append(Folded(f"The confusion matrix of {shorten(name, 60)}", blocks))
    return Section("Confusion matrix", parts)


def _table(confusion: Confusion) -> TextTable:
    """Where the page has no room for every class, those with the lowest recall come first."""
    table = confusion_table(confusion)
    if len(table.rows) <= MAX_TABLE_ROWS:
        return table
    order = np.argsort(confusion.rates()["recall"].to_numpy(), kind="stable")
    header = ["class, lowest recall first", *table.header[1:]]
    return TextTable(header, [table.rows[i] for i in order])


def residuals(run: RunState) -> Section:
    if run.record.task != "regression":
        return Section("Residuals", [])
    sample = run.estimates.sample(run.main_predictions)
    counted = sample.weight > 0
    predicted, errors = sample.prediction[counted], (sample.truth - sample.prediction)[counted]
    marks = "A dot is a prediction."
    if len(errors) > _MAX_DOTS:
        marks = "Darker cells hold more predictions, and the outermost also those beyond."
    spread = (
        f"{marks} Above zero, it was too low. A bend in the median is a pattern that the model "
        "misses, and a funnel means that some predictions are less sure than others."
    )
    counts = (
        "Residuals centred on zero mean no bias, and long tails are rare large errors. The "
        "outermost bars also count all that lies beyond them."
    )
    colour = model_styles([run.main_model])[run.main_model]["color"]
    scatter = partial(_scatter, predicted, errors, colour)
    parts: list[Part] = [
        Plot(f"The residuals of {_subject(run)}", spread, scatter),
        Plot("The distribution of the residuals", counts, partial(_histogram, errors, colour)),
    ]
    if run.record.design.weighted:
        parts.append(Paragraph("In these plots every row counts once, whatever its weight."))
    return Section("Residuals", parts)


def subgroups(run: RunState) -> Section:
    return Section("Subgroups", [part for one in run.subgroups for part in _of_column(run, one)])


def _of_column(run: RunState, found: Subgroups) -> list[Part]:
    models = [*dict.fromkeys([run.main_model, *run.plotted_models])][:_MAX_MODELS_PER_SUBGROUP]
    models = [DELIVERED] if run.main_predictions == DELIVERED else models
    drawn = tuple(
        replace(entry, models={name: entry.models[name] for name in (*models, BASELINE)})
        for entry in largest_subgroups(found, _MAX_SUBGROUPS_PLOTTED)
    )
    caption = (
        f"The estimate in each subgroup, with its {format_level(run.record.level)} confidence "
        "interval. Small subgroups have wide intervals, and among many a few stand out by chance."
    )
    if len(drawn) < len(found.entries):
        caption += f" The {len(drawn)} largest are drawn."
    heading = f"{shorten(spoken(run.metric), 40)} by {shorten(found.by, 40)}"
    plot = Plot(f"The {heading}", caption, replace(found, entries=drawn).plot)
    return [plot, *subgroups_table(found, models)]


def worst_rows(run: RunState) -> Section:
    table = tables.worst_rows(run.estimates, run.main_predictions, 10)
    if table.empty:
        return Section("Worst rows", [])
    labels = [name for name in ("truth", "prediction") if name in table]
    numbers = [name for name in ("score", "error") if name in table]
    columns = [[str(row) for row in table["row"]]]
    if run.record.task == "regression":
        smallest = float(np.min(table["error"])) / 1000
        columns += [[format_number(v, smallest) for v in table[name]] for name in labels + numbers]
    else:
        columns += [[label_text(label) for label in table[name].tolist()] for name in labels]
        columns += [[format_number(value) for value in table[name]] for name in numbers]
    repeated = run.record.design.times_tested > 1
    text = (
        f"The {count_of(len(table), 'row')} that {_subject(run)} got most wrong. Look at them in "
        "the data, since a wrong label often shows here. 'row' counts from 0, and 'error' is "
        f"{_meaning_of_error(run)}{', averaged over the times that a row was tested' * repeated}."
    )
    text_columns = 1 if run.record.task == "regression" else 1 + len(labels)
    rows = list(zip(*columns, strict=True))
    shown = TextTable(["row", *labels, *numbers], rows, text_columns)
    return Section("Worst rows", [Paragraph(text), *worst_features.beside(shown, run)])


def _meaning_of_error(run: RunState) -> str:
    outputs = run.estimates.sample(run.main_predictions).outputs
    if run.record.task == "regression":
        return "the distance from the truth"
    if outputs.score is None:
        return "1 for a wrong label" if run.record.costs is None else "what the mistake costs"
    if outputs.probabilistic:
        return "the probability that was given to the wrong classes"
    if run.record.task == "multiclass":
        return "how far the true class's score falls short of the highest"
    return "the proportion of the other class's rows that its score is on the wrong side of"


def _scatter(predicted: Array, residuals: Array, colour: str, ax: Axes) -> None:
    """Dots, or for many rows shaded cells, under the median and the middle 90%."""
    new_axes(ax)
    if len(residuals) <= _MAX_DOTS:
        faint = {"alpha": 0.6 if len(residuals) < 500 else 0.3, "linewidths": 0}
        ax.scatter(predicted, residuals, 11, colour, rasterized=True, **faint)  # type: ignore[arg-type]
    else:
        _shade(ax, predicted, residuals, colour)
    ax.axhline(0, color=GREY, linewidth=1)
    if (bins := min(len(residuals) // _MIN_ROWS_PER_BIN, _MAX_BINS)) > 1:
        parts = np.array_split(np.argsort(predicted), bins)
        x = [np.median(predicted[part]) for part in parts]
        quantiles = [np.quantile(residuals[part], [0.05, 0.5, 0.95]) for part in parts]
        low, middle, high = np.array(quantiles).T
        ax.plot(x, middle, color=INK, linewidth=1.6, label="median")
        ax.plot(x, low, color=INK, linewidth=0.9, linestyle="--", label="middle 90%")
        ax.plot(x, high, color=INK, linewidth=0.9, linestyle="--")
        legend_below(ax)
    ax.set(xlabel="Prediction", ylabel=_RESIDUAL)
    plain_numbers(ax.xaxis, ax.yaxis)


def _histogram(residuals: Array, colour: str, ax: Axes) -> None:
    """The outermost bars also hold all that lies beyond them."""
    ax, ends = new_axes(ax), _bulk(residuals)
    bins = int(np.clip(np.sqrt(len(residuals)), 5, 60))
    counts, edges = np.histogram(np.clip(residuals, *ends), bins, ends)
    ax.stairs(counts, edges, fill=True, color=colour, alpha=0.75)
    ax.axvline(0, color=INK, linewidth=0.9)
    ax.set(xlabel=_RESIDUAL, ylabel="Predictions")
    plain_numbers(ax.xaxis, ax.yaxis)


def _bulk(values: Array) -> tuple[float, float]:
    """The range of all but the last thousandth at each end. It is never too narrow to cut up."""
    low, high = np.quantile(values, [0.001, 0.999], method="nearest").tolist()
    margin = max(abs(low), abs(high)) * 1e-6 or 1
    return (low, high) if high - low > margin else (low - margin, high + margin)


def _shade(ax: Axes, x: Array, y: Array, colour: str) -> None:
    from matplotlib.colors import LinearSegmentedColormap, LogNorm, to_rgba

    across, up = _bulk(x), _bulk(y)
    counts, *edges = np.histogram2d(np.clip(x, *across), np.clip(y, *up), (70, 50), (across, up))
    shades = LinearSegmentedColormap.from_list("", [to_rgba(colour, 0.15), to_rgba(colour)])
    scale = LogNorm(1, max(counts.max(), 2))
    ax.pcolormesh(*edges, np.ma.masked_equal(counts.T, 0), cmap=shades, norm=scale, rasterized=True)

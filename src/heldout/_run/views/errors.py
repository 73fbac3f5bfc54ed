"""Where a run's predictions go wrong: by class, by size, by subgroup and by row."""

from dataclasses import replace
from functools import partial

import numpy as np

from heldout._data.classes import label_text
from heldout._render.blocks import Paragraph, TextTable
from heldout._render.description import Folded, Part, Plot, Section
from heldout._results.metric_words import spoken
from heldout._run.plots.residuals import MAX_DOTS, draw_residual_counts, draw_residuals
from heldout._run.record import DELIVERED
from heldout._run.run import Run
from heldout._run.views.plotted_models import PlottedModels
from heldout._util.text import count_of, format_level, format_number, shorten

_MAX_CLASSES_UNFOLDED = 5
_MAX_SUBGROUPS_DRAWN = 25


def confusion(run: Run, plotted: PlottedModels) -> Section:
    own = (run.delivered if plotted.judged == DELIVERED else run.models[plotted.judged]).confusion
    if own is None:
        return Section("Confusion", [])
    caption = (
        "Each row is a true class, and shows what its members were called. The diagonal is right; "
        "a dark cell off it is a common mistake."
    )
    parts: list[Part] = [Plot(f"The confusion matrix of {plotted.judged_name}", caption, own.plot)]
    *tables, remarks = own._blocks()
    few = len(own.labels) <= _MAX_CLASSES_UNFOLDED
    parts += [*tables, remarks] if few else [remarks, Folded("As a table", tables)]
    for name in plotted.drawn:
        if name != plotted.judged and (other := run.models[name].confusion) is not None:
            parts.append(Folded(f"The matrix of {shorten(name, 60)}", other._blocks()))
    return Section("Confusion", parts)


def residuals(run: Run, plotted: PlottedModels) -> Section:
    if run.task != "regression":
        return Section("Residuals", [])
    sample = run._estimates.sample(plotted.judged)
    counted = sample.weight > 0
    predicted, errors = sample.prediction[counted], (sample.truth - sample.prediction)[counted]
    marks = "A dot is a prediction."
    if len(errors) > MAX_DOTS:
        marks = "Darker cells hold more predictions, and the outermost also those beyond."
    spread = (
        f"{marks} Above zero, it was too low. A bend in the median is a pattern that the model "
        "misses, and a funnel means that some predictions are less sure than others."
    )
    counts = (
        "A heap centred on zero has no bias, and long tails are rare large errors. The outermost "
        "bars also count all that lies beyond them."
    )
    dots = partial(draw_residuals, model=plotted.lead, predicted=predicted, residuals=errors)
    bars = partial(draw_residual_counts, model=plotted.lead, residuals=errors)
    parts: list[Part] = [
        Plot(f"The errors of {plotted.judged_name}", spread, dots),
        Plot("How often each error occurs", counts, bars),
    ]
    if run._record.design.weighted:
        parts.append(Paragraph("In these pictures every row counts once, whatever its weight."))
    return Section("Residuals", parts)


def subgroups(run: Run, plotted: PlottedModels) -> Section:
    if (found := run.subgroups) is None:
        return Section("Subgroups", [])
    models = (
        [DELIVERED]
        if plotted.judged == DELIVERED
        else [*dict.fromkeys([plotted.lead, *plotted.drawn])]
    )
    largest = sorted(found.entries, key=lambda entry: -entry.rows)[:_MAX_SUBGROUPS_DRAWN]
    drawn = tuple(
        replace(entry, models={name: entry.models[name] for name in models[:3]})
        for entry in found.entries
        if entry in largest
    )
    caption = (
        f"The same predictions, judged apart for each subgroup, with {format_level(run.level)} "
        "intervals. Small subgroups have wide ones, and among many a few stand out by chance."
    )
    if len(drawn) < len(found.entries):
        caption += f" The {len(drawn)} largest are drawn."
    heading = f"{shorten(spoken(run.metric), 40)} by {shorten(found.by, 40)}"
    picture = Plot(f"The {heading}", caption, replace(found, entries=drawn).plot)
    return Section("Subgroups", [picture, *found._table(models[:3], len(found.entries))])


def worst_rows(run: Run, plotted: PlottedModels) -> Section:
    table = run.worst_rows(plotted.judged)
    if table.empty:
        return Section("Worst rows", [])
    labels = [name for name in ("truth", "prediction") if name in table]
    numbers = [name for name in ("score", "error") if name in table]
    columns = [[str(row) for row in table["row"]]]
    if run.task == "regression":
        smallest = float(np.min(table["error"])) / 1000
        columns += [[format_number(v, smallest) for v in table[name]] for name in labels + numbers]
    else:
        columns += [[label_text(label) for label in table[name].tolist()] for name in labels]
        columns += [[format_number(value) for value in table[name]] for name in numbers]
    text = (
        f"The {count_of(len(table), 'row')} that {plotted.judged_name} got most wrong. "
        "Look at them "
        f"in the data, since a wrong label often shows here. 'row' counts from 0, and 'error' is "
        f"{_meaning_of_error(run, plotted)}"
    )
    text += (
        ", averaged over the times that a row was tested."
        if run._record.design.times_tested > 1
        else "."
    )
    text_columns = 1 if run.task == "regression" else 1 + len(labels)
    rows = list(zip(*columns, strict=True))
    grid = TextTable(["row", *labels, *numbers], rows, text_columns)
    return Section("Worst rows", [Paragraph(text), grid])


def _meaning_of_error(run: Run, plotted: PlottedModels) -> str:
    outputs = run._estimates.sample(plotted.judged).outputs
    if run.task == "regression":
        return "the distance from the truth"
    if outputs.score is None:
        return "1 for a wrong call" if run._record.costs is None else "what the mistake costs"
    if outputs.probabilistic:
        return "the probability that was given to the wrong classes"
    if run.task == "multiclass":
        return "how far the true class's score falls short of the highest"
    return "the share of the other class's rows that its score is on the wrong side of"

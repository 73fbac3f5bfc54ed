"""What a run chose in each fold, and what its fits took."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from heldout._render.blocks import Paragraph, TextTable
from heldout._render.description import Folded, Part, Plot, Section
from heldout._render.style import INK, distinct_labels, model_styles, new_axes, plain_label
from heldout._run.model_evaluations import folds_by_choice
from heldout._run.record import Record
from heldout._run.state import RunState
from heldout._run.thresholds import format_threshold
from heldout._run.views.models import left_out_of_plots
from heldout._util.text import format_bytes, format_number, format_params, format_seconds, shorten
from heldout._util.types import Axes, Params

# Beyond these the dots are too close to read, as with leave-one-out.
_MAX_CANDIDATES_PLOTTED, _MAX_FOLDS_PLOTTED = 40, 100
# The usual ten folds stand open; a longer table folds away.
_MAX_FOLDS_UNFOLDED = 10
# A model, some hyperparameters as text, and the folds that chose them.
_Choice = tuple[str, str, list[int]]


def hyperparameters(run: RunState) -> Section:
    record, parts = run.record, list[Part]()
    folds = min(len(record.design.splits), _MAX_FOLDS_PLOTTED)
    if (chosen := _chosen_candidates(record, folds)) and folds > 1:
        caption = (
            "Each fold tunes on its own training rows. One full line of dots is a stable choice; "
            "scattered dots mean that several candidates do about equally well."
        )
        if len(chosen) > _MAX_CANDIDATES_PLOTTED or folds < len(record.design.splits):
            caption += f" At most {_MAX_CANDIDATES_PLOTTED} candidates and {folds} folds are drawn."
        draw = partial(_draw_choices, record, chosen[:_MAX_CANDIDATES_PLOTTED], folds)
        parts.append(Plot("The hyperparameters that each fold chose", caption, draw))
    if record.fitted_here and record.final and (chosen or record.selected or record.rule):
        heading, table = "What the procedure chose in each fold", _by_fold(run)
        few = len(table.rows) <= _MAX_FOLDS_UNFOLDED
        parts += [Paragraph(f"{heading}:"), table] if few else [Folded(heading, [table])]
    return Section("Hyperparameters by fold", parts)


def _chosen_candidates(record: Record, folds: int) -> list[_Choice]:
    """Each model's hyperparameters that won in any of the first folds, in the grid's order."""
    choices = []
    for name in record.own_models:
        winners = record.results[name].winners
        found = sorted(folds_by_choice(record.results[name]), key=lambda one: winners[one[1][0]])
        choices += [(name, _text(params), [f for f in won if f < folds]) for params, won in found]
    return [choice for choice in choices if choice[2]]


def _text(params: Params) -> str:
    return format_params(params) or "as given"


def _draw_choices(record: Record, chosen: list[_Choice], folds: int, ax: Axes) -> None:
    new_axes(ax, (4.7 if folds <= 12 else 5.7, 1.0 + 0.25 * len(chosen)))
    styles, labels = model_styles(dict.fromkeys(name for name, *_ in chosen)), []
    for y, (name, params, won) in enumerate(chosen):
        style: dict[str, Any] = styles[name] | {"linestyle": "none"}
        ax.plot(won, [y] * len(won), markersize=6 if folds <= 30 else 3, **style)
        labels.append(f"{plain_label(name, 16)}: {plain_label(params, 36)}")
    ax.set_yticks(range(len(chosen)), labels, fontsize=9)
    ax.set(xlim=(-0.6, folds - 0.4), ylim=(len(chosen) - 0.5, -0.5))
    ax.set_xlabel("Fold, repeat after repeat" if record.design.repeats > 1 else "Fold")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.grid(False, axis="x")


def _by_fold(run: RunState) -> TextTable:
    record, rows = run.record, []
    repeated, thresholded = record.design.repeats > 1, run.delivered.threshold is not None
    for fold, name in enumerate(record.choices):
        fit, value = record.results[name].fits[fold], run.estimates.fold_values(name)[fold]
        split = record.design.splits[fold]
        row = [f"{split.repeat}/" * repeated + str(split.fold), name, _text(fit.params)]
        row += [format_threshold(fit.tuning.threshold)] * thresholded
        rows.append([*row, format_number(value)])
    header = ["repeat/" * repeated + "fold", "model", "hyperparameters"]
    header += [*["threshold"] * thresholded, shorten(run.metric, 24)]
    return TextTable(header, rows, text_columns=3)


def time_and_size(run: RunState) -> Section:
    left_out, remark = left_out_of_plots(run)
    names = [name for name in run.record.own_models if name not in left_out]
    used = {name: own for name in names if (own := run.models[name].resources)}
    if not used:
        return Section("Time and size", [])
    learning: list[float | None] = [
        own.get("fit_seconds", 0) + own.get("tuning_seconds", 0) for own in used.values()
    ]
    panels = {
        "Tune and fit": (learning, format_seconds),
        "Predict, per row": ([own.get("predict_seconds") for own in used.values()], format_seconds),
        "Size": ([own.get("size") for own in used.values()], format_bytes),
    }
    means = "Means over the folds. " * (len(run.record.design.splits) > 1)
    caption = (
        f"{means}Shorter is cheaper. In the middle is the time to predict a test batch, divided by "
        "its rows, which is not the latency of a single row. Each column has its own scale, and "
        "the times are those of the machine that ran it."
    )
    draw = partial(_draw_bars, models=list(used), panels=panels)
    return Section("Time and size", [Plot("What each model takes", caption + remark, draw)])


def _draw_bars(
    ax: Axes,
    models: Sequence[str],
    panels: Mapping[str, tuple[Sequence[float | None], Callable[[float | None], str]]],
) -> None:
    """Each panel has a heading, an amount for each model, and the way to write one."""
    new_axes(ax, (6.2, 1.2 + 0.28 * len(models)))
    styles, places = model_styles(models), range(len(models))
    colours = [styles[model]["color"] for model in models]
    for left, (heading, (amounts, show)) in enumerate(panels.items()):
        known = np.nan_to_num(np.array(amounts, dtype=float))
        lengths = 0.56 * known / (known.max() or 1)
        ax.barh(places, lengths, 0.6, left, color=colours)
        ax.axvline(left, color=INK, linewidth=0.6)
        ax.text(left, 1.04, heading, transform=ax.get_xaxis_transform(), va="bottom")
        for y, length, amount in zip(places, lengths, amounts, strict=True):
            ax.text(left + length + 0.03, y, show(amount), va="center", fontsize=9)
    ax.set_yticks(places, distinct_labels(models, 24))
    ax.set(xticks=[], xlim=(0, len(panels)), ylim=(len(models) - 0.5, -0.5))
    ax.spines["bottom"].set_visible(False)
    ax.grid(False)

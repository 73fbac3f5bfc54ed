"""What a run chose in each fold, and what its fits took."""

from functools import partial

from heldout._render.blocks import Paragraph, TextTable
from heldout._render.description import Folded, Part, Plot, Section
from heldout._run.plots.fits import Chosen, draw_settings, draw_usage
from heldout._run.record import Record
from heldout._run.run import Run
from heldout._run.thresholds import format_threshold
from heldout._util.text import format_bytes, format_number, format_params, format_seconds, shorten

_MAX_SETTINGS_DRAWN, _MAX_FOLDS_DRAWN, _MAX_FOLDS_UNFOLDED = 40, 100, 10


def settings(run: Run) -> Section:
    record = run._record
    if record.study != "evaluate":
        return Section("Settings by fold", [])
    parts: list[Part] = []
    folds = min(len(record.design.splits), _MAX_FOLDS_DRAWN)
    if (lines := _chosen(record, folds)) and folds > 1:
        caption = (
            "Each fold tunes on its own training rows. One full line of dots is a stable choice; "
            "scattered dots mean that the data does not single out a setting."
        )
        if len(lines) > _MAX_SETTINGS_DRAWN or folds < len(record.design.splits):
            caption += f" At most {_MAX_SETTINGS_DRAWN} settings and {folds} folds are drawn."
        label = "Fold, repeat after repeat" if record.design.repeats > 1 else "Fold"
        draw = partial(draw_settings, lines=lines[:_MAX_SETTINGS_DRAWN], folds=folds, label=label)
        parts.append(Plot("The settings that won", caption, draw))
    if record.final is not None and (lines or record.selected or record.threshold_rule):
        heading, table = "What the procedure chose in each fold", _by_fold(run)
        few = len(table.rows) <= _MAX_FOLDS_UNFOLDED
        parts += [Paragraph(f"{heading}:"), table] if few else [Folded(heading, [table])]
    return Section("Settings by fold", parts)


def _chosen(record: Record, folds: int) -> list[Chosen]:
    lines = []
    for name in record.own_models:
        result = record.results[name]
        winners = result.winners[:folds] if len(result.candidates) > 1 else []
        for winner in sorted(set(winners)):
            won = [fold for fold, own in enumerate(winners) if own == winner]
            lines.append(Chosen(name, _setting(record, name, winner), won))
    return lines


def _setting(record: Record, name: str, winner: int) -> str:
    return format_params(record.results[name].candidates[winner]) or "as given"


def _by_fold(run: Run) -> TextTable:
    record, rows = run._record, []
    repeated, calling = record.design.repeats > 1, run.delivered.threshold is not None
    for fold, name in enumerate(record.choices):
        fit, value = record.results[name].fits[fold], run._estimates.fold_values(name)[fold]
        split = record.design.splits[fold]
        row = [
            f"{split.repeat}/" * repeated + str(split.fold),
            name,
            _setting(record, name, record.results[name].winner(fit)),
        ]
        row += [format_threshold(fit.tuning.threshold)] * calling
        rows.append([*row, format_number(value)])
    header = ["repeat/" * repeated + "fold", "model", "settings", *["threshold"] * calling]
    return TextTable([*header, shorten(run.metric, 24)], rows, text_columns=3)


def usage(run: Run) -> Section:
    used = {name: own for name in run._record.own_models if (own := run.models[name].resources)}
    if not used:
        return Section("Time and size", [])
    learning: list[float | None] = [
        own.get("fit_seconds", 0) + own.get("tuning_seconds", 0) for own in used.values()
    ]
    panels = {
        "Tune and fit": (learning, format_seconds),
        "Batch, per row": (
            [own.get("predict_seconds") for own in used.values()],
            format_seconds,
        ),
        "Size": ([own.get("size") for own in used.values()], format_bytes),
    }
    means = "Means over the folds. " * (len(run._record.design.splits) > 1)
    caption = (
        f"{means}Shorter is cheaper. In the middle is the time to predict a test batch, divided by "
        "its rows, which is not the latency of a single row. Each column has its own scale, and "
        "the times are those of the machine that ran it."
    )
    draw = partial(draw_usage, models=list(used), panels=panels)
    return Section("Time and size", [Plot("What each model takes", caption, draw)])

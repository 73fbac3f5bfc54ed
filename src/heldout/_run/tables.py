"""A record as pandas tables."""

import numpy as np
import pandas as pd

from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout._render.summary import Summary
from heldout._run.estimates import Figures
from heldout._run.record import DELIVERED, Record
from heldout._util.frozen import freeze
from heldout._util.types import Array

USAGE_COLUMNS = ("fit_seconds", "tuning_seconds", "predict_seconds", "size")


def output_columns(
    outputs: Outputs, classes: Classes | None, *, labels_as_text: bool = False
) -> dict[str, Array]:
    """`prediction`, then `score` or one `p_<class>` a class."""
    columns = {} if outputs.prediction is None else {"prediction": outputs.prediction}
    if classes is None:
        return columns
    labels = np.array(classes.names) if labels_as_text else classes.values
    columns = {name: labels[codes] for name, codes in columns.items()}
    if outputs.score is None:
        return columns
    if outputs.score.ndim == 1:
        return columns | {"score": outputs.score}
    return columns | {f"p_{name}": outputs.score[:, i] for i, name in enumerate(classes.names)}


def predictions_table(record: Record) -> pd.DataFrame:
    design, rows = record.design, record.design.rows
    sizes = [len(split.test) for split in design.splits]
    shared = {
        "repeat": np.repeat([split.repeat for split in design.splits], sizes),
        "fold": np.repeat([split.fold for split in design.splits], sizes),
        "row": rows.position[design.row],
        "truth": rows.decode(rows.truth[design.row]),
    }
    blocks = [
        pd.DataFrame({"model": name, **shared, **output_columns(trial.outputs, rows.classes)})
        for name, trial in record.trials.items()
        if trial.outputs is not None
    ]
    return pd.concat(blocks, ignore_index=True)


def fits_table(figures: Figures) -> pd.DataFrame:
    record, design, measure = figures.record, figures.record.design, figures.record.measure
    lines = []
    for name, trial in record.trials.items():
        values = figures.fold_values(name) if trial.fits else []
        for i, fit in enumerate(trial.fits):
            split = design.splits[i]
            line = {"model": name, "repeat": split.repeat, "fold": split.fold}
            line |= {
                "params": freeze(trial.candidates[fit.winner]),
                "threshold": fit.threshold,
            }
            line |= dict.fromkeys(USAGE_COLUMNS) | dict(fit.usage)
            line[measure.name] = values[i]
            line["chosen"] = record.study != "score" and record.choices[i : i + 1] == (name,)
            if fit.training_value is not None:
                line[f"training_{measure.name}_optimistic"] = fit.training_value
            lines.append(line)
    columns = ["model", "repeat", "fold", "params", "threshold", *USAGE_COLUMNS, measure.name]
    table = pd.DataFrame(lines, columns=None if lines else columns)
    return table.astype(dict.fromkeys(("threshold", *USAGE_COLUMNS), float))


def tuning_table(record: Record) -> pd.DataFrame:
    lines = [
        (
            name,
            split.repeat,
            split.fold,
            freeze(params),
            trial.tuning_metric,
            score,
            i == fit.winner,
        )
        for name, trial in record.trials.items()
        for split, fit in zip(record.design.splits, trial.fits, strict=False)
        for i, (params, score) in enumerate(zip(trial.candidates, fit.inner_scores, strict=False))
    ]
    columns = ["model", "repeat", "fold", "params", "metric", "inner_score", "chosen"]
    return pd.DataFrame(lines, columns=columns)


def summary_table(figures: Figures) -> pd.DataFrame:
    record = figures.record
    names = [*([DELIVERED] if record.selected else []), *record.trials]
    lines = []
    for name in names:
        own = figures.estimate(name, record.measure)
        line = {record.measure.name: own.value, "low": own.low, "high": own.high}
        lines.append(
            line | {m: figures.estimate(name, x).value for m, x in figures.measures.items()}
        )
    return Summary(lines, index=pd.Index(names, name="model"), dtype=float)

"""A run's predictions, fits, summary and worst rows as pandas tables."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from heldout._data.classes import Classes
from heldout._data.outputs import Outputs
from heldout._inference.design import Design
from heldout._render.summary import Summary
from heldout._run.estimates import RunEstimates
from heldout._run.row_features import RowFeatures, free_name
from heldout._util.arguments import whole_number
from heldout._util.errors import warn
from heldout._util.frozen import freeze
from heldout._util.types import Array
from heldout.metrics._costs import CostTable
from heldout.metrics._losses import probability_of_truth
from heldout.metrics._ranking import placements
from heldout.metrics._sample import Sample, Undefined

USAGE_COLUMNS = ("fit_seconds", "tuning_seconds", "predict_seconds", "size")
# With `explain`, a folder holds the features of so many of each model's worst rows.
STORED_WORST = 50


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


def predictions_table(estimates: RunEstimates) -> pd.DataFrame:
    record = estimates.record
    blocks = [
        pd.DataFrame(
            {"model": name}
            | _index_columns(record.design_of(name))
            | output_columns(result.outputs, record.classes)
        )
        for name, result in record.results.items()
        if result.outputs is not None
    ]
    return pd.concat(blocks, ignore_index=True)


def _index_columns(design: Design) -> dict[str, Any]:
    rows, sizes = design.rows, [len(split.test) for split in design.splits]
    repeat = np.repeat([split.repeat for split in design.splits], sizes)
    return {
        **({"seed": np.array(design.seeds)[repeat]} if design.seeds else {}),
        "repeat": repeat,
        "fold": np.repeat([split.fold for split in design.splits], sizes),
        "row": rows.position[design.row],
        "truth": rows.decode(rows.truth[design.row]),
    }


def fits_table(estimates: RunEstimates) -> pd.DataFrame:
    record, measure = estimates.record, estimates.record.measure
    lines = []
    for name, result in record.results.items():
        values = estimates.fold_values(name) if result.fits else []
        for i, fit in enumerate(result.fits):
            split = record.design_of(name).splits[i]
            line = {"model": name, "repeat": split.repeat, "fold": split.fold}
            line |= {"params": freeze(fit.params), "threshold": fit.tuning.threshold}
            line |= dict.fromkeys(USAGE_COLUMNS) | dict(fit.usage)
            line[measure.name] = values[i]
            line["chosen"] = record.fitted_here and record.choices[i : i + 1] == (name,)
            if fit.training_value is not None:
                line[f"training_{measure.name}_optimistic"] = fit.training_value
            lines.append(line)
    columns = ["model", "repeat", "fold", "params", "threshold", *USAGE_COLUMNS, measure.name]
    table = pd.DataFrame(lines, columns=None if lines else columns)
    return table.astype(dict.fromkeys(("threshold", *USAGE_COLUMNS), float))


def tuning_table(estimates: RunEstimates) -> pd.DataFrame:
    record, lines = estimates.record, []
    for name, result in record.results.items():
        for split, fit in zip(record.design.splits, result.fits, strict=False):
            for i, score in enumerate(fit.tuning.scores):
                candidate = (name, split.repeat, split.fold, freeze(fit.tuning.candidates[i]))
                lines.append((*candidate, result.tuning_metric, score, i == fit.tuning.best))
    columns = ["model", "repeat", "fold", "params", "metric", "inner_score", "chosen"]
    return pd.DataFrame(lines, columns=columns)


def summary_table(estimates: RunEstimates) -> pd.DataFrame:
    record, lines = estimates.record, []
    for name in record.names:
        own = estimates.estimate(name, record.measure)
        line = {record.measure.name: own.value, "low": own.low, "high": own.high}
        lines.append(
            line | {m: estimates.estimate(name, x).value for m, x in estimates.measures.items()}
        )
    return Summary(lines, index=pd.Index(record.names, name="model"), dtype=float)


def worst_observations(estimates: RunEstimates, name: str, count: int) -> tuple[Array, Array]:
    """One observation for each of the worst rows, and the mean error of its row."""
    design, sample = estimates.record.design_of(name), estimates.sample(name)
    errors = _errors(sample, estimates.record.costs)
    by_row = np.bincount(design.row, np.where(sample.weight > 0, errors * design.once, 0))
    means, least = by_row[design.row], np.sort(by_row)[-count:][0]
    worst = np.flatnonzero((means >= least) & (means > 0))
    # Of a repeated row's predictions, the worst is shown.
    worst = worst[np.lexsort((-errors[worst], design.row[worst], -means[worst]))]
    shown = worst[np.diff(design.row[worst], prepend=-1) != 0][:count]
    return shown, means[shown]


def worst_rows(
    estimates: RunEstimates, name: str, count: int, features: RowFeatures | None = None
) -> pd.DataFrame:
    count = whole_number(count, "the number of rows", least=1)
    shown, errors = worst_observations(estimates, name, count)
    design, sample = estimates.record.design_of(name), estimates.sample(name)
    rows, row = design.rows, design.row[shown]
    table = pd.DataFrame(
        {
            "row": rows.position[row],
            "truth": rows.decode(rows.truth[row]),
            "error": errors,
            **output_columns(sample.outputs.take(shown), rows.classes),
        }
    )
    if features is None:
        return table
    if not features.holds(row):
        warn(
            f"A saved run holds the features of its {STORED_WORST} worst rows only, so they are "
            "left out. Ask for fewer rows, or look 'row' up in the data."
        )
        return table
    values, taken = features.values(row), {*table.columns, *features.frame.columns}
    renamed = {own: free_name(own, taken) for own in values.columns if own in table.columns}
    return pd.concat([table, values.rename(columns=renamed)], axis="columns")


def _errors(sample: Sample, costs: CostTable | None) -> Array:
    if sample.classes is None:
        return np.asarray(np.abs(sample.truth - sample.prediction))
    if sample.outputs.score is None:
        if costs is None:
            return np.asarray(sample.truth != sample.prediction, dtype=np.float64)
        if costs.by_row is not None:
            correct = replace(sample, outputs=Outputs(sample.truth))
            return np.asarray(costs.losses(sample) - costs.losses(correct))
        return np.asarray((costs.matrix - costs.matrix.diagonal()[:, None]).ravel()[sample.cell])
    if sample.outputs.probabilistic:
        return 1 - probability_of_truth(sample)
    if sample.score.ndim == 2:
        return np.asarray(sample.score.max(axis=1) - sample.score[range(len(sample)), sample.truth])
    try:
        return 1 - placements(sample.truth == sample.positive, sample.score, sample.weights)
    except Undefined:
        labels = sample.truth if sample.outputs.prediction is None else sample.prediction
        return _errors(replace(sample, outputs=Outputs(labels)), costs)

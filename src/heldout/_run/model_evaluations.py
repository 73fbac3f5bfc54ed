"""What a run says about each model, and about the delivered one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from types import MappingProxyType
from typing import Any

from heldout._data.classes import label_text
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.result import Result, to_json
from heldout._results.seed_values import SeedValues
from heldout._run.analyses.confusion import Confusion, confusion_of
from heldout._run.estimates import MetricEstimates, RunEstimates, metrics_table
from heldout._run.record import BASELINE, DELIVERED, Record
from heldout._run.thresholds import BestThreshold, best_threshold_sentence
from heldout._tuning.results import ModelResult, training_values
from heldout._util.text import format_number, format_params
from heldout._util.types import Json, Params
from heldout.stats import Comparison, Estimate


@dataclass(frozen=True)
class SelectionCount(Result):
    """In how many outer folds these hyperparameters were chosen."""

    params: Mapping[str, Any]
    folds: int

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(f"{format_params(self.params)} in {self.folds}")]


@dataclass(frozen=True)
class FoldValues(Result):
    """The run's metric in each fold, and its mean over the folds where it is defined."""

    metric: str
    labels: tuple[str, ...]
    values: tuple[float | None, ...]
    mean: float | None
    reason: str | None = None

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(f"{self.metric} by fold: {format_fold_values(self, len(self.values))}.")]


@dataclass(frozen=True)
class InnerScore(Result):
    """A candidate's score in the tuning on all the rows, which made the final choice."""

    model: str
    params: Mapping[str, Any]
    metric: str
    inner_score: float | None
    chosen: bool

    def _blocks(self) -> Sequence[Block]:
        return [inner_scores_table([self])]


@dataclass(frozen=True, eq=False)
class ModelEvaluation(Result):
    """One model's estimates, with its tuning inside each fold, and what its fits took."""

    description: str
    metrics: Mapping[str, Estimate]
    confusion: Confusion | None
    # Means over the folds of the columns of `Run.fits` that measure time and size.
    resources: Mapping[str, float]
    settings: tuple[SelectionCount, ...]
    # In how many outer folds it was the choice among the models.
    chosen: int
    error: str | None
    # For predictions made elsewhere: the threshold that was given or that a rule picks on all
    # rows; with costs, the best one; and with folds, the run's metric in each.
    threshold: float | None = None
    best_threshold: BestThreshold | None = None
    folds: FoldValues | None = None
    # With `training_loss`: the folds' mean of the run's metric on their training rows.
    training: float | None = None
    # With several training seeds: the run's metric under each.
    seeds: SeedValues | None = None

    def to_dict(self) -> Json:
        optional = ("threshold", "best_threshold", "folds", "training", "seeds")
        return {k: v for k, v in super().to_dict().items() if v is not None or k not in optional}

    def _blocks(self) -> Sequence[Block]:
        if self.error:
            return [Paragraph(f"Failed: {self.error}")]
        best = [best_threshold_sentence(self.best_threshold)] if self.best_threshold else []
        spread = [block for own in (self.folds, self.seeds) if own for block in own._blocks()]
        return [metrics_table(self.metrics), *best, *spread]


@dataclass(frozen=True, eq=False)
class DeliveredEvaluation(Result):
    """The delivered model. Its estimates are those of the whole procedure that chose it."""

    model: str | None
    params: Mapping[str, Any]
    threshold: float | None
    metrics: Mapping[str, Estimate]
    confusion: Confusion | None
    versus_baseline: Comparison | None
    reason: str | None
    # Every candidate's score in the tuning on all rows. The best of them is optimistic.
    inner_scores: tuple[InnerScore, ...] = ()

    def _blocks(self) -> Sequence[Block]:
        if self.model is None:
            return [Paragraph(f"No model is delivered, because {self.reason}")]
        heading = Paragraph(f"{self.model} {format_params(self.params)}")
        return [heading, metrics_table(self.metrics)]


def folds_by_choice(result: ModelResult) -> list[tuple[Params, list[int]]]:
    """Each set of hyperparameters that was chosen, with its folds. Empty if there was no choice."""
    choices: dict[object, tuple[Params, list[int]]] = {}
    if len(result.candidates) > 1 or any(fit.chosen for fit in result.fits):
        for fold, (winner, fit) in enumerate(zip(result.winners, result.fits, strict=True)):
            key = winner, repr(to_json(fit.chosen))
            choices.setdefault(key, (fit.params, []))[1].append(fold)
    return list(choices.values())


def _selection_counts(result: ModelResult) -> tuple[SelectionCount, ...]:
    choices = sorted(folds_by_choice(result), key=lambda choice: -len(choice[1]))
    return tuple(SelectionCount(dict(params), len(folds)) for params, folds in choices)


def model_evaluation(estimates: RunEstimates, name: str) -> ModelEvaluation:
    record, result = estimates.record, estimates.record.results[name]
    keys = dict.fromkeys(key for fit in result.fits for key in fit.usage)
    means = {key: fmean(fit.usage[key] for fit in result.fits if key in fit.usage) for key in keys}
    return ModelEvaluation(
        result.description,
        MetricEstimates(estimates, name),
        _confusion(estimates, name),
        MappingProxyType(means),
        _selection_counts(result),
        record.choices.count(name) if record.fitted_here else 0,
        result.error,
        None if record.fitted_here else record.threshold(name),
        record.best_thresholds.get(name),
        _fold_values(estimates, name) if record.fold_labels else None,
        fmean(values) if (values := training_values(result.fits)) else None,
        estimates.seed_values(name),
    )


def delivered_evaluation(
    estimates: RunEstimates, models: Mapping[str, ModelEvaluation]
) -> DeliveredEvaluation:
    record, same = estimates.record, models.get(estimates.resolve(DELIVERED))
    final, has_baseline = record.final, BASELINE in record.results
    return DeliveredEvaluation(
        record.delivered,
        dict(final.params) if final else {},
        record.threshold(DELIVERED),
        MetricEstimates(estimates, DELIVERED),
        same.confusion if same and final else _confusion(estimates, DELIVERED),
        estimates.compare(DELIVERED, BASELINE, record.measure) if final and has_baseline else None,
        estimates.error(DELIVERED),
        _final_inner_scores(record),
    )


def _confusion(estimates: RunEstimates, name: str) -> Confusion | None:
    repeats = estimates.record.design_of(name).repeats
    return None if estimates.error(name) else confusion_of(estimates.sample(name), repeats)


def _fold_values(estimates: RunEstimates, name: str) -> FoldValues:
    record, design = estimates.record, estimates.record.design_of(name)
    labels = tuple(
        f"{design.seeds[split.repeat] if design.seeds else split.repeat}/" * (design.repeats > 1)
        + label_text(record.fold_labels[split.fold])
        for split in design.splits
    )
    values = tuple(None if math.isnan(value) else value for value in estimates.fold_values(name))
    defined, undefined = [value for value in values if value is not None], values.count(None)
    mean = fmean(defined) if defined else None
    reason = f"undefined in {undefined} of {len(values)} folds" if undefined else None
    return FoldValues(record.measure.name, labels, values, mean, reason)


def format_fold_values(folds: FoldValues, most: int) -> str:
    text = ", ".join(map(format_number, folds.values[:most]))
    if len(folds.values) > most:
        text += f" and {len(folds.values) - most:,} more"
    mean = f"mean {format_number(folds.mean)}"
    if folds.reason is None:
        return f"{text}; {mean}"
    return f"{text}; {folds.reason}" + ("" if folds.mean is None else f", the others' {mean}")


def _final_inner_scores(record: Record) -> tuple[InnerScore, ...]:
    return tuple(
        InnerScore(
            name,
            dict(params),
            record.results[name].tuning_metric or record.measure.name,
            None if math.isnan(score) else score,
            name == record.delivered and i == tuning.best,
        )
        for name, tuning in record.final_tunings.items()
        for i, (params, score) in enumerate(zip(tuning.candidates, tuning.scores, strict=True))
    )


def inner_scores_table(lines: Sequence[InnerScore]) -> TextTable:
    rows = [
        [
            line.model,
            format_params(line.params),
            line.metric,
            # Close candidates need a digit more than an estimate does.
            format_number(line.inner_score, abs(line.inner_score or 0) / 100),
            "yes" if line.chosen else "",
        ]
        for line in lines
    ]
    return TextTable(["model", "hyperparameters", "metric", "inner score", "chosen"], rows, 3)

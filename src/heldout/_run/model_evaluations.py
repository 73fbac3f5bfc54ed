"""What a run says about each model, and about the delivered one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from types import MappingProxyType
from typing import Any

from heldout._data.classes import label_text
from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.result import Result
from heldout._run.analyses.confusion import Confusion
from heldout._run.estimates import MetricEstimates, RunEstimates
from heldout._run.optimistic import InnerScore, final_inner_scores, mean_training_value
from heldout._run.record import BASELINE, DELIVERED
from heldout._run.thresholds import BestThreshold, FoldValues, Scoring
from heldout._tuning.results import ModelResult
from heldout._util.text import format_level, format_params
from heldout._util.types import Json
from heldout.stats import Comparison, Estimate
from heldout.stats._results import format_interval, format_value


def metrics_table(metrics: Mapping[str, Estimate]) -> TextTable:
    level = format_level(next(iter(metrics.values())).level)
    rows = [[name, format_value(e), format_interval(e)] for name, e in metrics.items()]
    return TextTable(["metric", "value", f"{level} interval"], rows)


@dataclass(frozen=True)
class SelectionCount(Result):
    """In how many outer folds a setting was chosen."""

    params: Mapping[str, Any]
    folds: int

    def _blocks(self) -> Sequence[Block]:
        return [Paragraph(f"{format_params(self.params)} in {self.folds}")]


@dataclass(frozen=True, eq=False)
class ModelEvaluation(Result):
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

    def to_dict(self) -> Json:
        optional = ("threshold", "best_threshold", "folds", "training")
        return {k: v for k, v in super().to_dict().items() if v is not None or k not in optional}

    def _blocks(self) -> Sequence[Block]:
        if self.error:
            return [Paragraph(f"Failed: {self.error}")]
        extras = (extra for extra in (self.best_threshold, self.folds) if extra is not None)
        return [metrics_table(self.metrics), *(block for e in extras for block in e._blocks())]


@dataclass(frozen=True, eq=False)
class DeliveredEvaluation(Result):
    """Its metrics are those of the whole procedure, with every choice made inside each fold."""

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
            return [Paragraph(f"Nothing is delivered: {self.reason}")]
        return [
            Paragraph(f"{self.model} {format_params(self.params)}"),
            metrics_table(self.metrics),
        ]


def model_evaluation(
    estimates: RunEstimates, name: str, scoring: Scoring | None
) -> ModelEvaluation:
    result = estimates.record.results[name]
    keys = dict.fromkeys(key for fit in result.fits for key in fit.usage)
    means = {key: fmean(fit.usage[key] for fit in result.fits if key in fit.usage) for key in keys}
    return ModelEvaluation(
        result.description,
        MetricEstimates(estimates, name),
        _confusion(estimates, name),
        MappingProxyType(means),
        _wins(result),
        estimates.record.choices.count(name) if scoring is None else 0,
        result.error,
        scoring.thresholds[name] if scoring else None,
        scoring.best.get(name) if scoring else None,
        _fold_values(estimates, name, scoring) if scoring else None,
        mean_training_value(result),
    )


def _fold_values(estimates: RunEstimates, name: str, scoring: Scoring) -> FoldValues | None:
    record, design = estimates.record, estimates.record.design
    if not scoring.folds:
        return None
    labels = [
        f"{split.repeat}/" * (design.repeats > 1) + label_text(scoring.folds[split.fold])
        for split in design.splits
    ]
    return FoldValues._of(record.measure.name, labels, estimates.fold_values(name))


def delivered_evaluation(estimates: RunEstimates) -> DeliveredEvaluation:
    record = estimates.record
    final, has_baseline = record.final, BASELINE in record.results
    return DeliveredEvaluation(
        record.delivered,
        dict(final.tuning.params) if final else {},
        final.tuning.threshold if final else None,
        MetricEstimates(estimates, DELIVERED),
        _confusion(estimates, DELIVERED),
        estimates.compare(DELIVERED, BASELINE, record.measure) if final and has_baseline else None,
        estimates.error(DELIVERED),
        final_inner_scores(record),
    )


def _confusion(estimates: RunEstimates, name: str) -> Confusion | None:
    design = estimates.record.design
    if design.rows.classes is None or estimates.error(name):
        return None
    sample = estimates.sample(name)
    return None if sample.outputs.prediction is None else Confusion._of(sample, design.repeats)


def _wins(result: ModelResult) -> tuple[SelectionCount, ...]:
    if len(result.candidates) < 2:
        return ()
    counts = Counter(result.winners)
    return tuple(
        SelectionCount(dict(result.candidates[i]), count) for i, count in counts.most_common()
    )

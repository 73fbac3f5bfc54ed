"""Scores from the rows that were fitted or tuned on. They explain a run, and estimate nothing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.result import Result
from heldout._run.estimates import RunEstimates
from heldout._run.record import Record
from heldout._tuning.results import ModelResult, training_values
from heldout._util.text import count_of, format_number, format_params, shorten

_MAX_CANDIDATES_PRINTED = 60


@dataclass(frozen=True)
class InnerScore(Result):
    """A candidate's score in the tuning on all the rows, which made the final choice."""

    model: str
    params: Mapping[str, Any]
    metric: str
    inner_score: float | None
    chosen: bool

    def _blocks(self) -> Sequence[Block]:
        return [_candidates_grid([self])]


def final_inner_scores(record: Record) -> tuple[InnerScore, ...]:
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


def mean_training_value(result: ModelResult) -> float | None:
    return fmean(values) if (values := training_values(result.fits)) else None


def optimistic_blocks(estimates: RunEstimates) -> list[Block]:
    """For a run that was asked for its training loss."""
    record, metric = estimates.record, shorten(estimates.record.measure.name, 18)
    values = {name: mean_training_value(result) for name, result in record.results.items()}
    rows = [
        [name, format_number(value), format_number(estimates.estimate(name, record.measure).value)]
        for name, value in values.items()
        if value is not None
    ]
    if not rows:
        return []
    blocks: list[Block] = [
        Paragraph("The folds' models on their own training rows, which is optimistic:"),
        TextTable(["model", f"training {metric}", f"held-out {metric}"], rows),
    ]
    if not (lines := final_inner_scores(record)):
        return blocks
    shown = [line for i, line in enumerate(lines) if i < _MAX_CANDIDATES_PRINTED or line.chosen]
    text = "The inner scores on all rows, which made the final choice. The best is optimistic:"
    blocks += [Paragraph(text), _candidates_grid(shown)]
    if rest := len(lines) - len(shown):
        blocks.append(Paragraph(f"The JSON has the other {count_of(rest, 'candidate')}."))
    return blocks


def _candidates_grid(lines: Sequence[InnerScore]) -> TextTable:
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

"""How a model refitted on all the rows may differ from the folds' models that were tested.

It has its own learner, hyperparameters, threshold and leaves. They hardly move AUC or cost, but
recall or F1 can move by many standard errors.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from heldout._data.outputs import Outputs
from heldout._inference.design import Design
from heldout._inference.values import influence_of, value_of
from heldout._util.types import Array
from heldout.metrics._confusion import ERROR
from heldout.metrics._decision import Decision
from heldout.metrics._losses import BRIER, LOG_LOSS, MAX_LOG_LOSS, MSE, log_losses
from heldout.metrics._measure import Measure, mean_loss
from heldout.metrics._ranking import AUC
from heldout.metrics._sample import Sample, Undefined
from heldout.stats._proportions import critical_value

# Where the final threshold is unknown, it is taken to lie between these quantiles of the folds'.
_THRESHOLD_QUANTILES = (0.2, 0.8)
# Where the final candidate is unknown, any that so many of the folds chose may be it.
_MIN_VOTE = 0.2
# In-sample differences understate those on new rows, by about this factor in simulations.
_MARGIN = 1.3
# Of a refitted model only the instability is wanted, which so many predictions show well.
_MAX_COMPARED = 20_000
# The part of an interval's half-width that the variance inflation already allows for a shift.
ALLOWED_SHIFT = 0.15
# Pure leaves give probabilities of exactly 0 or 1, and one such mistake dominates a log loss. A
# model that reaches 0 by way of smaller probabilities than this only rounds, and has no leaves.
_SMOOTH = 1e-6
# How many such mistakes a sample may lack, as the variance of their count.
_UNSEEN_MISTAKES = 1.5
# With fewer folds than this, the t quantile would make the interval useless.
_MIN_FOLDS = 3


@dataclass(frozen=True, eq=False)
class InSample:
    """Predictions of rows that the models were trained on, as the observations of `design`."""

    design: Design
    folds: Sample
    # The refitted model's, if it was fitted.
    final: Sample | None = None


@dataclass(frozen=True, eq=False)
class Refit:
    """What is known of one learner's fit on all the rows."""

    # The learner's own held-out predictions.
    sample: Sample
    # Each split's candidate, and each one's threshold if thresholds are learned.
    winners: tuple[int, ...] = ()
    thresholds: tuple[float, ...] = ()
    # The same on all the rows, where that choice was made.
    final_winner: int | None = None
    final_threshold: float | None = None
    in_sample: InSample | None = None
    # Whether it is the baseline, which predicts the same for every row.
    constant: bool = False

    @cached_property
    def at_final_thresholds(self) -> list[Sample]:
        """The held-out scores, labelled at each threshold that the refitted model may have."""
        if self.final_threshold is not None:
            return [_cut(self.sample, self.final_threshold)]
        if not self.thresholds:
            return [self.sample]
        ends = np.quantile(self.thresholds, _THRESHOLD_QUANTILES, method="nearest")
        return [_cut(self.sample, float(threshold)) for threshold in ends]

    @cached_property
    def in_sample_folds(self) -> Sample:
        assert self.in_sample is not None
        folds = self.in_sample.folds
        return folds if self.final_threshold is None else _cut(folds, self.final_threshold)

    @cached_property
    def shared_rows(self) -> tuple[Sample, Array, Array, Array]:
        """In-sample predictions, each with its split, its cell and the size of that cell.

        A cell is a row and a candidate, since other candidates fit their rows more or less closely.
        """
        assert self.in_sample is not None
        design, sample = self.in_sample.design, self.in_sample_folds
        fold, row = design.fold, design.row
        if self.in_sample.final is not None and len(row) > _MAX_COMPARED:
            kept = np.random.default_rng(0).random(len(design.rows))[row] < _MAX_COMPARED / len(row)
            sample, fold, row = sample.take(kept), fold[kept], row[kept]
        winner = np.unique(self.winners, return_inverse=True)[1][fold]
        _, cell, counts = np.unique(
            winner * len(design.rows) + row, return_inverse=True, return_counts=True
        )
        return sample, fold, cell, counts[cell]


class RefitValue(NamedTuple):
    """A value that the refitted model may have: that of some held-out predictions, shifted."""

    sample: Sample
    value: float
    shift: float = 0.0


def _cut(sample: Sample, threshold: float) -> Sample:
    return replace(sample, outputs=Decision(threshold).apply(sample.outputs, sample.classes))


def refit_values(
    measure: Measure, design: Design, refit: Refit, error: float, known: Mapping[Sample, float]
) -> list[RefitValue]:
    """`error` is the standard error of the value, which bounds what little is known.

    `known` holds the values that need not be computed again.
    """
    found = []
    for sample in refit.at_final_thresholds if measure.needs == "prediction" else [refit.sample]:
        with suppress(Undefined):
            value = known[sample] if sample in known else value_of(measure, sample, design).value
            shifts = _candidate_shifts(measure, sample, design, refit)
            shifts.append(_in_sample_shift(measure, value, design, refit, error))
            shifts += _tie_shifts(measure, sample, design, refit)
            found += [RefitValue(sample, value, shift) for shift in shifts]
    return found


def _in_sample_shift(
    measure: Measure, held_out: float, design: Design, refit: Refit, error: float
) -> float:
    """The refitted model's value on training rows minus the folds' models' on the same rows.

    Both are optimistic, so what is only a change of optimism is taken off.
    """
    if (seen := refit.in_sample) is None:
        return 0.0
    try:
        measure = for_training_rows(measure, refit.sample)
        folds = value_of(measure, refit.in_sample_folds, seen.design).value
        shift = value_of(measure, seen.final, seen.design).value - folds if seen.final else 0.0
    except Undefined:
        return 0.0
    optimism = folds - held_out
    if measure.sign * optimism <= 0:
        return _MARGIN * shift
    if seen.final and any(winner != refit.final_winner for winner in refit.winners):
        change = _MARGIN * optimism * (_optimism_ratio(design, refit) - 1)
        return _MARGIN * (shift - float(np.clip(shift, min(change, 0), max(change, 0))))
    # Optimism falls as 1/n for a model of fixed size, but hardly at all for one that memorises.
    # Half of that fall is a gain on new rows; the other half is in the shift, as a loss.
    fall = optimism * max(1 - design.share_of_final, 0) * (1 if seen.final else 0.5)
    return _MARGIN * shift + float(np.clip(fall, -error, error))


def _tie_shifts(measure: Measure, sample: Sample, design: Design, refit: Refit) -> list[float]:
    """A tree's tied scores lower its average precision, but pooling several trees breaks the ties.

    Where the model was refitted, its shift shows that.
    """
    refitted = refit.in_sample is not None and refit.in_sample.final is not None
    if refitted or not measure.of_ranks or measure.by_fold or design.pooled:
        return []
    if len(design.splits) == 1 or sample.score.ndim > 1:
        return []
    rng, losses = np.random.default_rng(0), []
    for fold in map(sample.take, design.folds):
        levels, rank = np.unique(fold.score, return_inverse=True)
        if 2 * len(levels) < len(fold):
            untied = replace(fold, outputs=Outputs(score=rank + rng.random(len(fold))))
            losses.append(measure.value_or_nan(fold) - measure.value_or_nan(untied))
    return [min(float(np.nansum(losses)) / len(design.splits), 0.0)] if losses else []


def _optimism_ratio(design: Design, refit: Refit) -> float:
    """How much more closely the final candidate fits its training rows than the folds' do.

    Candidates that win in some folds are about equally good on new rows, so a difference in a
    loss on the training rows is one of optimism.
    """
    sample, seen = refit.sample, refit.in_sample
    assert seen is not None
    assert seen.final is not None
    if sample.classes is None or sample.outputs.probabilistic:
        loss = MSE if sample.classes is None else BRIER
    else:
        loss = ERROR if sample.outputs.score is None else AUC
    try:
        held_out = value_of(loss, sample, design).value
        folds, final = (value_of(loss, one, seen.design).value for one in (seen.folds, seen.final))
    except Undefined:
        return 1.0
    if loss.sign * (folds - held_out) <= 0:
        return 1.0
    return max((final - held_out) / (folds - held_out), 0)


def _candidate_shifts(
    measure: Measure, sample: Sample, design: Design, refit: Refit
) -> list[float]:
    """How the folds that chose the final candidate differ from all the folds, on held-out rows."""
    winners, counts = np.unique(refit.winners, return_counts=True)
    if len(winners) < 2 or measure.influence is None:
        return []
    if refit.final_winner is None:
        likely = winners[counts >= _MIN_VOTE * counts.sum()]
    else:
        likely = winners[winners == refit.final_winner]
    influence, shifts = influence_of(measure, sample, design), []
    winner = np.array(refit.winners)[design.fold]
    if design.shows_instability:
        influence = _within(influence, design.row, np.bincount(design.row)[design.row])
    for candidate in likely:
        own = design.weight * (winner == candidate)
        if total := own.sum():
            contributions = (own / total - design.weight / design.weight.sum()) * influence
            shift, variance = float(contributions.sum()), float(contributions @ contributions)
            # Shrunk by its own noise, which is large where few folds chose it.
            shifts.append(shift * max(1 - variance / shift**2, 0) if shift else 0.0)
    return shifts


def _within(values: Array, cell: Array, counts: Array) -> Array:
    """Each value less the mean of the others in its cell, or 0 where it is alone."""
    sums = np.bincount(cell, values)[cell]
    return np.asarray((values * counts - sums) / np.maximum(counts - 1, 1))


class Disagreement(NamedTuple):
    """How the folds' models differ on rows that several of them were trained on."""

    # Of a model's value.
    variance: float = 0.0
    # The proportion of the variance of the rows' influence that lies between models.
    share: float = 0.0


def disagreement(measure: Measure, refit: Refit) -> Disagreement:
    if refit.in_sample is None or measure.influence is None:
        return Disagreement()
    sample, fold, cell, counts = refit.shared_rows
    try:
        measure = for_training_rows(measure, refit.sample)
        assert measure.influence is not None
        influence = measure.influence(sample)
    except Undefined:
        return Disagreement()
    weight = sample.weight * (counts > 1)
    contributions = weight * _within(influence, cell, counts) * np.sqrt(1 - 1 / counts)
    totals, sums = (np.bincount(fold, part) for part in (weight, contributions))
    changing, whole = float(contributions @ contributions), float(np.sum((weight * influence) ** 2))
    if not whole or not math.isfinite(whole):
        return Disagreement()
    variance = max(float(sums @ sums) - changing, 0) / float(totals @ totals)
    # From few folds it is itself uncertain, and the refitted model is one more draw.
    count = max(int(np.count_nonzero(totals)), _MIN_FOLDS)
    few = (critical_value(0.95, count - 1) / critical_value(0.95)) ** 2 * (1 + 1 / count)
    return Disagreement(max(_MARGIN**2, few) * variance, changing / whole)


def _least_probability(sample: Sample) -> Array:
    p = sample.probability
    return np.asarray(np.minimum(p, 1 - p) if p.ndim == 1 else p.min(axis=1))


def _is_zero_or_one(sample: Sample) -> Array:
    return np.asarray(_least_probability(sample) <= math.exp(-MAX_LOG_LOSS))


def unseen_variance(measure: Measure, samples: list[Sample], size: float) -> float:
    """What fully confident mistakes that happen to be absent add to the variance of a log loss."""
    if measure.name != LOG_LOSS.name:
        return 0.0
    for sample in samples:
        certain = _is_zero_or_one(sample)
        if certain.any() and np.all(certain | (_least_probability(sample) > _SMOOTH)):
            return _UNSEEN_MISTAKES * (MAX_LOG_LOSS / size) ** 2
    return 0.0


def for_training_rows(measure: Measure, held_out: Sample) -> Measure:
    """A pure leaf is never wrong on its training rows, so it is charged its held-out error rate."""
    if measure.name != LOG_LOSS.name:
        return measure
    losses = log_losses(held_out)
    # One more row, as wrong as the model is on average, for where hardly any was certain.
    wrong = np.count_nonzero(losses >= MAX_LOG_LOSS) + held_out.mean(1 - np.exp(-losses))
    expected = MAX_LOG_LOSS * wrong / (np.count_nonzero(_is_zero_or_one(held_out)) + 1)
    return mean_loss(
        measure.name,
        lambda sample: log_losses(sample) + expected * _is_zero_or_one(sample),
        needs=measure.needs,
    )

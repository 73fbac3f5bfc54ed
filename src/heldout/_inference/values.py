"""A metric's value over a whole design, its influence values and its bootstrap values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from heldout._inference.design import Design
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import OneClass, Sample, Undefined
from heldout.stats._wilcoxon import midranks

# Each draw computes the metric on every fold, so there are no more than an interval needs.
DRAWS = 400
# Ranks within a smaller fold are too coarse to pool.
MIN_ROWS_TO_RANK = 20
# The highest scores count most in average precision, so the bands are finer there.
_BANDS = (0.5, 0.75, 0.9)
# A difference of scale must be far beyond chance, and large enough to matter.
_TIMES_CHANCE, _MIN_CONTINGENCY = 3, 0.05


@dataclass(frozen=True)
class Value:
    """A metric's value, and the folds that it leaves out."""

    value: float
    # Said when some folds had no value.
    remark: str | None = None
    # The positions in `parts_of` of those without a value, and why the last of them has none.
    left_out: tuple[int, ...] = ()
    why_left_out: str | None = None


def parts_of(measure: Measure, design: Design) -> Sequence[slice | Array]:
    """The observations that are measured together. Their values are then averaged."""
    if not design.seeds and (
        (measure.by_fold and not design.pooled) or (measure.of_ranks and design.drifts)
    ):
        return design.folds
    # Repeats that each test a few of the rows would inflate average precision as small folds do.
    whole = design.times_tested > design.repeats / 2
    if design.repeats > 1 and (
        design.seeds or measure.by_fold or measure.influence is None or (measure.of_ranks and whole)
    ):
        return [np.flatnonzero(design.repeat == repeat) for repeat in range(design.repeats)]
    return [slice(None)]


def on_one_scale(sample: Sample, design: Design) -> Sample:
    """Where the folds' scores clearly differ in scale, they become ranks within their fold."""
    score = sample.outputs.score
    # A fold of few rows, or of its own groups or period, is not meant to be like the others.
    alike = len(design.row) >= MIN_ROWS_TO_RANK * len(design.splits) and not design.clustered
    if score is None or design.pooled or len(design.splits) == 1 or not alike:
        return sample
    # Folds with more of a class ought to have other scores.
    top = score if score.ndim == 1 else score.max(axis=1)
    if design.classes_differ or not _scales_differ(top, design):
        return sample
    ranks = [np.apply_along_axis(_relative_ranks, 0, score[fold]) for fold in design.folds]
    return replace(sample, outputs=replace(sample.outputs, score=np.concatenate(ranks)))


def _scales_differ(score: Array, design: Design) -> bool:
    """By Pearson's chi-square of the folds against bands of the pooled scores."""
    band = np.quantile(score, _BANDS, method="lower").searchsorted(score)
    chi_square, df = design.chi_square(band)
    return chi_square > _TIMES_CHANCE * df + _MIN_CONTINGENCY * len(score)


def _relative_ranks(score: Array) -> Array:
    return (midranks(score) - 0.5) / len(score)


def scaled_for_pooling(measure: Measure, sample: Sample, design: Design) -> Sample:
    """The sample whose `parts_of` are measured."""
    return on_one_scale(sample, design) if measure.of_ranks and not measure.by_fold else sample


def value_of(measure: Measure, sample: Sample, design: Design) -> Value:
    """Raises `Undefined` when no part has a value."""
    parts, sample = parts_of(measure, design), scaled_for_pooling(measure, sample, design)
    if len(parts) == 1:
        return Value(measure.value(sample))
    values, left_out, reason = [], [], Undefined()
    for number, part in enumerate(parts):
        try:
            values.append(measure.value(sample.take(part)))
        except Undefined as undefined:
            left_out.append(number)
            reason = undefined
    if not values:
        by_chance = isinstance(reason, OneClass) and not design.seeds
        raise Undefined(f"{reason}, in every fold" if by_chance else str(reason))
    mean = sum(values) / len(values)
    if not left_out:
        return Value(mean)
    noun = "seeds" if design.seeds else "folds"
    remark = f"{len(left_out)} of {len(parts)} {noun} have no value and are left out: {reason}"
    return Value(mean, remark, tuple(left_out), str(reason))


def influence_of(measure: Measure, sample: Sample, design: Design) -> Array:
    assert measure.influence is not None
    parts, sample = parts_of(measure, design), scaled_for_pooling(measure, sample, design)
    if len(parts) == 1:
        return measure.influence(sample)
    influence, defined = np.zeros(len(sample)), []
    for part in parts:
        own = sample.take(part)
        try:
            # Every part counts equally, whatever its size.
            influence[part] = measure.influence(own) * (sample.total / own.total)
            defined.append((part, own, measure.value(own)))
        except Undefined:
            continue
    if design.seeds:
        # How the seeds differ has a variance of its own.
        return influence / len(defined)
    # Within a part the values add up to 0, which hides how the parts differ: all there is to see
    # where a fold is one group, or has one positive row. Its rarest class carries that.
    mean = np.mean([value for *_, value in defined])
    for part, own, value in defined:
        rarest = own.rarest_class
        shift = (value - mean) * sample.total / own.class_sizes[rarest]
        influence[part] += (own.truth == rarest) * shift
    return influence / len(defined)


def bootstrap_draws(measure: Measure, sample: Sample, design: Design) -> Array:
    """Draws by parts; NaN where there is no value. Every sample sees the same draws."""
    rng = np.random.default_rng(0)
    everything = np.arange(len(design.unit))
    # Groups and blocks of time are drawn apart, and a row needs both of its own (Owen 2007).
    ways = [design.unit, *([design.crossed[0].unit] if design.crossed else [])]
    counts = [int(unit.max()) + 1 for unit in ways]
    parts = [everything[part] for part in parts_of(measure, design)]
    sample = scaled_for_pooling(measure, sample, design)
    draws = np.empty((DRAWS, len(parts)))
    for draw in draws:
        copies = np.ones(len(everything), dtype=np.intp)
        for unit, count in zip(ways, counts, strict=True):
            copies *= np.bincount(rng.integers(count, size=count), minlength=count)[unit]
        drawn = (np.repeat(part, copies[part]) for part in parts)
        draw[:] = [
            measure.value_or_nan(sample.take(rows)) if len(rows) else np.nan for rows in drawn
        ]
    return draws


def bootstrap_values(*draws: Array) -> Array:
    """Draws by samples. A part counts only where all have a value, so differences are paired."""
    values = np.stack(draws, axis=2)
    counted = ~np.isnan(values).any(axis=2, keepdims=True)
    with np.errstate(invalid="ignore"):
        means = np.where(counted, values, 0).sum(axis=1) / counted.sum(axis=1)
    means = means[~np.isnan(means).any(axis=1)]
    if len(means) < DRAWS / 2:
        raise Undefined("the metric has no value in most bootstrap samples")
    return np.asarray(means)

"""How far rows that a small test set lacks could move the difference between two classifiers."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from heldout._inference.design import Design
from heldout._util.types import Array
from heldout.metrics._losses import k_of
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample


def mistake_steps(measure: Measure, sample: Sample) -> list[float]:
    """How far one more mistake moves the metric, in the rarest and in the commonest class.

    There are none for a metric that does not count mistakes, or is a user's own.
    """
    if sample.classes is None or measure.custom:
        return []
    if k_of(measure.name):
        return [1 / len(sample)]
    if measure.needs != "prediction" or sample.outputs.prediction is None:
        return []
    sample = replace(sample, weights=None)
    if measure.family == "row_cost":
        assert measure.loss is not None
        other = measure.loss(_predicting(sample, 1 - sample.prediction))
        return [math.sqrt(np.mean((other - measure.loss(sample)) ** 2)) / len(sample)]
    rarest, commonest = _rarest_and_commonest(sample)
    mistakes, steps = [(rarest, commonest), (commonest, rarest)], []
    if rarest == commonest:
        # Where all the rows are of one class, a mistake predicts some other.
        mistakes = [(rarest, (rarest + 1) % sample.class_count)]
    for own, wrong in mistakes:
        row, values = np.argmax(sample.truth == own), []
        for label in (own, wrong):
            prediction = sample.prediction.copy()
            prediction[row] = label
            values.append(measure.value_or_nan(_predicting(sample, prediction)))
        steps.append(abs(values[0] - values[1]))
    return [step for step in steps if 0 < step < math.inf]


def _rarest_and_commonest(sample: Sample) -> Array:
    """Two classes, even where all are equally common, unless only one is present."""
    classes, counts = np.unique(sample.truth, return_counts=True)
    return np.asarray(classes[np.argsort(counts)[[0, -1]]])


def _predicting(sample: Sample, prediction: Array) -> Sample:
    return replace(sample, outputs=replace(sample.outputs, prediction=prediction))


def misplacing_step(measure: Measure, sample: Sample) -> float:
    """How far a metric of the scores moves, if a clear row is scored like one of another class.

    The two classes are the rarest and the commonest, and a clear row is at its upper quartile.
    """
    if sample.outputs.score is None:
        return 0.0
    sample, own = replace(sample, weights=None), _own_scores(sample)
    members = [np.flatnonzero(sample.truth == one) for one in _rarest_and_commonest(sample)]
    clear = [rows[np.argsort(own[rows])[3 * len(rows) // 4]] for rows in members]
    value, steps = measure.value_or_nan(sample), []
    for row, other in (clear, clear[::-1]):
        score = sample.score.copy()
        if row != other:
            score[row] = score[other]
        else:
            # No other class is present.
            score[row] = 1 - score[row] if score.ndim == 1 else np.roll(score[row], 1)
        moved = replace(sample, outputs=replace(sample.outputs, score=score))
        steps.append(abs(measure.value_or_nan(moved) - value))
    return max(filter(math.isfinite, steps), default=0.0)


def bunch_size(a: Sample, of_a: Design, b: Sample, of_b: Design) -> float:
    """By how many mistakes two models typically differ, in a group or block where they do."""
    if not of_a.clustered or a.outputs.prediction is None or b.outputs.prediction is None:
        return 1.0
    more = (a.prediction != a.truth) - of_a.aligned(1.0 * (b.prediction != b.truth), of_b)
    totals, sizes = np.bincount(of_a.unit, more * of_a.once), np.bincount(of_a.unit, of_a.once)
    # A difference that all the units share is no bunching.
    unusual = totals - np.median(totals / sizes) * sizes
    unusual = unusual[np.abs(unusual) >= 0.5]
    return max(math.sqrt(np.mean(unusual**2)), 1.0) if len(unusual) else 1.0


def rank_alike(a: Sample, b: Sample) -> bool:
    """Whether no two rows come in opposite orders, though the scores are more than labels."""
    if a.score.shape != b.score.shape:
        return False
    first, second = a.score.ravel(), b.score.ravel()
    ordered = second[np.lexsort((second, first))]
    graded = all(len(np.unique(score)) > 2 for score in (first, second))
    return graded and bool(np.all(ordered[:-1] <= ordered[1:]))


def rank_correlation(a: Sample, of_a: Design, b: Sample, of_b: Design) -> float:
    """Spearman's of two models' scores within each class, averaged over the classes.

    Hanley and McNeil (1983) take the correlation of two AUCs from it. Every row shows it, whereas
    a paired test sees only the rows that are ranked wrongly.
    """
    first, second = _ranks(a), of_a.aligned(_ranks(b), of_b)
    cross, *squares = (
        np.bincount(a.truth, x * y) for x, y in ((first, second), (first, first), (second, second))
    )
    scale = np.sqrt(squares[0] * squares[1])
    return float(np.mean(cross[scale > 0] / scale[scale > 0])) if scale.any() else 0.0


def _ranks(sample: Sample) -> Array:
    """Within each class, centred."""
    ranks = pd.Series(_own_scores(sample)).groupby(sample.truth).rank().to_numpy()
    return np.asarray(ranks - (np.bincount(sample.truth)[sample.truth] + 1) / 2)


def _own_scores(sample: Sample) -> Array:
    """Each row's score for its true class."""
    score = sample.score
    if score.ndim == 1:
        return np.where(sample.truth == sample.positive, score, -score)
    return np.asarray(score[np.arange(len(sample)), sample.truth])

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
    classes, counts = np.unique(sample.truth, return_counts=True)
    ends, steps = classes[np.argsort(counts)[[0, -1]]], []
    for own, wrong in (ends, ends[::-1]):
        row, values = np.argmax(sample.truth == own), []
        for label in (own, wrong):
            prediction = sample.prediction.copy()
            prediction[row] = label
            values.append(measure.value_or_nan(_predicting(sample, prediction)))
        steps.append(abs(values[0] - values[1]))
    return [step for step in steps if 0 < step < math.inf]


def _predicting(sample: Sample, prediction: Array) -> Sample:
    return replace(sample, outputs=replace(sample.outputs, prediction=prediction))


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
    score = sample.score
    score = score if score.ndim == 1 else score[np.arange(len(sample)), sample.truth]
    ranks = pd.Series(score).groupby(sample.truth).rank().to_numpy()
    return np.asarray(ranks - (np.bincount(sample.truth)[sample.truth] + 1) / 2)

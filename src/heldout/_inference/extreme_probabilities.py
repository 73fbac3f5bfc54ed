"""Probabilities of exactly 0 or 1, as pure leaves give. A wrong one outweighs all other losses."""

import math

import numpy as np

from heldout._util.types import Array
from heldout.metrics._losses import LOG_LOSS, MAX_LOG_LOSS, log_losses
from heldout.metrics._measure import Measure, mean_loss
from heldout.metrics._sample import Sample

# A model that reaches 0 by way of smaller probabilities than this only rounds, and has no leaves.
_SMOOTH = 1e-6
# How many certain mistakes a sample may lack, as the variance of their count.
_UNSEEN_MISTAKES = 1.5


def _least_probability(sample: Sample) -> Array:
    p = sample.probability
    return np.asarray(np.minimum(p, 1 - p) if p.ndim == 1 else p.min(axis=1))


def _is_certain(sample: Sample) -> Array:
    return np.asarray(_least_probability(sample) <= math.exp(-MAX_LOG_LOSS))


def unseen_variance(measure: Measure, samples: list[Sample], size: float) -> float:
    """What certain mistakes that happen to be absent add to the variance of a log loss."""
    if measure.name != LOG_LOSS.name:
        return 0.0
    for sample in samples:
        certain = _is_certain(sample)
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
    expected = MAX_LOG_LOSS * wrong / (np.count_nonzero(_is_certain(held_out)) + 1)
    return mean_loss(
        measure.name,
        lambda sample: log_losses(sample) + expected * _is_certain(sample),
        needs=measure.needs,
    )

"""The fallback for metrics without influence values: a bootstrap of the units."""

from collections.abc import Sequence

import numpy as np

from heldout._core.types import Array
from heldout._inference.design import Design
from heldout._inference.values import parts_of
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined

DRAWS = 400


def bootstrap_values(measure: Measure, samples: Sequence[Sample], design: Design) -> Array:
    """Draws by samples. Every sample sees the same draws, so differences are paired."""
    rng = np.random.default_rng(0)
    count, everything = int(design.unit.max()) + 1, np.arange(len(design.unit))
    parts = [everything[part] for part in parts_of(measure, design)]
    draws = np.full((DRAWS, len(samples)), np.nan)
    for draw in draws:
        copies = np.bincount(rng.integers(count, size=count), minlength=count)[design.unit]
        drawn = [rows for part in parts if len(rows := np.repeat(part, copies[part]))]
        values = np.array([[measure.value_or_nan(s.take(rows)) for s in samples] for rows in drawn])
        values = values[~np.isnan(values).any(axis=1)]
        if len(values):
            draw[:] = values.mean(axis=0)
    draws = draws[~np.isnan(draws).any(axis=1)]
    if len(draws) < DRAWS / 2:
        raise Undefined("the metric has no value in most bootstrap samples")
    return np.asarray(draws)

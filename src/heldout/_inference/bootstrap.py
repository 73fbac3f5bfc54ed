"""The fallback for metrics without influence values: a bootstrap of the units."""

from collections.abc import Sequence

import numpy as np

from heldout._inference.design import Design
from heldout._inference.values import parts_of, to_pool
from heldout._util.types import Array
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined

DRAWS = 400


def bootstrap_values(measure: Measure, samples: Sequence[Sample], design: Design) -> Array:
    """Draws by samples. Every sample sees the same draws, so differences are paired."""
    rng = np.random.default_rng(0)
    everything = np.arange(len(design.unit))
    # Groups and blocks of time are drawn apart, and a row needs both of its own (Owen 2007).
    ways = [design.unit, *([design.crossed[0].unit] if design.crossed else [])]
    counts = [int(unit.max()) + 1 for unit in ways]
    parts = [everything[part] for part in parts_of(measure, design)]
    samples = [to_pool(measure, sample, design) for sample in samples]
    draws = np.full((DRAWS, len(samples)), np.nan)
    for draw in draws:
        copies = np.ones(len(everything), dtype=np.intp)
        for unit, count in zip(ways, counts, strict=True):
            copies *= np.bincount(rng.integers(count, size=count), minlength=count)[unit]
        drawn = [rows for part in parts if len(rows := np.repeat(part, copies[part]))]
        values = np.array([[measure.value_or_nan(s.take(rows)) for s in samples] for rows in drawn])
        if len(values) and len(values := values[~np.isnan(values).any(axis=1)]):
            draw[:] = values.mean(axis=0)
    draws = draws[~np.isnan(draws).any(axis=1)]
    if len(draws) < DRAWS / 2:
        raise Undefined("the metric has no value in most bootstrap samples")
    return np.asarray(draws)

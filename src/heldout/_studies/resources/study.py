"""What models cost in time and memory, how that grows, and when it pays."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Unpack

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.split import Split
from heldout._engine.job import OutputRequest
from heldout._studies.conditions.runner import Condition, ConditionResult, ConditionRunner
from heldout._studies.conditions.subsets import is_number, nested_subsets
from heldout._studies.options import Options, study
from heldout._studies.resources.probing import ResourceProbe, median_seconds, single_rows
from heldout._studies.resources.report import RESOURCES, ResourceStudy
from heldout._studies.resources.result import Payback, Usage
from heldout._util.errors import InputError, describe_error

SIZE_POINTS = 5
# Seconds after which a slow reference is not called again.
REFERENCE_PATIENCE = 2.0
# A quarter of the rows, with room for sizes that were rounded.
_TWO_DOUBLINGS = 0.26


@study
def resources(
    models: Any,
    X: Any,
    y: Any = None,
    *,
    at: Iterable[float] | None = None,
    reference: float | Callable[[Any], Any] | None = None,
    **options: Unpack[Options],
) -> ResourceStudy:
    """Measure time to learn and to apply, model size and peak memory, along a size curve.

    Args:
        models: An estimator, a `Tuned`, a catalogue name, or a dict of them by name.
        X: Features, or a `Data`.
        y: The target, unless X is a `Data`.
        at: Shares of the training rows (up to 1) or numbers of rows; `[1]` is the full size alone.
        reference: The slow procedure that a model would replace: its seconds a use, or a function
            to time, which is called with one row of X at a time, as `predict` would be.
    """
    runner = ConditionRunner(models, X, y, options)
    experiment = runner.experiment
    subsets = nested_subsets(experiment, at, default_points=SIZE_POINTS)
    slow = None if reference is None else _reference_seconds(reference, experiment.train)
    # Memory hardly differs between splits, so it is measured on one of middling size.
    typical = sorted(experiment.splits, key=lambda s: s.train_size)[len(experiment.splits) // 2]

    def request(split: Split) -> OutputRequest:
        return OutputRequest(probe=ResourceProbe(memory=split is typical))

    conditions = [
        Condition(model, spec, train=subsets.rows_at(step), request=request)
        for model, spec in experiment.specs.items()
        for step in range(len(subsets.sizes))
    ]
    with runner.engine(conditions, measures_time=True) as engine:
        done = runner.measure_models(engine, conditions)
        engine.stop()
        curves = {
            model: [_usage(model, *pair) for pair in zip(subsets.sizes, own, strict=True)]
            for model, own in done.items()
        }
        largest = [curve[-1] for curve in curves.values() if curve[-1].value is not None]
        fits = (fit for own in done.values() for one in own for fit in one.fits)
        native = any("resident_peak" in fit.usage for fit in fits)
        result = ResourceStudy(
            **runner.facts(),
            points=tuple(point for curve in curves.values() for point in curve),
            growth={m: {r: growth(c, r) for r in RESOURCES} for m, c in curves.items()},
            frontier={
                r: unbeaten(largest, r, experiment.objective.measure.sign) for r in RESOURCES
            },
            memory_method="resident" if native else "traced",
            reference_seconds=slow,
            paybacks=() if slow is None else tuple(payback(point, slow) for point in largest),
        )
        return runner.execution.finish(result)


def _reference_seconds(reference: Any, data: Dataset) -> float:
    if not callable(reference):
        if not is_number(reference) or reference <= 0:
            raise InputError(
                "the reference is the seconds that one use takes, such as 0.5, or a function "
                f"to time; not {reference!r}."
            )
        return float(reference)
    try:
        return median_seconds(reference, single_rows(data), patience=REFERENCE_PATIENCE)
    except Exception as error:
        raise InputError(
            f"the reference failed ({describe_error(error)}). "
            "It must take one row of X, as `predict` would."
        ) from error


def _usage(model: str, size: int, measured: ConditionResult) -> Usage:
    used, own = [fit.usage for fit in measured.fits], measured.estimate

    def median(*keys: str) -> float | None:
        sums = [sum(one[key] for key in keys) for one in used if keys[0] in one]
        return float(statistics.median(sums)) if sums else None

    peaks = [one[key] for one in used for key in ("traced_peak", "resident_peak") if key in one]
    return Usage(
        *(model, size, own.value, own.low, own.high),
        learn_seconds=median("fit_seconds", "tuning_seconds"),
        fit_seconds=median("fit_seconds"),
        row_seconds=median("row_seconds"),
        bulk_seconds=median("bulk_seconds"),
        size=median("size"),
        peak_memory=float(max(peaks)) if peaks else None,
        reason=own.reason,
    )


def growth(curve: Sequence[Usage], resource: str) -> float | None:
    """The slope of the resource against the rows, both on logarithmic scales."""
    known = [(p.x, getattr(p, resource)) for p in curve if getattr(p, resource)]
    if len(known) < 2:
        return None
    # Fixed overheads hide the growth at small sizes, so only the last two doublings count.
    first = max(
        (i for i, (x, _) in enumerate(known) if x <= _TWO_DOUBLINGS * known[-1][0]), default=0
    )
    rows, used = np.log(known[first:]).T
    return float(np.polyfit(rows, used, 1)[0])


def unbeaten(points: Sequence[Usage], resource: str, sign: int) -> list[str]:
    """Cheapest first. A model is beaten by one that is no worse on both counts, and not equal."""
    known = [point for point in points if getattr(point, resource) is not None]
    counts = {p.model: (getattr(p, resource), -sign * (p.value or 0)) for p in known}
    return [
        model
        for model, own in sorted(counts.items(), key=lambda item: item[1])
        if not any(o != own and o[0] <= own[0] and o[1] <= own[1] for o in counts.values())
    ]


def payback(point: Usage, reference_seconds: float) -> Payback:
    learning, row, bulk = point.learn_seconds, point.row_seconds, point.bulk_seconds
    assert learning is not None
    assert row is not None
    assert bulk is not None
    speedups, saved = (reference_seconds / row, reference_seconds / bulk), reference_seconds - row
    if saved <= 0:
        return Payback(point.model, *speedups, None, None, "it is no faster than the reference")
    with_labels = learning + point.x * reference_seconds
    return Payback(
        point.model, *speedups, math.ceil(learning / saved), math.ceil(with_labels / saved)
    )

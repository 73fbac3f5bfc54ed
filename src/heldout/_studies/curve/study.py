"""Learning curves: how models fare as the rows, the noise or a parameter changes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, groupby, pairwise
from typing import Any, Unpack

import numpy as np

from heldout._inference.estimating import with_holm
from heldout._render.result import to_json
from heldout._results.verdict import is_better
from heldout._studies.conditions.draws import DRAWS_NOTE
from heldout._studies.conditions.runner import ConditionResult, ConditionRunner
from heldout._studies.curve.report import LearningCurve
from heldout._studies.curve.result import Crossing, Point, Subset, Trend
from heldout._studies.curve.sweeps import Sweep, make_sweep
from heldout._studies.options import Options, study
from heldout._tuning.choice import first_best
from heldout._tuning.results import training_values


@study
def learning_curve(
    models: Any,
    X: Any,
    y: Any = None,
    *,
    over: str = "size",
    at: Iterable[Any] | None = None,
    noise: str | None = None,
    where: str | None = None,
    **options: Unpack[Options],
) -> LearningCurve:
    """Measure models at several points, with tuning nested inside each.

    The points share their splits and their random draws, so differences are paired.

    Args:
        models: An estimator, a `Tuned`, a catalogue name, or a dict of them by name.
        X: Features, or a `Data`.
        y: The target, unless X is a `Data`.
        over: "size", "noise", "missing", or a parameter's name. `C` will do for `model__C`.
        at: The points. Sizes are shares of the training rows (up to 1) or numbers of rows.
        noise: What gets the noise: the training "labels" (the default) or the "features".
        where: Which rows' features are corrupted: "both" (the default), "train" or "test".
    """
    runner = ConditionRunner(models, X, y, options)
    sweep = make_sweep(runner.experiment, over, at, noise, where)
    conditions = [condition for own in sweep.conditions.values() for condition in own]
    with runner.engine(conditions) as engine:
        curves = runner.measure_models(engine, conditions)
        engine.stop()
        drawn = any(point.drawn for curve in curves.values() for point in curve)
        notes = sweep.notes + ((DRAWS_NOTE,) if drawn and len(runner.experiment.splits) > 1 else ())
        result = LearningCurve(
            **runner.facts(*notes, varied=sweep.x_label if sweep.over == "parameter" else None),
            over=sweep.over,
            x_label=sweep.x_label,
            points=tuple(p for m, c in curves.items() for p in _points(runner, sweep, m, c)),
            trends=tuple(t for m, c in curves.items() for t in _trend(runner, sweep, m, c)),
            crossings=tuple(_crossings(runner, sweep, curves)),
            baseline=runner.baseline(),
            _subsets=_subsets(runner, sweep),
        )
        return runner.execution.finish(result)


def _with_value(curve: Sequence[ConditionResult]) -> list[int]:
    return [i for i, point in enumerate(curve) if point.estimate.value is not None]


def _reference(
    runner: ConditionRunner, sweep: Sweep, curve: Sequence[ConditionResult]
) -> int | None:
    if sweep.over == "parameter":
        values = np.array([point.estimate.value for point in curve], dtype=float)
        return first_best(values, runner.experiment.objective.measure)
    fitted = _with_value(curve)
    return fitted[-1 if sweep.over == "size" else 0] if fitted else None


def _points(
    runner: ConditionRunner, sweep: Sweep, model: str, curve: Sequence[ConditionResult]
) -> Iterator[Point]:
    reference = _reference(runner, sweep, curve)
    for i, (x, point) in enumerate(zip(sweep.xs, curve, strict=True)):
        own = point.estimate
        line = Point(model, to_json(x), own.value, own.low, own.high, reason=own.reason)
        if reference is not None and i != reference:
            change = runner.compare(point, curve[reference])
            line = replace(line, difference=change.difference)
            line = replace(line, difference_low=change.low, difference_high=change.high)
        best = sweep.over == "parameter" and i == reference
        training = float(np.mean(values)) if (values := training_values(point.fits)) else None
        yield replace(line, training=training, optimistic=best)


def _trend(
    runner: ConditionRunner, sweep: Sweep, model: str, curve: Sequence[ConditionResult]
) -> Iterator[Trend]:
    """The last doubling of the rows, a parameter's last step, or the whole range of corruption."""
    fitted = _with_value(curve)
    if len(fitted) < 2 or not sweep.ordered:
        return
    *earlier, end = fitted
    start = earlier[-1 if sweep.over == "parameter" else 0]
    if sweep.over == "size":
        start = min(earlier, key=lambda i: abs(np.log(2 * sweep.xs[i] / sweep.xs[end])))
    change = runner.compare(curve[end], curve[start])
    better = is_better(change, runner.experiment.objective.measure.higher_is_better)
    direction = "unclear" if better is None else "improving" if better else "worsening"
    numbers = (change.difference, change.low, change.high, change.p_value)
    yield Trend(model, sweep.xs[start], sweep.xs[end], *numbers, direction)


def _crossings(
    runner: ConditionRunner, sweep: Sweep, curves: Mapping[str, Sequence[ConditionResult]]
) -> Iterator[Crossing]:
    higher = runner.experiment.objective.measure.higher_is_better
    for a, b in combinations(curves, 2):
        gaps = with_holm([runner.compare(*pair) for pair in zip(curves[a], curves[b], strict=True)])
        leads = [
            (a if (gap.difference > 0) == higher else b, x, is_better(gap, higher) is not None)
            for x, gap in zip(to_json(sweep.xs), gaps, strict=True)
            if gap.difference
        ]
        stretches = [list(own) for _, own in groupby(leads, key=lambda lead: lead[0])]
        for before, after in pairwise(stretches):
            (overtaken, start, _), (overtaking, end, _) = before[-1], after[0]
            clear = all(any(shown for *_, shown in side) for side in (before, after))
            yield Crossing(overtaking, overtaken, start, end, clear)


def _subsets(runner: ConditionRunner, sweep: Sweep) -> tuple[Subset, ...]:
    if sweep.subsets is None:
        return ()
    position = runner.experiment.data.rows.position.astype(np.int32)
    return tuple(
        Subset(position[split.train], entry, position[split.test])
        for split, entry in sweep.subsets.entry.items()
    )

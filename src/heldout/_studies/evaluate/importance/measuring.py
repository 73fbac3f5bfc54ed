"""From the folds' shuffled predictions to each feature's importance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from heldout._data.outputs import join_outputs
from heldout._engine.job import OutputRequest, Procedure
from heldout._inference.importance import Shuffled
from heldout._run.analyses.importance import FeatureImportance, Importance
from heldout._studies.evaluate.importance.correlated import correlated_columns
from heldout._studies.evaluate.importance.shuffling import Shuffling
from heldout._studies.experiment import Experiment
from heldout._tuning.nested import NestedResult, nested_cv
from heldout._tuning.results import FoldResult
from heldout._tuning.spec import OuterFold
from heldout.metrics._sample import Sample, Undefined
from heldout.stats import holm


def with_shuffles(folds: Sequence[OuterFold], shuffling: Shuffling) -> list[OuterFold]:
    requests = shuffling.requests()
    return [
        replace(fold, request=replace(fold.request, shuffles=requests.get(position)))
        for position, fold in enumerate(folds)
    ]


def importance_of(
    experiment: Experiment,
    shuffling: Shuffling | str,
    nested: NestedResult,
    folds: Sequence[OuterFold],
) -> Procedure[Importance]:
    """A text in place of the shuffling says why there is none."""
    if isinstance(shuffling, str):
        return _none(experiment, shuffling)
    if isinstance(fits := (yield from _shuffled_fits(experiment, nested, folds)), str):
        return _none(experiment, fits)
    trained = nested.selected[folds[0]] in experiment.seen_by_trained
    return _measured(experiment, shuffling, fits, trained=trained)


def _shuffled_fits(
    experiment: Experiment, nested: NestedResult, folds: Sequence[OuterFold]
) -> Procedure[list[FoldResult] | str]:
    """Those of each fold's selected model, or the reason why there are none."""
    if not nested.selected:
        return "no model is delivered"
    folds = [fold for fold in folds if fold.request.shuffles]
    if (name := nested.selected[folds[0]]) in experiment.seen_by_trained:
        # It was chosen for its predictions, and needs no fit to make more.
        folds = [replace(f, request=OutputRequest(shuffles=f.request.shuffles)) for f in folds]
        nested = yield from nested_cv({name: experiment.specs[name]}, folds)
    errors = [str(failure) for failure in nested.failures.values() if not nested.selected]
    fits = [] if errors else [nested.best(fold) for fold in folds]
    errors += [fit.shuffle_error for fit in fits if fit.shuffle_error is not None]
    return f"the model failed on shuffled rows ({errors[0]})" if errors else fits


def _none(experiment: Experiment, reason: str) -> Importance:
    return Importance((), experiment.objective.measure.name, experiment.level, reason=reason)


def _measured(
    experiment: Experiment, shuffling: Shuffling, fits: Sequence[FoldResult], *, trained: bool
) -> Importance:
    measure, level, names = experiment.objective.measure, experiment.level, shuffling.names
    design = replace(shuffling.design, fixed=True) if trained else shuffling.design
    count = len(shuffling.donors)
    outputs = join_outputs([fit.shuffled_outputs for fit in fits if fit.shuffled_outputs])
    # Each fold holds one copy of its rows after another.
    sizes = np.bincount(design.fold)
    before = (np.cumsum(sizes) - sizes)[design.fold]
    first = np.arange(len(design.row)) + before * len(names) * count

    def copy(number: int) -> Sample:
        return design.sample(outputs.take(first + number * sizes[design.fold]))

    shuffled = Shuffled(measure, design, copy(0), shuffling.donors)
    found = [
        _of_feature(name, shuffled, [copy(1 + i * count + k) for k in range(count)], level)
        for i, name in enumerate(names)
    ]
    if all(entry.value is None for entry, _ in found):
        return _none(experiment, f"{measure.name} is undefined: {found[0][0].reason}")
    clear = holm([p for _, p in found]) < 1 - level
    ranked = sorted(range(len(found)), key=lambda i: _strength(found[i][0]), reverse=True)
    single = len(names) == len(shuffling.feature)
    return Importance(
        tuple(found[i][0] for i in ranked),
        measure.name,
        level,
        rows=len(np.unique(design.row)),
        clear=tuple(names[i] for i in ranked if clear[i]),
        correlated=correlated_columns(experiment.train, experiment.seed) if single else (),
    )


def _strength(entry: FeatureImportance) -> float:
    return -np.inf if entry.value is None else entry.value


def _of_feature(
    name: str, shuffled: Shuffled, samples: list[Sample], level: float
) -> tuple[FeatureImportance, float]:
    """With the p-value of its doing harm."""
    value = None
    try:
        value = shuffled.harm(samples)
        test = shuffled.interval(samples, value, level)
    except Undefined as reason:
        return FeatureImportance(name, value, None, None, str(reason)), 1.0
    assert test.p_value is not None
    return FeatureImportance(name, value, test.low, test.high), test.p_value if value > 0 else 1.0

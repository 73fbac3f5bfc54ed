"""Trained models beside those that are fitted here, and the choice between the two kinds.

An inner score says nothing of a model that may have been trained on the same rows. So the models
that are fitted here are selected among as always, and that whole procedure then meets the trained
models on the test rows.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from heldout._checks.finding import Finding
from heldout._data.outputs import Outputs
from heldout._engine.job import OutputRequest, Procedure
from heldout._inference.values import value_of
from heldout._studies.experiment import Experiment
from heldout._studies.model_findings import MIN_SEEN
from heldout._studies.model_results import all_joined
from heldout._tuning.choice import first_best
from heldout._tuning.nested import NestedResult, nested_cv
from heldout._tuning.results import FoldResult
from heldout._tuning.spec import OuterFold
from heldout.metrics._sample import Undefined

# A model with no mistake at all is taken to know the rows if every other makes so many.
_MIN_MISTAKES, _MIN_ERROR_RATE = 20, 0.05


def with_trained_models(
    experiment: Experiment, folds: Sequence[OuterFold], *, select: bool
) -> Procedure[NestedResult]:
    """As `nested_cv`. A trained model takes no inner job, and no job in the final fold."""
    specs, names = experiment.specs, experiment.seen_by_trained
    fitted = {name: spec for name, spec in specs.items() if name not in names}
    if not names:
        return (yield from nested_cv(specs, folds, select=select))
    first, tested = next(iter(specs)), [fold for fold in folds if not fold.is_final]
    plain = {
        fold: replace(fold, request=OutputRequest(training_outputs=fold.request.training_outputs))
        for fold in tested
    }
    own, trained = yield [
        nested_cv(fitted, folds if select or first in fitted else tested, select=select),
        nested_cv({name: specs[name] for name in names}, list(plain.values()), select=False),
    ]
    fits = dict(own.fits)
    for name, results in trained.fits.items():
        fits[name] = {fold: _without_fit_time(results[plain[fold]]) for fold in tested}
        fits[name].setdefault(folds[-1], FoldResult(fits[name][tested[0]].tuning))
    failures, warnings = {**own.failures, **trained.failures}, {**own.warnings, **trained.warnings}
    nested = NestedResult(fits, failures, own.selected, warnings, own.lacking_scores)
    if select:
        best = _best_trained(experiment, nested, tested)
    elif first in fitted:
        return nested
    else:
        nested, best = replace(nested, selected={}), first if first in fits else None
    return nested if best is None else replace(nested, selected=dict.fromkeys(folds, best))


def _without_fit_time(result: FoldResult) -> FoldResult:
    return replace(result, usage={**result.usage, "fit_seconds": 0.0})


def _best_trained(
    experiment: Experiment, nested: NestedResult, tested: Sequence[OuterFold]
) -> str | None:
    """None if the models that were fitted here did better. A tie leaves things as they are."""
    names = [name for name in experiment.seen_by_trained if name in nested.fits]
    unfair = knowing_test_rows(experiment, nested)
    if nested.selected or set(names) - set(unfair):
        names = [name for name in names if name not in unfair]
    values = [_value(experiment, _held_out(nested.fits[name])) for name in names]
    if nested.selected:
        values.append(_value(experiment, _held_out({fold: nested.best(fold) for fold in tested})))
    best = first_best(values, experiment.objective.measure) or 0
    return names[best] if best < len(names) else None


def _held_out(fits: Mapping[OuterFold, FoldResult]) -> Outputs:
    outputs = all_joined(fit.outputs for fold, fit in fits.items() if not fold.is_final)
    assert outputs is not None
    return outputs


def _value(experiment: Experiment, outputs: Outputs) -> float:
    design = experiment.design
    try:
        return value_of(experiment.objective.measure, design.sample(outputs), design).value
    except Undefined:
        return math.nan


def knowing_test_rows(experiment: Experiment, nested: NestedResult) -> list[str]:
    """The trained models that have evidently seen the test rows."""
    known = [name for name, seen in experiment.seen_by_trained.items() if (seen or 0) >= MIN_SEEN]
    return [*known, *_too_good(experiment, nested)]


def _too_good(experiment: Experiment, nested: NestedResult) -> list[str]:
    """Those of unknown history that get every row right, as a forest does its training rows."""
    seen, design = experiment.seen_by_trained, experiment.design
    mistakes = {}
    for name, fits in nested.fits.items():
        sample = design.sample(_held_out(fits))
        mistakes[name] = design.once @ ~np.isclose(sample.prediction, sample.truth, 1e-9, 0)
    fewest = min((count for name, count in mistakes.items() if name not in seen), default=0)
    if fewest < max(_MIN_MISTAKES, _MIN_ERROR_RATE * design.once.sum()):
        return []
    return [name for name in seen if seen[name] is None and mistakes.get(name) == 0]


def with_suspicions(
    findings: Sequence[Finding], experiment: Experiment, nested: NestedResult
) -> list[Finding]:
    """The findings, put more strongly for a trained model that is too good to be true."""
    suspects = _too_good(experiment, nested) if experiment.seen_by_trained else []
    return [
        replace(
            finding,
            message=f"{finding.evidence['model']} was trained beforehand and predicts every test "
            "row exactly, which no model fitted here comes near. It has very likely seen these "
            "rows, and its estimates are then optimistically biased. Test it on newer rows, with "
            "test= or --test.",
        )
        if finding.code == "trained-model" and finding.evidence["model"] in suspects
        else finding
        for finding in findings
    ]

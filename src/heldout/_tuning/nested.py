"""Nested cross-validation: the one procedure behind every study that fits models.

In each outer fold, every model is tuned on the training rows, the one with the best inner score
is selected, and the test rows are predicted. The final fit on all rows is one more such fold.

There is one failure policy. A candidate that fails is passed over. A model that fails in any
fold is dropped from all of them, since the folds that it survived are not a fair sample, and the
selection is made among the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from heldout._data.outputs import Outputs
from heldout._engine.job import Job, Procedure, together
from heldout._models.estimators import is_slow_to_predict
from heldout._tuning.inner import first_best, tune
from heldout._tuning.results import FoldResult, TuningResult
from heldout._tuning.spec import ModelSpec, OuterFold
from heldout._util.errors import ModelError
from heldout.metrics._sample import Sample


@dataclass(frozen=True, eq=False)
class Failure:
    """Why a model was dropped, and in which fold."""

    error: str
    fold: OuterFold
    # What it had chosen there, if it got so far.
    tuning: TuningResult = field(default_factory=TuningResult)

    def __str__(self) -> str:
        split = self.fold.split
        place = f"in fold {split.fold}" + (f" of repeat {split.repeat}" if split.repeat else "")
        return f"{self.error} ({'on all rows' if self.fold.is_final else place})"


@dataclass(frozen=True, eq=False)
class NestedResult:
    """What became of each model in each fold."""

    # By model and fold, for the models that never failed.
    fits: Mapping[str, Mapping[OuterFold, FoldResult]]
    failures: Mapping[str, Failure]
    # Empty if every model that could be selected has failed.
    selected: Mapping[OuterFold, str]
    # By model, without repeats.
    warnings: Mapping[str, tuple[str, ...]]

    def best(self, fold: OuterFold) -> FoldResult:
        """The result of the model that this fold selected."""
        if not self.selected:
            name, failure = next(iter(self.failures.items()))
            raise ModelError(f"{name} failed: {failure}")
        return self.fits[self.selected[fold]][fold]


def nested_cv(
    models: Mapping[str, ModelSpec],
    folds: Sequence[OuterFold],
    *,
    select: bool = True,
    refit_all: bool = True,
) -> Procedure[NestedResult]:
    """Without `select`, every fold takes the first model.

    Without `refit_all`, and always in a final fold, only the selected model is refitted.
    """
    eligible = list(models) if select else list(models)[:1]
    failed: set[str] = set()

    def tune_and_refit(name: str, fold: OuterFold) -> Procedure[FoldResult]:
        if name in failed:
            return FoldResult()
        if (tuning := fold.tuned.get(name)) is None:
            tuning = yield from tune(models[name], fold, competing=len(eligible) > 1)
        result = FoldResult(tuning, warnings=tuning.warnings, error=tuning.error)
        if refit_all and not fold.is_final and result.error is None:
            result = yield from _refit(models[name], tuning, fold)
        if result.error is not None:
            failed.add(name)
        return result

    results = yield from together(
        {
            (name, fold): tune_and_refit(name, fold)
            for fold in folds
            for name in (eligible if fold.is_final else models)
        }
    )
    selected: dict[OuterFold, str] = {}
    while not selected and (left := [name for name in eligible if name not in failed]):
        selected = {
            fold: best_model({n: results[n, fold].tuning for n in left}, fold) for fold in folds
        }
        refits = yield from together(
            {
                (name, fold): _refit(models[name], known.tuning, fold, again=bool(known.usage))
                for fold, name in selected.items()
                if _needs_refit(known := results[name, fold], fold)
            }
        )
        results |= refits
        if broken := {name for (name, _), result in refits.items() if result.error is not None}:
            failed |= broken
            selected = {}
    return _by_model(list(models), results, selected)


def best_model(tunings: Mapping[str, TuningResult], fold: OuterFold) -> str:
    """The model with the best inner score; ties go to the first."""
    scores = [tuning.best_inner_score for tuning in tunings.values()]
    return list(tunings)[first_best(scores, fold.objective.measure) or 0]


def _needs_refit(known: FoldResult, fold: OuterFold) -> bool:
    if fold.request.estimator:
        # A fit that was recalled from the journal has its predictions, but no estimator.
        return known.estimator is None
    return known.outputs is None and len(fold.split.test) > 0


def _refit(
    spec: ModelSpec, tuning: TuningResult, fold: OuterFold, *, again: bool = False
) -> Procedure[FoldResult]:
    """Fit what was chosen on all the fold's training rows, with no shortcut."""
    request, decision, train = fold.request, tuning.decision, fold.split.train
    slow = any(map(is_slow_to_predict, spec.examples))
    job = Job(
        spec.estimator,
        (tuning.params,),
        train,
        fold.split.test,
        fold.seed,
        spec.fit_params,
        fold.gap,
        fold.variant,
        needs=("score",) if decision.uses_scores else ("prediction", "score"),
        request=request.without_in_sample() if slow else request,
        resumable=not again and len(fold.split.test) > 0,
        early_stopping=spec.early_stopping,
    )
    (done,) = yield [job]
    (fitted,) = done.results

    def decided(outputs: Outputs | None) -> Outputs | None:
        return outputs and decision.apply(outputs, fold.objective.classes)

    value = None
    if (training := decided(fitted.training_outputs)) is not None:
        value = fold.objective.measure.value_or_nan(Sample.of(fold.data.rows.take(train), training))
    return FoldResult(
        tuning,
        {**fitted.usage, "tuning_seconds": tuning.seconds},
        value,
        decided(fitted.outputs),
        # Keeping those of every fold would make leave-one-out quadratic in memory.
        training if fold.is_final else None,
        decided(fitted.in_sample_outputs),
        fitted.estimator,
        (*tuning.warnings, *done.warnings),
        fitted.error,
        fitted.chosen,
        fitted.unscored_search or tuning.is_unscored,
        fitted.unweighted,
    )


def _by_model(
    names: Sequence[str],
    results: Mapping[tuple[str, OuterFold], FoldResult],
    selected: Mapping[OuterFold, str],
) -> NestedResult:
    fits: dict[str, dict[OuterFold, FoldResult]] = {name: {} for name in names}
    for (name, fold), result in results.items():
        fits[name][fold] = result
    failures: dict[str, Failure] = {}
    warnings = {}
    for name, own in fits.items():
        warnings[name] = tuple(dict.fromkeys(text for one in own.values() for text in one.warnings))
        for fold, one in own.items():
            if one.error is not None:
                failures.setdefault(name, Failure(one.error, fold, one.tuning))
    survivors = {name: own for name, own in fits.items() if name not in failures}
    return NestedResult(survivors, failures, selected, warnings)

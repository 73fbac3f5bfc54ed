"""Nested cross-validation: the one procedure behind every study that fits models.

In each outer fold, every model is tuned on the training rows, the one with the best inner score
is selected, and the test rows are predicted. The final fit on all rows is one more such fold.

There is one failure policy. A candidate that fails is passed over. A model that fails in any
fold is dropped from all of them, since the folds that it survived are not a fair sample, and the
selection is made among the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from heldout._data.outputs import Outputs
from heldout._data.rows import take_costs
from heldout._engine.job import Job, Procedure, together
from heldout._models.estimators import is_slow_to_predict
from heldout._plans.shared import SharedFits
from heldout._tuning.choice import comparable_scores, first_best, lacking_scores
from heldout._tuning.inner import scored_on, tune, tune_together
from heldout._tuning.inner_folds import (
    can_share,
    needs_inner_fits,
    rows_to_refit,
    shared_fits,
    validation_lengths,
)
from heldout._tuning.results import FoldResult, TuningResult
from heldout._tuning.spec import ModelSpec, OuterFold
from heldout._util.errors import ModelError
from heldout._util.types import Array
from heldout.metrics._mase import scales_for_choosing
from heldout.metrics._sample import Sample

# By model and fold.
_Results: TypeAlias = dict[tuple[str, OuterFold], FoldResult]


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
        final = "on all rows" if split.listed_train is None else "on the last window"
        return f"{self.error} ({final if self.fold.is_final else place})"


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
    # The models whose inner score, in some selection, was undefined in some inner folds or in all.
    lacking_scores: frozenset[str] = frozenset()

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
    # Only the selected model is shuffled, and it is not kept, so its refit waits for the selection.
    waits = refit_all and any(fold.request.shuffles for fold in folds)
    first_pass = _FirstPass(models, eligible, refit_all and not waits)
    results, failed = (yield from first_pass.run(folds)), first_pass.failed
    if waits:
        results |= yield from first_pass.refit(results, folds)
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
    lacking: set[str] = set()
    for fold in selected if len(left) > 1 else ():
        lacking |= lacking_scores({name: results[name, fold].tuning for name in left})
    return replace(_by_model(list(models), results, selected), lacking_scores=frozenset(lacking))


def tune_all(
    models: Mapping[str, ModelSpec], folds: Sequence[OuterFold]
) -> Procedure[list[dict[str, TuningResult]]]:
    """What `nested_cv` would choose in each fold, by model. One that failed is left out."""
    first_pass = _FirstPass(models, list(models), refit_all=False)
    results = yield from first_pass.run(folds)
    names = [name for name in models if name not in first_pass.failed]
    return [{name: results[name, fold].tuning for name in names} for fold in folds]


@dataclass(frozen=True, eq=False)
class _FirstPass:
    """Tunes every model in every fold, and refits it there if all are to be refitted."""

    models: Mapping[str, ModelSpec]
    eligible: Sequence[str]
    refit_all: bool
    # A model that has failed gets no more jobs.
    failed: set[str] = field(default_factory=set)

    def run(self, folds: Sequence[OuterFold]) -> Procedure[_Results]:
        wanted = [
            (name, fold)
            for fold in folds
            for name in (self.eligible if fold.is_final else self.models)
        ]
        sharing = dict.fromkeys(pair for pair in wanted if self._can_share(*pair))
        shared = shared_fits(folds) if sharing else []
        place = {split: fits for fits in shared for split in fits.inner_folds}
        # Folds that share their fits make one procedure, and any other fold one of its own.
        batches: dict[tuple[str, SharedFits | OuterFold], list[OuterFold]] = {}
        for name, fold in wanted:
            fits = place.get(fold.split) if (name, fold) in sharing else None
            batches.setdefault((name, fits or fold), []).append(fold)
        has_grid = any(name in self.eligible for name, _ in sharing)
        done = yield [
            self._together(name, own, key)
            if isinstance(key, SharedFits)
            else self._alone(name, key, place.get(key.split) if has_grid else None)
            for (name, key), own in batches.items()
        ]
        results = {pair: result for batch in done for pair, result in batch.items()}
        return {pair: results[pair] for pair in wanted}

    def refit(self, tuned: _Results, folds: Sequence[OuterFold]) -> Procedure[_Results]:
        """What `run` would have refitted, with shuffles for the model that each fold selects."""
        left, refits = [name for name in self.eligible if name not in self.failed], {}
        refitting = replace(self, refit_all=True)
        for fold in (fold for fold in folds if not fold.is_final):
            best = left and best_model({n: tuned[n, fold].tuning for n in left}, fold)
            plain = replace(fold, request=replace(fold.request, shuffles=None))
            for name in (name for name in self.models if name not in self.failed):
                own = fold if name == best else plain
                refits[name, fold] = refitting._finish(name, own, tuned[name, fold].tuning)
        return (yield from together(refits))

    @property
    def _competing(self) -> bool:
        return len(self.eligible) > 1

    def _can_share(self, name: str, fold: OuterFold) -> bool:
        spec = self.models[name]
        to_tune = name not in fold.tuned and can_share(spec)
        return to_tune and needs_inner_fits(spec, fold.objective, competing=self._competing)

    def _together(
        self, name: str, folds: Sequence[OuterFold], fits: SharedFits
    ) -> Procedure[_Results]:
        tunings = dict.fromkeys(folds, TuningResult())
        if name not in self.failed:
            inner = {fold: fits.inner_folds[fold.split] for fold in folds}
            tunings = yield from tune_together(self.models[name], inner, competing=self._competing)
        return (
            yield from together(
                {(name, fold): self._after_sharing(name, fold, tunings[fold]) for fold in folds}
            )
        )

    def _after_sharing(
        self, name: str, fold: OuterFold, tuning: TuningResult
    ) -> Procedure[FoldResult]:
        """On sorted rows, a shared fit may lack a category that shuffled inner folds all hold."""
        if (error := tuning.error) is not None:
            if name in self.failed:
                return FoldResult()
            tuning = yield from tune(self.models[name], fold, competing=self._competing)
            if tuning.error is None:
                said = (
                    f"where its shared inner fits failed, it got inner folds of its own ({error})"
                )
                tuning = replace(tuning, warnings=(*tuning.warnings, said))
        return (yield from self._finish(name, fold, tuning))

    def _alone(self, name: str, fold: OuterFold, rivals: SharedFits | None) -> Procedure[_Results]:
        """`rivals` holds the inner folds on which the other models are scored."""
        spec, tuning = self.models[name], fold.tuned.get(name, TuningResult())
        if name not in self.failed and name not in fold.tuned:
            tuning = yield from tune(spec, fold, competing=self._competing)
            if rivals and self._competing and spec.plan is None and tuning.error is None:
                tuning = yield from scored_on(rivals.inner_folds[fold.split], spec, fold, tuning)
        return {(name, fold): (yield from self._finish(name, fold, tuning))}

    def _finish(self, name: str, fold: OuterFold, tuning: TuningResult) -> Procedure[FoldResult]:
        result = FoldResult(tuning, warnings=tuning.warnings, error=tuning.error)
        wanted = self.refit_all and not fold.is_final and name not in self.failed
        if wanted and result.error is None:
            result = yield from _refit(self.models[name], tuning, fold)
        if result.error is not None:
            self.failed.add(name)
        return result


def best_model(tunings: Mapping[str, TuningResult], fold: OuterFold) -> str:
    """The model with the best inner score; ties go to the first."""
    scores = comparable_scores(list(tunings.values()))
    return list(tunings)[first_best(scores, fold.objective.measure) or 0]


def _needs_refit(known: FoldResult, fold: OuterFold) -> bool:
    if fold.request.shuffles and known.shuffled_outputs is None and known.shuffle_error is None:
        # It takes the place of a model that has failed since.
        return True
    if fold.request.estimator:
        # A fit that was recalled from the journal has its predictions, but no estimator.
        return known.estimator is None
    return known.outputs is None and len(fold.split.test) > 0


def _refit(
    spec: ModelSpec, tuning: TuningResult, fold: OuterFold, *, again: bool = False
) -> Procedure[FoldResult]:
    """Fit what was chosen on the fold's training rows, with no shortcut."""
    request, decision, train = fold.request, tuning.decision, rows_to_refit(spec, fold)
    gap, horizon = validation_lengths(spec, fold)
    # The rows that were chosen as in-sample may lie before a window of the model's own.
    windowed = len(train) < fold.split.train_size
    slow = any(map(is_slow_to_predict, spec.examples))
    job = Job(
        spec.estimator,
        (tuning.params,),
        train,
        fold.split.test,
        fold.seed,
        spec.fit_params,
        gap,
        fold.variant,
        needs=decision.needs(),
        request=request.without_in_sample() if slow or windowed else request,
        resumable=not again and len(fold.split.test) > 0,
        early_stopping=spec.early_stopping,
        horizon=horizon,
    )
    (done,) = yield [job]
    (fitted,) = done.results

    def decided(outputs: Outputs | None, rows: Array | None) -> Outputs | None:
        if outputs is None or rows is None:
            return None
        costs = take_costs(fold.data.rows.cost_columns, rows)
        return decision.apply(outputs, fold.objective.classes, costs)

    shuffled = fitted.shuffled_outputs
    if shuffled is not None and request.shuffles is not None:
        shuffled = decided(shuffled, np.resize(request.shuffles.rows, request.shuffles.predictions))
    value = None
    if (training := decided(fitted.training_outputs, train)) is not None:
        rows = fold.data.rows.take(train)
        scales = scales_for_choosing(fold.data.rows, train, rows)
        value = fold.objective.measure.value_or_nan(Sample.of(rows, training, scales))
    return FoldResult(
        tuning,
        {**fitted.usage, "tuning_seconds": tuning.seconds},
        value,
        decided(fitted.outputs, job.test),
        # Keeping those of every fold would make leave-one-out quadratic in memory.
        training if fold.is_final else None,
        decided(fitted.in_sample_outputs, job.request.in_sample),
        fitted.estimator,
        (*tuning.warnings, *done.warnings),
        fitted.error,
        fitted.chosen,
        fitted.unscored_search or tuning.is_unscored,
        fitted.unweighted,
        shuffled_outputs=shuffled,
        shuffle_error=fitted.shuffle_error,
    )


def _by_model(
    names: Sequence[str],
    results: _Results,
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

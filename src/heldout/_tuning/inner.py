"""The inner loop: one set of fits gives the hyperparameters, the decision and a model's rank."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from heldout._data.rows import Rows
from heldout._engine.job import NO_ROWS, Job, JobResult, Procedure
from heldout._plans.shared import InnerFit, InnerFold, InnerFolds
from heldout._tuning.choice import Scored, choose, mean_scores, near_ties, score_candidate
from heldout._tuning.inner_folds import (
    needs_inner_fits,
    own_inner_folds,
    search_seed,
    validation_lengths,
)
from heldout._tuning.results import TuningResult
from heldout._tuning.search import Grid
from heldout._tuning.spec import ModelSpec, OuterFold
from heldout._util.errors import InputError
from heldout._util.seeds import derive_seed
from heldout._util.types import Params
from heldout.metrics._decision import TO_CALIBRATE
from heldout.metrics._measure import Measure


class _Tried(NamedTuple):
    """A batch of candidates on one outer fold's inner folds."""

    scored: list[Scored]
    done: list[JobResult]


def tune(spec: ModelSpec, fold: OuterFold, *, competing: bool = False) -> Procedure[TuningResult]:
    """Search on inner folds of the fold's own, which hold its training rows alone."""
    proposals = spec.search.propose(derive_seed(search_seed(spec, fold), "search"))
    batch = next(proposals)
    if not needs_inner_fits(spec, fold.objective, competing=competing):
        return TuningResult(batch, decision=fold.objective.given_decision(spec.most_capable))
    data, measure = fold.varied_data(), _measures(spec, fold)[0]
    try:
        inner = own_inner_folds(spec, data, fold)
    except InputError as error:
        return TuningResult(error=f"its training rows cannot be split for tuning: {error}")
    tried: list[Scored] = []
    done: list[JobResult] = []
    while batch:
        (last,) = yield from _try(spec, batch, fold, data.rows, [inner], competing)
        tried += last.scored
        done += last.done
        try:
            batch = proposals.send((measure.sign * mean_scores(tried)[-len(batch) :, 0]).tolist())
        except StopIteration:
            break
    return choose(tried, measure, done)


def tune_together(
    spec: ModelSpec, folds: Mapping[OuterFold, InnerFolds], *, competing: bool
) -> Procedure[dict[OuterFold, TuningResult]]:
    """Search a grid for folds that share their inner fits. Each fit is made once."""
    first, distinct = next(iter(folds)), list(dict.fromkeys(folds.values()))
    rows, measure = first.varied_data().rows, _measures(spec, first)[0]
    tried = yield from _try(spec, spec.first_candidates, first, rows, distinct, competing)
    chosen = {
        inner: choose(own.scored, measure, own.done)
        for inner, own in zip(distinct, tried, strict=True)
    }
    return {fold: chosen[inner] for fold, inner in folds.items()}


def scored_on(
    inner: InnerFolds, spec: ModelSpec, fold: OuterFold, tuning: TuningResult
) -> Procedure[TuningResult]:
    """A search's choice with its score on other inner folds, since only like scores compare."""
    chosen = replace(spec, search=Grid((tuning.params,)))
    again = (yield from tune_together(chosen, {fold: inner}, competing=True))[fold]
    return replace(
        tuning,
        best_inner_score=again.best_inner_score,
        fold_scores=again.fold_scores,
        seconds=tuning.seconds + again.seconds,
        warnings=tuple(dict.fromkeys(tuning.warnings + again.warnings)),
        error=again.error,
    )


def _measures(spec: ModelSpec, fold: OuterFold) -> tuple[Measure, ...]:
    """The first ranks the candidates, and the last the models."""
    return (spec.measure, fold.objective.measure) if spec.measure else (fold.objective.measure,)


def _try(
    spec: ModelSpec,
    batch: tuple[Params, ...],
    fold: OuterFold,
    rows: Rows,
    wanted: Sequence[InnerFolds],
    competing: bool,
) -> Procedure[list[_Tried]]:
    measures = _measures(spec, fold)
    job = _inner_job(spec, batch, measures, fold)
    tried = []
    for inner, done in zip(
        wanted, (yield from _fit_exactly(job, wanted, measures[0], competing)), strict=True
    ):
        tested = [] if job.measures else [rows.take(one.test) for one in inner]
        by_candidate = zip(batch, zip(*(one.results for one in done), strict=True), strict=True)
        scored = [
            score_candidate(params, results, tested, measures, fold.objective, job)
            for params, results in by_candidate
        ]
        tried.append(_Tried(scored, done))
    return tried


def _inner_job(
    spec: ModelSpec, batch: tuple[Params, ...], measures: tuple[Measure, ...], fold: OuterFold
) -> Job:
    learns = fold.objective.learns_decision(spec.most_capable)
    decision = fold.objective.given_decision(spec.most_capable)
    wanted = {"prediction" if m.needs == "prediction" else "score" for m in measures}
    needs = decision.needs(tuple(sorted(wanted)))
    if fold.objective.calibrates(spec.most_capable):
        needs = TO_CALIBRATE
    elif learns:
        needs = ("score",)
    gap, horizon = validation_lengths(spec, fold)
    return Job(
        spec.estimator,
        batch,
        NO_ROWS,
        NO_ROWS,
        fold.seed,
        spec.fit_params,
        gap,
        fold.variant,
        needs=needs,
        # A decision is learned on all the folds together, so their outputs must come back.
        measures=() if learns else measures,
        decision=decision,
        inner=True,
        early_stopping=spec.early_stopping,
        horizon=horizon,
        # A shortcut's scores are only exact enough to pick a batch's best, not to steer a search.
        shortcuts=fold.shortcuts and len(batch) == spec.search.size,
    )


def _fit_exactly(
    job: Job, wanted: Sequence[InnerFolds], measure: Measure, competing: bool
) -> Procedure[list[list[JobResult]]]:
    """The job on each inner fold. Near ties that a shortcut left inexact are fitted again."""
    results = yield from _fit(job, wanted, [range(len(job.candidates))] * len(wanted))
    close = [near_ties(own, measure, competing) for own in results]
    if not any(close):
        return results
    repeats = yield from _fit(replace(job, shortcuts=False), wanted, close)
    return [
        [_merged(*pair, indexes) for pair in zip(first, second, strict=True)] if indexes else first
        for first, second, indexes in zip(results, repeats, close, strict=True)
    ]


def _merged(first: JobResult, second: JobResult, indexes: Sequence[int]) -> JobResult:
    exact = dict(zip(indexes, second.results, strict=True))
    both = tuple(exact.get(i, result) for i, result in enumerate(first.results))
    return JobResult(both, first.seconds + second.seconds, first.warnings + second.warnings)


def _fit(
    job: Job, wanted: Sequence[InnerFolds], asked: Sequence[Sequence[int]]
) -> Procedure[list[list[JobResult]]]:
    """For each outer fold, the candidates that it asks for on each of its inner folds.

    It gets no others, though they were fitted: what other folds ask for hangs on its test rows.
    """
    needed: dict[InnerFit, set[int]] = {}
    for inner, indexes in zip(wanted, asked, strict=True):
        for fit, _ in inner if indexes else ():
            needed.setdefault(fit, set()).update(indexes)
    jobs = {fit: _on_rows(job, fit, sorted(indexes)) for fit, indexes in needed.items()}
    answers: list[JobResult] = yield list(jobs.values())
    done = dict(zip(jobs, answers, strict=True))

    def seen_by(inner: InnerFold, indexes: Sequence[int]) -> JobResult:
        fit, part = inner
        results = done[fit].results
        if len(indexes) < len(results):
            found = dict(zip(sorted(needed[fit]), results, strict=True))
            results = tuple(found[index] for index in indexes)
        if fit.parts:
            results = tuple(result.of_part(jobs[fit], part) for result in results)
        return replace(done[fit], results=results)

    return [
        [seen_by(one, own) for one in inner if own]
        for inner, own in zip(wanted, asked, strict=True)
    ]


def _on_rows(job: Job, fit: InnerFit, indexes: Sequence[int]) -> Job:
    candidates = job.candidates
    if len(indexes) < len(candidates):
        candidates = tuple(candidates[index] for index in indexes)
    train, test, parts = fit.train, fit.test, tuple(fit.parts)
    return replace(job, candidates=candidates, train=train, test=test, seed=fit.seed, parts=parts)

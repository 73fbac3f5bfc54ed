"""The inner loop: one set of fits gives the hyperparameters, the threshold and a model's rank."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.outputs import join_outputs
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._engine.job import NO_ROWS, CandidateResult, Job, JobResult, Procedure
from heldout._plans.defaults import inner_plan
from heldout._tuning.results import TuningResult
from heldout._tuning.spec import ModelSpec, Objective, OuterFold
from heldout._util.errors import InputError
from heldout._util.seeds import derive_seed
from heldout._util.text import format_params
from heldout._util.types import Array, Params
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._thresholds import learn_threshold

# Equal fold scores summed in another order differ by rounding, and are still a tie.
TIE = 1e-13


@dataclass(frozen=True, eq=False)
class _Scored:
    """A candidate on all the inner folds."""

    params: Params
    decision: Decision
    # Folds by measures.
    scores: Array
    error: str | None = None


def needs_inner_fits(spec: ModelSpec, objective: Objective, *, competing: bool) -> bool:
    """A model that is `competing` with others needs an inner score even for a lone candidate."""
    return spec.search.size > 1 or competing or objective.learns_threshold(spec.most_capable)


def first_best(scores: Sequence[float] | Array, measure: Measure) -> int | None:
    """The position of the best score; ties go to the first. None if all are undefined."""
    signed = measure.sign * np.asarray(scores, dtype=np.float64)
    if np.isnan(signed).all():
        return None
    best = np.nanmax(signed)
    return int(np.argmax(signed >= best - TIE * abs(best)))


def _seed(spec: ModelSpec, fold: OuterFold) -> int:
    return fold.seed if spec.inner_seed is None else spec.inner_seed


def inner_splits(spec: ModelSpec, train: Dataset, fold: OuterFold) -> dict[Split, int]:
    """The splits of a fold's training rows, each with the seed of its fits."""
    seed = _seed(spec, fold)
    splits = inner_plan(spec.plan, train, fold.gap).splits(train, derive_seed(seed, "inner"))
    return {split: derive_seed(fold.seed, "inner", split.repeat, split.fold) for split in splits}


def tune(spec: ModelSpec, fold: OuterFold, *, competing: bool = False) -> Procedure[TuningResult]:
    """Search on the fold's training rows alone."""
    objective, train = fold.objective, fold.split.train
    proposals = spec.search.propose(derive_seed(_seed(spec, fold), "search"))
    batch = next(proposals)
    if not needs_inner_fits(spec, objective, competing=competing):
        return TuningResult(batch, decision=objective.given_decision(spec.most_capable))
    own = (fold.data if fold.variant is None else fold.variant.apply(fold.data)).take(train)
    try:
        splits = inner_splits(spec, own, fold)
    except InputError as error:
        return TuningResult(error=f"its training rows cannot be split for tuning: {error}")
    measures = (spec.measure, objective.measure) if spec.measure else (objective.measure,)
    template = _inner_job(spec, batch, measures, fold)
    jobs = [
        replace(template, train=train[split.train], test=train[split.test], seed=seed)
        for split, seed in splits.items()
    ]
    tested = [own.rows.take(split.test) for split in splits]
    tried: list[_Scored] = []
    done: list[JobResult] = []
    while batch:
        results = yield from _fit_all(batch, jobs, measures[0], competing)
        done += results
        tried += [
            _score(params, [one.results[i] for one in results], tested, measures, fold, template)
            for i, params in enumerate(batch)
        ]
        means = _fold_means(np.array([candidate.scores for candidate in tried]))
        try:
            batch = proposals.send((measures[0].sign * means[-len(batch) :, 0]).tolist())
        except StopIteration:
            break
    return _best(tried, means, measures[0], done)


def _inner_job(
    spec: ModelSpec, batch: tuple[Params, ...], measures: tuple[Measure, ...], fold: OuterFold
) -> Job:
    learns = fold.objective.learns_threshold(spec.most_capable)
    decision = fold.objective.given_decision(spec.most_capable)
    needs = {"prediction" if m.needs == "prediction" else "score" for m in measures}
    return Job(
        spec.estimator,
        batch,
        NO_ROWS,
        NO_ROWS,
        fold.seed,
        spec.fit_params,
        fold.gap,
        fold.variant,
        needs=("score",) if learns or decision.uses_scores else tuple(sorted(needs)),
        # A threshold is learned on all the folds together, so their outputs must come back.
        measures=() if learns else measures,
        decision=decision,
        inner=True,
        early_stopping=spec.early_stopping,
        # A shortcut's scores are only exact enough to pick a batch's best, not to steer a search.
        shortcuts=fold.shortcuts and len(batch) == spec.search.size,
    )


def _fit_all(
    batch: tuple[Params, ...], jobs: list[Job], measure: Measure, competing: bool
) -> Procedure[list[JobResult]]:
    """The batch on each inner fold. Near ties that a shortcut left inexact are fitted again."""
    results: list[JobResult] = yield [replace(job, candidates=batch) for job in jobs]
    if not (close := _near_ties(results, measure, competing)):
        return results
    again = tuple(batch[index] for index in close)
    repeats = yield [replace(job, candidates=again, shortcuts=False) for job in jobs]
    merged = []
    for first, second in zip(results, repeats, strict=True):
        exact = dict(zip(close, second.results, strict=True))
        both = tuple(exact.get(i, result) for i, result in enumerate(first.results))
        seconds, warnings = first.seconds + second.seconds, first.warnings + second.warnings
        merged.append(JobResult(both, seconds, warnings))
    return merged


def _near_ties(results: list[JobResult], measure: Measure, competing: bool) -> list[int]:
    """Candidates whose scores a shortcut left inexact, where that could decide the choice."""
    by_candidate = list(zip(*(one.results for one in results), strict=True))
    error_bound = np.array([max(one.error_bound for one in own) for own in by_candidate])
    if not error_bound.any():
        return []
    scores = np.array([[one.scores[:1] or (math.nan,) for one in own] for own in by_candidate])
    signed = measure.sign * _fold_means(scores)[:, 0]
    signed[[any(one.error for one in own) for own in by_candidate]] = np.nan
    if np.isnan(signed).all():
        return []
    assured = np.nanmax(signed - error_bound)
    close = np.flatnonzero(signed + error_bound >= assured - 2 * TIE * abs(assured))
    # A lone winner is safe, unless its score goes on to meet other models' scores.
    return [int(i) for i in close if error_bound[i]] if len(close) > 1 or competing else []


def _score(
    params: Params,
    results: Sequence[CandidateResult],
    tested: list[Rows],
    measures: tuple[Measure, ...],
    fold: OuterFold,
    job: Job,
) -> _Scored:
    objective, unscored = fold.objective, np.full((len(results), len(measures)), np.nan)
    if error := next((one.error for one in results if one.error), None):
        return _Scored(params, job.decision, unscored, error)
    if job.measures:
        return _Scored(params, job.decision, np.array([one.scores for one in results]))
    assert objective.rule is not None
    outputs = [one.outputs for one in results if one.outputs is not None]
    weights = [rows.weights for rows in tested if rows.weights is not None]
    pooled = Sample(
        np.concatenate([rows.truth for rows in tested]),
        join_outputs(outputs),
        objective.classes,
        np.concatenate(weights) if weights else None,
    )
    try:
        decision = Decision(learn_threshold(objective.rule, pooled, objective.costs))
    except Undefined as reason:
        return _Scored(params, job.decision, unscored, f"no threshold could be learned: {reason}")
    samples = (
        Sample.of(rows, decision.apply(block, objective.classes))
        for rows, block in zip(tested, outputs, strict=True)
    )
    scores = np.array([[measure.value_or_nan(s) for measure in measures] for s in samples])
    return _Scored(params, decision, scores)


def _best(
    tried: Sequence[_Scored], means: Array, measure: Measure, done: Sequence[JobResult]
) -> TuningResult:
    sound = [index for index, candidate in enumerate(tried) if candidate.error is None]
    if not sound:
        return TuningResult(error=tried[0].error)
    warnings = [text for one in done for text in one.warnings]
    warnings += [
        f"the candidate {format_params(one.params)} failed and was passed over ({one.error})"
        for one in tried
        if one.error is not None
    ]
    best = first_best(means[:, 0], measure)
    if best is None and len(sound) > 1:
        warnings.append(f"no candidate had an inner {measure.name}, so the first was taken")
    index = sound[0] if best is None else best
    return TuningResult(
        tuple(candidate.params for candidate in tried),
        index,
        tried[index].decision,
        tuple(means[:, 0].tolist()),
        float(means[index, -1]),
        sum(one.seconds for one in done),
        tuple(dict.fromkeys(warnings)),
    )


def _fold_means(scores: Array) -> Array:
    """Candidates by measures, from candidates by folds by measures.

    A fold where nobody has a value (it holds one class, say) says nothing and is left out. A
    candidate that lacks a value where others have one has no mean.
    """
    telling = ~np.isnan(scores).all(axis=0)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(telling, scores, 0).sum(axis=1) / telling.sum(axis=0))

"""One set of inner fits gives the settings, the threshold, and a score to compare models by."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from heldout._data.dataset import Dataset
from heldout._data.outputs import join_outputs
from heldout._data.rows import Rows
from heldout._data.split import Split
from heldout._engine.job import NO_ROWS, CandidateResult, Job, JobResult, Params, Procedure, Variant
from heldout._plans.defaults import inner_plan
from heldout._tuning.spec import ModelSpec, Objective
from heldout._util.errors import InputError
from heldout._util.seeds import derive_seed
from heldout._util.text import format_params
from heldout._util.types import Array
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._thresholds import learn_threshold

# Equal fold scores summed in another order differ by rounding, and are still a tie.
TIE = 1e-13


@dataclass(frozen=True, eq=False)
class FitContext:
    """The circumstances of a fit, which all its inner fits share."""

    objective: Objective
    seed: int
    gap: int = 0
    variant: Variant | None = None
    shortcuts: bool = True
    # Score even a lone candidate, because this model is one of several to choose from.
    competing: bool = False


@dataclass(frozen=True, eq=False)
class TuningResult:
    index: int = 0
    params: Params = field(default_factory=dict)
    decision: Decision = field(default_factory=Decision)
    # The winner's inner score in the goal's measure. It is optimistic, and only serves to choose.
    best_inner_score: float = math.nan
    # Each candidate's inner score in the measure that ranked them; empty without inner fits.
    scores: tuple[float, ...] = ()
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    error: str | None = None


def needs_inner_fits(spec: ModelSpec, setting: FitContext) -> bool:
    learns = setting.objective.learns_threshold(spec.estimator)
    return len(spec.candidates) > 1 or setting.competing or learns


def first_best(scores: Sequence[float] | Array, measure: Measure) -> int | None:
    """The position of the best score; ties go to the first. None if all are undefined."""
    merits = measure.sign * np.asarray(scores, dtype=np.float64)
    if np.isnan(merits).all():
        return None
    best = np.nanmax(merits)
    return int(np.argmax(merits >= best - TIE * abs(best)))


def inner_splits(spec: ModelSpec, train: Dataset, setting: FitContext) -> Sequence[Split]:
    seed = setting.seed if spec.inner_seed is None else spec.inner_seed
    return inner_plan(spec.plan, train, setting.gap).splits(train, derive_seed(seed, "inner"))


def inner_fit_seed(setting: FitContext, split: Split) -> int:
    return derive_seed(setting.seed, "inner", split.repeat, split.fold)


def choose(
    spec: ModelSpec, data: Dataset, train: Array, setting: FitContext
) -> Procedure[TuningResult]:
    """Choose on the rows `train` alone."""
    objective = setting.objective
    decision = objective.given_decision(spec.estimator)
    if not needs_inner_fits(spec, setting):
        return TuningResult(params=spec.candidates[0], decision=decision)
    data = data if setting.variant is None else setting.variant.apply(data)
    own = data.take(train)
    try:
        splits = inner_splits(spec, own, setting)
    except InputError as error:
        return TuningResult(error=f"its training rows cannot be split for tuning: {error}")
    measures = (spec.measure, objective.measure) if spec.measure else (objective.measure,)
    template = _inner_job(spec, measures, decision, setting)
    jobs = [
        replace(
            template,
            train=train[split.train],
            test=train[split.test],
            seed=inner_fit_seed(setting, split),
        )
        for split in splits
    ]
    outcomes = yield jobs
    if close := _close_calls(outcomes, measures[0], setting.competing):
        outcomes = yield from _again_without_shortcuts(close, jobs, outcomes)
    tested = [own.rows.take(split.test) for split in splits]
    return _pick(spec, objective, measures, template, outcomes, tested)


def _inner_job(
    spec: ModelSpec, measures: tuple[Measure, ...], decision: Decision, setting: FitContext
) -> Job:
    learns = setting.objective.learns_threshold(spec.estimator)
    needs = {"prediction" if m.needs == "prediction" else "score" for m in measures}
    return Job(
        spec.estimator,
        spec.candidates,
        NO_ROWS,
        NO_ROWS,
        setting.seed,
        spec.fit_params,
        setting.gap,
        setting.variant,
        needs=("score",) if learns or decision.uses_scores else tuple(sorted(needs)),
        # A threshold is learned on all the folds together, so their outputs must come back.
        measures=() if learns else measures,
        decision=decision,
        inner=True,
        shortcuts=setting.shortcuts,
    )


def _close_calls(outcomes: list[JobResult], measure: Measure, competing: bool) -> list[int]:
    """Candidates whose scores a shortcut left inexact, where that could decide the choice."""
    by_candidate = list(zip(*(outcome.attempts for outcome in outcomes), strict=True))
    error_bound = np.array([max(attempt.error_bound for attempt in own) for own in by_candidate])
    if not error_bound.any():
        return []
    scores = np.array([[a.scores[:1] or (math.nan,) for a in own] for own in by_candidate])
    merits = measure.sign * _fold_means(scores)[:, 0]
    merits[[any(attempt.error for attempt in own) for own in by_candidate]] = np.nan
    if np.isnan(merits).all():
        return []
    assured = np.nanmax(merits - error_bound)
    close = np.flatnonzero(merits + error_bound >= assured - 2 * TIE * abs(assured))
    # A lone winner is safe, unless its score goes on to meet other models' scores.
    return [int(i) for i in close if error_bound[i]] if len(close) > 1 or competing else []


def _again_without_shortcuts(
    chosen: list[int], jobs: list[Job], outcomes: list[JobResult]
) -> Procedure[list[JobResult]]:
    candidates = tuple(jobs[0].candidates[index] for index in chosen)
    repeats = yield [replace(job, candidates=candidates, shortcuts=False) for job in jobs]
    merged = []
    for first, second in zip(outcomes, repeats, strict=True):
        exact = dict(zip(chosen, second.attempts, strict=True))
        attempts = tuple(exact.get(i, attempt) for i, attempt in enumerate(first.attempts))
        seconds, warnings = first.seconds + second.seconds, first.warnings + second.warnings
        merged.append(JobResult(attempts, seconds, warnings))
    return merged


@dataclass(frozen=True, eq=False)
class _Candidate:
    decision: Decision
    # Folds by measures.
    scores: Array
    error: str | None = None


def _pick(
    spec: ModelSpec,
    objective: Objective,
    measures: tuple[Measure, ...],
    job: Job,
    outcomes: list[JobResult],
    tested: list[Rows],
) -> TuningResult:
    tried = [
        _score_candidate(attempts, tested, measures, objective, job)
        for attempts in zip(*(outcome.attempts for outcome in outcomes), strict=True)
    ]
    sound = [index for index, candidate in enumerate(tried) if candidate.error is None]
    if not sound:
        return TuningResult(error=tried[0].error)
    warnings = [text for outcome in outcomes for text in outcome.warnings]
    warnings += [
        f"the setting {format_params(params)} failed and was passed over ({candidate.error})"
        for params, candidate in zip(spec.candidates, tried, strict=True)
        if candidate.error is not None
    ]
    means = _fold_means(np.array([candidate.scores for candidate in tried]))
    best = first_best(means[:, 0], measures[0])
    if best is None and len(sound) > 1:
        warnings.append(f"no setting had an inner {measures[0].name}, so the first was taken")
    index = sound[0] if best is None else best
    return TuningResult(
        index,
        spec.candidates[index],
        tried[index].decision,
        float(means[index, -1]),
        tuple(means[:, 0].tolist()),
        sum(outcome.seconds for outcome in outcomes),
        tuple(dict.fromkeys(warnings)),
    )


def _score_candidate(
    attempts: Sequence[CandidateResult],
    tested: list[Rows],
    measures: tuple[Measure, ...],
    objective: Objective,
    job: Job,
) -> _Candidate:
    unscored = np.full((len(attempts), len(measures)), np.nan)
    if error := next((attempt.error for attempt in attempts if attempt.error), None):
        return _Candidate(job.decision, unscored, error)
    if job.measures:
        return _Candidate(job.decision, np.array([attempt.scores for attempt in attempts]))
    assert objective.rule is not None
    outputs = [attempt.outputs for attempt in attempts if attempt.outputs is not None]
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
        return _Candidate(job.decision, unscored, f"no threshold could be learned: {reason}")
    samples = (
        Sample.of(rows, decision.apply(block, objective.classes))
        for rows, block in zip(tested, outputs, strict=True)
    )
    return _Candidate(decision, np.array([[m.value_or_nan(s) for m in measures] for s in samples]))


def _fold_means(scores: Array) -> Array:
    """Candidates by measures, from candidates by folds by measures.

    A fold where nobody has a value (it holds one class, say) says nothing and is left out. A
    candidate that lacks a value where others have one has no mean.
    """
    telling = ~np.isnan(scores).all(axis=0)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(telling, scores, 0).sum(axis=1) / telling.sum(axis=0))

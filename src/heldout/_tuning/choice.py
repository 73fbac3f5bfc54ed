"""From the results of one outer fold's inner fits to its hyperparameters and its decision."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from heldout._data.outputs import Outputs, join_outputs
from heldout._data.rows import Rows
from heldout._engine.job import CandidateResult, Job, JobResult
from heldout._tuning.results import TuningResult
from heldout._tuning.spec import Objective
from heldout._util.text import format_params
from heldout._util.types import Array, Params
from heldout.metrics._calibrator import learn_calibrator
from heldout.metrics._decision import Decision
from heldout.metrics._measure import Measure
from heldout.metrics._sample import Sample, Undefined
from heldout.metrics._thresholds import learn_threshold

# Equal fold scores summed in another order differ by rounding, and are still a tie.
TIE = 1e-13


@dataclass(frozen=True, eq=False)
class Scored:
    """A candidate on all the inner folds."""

    params: Params
    decision: Decision
    # Folds by measures.
    scores: Array
    error: str | None = None


def first_best(scores: Sequence[float] | Array, measure: Measure) -> int | None:
    """The position of the best score; ties go to the first. None if all are undefined."""
    signed = measure.sign * np.asarray(scores, dtype=np.float64)
    if np.isnan(signed).all():
        return None
    best = np.nanmax(signed)
    return int(np.argmax(signed >= best - TIE * abs(best)))


def near_ties(results: list[JobResult], measure: Measure, competing: bool) -> list[int]:
    """Candidates whose scores a shortcut left inexact, where that could decide the choice."""
    every, shape = [one for done in results for one in done.results], (len(results), -1)
    error_bound = np.reshape([one.error_bound for one in every], shape).max(axis=0)
    if not error_bound.any() or np.isinf(error_bound).any():
        return [int(i) for i in np.flatnonzero(error_bound)]
    scores = np.reshape([one.scores[0] if one.scores else math.nan for one in every], shape)
    signed = measure.sign * _fold_means(scores.T[:, :, None])[:, 0]
    signed[[i % len(signed) for i, one in enumerate(every) if one.error]] = np.nan
    if np.isnan(signed).all():
        return []
    assured = np.nanmax(signed - error_bound)
    close = np.flatnonzero(signed + error_bound >= assured - 2 * TIE * abs(assured))
    # A lone winner is safe, unless its score goes on to meet other models' scores.
    return [int(i) for i in close if error_bound[i]] if len(close) > 1 or competing else []


def score_candidate(
    params: Params,
    results: Sequence[CandidateResult],
    tested: list[Rows],
    measures: tuple[Measure, ...],
    objective: Objective,
    job: Job,
) -> Scored:
    def failed(error: str) -> Scored:
        return Scored(params, job.decision, np.full((len(results), len(measures)), np.nan), error)

    if errors := [one.error for one in results if one.error]:
        return failed(errors[0])
    if job.measures:
        return Scored(params, job.decision, np.array([one.scores for one in results]))
    outputs = [one.outputs for one in results if one.outputs is not None]
    try:
        decision = _learn_decision(job.decision, objective, tested, outputs)
    except Undefined as reason:
        return failed(str(reason))
    samples = (
        Sample.of(rows, decision.apply(block, objective.classes, rows.cost_columns))
        for rows, block in zip(tested, outputs, strict=True)
    )
    scores = np.array([[measure.value_or_nan(s) for measure in measures] for s in samples])
    return Scored(params, decision, scores)


def _pooled(tested: Sequence[Rows], outputs: Sequence[Outputs]) -> Sample:
    weights = [rows.weights for rows in tested if rows.weights is not None]
    return Sample(
        np.concatenate([rows.truth for rows in tested]),
        join_outputs(outputs),
        tested[0].classes,
        np.concatenate(weights) if weights else None,
    )


def _learn_decision(
    given: Decision, objective: Objective, tested: Sequence[Rows], outputs: Sequence[Outputs]
) -> Decision:
    """The calibrator, and then the threshold for its probabilities. Raises `Undefined`."""
    pooled = _pooled(tested, outputs)
    if objective.calibrate is not None:
        # Shared fits predict a row several times.
        counted = np.concatenate([rows.position for rows in tested])[pooled.weight > 0]
        try:
            calibrator = learn_calibrator(objective.calibrate, pooled, len(np.unique(counted)))
        except Undefined as reason:
            raise Undefined(f"no calibration could be learned: {reason}") from None
        given = replace(given, calibrator=calibrator)
        pooled = replace(pooled, outputs=calibrator.apply(pooled.score))
    if (rule := objective.rule) is None or not rule.learned or pooled.class_count > 2:
        return given
    try:
        return replace(given, threshold=learn_threshold(rule, pooled, objective.costs))
    except Undefined as reason:
        raise Undefined(f"no threshold could be learned: {reason}") from None


def mean_scores(tried: Sequence[Scored]) -> Array:
    """Candidates by measures."""
    return _fold_means(np.array([candidate.scores for candidate in tried]))


def choose(tried: Sequence[Scored], measure: Measure, done: Sequence[JobResult]) -> TuningResult:
    means = mean_scores(tried)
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
    undefined = [] if best is None else [i for i in sound if math.isnan(means[i, 0])]
    return TuningResult(
        tuple(candidate.params for candidate in tried),
        index,
        tried[index].decision,
        tuple(means[:, 0].tolist()),
        float(means[index, -1]),
        sum(one.seconds for one in done),
        tuple(dict.fromkeys(warnings)),
        fold_scores=tuple(tried[index].scores[:, -1].tolist()),
        undefined=tuple(tried[i].params for i in undefined),
    )


def comparable_scores(tunings: Sequence[TuningResult]) -> Array:
    """The models' best inner scores, over the inner folds in which they all have one.

    Otherwise a model would gain from having no value in a hard fold.
    """
    scores = np.array([tuning.best_inner_score for tuning in tunings])
    scored = np.flatnonzero(~np.isnan(scores)).tolist()
    if len({len(tunings[i].fold_scores) for i in scored}) == 1:
        by_fold = np.array([tunings[i].fold_scores for i in scored])
        known = ~np.isnan(by_fold)
        if (common := known.all(axis=0)).any() and (known != common).any():
            scores[scored] = by_fold[:, common].mean(axis=1)
    return scores


def lacking_scores(tunings: Mapping[str, TuningResult]) -> set[str]:
    """The models that have no inner score, or none in an inner fold where a rival has one."""
    gaps = {name: np.isnan(tuning.fold_scores) for name, tuning in tunings.items()}
    return {
        name
        for name, own in gaps.items()
        if math.isnan(tunings[name].best_inner_score)
        or any(len(other) == len(own) and (own & ~other).any() for other in gaps.values())
    }


def _fold_means(scores: Array) -> Array:
    """Candidates by measures, from candidates by folds by measures.

    A fold where nobody has a value (it holds one class, say) says nothing and is left out. A
    candidate that lacks a value where others have one has no mean.
    """
    telling = ~np.isnan(scores).all(axis=0)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(telling, scores, 0).sum(axis=1) / telling.sum(axis=0))

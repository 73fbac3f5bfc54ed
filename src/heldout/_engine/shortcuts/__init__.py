"""Work shared among the candidates of one inner job.

Whatever is not answered here takes the ordinary route. That includes every failure, so that
errors read the same with shortcuts and without.
"""

import contextlib
from collections.abc import Iterator

from sklearn import get_config

from heldout._data.dataset import Dataset
from heldout._engine.accounting import accounted
from heldout._engine.job import CandidateResult, Job
from heldout._engine.shortcuts import ensembles, neighbours, ridge, support_vectors
from heldout._engine.shortcuts.preprocessing import (
    Candidates,
    PreprocessedFold,
    group_by,
    learner_of,
    learner_prefix,
)
from heldout._engine.shortcuts.shortcut import CandidateFamily, Shortcut
from heldout._models.estimators import with_params
from heldout._util.types import Params

SHORTCUTS = (
    ridge.PATH,
    neighbours.ONE_QUERY,
    support_vectors.MARGINS,
    ensembles.PREFIXES,
    ensembles.STAGES,
    ensembles.HISTOGRAM_STAGES,
)
# By exact class: a subclass may fit or predict in any way.
_BY_LEARNER = {learner: shortcut for shortcut in SHORTCUTS for learner in shortcut.learners}


def take_shortcuts(job: Job, data: Dataset) -> dict[int, CandidateResult]:
    """The results that shared work could give, by the candidate's position."""
    results: dict[int, CandidateResult] = {}
    if not _may_share(job):
        return results
    with contextlib.suppress(Exception, SystemExit):
        prefix = learner_prefix(job.estimator)
        everyone = dict(enumerate(job.candidates))
        for alike in group_by(everyone, lambda name: not name.startswith(prefix)):
            if len(alike) > 1:
                with contextlib.suppress(Exception, SystemExit):
                    results.update(_on_one_preprocessing(job, data, alike, prefix))
    return results


def inexact_families(job: Job) -> list[list[int]]:
    """Positions of candidates whose last digits may depend on their being in one job.

    Any other candidate has the same result in every job, with a shortcut or without.
    """
    families: list[list[int]] = []
    if not (job.inner and job.shortcuts and _may_share(job)):
        return families
    prefix = learner_prefix(job.estimator)
    for alike in group_by(
        dict(enumerate(job.candidates)), lambda name: not name.startswith(prefix)
    ):
        first = next(iter(alike.values()))
        steps = {k: v for k, v in first.items() if not k.startswith(prefix)}
        with contextlib.suppress(Exception):
            model = with_params(job.estimator, steps) if steps else job.estimator
            if (shortcut := _BY_LEARNER.get(type(learner_of(model)))) is None:
                continue
            for members, shared in _families(shortcut, alike, prefix):
                with contextlib.suppress(Exception):
                    learner = learner_of(with_params(job.estimator, shared) if shared else model)
                    if shortcut.is_inexact(job, learner):
                        families.append(list(members))
    return families


def _may_share(job: Job) -> bool:
    plain = not (job.fit_params or job.early_stopping)
    return len(job.candidates) > 1 and plain and _has_usual_config()


def _has_usual_config() -> bool:
    config = get_config()
    return not (config["enable_metadata_routing"] or config["array_api_dispatch"])


def _on_one_preprocessing(
    job: Job, data: Dataset, candidates: Candidates, prefix: str
) -> Iterator[tuple[int, CandidateResult]]:
    first = next(iter(candidates.values()))
    fold = PreprocessedFold(job, data, {k: v for k, v in first.items() if not k.startswith(prefix)})
    answered = dict(_by_shortcut(fold, candidates, prefix))
    yield from answered.items()
    if fold.steps:
        for index, params in candidates.items():
            if index not in answered:
                fold.prepared  # noqa: B018 - if this fails, it fails for every candidate
                with contextlib.suppress(Exception, SystemExit):
                    yield index, accounted(lambda own: fold.score(fold.fit(own)), params)


def _by_shortcut(
    fold: PreprocessedFold, candidates: Candidates, prefix: str
) -> Iterator[tuple[int, CandidateResult]]:
    shortcut = _BY_LEARNER.get(type(learner_of(fold.template)))
    if shortcut is None:
        return
    swept = prefix + shortcut.parameter
    for members, shared in _families(shortcut, candidates, prefix):
        family = CandidateFamily(
            fold, shared, swept, [params[swept] for params in members.values()]
        )
        with contextlib.suppress(Exception, SystemExit):
            answers = shortcut.results(family)
            for index, params in members.items():
                if params[swept] in answers:
                    yield index, answers[params[swept]]


def _families(
    shortcut: Shortcut, candidates: Candidates, prefix: str
) -> Iterator[tuple[Candidates, Params]]:
    """Candidates that differ only in the shortcut's parameter, with their other hyperparameters."""
    swept = prefix + shortcut.parameter
    usable = {i: params for i, params in candidates.items() if shortcut.accepts(params.get(swept))}
    for members in group_by(usable, lambda name: name != swept):
        if len(members) > 1:
            yield members, {k: v for k, v in next(iter(members.values())).items() if k != swept}

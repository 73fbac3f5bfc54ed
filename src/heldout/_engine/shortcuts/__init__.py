"""Work shared among the candidates of one inner job.

Whatever is not answered here takes the ordinary route. That includes every failure, so that
errors read the same with shortcuts and without.
"""

import contextlib
from collections.abc import Iterator

from sklearn import get_config

from heldout._data.dataset import Dataset
from heldout._engine.job import CandidateResult, Job
from heldout._engine.shortcuts import ensembles, neighbours, ridge
from heldout._engine.shortcuts.preprocessing import (
    Candidates,
    PreprocessedFold,
    group_by,
    learner_of,
    learner_prefix,
)
from heldout._engine.shortcuts.shortcut import CandidateFamily

SHORTCUTS = (
    ridge.PATH,
    neighbours.ONE_QUERY,
    ensembles.PREFIXES,
    ensembles.STAGES,
    ensembles.HISTOGRAM_STAGES,
)
# By exact class: a subclass may fit or predict in any way.
_BY_LEARNER = {learner: shortcut for shortcut in SHORTCUTS for learner in shortcut.learners}


def take_shortcuts(job: Job, data: Dataset) -> dict[int, CandidateResult]:
    """The results that shared work could give, by the candidate's position."""
    results: dict[int, CandidateResult] = {}
    if len(job.candidates) < 2 or job.fit_params or job.early_stopping or not _has_usual_config():
        return results
    with contextlib.suppress(Exception, SystemExit):
        prefix = learner_prefix(job.estimator)
        everyone = dict(enumerate(job.candidates))
        for alike in group_by(everyone, lambda name: not name.startswith(prefix)):
            if len(alike) > 1:
                with contextlib.suppress(Exception, SystemExit):
                    results.update(_on_one_preprocessing(job, data, alike, prefix))
    return results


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
                    yield index, fold.score(fold.fit(params))


def _by_shortcut(
    fold: PreprocessedFold, candidates: Candidates, prefix: str
) -> Iterator[tuple[int, CandidateResult]]:
    shortcut = _BY_LEARNER.get(type(learner_of(fold.template)))
    if shortcut is None:
        return
    swept = prefix + shortcut.parameter
    usable = {i: params for i, params in candidates.items() if shortcut.accepts(params.get(swept))}
    for members in group_by(usable, lambda name: name != swept):
        if len(members) > 1:
            shared = {k: v for k, v in next(iter(members.values())).items() if k != swept}
            family = CandidateFamily(
                fold, shared, swept, [params[swept] for params in members.values()]
            )
            with contextlib.suppress(Exception, SystemExit):
                answers = shortcut.results(family)
                for index, params in members.items():
                    if params[swept] in answers:
                        yield index, answers[params[swept]]

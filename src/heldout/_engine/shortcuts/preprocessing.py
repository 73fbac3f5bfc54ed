"""A pipeline's transformers, fitted once for all the candidates that leave them alike."""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from sklearn.pipeline import Pipeline

from heldout._data.dataset import Dataset
from heldout._engine.fitting import configure, fit_model, labels_for_fitting
from heldout._engine.global_generator import (
    generator_state,
    restore_generator,
    seed_global_generator,
)
from heldout._engine.job import CandidateResult, Job, identity, inner_result
from heldout._engine.steps import fit_transformer
from heldout._models.estimators import transforms_fit_params
from heldout._models.metadata.rows import Metadata
from heldout._models.predicting import predict_outputs
from heldout._util.types import Estimator, Params

# By position in the job.
Candidates: TypeAlias = dict[int, Params]


def _is_plain_pipeline(model: Estimator) -> bool:
    """One that does nothing but run its steps."""
    if type(model) is not Pipeline:
        return False
    return model.memory is None and not transforms_fit_params(model) and not model.verbose


def steps_of(model: Estimator) -> list[Estimator]:
    """The transformers in front of the learner."""
    if not _is_plain_pipeline(model):
        return []
    steps = (step for _, step in model.steps[:-1])
    return [step for step in steps if step is not None and step != "passthrough"]


def learner_of(model: Estimator) -> Estimator:
    return model.steps[-1][1] if _is_plain_pipeline(model) else model


def learner_prefix(model: Estimator) -> str:
    """How the names of the learner's own parameters begin."""
    return f"{model.steps[-1][0]}__" if _is_plain_pipeline(model) else ""


def group_by(candidates: Candidates, matters: Callable[[str], bool]) -> list[Candidates]:
    """Sets of candidates that agree in every parameter that matters."""
    if not any(map(matters, set().union(*candidates.values()))):
        return [candidates] if candidates else []
    groups: dict[object, Candidates] = {}
    for index, params in candidates.items():
        key = tuple([(name, identity(value)) for name, value in params.items() if matters(name)])
        groups.setdefault(key, {})[index] = params
    return list(groups.values())


class Features(NamedTuple):
    """The training and test features, at some step of a pipeline."""

    train: Any
    test: Any


class PreprocessedFold:
    """A job's rows, and their features as the learner meets them. All is computed on demand."""

    def __init__(self, job: Job, data: Dataset, params: Params) -> None:
        """`params` are the hyperparameters of everything but the learner."""
        self.job, self.data, self._params = job, data, params
        self.test = data.take(job.test)
        # Only to be looked at: it may be the user's own object.
        self.template = self._configured if params else job.estimator
        self.steps = steps_of(self.template)

    @cached_property
    def train(self) -> Dataset:
        return self.data.take(self.job.train)

    @cached_property
    def _configured(self) -> Estimator:
        return configure(self.job.estimator, self._params, self.job.seed)

    @cached_property
    def before_last_step(self) -> Features:
        seed_global_generator(self.job.seed)
        features = Features(self.train.X, self.test.X)
        for step in steps_of(self._configured)[:-1] if len(self.steps) > 1 else []:
            features = self._through(step, features)
        return features

    @cached_property
    def prepared(self) -> Features:
        if not self.steps:
            return self.before_last_step
        return self._through(steps_of(self._configured)[-1], _copy(self.before_last_step))

    @cached_property
    def _generator_after_steps(self) -> Any:
        self.prepared  # noqa: B018 - fit them now
        return generator_state()

    def _through(self, step: Estimator, features: Features) -> Features:
        y, metadata = labels_for_fitting(self.train), Metadata.of(self.train)
        train = fit_transformer(step, features.train, y, metadata)
        return Features(train, step.transform(features.test))

    def fit(self, params: Params) -> Estimator:
        """One candidate's learner, with the seed that it has in the whole pipeline."""
        learner = learner_of(configure(self.job.estimator, params, self.job.seed))
        restore_generator(self._generator_after_steps)
        return fit_model(learner, _copy(self.prepared.train), self.train, {})

    def score(self, learner: Estimator) -> CandidateResult:
        return self.score_on(learner, _copy(self.prepared.test))

    def score_on(self, learner: Estimator, X: Any) -> CandidateResult:
        outputs, _ = predict_outputs(learner, X, self.data.rows.classes, self.job.needs)
        return inner_result(self.job, outputs, self.test.rows, self.data.rows)


def _copy(features: Any) -> Any:
    """A step or a learner may write into what it is given."""
    return copy.deepcopy(features)

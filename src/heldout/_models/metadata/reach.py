"""Where the weights, groups and time will not reach, told before anything is fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import Pipeline

from heldout._models.metadata import requests
from heldout._models.metadata.requests import BAGGING, WEIGHTS
from heldout._models.metadata.rows import Metadata
from heldout._models.pipelines import (
    TakesMetadata,
    is_estimator,
    is_sampler,
    is_search,
    parts_of,
    searched_models,
    with_all_parts,
)
from heldout._util.errors import warn
from heldout._util.text import join_words
from heldout._util.types import Estimator


@dataclass(frozen=True)
class WeightReach:
    """Which of a model's learners are fitted with the weights, by the names of their classes."""

    weighted: tuple[str, ...]
    unweighted: tuple[str, ...]
    # Whether the user's own requests keep them from all of the unweighted.
    declined: bool
    # Whether they pass a sampler on their way.
    resampled: bool

    @classmethod
    def of(cls, models: Sequence[Estimator]) -> "WeightReach":
        """`models` are the forms that one model takes under its candidates."""
        found = [pair for model in models for pair in _learners(model)]
        left_out = [learner for learner, reached in found if not reached]
        return cls(
            _names([learner for learner, reached in found if reached]),
            _names(left_out),
            all(requests.request(learner, WEIGHTS) is False for learner in left_out),
            any(is_sampler(part) for model in models for part in with_all_parts(model)),
        )

    def warn(self, name: str) -> None:
        if not self.unweighted:
            return
        why = "asks for no sample_weight" if self.declined else "takes no sample_weight"
        if not self.weighted:
            warn(f"{name} {why}, so it is fitted without the weights.")
        for part in self.unweighted if self.weighted else ():
            warn(f"In {name}, {part} {why}, so that part is fitted without the weights.")


def _names(parts: Sequence[Estimator]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(type(part).__name__ for part in parts))


def _learners(model: Estimator) -> Iterator[tuple[Estimator, bool]]:
    """Each learner that the model fits, and whether the weights reach it."""
    if not is_estimator(model) or isinstance(model, FrozenEstimator):
        return
    takes = requests.weight_argument(model) is not None
    if isinstance(model, Pipeline) and not takes:
        inner = [model.steps[-1][1]]
    elif is_search(model) and (takes or requests.is_router(model)):
        inner = searched_models(model)
    elif requests.is_router(model) and not isinstance(model, BAGGING):
        inner = requests.learners_of(model)
    else:
        inner = []
        yield model, takes
    for part in inner:
        yield from _learners(part)


def warn_of_blind_searches(name: str, models: Sequence[Estimator], metadata: Metadata) -> None:
    """A search within a model follows its own `cv`, even where that ignores groups or time."""
    texts = []
    for search, reached in (pair for model in models for pair in _searches(model, reached=True)):
        lacks = _ignored_by(search, metadata, reached=reached)
        if not lacks:
            continue
        fix = "Tuned around the whole model"
        if reached and lacks == ["groups"] and not isinstance(search, TakesMetadata):
            fix = "cv=GroupKFold()"
        texts.append(
            f"{name}: the folds of its {type(search).__name__} ignore the "
            f"{join_words(lacks)}. The estimate is still honest, but {fix} would choose better."
        )
    for text in dict.fromkeys(texts):
        warn(text)


def _searches(model: Estimator, *, reached: bool) -> Iterator[tuple[Estimator, bool]]:
    """Each search in the model, and whether all that is around it hands metadata on."""
    if is_search(model):
        yield model, reached
    onward = isinstance(model, Pipeline | TakesMetadata) or requests.is_router(model)
    for part in searched_models(model) if is_search(model) else parts_of(model):
        yield from _searches(part, reached=reached and onward)


def _ignored_by(search: Estimator, metadata: Metadata, *, reached: bool) -> list[str]:
    lacks = []
    grouped = requests.takes_groups(search) or requests.group_splitters(search)
    if metadata.groups is not None and not (reached and grouped):
        lacks.append("groups")
    if metadata.time is not None and not (reached and requests.takes_time(search)):
        in_order = bool(np.all(np.diff(metadata.time) >= 0))
        if not (in_order and isinstance(getattr(search, "cv", None), TimeSeriesSplit)):
            lacks.append("time")
    return lacks

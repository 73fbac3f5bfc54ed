"""Which candidates can share work."""

from collections.abc import Callable
from typing import Any, TypeAlias

from sklearn.pipeline import Pipeline

from heldout._util.types import Estimator, Params

# By position in the job.
Candidates: TypeAlias = dict[int, Params]


def _is_plain_pipeline(model: Estimator) -> bool:
    """One that does nothing but run its steps."""
    if type(model) is not Pipeline:
        return False
    return model.memory is None and model.transform_input is None and not model.verbose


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
        key = tuple([(name, _identity(value)) for name, value in params.items() if matters(name)])
        groups.setdefault(key, {})[index] = params
    return list(groups.values())


def _identity(value: Any) -> object:
    # The type counts: max_features=1 is one feature, and max_features=1.0 is all of them.
    return (type(value), value) if type(value) in (int, float, str, bool) else id(value)

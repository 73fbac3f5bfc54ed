"""Models that were trained before the study: whole ones, and parts within others."""

import functools
import inspect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils.metaestimators import available_if

from heldout._models.pipelines import final_learner, parts_of
from heldout._models.training_function import TrainingFunction
from heldout._util.text import stable_repr
from heldout._util.types import Array, Estimator, Params


class TrainedModel(BaseEstimator):  # type: ignore[misc]
    """A model that is judged as it is. Fitting it does nothing, and it has no hyperparameters.

    `threshold` is its own, where that applies to the study's scores. `fingerprint` is that of the
    data of the run that it came from.
    """

    def __init__(
        self,
        model: Any,
        task: str | None,
        threshold: float | None = None,
        fingerprint: str | None = None,
    ) -> None:
        self.model, self.task = model, task
        self.threshold, self.fingerprint = threshold, fingerprint

    def __sklearn_clone__(self) -> Self:
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def fit(self, X: Any, y: Any) -> Self:
        return self

    def predict(self, X: Any) -> Any:
        return self.model.predict(X)

    @available_if(lambda self: hasattr(self.model, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.model.predict_proba(X)

    @available_if(lambda self: hasattr(self.model, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.model.decision_function(X)

    @property
    def classes_(self) -> Array:
        classes: Array = self.model.classes_
        return classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        kinds = {"classification": "classifier", "regression": "regressor"}
        tags.estimator_type = kinds.get(self.task or "")
        return tags

    @property
    def inner(self) -> Estimator:
        found = self.model
        found = found if isinstance(found, FrozenEstimator) else found.estimator
        return found.estimator if isinstance(found, FrozenEstimator) else found

    def __repr__(self) -> str:
        return f"{stable_repr(self.inner)}, trained beforehand"


def is_fitted(estimator: Any) -> bool:
    """Whether the learner has been fitted, and would lose that in a refit."""
    estimator = final_learner(estimator)
    if isinstance(estimator, FrozenEstimator | TrainedModel | TrainingFunction):
        return False
    if hasattr(estimator, "is_fitted") and callable(estimator.is_fitted):
        return bool(estimator.is_fitted())
    if hasattr(estimator, "__sklearn_is_fitted__"):
        return bool(estimator.__sklearn_is_fitted__())
    # A user's own __init__ may reserve such names with None.
    own = getattr(estimator, "__dict__", {}).items()
    return any(k.endswith("_") and not k.startswith("_") and v is not None for k, v in own)


def prefitted_parts(estimator: Estimator, candidates: Iterable[Params] = ()) -> list[str]:
    """The names of what is frozen or prefit, anywhere in a model or in its grid."""
    if isinstance(estimator, TrainedModel):
        return []
    return list(dict.fromkeys(_prefitted([estimator, *candidates], set())))


def _prefitted(value: Any, visited: set[int]) -> Iterator[str]:
    members: Iterable[Any] = ()
    if isinstance(value, FrozenEstimator):
        yield f"a frozen {type(value.estimator).__name__}"
    elif isinstance(value, Mapping):
        if _says_prefit(value):
            yield "a prefit estimator"
        members = value.values()
    elif isinstance(value, list | tuple):
        members = value
    elif hasattr(value, "get_params") and not isinstance(value, type) and id(value) not in visited:
        visited.add(id(value))
        params = value.get_params(deep=False)
        if _says_prefit(params) and parts_of(value):
            yield f"the prefit part of {type(value).__name__}"
        members = list(params.values())
        if isinstance(value, TrainingFunction):
            yield from _trained_outside(value.train)
    for member in members:
        yield from _prefitted(member, visited)


def _says_prefit(params: Mapping[Any, Any]) -> bool:
    named = ((str(name).rpartition("__")[2], value) for name, value in params.items())
    return any(
        (name == "prefit" and value is True) or (name == "cv" and str(value) == "prefit")
        for name, value in named
    )


def _trained_outside(function: Any) -> Iterator[str]:
    """The fitted estimators and the networks that a function uses, but does not make itself."""
    held: dict[str, Any] = {}
    while isinstance(function, functools.partial):
        held, function = function.keywords | held, function.func
    if inspect.isfunction(function):
        try:
            used = inspect.getclosurevars(function)
        except ValueError:
            return  # It names a variable that has no value yet.
        held |= {**used.globals, **used.nonlocals}
    else:
        held |= getattr(getattr(function, "__self__", function), "__dict__", {})
    for name, value in held.items():
        if isinstance(value, type) or inspect.ismodule(value):
            continue
        network = hasattr(type(value), "load_state_dict")
        fitted = hasattr(value, "get_params") and is_fitted(value)
        if network or fitted or isinstance(value, FrozenEstimator):
            yield f"the {type(value).__name__} {name!r} from outside the function"

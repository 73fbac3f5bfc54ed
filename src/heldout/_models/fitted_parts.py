"""What in a model was fitted before the study: the fits that it keeps, and those that it loses."""

import itertools
import types
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sklearn.frozen import FrozenEstimator

from heldout._models.pipelines import final_learner, parts_of, with_all_parts
from heldout._models.trained import TrainedModel
from heldout._models.training_functions.estimator import TrainingFunction
from heldout._models.training_functions.inspection import defining_module, values_used
from heldout._util.types import Estimator, Params

_MAX_ITEMS = 100  # A longer list or dict holds data, or more of the same.


def is_fitted(estimator: Any) -> bool:
    """Whether the learner has been fitted, and would lose that in a refit."""
    estimator = final_learner(estimator)
    if isinstance(estimator, FrozenEstimator | TrainedModel | TrainingFunction):
        return False
    # A transformer that learns nothing always says that it is fitted.
    if hasattr(estimator, "predict"):
        if callable(getattr(estimator, "is_fitted", None)):
            return bool(estimator.is_fitted())
        if hasattr(estimator, "__sklearn_is_fitted__"):
            return bool(estimator.__sklearn_is_fitted__())
    # A user's own __init__ may reserve such names with None.
    own = getattr(estimator, "__dict__", {}).items()
    return any(k.endswith("_") and not k.startswith("_") and v is not None for k, v in own)


def refitted_parts(estimator: Estimator) -> list[str]:
    """The names of the steps and members that have been fitted, and would lose that."""
    if isinstance(estimator, TrainingFunction):
        return []
    fitted = filter(is_fitted, with_all_parts(estimator))
    return list(dict.fromkeys(type(final_learner(part)).__name__ for part in fitted))


def prefitted_parts(
    estimator: Estimator, candidates: Iterable[Params] = (), fit_params: Any = None
) -> list[str]:
    """The names of what keeps an earlier fit, anywhere in a model, its grid or its `fit_params`."""
    if isinstance(estimator, TrainedModel):
        return []
    # Nothing clones what is handed to `fit` or to a training function.
    handed = [fit_params] if isinstance(fit_params, Mapping) else []
    if isinstance(estimator, TrainingFunction):
        handed += [estimator.keywords, *candidates]
    found = list(_prefitted([estimator, fit_params, *candidates], set()))
    for name, value in (item for arguments in handed for item in arguments.items()):
        if not isinstance(value, FrozenEstimator):
            found += (f"the {kind} given as {name!r}" for kind in _trained_in(value))
    return list(dict.fromkeys(found))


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
    elif isinstance(value, type) or id(value) in visited:
        return
    elif isinstance(value, TrainingFunction):
        members = [value.train, value.keywords]
    elif hasattr(value, "get_params"):
        visited.add(id(value))
        params = value.get_params(deep=False)
        if _says_prefit(params) and parts_of(value):
            yield f"the prefit part of {type(value).__name__}"
        members = list(params.values())
    elif callable(value) and not _is_network(value):
        yield from _trained_outside(value, visited)
    for member in members:
        yield from _prefitted(member, visited)


def _says_prefit(params: Mapping[Any, Any]) -> bool:
    named = ((str(name).rpartition("__")[2], value) for name, value in params.items())
    return any(
        (name == "prefit" and value is True) or (name == "cv" and str(value) == "prefit")
        for name, value in named
    )


def _trained_outside(function: Any, visited: set[int]) -> Iterator[str]:
    """The fitted models and the networks that a function or its helpers use, but do not make."""
    visited.add(id(function))
    if isinstance(function, types.MethodType) and _is_trained(function.__self__):
        yield f"a fitted {type(function.__self__).__name__}"
        return
    for name, value in values_used(function).items():
        for kind in _trained_in(value):
            yield f"the {kind} {name!r} from outside the function"
        is_helper = (module := defining_module(value)) and module == defining_module(function)
        if is_helper and id(value) not in visited:
            yield from _trained_outside(value, visited)


def _trained_in(value: Any) -> list[str]:
    """The classes of what is trained: the value itself, its items, or the owner of a method."""
    items = value.values() if isinstance(value, dict) else value
    items = (
        itertools.islice(items, _MAX_ITEMS) if isinstance(value, dict | list | tuple) else [value]
    )
    owners = (item.__self__ if isinstance(item, types.MethodType) else item for item in items)
    return [type(owner).__name__ for owner in owners if _is_trained(owner)]


def _is_network(value: Any) -> bool:
    return hasattr(type(value), "load_state_dict")


def _is_trained(value: Any) -> bool:
    kind = type(value)
    if isinstance(value, FrozenEstimator) or _is_network(value):
        return True
    if hasattr(kind, "get_params"):
        return is_fitted(value)
    # Such as a delivered model, or a boosting library's own booster.
    return hasattr(kind, "predict") and not hasattr(kind, "fit")

"""The boosting libraries, and how to find their estimators without importing them."""

import copy
import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from heldout._models.boosters.catboost import CatBoost
from heldout._models.boosters.labels import CodedLabels
from heldout._models.boosters.library import Library
from heldout._models.boosters.lightgbm import LightGBM
from heldout._models.boosters.xgboost import XGBoost

LIBRARIES = {library.package: library for library in (LightGBM(), XGBoost(), CatBoost())}
_TRANSPARENT = ("sklearn", "imblearn")


def any_imported() -> bool:
    """If none is, no model can hold a booster."""
    return any(package in sys.modules for package in LIBRARIES)


def library_of(model: Any) -> Library | None:
    kind: type = type(model)
    return _library_of_class(kind)


@functools.lru_cache(maxsize=256)
def _library_of_class(kind: type) -> Library | None:
    for base in kind.__mro__:
        library = LIBRARIES.get(package_of(base))
        if library is not None and base.__name__ == library.base_class:
            return library
    return None


def package_of(definition: Any) -> str:
    """Of a class or a function."""
    return str(getattr(definition, "__module__", "")).partition(".")[0]


def boosters_in(value: Any) -> list[Any]:
    """Those among a model's hyperparameters, at any depth. A frozen part is passed over."""
    if library_of(value):
        return [value]
    if isinstance(value, dict):
        parts = list(value.values())
    elif isinstance(value, list | tuple):
        parts = list(value)
    elif hasattr(value, "get_params") and not isinstance(value, type | FrozenEstimator):
        try:
            parts = list(value.get_params(deep=False).values())
        except AttributeError:
            # One that an older scikit-learn stored lacks the newer hyperparameters, yet predicts.
            parts = list(vars(value).values())
    else:
        return []
    return [booster for part in parts for booster in boosters_in(part)]


def replace_parts(model: Any, change: Callable[[Any], Any], *, in_place: bool = True) -> Any:
    """The model with `change` applied to its parts, fitted ones included.

    It looks only into pipelines and scikit-learn's own objects, which are known to use their parts
    through its interface alone. Without `in_place`, whatever holds a changed part is copied.
    """
    # By id, each object with what takes its place. A model may hold one twice, or in a circle.
    seen: dict[int, tuple[Any, Any]] = {}

    def visit(value: Any) -> Any:
        if id(value) not in seen:
            seen[id(value)] = value, value
            changed = change(value)
            seen[id(value)] = value, rebuilt(value) if changed is value else changed
        return seen[id(value)][1]

    def rebuilt(value: Any) -> Any:
        new = {key: own for key, part in _parts(value) if (own := visit(part)) is not part}
        if new and isinstance(value, list | tuple):
            return type(value)(new.get(i, item) for i, item in enumerate(value))
        value = copy.copy(value) if new and not in_place else value
        for key, part in new.items():
            (value if isinstance(value, dict | np.ndarray) else vars(value))[key] = part
        return value

    return visit(model)


def _parts(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, np.ndarray):
        return enumerate(value) if value.dtype == object and value.ndim == 1 else ()
    if type(value) in (list, tuple):
        return enumerate(value)
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, type | FrozenEstimator) or not hasattr(value, "__dict__"):
        return ()
    maker = getattr(type(value), "fit", type(value))
    known = isinstance(value, Pipeline | CodedLabels) or package_of(maker) in _TRANSPARENT
    return vars(value).items() if known else ()

"""The structure of a model: a pipeline's steps and learner, and a meta-estimator's parts.

It is read from classes and from values. A parameter's name says nothing: `steps` may be a count.
"""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from sklearn import clone
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import ParameterGrid
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline

from heldout._util.types import Estimator


class TakesMetadata:
    """Marks an estimator whose `fit` takes weights, groups and time, and hands them on."""


def is_estimator(value: Any) -> bool:
    return hasattr(value, "fit") and hasattr(value, "get_params") and not isinstance(value, type)


def is_sampler(step: Any) -> bool:
    """imbalanced-learn's samplers change the training rows, and leave all others alone."""
    return hasattr(step, "fit_resample")


def is_predictor(part: Any) -> bool:
    # The class is asked too, since a stack shows `predict` only once it is fitted.
    part = final_learner(part)
    return hasattr(part, "predict") or callable(getattr(type(part), "predict", None))


def final_learner(model: Estimator) -> Estimator:
    """The last step of a pipeline, however deeply it is nested; any other model itself."""
    while isinstance(model, Pipeline):
        model = model.steps[-1][1]
    return model


def learner_prefix(model: Estimator) -> str:
    """How the model's names for its final learner's parameters begin, such as "boost__"."""
    if not isinstance(model, Pipeline):
        return ""
    name, last = model.steps[-1]
    return f"{name}__{learner_prefix(last)}"


def parts_of(model: Estimator) -> list[Estimator]:
    """The estimators among its own parameters. A frozen model is never fitted, so it has none."""
    if isinstance(model, FrozenEstimator) or not hasattr(model, "get_params"):
        return []
    values = [model.steps] if isinstance(model, Pipeline) else model.get_params(deep=False).values()
    return [part for value in values for part in estimators_in(value)]


def estimators_in(value: Any) -> Iterator[Estimator]:
    """A parameter holds an estimator as it is, or in a list such as that of named steps."""
    if type(value) in (list, tuple):
        for item in value:
            yield from estimators_in(item)
    elif is_estimator(value):
        yield value


def with_all_parts(model: Estimator) -> Iterator[Estimator]:
    yield model
    for part in parts_of(model):
        yield from with_all_parts(part)
    for grid in _grids(model):
        for part in estimators_in(list(grid.values())):
            yield from with_all_parts(part)


def is_search(part: Any) -> bool:
    """Whether it is `Tuned`, or one of scikit-learn's searches."""
    return isinstance(part, BaseSearchCV | TakesMetadata)


def _whole_grids(model: Estimator) -> list[Mapping[str, Any]]:
    names = ("param_grid", "param_distributions", "grid") if is_search(model) else ()
    given = next((vars(model)[name] for name in names if name in vars(model)), None)
    grids = given if isinstance(given, list | tuple) else [given]
    return [grid for grid in grids if isinstance(grid, Mapping)]


def searched_names(model: Estimator) -> set[str]:
    """The hyperparameters that its searches set, without the names of their steps."""
    grids = (grid for part in with_all_parts(model) for grid in _whole_grids(part))
    return {name.rsplit("__", 1)[-1] for grid in grids for name in grid}


def _grids(model: Estimator) -> list[dict[str, list[Any]]]:
    """Of each grid of a search, the entries that put in a part."""
    return [
        {name: list(values) for name, values in grid.items() if list(estimators_in(values))}
        for grid in _whole_grids(model)
    ]


def searched_models(search: Estimator) -> list[Estimator]:
    """Its estimator with each choice of parts that its grid offers. Only to be looked at."""
    models = []
    for parts in ParameterGrid(_grids(search)):
        # One that cannot be built fails when it is fitted, and is reported then.
        with contextlib.suppress(Exception):
            models.append(clone(search.estimator).set_params(**clone(parts, safe=False)))
    return models or [search.estimator]

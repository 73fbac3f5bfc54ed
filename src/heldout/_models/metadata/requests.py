"""What each part of a model can take, and what its user has asked for."""

import functools
import inspect
from dataclasses import replace
from typing import Any

from sklearn import ensemble, get_config
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RANSACRegressor, RidgeCV
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

from heldout._models.metadata.rows import Metadata, TellsItsKeywords
from heldout._models.pipelines import (
    TakesMetadata,
    is_estimator,
    is_predictor,
    is_sampler,
    is_search,
    parts_of,
    with_all_parts,
)
from heldout._util.types import Estimator, Params

WEIGHTS, ANY_KEYWORD = "sample_weight", "**"
BAGGING = (ensemble.BaggingClassifier, ensemble.BaggingRegressor)
BOOSTING = (ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor)
# These have a parameter for a part, but decide for themselves what it is fitted on.
_OWN_WEIGHTING = (
    *BOOSTING,
    RANSACRegressor,
    ensemble.GradientBoostingClassifier,
    ensemble.GradientBoostingRegressor,
)
# The documented parts behind a parameter that is left at None.
_DEFAULT_PARTS = (
    (ensemble.StackingClassifier, "final_estimator", LogisticRegression),
    (ensemble.StackingRegressor, "final_estimator", RidgeCV),
    (TransformedTargetRegressor, "regressor", LinearRegression),
)


def routing_is_on() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def keywords(function: Any) -> frozenset[str]:
    """The names of its parameters, and `ANY_KEYWORD` if it takes others too."""
    parameters = inspect.signature(function).parameters.values()
    return frozenset(ANY_KEYWORD if p.kind is p.VAR_KEYWORD else p.name for p in parameters)


@functools.lru_cache(maxsize=256)
def _fit_keywords(kind: type) -> frozenset[str]:
    found: set[str] = set()
    for owner in kind.__mro__:
        if callable(fit := vars(owner).get("fit")):
            # A subclass hands the keywords that it does not name to its parent.
            found = found - {ANY_KEYWORD} | keywords(fit)
            if ANY_KEYWORD not in found:
                break
    return frozenset(found)


def fit_takes(model: Estimator, keyword: str) -> bool:
    if isinstance(model, TellsItsKeywords):
        return model.takes(keyword)
    kind: type = type(model)
    return keyword in _fit_keywords(kind)


def routing_of(part: Any) -> Any:
    try:
        return get_routing_for_object(part)
    except NotImplementedError:
        return MetadataRequest("part")  # AdaBoost refuses all routing, and so does what holds one.


def request(part: Any, name: str, method: str = "fit") -> bool | None:
    """What a `set_fit_request` or its like has said while routing is on. None if nothing."""
    if not routing_is_on() or not hasattr(part, f"set_{method}_request"):
        return None
    routing = routing_of(part)
    # A meta-estimator keeps its own request beside those of its parts.
    own = routing if isinstance(routing, MetadataRequest) else vars(routing).get("_self_request")
    asked = None if own is None else getattr(own, method).requests.get(name)
    return None if asked is None or str(asked).startswith("$") else bool(asked)


def default_parts(model: Estimator) -> Params:
    return {
        name: default()
        for kind, name, default in _DEFAULT_PARTS
        if isinstance(model, kind) and getattr(model, name) is None
    }


def learners_of(model: Estimator) -> list[Estimator]:
    return [part for part in parts_of(model) if is_predictor(part)] + [
        *default_parts(model).values()
    ]


def can_route(model: Estimator) -> bool:
    """Whether it follows scikit-learn's metadata routing to its parts and its splitter."""
    own = getattr(type(model), "get_metadata_routing", BaseEstimator.get_metadata_routing)
    return own is not BaseEstimator.get_metadata_routing and not isinstance(model, BOOSTING)


def is_router(model: Estimator) -> bool:
    """A meta-estimator that hands any metadata to its parts, cut to the rows that each gets."""
    if isinstance(model, (Pipeline, *_OWN_WEIGHTING)) or not can_route(model):
        return False
    return fit_takes(model, ANY_KEYWORD) and bool(parts_of(model) or default_parts(model))


def group_splitters(model: Estimator) -> Params:
    """Its parameters that split rows by their groups, or may: a user's own splitter."""
    if isinstance(model, Pipeline | FrozenEstimator):
        return {}
    return {k: v for k, v in model.get_params(deep=False).items() if _may_use_groups(v)}


def _may_use_groups(value: Any) -> bool:
    if not (hasattr(value, "split") and hasattr(value, "get_n_splits")) or isinstance(value, type):
        return False
    if get_routing_for_object(value).consumes("split", ["groups"]):
        return True
    is_own = not type(value).split.__module__.startswith("sklearn.")
    return is_own and "groups" in keywords(value.split)


def takes_groups(model: Estimator) -> bool:
    """Whether to pass them to `fit`. The name alone may mean other groups, such as of columns."""
    if (asked := request(model, "groups")) is not None:
        return asked
    folds = isinstance(model, TakesMetadata) or (not can_route(model) and group_splitters(model))
    return bool(folds) and fit_takes(model, "groups")


def takes_time(model: Estimator) -> bool:
    allowed = isinstance(model, TakesMetadata) and request(model, "time") is not False
    return allowed and fit_takes(model, "time")


def needs_groups_or_time(model: Estimator, metadata: Metadata) -> bool:
    grouped, timed = metadata.groups is not None, metadata.time is not None
    return (grouped or timed) and any(
        (grouped and (group_splitters(part) or takes_groups(part))) or (timed and takes_time(part))
        for part in with_all_parts(model)
    )


def for_transformer(step: Estimator, metadata: Metadata) -> Metadata:
    """A transformer is weighted only if it asks to be, or holds a search."""
    if metadata.weights is None or any(
        is_search(part) or request(part, WEIGHTS) for part in with_all_parts(step)
    ):
        return metadata
    return replace(metadata, weights=None)


def weight_argument(model: Estimator) -> str | None:
    """The keyword of `fit` that takes the weights as they are, if there is one."""
    if (asked := request(model, WEIGHTS)) is not None:
        return WEIGHTS if asked else None
    if fit_takes(model, WEIGHTS):
        return WEIGHTS
    if isinstance(model, Pipeline) or is_router(model) or not fit_takes(model, ANY_KEYWORD):
        return None
    # By convention, a wrapper's keywords are those of the one learner that it holds.
    learners = learners_of(model)
    return _wrapped_argument(learners[0]) if len(learners) == 1 else None


def _wrapped_argument(model: Estimator) -> str | None:
    if not isinstance(model, Pipeline):
        return weight_argument(model)
    name, last = model.steps[-1]
    # An imbalanced-learn pipeline would hand them to its learner in the old order of the rows.
    if routing_is_on() or any(is_sampler(step) for _, step in model.steps):
        return None
    inner = _wrapped_argument(last) if is_estimator(last) else None
    return inner and f"{name}__{inner}"

"""Fitting any model so that each part gets the metadata of its own rows.

A plain learner gets it as keywords. In a pipeline or another meta-estimator, carriers stand in for
the parts during the fit, and each fits its part in the same way. They are gone afterwards, so the
fitted model is made of the user's classes alone.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR, NuSVC, NuSVR
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
)

from heldout._models.metadata import requests
from heldout._models.metadata.carrier import Carrier, without_carriers
from heldout._models.metadata.requests import BAGGING, WEIGHTS, routing_is_on
from heldout._models.metadata.rows import Metadata
from heldout._models.metadata.scoring import own_score, requesting_scoring
from heldout._models.pipelines import (
    estimators_in,
    is_estimator,
    is_predictor,
    is_sampler,
    is_search,
    parts_of,
    with_all_parts,
)
from heldout._models.samplers import source_rows
from heldout._util.errors import warn
from heldout._util.types import Array, Estimator, Params

# The one piece of metadata that is routed: where a part's rows stand among its meta-estimator's.
_POSITIONS = "carried_row_positions"
# Weights have a mean of 1, so this is far below any solver's tolerance.
_NEGLIGIBLE_WEIGHT = 1e-12


def call_with_metadata(
    model: Estimator, method: str, X: Any, y: Any, metadata: Metadata, arguments: Params
) -> Any:
    """Call `fit` or its like on a fresh copy of a model. `arguments` are the user's own."""
    with _delivery(model, X, y, metadata, arguments) as added:
        return getattr(model, method)(X, y, **{**added, **arguments})


def resample(
    sampler: Estimator, X: Any, y: Any, metadata: Metadata, arguments: Params
) -> tuple[Any, Any, Metadata]:
    own = requests.for_transformer(sampler, metadata)
    new_X, new_y = call_with_metadata(sampler, "fit_resample", X, y, own, arguments)
    if metadata.size:
        metadata = metadata.take(source_rows(sampler, X, y, new_X, new_y))
    return new_X, new_y, metadata


def _delivery(
    model: Estimator, X: Any, y: Any, metadata: Metadata, arguments: Params
) -> contextlib.AbstractContextManager[Params]:
    """Readies the model, and gives the keywords to add."""
    if not requests.needs_groups_or_time(model, metadata):
        metadata = Metadata(metadata.weights)
    if not metadata.size or isinstance(model, FrozenEstimator):
        return contextlib.nullcontext({})
    if isinstance(model, Pipeline):
        return _to_pipeline(model, metadata)
    only_weights = metadata.groups is None and metadata.time is None
    if requests.is_router(model) and not (isinstance(model, BAGGING) and only_weights):
        return _to_router(model, X, y, metadata, arguments)
    return _to_learner(model, X, y, metadata, arguments)


@contextlib.contextmanager
def _to_learner(
    model: Estimator, X: Any, y: Any, metadata: Metadata, arguments: Params
) -> Iterator[Params]:
    added = {}
    if metadata.weights is not None and (keyword := requests.weight_argument(model)):
        added[keyword] = _usable_weights(model, metadata.weights)
    if metadata.groups is not None and requests.takes_groups(model):
        added["groups"] = metadata.groups
    if metadata.time is not None and requests.takes_time(model):
        added["time"] = metadata.time_for(model)
    routes = routing_is_on() and (bool(arguments) or not _is_unasked(model))
    folds = _group_splits(model, X, y, metadata)
    with config_context(enable_metadata_routing=routes), _substituted(model, folds, []):
        # Copies, since an estimator may write into what it is given.
        yield {name: np.array(values) for name, values in added.items()}


def _usable_weights(learner: Estimator, weights: Array) -> Array:
    """libsvm drops the rows of weight 0, and then reads the wrong columns of a kernel matrix."""
    if isinstance(learner, SVC | SVR | NuSVC | NuSVR) and (
        callable(learner.kernel) or learner.kernel == "precomputed"
    ):
        return np.where(weights == 0, _NEGLIGIBLE_WEIGHT, weights)
    return np.array(weights)


def _is_unasked(model: Estimator) -> bool:
    """Whether routing would only refuse the weights, for want of a request for them."""
    if isinstance(model, requests.BOOSTING):
        return True
    if not requests.can_route(model):
        return False
    scoring = getattr(model, "scoring", None)
    return requests.request(scoring, WEIGHTS, "score") is None and all(
        requests.request(part, WEIGHTS) is None for part in list(with_all_parts(model))[1:]
    )


def _group_splits(model: Estimator, X: Any, y: Any, metadata: Metadata) -> Params:
    """Its splitters' folds as lists, which scikit-learn takes wherever it takes a splitter."""
    if metadata.groups is None or not requests.can_route(model):
        return {}
    splitters = requests.group_splitters(model).items()
    return {name: list(cv.split(X, y, groups=metadata.groups)) for name, cv in splitters}


@dataclass(eq=False)
class _StepCalls:
    """Fits a pipeline's steps in turn, and keeps the metadata in line with the samplers' rows."""

    metadata: Metadata

    def step(self, part: Estimator, method: str, X: Any, y: Any, arguments: Params) -> Any:
        if method == "fit_resample":
            X, y, self.metadata = resample(part, X, y, self.metadata, arguments)
            return X, y
        own = requests.for_transformer(part, self.metadata)
        return call_with_metadata(part, method, X, y, own, arguments)

    def last(self, part: Estimator, method: str, X: Any, y: Any, arguments: Params) -> Any:
        return call_with_metadata(part, method, X, y, self.metadata, arguments)


@contextlib.contextmanager
def _to_pipeline(model: Pipeline, metadata: Metadata) -> Iterator[Params]:
    added = {}
    if metadata.weights is not None and requests.fit_takes(model, WEIGHTS):
        # A subclass that names the weights knows where they go.
        added, metadata = {WEIGHTS: np.array(metadata.weights)}, replace(metadata, weights=None)
    calls, (name, last), steps = _StepCalls(metadata), model.steps[-1], []
    for step_name, step in model.steps[:-1]:
        carried = is_estimator(step) and (is_sampler(step) or _wants(step, metadata))
        steps.append((step_name, _in_pipeline(step, calls.step) if carried else step))
    if not any(isinstance(step, Carrier) for _, step in steps) and _is_simple(model, metadata):
        if metadata.weights is not None and (keyword := requests.weight_argument(last)):
            added[f"{name}__{keyword}"] = _usable_weights(last, metadata.weights)
        yield added
        return
    if is_estimator(last):
        last = _in_pipeline(last, calls.last if is_predictor(last) else calls.step)
    # A cached sampler would not be called, and the metadata would stay in the old order.
    with _substituted(model, {"steps": [*steps, (name, last)], "memory": None}, []):
        yield added


def _is_simple(model: Pipeline, metadata: Metadata) -> bool:
    """Whether a keyword of the pipeline's own `fit` does all that a carrier would."""
    last = model.steps[-1][1]
    if routing_is_on() or not is_predictor(last) or isinstance(last, Pipeline):
        return False
    plain = not (requests.is_router(last) or requests.needs_groups_or_time(last, metadata))
    return plain and requests.fit_takes(model, requests.ANY_KEYWORD)


def _wants(transformer: Estimator, metadata: Metadata) -> bool:
    weighted = requests.for_transformer(transformer, metadata).weights is not None
    return weighted or requests.needs_groups_or_time(transformer, metadata)


def _in_pipeline(step: Estimator, call: Callable[..., Any]) -> Carrier:
    """The pipeline routes the user's own arguments to the carrier as it would to the step."""
    return Carrier(
        step, call, requests.routing_of(step) if routing_is_on() else MetadataRequest("step")
    )


@dataclass(frozen=True, eq=False)
class _PartCalls:
    """Fits and scores the copies of one part, each on the rows that its meta-estimator gave it."""

    metadata: Metadata
    # The user's own setting, which the part is fitted under.
    routing: bool

    def __call__(self, part: Estimator, method: str, X: Any, y: Any, arguments: Params) -> Any:
        positions = arguments.get(_POSITIONS)
        arguments = {k: v for k, v in arguments.items() if k not in (_POSITIONS, WEIGHTS)}
        if positions is None and method != "score" and self.metadata.size:
            warn(f"its {type(part).__name__} was fitted without the weights or groups of its rows.")
        metadata = Metadata() if positions is None else self.metadata.take(positions)
        with config_context(enable_metadata_routing=self.routing):
            if method == "score":
                return own_score(part, X, y, metadata.weights)
            if self.routing and arguments:
                mapping = MethodMapping().add(caller=method, callee=method)
                router = MetadataRouter("carrier").add(part=part, method_mapping=mapping)
                arguments = router.route_params(caller=method, params=arguments)["part"][method]
            return call_with_metadata(part, method, X, y, metadata, arguments)


@contextlib.contextmanager
def _to_router(
    model: Estimator, X: Any, y: Any, metadata: Metadata, arguments: Params
) -> Iterator[Params]:
    added, weighted = {_POSITIONS: np.arange(metadata.size)}, metadata.weights is not None
    params = model.get_params(deep=False) | requests.default_parts(model)
    # Bagging draws its rows by their weights, which must not count a second time.
    for_parts = replace(metadata, weights=None) if isinstance(model, BAGGING) else metadata
    # A column transformer or a union has no learners, though a selector in it may predict.
    learns = is_predictor(model) or len(parts_of(model)) == 1

    def carried(part: Estimator) -> Estimator:
        own = for_parts
        if not (is_search(model) or (learns and is_predictor(part))):
            if not _wants(part, own):
                return part
            own = requests.for_transformer(part, own)
        elif isinstance(part, FrozenEstimator):
            own = Metadata(own.weights)
        routing = _part_request(part, arguments, weighted=own.weights is not None)
        return Carrier(part, _PartCalls(own, routing_is_on()), routing)

    changes = {k: _mapped(v, carried) for k, v in params.items() if list(estimators_in(v))}
    if not any(isinstance(part, Carrier) for v in changes.values() for part in estimators_in(v)):
        added = {}
    swaps: list[tuple[Any, Any]] = []
    if params.get("scoring") is not None:
        changes["scoring"] = requesting_scoring(params["scoring"], swaps, weighted=weighted)
    if weighted and added and ("scoring" in changes or requests.weight_argument(model)):
        added[WEIGHTS] = np.array(metadata.weights)
    changes |= _group_splits(model, X, y, metadata)
    with _substituted(model, changes, swaps), config_context(enable_metadata_routing=True):
        yield added


def _mapped(value: Any, change: Callable[[Estimator], Estimator]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_mapped(item, change) for item in value)
    return change(value) if is_estimator(value) else value


def _part_request(part: Estimator, arguments: Params, *, weighted: bool) -> MetadataRequest:
    """A carrier asks for its positions, and for those of the user's arguments that are its own."""
    own = set(arguments)
    if own and routing_is_on():
        own = requests.routing_of(part).consumes("fit", own)
    routing = MetadataRequest("carrier")
    routing.score.add_request(param=_POSITIONS, alias=True)
    # Routing refuses weights that only the meta-estimator itself has a use for.
    for name in (_POSITIONS, *own, *[WEIGHTS] * weighted):
        routing.fit.add_request(param=name, alias=True)
    return routing


@contextlib.contextmanager
def _substituted(model: Estimator, changes: Params, swaps: list[tuple[Any, Any]]) -> Iterator[None]:
    """Other values for some parameters during one fit, of which no trace is left."""
    if not changes:
        yield
        return
    before = {name: getattr(model, name) for name in changes}
    for name, value in changes.items():
        setattr(model, name, value)
    try:
        yield
        params = model.get_params(deep=False).values()
        kept = [p for v in params for p in estimators_in(v) if not isinstance(p, Carrier)]
        model.__dict__.update(
            without_carriers(vars(model), [*swaps, *zip(kept, kept, strict=True)])
        )
        # These two fit their members in place, so their lists hold what was learned.
        before = {k: v for k, v in before.items() if k not in ("steps", "transformer_list")}
    finally:
        for name, value in before.items():
            setattr(model, name, value)

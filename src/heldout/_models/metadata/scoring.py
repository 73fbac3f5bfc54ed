"""Weights for the scores by which a meta-estimator makes its own choices."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, get_scorer, r2_score
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils.metadata_routing import MetadataRequest

from heldout._models.metadata.carrier import bare
from heldout._models.metadata.requests import ANY_KEYWORD, WEIGHTS, is_router, keywords, request
from heldout._models.pipelines import final_learner
from heldout._util.errors import warn
from heldout._util.types import Array, Estimator


class _FunctionScorer:
    """A user's `scorer(estimator, X, y)`. It meets the part itself, and any weights it takes."""

    def __init__(self, function: Callable[..., Any], *, weighted: bool) -> None:
        self._function, self._weighted = function, weighted

    def __call__(self, estimator: Estimator, *data: Any, **arguments: Any) -> Any:
        return self._function(bare(estimator), *data, **arguments)

    def get_metadata_routing(self) -> MetadataRequest:
        routing = MetadataRequest(owner="scorer")
        routing.score.add_request(param=WEIGHTS, alias=self._weighted)
        return routing


def requesting_scoring(scoring: Any, swaps: list[tuple[Any, Any]], *, weighted: bool) -> Any:
    """A `scoring` that asks for the weights. `swaps` gains each new scorer with the plain one."""
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, Mapping):
        return {k: requesting_scoring(v, swaps, weighted=weighted) for k, v in scoring.items()}
    plain = get_scorer(scoring)
    # Only a private attribute tells which metric a scorer of scikit-learn's calls.
    metric = getattr(plain, "_score_func", plain)
    takes = WEIGHTS in keywords(metric)
    wanted = weighted and request(plain, WEIGHTS, "score") is not False
    if wanted and not takes:
        warn(f"its scoring {scoring!r} takes no sample_weight, so it ignores the weights.")
    if metric is plain:
        scorer = _FunctionScorer(plain, weighted=wanted and takes)
    elif weighted:
        scorer = copy.deepcopy(plain)
        with config_context(enable_metadata_routing=True):
            requests = dict(plain.get_metadata_routing().score.requests)
            scorer.set_score_request(**requests | {WEIGHTS: wanted and takes})
    else:
        return plain
    swaps.append((scorer, plain))
    return scorer


def own_score(model: Estimator, X: Any, y: Any, weights: Array | None) -> Any:
    """The model's `score`, which a search uses when it has no `scoring`."""
    learner = final_learner(model)
    weights = None if request(learner, WEIGHTS, "score") is False else weights
    with config_context(enable_metadata_routing=False):
        if weights is None:
            return model.score(X, y)
        if is_router(learner) and WEIGHTS not in keywords(learner.score):
            # These take weights in `score` only through the routing that is off here.
            if not isinstance(learner, BaseSearchCV) or learner.scoring is None:
                metric = accuracy_score if is_classifier(model) else r2_score
                return metric(y, model.predict(X), sample_weight=weights)
        elif all(_takes_weights(part.score) for part in (model, learner)):
            return model.score(X, y, sample_weight=weights)
        name = type(learner).__name__
        warn(f"{name}.score takes no sample_weight, so the search around it scores unweighted.")
        return model.score(X, y)


def _takes_weights(method: Any) -> bool:
    return bool(keywords(method) & {WEIGHTS, ANY_KEYWORD})

"""What a fitted estimator chose for itself, as scikit-learn's searches do."""

from collections.abc import Iterator

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from heldout._models.pipelines import is_search, with_all_parts
from heldout._util.types import Estimator, Params

# Where scikit-learn's wrappers keep the one estimator that they fitted, and their named members.
_WRAPPED = ("best_estimator_", "regressor_", "estimator_")
_MEMBERS = ("named_estimators_", "named_transformers_")


def _copies(state: Params) -> list[Estimator]:
    """The fitted copies of a part that holds a search, as in calibration or bagging."""
    if not any(map(is_search, with_all_parts(state.get("estimator")))):
        return []
    calibrated = [one.estimator for one in state.get("calibrated_classifiers_", ())]
    return [*calibrated, *state.get("estimators_", ())]


def _fitted_parts(
    fitted: Estimator, prefix: str = "", *, every_copy: bool = False
) -> Iterator[tuple[str, Estimator]]:
    """The estimator and all within it, each with the names of the steps that lead to it.

    Several copies of one part have no single choice, so they come only with `every_copy`.
    """
    if isinstance(fitted, FrozenEstimator) or not hasattr(fitted, "__dict__"):
        return  # Whatever a frozen part chose, it chose before this fit.
    yield prefix, fitted
    state = vars(fitted)
    members = dict(fitted.steps) if isinstance(fitted, Pipeline) else {}
    for attribute in _MEMBERS:
        members |= getattr(fitted, attribute, {})
    members |= dict(state.get("transformer_list", ()))
    if "final_estimator_" in state:
        members["final_estimator"] = state["final_estimator_"]
    for name, member in members.items():
        yield from _fitted_parts(member, f"{prefix}{name}__", every_copy=every_copy)
    copies = _copies(state)
    for part in copies if every_copy or len(copies) == 1 else ():
        yield from _fitted_parts(part, prefix, every_copy=every_copy)
    for attribute in state.keys() & _WRAPPED:
        yield from _fitted_parts(state[attribute], prefix, every_copy=every_copy)


def chosen_params(fitted: Estimator) -> Params:
    """The best hyperparameters of every search in it, under the names of the steps around each."""
    return {
        prefix + name: value.item() if isinstance(value, np.generic) else value
        for prefix, part in _fitted_parts(fitted)
        for name, value in vars(part).get("best_params_", {}).items()
    }


def has_unscored_search(fitted: Estimator) -> bool:
    """Whether some search in it found no score for any candidate, and so just took the first."""
    for _, part in _fitted_parts(fitted, every_copy=True):
        results, refit = vars(part).get("cv_results_"), vars(part).get("refit")
        scores = results.get("mean_test_score") if isinstance(results, dict) else None
        if scores is None and isinstance(results, dict) and isinstance(refit, str):
            scores = results.get(f"mean_test_{refit}")
        if scores is not None and len(scores) > 1 and np.isnan(scores).all():
            return True
    return False

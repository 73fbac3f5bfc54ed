"""What can be told about an estimator without fitting it."""

from typing import Any

from sklearn import clone
from sklearn.base import is_classifier, is_regressor

from heldout._models.boosters.catboost import allow_cloning
from heldout._util.errors import InputError, describe_error
from heldout._util.types import Estimator


def estimator_task(estimator: Estimator) -> str | None:
    """Either "classification" or "regression", or None when it does not say."""
    try:
        if is_classifier(estimator):
            return "classification"
        if is_regressor(estimator):
            return "regression"
    except AttributeError:
        pass  # It has no scikit-learn tags.
    older = {"classifier": "classification", "regressor": "regression"}
    return older.get(getattr(estimator, "_estimator_type", ""))


def check_estimator(estimator: Any, name: str) -> None:
    if isinstance(estimator, type):
        raise InputError(f"model {name!r} is a class. Pass an instance: {estimator.__name__}().")
    for method in ("fit", "predict", "get_params"):
        # The class is asked too, since a stack shows `predict` only once it is fitted.
        if not hasattr(estimator, method) and not hasattr(type(estimator), method):
            raise InputError(
                f"model {name!r} has no {method} method. Pass a scikit-learn-compatible "
                "classifier or regressor, or a name from the catalogue."
            )
    allow_cloning()
    try:
        clone(estimator)
    except Exception as error:
        raise InputError(
            f"model {name!r} cannot be cloned ({describe_error(error)}). "
            "Its __init__ must store each argument unchanged, under the same name."
        ) from error


def is_slow_to_predict(estimator: Estimator) -> bool:
    """Nearest neighbours and kernel methods predict about as slowly as they fit."""
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return hasattr(last, "kneighbors") or hasattr(last, "kernel")

"""What can be told about an estimator without fitting it."""

import contextlib
from collections.abc import Iterable
from numbers import Real
from typing import Any

from sklearn import clone, gaussian_process, kernel_ridge, semi_supervised, svm
from sklearn.base import is_classifier, is_regressor

from heldout._models.boosters.catboost import patch_catboost
from heldout._models.pipelines import final_learner
from heldout._util.errors import InputError, describe_error
from heldout._util.types import Estimator, Params

_KERNEL_METHODS = (
    svm.SVC,
    svm.SVR,
    svm.NuSVC,
    svm.NuSVR,
    kernel_ridge.KernelRidge,
    gaussian_process.GaussianProcessClassifier,
    gaussian_process.GaussianProcessRegressor,
    semi_supervised.LabelPropagation,
    semi_supervised.LabelSpreading,
)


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
    patch_catboost()
    try:
        clone(estimator)
    except Exception as error:
        raise InputError(
            f"model {name!r} cannot be cloned ({describe_error(error)}). "
            "Its __init__ must store each argument unchanged, under the same name."
        ) from error


def is_slow_to_predict(estimator: Estimator) -> bool:
    """Nearest neighbours and kernel methods predict about as slowly as they fit."""
    last = final_learner(estimator)
    return hasattr(last, "kneighbors") or isinstance(last, _KERNEL_METHODS)


def example_models(estimator: Estimator, candidates: Iterable[Params]) -> list[Estimator]:
    """One unfitted model for each kind of candidate, since a candidate may change what it gives.

    They are only to be looked at. Candidates that differ in numbers alone are of one kind.
    """
    kinds = {}
    for params in candidates:
        telling = {
            k: v for k, v in params.items() if isinstance(v, bool) or not isinstance(v, Real)
        }
        kinds[tuple((k, v if isinstance(v, str) else id(v)) for k, v in telling.items())] = telling
    models = []
    for params in kinds.values():
        # One that cannot be built fails when it is fitted, and is reported then.
        with contextlib.suppress(Exception):
            models.append(with_params(estimator, params) if params else estimator)
    return models or [estimator]


def with_params(estimator: Estimator, params: Params) -> Estimator:
    """A fresh copy with these hyperparameters, which shares no part with the user's objects."""
    patch_catboost()
    model = clone(estimator)
    if params:
        model.set_params(**clone(dict(params), safe=False))
    return model


def transforms_fit_params(model: Estimator) -> bool:
    """Whether a pipeline has been told to pass some of `fit`'s arguments through its steps."""
    # From scikit-learn 1.10 the default names X_val, which is transformed under routing alone.
    return getattr(model, "transform_input", None) not in (None, (), [], ("X_val",))

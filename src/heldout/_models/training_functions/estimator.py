"""A plain function `train(X, y, **params)` as an estimator."""

import copy
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from heldout._data.classes import Classes
from heldout._data.dataset import Dataset
from heldout._models.estimators import estimator_task
from heldout._models.metadata.rows import Metadata, TellsItsKeywords
from heldout._models.predicting import can_give
from heldout._models.training_functions.export import as_estimator
from heldout._models.training_functions.inspection import (
    accepts,
    build,
    function_name,
    import_torch_for,
    is_function,
    unwrapped,
)
from heldout._models.training_functions.outputs import (
    IF_REGRESSION,
    as_array,
    read_labels,
    read_probabilities,
)
from heldout._models.wrapper import Wrapper
from heldout._util.errors import (
    HeldoutError,
    InputError,
    ModelError,
    describe_error,
    did_you_mean,
    suggest,
    warn,
)
from heldout._util.text import format_params
from heldout._util.types import Array, Estimator, Params

# Arguments that come from the data, with a value for each training row.
_OF_THE_ROWS = ("sample_weight", "groups")
_METHODS = {"probabilities": "predict_proba", "score": "decision_function"}


def _offers(method: str) -> Callable[["TrainingFunction"], bool]:
    def check(self: "TrainingFunction") -> bool:
        if not hasattr(self, "model_"):
            return _METHODS.get(self.gives or "probabilities") == method
        if hasattr(self.model_, "predict"):
            return self.classes is not None and hasattr(self.model_, method)
        return self.classes is not None and method == "predict_proba"

    return check


class TrainingFunction(Wrapper, TellsItsKeywords, BaseEstimator):  # type: ignore[misc]
    """Its hyperparameters are the function's keywords, and `model_` is what the function returned.

    `gives` is what a study counts on before any fit: "prediction", "score" or "probabilities".
    `classes` are those of all the data, and None for a regression.
    """

    stored_as = "training function"

    def __init__(
        self,
        train: Callable[..., Any],
        keywords: Params | None = None,
        classes: Classes | None = None,
        gives: str | None = None,
    ) -> None:
        self.train, self.keywords = train, dict(keywords or {})
        self.classes, self.gives, self.name = classes, gives, function_name(train)
        import_torch_for(train)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        import_torch_for(self.train)

    def __sklearn_clone__(self) -> "TrainingFunction":
        # A callable object or a partial may hold a network, which no fit may inherit from another.
        return TrainingFunction(
            _copied(self.train), _copied(self.keywords), self.classes, self.gives
        )

    def for_data(self, data: Dataset, needs: str) -> "TrainingFunction":
        """It is counted on to give what the study `needs`, unless a trial fit has told."""
        groups = self._parameters.get("groups")
        if groups is not None and groups.default is groups.empty and data.rows.groups is None:
            raise InputError(
                f"{self.name} takes groups, but the data has none. Give them as "
                "Data(X, y, groups=...) or --group, or give the argument a default."
            )
        classes = data.rows.classes
        if classes is None or (needs == "score" and len(classes) > 2):
            needs = "probabilities" if classes else "prediction"
        return TrainingFunction(self.train, self.keywords, classes, self.gives or needs)

    @property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        """Those that can be given by name, after X and y."""
        listed = list(inspect.signature(self.train).parameters.values())
        rest = [p for i, p in enumerate(listed) if i >= 2 or p.kind is p.KEYWORD_ONLY]
        return {p.name: p for p in rest if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}

    def takes(self, argument: str) -> bool:
        """Only by name: `**params` is often handed on to a constructor."""
        return argument in self._parameters

    def row_arguments(self, rows: Metadata, size: int) -> Params:
        """The weights and the groups of these rows, where the function asks for them."""
        given = {"sample_weight": rows.weights, "groups": rows.groups}
        weights = self._parameters.get("sample_weight")
        if weights is not None and weights.default is weights.empty and rows.weights is None:
            given["sample_weight"] = np.ones(size)
        return {k: np.array(v) for k, v in given.items() if v is not None and self.takes(k)}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        named = {k: p for k, p in self._parameters.items() if k not in _OF_THE_ROWS}
        defaults = {k: None if p.default is p.empty else p.default for k, p in named.items()}
        return defaults | self.keywords

    def check_keywords(self, names: Iterable[str]) -> None:
        known = self.get_params()
        for name in names:
            if name in _OF_THE_ROWS:
                raise InputError(f"{name} comes from the data, and is no hyperparameter.")
            if name not in known and not takes_any_keyword(self):
                hint = suggest(name, known) if known else "It takes only the data."
                raise InputError(f"{self.name} has no parameter {name!r}. {hint}")

    def warn_of_misspelled(self, names: Iterable[str]) -> None:
        """`params.get("rate", 0.1)` would pass over "rates" in silence."""
        code = getattr(unwrapped(self.train), "__code__", None)
        texts = [text for text in getattr(code, "co_consts", ()) if isinstance(text, str)]
        mentioned = {*texts, *self.get_params()}
        for name in sorted(set(names) - mentioned):
            if hint := did_you_mean(name, sorted(mentioned)):
                warn(f"{self.name} takes any keyword, but does not mention {name!r}. {hint}")

    def set_params(self, **params: Any) -> Self:
        self.check_keywords(params)
        self.keywords |= params
        return self

    def fit(self, X: Any, y: Array, **arguments: Any) -> Self:
        seen = None if self.classes is None else np.unique(y)
        model = self.train(X, y, **{**self.keywords, **arguments})
        self._check_model(model)
        if not hasattr(model, "predict"):
            model = getattr(model, "predict_proba", model)
        # `lambda X, y: shared.fit(X, y)` returns an object that the next fit overwrites.
        self.model_ = _copied(model)
        if self.classes is not None:
            self.seen_ = seen
            own = getattr(model, "classes_", None) if hasattr(model, "predict") else None
            self.classes_ = np.unique(self.classes.for_fitting) if own is None else own
            if not can_give(self, self.gives or "prediction", self.classes):
                raise ModelError(
                    f"{self.name} returned a {type(model).__name__} without predict_proba, which "
                    "the metric needs. If its predict gives probabilities, return model.predict "
                    "itself. Otherwise choose another metric, such as 'accuracy'."
                )
        return self

    def _check_model(self, model: Any) -> None:
        if not (hasattr(model, "predict") or hasattr(model, "predict_proba") or callable(model)):
            found = "nothing" if model is None else f"a {type(model).__name__}"
            raise ModelError(
                f"{self.name} returned {found}. It must return an object with a predict method, "
                "or a function of X."
            )
        kind = estimator_task(model)
        if kind == "regression" and self.classes is not None:
            raise ModelError(
                f"{self.name} returned a regressor, but the task is classification. {IF_REGRESSION}"
            )
        if kind == "classification" and self.classes is None:
            raise ModelError(
                f"{self.name} returned a classifier, but the task is regression. If the target "
                'holds labels, say so with Data(X, y, task="classification") or --task.'
            )

    def predict(self, X: Any) -> Array:
        if self.classes is None:
            return as_array(getattr(self.model_, "predict", self._call)(X))
        if hasattr(self.model_, "predict"):
            return read_labels(self.model_.predict(X), self.classes)
        return np.asarray(self.classes_[np.argmax(self.predict_proba(X), axis=1)])

    @available_if(_offers("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        assert self.classes is not None
        assert self.seen_ is not None
        if not hasattr(self.model_, "predict"):
            return read_probabilities(self._call(X), self.seen_, self.classes)
        raw = self.model_.predict_proba(X)
        if getattr(self.model_, "classes_", None) is not None:
            return as_array(raw)
        return read_probabilities(raw, self.seen_, self.classes)

    @available_if(_offers("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        return as_array(self.model_.decision_function(X))

    def _call(self, X: Any) -> Any:
        try:
            return self.model_(X)
        except TypeError as error:
            if not hasattr(self.model_, "forward"):
                raise
            raise ModelError(
                f"{self.name} returned a network that cannot take X as it is "
                f"({describe_error(error)}). Return a function that makes X a tensor first."
            ) from error

    def stored_state(self) -> dict[str, Any]:
        """What the function returned. The function itself is not needed to predict."""
        if not hasattr(self, "model_"):
            return {}
        if inspect.isfunction(self.model_) and "<" in self.model_.__qualname__:
            raise HeldoutError(
                f"{self.name} returned a lambda or an inner function. Return an object of a "
                "top-level class that has a predict method"
            )
        classes = self.classes and {
            "values": self.classes.values,
            "positive": self.classes.positive,
        }
        fitted = {key: value for key, value in vars(self).items() if key.endswith("_")}
        return {"name": self.name, "classes": classes, **fitted}

    @classmethod
    def from_stored_state(cls, state: dict[str, Any]) -> Self:
        restored, classes = cls(_not_stored), state.get("classes")
        restored.__dict__.update(state, classes=classes and Classes(**classes))
        return restored

    def to_sklearn(self) -> Estimator:
        if self.classes is None:
            return as_estimator(self.model_, None, None)
        return as_estimator(self.model_, self.classes_, self.classes.positive)

    @property
    def fixed_keywords(self) -> dict[str, Any]:
        own = self.train.keywords if isinstance(self.train, functools.partial) else {}
        return {**own, **self.keywords}

    def __repr__(self) -> str:
        return f"{self.name}({format_params(self.fixed_keywords)})"


def _not_stored(X: Any, y: Any) -> None:
    raise ModelError("a stored model keeps what its training function returned, not the function")


def parameter_names(estimator: Estimator, wanted: Iterable[str]) -> list[str]:
    """Those that it has. A function of `**params` also has the ones that are `wanted`."""
    more = wanted if takes_any_keyword(estimator) else ()
    return list(dict.fromkeys([*estimator.get_params(), *more]))


def takes_any_keyword(estimator: Estimator) -> bool:
    if not isinstance(estimator, TrainingFunction):
        return False
    parameters = inspect.signature(estimator.train).parameters.values()
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def from_function(function: Callable[..., Any], name: str) -> Estimator:
    """What a function builds if it needs no argument, and otherwise the function as a model."""
    if hasattr(function, "forward") and hasattr(function, "state_dict"):
        raise InputError(
            f"{name} is a network. Pass a function train(X, y) that builds one, trains it, and "
            "returns a function of X."
        )
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        signature = inspect.Signature()
    if accepts(signature.bind):
        built = build(function, name)
        return TrainingFunction(built) if is_function(built) else built
    if not accepts(signature.bind_partial, "X", "y"):
        raise InputError(
            f"{name}{signature} is not a model. A training function takes X and y first, as in "
            "train(X, y, **params), and a function that builds an estimator needs no argument."
        )
    return TrainingFunction(function)


def _copied(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except Exception:
        # It holds a lock, an open file or a tensor in the middle of a computation.
        return value

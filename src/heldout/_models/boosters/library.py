"""What heldout must know about a boosting library."""

import contextlib
import importlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from heldout._data.classes import Classes
from heldout._data.features import is_frame
from heldout._util.errors import InputError
from heldout._util.types import Array, Estimator, Params


class Examples(NamedTuple):
    """Features, labels and weights, as a learner meets them."""

    X: Any
    y: Array
    weights: Array | None


class Library(ABC):
    """A library's names and habits. A booster is one of its scikit-learn estimators.

    The methods change a booster in place, since it is always a fresh copy.
    """

    title: ClassVar[str]
    # The name of its package, of its extra and of its model in the catalogue.
    package: ClassVar[str]
    # The class that all its estimators derive from, and those that the catalogue takes.
    base_class: ClassVar[str]
    classifier: ClassVar[str]
    regressor: ClassVar[str]
    # Each setting applies unless the user gave it under one of its names. The first is the usual.
    defaults: ClassVar[Mapping[tuple[str, ...], Any]]
    rounds_names: ClassVar[tuple[str, ...]]
    default_rounds: ClassVar[int]
    # The classes of its fitted models, which load without being trusted.
    stored_classes: ClassVar[tuple[str, ...]]

    def load(self) -> ModuleType:
        try:
            return importlib.import_module(self.package)
        except ImportError as error:
            raise InputError(
                f"the model {self.package!r} needs {self.title}, which cannot be imported "
                f"({error}). Install it with `pip install {self.package}`, or install heldout "
                f"with its extra, heldout[{self.package}]."
            ) from error

    def make(self, *, classify: bool, **params: Any) -> Estimator:
        return getattr(self.load(), self.classifier if classify else self.regressor)(**params)

    def keyword_parameters(self) -> list[str]:
        """The hyperparameters that its estimators take only as `**kwargs`, where it tells them."""
        return []

    def set_defaults(self, booster: Estimator, searched: set[str]) -> None:
        """A search around it will set the names in `searched`, which a synonym would clash with."""
        given = given_params(booster)
        unset = (
            names
            for names in self.defaults
            if given.keys().isdisjoint(names) and searched.isdisjoint(names[1:])
        )
        booster.set_params(**{names[0]: self.defaults[names] for names in unset})

    def rounds(self, booster: Estimator) -> tuple[str, int]:
        """The name under which its number of rounds is set, and that number."""
        given = given_params(booster)
        name = next((n for n in reversed(self.rounds_names) if n in given), self.rounds_names[0])
        return name, given.get(name, self.default_rounds)

    def fit(
        self, booster: Estimator, X: Any, y: Array, arguments: Params, classes: Classes | None
    ) -> Estimator:
        """Fit on features that it takes. What comes back may be a wrapper."""
        booster.fit(X, y, **arguments)
        return booster

    def takes_table(self, booster: Estimator, X: Any, frame: pd.DataFrame) -> bool:
        """Whether it can be fitted on X as it is. `frame` is the same table."""
        if isinstance(X, np.ndarray):
            return reads_as_numbers(X)
        names = [str(name) for name in frame.columns]
        return len(set(map(self.stored_name, names))) == len(names) and all(
            self.takes_name(name) and (is_plain_number(dtype) or self.takes_dtype(dtype))
            for name, dtype in zip(names, frame.dtypes, strict=True)
        )

    def takes_name(self, name: str) -> bool:
        return True

    def stored_name(self, name: str) -> str:
        """A column's name as the library keeps it. No two may be alike."""
        return name

    def takes_dtype(self, dtype: Any) -> bool:
        """Asked only of a dtype that is not one of NumPy's numbers."""
        return False

    def declared_kinds(self, booster: Estimator, frame: pd.DataFrame) -> dict[int, str]:
        """By position, the columns that the user declared a "category", "text" or "embedding"."""
        return {}

    def declare_categories(self, booster: Estimator, X: Any) -> None:
        """Have it take the categories of a table that it can be fitted on."""
        return

    def take_column_arguments(self, booster: Estimator, arguments: Params) -> Params:
        """The arguments of `fit`, less any declarations of columns, which go to the booster."""
        return arguments

    def rename_columns(self, booster: Estimator, arguments: Params, new: Params) -> Params:
        """Follow renamed columns in the hyperparameters, and in the arguments that come back."""
        return arguments

    def for_prediction(self, booster: Estimator, X: Any) -> tuple[Any, Params]:
        """New rows in a form that the fitted booster takes, and arguments for predicting them."""
        return X, {}

    def step_for_export(self, booster: Estimator) -> Estimator | None:
        """What an export needs in front of the booster, in place of `for_prediction`."""
        return None

    def why_cannot_stop(self, booster: Estimator) -> str | None:
        return None

    @abstractmethod
    def stop_early(
        self,
        booster: Estimator,
        train: Examples,
        validation: Examples,
        patience: int,
        arguments: Params,
        classes: Classes | None,
    ) -> tuple[int, Params]:
        """The best number of rounds, and what else a refit needs to repeat this fit.

        The booster may still have early stopping of its own, which gives way to `patience`.
        """

    @abstractmethod
    def clear_stopping(self, booster: Estimator) -> None:
        """Switch off its own early stopping."""


def given_params(booster: Estimator) -> dict[str, Any]:
    return {name: value for name, value in booster.get_params().items() if value is not None}


def as_matrix(X: Any) -> Any:
    """SciPy's sparse arrays as its older matrices, which alone all three libraries know."""
    if not isinstance(X, sparse.sparray):
        return X
    return sparse.csc_matrix(X) if X.format == "csc" else sparse.csr_matrix(X)


def is_table(X: Any) -> bool:
    return is_frame(X) or (isinstance(X, np.ndarray) and X.ndim == 2)


def is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def reads_as_numbers(values: Array) -> bool:
    if values.dtype.kind in "biuf":
        return True
    with contextlib.suppress(TypeError, ValueError):
        values.astype(np.float64)
        return values.dtype.kind not in "Mm"
    return False


def other_columns(frame: pd.DataFrame) -> Iterator[tuple[int, pd.Series]]:
    """Those that are not plain numbers, with their positions."""
    others = (i for i, dtype in enumerate(frame.dtypes) if not is_plain_number(dtype))
    return ((i, frame.iloc[:, i]) for i in others)


def renamed(value: Any, new: Params) -> Any:
    """A hyperparameter that may name columns, in lists or as the keys of a dict."""
    if isinstance(value, dict):
        return {new.get(name, name): own for name, own in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(renamed(item, new) for item in value)
    return new.get(value, value) if isinstance(value, str) else value


def times(weights: Array | None, factors: Array) -> Array:
    return factors if weights is None else weights * factors

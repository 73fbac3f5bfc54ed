"""Fitting a model that may hold boosters.

What a booster cannot take shows only when its rows reach it, perhaps deep within a pipeline or a
search. So a stand-in takes its place while the model is fitted, and is then taken out again.
"""

from typing import Any, Self

import numpy as np
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from heldout._data.classes import Classes
from heldout._models.boosters.labels import CodedLabels
from heldout._models.boosters.library import Library, given_params
from heldout._models.boosters.predict import PREDICTING, for_prediction
from heldout._models.boosters.registry import (
    any_imported,
    boosters_in,
    library_of,
    package_of,
    replace_parts,
)
from heldout._models.boosters.table import prepare_table
from heldout._models.metadata.delivery import call_with_metadata
from heldout._models.metadata.rows import Metadata
from heldout._models.pipelines import searched_names
from heldout._util.errors import warn
from heldout._util.types import Array, Estimator, Params


def set_booster_defaults(model: Estimator) -> None:
    """In a fresh copy: one thread, no output and no files, unless the user said otherwise."""
    for booster in boosters_in(model) if any_imported() else ():
        library = library_of(booster)
        assert library is not None
        library.set_defaults(booster, searched_names(model))


def fit_with_boosters(
    model: Estimator,
    X: Any,
    y: Array,
    metadata: Metadata,
    arguments: Params,
    classes: Classes | None,
) -> Estimator:
    """Fit any model. Use what comes back, which may be a wrapper around it."""
    adapt = any_imported() and bool(boosters_in(model))
    if adapt:
        model = replace_parts(model, lambda part: _stand_in(part, classes))
    call_with_metadata(model, "fit", X, y, metadata, arguments)
    return replace_parts(model, _without_stand_in) if adapt else model


def _stand_in(part: Any, classes: Classes | None) -> Any:
    library = library_of(part)
    if library is None:
        return part
    # A subclass with a method of its own may want its rows and labels just as they are.
    makers = {package_of(getattr(type(part), name, type(part))) for name in ("fit", "score")}
    return _StandIn(part, library, classes) if makers <= {library.package, "sklearn"} else part


def _without_stand_in(part: Any) -> Any:
    return part.model if isinstance(part, _StandIn) else part


def _warn_of_wrong_side(booster: Estimator, fitted: Estimator, classes: Classes) -> None:
    """`scale_pos_weight` speaks of the label that sorts last, unless heldout coded the labels."""
    if len(classes) != 2 or classes.positive != 0:
        return
    swapped = isinstance(fitted, CodedLabels) and fitted.labels[0] != fitted.classes_[0]
    if not swapped and float(given_params(booster).get("scale_pos_weight", 1)) > 1:
        positive, other = classes.names
        warn(
            f"scale_pos_weight gives more weight to {other!r}, which sorts last, and not to the "
            f"positive class {positive!r}. To favour {positive!r}, give 1 divided by that number."
        )


class _StandIn:
    """Passes for its booster, with the same hyperparameters, and converts what that cannot take."""

    def __init__(self, booster: Estimator, library: Library, classes: Classes | None) -> None:
        self.booster, self.library, self.classes = booster, library, classes
        # Once it is fitted, the booster with any conversion around it.
        self.model, self.is_fitted = booster, False

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **arguments: Any) -> Self:
        if sample_weight is not None:
            arguments["sample_weight"] = sample_weight
        classes = self.classes if is_classifier(self.booster) and np.ndim(y) == 1 else None
        self.is_fitted = True
        if classes is not None and len(np.unique(y := np.asarray(y))) == 1:
            self.model = DummyClassifier().fit(X, y)  # None of the libraries takes a single class.
            return self
        step, X, own = prepare_table(self.library, self.booster, X, y, arguments)
        self.model = self.library.fit(self.booster, X, y, own, classes)
        if classes is not None:
            _warn_of_wrong_side(self.booster, self.model, classes)
        if step is not None:
            self.model = Pipeline([("columns", step), ("model", self.model)])
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """What all three libraries score by, although CatBoost would take no weights."""
        metric = accuracy_score if is_classifier(self.booster) else r2_score
        return metric(y, self.predict(X), sample_weight=sample_weight)

    def get_params(self, deep: bool = True) -> Any:
        return self.booster.get_params(deep=deep)

    def set_params(self, **params: Any) -> Self:
        self.booster.set_params(**params)
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "model" not in vars(self):
            raise AttributeError(name)
        if self.is_fitted and name in PREDICTING and hasattr(self.booster, name):
            return getattr(for_prediction(self.model), name)
        return getattr(self.model if name == "classes_" else self.booster, name)

    def __sklearn_clone__(self) -> "_StandIn":
        return _StandIn(clone(self.booster), self.library, self.classes)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.booster)

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted

    def __repr__(self) -> str:
        return repr(self.booster)

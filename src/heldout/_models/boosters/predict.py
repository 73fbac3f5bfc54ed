"""Predicting with a model that may hold boosters."""

import functools
from typing import Any

from sklearn.utils import get_tags

from heldout._models.boosters.library import Library, as_matrix
from heldout._models.boosters.registry import (
    any_imported,
    boosters_in,
    library_of,
    package_of,
    replace_parts,
)
from heldout._util.types import Estimator

PREDICTING = ("predict", "predict_proba", "predict_log_proba", "decision_function")


def for_prediction(model: Estimator) -> Estimator:
    """A view of a fitted model, whose boosters take gaps and categories that are new to them.

    The model itself stays the library's own object.
    """
    if not any_imported() or not boosters_in(model):
        return model
    return replace_parts(model, _view, in_place=False)


def _view(part: Any) -> Any:
    library = library_of(part)
    if library is None or package_of(type(part).predict) != library.package:
        return part
    return _View(part, library)


class _View:
    """A fitted booster that is given new rows in a form that it takes."""

    def __init__(self, booster: Estimator, library: Library) -> None:
        self.booster, self.library = booster, library

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "booster" not in vars(self):
            raise AttributeError(name)
        member = getattr(self.booster, name)
        if name not in (*PREDICTING, "score"):
            return member

        @functools.wraps(member)
        def predict(X: Any, *more: Any, **arguments: Any) -> Any:
            X, own = self.library.for_prediction(self.booster, as_matrix(X))
            return member(X, *more, **{**(own if name in PREDICTING else {}), **arguments})

        return predict

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.booster)

    def __sklearn_is_fitted__(self) -> bool:
        return True

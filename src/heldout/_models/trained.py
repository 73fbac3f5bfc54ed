"""A whole model that was trained before the study."""

from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils.metaestimators import available_if

from heldout._util.text import stable_repr
from heldout._util.types import Array, Estimator


class TrainedModel(BaseEstimator):  # type: ignore[misc]
    """A model that is judged as it is. Fitting it does nothing, and it has no hyperparameters.

    `threshold` is its own, where that applies to the study's scores, and so are the costs `by_row`
    that it decides by. `fingerprint` is that of the data of the run that it came from.
    """

    def __init__(
        self,
        model: Any,
        task: str | None,
        threshold: float | None = None,
        fingerprint: str | None = None,
        by_row: Any = None,
    ) -> None:
        self.model, self.task = model, task
        self.threshold, self.fingerprint, self.by_row = threshold, fingerprint, by_row

    def __sklearn_clone__(self) -> Self:
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def fit(self, X: Any, y: Any) -> Self:
        return self

    def predict(self, X: Any) -> Any:
        return self.model.predict(X)

    @available_if(lambda self: hasattr(self.model, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.model.predict_proba(X)

    @available_if(lambda self: hasattr(self.model, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.model.decision_function(X)

    @property
    def classes_(self) -> Array:
        classes: Array = self.model.classes_
        return classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        kinds = {"classification": "classifier", "regression": "regressor"}
        tags.estimator_type = kinds.get(self.task or "")
        return tags

    @property
    def inner(self) -> Estimator:
        found = self.model
        found = found if isinstance(found, FrozenEstimator) else found.estimator
        return found.estimator if isinstance(found, FrozenEstimator) else found

    def __repr__(self) -> str:
        return f"{stable_repr(self.inner)}, trained beforehand"

"""Class labels for the boosters that cannot take them as they are."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from heldout._data.classes import Classes
from heldout._models.plain_steps import with_methods
from heldout._models.wrapper import Wrapper, with_labels
from heldout._util.types import Array, Estimator


class CodedLabels(Wrapper, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that knows each label by its position in `labels`.

    It has no state but its two parameters: `estimator` is fitted in place.
    """

    stored_as = "coded labels"

    def __init__(self, estimator: Estimator, labels: list[Any]) -> None:
        self.estimator = estimator
        self.labels = labels

    def fit(self, X: Any, y: Any, **arguments: Any) -> Self:
        if sets := arguments.get("eval_set"):
            arguments["eval_set"] = [(rows, self._codes(labels)) for rows, labels in sets]
        self.estimator.fit(X, self._codes(y), **arguments)
        return self

    def _codes(self, y: Any) -> Array:
        code_of = {label: code for code, label in enumerate(self.labels)}
        distinct, inverse = np.unique(y, return_inverse=True)
        return np.array([code_of[label] for label in distinct.tolist()])[inverse]

    def predict(self, X: Any) -> Array:
        return np.asarray(np.array(self.labels)[np.asarray(self.estimator.predict(X), dtype=int)])

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self.estimator.predict_proba(X)[:, np.argsort(self.labels)])

    @property
    def classes_(self) -> Array:
        return np.sort(self.labels)

    @property
    def n_features_in_(self) -> Any:
        return self.estimator.n_features_in_

    @property
    def feature_importances_(self) -> Any:
        return self.estimator.feature_importances_

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.estimator.__sklearn_is_fitted__())

    def to_sklearn(self) -> Estimator:
        labels, model = np.array(self.labels), self.estimator
        if np.array_equal(labels, self.classes_):
            return with_labels(model, labels)
        # scikit-learn's scorers take the last column for the greater label.
        in_order = partial(np.take, indices=labels.argsort(), axis=1)
        return with_methods(
            model,
            self.classes_,
            predict=[model.predict, partial(np.take, labels)],
            predict_proba=[model.predict_proba, in_order],
        )


def weights_by_label(
    weights: Mapping[Any, float], labels: Array, classes: Classes
) -> dict[Any, float]:
    """Class weights, less those of the data's classes that are not among these labels.

    A key that is none of the data's classes stays, for the library to refuse.
    """
    present, kept = labels.tolist(), {}
    for key, weight in weights.items():
        (code,) = classes.codes(np.array([key]))
        label = key if code < 0 or key in present else classes.for_fitting[code].item()
        if code < 0 or label in present:
            kept[label] = weight
    return kept

"""The model that a run delivers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if

from heldout._data.classes import Classes
from heldout._data.features import (
    accept_features,
    as_pandas,
    column_names,
    count_rows,
    is_frame,
    is_texts,
    refuse_infinite,
)
from heldout._data.origin import Origin, ReadSettings
from heldout._data.outputs import Outputs
from heldout._data.schema import Column, column_kind, describe_columns, match_columns
from heldout._models.predicting import in_class_order, predict_outputs
from heldout._run.tables import output_columns
from heldout._util.errors import InputError
from heldout._util.text import stable_repr
from heldout._util.types import Array, Estimator
from heldout.metrics._decision import Decision


@dataclass(frozen=True)
class FeatureSchema:
    """The X that a model was fitted on: a frame's columns, or else texts or an array's width."""

    columns: tuple[Column, ...] | None = None
    texts: bool = False
    width: int | None = None
    # Of the file that X came from.
    reading: ReadSettings = field(default_factory=ReadSettings)

    @classmethod
    def of(cls, X: Any, origin: Origin | None = None) -> "FeatureSchema":
        if is_frame(X):
            return cls(describe_columns(X), reading=(origin or Origin()).reading)
        return cls(texts=is_texts(X), width=X.shape[1] if getattr(X, "ndim", 0) == 2 else None)

    def conform(self, X: Any, origin: Origin) -> Any:
        """New rows with the columns and types of the training rows."""
        X, where = accept_features(X), origin.name or "X"
        if self.columns is not None:
            X = self._conform_frame(X, self.columns, origin)
        elif is_frame(X):
            _check_width(X, 1 if self.texts else self.width, where)
            frame = as_pandas(X)
            X = frame.iloc[:, 0].fillna("").tolist() if self.texts else frame.to_numpy()
        elif self.width is not None:
            _check_width(X, self.width, where)
        refuse_infinite(X, origin)
        return X

    def _conform_frame(self, X: Any, columns: tuple[Column, ...], origin: Origin) -> Any:
        names, where = [column.name for column in columns], origin.name or "X"
        if isinstance(X, list) and X and isinstance(X[0], dict):
            X = pd.DataFrame(X)
        if not is_frame(X):
            _check_width(X, len(names), where)
            X = as_pandas(X).set_axis(names, axis="columns")
        # A name that is neither text nor a whole number, such as a tuple, is known by its text.
        labels = {str(n): n for n in column_names(X) or [] if not isinstance(n, str | int)}
        names = [labels.get(name, name) if isinstance(name, str) else name for name in names]
        X = match_columns(X, names, where)
        if isinstance(X, pd.DataFrame):
            X = X.copy(deep=False)
            for name, column in zip(names, columns, strict=True):
                X[name] = _conform_column(X[name], column, origin)
        return X


def _check_width(X: Any, wanted: int | None, where: str) -> None:
    found = X.shape[1] if is_frame(X) or getattr(X, "ndim", 0) == 2 else 1
    if wanted is not None and found != wanted:
        raise InputError(
            f"the model takes {wanted} columns by position, but {where} has {found}. "
            "Pass rows with the same columns, in the same order, as it was fitted on."
        )


def _conform_column(values: pd.Series, column: Column, origin: Origin) -> pd.Series:
    if column.categories is not None:
        if not isinstance(values.dtype, pd.CategoricalDtype):
            values = values.astype("category")
        unseen = [level for level in values.cat.categories if level not in column.categories]
        return values.cat.set_categories([*column.categories, *unseen])
    if column.kind == column_kind(values):
        return values
    if column.kind == "text":
        if values.dtype.kind in "Mm" and values.notna().any():
            return _as_known_text(values, column)
        return values if isinstance(values.dtype, pd.PeriodDtype) else values.astype(object)
    if column.kind == "date":
        converted = pd.to_datetime(values, format="ISO8601", errors="coerce")
    else:
        converted = pd.to_numeric(values.astype(object), errors="coerce").astype(float)
    if (lost := (converted.isna() & values.notna()).to_numpy()).any():
        first = int(np.argmax(lost))
        raise InputError(
            f"column {column.name!r} has {values.iloc[first]!r} at {origin.row(first)}, but the "
            f"model knows it as a {column.kind}. Correct the value, or leave it missing."
        )
    return converted


def _as_known_text(values: pd.Series, column: Column) -> pd.Series:
    """As they are, dates and durations would all be categories that the model has not seen."""
    from heldout._readers.column_types.text import as_categories

    if (text := as_categories(values, column.spellings)) is None:
        raise InputError(
            f"column {column.name!r} holds {'dates' if values.dtype.kind == 'M' else 'durations'}, "
            "but the model knows it as text. Pass it as it was spelled in training, as with "
            f"read_data(..., text=[{column.name!r}])."
        )
    return text


class DeliveredModel:
    """The chosen model, refitted on all rows, with its preprocessing and its threshold.

    A frame's columns are matched by name, and any others are ignored.
    """

    def __init__(
        self,
        estimator: Estimator,
        classes: Classes | None,
        decision: Decision,
        inputs: FeatureSchema,
    ) -> None:
        self._estimator, self._classes = estimator, classes
        self._decision, self._inputs = decision, inputs

    @property
    def estimator(self) -> Estimator:
        """The fitted scikit-learn estimator. Its own `predict` knows nothing of the threshold."""
        return self._estimator

    @property
    def threshold(self) -> float | None:
        """A row is predicted positive when its score is at least this."""
        return self._decision.threshold

    @property
    def classes_(self) -> Array:
        if self._classes is None:
            raise AttributeError("a regression model has no classes_")
        return self._classes.values.copy()

    def predict(self, X: Any) -> Array:
        """Predicted labels, or the numbers of a regression."""
        prediction = self._outputs(X, Origin(), scores=False).prediction
        assert prediction is not None
        return prediction if self._classes is None else self._classes.values[prediction]

    @available_if(lambda self: hasattr(self._estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """One column a class, in the order of `classes_`."""
        raw = self._estimator.predict_proba(self._inputs.conform(X, Origin()))
        return in_class_order(raw, self._estimator, self._classes)

    @available_if(lambda self: hasattr(self._estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        """One column a class of `classes_`. For two classes, one margin for the second."""
        raw = self._estimator.decision_function(self._inputs.conform(X, Origin()))
        return in_class_order(raw, self._estimator, self._classes)

    def _outputs(self, X: Any, origin: Origin, *, scores: bool = True) -> Outputs:
        X = self._inputs.conform(X, origin)
        if not count_rows(X):
            raise InputError(f"{origin.name or 'X'} has no rows to predict.")
        needs = ("prediction", "score") if scores else ("prediction",)
        needs = ("score",) if self._decision.uses_scores else needs
        outputs, _ = predict_outputs(self._estimator, X, self._classes, needs)
        return self._decision.apply(outputs, self._classes)

    def __repr__(self) -> str:
        threshold = "" if self.threshold is None else f", threshold {self.threshold:.4g}"
        return f"<DeliveredModel: {stable_repr(self._estimator)}{threshold}>"


def parts_of_model(model: DeliveredModel) -> tuple[Classes | None, Decision, FeatureSchema]:
    """All that it holds beside its estimator."""
    return model._classes, model._decision, model._inputs


def prediction_columns(model: DeliveredModel, X: Any, origin: Origin) -> dict[str, Array]:
    """Predicted labels as text, and scores. Errors name the rows as `origin` does."""
    return output_columns(model._outputs(X, origin), model._classes, labels_as_text=True)

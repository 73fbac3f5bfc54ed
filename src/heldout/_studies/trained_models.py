"""A frozen estimator, a delivered model or a run's folder, made ready to be judged as it is."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from heldout._data.classes import Classes, distinct_labels
from heldout._data.dataset import Dataset
from heldout._data.features import column_names, select_columns
from heldout._data.fingerprint import fingerprint
from heldout._models.estimators import estimator_task
from heldout._models.trained import TrainedModel
from heldout._results.base import restore
from heldout._run.delivered import DeliveredModel, parts_of_model
from heldout._run.feature_schema import FeatureSchema
from heldout._run.run import Run, has_trained_on_all_rows
from heldout._run.thresholds import predicts_one_class
from heldout._store.folder import StoredFolder
from heldout._util.errors import InputError, ModelError, listing
from heldout.metrics._decision import Decision

# The two classes' probabilities add up to 1 only within rounding.
_ROUNDING = 1e-12


def as_trained(model: Any) -> TrainedModel | None:
    """None for a model that is to be fitted."""
    if isinstance(model, Run):
        own = model.provenance["fingerprint"] if has_trained_on_all_rows(model) else None
        try:
            return _of_delivered(model.model, own)
        except ModelError as error:
            raise InputError(f"that run cannot be a model: {error}") from None
    while isinstance(model, FrozenEstimator) and isinstance(
        model.estimator, FrozenEstimator | DeliveredModel
    ):
        model = model.estimator
    if isinstance(model, DeliveredModel):
        return _of_delivered(model)
    if not isinstance(model, FrozenEstimator):
        return model if isinstance(model, TrainedModel) else None
    name = type(model.estimator).__name__
    if not hasattr(model, "predict"):
        raise InputError(f"the frozen {name} has no predict method. Put a learner after it.")
    if hasattr(model.estimator, "__sklearn_tags__"):
        try:
            check_is_fitted(model.estimator)
        except NotFittedError:
            raise InputError(
                f"the frozen {name} is not fitted. Fit it first, or leave FrozenEstimator out."
            ) from None
    return TrainedModel(model, estimator_task(model))


def _of_delivered(model: DeliveredModel, of_data: str | None = None) -> TrainedModel:
    task = "classification" if hasattr(model, "classes_") else "regression"
    return TrainedModel(model, task, fingerprint=of_data)


def load_run(folder: str | PathLike[str], trust: Sequence[str]) -> Run:
    if (stored := StoredFolder.open(folder, list(trust))).kind != "run":
        raise InputError(f"{folder} holds no model. Name a folder from `evaluate -o`.")
    return restore(Run, stored)


def for_data(trained: TrainedModel, name: str, data: Dataset) -> TrainedModel:
    """With a delivered model inside, whose scores are for the data's positive class."""
    model, classes = trained.model, data.rows.classes
    if not isinstance(model, DeliveredModel):
        model = _from_frozen(model, name, data)
    own, decision, inputs = parts_of_model(model)
    try:
        inputs.conform(data.take(np.arange(1)).X, data.origin)
    except InputError as error:
        raise InputError(f"model {name!r} cannot take this data: {error}") from None
    if own is None or classes is None:
        return TrainedModel(model, trained.task, None, trained.fingerprint)
    codes = classes.codes(own.values)
    if (codes < 0).any():
        raise InputError(
            f"model {name!r} was trained on the classes {listing(own.names)}, but the data's are "
            f"{listing(classes.names)}. Spell the labels as the model does, and give rows of each."
        )
    if classes.positive is None or own.positive is None:
        return TrainedModel(model, trained.task, None, trained.fingerprint)
    if (by_row := decision.by_row) is not None:
        by_row = replace(by_row, positive=int(codes[by_row.positive]))
    if codes[own.positive] != classes.positive:
        decision = _for_other_class(decision, hasattr(model, "predict_proba"))
        own = replace(own, positive=1 - own.positive)
        model = DeliveredModel(model.estimator, own, decision, inputs, data.X)
    return TrainedModel(model, trained.task, decision.threshold, trained.fingerprint, by_row)


def check_own_costs(model: Any, name: str, tested: Dataset) -> None:
    """A trained model may decide by columns that the study's own costs do not name."""
    if isinstance(model, TrainedModel) and model.by_row is not None:
        try:
            tested.with_cost_columns(model.by_row.columns)
        except InputError as error:
            raise InputError(f"model {name!r} decides each row by its costs, but {error}") from None


def _own_columns(frozen: FrozenEstimator, name: str, data: Dataset) -> Any:
    """Matched by name, so a challenger may have more. LightGBM itself would go by position."""
    X, present = data.X, column_names(data.X)
    known = getattr(frozen, "feature_names_in_", getattr(frozen, "feature_names_", ()))
    wanted = [str(column) for column in known]
    # The boosting libraries number the columns of an array.
    numbered = all(own in (f"{i}", f"Column_{i}") for i, own in enumerate(wanted))
    if not present or not wanted or (numbered and not set(wanted) <= set(map(str, present))):
        return X
    # LightGBM writes a space in a name as an underscore.
    columns = {str(c).replace(" ", "_"): c for c in present} | {str(c): c for c in present}
    found = [columns[own] for own in wanted if own in columns]
    if missing := [own for own in wanted if own not in columns]:
        try:
            # A ColumnTransformer does without the columns that it drops.
            frozen.predict(select_columns(data.take(np.arange(1)).X, found))
        except Exception:
            raise InputError(
                f"model {name!r} was trained on {listing(missing)}, which the data lacks. Give "
                "it those columns, under the same names."
            ) from None
    return select_columns(X, found)


def _from_frozen(frozen: FrozenEstimator, name: str, data: Dataset) -> DeliveredModel:
    X, classes = _own_columns(frozen, name, data), data.rows.classes
    if classes is not None and (known := getattr(frozen, "classes_", None)) is not None:
        codes = classes.codes(np.asarray(known))
        if sorted(codes) != list(range(len(classes))):
            labels = distinct_labels(np.asarray(known))[0]
            classes = Classes(labels, 1 if len(labels) == 2 else None)
    return DeliveredModel(frozen, classes, Decision(), FeatureSchema.of(X, data.origin), X)


def _for_other_class(decision: Decision, probabilistic: bool) -> Decision:
    """The decision that gives the same predicted labels from the other class's score."""
    if decision.calibrator is not None:
        decision = replace(decision, calibrator=decision.calibrator.for_other_class())
    if (threshold := decision.threshold) is None:
        return decision
    if predicts_one_class(threshold):
        return replace(decision, threshold=-math.copysign(sys.float_info.max, threshold))
    # A score that equals the threshold must stay with the class that it had.
    flipped = 1 - threshold + _ROUNDING if probabilistic else math.nextafter(-threshold, math.inf)
    return replace(decision, threshold=flipped)


def proportion_seen(trained: TrainedModel, rows: Dataset, source: Dataset) -> float | None:
    """Of these rows of `source`, about what proportion it was trained on. None if unknown."""
    if trained.fingerprint is not None and trained.fingerprint == fingerprint(source):
        return 1.0
    *_, inputs = parts_of_model(trained.model)
    if inputs.sketch is None:
        return None
    try:
        return inputs.sketch.proportion_seen(inputs.conform(rows.X, rows.origin))
    except InputError:
        return None  # Predicting these rows fails the model, with this error.

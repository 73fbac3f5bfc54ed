"""Asking a fitted estimator about some rows, in heldout's class order."""

import copy
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.ensemble import StackingClassifier

from heldout._data.classes import Classes
from heldout._data.features import count_rows
from heldout._data.outputs import Outputs
from heldout._models.boosters.predict import for_prediction
from heldout._models.pipelines import final_learner
from heldout._models.tables.encoder import starts_with_encoder
from heldout._util.errors import ModelError
from heldout._util.types import Array, Estimator

_PROBABILITY_TOLERANCE = 1e-6  # Single-precision probabilities can lie just outside 0 to 1.


def gives_probabilities(model: Estimator) -> bool:
    """Whether it has `predict_proba`, or will have once it is fitted."""
    last = final_learner(model)
    # A stack shows the methods of its default final estimator only after fitting.
    stack = isinstance(last, StackingClassifier) and last.final_estimator is None
    return stack or hasattr(model, "predict_proba")


def gives_scores(model: Estimator, classes: Classes | None) -> bool:
    if classes is None:
        return False
    binary_margin = len(classes) == 2 and hasattr(model, "decision_function")
    return gives_probabilities(model) or binary_margin


def can_calibrate(model: Estimator) -> bool:
    """Whether it has a probability or a margin for each class, and not one for each pair."""
    by_pair = getattr(final_learner(model), "decision_function_shape", None) == "ovo"
    return gives_probabilities(model) or (hasattr(model, "decision_function") and not by_pair)


def can_give(model: Estimator, needs: str, classes: Classes | None) -> bool:
    """Whether the model has the output that a metric needs."""
    if needs == "probabilities":
        return gives_probabilities(model)
    return needs == "prediction" or gives_scores(model, classes)


def predict_outputs(
    model: Estimator,
    X: Any,
    classes: Classes | None,
    needs: tuple[str, ...] = ("prediction", "score"),
) -> tuple[Outputs, float]:
    """The outputs, and the seconds that one pass over the rows took."""
    scored = "score" in needs and gives_scores(model, classes)
    scored = scored or ("margins" in needs and can_calibrate(model))
    model = for_prediction(model)
    prediction = score = None
    probabilistic = False
    predicted = "prediction" in needs or not scored
    started = perf_counter()
    if predicted and scored and starts_with_encoder(model):
        # The catalogue's steps give the same each time, so one pass through them serves both.
        model, X = model[-1], model[:-1].transform(X)
    transforming = perf_counter() - started
    # A step may change its input in place, and the second pass must not see the first one's work.
    spare = copy.deepcopy(X) if predicted and scored else X
    started = perf_counter()
    if predicted:
        raw = model.predict(spare)
        seconds = transforming + perf_counter() - started
        prediction = _read_prediction(raw, count_rows(X), classes)
    if scored:
        assert classes is not None
        probabilistic = hasattr(model, "predict_proba")
        try:
            raw = model.predict_proba(X) if probabilistic else model.decision_function(X)
        except NotImplementedError:
            if prediction is None:
                raise
            return Outputs(prediction), seconds
        seconds = perf_counter() - started if prediction is None else seconds
        read = _read_probabilities if probabilistic else _read_margins
        score = read(np.asarray(raw, dtype=np.float64), _class_codes(model, classes), classes)
        if len(score) != count_rows(X) or np.isnan(score).any():
            raise ModelError("it did not return a score for every row")
    return Outputs(prediction, score, probabilistic), seconds


def _read_prediction(raw: Any, size: int, classes: Classes | None) -> Array:
    prediction = np.asarray(raw)
    if prediction.shape not in ((size,), (size, 1)):
        raise ModelError(f"it predicted shape {prediction.shape} for {size} rows")
    prediction = prediction.reshape(size)
    if classes is None:
        numbers = prediction.astype(np.float64)
        if not np.isfinite(numbers).all():
            raise ModelError("it predicted a missing or infinite value")
        return numbers
    codes = classes.codes(prediction)
    if (codes < 0).any():
        raise ModelError(
            f"it predicted {str(prediction[np.argmin(codes)])!r}, which is not a class"
        )
    return codes


def _class_codes(model: Estimator, classes: Classes) -> Array:
    """The class behind each column of a model's scores. Training rows may have lacked some."""
    known = getattr(model, "classes_", None)
    codes = np.arange(len(classes)) if known is None else classes.codes(np.asarray(known))
    if (codes < 0).any():
        raise ModelError("its classes_ are not the data's classes")
    return codes


def in_class_order(raw: Any, model: Estimator, classes: Classes | None) -> Array:
    """What `predict_proba` or `decision_function` returned, rearranged for `classes`."""
    scores = np.asarray(raw)
    if classes is None:
        return scores
    codes = _class_codes(model, classes)
    if scores.ndim == 1 and len(codes) == 2:
        return scores if codes[0] < codes[1] else -scores
    if scores.ndim != 2 or scores.shape[1] != len(codes):
        return scores
    return scores[:, np.argsort(codes)]


def _read_probabilities(raw: Array, codes: Array, classes: Classes) -> Array:
    """One column per class of the data; for two classes, only the positive one's."""
    if raw.ndim != 2 or raw.shape[1] != len(codes):
        raise ModelError(f"predict_proba gave shape {raw.shape} for {len(codes)} classes")
    if raw.min() < -_PROBABILITY_TOLERANCE or raw.max() > 1 + _PROBABILITY_TOLERANCE:
        raise ModelError("predict_proba gave values outside 0 to 1")
    full = np.zeros((len(raw), len(classes)))
    full[:, codes] = np.clip(raw, 0, 1)
    return full if classes.positive is None else full[:, classes.positive].copy()


def _read_margins(raw: Array, codes: Array, classes: Classes) -> Array:
    if classes.positive is None:
        raw = np.outer(raw, [-1.0, 1.0]) if raw.ndim == 1 and len(codes) == 2 else raw
        if raw.shape[1:] != (len(codes),):
            raise ModelError(f"decision_function gave shape {raw.shape} for {len(codes)} classes")
        full = np.full((len(raw), len(classes)), -np.inf)
        full[:, codes] = raw
        return full
    if raw.size != len(raw) or len(codes) != 2:
        raise ModelError(f"decision_function gave shape {raw.shape} for two classes")
    # By scikit-learn's convention a margin speaks for the second class.
    return raw.ravel() if codes[1] == classes.positive else -raw.ravel()

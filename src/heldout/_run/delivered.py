"""The model that a run delivers."""

import copy
from typing import Any

from sklearn.utils.metaestimators import available_if

from heldout._data.classes import Classes
from heldout._data.cost_columns import as_costs, named_columns
from heldout._data.features import (
    count_rows,
)
from heldout._data.origin import Origin
from heldout._data.outputs import Outputs
from heldout._models.boosters.predict import for_prediction
from heldout._models.predicting import in_class_order, predict_outputs
from heldout._run.feature_schema import FeatureSchema
from heldout._run.prediction_intervals.table import IntervalTable
from heldout._run.saving.comparison import sample_rows
from heldout._run.tables import output_columns
from heldout._util.arguments import check_proportion
from heldout._util.errors import InputError
from heldout._util.text import stable_repr
from heldout._util.types import Array, Estimator
from heldout.metrics._decision import Decision

_MADE_UP_ROWS = 100


class DeliveredModel:
    """The chosen model, refitted on all rows, with its preprocessing, calibration and threshold.

    Passed to a study as a model, it is judged as it is.
    A frame's columns are matched by name, and any others are ignored.
    """

    # Some training rows, on which a stored or exported copy is checked. They never leave memory.
    _sample: Any = None
    # Or why the run could set none. A pickle from before there were any lacks it.
    _intervals: IntervalTable | str | None = None

    def __init__(
        self,
        estimator: Estimator,
        classes: Classes | None,
        decision: Decision,
        inputs: FeatureSchema,
        training_rows: Any = None,
    ) -> None:
        self._sample = None if training_rows is None else sample_rows(training_rows)
        self._estimator, self._classes = estimator, classes
        self._decision, self._inputs = decision, inputs

    @property
    def estimator(self) -> Estimator:
        """The fitted scikit-learn estimator. It knows nothing of the calibration or threshold."""
        return self._estimator

    @property
    def threshold(self) -> float | None:
        """A row is predicted positive when its score is at least this.

        None where the model's own labels stand, or each row is decided by its expected cost.
        """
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

    def predict_interval(self, X: Any, level: float = 0.9) -> Array:
        """(low, high) for each row of a regression. A proportion `level` of new rows fall inside.

        They come from the run's held-out errors at similar predictions, so the level holds on
        average over rows like the tested ones. `run.prediction_intervals` says how well it did.
        """
        return intervals_at(self, level).for_new_rows(self.predict(X), float(level))

    @available_if(lambda self: self._calibrated or hasattr(self._estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """One column a class, in the order of `classes_`."""
        X, decision = self._inputs.conform(X, Origin()), self._decision
        if decision.calibrator is not None:
            score = predict_outputs(self._estimator, X, self._classes, decision.needs())[0].score
            assert score is not None
            return decision.calibrator.probabilities(score)
        raw = for_prediction(self._estimator).predict_proba(X)
        return in_class_order(raw, self._estimator, self._classes)

    @available_if(
        lambda self: not self._calibrated and hasattr(self._estimator, "decision_function")
    )  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        """One column a class of `classes_`. For two classes, one margin for the second."""
        raw = self._estimator.decision_function(self._inputs.conform(X, Origin()))
        return in_class_order(raw, self._estimator, self._classes)

    def to_sklearn(self) -> Estimator:
        """A fitted `Pipeline` that predicts as this model does, and needs no heldout.

        It holds the preprocessing, any calibration, and the threshold or the costs. It is a copy,
        which `pickle` and `joblib` can store. A warning names any code of your own that it needs.
        """
        from heldout._run.saving.export import Exporter

        exporter = Exporter(self._estimator, self._classes, self._decision, self._inputs)
        return exporter.export(self, rows_to_compare(self))

    @property
    def _calibrated(self) -> bool:
        return self._decision.calibrator is not None

    def _outputs(self, X: Any, origin: Origin, *, scores: bool = True) -> Outputs:
        X = self._inputs.conform(X, origin)
        if not count_rows(X):
            raise InputError(f"{origin.name or 'X'} has no rows to predict.")
        needs = self._decision.needs(("prediction", "score") if scores else ("prediction",))
        # Read first, since a step may change X in place.
        by_row = self._decision.by_row
        costs = as_costs(named_columns(X, by_row.columns, "X"), origin) if by_row else None
        outputs, _ = predict_outputs(self._estimator, X, self._classes, needs)
        return self._decision.apply(outputs, self._classes, costs)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_sample"}

    def __repr__(self) -> str:
        threshold = "" if self.threshold is None else f", threshold {self.threshold:.4g}"
        calibration = f", {own.method} calibration" if (own := self._decision.calibrator) else ""
        return f"<DeliveredModel: {stable_repr(self._estimator)}{calibration}{threshold}>"


def parts_of_model(model: DeliveredModel) -> tuple[Classes | None, Decision, FeatureSchema]:
    """All that it holds beside its estimator."""
    return model._classes, model._decision, model._inputs


def intervals_of(model: DeliveredModel) -> IntervalTable | str | None:
    return model._intervals


def with_intervals(model: DeliveredModel, intervals: IntervalTable | str | None) -> DeliveredModel:
    """A copy, since a trained model may belong to an earlier run. A reason replaces no table."""
    if intervals is None or (isinstance(intervals, str) and model._intervals is not None):
        return model
    own = copy.copy(model)
    own._intervals, own._sample = intervals, model._sample
    return own


def intervals_at(model: DeliveredModel, level: float) -> IntervalTable:
    """Raises `InputError` unless the model has prediction intervals at this level."""
    if model._classes is not None:
        raise InputError(
            "prediction intervals are for a regression, and this model is a classifier. Its "
            "scores say how sure it is. If the target is a number, evaluate it again with "
            'task="regression" or --task regression.'
        )
    level = check_proportion(level, "the level", example=0.9)
    if model._intervals is None:
        raise InputError(
            "this model was pickled by an earlier heldout, without the held-out errors that "
            "prediction intervals need. Load its run's folder instead, or evaluate it again."
        )
    if isinstance(model._intervals, str):
        raise InputError(f"this model has no prediction intervals, because {model._intervals}.")
    model._intervals.require(level)
    return model._intervals


def rows_to_compare(model: DeliveredModel) -> Any:
    """Training rows, or made-up ones for a model that was loaded or unpickled. May be None."""
    return model._inputs.made_up_rows(_MADE_UP_ROWS) if model._sample is None else model._sample


def prediction_columns(model: DeliveredModel, X: Any, origin: Origin) -> dict[str, Array]:
    """Predicted labels as text, and scores. Errors name the rows as `origin` does."""
    return output_columns(model._outputs(X, origin), model._classes, labels_as_text=True)

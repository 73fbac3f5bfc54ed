"""The delivered model as a scikit-learn pipeline that needs no heldout."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from heldout._data.classes import Classes
from heldout._data.features import take_rows
from heldout._data.origin import Origin
from heldout._models.boosters.columns import BoosterColumns
from heldout._models.boosters.registry import boosters_in, library_of
from heldout._models.plain_steps import by_column, composed
from heldout._models.tables.encoder import TableEncoder
from heldout._models.tables.portable import portable_pipeline
from heldout._models.tables.preprocessing import Steps
from heldout._models.wrapper import Wrapper
from heldout._run.feature_schema import FeatureSchema
from heldout._run.saving.casts import AS_TEXTS, column_casts
from heldout._run.saving.comparison import CannotCompare, difference
from heldout._run.saving.decisions import (
    with_any_decision,
    with_calibration,
    with_standard_decision,
)
from heldout._run.saving.wrappers import cannot_leave, copy_replacing, winner_or_same
from heldout._util.errors import HeldoutError, ModelError, describe_error, listing, warn
from heldout._util.libraries import is_library
from heldout._util.types import Estimator
from heldout.metrics._decision import Decision


@dataclass(frozen=True)
class Exporter:
    """The parts of a delivered model."""

    estimator: Estimator
    classes: Classes | None
    decision: Decision
    inputs: FeatureSchema

    def export(self, model: Any, rows: Any) -> Pipeline:
        """The plainest pipeline that gives the model's own outputs on these rows."""
        try:
            plain, code = copy_replacing(self._unwrapped(), _exported)
            first = self._input_steps(code, rows)
        except Exception as error:
            reason = error if isinstance(error, HeldoutError) else describe_error(error)
            raise ModelError(f"the model cannot be exported: {str(reason).rstrip('.')}.") from error
        for pipeline in self._pipelines(first, plain):
            try:
                found = difference(model, pipeline, rows)
            except CannotCompare as doubt:
                warn(f"The exported model could not be checked against the original: {doubt}.")
                found = None
            if found is None:
                _warn_of_users_code(code)
                return pipeline
        raise ModelError(f"the model cannot be exported: without heldout, it {found}.")

    def _unwrapped(self) -> Estimator:
        """Without what would hide its steps, or the names of the table's columns."""
        model = self.estimator
        while isinstance(model := winner_or_same(model), FrozenEstimator):
            model = model.estimator
        if type(model) is Pipeline and isinstance(model[0], TableEncoder):
            columns = self.inputs.columns
            return portable_pipeline(model, columns and [column.name for column in columns])
        return model

    def _pipelines(self, first: Steps, plain: Estimator) -> Iterator[Pipeline]:
        # In one flat pipeline, all but the last step give the features and their names.
        *steps, (name, last) = plain.steps if type(plain) is Pipeline else [("model", plain)]
        taken = {name, *dict(steps)}
        if (library := library_of(last)) and (step := library.step_for_export(last)):
            steps.append((_unused("gaps", taken), step))
        if self.classes and self.decision.calibrator:
            last = with_calibration(last, self.classes, self.decision.calibrator)
        if self.decision.by_row is not None:
            # The decision reads the table's columns, so all the preprocessing goes inside it.
            steps, last = [], Pipeline([*steps, (name, last)])
        steps = [*((_unused(key, taken), step) for key, step in first), *steps]
        if (standard := with_standard_decision(last, self.classes, self.decision)) is not None:
            yield Pipeline([*steps, (name, standard)])
        names = [column.name for column in self.inputs.columns or ()]
        yield Pipeline(
            [*steps, (name, with_any_decision(last, self.classes, self.decision, names))]
        )

    def _input_steps(self, code: list[Any], rows: Any) -> Steps:
        """What `FeatureSchema.conform` does, as far as scikit-learn can."""
        inputs, head = self.inputs, self.estimator
        while isinstance(head := winner_or_same(head), Pipeline | FrozenEstimator):
            head = head[0] if isinstance(head, Pipeline) else head.estimator
        own_code = not all(is_library(part.__module__) for part in code)
        if inputs.texts and (hasattr(head, "build_analyzer") or not own_code):
            return [("texts", _step(composed(AS_TEXTS), np.empty((1, 1))))]
        if isinstance(rows, sparse.sparray) and boosters_in(self.estimator):
            return [("matrix", _step(sparse.csr_matrix, rows))]  # CatBoost takes no sparse array.
        if inputs.columns is None:
            if inputs.dtype == "float32" and isinstance(rows, np.ndarray):
                return [("dtypes", _step(partial(np.asarray, dtype=np.float32), rows))]
            # Without any step before the learner, there would be none to name the features.
            alone = inputs.width and not isinstance(self._unwrapped(), Pipeline)
            return [("features", _step(None, np.zeros((1, inputs.width or 0))))] if alone else []
        example = inputs.conform(take_rows(rows, np.arange(1)), Origin())
        steps = _select(example, inputs.library)
        converts = isinstance(head, TableEncoder | BoosterColumns)
        if isinstance(example, pd.DataFrame):
            casts = column_casts(inputs.columns, code, converts=converts)
            if any(casts):
                steps.append(("dtypes", by_column(list(example), casts)))
        elif inputs.library == "polars":
            narrow = ("Float32",) if converts else ("Float32", "Categorical", "Enum")
            wanted = {
                column.name: example.schema[column.name]
                for column in inputs.columns
                if column.native_dtype and column.native_dtype["name"] in narrow
            }
            if wanted:
                steps.append(("dtypes", _step(operator.methodcaller("cast", wanted), example)))
        elif converts:
            steps.append(("frame", FunctionTransformer(operator.methodcaller("to_pandas"))))
        return steps


def _exported(value: Any) -> Any:
    if (winner := winner_or_same(value)) is not value:
        return winner
    if isinstance(value, Wrapper) or hasattr(type(value), "to_sklearn"):
        return value.to_sklearn()
    raise cannot_leave(type(value).__name__)


def _unused(name: str, taken: set[str]) -> str:
    return _unused(f"input_{name}", taken) if name in taken else name


def _step(function: Any, example: Any) -> FunctionTransformer:
    """A step that keeps the features' names, if they are text."""
    named = all(isinstance(name, str) for name in getattr(example, "columns", ()))
    step = FunctionTransformer(function, feature_names_out="one-to-one" if named else None)
    return step.set_output(transform="default").fit(example)


def _select(example: Any, library: str | None) -> Steps:
    """The training columns in their order, out of any frame that has them."""
    names = list(getattr(example, "column_names", example.columns))
    if library != "pyarrow" and all(isinstance(name, str) for name in names):
        select = ColumnTransformer(
            [("keep", "passthrough", names)], verbose_feature_names_out=False
        )
        output = "pandas" if isinstance(example, pd.DataFrame) else "polars"
        return [("select", select.set_output(transform=output).fit(example))]
    if library == "pyarrow":
        return [("select", FunctionTransformer(operator.methodcaller("select", names)))]
    # To a ColumnTransformer a whole number is a position. An array's columns get such names.
    functions = {"frame": pd.DataFrame, "select": operator.itemgetter(names)}
    return [(key, _step(function, example)) for key, function in functions.items()]


def _warn_of_users_code(code: list[Any]) -> None:
    for part in code:
        if part.__module__.partition(".")[0] == "heldout":
            raise ModelError(f"the model cannot be exported: {cannot_leave(part.__name__)}.")
    own = {(p.__module__, p.__qualname__) for p in code if not is_library(p.__module__)}
    unnamed = {(module, name) for module, name in own if module == "__main__" or "<" in name}
    if named := own - unnamed:
        warn(
            f"The exported model holds {listing(sorted(map('.'.join, named)))}. Whatever loads it "
            f"must be able to import {listing(sorted({module for module, _ in named}))}."
        )
    if unnamed:
        warn(
            f"The exported model holds {listing(sorted(name for _, name in unnamed))}, which "
            "another program cannot import. Define each at the top level of a module and give "
            "the service that module, or store the model with cloudpickle."
        )

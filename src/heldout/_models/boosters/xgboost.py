"""XGBoost."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from heldout._data.classes import Classes
from heldout._models.boosters.labels import CodedLabels
from heldout._models.boosters.library import Examples, Library, given_params, renamed, times
from heldout._util.types import Array, Estimator, Params

# Hyperparameters that speak of the class coded 1.
_ONE_SIDED = ("scale_pos_weight", "base_score", "monotone_constraints")
_BINARY_METRICS = {"mlogloss": "logloss", "merror": "error"}


class XGBoost(Library):
    """It takes only the labels 0 to k-1, and no category that it was not fitted with."""

    title, package = "XGBoost", "xgboost"
    base_class, classifier, regressor = "XGBModel", "XGBClassifier", "XGBRegressor"
    stored_classes = (
        "core.Booster",
        *(
            f"sklearn.XGB{kind}"
            for kind in ("Classifier", "Regressor", "RFClassifier", "RFRegressor")
        ),
    )
    defaults: ClassVar[Mapping[tuple[str, ...], Any]] = {("n_jobs", "nthread"): 1}
    rounds_names, default_rounds = ("n_estimators",), 100

    def fit(
        self, booster: Estimator, X: Any, y: Array, arguments: Params, classes: Classes | None
    ) -> Estimator:
        arguments = {"verbose": False, **arguments}
        if classes is None:
            return super().fit(booster, X, y, arguments, classes)
        labels = _in_order_of_codes(booster, y, classes)
        if len(labels) < len(classes):
            _expect_classes(booster, len(labels))
        if _are_codes(labels):
            return super().fit(booster, X, y, arguments, classes)
        return CodedLabels(booster, labels.tolist()).fit(X, y, **arguments)

    def declare_categories(self, booster: Estimator, X: Any) -> None:
        if isinstance(X, pd.DataFrame) and _categorical(X):
            booster.set_params(enable_categorical=True)

    def takes_name(self, name: str) -> bool:
        return not re.search(r"[\[\]<]", name)

    def takes_dtype(self, dtype: Any) -> bool:
        if not isinstance(dtype, pd.CategoricalDtype):
            return bool(dtype.kind in "biuf")
        levels = dtype.categories
        if levels.inferred_type == "string":
            # It cuts its stored categories by characters where it should count bytes.
            return len(levels) > 0 and "".join(levels).isascii()
        return len(levels) > 0 and levels.dtype.kind in "iu"

    def rename_columns(self, booster: Estimator, arguments: Params, new: Params) -> Params:
        names = ("monotone_constraints", "interaction_constraints")
        booster.set_params(**{name: renamed(getattr(booster, name), new) for name in names})
        return arguments

    def for_prediction(self, booster: Estimator, X: Any) -> tuple[Any, Params]:
        """A category that it has not seen becomes a missing value, as it does in LightGBM."""
        if not isinstance(X, pd.DataFrame) or not (columns := _categorical(X)):
            return X, {}
        known = booster.get_booster().get_categories(export_to_arrow=True).to_arrow()
        X = X.copy(deep=False)
        for i in columns:
            if i < len(known) and (levels := known[i][1]) is not None:
                X.isetitem(i, X.iloc[:, i].cat.set_categories(levels.to_numpy(False)))
        return X, {}

    def why_cannot_stop(self, booster: Estimator) -> str | None:
        forest = any(kind.__name__.startswith("XGBRF") for kind in type(booster).__mro__)
        return "it is a random forest" if forest else None

    def clear_stopping(self, booster: Estimator) -> None:
        from xgboost.callback import EarlyStopping

        others = [call for call in booster.callbacks or () if not isinstance(call, EarlyStopping)]
        booster.set_params(early_stopping_rounds=None, callbacks=others or None)

    def stop_early(
        self,
        booster: Estimator,
        train: Examples,
        validation: Examples,
        patience: int,
        arguments: Params,
        classes: Classes | None,
    ) -> tuple[int, Params]:
        weights = validation.weights
        if classes is not None and booster.scale_pos_weight is not None:
            labels = _in_order_of_codes(booster, train.y, classes)
            if len(labels) == 2:
                # Unweighted, the validation loss would rise from the first round.
                factors = np.where(validation.y == labels[1], booster.scale_pos_weight, 1.0)
                weights = times(weights, factors)
        arguments = {
            **arguments,
            "sample_weight": train.weights,
            "eval_set": [(validation.X, validation.y)],
            "sample_weight_eval_set": None if weights is None else [weights],
        }
        stop = _stopping_callback(booster, patience)
        self.clear_stopping(booster)
        booster.set_params(callbacks=[*(booster.callbacks or ()), stop])
        self.fit(booster, train.X, train.y, arguments, classes)
        return booster.best_iteration + 1, {}


def _stopping_callback(booster: Estimator, patience: int) -> Any:
    """It follows the metric and the direction of a user's own callback."""
    from xgboost.callback import EarlyStopping

    own = next((call for call in booster.callbacks or () if isinstance(call, EarlyStopping)), None)
    metric, maximize = (None, None) if own is None else (own.metric_name, own.maximize)
    # XGBoost takes any function for a loss, but scikit-learn's scores are better when greater.
    if maximize is None and (metric or getattr(booster.eval_metric, "__name__", "")).endswith(
        "_score"
    ):
        maximize = True
    return EarlyStopping(rounds=patience, metric_name=metric, maximize=maximize)


def _categorical(frame: pd.DataFrame) -> list[int]:
    return [i for i, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.CategoricalDtype)]


def _are_codes(labels: Array) -> bool:
    return labels.dtype.kind in "biuf" and np.array_equal(labels, np.arange(len(labels)))


def _in_order_of_codes(booster: Estimator, y: Array, classes: Classes) -> Array:
    """Sorted, except that the positive class is 1 for a hyperparameter that speaks of it."""
    labels = np.unique(y)
    if len(labels) != 2 or classes.positive is None or _are_codes(labels):
        return labels
    one_sided = not given_params(booster).keys().isdisjoint(_ONE_SIDED)
    one_sided = one_sided or callable(booster.objective) or booster.eval_metric == "aucpr"
    one_sided = one_sided or callable(booster.eval_metric)
    return labels[::-1] if one_sided and classes.codes(labels)[0] == classes.positive else labels


def _expect_classes(booster: Estimator, count: int) -> None:
    """With a class missing, two may be left to a model that was set up for more."""
    if count == 2 and str(booster.objective).startswith("multi:"):
        booster.set_params(objective="binary:logistic")
    if count == 2:
        booster.set_params(eval_metric=renamed(booster.eval_metric, _BINARY_METRICS))
    if "num_class" in given_params(booster):
        booster.set_params(num_class=None)

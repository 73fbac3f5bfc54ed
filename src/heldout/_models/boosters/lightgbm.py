"""LightGBM."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import has_fit_parameter

from heldout._data.classes import Classes
from heldout._models.boosters.labels import weights_by_label
from heldout._models.boosters.library import Examples, Library, given_params, renamed, times
from heldout._util.types import Array, Estimator, Params

_PATIENCE = ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change")
_MULTICLASS = ("multiclass", "softmax", "multiclassova", "multiclass_ova", "ova", "ovr")
_LEVELS_IN_JSON = ("string", "integer", "floating", "mixed-integer", "boolean", "empty")


class LightGBM(Library):
    """It takes any labels and pandas categoricals, but no text, dates or JSON's punctuation."""

    title, package = "LightGBM", "lightgbm"
    base_class, classifier, regressor = "LGBMModel", "LGBMClassifier", "LGBMRegressor"
    stored_classes = ("basic.Booster", "sklearn.LGBMClassifier", "sklearn.LGBMRegressor")
    defaults: ClassVar[Mapping[tuple[str, ...], Any]] = {
        ("n_jobs", "num_threads", "num_thread", "nthread", "nthreads"): 1,
        ("verbose", "verbosity"): -1,
    }
    rounds_names = (
        "n_estimators",
        "num_iteration",
        "n_iter",
        "num_tree",
        "num_trees",
        "num_round",
        "num_rounds",
        "nrounds",
        "num_boost_round",
        "max_iter",
        "num_iterations",
    )
    default_rounds = 100

    def fit(
        self, booster: Estimator, X: Any, y: Array, arguments: Params, classes: Classes | None
    ) -> Estimator:
        if classes is not None:
            labels = np.unique(y)
            if isinstance(booster.class_weight, dict):
                weights = weights_by_label(booster.class_weight, labels, classes)
                booster.set_params(class_weight=weights)
            if len(labels) == 2 < len(classes) and booster.objective in _MULTICLASS:
                booster.set_params(num_class=2)
        return super().fit(booster, X, y, arguments, classes)

    def keyword_parameters(self) -> list[str]:
        from lightgbm.basic import _ConfigAliases

        # It has no public list of its hyperparameters.
        aliases = vars(_ConfigAliases)["_get_all_param_aliases"]()
        return [name for names in aliases.values() for name in names]

    def takes_name(self, name: str) -> bool:
        return bool(name) and not re.search(r'[",:\[\]{}\n\r]', name)

    def stored_name(self, name: str) -> str:
        return name.replace(" ", "_")

    def takes_dtype(self, dtype: Any) -> bool:
        if isinstance(dtype, pd.CategoricalDtype):
            return dtype.categories.inferred_type in _LEVELS_IN_JSON
        return dtype.kind in "biuf" and not isinstance(dtype, pd.ArrowDtype)

    def rename_columns(self, booster: Estimator, arguments: Params, new: Params) -> Params:
        return {
            name: renamed(value, new) if name == "categorical_feature" else value
            for name, value in arguments.items()
        }

    def why_cannot_stop(self, booster: Estimator) -> str | None:
        given = given_params(booster)
        kinds = {given.get(name) for name in ("boosting_type", "boosting", "boost")}
        if "dart" in kinds:
            return "LightGBM's dart changes its earlier trees as it goes"
        return "it is a random forest" if kinds & {"rf", "random_forest"} else None

    def clear_stopping(self, booster: Estimator) -> None:
        booster.set_params(**{name: 0 for name in _PATIENCE if name in given_params(booster)})

    def stop_early(
        self,
        booster: Estimator,
        train: Examples,
        validation: Examples,
        patience: int,
        arguments: Params,
        classes: Classes | None,
    ) -> tuple[int, Params]:
        from lightgbm import early_stopping

        self.clear_stopping(booster)
        own = arguments.get("eval_metric")
        functions = own if isinstance(own, list) else [own]
        if own and all(map(callable, functions)):
            # Its built-in metrics would come first, and decide.
            booster.set_params(metric="None")
        if classes is not None:
            train, validation = _with_class_weights(booster, train, validation, classes)
        sets: Params = {"eval_set": [(validation.X, validation.y)]}
        if has_fit_parameter(booster, "eval_X"):  # From 4.7, which deprecates eval_set.
            sets = {"eval_X": validation.X, "eval_y": validation.y}
        stop = early_stopping(patience, first_metric_only=True, verbose=False)
        arguments = {
            **arguments,
            **sets,
            "sample_weight": train.weights,
            "eval_sample_weight": [validation.weights],
            "callbacks": [*(arguments.get("callbacks") or ()), stop],
        }
        self.fit(booster, train.X, train.y, arguments, classes)
        return booster.best_iteration_ or booster.n_iter_, {}


def _with_class_weights(
    booster: Estimator, train: Examples, validation: Examples, classes: Classes
) -> tuple[Examples, Examples]:
    """Labels as codes, since `eval_y` takes no others, and both sets under the class weights.

    Unweighted, the validation loss would rise from the first round.
    """
    labels, y = np.unique(train.y, return_inverse=True)
    validation_y, given = np.searchsorted(labels, validation.y), given_params(booster)
    factors = np.ones(len(labels))
    if (weights := booster.class_weight) is not None:
        if isinstance(weights, dict):
            weights = weights_by_label(weights, labels, classes)
        factors = compute_class_weight(weights, classes=labels, y=train.y)
        train = train._replace(weights=times(train.weights, factors[y]))
        booster.set_params(class_weight=None)
    if len(labels) == 2:
        factors[1] *= given.get("scale_pos_weight", 1)
        if any(given.get(name) for name in ("is_unbalance", "unbalance", "unbalanced_sets")):
            factors = factors / np.bincount(y) * len(y)
    weighted = times(validation.weights, factors[validation_y])
    return train._replace(y=y), Examples(validation.X, validation_y, weighted)

"""CatBoost."""

import io
import sys
from collections.abc import Mapping
from operator import methodcaller
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from heldout._data.classes import Classes
from heldout._data.features import as_pandas
from heldout._data.free_text import is_free_text
from heldout._models.boosters.labels import weights_by_label
from heldout._models.boosters.library import (
    Examples,
    Library,
    given_params,
    is_plain_number,
    is_table,
    other_columns,
    reads_as_numbers,
)
from heldout._models.plain_steps import AS_STRINGS, by_column, composed
from heldout._util.types import Array, Estimator, Params

_KINDS = {"cat_features": "category", "text_features": "text", "embedding_features": "embedding"}
_STOPPING = ("early_stopping_rounds", "od_type", "od_wait", "od_pval", "use_best_model")
# Left open, these follow from the number of rounds, and the first from the validation set too.
_DERIVED = ("learning_rate", "leaf_estimation_iterations", "max_ctr_complexity")


class CatBoost(Library):
    """It must be told which columns are categories, and takes no gap in them."""

    title, package = "CatBoost", "catboost"
    base_class, classifier, regressor = "CatBoost", "CatBoostClassifier", "CatBoostRegressor"
    stored_classes = ("core.CatBoostClassifier", "core.CatBoostRegressor")
    defaults: ClassVar[Mapping[tuple[str, ...], Any]] = {
        ("thread_count",): 1,
        ("verbose", "silent", "logging_level", "verbose_eval"): False,
        ("allow_writing_files", "train_dir", "save_snapshot"): False,
    }
    rounds_names = ("iterations", "n_estimators", "num_boost_round", "num_trees")
    default_rounds = 1000

    def load(self) -> ModuleType:
        module = super().load()
        patch_catboost()
        return module

    def make(self, *, classify: bool, **params: Any) -> Estimator:
        """Without a `random_state`, it would take the seed 0 in every fit."""
        return super().make(classify=classify, **params).set_params(random_state=None)

    def fit(
        self, booster: Estimator, X: Any, y: Array, arguments: Params, classes: Classes | None
    ) -> Estimator:
        if classes is not None:
            _keep_present_weights(booster, np.unique(y), classes)
        return super().fit(booster, X, y, arguments, classes)

    def declare_categories(self, booster: Estimator, X: Any) -> None:
        if is_table(X):
            frame = as_pandas(X)
            declared = self.declared_kinds(booster, frame)
            found = [i for i, own in other_columns(frame) if i not in declared and _is_text(own)]
            if found:
                named = _positions(booster, "cat_features", frame)
                booster.set_params(cat_features=sorted([*named, *found]))

    def take_column_arguments(self, booster: Estimator, arguments: Params) -> Params:
        booster.set_params(**{k: v for k, v in arguments.items() if k in _KINDS and v is not None})
        return {name: value for name, value in arguments.items() if name not in _KINDS}

    def declared_kinds(self, booster: Estimator, frame: pd.DataFrame) -> dict[int, str]:
        return {i: kind for name, kind in _KINDS.items() for i in _positions(booster, name, frame)}

    def takes_table(self, booster: Estimator, X: Any, frame: pd.DataFrame) -> bool:
        declared = self.declared_kinds(booster, frame)
        strings = [frame.iloc[:, i] for i, kind in declared.items() if kind != "embedding"]
        others = [values for i, values in other_columns(frame) if i not in declared]
        return (
            len({str(name) for name in frame.columns}) == frame.shape[1]
            and all(map(_takes_as_category, strings))
            and not any(map(is_free_text, others))
            and all(_takes_as_category(v) if _is_text(v) else _takes_as_number(v) for v in others)
        )

    def for_prediction(self, booster: Estimator, X: Any) -> tuple[Any, Params]:
        strings = {*booster.get_cat_feature_indices(), *booster.get_text_feature_indices()}
        # It would predict on every core, whatever it was fitted on.
        arguments = {"thread_count": booster.get_params().get("thread_count", -1)}
        return _mended(X, strings, set(booster.get_embedding_feature_indices())), arguments

    def step_for_export(self, booster: Estimator) -> Estimator | None:
        strings = {*booster.get_cat_feature_indices(), *booster.get_text_feature_indices()}
        if not strings:
            return None
        names = booster.feature_names_
        # It knows the category True as "1". Times 1, any other value stays as it is.
        booleans = [methodcaller("astype", object), methodcaller("mul", 1)]
        spell = composed([*booleans, *AS_STRINGS, methodcaller("fillna", "")])
        return by_column(names, [spell if i in strings else None for i in range(len(names))])

    def clear_stopping(self, booster: Estimator) -> None:
        given = given_params(booster)
        if not given.keys().isdisjoint(_STOPPING):
            # It has no other way to unset a parameter.
            type(booster).__init__(
                booster, **{k: v for k, v in given.items() if k not in _STOPPING}
            )

    def stop_early(
        self,
        booster: Estimator,
        train: Examples,
        validation: Examples,
        patience: int,
        arguments: Params,
        classes: Classes | None,
    ) -> tuple[int, Params]:
        self.clear_stopping(booster)
        given = given_params(booster)
        arguments = {
            **arguments,
            "sample_weight": train.weights,
            "eval_set": self._pool(booster, validation),
            "early_stopping_rounds": patience,
            "use_best_model": True,
        }
        self.fit(booster, train.X, train.y, arguments, classes)
        used = booster.get_all_params()
        derived = {name: used[name] for name in _DERIVED if name in used and name not in given}
        if "eta" in given:
            del derived["learning_rate"]
        return booster.tree_count_, derived

    def _pool(self, booster: Estimator, examples: Examples) -> Any:
        """Only a pool can carry weights."""
        from catboost import Pool

        given = given_params(booster)
        declared = {name: given[name] for name in _KINDS if name in given}
        kinds = self.declared_kinds(booster, as_pandas(examples.X)) if is_table(examples.X) else {}
        X = _mended(examples.X, {i for i, kind in kinds.items() if kind != "embedding"}, set(kinds))
        return Pool(X, examples.y, weight=examples.weights, thread_count=1, **declared)


def _mended(X: Any, strings: set[int], declared: set[int]) -> Any:
    """New rows, in which a gap is a category of its own even if the training rows had none."""
    if not is_table(X):
        return X
    frame = as_pandas(X)
    mended = {
        i: frame.iloc[:, i].astype(object).map(_as_category).astype(object)
        for i in strings
        if i < frame.shape[1] and not _takes_as_category(frame.iloc[:, i])
    } | {
        i: pd.to_numeric(values.astype(object), errors="coerce").astype(float)
        for i, values in other_columns(frame)
        if i not in strings | declared and not _takes_as_number(values)
    }
    if mended:
        X = frame.copy(deep=False)
        for i, values in mended.items():
            X.isetitem(i, values)
    return X


def _positions(booster: Estimator, parameter: str, frame: pd.DataFrame) -> list[int]:
    named, names = given_params(booster).get(parameter, ()), [str(n) for n in frame.columns]
    if absent := [name for name in named if isinstance(name, str) and name not in names]:
        raise ValueError(f"{parameter} names {absent[0]!r}, which is not among its columns")
    return [names.index(name) if isinstance(name, str) else int(name) for name in named]


def _is_text(values: pd.Series) -> bool:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return True
    return pd.api.types.infer_dtype(values) == "string" and not _takes_as_number(values)


def _takes_as_number(values: pd.Series) -> bool:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return False
    return is_plain_number(values.dtype) or reads_as_numbers(values.to_numpy())


def _takes_as_category(values: pd.Series) -> bool:
    levels = values.cat.categories if isinstance(values.dtype, pd.CategoricalDtype) else values
    found = pd.api.types.infer_dtype(levels)
    return found in ("string", "integer", "boolean", "mixed-integer") and not values.hasnans


def _as_category(value: Any) -> Any:
    if pd.isna(value):
        return ""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _keep_present_weights(booster: Estimator, labels: Array, classes: Classes) -> None:
    """`class_weights` speak of all the data's classes, and these rows may lack some."""
    given = given_params(booster)
    weights = given.get("class_weights")
    if weights is None or "class_names" in given or "classes_count" in given:
        return
    if not isinstance(weights, dict) and len(labels) < len(weights) == len(classes):
        weights = dict(zip(classes.for_fitting.tolist(), weights, strict=True))
    if isinstance(weights, dict):
        booster.set_params(class_weights=weights_by_label(weights, labels, classes))


def patch_catboost() -> None:
    """Let scikit-learn clone a CatBoost model that holds a list or a dict, such as `cat_features`.

    Its `get_params` returns copies, which `clone` takes for changed parameters. The method goes on
    the class, because searches and ensembles clone their members themselves.

    Its own way to unpickle is replaced too. A model with `text_features` that was read in that way
    is damaged when it is pickled again, and reading it then crashes the interpreter.
    """
    core = sys.modules.get("catboost.core")
    if core is not None and not hasattr(core.CatBoost, "__sklearn_clone__"):
        core.CatBoost.__sklearn_clone__ = _clone
        setattr(core.CatBoost, "_load_from_string", _read_model)  # noqa: B010  It is private.


def _read_model(model: Estimator, serialized: bytes) -> None:
    getattr(model, "_load_from_stream")(io.BytesIO(serialized))  # noqa: B009  It is private.


def _clone(model: Estimator) -> Estimator:
    params = model.get_params()
    # The constructor drops a None, and `random_state=None` asks for a seed.
    return type(model)(**params).set_params(**{k: v for k, v in params.items() if v is None})

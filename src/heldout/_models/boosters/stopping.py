"""Early stopping: which models can do it, and the fit that finds the number of rounds."""

from collections.abc import Iterable, Mapping
from typing import Any

from heldout._data.classes import Classes
from heldout._models.boosters.library import Examples, Library, as_matrix
from heldout._models.boosters.registry import library_of
from heldout._models.boosters.table import prepare_table
from heldout._models.pipelines import final_learner, learner_prefix
from heldout._util.errors import InputError
from heldout._util.types import Estimator, Params

_OWN_STOPPING = ("eval_set", "eval_X", "early_stopping_rounds", "use_best_model")


def stopping_library(learner: Estimator) -> Library:
    name = type(learner).__name__
    if (library := library_of(learner)) is None:
        raise InputError(
            "early_stopping needs a LightGBM, XGBoost or CatBoost estimator, alone or as the last "
            f"step of a pipeline, and {name} is none. Leave early_stopping out."
        )
    if reason := library.why_cannot_stop(learner):
        raise InputError(f"this {name} cannot stop early: {reason}. Leave early_stopping out.")
    return library


def check_early_stopping(models: Iterable[Estimator], fit_params: Any) -> None:
    """`models` has one for each kind of candidate."""
    if callable(fit_params):
        raise InputError(
            "early_stopping and a function as fit_params would each set rows aside to stop on. "
            "Keep early_stopping, and give any other arguments for fit as a dict."
        )
    for model in models:
        stopping_library(final_learner(model))
        for name, value in learner_arguments(fit_params or {}, learner_prefix(model)).items():
            if name == "callbacks" and any(hasattr(c, "stopping_rounds") for c in value or ()):
                raise InputError(
                    "early_stopping takes the place of LightGBM's callback of that name. "
                    "Take the callback out of fit_params."
                )
            if name == "sample_weight" and value is not None:
                raise InputError(
                    "early_stopping sets rows aside, so the weights cannot be in fit_params. "
                    "Give them as Data(weights=...), or as the sample_weight of fit."
                )
            if name in _OWN_STOPPING:
                raise InputError(f"early_stopping sets {name} itself. Take it out of fit_params.")
            if "__" in name:
                raise InputError(
                    f"with early_stopping, fit_params can only go to the booster, and {name!r} is "
                    "for another step. Leave one of them out."
                )


def learner_arguments(arguments: Mapping[str, Any], prefix: str) -> Params:
    """A pipeline's arguments for `fit` as its learner takes them. They may lack the prefix."""
    for step in prefix.split("__")[:-1]:
        arguments = {name.removeprefix(f"{step}__"): value for name, value in arguments.items()}
    return arguments


def best_rounds(
    booster: Estimator,
    train: Examples,
    validation: Examples,
    patience: int,
    arguments: Params,
    classes: Classes | None,
) -> tuple[int, Params]:
    """The best number of rounds, and what else a refit needs. The booster is used up."""
    library = stopping_library(booster)
    step, X, arguments = prepare_table(library, booster, train.X, train.y, arguments)
    rows = as_matrix(validation.X) if step is None else step.transform(validation.X)
    train, validation = train._replace(X=X), validation._replace(X=rows)
    return library.stop_early(booster, train, validation, patience, arguments, classes)

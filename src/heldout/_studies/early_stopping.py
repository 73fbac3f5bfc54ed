"""`--early-stopping`, which applies to the boosters among several models."""

import copy
from typing import Any

from heldout._models.boosters.registry import LIBRARIES, library_of
from heldout._models.catalogue.boosters import StoppedEarly
from heldout._models.pipelines import final_learner
from heldout._studies.models import name_models
from heldout._tuning.tuned import Tuned
from heldout._util.arguments import whole_number
from heldout._util.errors import InputError


def with_early_stopping(models: Any, patience: int) -> dict[str, Any]:
    """The models by name, with each booster among them set to stop early."""
    patience, named = whole_number(patience, "--early-stopping", least=1), name_models(models)
    stopped = {name: _stopped(model, patience) for name, model in named.items()}
    if all(stopped[name] is model for name, model in named.items()):
        raise InputError(
            "--early-stopping applies to LightGBM, XGBoost and CatBoost, and --models has none "
            "that it could train. Add lightgbm, xgboost or catboost, or leave the flag out."
        )
    return stopped


def _stopped(model: Any, patience: int) -> Any:
    if isinstance(model, str):
        return StoppedEarly.of(model, patience) if model in LIBRARIES else model
    tuned = copy.copy(model) if isinstance(model, Tuned) else Tuned(model)
    if library_of(final_learner(tuned.estimator)) is None:
        return model
    tuned.early_stopping = patience
    return tuned

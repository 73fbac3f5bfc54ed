"""CatBoost."""

import sys

from heldout._util.types import Estimator


def allow_cloning() -> None:
    """Let scikit-learn clone a CatBoost model that holds a list or a dict, such as `cat_features`.

    Its `get_params` returns copies, which `clone` takes for changed parameters. The method goes on
    the class, because searches and ensembles clone their members themselves.
    """
    core = sys.modules.get("catboost.core")
    if core is not None and not hasattr(core.CatBoost, "__sklearn_clone__"):
        core.CatBoost.__sklearn_clone__ = _clone


def _clone(model: Estimator) -> Estimator:
    return type(model)(**model.get_params())
